//! Learning from a file or an endless pipe, in constant memory and without losing what was learned.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use core_data::text::{count, quoted};
use core_data::{Cautions, Note, Table};
use glassbox_models::{AnyModel, Summary};

use crate::settings::{Settings, Usage};
use crate::terminal::{self, Meter, timed};

/// How long a quiet pipe is waited on before the clock and the signals are looked at.
const PATIENCE: Duration = Duration::from_millis(50);
const SAVE_SECONDS: u32 = 10;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

// The options of `fit` and `update` for a model that learns row by row.
#[derive(clap::Args)]
#[command(next_help_heading = "Streams")]
pub(crate) struct Following {
    /// Write each row's prediction before learning it; the summary goes to standard error
    #[arg(long)]
    pub(crate) predict: bool,
    /// Columns to copy beside the predictions, such as an identifier
    #[arg(long, value_name = "COL", num_args = 1.., requires = "predict")]
    pub(crate) keep: Vec<String>,
    /// How often to save; the model is also saved at the end and on an interrupt [default: 10]
    #[arg(long, value_name = "SECONDS")]
    save_every: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Followed {
    /// The rows learned.
    pub(crate) rows: usize,
    pub(crate) seconds: f64,
    rows_read: usize,
    rows_saved: usize,
    cautions: Cautions,
}

impl Following {
    /// An error if any of these options was given.
    pub(crate) fn refuse(&self) -> Result<()> {
        let problem = "`--predict` and `--save-every` apply only to fitting or updating a model that learns row by row";
        ensure!(!self.predict && self.save_every.is_none(), Usage(problem.into()));
        Ok(())
    }

    pub(crate) fn print(&self, summary: &Summary, settings: Settings) -> Result<()> {
        if self.predict {
            terminal::write(summary, io::stderr(), settings)
        } else {
            terminal::print(summary, settings)
        }
    }

    /// Learns the chunks. However that ends, whatever was learned is saved to `path`.
    pub(crate) fn run(
        &self,
        model: &mut AnyModel,
        chunks: impl Iterator<Item = Result<Table>> + Send + 'static,
        path: Option<&Path>,
        settings: Settings,
    ) -> Result<Followed> {
        ctrlc::set_handler(|| {
            // A second signal ends a command that is stuck writing to a full pipe.
            if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(1);
            }
        })?;
        let mut followed = Followed::default();
        let outcome = self.learn(model, &read_ahead(chunks)?, path, settings, &mut followed);
        followed.save(model, path)?;
        if let Some(path) = path.filter(|_| outcome.is_err() && followed.rows > 0) {
            let rows = count(followed.rows, "row");
            terminal::note(format_args!(
                "{} is saved with the {rows} learned so far",
                path.display()
            ));
        }
        outcome?;
        let skipped = if self.predict { 0 } else { followed.rows_read - followed.rows };
        terminal::notes(&(skipped > 0).then_some(Note::RowsWithoutTarget(skipped)));
        terminal::notes(&followed.cautions.notes());
        Ok(followed)
    }

    fn learn(
        &self,
        model: &mut AnyModel,
        chunks: &Receiver<Result<Table>>,
        path: Option<&Path>,
        settings: Settings,
        followed: &mut Followed,
    ) -> Result<()> {
        let interval = Duration::from_secs(self.save_every.unwrap_or(SAVE_SECONDS).into());
        let mut writer = terminal::rows(settings);
        let meter = (!self.predict).then(Meter::of_rows);
        let learned = |model: &AnyModel| model.rows_learned().unwrap_or(0);
        let (rows_before, mut last_save) = (learned(model), Instant::now());
        let mut classes_written = None;
        while !IS_INTERRUPTED.load(Ordering::Relaxed) {
            match chunks.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(chunk) => {
                    let chunk = chunk?;
                    let (answers, outcome) = timed(&mut followed.seconds, || model.steps(&chunk));
                    followed.rows = (learned(model) - rows_before) as usize;
                    followed.rows_read += answers.row_count();
                    meter.iter().for_each(|meter| meter.reach(followed.rows_read));
                    if let Some(target) = model.target().filter(|_| self.predict) {
                        followed.cautions.merge(&answers.cautions);
                        let answered = chunk.slice(0..answers.row_count())?;
                        writer.write(&answered.kept_beside(&self.keep, &answers.into_table()?)?)?;
                        let written = classes_written.get_or_insert(target.labels().len());
                        for class in target.labels()[*written..].iter().filter(|_| !settings.json) {
                            terminal::note(format_args!(
                                "the new class {} gets no probability column; `--json` has them all",
                                quoted(class)
                            ));
                        }
                        *written = target.labels().len();
                    }
                    outcome?;
                }
            }
            if last_save.elapsed() >= interval {
                followed.save(model, path)?;
                last_save = Instant::now();
            }
        }
        terminal::note("interrupted");
        Ok(())
    }
}

impl Followed {
    fn save(&mut self, model: &AnyModel, path: Option<&Path>) -> Result<()> {
        if let Some(path) = path.filter(|_| self.rows > self.rows_saved) {
            model.save(path)?;
            self.rows_saved = self.rows;
        }
        Ok(())
    }
}

/// Reads on a pool of its own, so that waiting for a row never holds up saving or an interrupt.
fn read_ahead(
    mut chunks: impl Iterator<Item = Result<Table>> + Send + 'static,
) -> Result<Receiver<Result<Table>>> {
    let (sender, receiver) = mpsc::sync_channel(1);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    pool.spawn(move || {
        chunks.all(|chunk| sender.send(chunk).is_ok());
    });
    Ok(receiver)
}
