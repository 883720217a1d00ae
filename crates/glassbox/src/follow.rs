//! Learning from a file or an endless pipe, in constant memory and without losing what was learned.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use core_data::text::quoted;
use core_data::{Cautions, Note, Table};
use glassbox_models::{AnyModel, Summary};

use crate::rows::Rows;
use crate::saving::Saving;
use crate::settings::{Settings, Usage};
use crate::signals::{self, Interrupted};
use crate::terminal::{self, Meter, timed};

const SAVE_SECONDS: u32 = 10;

/// Called with each chunk before the model learns it.
pub(crate) type Revise<'a> = &'a mut dyn FnMut(&mut AnyModel, &Table) -> Result<()>;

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

    /// Learns the chunks. However that ends, whatever was learned is saved.
    pub(crate) fn run(
        &self,
        model: &mut AnyModel,
        chunks: impl Iterator<Item = Result<Table>> + Send + 'static,
        revise: Revise<'_>,
        mut saving: Option<Saving<'_>>,
        settings: Settings,
    ) -> Result<Followed> {
        signals::defer();
        let mut followed = Followed::default();
        let outcome =
            self.learn(model, &read_ahead(chunks)?, revise, &mut saving, settings, &mut followed);
        match (signals::check().map_err(Into::into).and(outcome), saving) {
            (outcome, None) => outcome?,
            (Ok(()), Some(saving)) => saving.complete(model, followed.rows)?,
            (Err(error), Some(saving)) => {
                let is_replaced = saving.stop(model, followed.rows, !error.is::<Interrupted>())?;
                if terminal::is_closed_pipe(&error) && !is_replaced {
                    bail!("the fit did not reach the end of its input");
                }
                return Err(error);
            }
        }
        let skipped = if self.predict { 0 } else { followed.rows_read - followed.rows };
        terminal::notes(&(skipped > 0).then_some(Note::RowsWithoutTarget(skipped)));
        terminal::notes(&followed.cautions.notes());
        Ok(followed)
    }

    fn learn(
        &self,
        model: &mut AnyModel,
        chunks: &Receiver<Result<Table>>,
        revise: Revise<'_>,
        saving: &mut Option<Saving<'_>>,
        settings: Settings,
        followed: &mut Followed,
    ) -> Result<()> {
        let interval = Duration::from_secs(self.save_every.unwrap_or(SAVE_SECONDS).into());
        let mut writer = Rows::standard(settings);
        let meter = (!self.predict).then(Meter::of_rows);
        let learned = |model: &AnyModel| model.rows_learned().unwrap_or(0);
        let (rows_before, mut last_save) = (learned(model), Instant::now());
        let mut classes_written = None;
        loop {
            signals::check()?;
            match chunks.recv_timeout(signals::PATIENCE) {
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(chunk) => {
                    let chunk = chunk?;
                    revise(model, &chunk)?;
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
                saving.iter_mut().try_for_each(|saving| saving.checkpoint(model, followed.rows))?;
                last_save = Instant::now();
            }
        }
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
