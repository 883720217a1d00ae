//! `glassbox score`.

use std::path::PathBuf;

use anyhow::Result;
use glassbox_models::Score;

use crate::answering::{AnswerOptions, Deciding};
use crate::input::Input;
use crate::settings::Settings;
use crate::terminal::{self, Meter, timed};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  glassbox score my.model test.csv --json")]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    options: AnswerOptions,
    #[command(flatten)]
    deciding: Deciding,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let model = arguments.options.load(&arguments.model)?;
    let reader = model.reader(arguments.input.reader()).fields(model.target()).every_row(false);
    if model.is_clustering() {
        return terminal::print(&model.score(&arguments.input.table(&reader)?)?, settings);
    }
    let (mut score, mut seconds, mut rows) = (Score::default(), 0.0, 0);
    let meter = Meter::of_rows();
    for chunk in arguments.input.chunks_at(&reader, model.coordinates())? {
        let chunk = chunk?;
        let answers = timed(&mut seconds, || arguments.deciding.answers(&model, &chunk))?;
        score.add(&chunk, model.target(), &answers)?;
        rows += chunk.row_count();
        meter.reach(rows);
    }
    drop(meter);
    terminal::print(&score.summary()?.detail("predict_s", seconds), settings)
}
