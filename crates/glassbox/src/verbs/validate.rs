//! `glassbox validate`.

use anyhow::Result;
use core_data::CrossValidation;
use glassbox_models::{Summary, TestThenTrain};

use crate::input::Data;
use crate::methods::{Method, StreamOptions, VerbArguments};
use crate::settings::Settings;
use crate::terminal::{self, Meter};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Folds, where the method is validated by folds
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = clap::value_parser!(u16).range(2..=1000))]
    folds: u16,
    #[command(flatten)]
    data: Data,
}

impl VerbArguments for Arguments {
    const EXAMPLE: [&str; 2] = ["validate", ""];
}

pub(super) fn run((arguments, method): (Arguments, Method), settings: Settings) -> Result<()> {
    let summary = match method.online(false)? {
        Some(options) => test_then_train(&method, options, &arguments.data)?,
        None => {
            let (table, spec) = method.read(&arguments.data, settings.seed)?;
            let folds = CrossValidation::new().folds(arguments.folds.into()).seed(settings.seed);
            terminal::with_progress("validating", |progress| {
                spec.validate(&table, &folds, progress)
            })?
        }
    };
    terminal::print(&summary, settings)
}

fn test_then_train(method: &Method, options: &StreamOptions, data: &Data) -> Result<Summary> {
    let (model, chunks) = method.start(options, data)?;
    let mut trial = TestThenTrain::new(model).delay(options.delay as usize);
    let meter = Meter::of_rows();
    for chunk in chunks {
        trial.add(&chunk?)?;
        meter.reach(trial.rows());
    }
    Ok(trial.summary()?)
}
