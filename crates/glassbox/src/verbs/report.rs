//! `glassbox report`.

use std::path::PathBuf;

use anyhow::Result;
use core_data::files::FileKind;
use glassbox_models::ReportOptions;

use crate::answering::AnswerOptions;
use crate::files::Overwriting;
use crate::input::{Format, Input};
use crate::{terminal, wording};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  glassbox report my.model test.csv -o report.html")]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,
    /// Rows to measure the model on, or - for standard input. If it learned from them, it is validated
    data: Option<PathBuf>,
    /// The page to write
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
    /// Also show single rows: cases, points on maps and plots, and the cells of odd rows
    #[arg(long)]
    cases: bool,
    #[command(flatten)]
    overwriting: Overwriting,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    options: AnswerOptions,
}

pub(super) fn run(
    Arguments { model: path, data, output, cases, overwriting, format, options }: Arguments,
) -> Result<()> {
    let input = data.map(|path| Input { path, format });
    let sources: Vec<_> = input.iter().map(Input::file).chain([Some(&*path)]).collect();
    let output = overwriting.output(&output, FileKind::Page, &sources)?;
    let model = options.load(&path)?;
    let read =
        |input: Input| input.table_at(&model.report_reader(input.reader())?, model.coordinates());
    let table = input.map(read).transpose()?;
    let page = terminal::with_progress("validating", |progress| {
        model.report_with_progress(
            table.as_ref(),
            &ReportOptions { cases },
            &wording::flag,
            progress,
        )
    })?;
    crate::signals::check()?;
    output.write(page.html().as_bytes())
}
