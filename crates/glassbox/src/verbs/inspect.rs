//! `glassbox inspect`.

use anyhow::Result;
use core_data::text::{self, count};
use core_data::{Column, LeftOut, Note, Values, scaling};
use serde::Serialize;

use crate::Settings;
use crate::input::{Input, Selection};
use crate::summary::{self, Summary};

/// The commonest categories shown for a column.
const SHOWN_CATEGORIES: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glassbox inspect sales.xlsx
  glassbox inspect export.csv --encoding windows-1252 --missing -")]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Serialize)]
struct Profile<'a> {
    name: &'a str,
    kind: &'static str,
    missing: usize,
    left_out: Option<LeftOut>,
    #[serde(flatten)]
    values: Spread<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Spread<'a> {
    Empty {},
    Numbers { min: f64, max: f64, mean: f64 },
    Dates { min: String, max: String },
    Categories { categories: usize, commonest: Vec<(&'a str, usize)> },
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let table = arguments.input.table(&arguments.selection.apply(arguments.input.reader()))?;
    let profiles: Vec<Profile<'_>> = table.columns().iter().map(profile).collect();
    let left_out = |profile: &Profile<'_>| {
        profile.left_out.map(|reason| Note::ColumnLeftOut { column: profile.name.into(), reason })
    };
    let left_out: Vec<Note> = profiles.iter().filter_map(left_out).collect();
    crate::terminal::notes(&left_out);
    let header = ["column", "kind", "missing", "values"].map(String::from);
    let lines = profiles.iter().map(|profile| {
        [
            profile.name.into(),
            profile.kind.into(),
            profile.missing.to_string(),
            profile.values.describe(),
        ]
    });
    Summary::default()
        .text(format_args!(
            "{}, {}",
            count(table.row_count(), "row"),
            count(profiles.len(), "column")
        ))
        .text(summary::columns([header].into_iter().chain(lines)))
        .detail("rows", table.row_count())
        .detail("columns", &profiles)
        .detail(
            "notes",
            table.notes().iter().chain(&left_out).map(crate::wording::note).collect::<Vec<_>>(),
        )
        .print(settings)
}

fn profile(column: &Column) -> Profile<'_> {
    let (field, missing) = (column.field(), column.missing_count());
    let (kind, values) = match column.values() {
        Values::Numbers(numbers) => match scaling::Summary::of(numbers) {
            scaling::Summary { count: 0, .. } => ("number", Spread::Empty {}),
            all if field.is_date() => {
                ("date", Spread::Dates { min: field.show(all.min), max: field.show(all.max) })
            }
            all => ("number", Spread::Numbers { min: all.min, max: all.max, mean: all.mean }),
        },
        Values::Codes(codes) => {
            let mut commonest: Vec<_> =
                column.labels().iter().map(|label| (label.as_str(), 0)).collect();
            for &code in codes {
                if let Some((_, rows)) = commonest.get_mut(code as usize) {
                    *rows += 1;
                }
            }
            commonest.sort_by_key(|&(_, rows)| std::cmp::Reverse(rows));
            commonest.truncate(SHOWN_CATEGORIES);
            ("category", Spread::Categories { categories: column.labels().len(), commonest })
        }
    };
    Profile { name: column.name(), kind, missing, left_out: column.left_out(), values }
}

impl Spread<'_> {
    fn describe(&self) -> String {
        match self {
            Self::Empty {} => String::new(),
            &Self::Numbers { min, max, mean } => {
                let [min, max, mean] = [min, max, mean].map(text::number);
                format!("{min} to {max}, mean {mean}")
            }
            Self::Dates { min, max } => format!("{min} to {max}"),
            Self::Categories { categories, commonest } => {
                let shown = commonest
                    .iter()
                    .map(|(label, rows)| format!("{} ({rows})", text::quoted(label)));
                let more = Some(categories - commonest.len()).filter(|&more| more > 0);
                shown.chain(more.map(|more| format!("{more} more"))).collect::<Vec<_>>().join(", ")
            }
        }
    }
}
