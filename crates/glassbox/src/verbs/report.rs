//! `glassbox report`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use core_data::{Table, model_file};
use glassbox_report::Page;

use crate::input::{Format, Input};
use crate::methods::{self, AnswerOptions, Fitted};
use crate::quality::Quality;
use crate::{files, pictures};

/// How much of a model's own printing a page holds.
const PRINTED_BYTES: usize = 60_000;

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
    let mut model = methods::load(&path)?;
    model.adjust(&options)?;
    let read = |input: Input| {
        files::refuse_overwriting(&output, input.file())?;
        input.table_at(&model.reader(input.reader()).optional_fields(model.output()), model.place())
    };
    let table = data.map(|path| read(Input { path, format })).transpose()?;

    let subject = model.output().map(|target| format!(" of {}", target.name())).unwrap_or_default();
    let mut page = Page::new(format!("A {} model{subject}", model.kind()));
    if let Some(table) = &table {
        add_quality(&mut page, &*model, table)?;
    }
    model.illustrate(&mut page, table.as_ref())?;
    add_printing(&mut page, &*model);

    let written = model_file::replace_file(&output, page.html().as_bytes());
    written.with_context(|| format!("cannot write {}", output.display()))
}

fn add_quality(page: &mut Page, model: &dyn Fitted, table: &Table) -> Result<()> {
    page.heading("Quality on the given rows");
    let is_known = |name: &str| table.column(name).is_ok_and(|c| c.missing_count() < c.row_count());
    if let Some(target) = model.output().filter(|target| !is_known(target.name())) {
        page.paragraph(format!(
            "The rows have no {}, so quality cannot be measured.",
            target.name()
        ));
        return Ok(());
    }
    let (answers, mut quality) = (model.answers(table)?, Quality::default());
    quality.add(table, model.output(), &answers)?;
    page.paragraph("If the model learned from these rows, the figures flatter it; `glassbox validate` gives honest ones.");
    page.table(["Measure", "Value"], quality.summary()?.figures().iter().cloned());
    match (model.output(), quality.confusion()) {
        (Some(target), Some(confusion)) => pictures::confusion(page, target, confusion),
        (Some(target), None) => pictures::predicted_against_actual(page, table, target, &answers)?,
        (None, _) => {}
    }
    Ok(())
}

fn add_printing(page: &mut Page, model: &dyn Fitted) {
    let printed = model.to_string();
    page.heading("The model in words")
        .preformatted(&printed[..printed.floor_char_boundary(PRINTED_BYTES)]);
    if printed.len() > PRINTED_BYTES {
        page.paragraph("It goes on: `glassbox show` prints all of it.");
    }
    for note in model.fitting_notes().iter().take(100) {
        page.paragraph(format!("Note: {note}."));
    }
}
