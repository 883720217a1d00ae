//! `glassbox predict`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use core_data::files::FileKind;
use core_data::{Cautions, Reader, Table};
use glassbox_models::{AnyModel, Error, FeatureWriter, Form, GridWriter};

use crate::answering::{AnswerOptions, Deciding};
use crate::input::{Format, Input};
use crate::rows::{Destination, Sink};
use crate::settings::{Settings, Usage};
use crate::terminal::{self, Meter};
use crate::wording;

/// Explanations can be far larger than their rows, so only this many are held at once.
const EXPLAINED_ROWS: usize = 256;
/// The cells of a grid that are answered at once.
const GRID_ROWS: usize = 1 << 16;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glassbox predict my.model new.csv --keep id -o answers.csv
  glassbox predict my.model new.csv --explain --json
  glassbox predict zinc.model --grid 25 -o zinc.asc
  glassbox predict network.model new.csv --target price")]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,
    /// The rows to answer: a file of any kind that `fit` reads, or - for standard input
    #[arg(value_name = "DATA", required_unless_present = "grid")]
    data: Option<PathBuf>,
    /// Add why each row got its answer
    #[arg(long)]
    explain: bool,
    /// For a `bn` model: predict this column from the others [default: score each row]
    #[arg(long, value_name = "COL", conflicts_with = "explain")]
    target: Option<String>,
    /// Columns to copy into the output, such as an identifier
    #[arg(long, value_name = "COL", num_args = 1..)]
    keep: Vec<String>,
    /// Write GeoJSON points, for a `spatial` model
    #[arg(long, conflicts_with = "json")]
    geojson: bool,
    /// The system of planar coordinates in that GeoJSON, such as EPSG:32617
    #[arg(long, value_name = "NAME", requires = "geojson")]
    crs: Option<String>,
    /// In place of DATA, for a `spatial` model: cells of this side, in the coordinates' unit, over
    /// the training area. `-o FILE.asc` writes an ESRI ASCII grid, also of rows that lie on a grid
    #[arg(long, value_name = "CELL", conflicts_with_all = ["data", "keep"])]
    grid: Option<f64>,
    /// The column of the answers that such a file holds, such as upper or p_wet [default: prediction]
    #[arg(long, value_name = "COL")]
    band: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    options: AnswerOptions,
    #[command(flatten)]
    deciding: Deciding,
    #[command(flatten)]
    destination: Destination,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let model = match arguments.target {
        Some(_) => crate::files::load(&arguments.model)?,
        None => arguments.options.load(&arguments.model)?,
    };
    let input = arguments.data.clone().map(|path| Input { path, format: arguments.format.clone() });
    let sources = Vec::from_iter(
        [Some(&*arguments.model)].into_iter().chain(input.as_ref().map(Input::file)),
    );
    let map = || model.map().ok_or_else(|| model.lacks("a grid"));
    let grid = arguments
        .grid
        .map(|cell| anyhow::Ok(map()?.grid(cell).map_err(Error::from)?))
        .transpose()?;
    let answer = |write: &mut dyn FnMut(&Table, &Table) -> Result<()>| match (&input, grid) {
        (Some(input), _) => {
            let reader = arguments.reader(&model, input.reader())?.keep(&arguments.keep);
            let chunks = input.chunks_at(&reader, model.coordinates())?;
            answer(arguments, &model, chunks, &arguments.keep, settings, write)
        }
        (None, grid) => {
            let (map, grid) = (map()?, grid.context("there are no rows to answer")?);
            let (cells, place) = (grid.cell_count(), map.coordinates().names().map(String::from));
            let chunk = |first| {
                Ok(map.cells(&grid, first..cells.min(first + GRID_ROWS)).map_err(Error::from)?)
            };
            answer(
                arguments,
                &model,
                (0..cells).step_by(GRID_ROWS).map(chunk),
                &place,
                settings,
                write,
            )
        }
    };

    let destination = &arguments.destination;
    if destination.kind() == Some(FileKind::Grid) {
        let problem = "a grid holds one number for each cell, so it takes no `--explain`, `--keep` or `--geojson`";
        ensure!(
            !arguments.explain && !arguments.geojson && arguments.keep.is_empty(),
            Usage(problem.into())
        );
        let mut cells = GridWriter::new(
            map()?.coordinates(),
            arguments.band.as_deref().unwrap_or("prediction"),
        );
        let mut sink = destination.sink(FileKind::Grid, &sources)?;
        answer(&mut |rows, answers| Ok(cells.add(rows, answers)?))?;
        terminal::notes(&cells.finish(grid, &mut sink)?);
        return sink.finish();
    }
    ensure!(arguments.band.is_none(), Usage("`--band` needs `-o FILE.asc`".into()));
    if arguments.geojson || destination.kind() == Some(FileKind::GeoJson) {
        let mut sink = destination.sink(FileKind::GeoJson, &sources)?;
        let mut features = arguments.features(&model, &mut sink)?;
        answer(&mut |rows, answers| Ok(features.write(rows, answers)?))?;
        features.finish()?;
        return sink.finish();
    }
    let mut writer = destination.rows(&sources, settings)?;
    answer(&mut |_, answers| writer.write(answers))?;
    writer.finish()
}

/// Calls `write` with some rows and their answers, beside the `kept` columns, until all are answered.
fn answer(
    arguments: &Arguments,
    model: &AnyModel,
    chunks: impl Iterator<Item = Result<Table>>,
    kept: &[String],
    settings: Settings,
    write: &mut dyn FnMut(&Table, &Table) -> Result<()>,
) -> Result<()> {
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
            let answers = arguments.deciding.decide(match &arguments.target {
                Some(target) => model.answers_for(&part, target, arguments.options.coverage)?,
                None => model.answers(&part)?,
            })?;
            cautions.merge(&answers.cautions);
            let mut answers = answers.into_table()?;
            if arguments.explain {
                answers = answers.with(model.explanations(&part, form)?)?;
            }
            write(&part, &part.kept_beside(kept, &answers)?)?;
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
    fn reader(&self, model: &AnyModel, reader: Reader) -> Result<Reader> {
        let Some(target) = &self.target else { return Ok(model.reader(reader)) };
        Ok(model.reader_for(reader, target)?)
    }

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
