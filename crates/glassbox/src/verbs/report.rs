//! `glassbox report`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use core_data::model_file;

use crate::answering::AnswerOptions;
use crate::input::{Format, Input};
use crate::{files, wording};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  glassbox report my.model test.csv -o report.html")]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,
    /// Rows to show the model's answers and quality on; or - for standard input
    data: Option<PathBuf>,
    /// The page to write
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    options: AnswerOptions,
}

pub(super) fn run(
    Arguments { model: path, data, output, format, options }: Arguments,
) -> Result<()> {
    files::refuse_overwriting(&output, Some(&path))?;
    let model = options.load(&path)?;
    let read = |input: Input| {
        files::refuse_overwriting(&output, input.file())?;
        input.table_at(
            &model.reader(input.reader()).optional_fields(model.target()).every_row(false),
            model.coordinates(),
        )
    };
    let table = data.map(|path| read(Input { path, format })).transpose()?;
    let page = model.report(table.as_ref(), &wording::flag)?;
    let written = model_file::replace_file(&output, page.html().as_bytes());
    written.with_context(|| format!("cannot write {}", output.display()))
}
