//! `glassbox predict`.

use std::path::PathBuf;

use anyhow::Result;
use core_data::{Column, Table};
use rayon::prelude::*;

use crate::Settings;
use crate::answers::Output;
use crate::features::FeatureWriter;
use crate::input::Input;
use crate::methods::{self, AnswerOptions, Fitted};
use crate::rows::RowWriter;
use crate::terminal::Meter;

/// Explanations can be far larger than their rows, so only this many are held at once.
const EXPLAINED_ROWS: usize = 256;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glassbox predict my.model new.csv --keep id > answers.csv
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
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let mut model = methods::load(&arguments.model)?;
    model.adjust(&arguments.options)?;
    let reader = model.reader(arguments.input.reader()).keep(&arguments.keep);
    let chunks = arguments.input.chunks_at(&reader, model.place())?;
    let mut writer = RowWriter::new(settings);
    let open_features = || {
        let place = model.place().ok_or_else(|| model.lacks("`--geojson`"))?;
        FeatureWriter::new(place, arguments.crs.as_deref())
    };
    let mut features = arguments.geojson.then(open_features).transpose()?;
    // A meter would be drawn among the rows.
    let meter = (!std::io::IsTerminal::is_terminal(&std::io::stdout())).then(Meter::of_rows);
    let mut rows = 0;
    for chunk in chunks {
        let chunk = chunk?;
        let mut write = |part: &Table| {
            let mut outputs = model.answers(part)?.into_columns()?;
            if arguments.explain {
                let texts = explanations(&*model, part, settings)?;
                // A GIS shows text in its attribute table, but not a structure.
                outputs.push(if arguments.geojson {
                    Output::Column(Column::categories("explanation", texts))
                } else {
                    Output::Values("explanation", texts)
                });
            }
            match &mut features {
                Some(features) => features.write(part, &arguments.keep, outputs),
                None => writer.write(part, &arguments.keep, outputs),
            }
        };
        if arguments.explain && chunk.row_count() > EXPLAINED_ROWS {
            let all: Vec<usize> = (0..chunk.row_count()).collect();
            all.chunks(EXPLAINED_ROWS).try_for_each(|part| write(&chunk.take_rows(part)?))?;
        } else {
            write(&chunk)?;
        }
        rows += chunk.row_count();
        meter.iter().for_each(|meter| meter.reach(rows));
    }
    Ok(())
}

fn explanations(model: &dyn Fitted, table: &Table, settings: Settings) -> Result<Vec<String>> {
    // Answering has already asked for the columns that this model cannot do without.
    let table = model.inputs().align_with_optional(table, |_| true)?;
    let explain = |row: &mut core_data::Row, index: usize| {
        row.fill(&table, index)?;
        if settings.json {
            model.explanation(row, true)
        } else {
            Ok(on_one_line(&model.explanation_text(row)?))
        }
    };
    (0..table.row_count()).into_par_iter().map_init(|| model.inputs().row(), explain).collect()
}

fn on_one_line(text: &str) -> String {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" | ")
}
