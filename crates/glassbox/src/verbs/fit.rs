//! `glassbox fit`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use core_data::files::FileKind;
use core_data::text::count;
use core_data::{Note, Table};
use glassbox_models::{AnyModel, Follower, Summary};

use crate::files::{self, Overwriting};
use crate::input::Data;
use crate::methods::{Method, VerbArguments};
use crate::saving::Saving;
use crate::settings::Settings;
use crate::signals;
use crate::terminal::{self, timed};
use crate::wording;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    overwriting: Overwriting,
    #[command(flatten)]
    data: Data,
}

impl VerbArguments for Arguments {
    const EXAMPLE: [&str; 2] = ["fit", " -o my.model"];
}

pub(super) fn run((arguments, method): (Arguments, Method), settings: Settings) -> Result<()> {
    let Arguments { output, overwriting, data } = &arguments;
    let output = overwriting.output(output, FileKind::Model, &method.sources(data))?;
    let _lock = output.lock()?;

    if let Some(options) = method.online(true)? {
        let (model, chunks) = method.start(options, data, 1)?;
        terminal::notes(model.notes());
        let mut revise = |follower: &mut Follower, chunk: &Table| {
            terminal::notes(&follower.revise(chunk, |rows| options.blank_model(rows, data))?);
            options.check_classes(follower.model(), chunk)
        };
        let saving = Saving::of_fit(&output, !files::is_stored(data.input.file()))?;
        let follower = options.following.run(model, chunks, &mut revise, Some(saving), settings)?;
        ensure!(
            follower.rows_kept() > 0,
            "no row has a `{}`, so nothing was learned",
            options.target
        );
        let summary =
            arguments.summary(follower.model(), follower.rows_learned(), follower.seconds());
        return options.following.print(&summary, settings);
    }
    let ((table, spec), mut seconds) = (method.read(data, settings.seed)?, 0.0);
    let model = terminal::with_progress("fitting", |progress| {
        timed(&mut seconds, || spec.fit_with_progress(&table, progress))
    })?;
    terminal::notes(model.notes());
    signals::check()?;
    output.save(&model)?;
    let skipped = |note: &Note| if let Note::RowsWithoutTarget(rows) = note { *rows } else { 0 };
    let rows = table.row_count() - model.notes().iter().map(skipped).sum::<usize>();
    terminal::print(&arguments.summary(&model, rows, seconds), settings)
}

impl Arguments {
    /// What `fit` says once the model is saved.
    fn summary(&self, model: &AnyModel, rows: usize, seconds: f64) -> Summary {
        let (kind, path, rows_learned) = (model.kind(), self.output.display(), count(rows, "row"));
        Summary::default()
            .text(format_args!(
                "Learned a {kind} model from {rows_learned} in {seconds:.3} s, and saved it to {path}."
            ))
            .detail("kind", kind)
            .detail("rows", rows)
            .detail("fit_s", seconds)
            .and(model.summary())
            .and(model.disclosure())
            .detail("notes", wording::notes(model.notes()))
    }
}
