//! `glassbox predict`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, bail};
use core_data::files::FileKind;
use core_data::{Cautions, Table};
use glassbox_models::{AnyModel, FeatureWriter, Form};

use crate::answering::{AnswerOptions, Deciding};
use crate::input::Input;
use crate::rows::{Destination, Sink};
use crate::settings::Settings;
use crate::terminal::{self, Meter};
use crate::wording;

/// Explanations can be far larger than their rows, so only this many are held at once.
const EXPLAINED_ROWS: usize = 256;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glassbox predict my.model new.csv --keep id -o answers.csv
  glassbox predict my.model new.csv --explain --json")]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,
    /// Add why each row got its answer
    #[arg(long)]
    explain: bool,
    /// Columns to copy into the output, such as an identifier
    #[arg(long, value_name = "COL", num_args = 1..)]
    keep: Vec<String>,
    /// Write GeoJSON points, for a `spatial` model
    #[arg(long, conflicts_with = "json")]
    geojson: bool,
    /// The system of planar coordinates in that GeoJSON, such as EPSG:32617
    #[arg(long, value_name = "NAME", requires = "geojson")]
    crs: Option<String>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    options: AnswerOptions,
    #[command(flatten)]
    deciding: Deciding,
    #[command(flatten)]
    destination: Destination,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let model = arguments.options.load(&arguments.model)?;
    let sources = [Some(&*arguments.model), arguments.input.file()];
    let destination = &arguments.destination;
    if arguments.geojson || destination.kind() == Some(FileKind::GeoJson) {
        let mut sink = destination.sink(FileKind::GeoJson, &sources)?;
        let mut features = arguments.features(&model, &mut sink)?;
        answer(arguments, &model, settings, |rows, answers| Ok(features.write(rows, answers)?))?;
        features.finish()?;
        return sink.finish();
    }
    let mut writer = destination.rows(&sources, settings)?;
    answer(arguments, &model, settings, |_, answers| writer.write(answers))?;
    writer.finish()
}

/// Calls `write` with some rows and their answers, until all are answered.
fn answer(
    arguments: &Arguments,
    model: &AnyModel,
    settings: Settings,
    mut write: impl FnMut(&Table, &Table) -> Result<()>,
) -> Result<()> {
    let reader = model.reader(arguments.input.reader()).keep(&arguments.keep);
    let chunks = arguments.input.chunks_at(&reader, model.coordinates())?;
    let is_json =
        arguments.destination.kind().map_or(settings.json, |kind| kind == FileKind::JsonLines);
    // A meter would be drawn among the rows.
    let meter = (arguments.destination.output.is_some() || !io::stdout().is_terminal())
        .then(Meter::of_rows);
    let (form, mut rows) = (if is_json { Form::Json } else { Form::Line }, 0);
    let mut cautions = Cautions::default();
    for chunk in chunks {
        let chunk = chunk?;
        let size = if arguments.explain { EXPLAINED_ROWS } else { chunk.row_count() };
        for first in (0..chunk.row_count()).step_by(size) {
            let part = chunk.slice(first..chunk.row_count().min(first + size))?;
            let answers = arguments.deciding.answers(model, &part)?;
            cautions.merge(&answers.cautions);
            let mut answers = answers.into_table()?;
            if arguments.explain {
                answers = answers.with(model.explanations(&part, form)?)?;
            }
            write(&part, &part.kept_beside(&arguments.keep, &answers)?)?;
        }
        rows += chunk.row_count();
        meter.iter().for_each(|meter| meter.reach(rows));
    }
    drop(meter);
    if let Some(cause) = cautions.first_cause.as_ref().filter(|_| cautions.unanswered == rows) {
        bail!("no row could be answered; the first: {}", cause.worded(&wording::flag));
    }
    terminal::notes(&cautions.notes());
    Ok(())
}

impl Arguments {
    fn features<'a>(
        &self,
        model: &AnyModel,
        sink: &'a mut Sink,
    ) -> Result<FeatureWriter<&'a mut Sink>> {
        let place = model.coordinates().ok_or_else(|| model.lacks("`--geojson`"))?;
        if self.crs.is_none() && !place.are_degrees() {
            terminal::note(
                "a GIS reads GeoJSON as degrees; name these coordinates' system, as in `--crs EPSG:32617`",
            );
        }
        Ok(FeatureWriter::new(sink, place, self.crs.as_deref())?)
    }
}
