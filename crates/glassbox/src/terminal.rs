//! Printing: results to standard output, and notes and progress bars to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use core_data::Note;
use glassbox_models::Summary;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::settings::Settings;
use crate::wording;

/// Work that ends sooner shows nothing.
const QUIET_TIME: Duration = Duration::from_millis(300);

pub(crate) fn note(note: impl Display) {
    let _ = writeln!(io::stderr(), "note: {note}");
}

pub(crate) fn error(error: impl Display) {
    let _ = writeln!(io::stderr(), "error: {error}");
}

pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

pub(crate) fn notes<'a>(notes: impl IntoIterator<Item = &'a Note>) {
    wording::notes(notes).into_iter().for_each(note);
}

pub(crate) fn print(summary: &Summary, settings: Settings) -> Result<()> {
    write(summary, io::stdout().lock(), settings)
}

/// Writes a summary, after its notes.
pub(crate) fn write(summary: &Summary, mut to: impl Write, settings: Settings) -> Result<()> {
    notes(summary.notes());
    let json = || serde_json::to_string(summary.json());
    let text = if settings.json { json()? } else { summary.worded(&wording::flag) };
    Ok(writeln!(to, "{text}")?)
}

/// Progress, drawn on a terminal only, and erased when dropped.
pub(crate) struct Meter {
    bar: ProgressBar,
    start: Instant,
}

impl Meter {
    /// Counts the rows of a file whose length is not known.
    pub(crate) fn of_rows() -> Self {
        Self::new(ProgressBar::no_length(), "{spinner} {human_pos} rows in {elapsed}")
    }

    fn new(bar: ProgressBar, template: &str) -> Self {
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        Self {
            bar: bar.with_style(style).with_finish(ProgressFinish::AndClear),
            start: Instant::now(),
        }
    }

    /// Erases it while something else is written.
    pub(crate) fn aside<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }

    pub(crate) fn reach(&self, position: usize) {
        if self.start.elapsed() > QUIET_TIME {
            self.bar.set_position(position as u64);
        }
    }
}

/// Runs work that reports the share done.
pub(crate) fn with_progress<T>(
    label: &'static str,
    work: impl FnOnce(&(dyn Fn(f64) + Sync)) -> T,
) -> T {
    const STEPS: f64 = 1000.0;
    let meter =
        Meter::new(ProgressBar::new(STEPS as u64).with_message(label), "{msg} {bar:40} {percent}%");
    work(&|share| meter.reach((share * STEPS) as usize))
}

/// Runs work, and adds the seconds that it took to a total.
pub(crate) fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *seconds += start.elapsed().as_secs_f64();
    result
}
