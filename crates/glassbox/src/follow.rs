//! Learning from a file or an endless pipe, in constant memory and without losing what was learned.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use core_data::text::quoted;
use core_data::{Answers, Cautions, Column, Note, Table};
use glassbox_models::{AnyModel, Event, Follower, Form, Summary};

use crate::rows::Rows;
use crate::saving::Saving;
use crate::settings::{Settings, Usage};
use crate::signals::{self, Interrupted};
use crate::terminal::{self, Meter};

const SAVE_SECONDS: u32 = 10;

/// Called with each chunk before the model learns it.
pub(crate) type Revise<'a> = &'a mut dyn FnMut(&mut Follower, &Table) -> Result<()>;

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
    /// Add why each row got its prediction
    #[arg(long, requires = "predict")]
    explain: bool,
    /// Learn even rows that the model has learned before
    #[arg(long)]
    relearn: bool,
    /// How often to report recent quality and changes of concept, on standard error [default: at
    /// each save]
    #[arg(long, value_name = "ROWS", value_parser = clap::value_parser!(u32).range(1..))]
    report_every: Option<u32>,
    /// How often to save; the model is also saved at the end and on an interrupt [default: 10]
    #[arg(long, value_name = "SECONDS")]
    save_every: Option<u32>,
}

/// Writes each row's prediction.
struct Predictions<'a> {
    writer: Rows,
    keep: &'a [String],
    settings: Settings,
    cautions: Cautions,
    classes_written: Option<usize>,
}

impl Following {
    /// An error if any of these options was given.
    pub(crate) fn refuse(&self) -> Result<()> {
        let problem = "the options for streams, such as `--predict`, apply only to fitting or updating a model that learns row by row";
        let is_given =
            self.predict || self.relearn || self.save_every.or(self.report_every).is_some();
        ensure!(!is_given, Usage(problem.into()));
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
        model: AnyModel,
        chunks: impl Iterator<Item = Result<Table>> + Send + 'static,
        revise: Revise<'_>,
        mut saving: Option<Saving<'_>>,
        settings: Settings,
    ) -> Result<Follower> {
        signals::defer();
        let mut follower = self.follower(model, settings)?;
        let outcome =
            self.learn(&mut follower, &read_ahead(chunks)?, revise, &mut saving, settings);
        match (signals::check().map_err(Into::into).and(outcome), saving) {
            (outcome, None) => outcome?,
            (Ok(()), Some(saving)) => saving.complete(&follower)?,
            (Err(error), Some(saving)) => {
                let is_replaced = saving.stop(&follower, !error.is::<Interrupted>())?;
                if terminal::is_closed_pipe(&error) && !is_replaced {
                    bail!("the fit did not reach the end of its input");
                }
                return Err(error);
            }
        }
        let unlabelled = if self.predict { 0 } else { follower.rows_read() - follower.rows_kept() };
        terminal::notes(&(unlabelled > 0).then_some(Note::RowsWithoutTarget(unlabelled)));
        terminal::notes(&follower.feed().orphan_note());
        Ok(follower)
    }

    fn follower(&self, model: AnyModel, settings: Settings) -> Result<Follower> {
        let form = self.explain.then_some(if settings.json { Form::Json } else { Form::Line });
        let follower = form.into_iter().fold(Follower::new(model)?, Follower::explaining);
        let follower = self
            .report_every
            .map(|rows| rows as usize)
            .into_iter()
            .fold(follower, Follower::reporting_every);
        Ok(if self.relearn { follower.relearning() } else { follower })
    }

    fn learn(
        &self,
        follower: &mut Follower,
        chunks: &Receiver<Result<Table>>,
        revise: Revise<'_>,
        saving: &mut Option<Saving<'_>>,
        settings: Settings,
    ) -> Result<()> {
        let interval = Duration::from_secs(self.save_every.unwrap_or(SAVE_SECONDS).into());
        let meter = (!self.predict).then(Meter::of_rows);
        let report = |summary: Summary| {
            let write = || terminal::write(&summary, io::stderr(), settings);
            // A report that cannot be shown is no reason to stop learning.
            drop(meter.as_ref().map_or_else(write, |meter| meter.aside(write)));
        };
        let mut predictions = self.predict.then(|| Predictions::new(&self.keep, settings));
        let mut tell = |event| match (event, &mut predictions) {
            (Event::Answered { rows, answers, explanations }, Some(predictions)) => {
                predictions.write(&rows, answers, explanations)
            }
            (Event::Answered { .. }, None) => Ok(()),
            (Event::Report(summary), _) => {
                report(summary);
                Ok(())
            }
        };
        let (mut last_save, mut has_ended) = (Instant::now(), false);
        while !has_ended {
            signals::check()?;
            let received = chunks.recv_timeout(signals::PATIENCE);
            if !matches!(received, Err(RecvTimeoutError::Timeout)) {
                let (chunk, skipped) = (received.ok().transpose()?, follower.feed().skipped());
                has_ended = chunk.is_none();
                chunk.iter().try_for_each(|chunk| revise(follower, chunk))?;
                let outcome = follower.follow(chunk.as_ref(), &mut tell);
                terminal::notes(&follower.feed().skipping_note().filter(|_| skipped == 0));
                outcome?;
                meter.iter().for_each(|meter| meter.reach(follower.rows_read()));
            }
            if last_save.elapsed() >= interval && !has_ended {
                saving.iter_mut().try_for_each(|saving| saving.checkpoint(follower))?;
                if self.report_every.is_none() {
                    follower.reports().into_iter().for_each(report);
                }
                last_save = Instant::now();
            }
        }
        predictions.iter().for_each(|predictions| terminal::notes(&predictions.cautions.notes()));
        Ok(())
    }
}

impl<'a> Predictions<'a> {
    fn new(keep: &'a [String], settings: Settings) -> Self {
        Self {
            writer: Rows::standard(settings),
            keep,
            settings,
            cautions: Cautions::default(),
            classes_written: None,
        }
    }

    fn write(
        &mut self,
        rows: &Table,
        answers: Answers,
        explanations: Option<Column>,
    ) -> Result<()> {
        self.cautions.merge(&answers.cautions);
        let classes =
            answers.classes.as_ref().map(|classes| classes.labels.clone()).unwrap_or_default();
        let answers = explanations
            .into_iter()
            .try_fold(answers.into_table()?, |table, column| table.with(column))?;
        self.writer.write(&rows.kept_beside(self.keep, &answers)?)?;
        let written = self.classes_written.replace(classes.len()).unwrap_or(usize::MAX);
        for class in classes.iter().skip(written).filter(|_| !self.settings.json) {
            terminal::note(format_args!(
                "the new class {} gets no probability column; `--json` has them all",
                quoted(class)
            ));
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
