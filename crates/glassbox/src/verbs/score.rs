//! `glassbox score`.

use std::path::PathBuf;

use anyhow::Result;

use crate::Settings;
use crate::input::Input;
use crate::methods::{self, AnswerOptions};
use crate::quality::Quality;
use crate::terminal::{Meter, timed};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  glassbox score my.model test.csv --json")]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    options: AnswerOptions,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let mut model = methods::load(&arguments.model)?;
    model.adjust(&arguments.options)?;
    let reader = model.reader(arguments.input.reader()).fields(model.output());
    let (mut quality, mut seconds, mut rows) = (Quality::default(), 0.0, 0);
    let meter = Meter::of_rows();
    for chunk in arguments.input.chunks_at(&reader, model.place())? {
        let chunk = chunk?;
        let answers = timed(&mut seconds, || model.answers(&chunk))?;
        quality.add(&chunk, model.output(), &answers)?;
        rows += chunk.row_count();
        meter.reach(rows);
    }
    drop(meter);
    quality.summary()?.detail("predict_s", seconds).print(settings)
}
