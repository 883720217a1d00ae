//! Running the libraries without the GIL, where Ctrl-C can stop them and no panic gets out.

use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::wording::exception;

pub(crate) type Outcome<T> = Result<T, glassbox_models::Error>;

/// How often a waiting thread looks for signals, and shows progress.
const PATIENCE: Duration = Duration::from_millis(50);

/// The threads, with the process that they belong to. A fork has none of its parent's, so rayon's
/// global pool would hang it. Only a holder of the GIL locks this, so no fork finds it locked.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

fn pool(_: Python<'_>) -> PyResult<Arc<ThreadPool>> {
    let mut held = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = held.as_ref().filter(|(owner, _)| *owner == std::process::id()) {
        return Ok(pool.clone());
    }
    // joblib and Spark tell each worker its share of the cores by the second.
    let given = ["RAYON_NUM_THREADS", "OMP_NUM_THREADS"];
    let threads = given.into_iter().find_map(|name| std::env::var(name).ok()?.parse().ok());
    let pool = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
    let pool = Arc::new(pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?);
    // Dropping a parent's pool would signal threads that are not there.
    std::mem::forget(held.replace((std::process::id(), pool.clone())));
    Ok(pool)
}

/// Turns a panic into an ordinary exception.
#[inline]
pub(crate) fn guarded<T>(work: impl FnOnce() -> Outcome<T>) -> PyResult<T> {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome.map_err(exception),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            Err(PyRuntimeError::new_err(format!("a bug in glassbox: {cause}")))
        }
    }
}

/// Runs a short job to its end.
pub(crate) fn briefly<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Outcome<T> + Send,
) -> PyResult<T> {
    let pool = pool(py)?;
    py.detach(|| pool.install(|| guarded(work)))
}

/// What a long job and the thread that waits for it tell each other.
#[derive(Default)]
pub(crate) struct Job {
    share: AtomicU64,
    is_abandoned: AtomicBool,
}

impl Job {
    /// Notes the share that is done, and says whether to go on.
    pub(crate) fn report(&self, share: f64) -> ControlFlow<()> {
        self.share.fetch_max(share.to_bits(), Ordering::Relaxed);
        match self.is_abandoned.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}

/// Runs a long job, and calls `progress` on this thread with the share that is done. After a signal
/// or an exception there, it returns at once, and leaves the job to end at its next report.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    progress: Option<&Bound<'_, PyAny>>,
    work: impl FnOnce(&Job) -> Outcome<T> + Send + 'static,
) -> PyResult<T> {
    let (job, (sender, mut receiver)) = (Arc::new(Job::default()), mpsc::channel());
    let own = job.clone();
    pool(py)?.spawn(move || drop(sender.send(guarded(|| work(&own)))));
    let show = |share: f64| progress.map_or(Ok(()), |show| show.call1((share,)).map(drop));
    loop {
        let waiting = &mut receiver;
        match py.detach(move || waiting.recv_timeout(PATIENCE)) {
            Ok(outcome) => return outcome.and_then(|value| show(1.0).map(|()| value)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(error) => return Err(PyRuntimeError::new_err(error.to_string())),
        }
        let share = f64::from_bits(job.share.load(Ordering::Relaxed)).min(0.99);
        if let Err(error) = py.check_signals().and_then(|()| show(share)) {
            job.is_abandoned.store(true, Ordering::Relaxed);
            // The next job gets threads that this one does not hold up.
            POOL.lock().unwrap_or_else(PoisonError::into_inner).take();
            return Err(error);
        }
    }
}
