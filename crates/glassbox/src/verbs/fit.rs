//! `glassbox fit`.

use std::path::PathBuf;

use anyhow::Result;
use core_data::text::count;
use core_data::{Note, Reader, Table};

use crate::Settings;
use crate::files::{self, ModelLock};
use crate::input::{Input, Selection};
use crate::methods::{Fitted, Method};
use crate::summary::Summary;
use crate::terminal::{self, timed};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    pub(crate) output: PathBuf,
    #[command(flatten)]
    pub(crate) data: Data,
}

/// A table to learn from.
#[derive(clap::Args)]
pub(crate) struct Data {
    #[command(flatten)]
    pub(crate) input: Input,
    #[command(flatten)]
    selection: Selection,
}

impl Data {
    pub(crate) fn reader(&self, method: &(impl Method + ?Sized)) -> Reader {
        self.selection.apply(self.input.reader()).include(method.named_columns())
    }

    pub(crate) fn table(&self, method: &(impl Method + ?Sized)) -> Result<Table> {
        method.prepare(self.input.table_at(&self.reader(method), method.place())?)
    }
}

pub(super) fn run(method: &dyn Method, arguments: &Arguments, settings: Settings) -> Result<()> {
    files::refuse_overwriting(&arguments.output, arguments.data.input.file())?;
    let _lock = ModelLock::acquire(&arguments.output)?;
    method.run_fit(arguments, settings)
}

/// Fits a method that needs all its rows at once.
pub(crate) fn whole_table(
    method: &(impl Method + ?Sized),
    arguments: &Arguments,
    settings: Settings,
) -> Result<()> {
    let table = arguments.data.table(method)?;
    let mut seconds = 0.0;
    let model = terminal::with_progress("fitting", |progress| {
        timed(&mut seconds, || method.fit(&table, settings.seed, progress))
    })?;
    terminal::notes(model.fitting_notes());
    model.save_to(&arguments.output)?;
    let skipped = |note: &Note| if let Note::RowsWithoutTarget(rows) = note { *rows } else { 0 };
    let rows = table.row_count() - model.fitting_notes().iter().map(skipped).sum::<usize>();
    summary(&*model, arguments, rows, seconds).print(settings)
}

/// What `fit` says once the model is saved.
pub(crate) fn summary(
    model: &dyn Fitted,
    arguments: &Arguments,
    rows: usize,
    seconds: f64,
) -> Summary {
    let (kind, path, rows_learned) = (model.kind(), arguments.output.display(), count(rows, "row"));
    Summary::default()
        .text(format_args!(
            "Learned a {kind} model from {rows_learned} in {seconds:.3} s, and saved it to {path}."
        ))
        .detail("kind", kind)
        .detail("rows", rows)
        .detail("fit_s", seconds)
        .and(model.summary())
        .detail("notes", model.fitting_notes().iter().map(crate::wording::note).collect::<Vec<_>>())
}
