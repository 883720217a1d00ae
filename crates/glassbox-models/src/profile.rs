//! A table's columns, as a summary.

use core_data::text::{self, count};
use core_data::{Column, LeftOut, Table, Values, scaling};
use serde::Serialize;

use crate::summary::{self, Summary};

/// The commonest categories shown for a column.
const SHOWN_CATEGORIES: usize = 5;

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

/// Each column's kind, range and gaps, with notes on their roles.
pub fn profile(table: &Table) -> Summary {
    let table = table.screened();
    let profiles: Vec<Profile<'_>> = table.columns().iter().map(of_column).collect();
    let header = ["column", "kind", "missing", "values"].map(String::from);
    let lines = profiles.iter().map(|Profile { name, kind, missing, values, .. }| {
        [name.to_string(), kind.to_string(), missing.to_string(), values.describe()]
    });
    let (rows, columns) = (count(table.row_count(), "row"), count(profiles.len(), "column"));
    Summary::default()
        .noting(table.columns().iter().filter_map(Column::note).chain(table.role_notes()))
        .text(format_args!("{rows}, {columns}"))
        .text(summary::columns([header].into_iter().chain(lines)))
        .detail("rows", table.row_count())
        .detail("columns", &profiles)
        .detail("key", table.key().map(Column::name))
        .detail("group", table.group().map(Column::name))
        .detail("time", table.time().map(Column::name))
}

fn of_column(column: &Column) -> Profile<'_> {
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
