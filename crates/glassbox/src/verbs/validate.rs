//! `glassbox validate`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use core_data::validation::Scheme;
use core_data::{CrossValidation, Table};
use glassbox_models::{Follower, Summary, TestThenTrain};

use crate::answering::Deciding;
use crate::files::Overwriting;
use crate::input::Data;
use crate::methods::{Method, StreamOptions, VerbArguments};
use crate::rows::Rows;
use crate::settings::{Settings, Usage};
use crate::terminal::{self, Meter};
use crate::wording;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Folds, where the method is validated by folds
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = clap::value_parser!(u16).range(2..=1000))]
    folds: u16,
    /// Write each row's answer from the fold that held it out, in the rows' order: .csv, .jsonl,
    /// .parquet or .arrow
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    overwriting: Overwriting,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    deciding: Deciding,
}

impl VerbArguments for Arguments {
    const EXAMPLE: [&str; 2] = ["validate", ""];
}

pub(super) fn run((arguments, method): (Arguments, Method), settings: Settings) -> Result<()> {
    let sources = method.sources(&arguments.data);
    // `--json` is about the summary.
    let for_rows = Settings { json: false, ..settings };
    let open = |path| Rows::new(Some(path), arguments.overwriting, &sources, for_rows);
    let mut writer = arguments.predictions.as_deref().map(open).transpose()?;
    let mut write = |rows: &Table| writer.iter_mut().try_for_each(|writer| writer.write(rows));
    let summary = match method.online(false)? {
        Some(options) => arguments.test_then_train(&method, options, &mut write)?,
        None => arguments.cross_validate(&method, settings.seed, &mut write)?,
    };
    writer.map_or(Ok(()), Rows::finish)?;
    let notes = wording::notes(summary.notes());
    terminal::print(&summary.detail("notes", notes), settings)
}

type Write<'a> = &'a mut dyn FnMut(&Table) -> Result<()>;

impl Arguments {
    fn cross_validate(&self, method: &Method, seed: u64, write: Write<'_>) -> Result<Summary> {
        let (table, spec) = method.read(&self.data, seed)?;
        let folds = CrossValidation::new().folds(self.folds.into()).seed(seed);
        let folds = folds.predictions(self.predictions.is_some());
        let folds = self.deciding.threshold.iter().cloned().fold(folds, CrossValidation::threshold);
        let validation = terminal::with_progress("validating", |progress| {
            spec.cross_validate(&table, &folds, progress)
        })?;
        if self.predictions.is_some() && validation.trials[0].0 == Scheme::Forward {
            terminal::note(
                "the predictions are the forward folds', which answer only the later rows",
            );
        }
        validation.worst().predictions.iter().try_for_each(write)?;
        Ok(Summary::of_validation(&validation)?)
    }

    fn test_then_train(
        &self,
        method: &Method,
        options: &StreamOptions,
        write: Write<'_>,
    ) -> Result<Summary> {
        let problem = "`--threshold` does not apply to a stream's validation; `score` takes it";
        ensure!(self.deciding.threshold.is_none(), Usage(problem.into()));
        let (model, chunks) = method.start(options, &self.data, Follower::OPENING_ROWS)?;
        let problem = "`--predictions` with `--delay` does not apply to sdt";
        let is_told = options.delay == 0 || options.variant_is_default();
        ensure!(self.predictions.is_none() || is_told, Usage(problem.into()));
        // A twin gives the answers, so that writing them is no part of the time measured.
        let mut twin = self.predictions.as_ref().map(|_| model.clone());
        let (mut trial, meter) =
            (TestThenTrain::new(model).delay(options.delay as usize), Meter::of_rows());
        for chunk in chunks {
            let chunk = chunk?;
            options.check_classes(trial.model(), &chunk)?;
            trial.add(&chunk)?;
            if let Some((answers, outcome)) = twin.as_mut().map(|twin| twin.steps(&chunk)) {
                outcome?;
                write(&chunk.kept_beside([&options.target], &answers.into_table()?)?)?;
            }
            meter.reach(trial.rows());
        }
        Ok(trial.summary()?)
    }
}
