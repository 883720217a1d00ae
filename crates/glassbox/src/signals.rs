//! Signals that ask the command to stop.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;
use std::{fs, io, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::terminal;

/// How soon a signal is noticed.
pub(crate) const PATIENCE: Duration = Duration::from_millis(25);

/// The signal that has come, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);

/// The error of a run that a signal cut short.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interrupted(i32);

impl Interrupted {
    /// Ends the process as the signal would have, so that a shell's loop stops too.
    pub(crate) fn exit(self) -> ! {
        terminal::error(self);
        let _ = DRAFT.lock().map(|draft| draft.as_ref().map(fs::remove_file));
        let _ = low_level::emulate_default_handler(self.0);
        std::process::exit(128 + self.0)
    }
}

impl Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = low_level::signal_name(self.0).unwrap_or("a signal");
        write!(f, "interrupted by {name} before the end of the input")
    }
}

impl std::error::Error for Interrupted {}

/// From now on, a signal ends the command with a word on it, and leaves no draft behind.
pub(crate) fn watch() -> io::Result<()> {
    let has_come = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up()) {
        // A second signal ends a command that is stuck writing to a full pipe.
        flag::register_conditional_default(signal, has_come.clone())?;
        flag::register(signal, has_come.clone())?;
        flag::register_usize(signal, SIGNAL.clone(), signal as usize)?;
    }
    thread::Builder::new().spawn(|| {
        while !IS_DEFERRED.load(Ordering::SeqCst) {
            check().unwrap_or_else(|interrupted| interrupted.exit());
            thread::sleep(PATIENCE);
        }
    })?;
    Ok(())
}

/// `SIGHUP`, unless `nohup` has had it ignored. Linux tells; elsewhere, `nohup` shows in that no
/// output goes to a terminal.
#[cfg(unix)]
fn hang_up() -> Option<i32> {
    use std::io::IsTerminal;

    use signal_hook::consts::SIGHUP;

    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    let is_ignored =
        ignored.map_or(!io::stderr().is_terminal(), |mask| mask >> (SIGHUP - 1) & 1 == 1);
    (!is_ignored).then_some(SIGHUP)
}

#[cfg(not(unix))]
fn hang_up() -> Option<i32> {
    None
}

/// Leaves it to the caller to [`check`] for a signal, so that it can save its work first.
pub(crate) fn defer() {
    IS_DEFERRED.store(true, Ordering::SeqCst);
}

/// Fails once a signal has come. Ctrl-C also ends whatever feeds a pipe, which then looks like the
/// end of the input, so this must pass before a result counts as whole.
pub(crate) fn check() -> Result<(), Interrupted> {
    match SIGNAL.load(Ordering::SeqCst) {
        0 => Ok(()),
        signal => Err(Interrupted(signal as i32)),
    }
}

/// Names the draft to remove if a signal ends the command.
pub(crate) fn set_draft(path: Option<&Path>) {
    let _ = DRAFT.lock().map(|mut draft| *draft = path.map(Path::to_owned));
}
