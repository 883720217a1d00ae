//! Rows that are not data.

use super::column::ColumnReader;
use super::dates::{self, DateOrder};
use super::format::{self, Evidence, Filled, Format, is_value};
use super::layout::Layout;
use super::records::Records;
use super::{numbers, place};
use crate::Error;
use crate::text::{count, quoted};

/// Refuses a first row that has words over numbers, and no number: units, or a second header.
pub(super) fn check_first_row(
    layout: &Layout,
    columns: &[ColumnReader],
    records: &Records,
) -> Result<(), Error> {
    let cell = |column: &ColumnReader| records.cell(0, column.position);
    let numeric =
        || columns.iter().filter(|column| !matches!(column.format, Format::Text | Format::Unknown));
    let Some(worded) = numeric().find(|column| !numbers::is_missing(cell(column))) else {
        return Ok(());
    };
    if layout.header_line.is_none() || numeric().count() < 2 || numeric().map(cell).any(is_value) {
        return Ok(());
    }
    Err(place(&layout.file, records.line(0)).column(&worded.name).error(format_args!(
        "{} stands above numbers, in what looks like a row of units or a second header row; keep \
         one row of names, and delete the other",
        quoted(cell(worded))
    )))
}

/// The first record that is ragged, repeats the header or holds totals.
pub(super) fn first_bad_record(layout: &Layout, records: &Records) -> Option<(usize, Error)> {
    let width = layout.names.len();
    let problem = |record: usize| {
        let found = records.width(record);
        if found < width || found > width && records.extent(record) > width {
            let remedy = if found < width {
                "complete or delete the row"
            } else {
                "quote any cell that holds the separator, or name the extra column"
            };
            let found = count(found, "cell");
            return Some(format!("this row has {found}, but the header has {width}; {remedy}"));
        }
        let repeats_name = |(column, name): (usize, &String)| records.raw(record, column) == name;
        if width > 1 && layout.names.iter().enumerate().all(repeats_name) {
            return Some("this is a second header row; delete it".to_owned());
        }
        let is_last = records.is_last && record + 1 == records.len();
        (is_last && holds_totals(records, record)).then(|| {
            "this last row looks like a row of totals; delete it, or move it up if it is data"
                .to_owned()
        })
    };
    (0..records.len()).find_map(|record| {
        problem(record)
            .map(|problem| (record, place(&layout.file, records.line(record)).error(problem)))
    })
}

fn holds_totals(records: &Records, record: usize) -> bool {
    const WORDS: [&str; 8] =
        ["total", "totals", "grand total", "sum", "summe", "gesamt", "합계", "合計"];
    let is_total = |(column, cell): (usize, &str)| {
        WORDS.contains(&cell.trim_end_matches(':').to_lowercase().as_str())
            && (0..record).all(|earlier| records.cell(earlier, column) != cell)
    };
    let first_word =
        records.cells(record).enumerate().find(|(_, cell)| !cell.is_empty() && !is_value(cell));
    record > 1 && first_word.is_some_and(is_total) && records.cells(record).any(is_value)
}

/// Whether every cell is a date, and their order is known or does not matter.
pub(super) fn are_clear_dates(cells: &[Filled<'_>], given: Option<DateOrder>) -> bool {
    let order = match (format::date_order(cells.iter().copied()), given) {
        (Evidence::For(order), _) | (_, Some(order)) => order,
        (Evidence::None, None) => DateOrder::DayFirst,
        (Evidence::Ambiguous(_), None) => return false,
    };
    cells.iter().all(|(_, cell)| {
        dates::parse_iso(cell.as_bytes()).or_else(|| dates::parse(cell, order)).is_some()
    })
}
