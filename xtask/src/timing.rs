//! Measuring and printing times.

use std::hint::black_box;
use std::time::Instant;

/// Runs `work` `repeats` times (at least once); gives its last result and its least time in seconds.
pub fn best_of<T>(repeats: usize, mut work: impl FnMut() -> T) -> (T, f64) {
    let mut once = || {
        let start = Instant::now();
        let result = black_box(work());
        (result, start.elapsed().as_secs_f64())
    };
    let first = once();
    (1..repeats).fold(first, |(_, least), _| {
        let (result, seconds) = once();
        (result, seconds.min(least))
    })
}

/// The best of three, or one run of slow work, as in the Python scripts.
pub(crate) fn settled<T>(mut work: impl FnMut() -> T) -> (T, f64) {
    let (result, seconds) = best_of(1, &mut work);
    (result, if seconds < 0.7 { seconds.min(best_of(2, work).1) } else { seconds })
}

/// Runs `work` on a rayon pool of its own. Time inside `work`, to leave out the pool's start.
pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.expect("the system can start threads").install(work)
}

/// A time to three digits, in the unit that suits it.
pub(crate) fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= *size).unwrap_or((1e-9, "ns"));
    let amount = seconds / size;
    let decimals = usize::from(amount < 100.0) + usize::from(amount < 10.0);
    format!("{amount:.decimals$} {unit}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_is_repeated_on_the_threads_asked_for() {
        let mut runs = 0;
        let (threads, _) = on_threads(1, || {
            best_of(3, || {
                runs += 1;
                rayon::current_num_threads()
            })
        });
        assert_eq!((runs, threads), (3, 1));
    }

    #[test]
    fn times_print_in_a_fitting_unit() {
        assert_eq!([12.34, 0.25, 1.5e-6].map(duration), ["12.3 s", "250 ms", "1.50 µs"]);
    }
}
