//! Finding the row that names the columns, below any title, comments or export details.

use super::dates;
use super::format::is_value;
use super::numbers::{self, DecimalMark};
use super::records::Records;
use super::separator::{SAMPLE_RECORDS, UsualWidth};

/// The records under a row that show which of its columns hold numbers.
const RECORDS_BELOW: usize = 20;
/// So many rising numbers in a row are names, such as wavelengths, and no chance.
const MIN_RISING_NAMES: usize = 8;

/// The record with which a table begins.
pub(super) enum Top {
    Names(usize),
    /// Data stands where the names should be.
    Data(usize),
}

pub(super) fn find(records: &Records) -> Top {
    let sample = Sample::new(records);
    let below_titles = (0..sample.count).find(|&record| !sample.is_title(record)).unwrap_or(0);
    let top = sample.names_below_details(below_titles).unwrap_or(below_titles);
    if !sample.is_data(top) {
        Top::Names(top)
    } else if top > 0 && sample.filled_cells(top - 1) > 1 {
        // What seemed a title is a header with too few names, which makes the rows ragged.
        Top::Names(top - 1)
    } else {
        Top::Data(top)
    }
}

/// The first records of a file.
struct Sample<'a> {
    records: &'a Records,
    count: usize,
    /// The cells in a row of the table.
    width: usize,
    /// The width without the columns at the end that are always empty.
    extent: usize,
}

impl<'a> Sample<'a> {
    fn new(records: &'a Records) -> Self {
        let (count, width) = (records.len().min(SAMPLE_RECORDS), UsualWidth::of(records).cells);
        let usual = (0..count).filter(|&record| records.width(record) == width);
        let extent = usual.map(|record| records.extent(record)).max().unwrap_or(0);
        Self { records, count, width, extent }
    }

    fn filled_cells(&self, record: usize) -> usize {
        self.records.cells(record).filter(|cell| !cell.is_empty()).count()
    }

    /// Whether a record is a comment, or has few cells and stops short of the last column.
    fn is_title(&self, record: usize) -> bool {
        let is_short = self.records.extent(record) < self.extent
            && self.filled_cells(record) <= (self.extent / 2).max(2);
        let has_hash = |record: usize| self.records.cell(record, 0).starts_with('#');
        // Directly above the data, `#` begins the first name instead.
        let next = record + 1;
        let is_comment =
            has_hash(record) && next < self.count && (has_hash(next) || self.names_numbers(next));
        is_short || is_comment
    }

    /// A plain header, if all from `first` down to it are export details too wide for titles.
    fn names_below_details(&self, first: usize) -> Option<usize> {
        let records = self.records;
        let names = (first..self.count).find(|&record| self.names_numbers(record))?;
        let has_another_shape =
            |record| records.extent(record) != self.extent && records.width(record) != self.width;
        // Details such as `Exported,2024-05-01` have the very shape of a table of two columns.
        let follows_blank_line = names > 0 && records.line(names) > records.line(names - 1) + 1;
        let is_set_apart = self.extent <= 2 && follows_blank_line;
        (is_set_apart || (first..names).all(has_another_shape)).then_some(names)
    }

    /// The columns that hold mostly numbers or dates below a record.
    fn value_columns(&self, record: usize) -> impl Iterator<Item = usize> {
        let below = (record + 1..self.count).take(RECORDS_BELOW);
        (0..self.extent).filter(move |&column| {
            let cells = below.clone().map(|record| self.records.cell(record, column));
            let filled = cells.filter(|cell| !numbers::is_missing(cell));
            2 * filled.clone().filter(|cell| is_value(cell)).count() > filled.count()
        })
    }

    /// Whether a record is all words, reaches the last column, and stands above numbers.
    fn names_numbers(&self, record: usize) -> bool {
        self.records.extent(record) == self.extent
            && !self.records.cells(record).any(is_value)
            && self.value_columns(record).next().is_some()
    }

    /// Whether a record has values wherever those below it do, and not such as name columns.
    fn is_data(&self, record: usize) -> bool {
        let cell = |column| self.records.cell(record, column);
        let cells: Vec<&str> = self.value_columns(record).map(cell).collect();
        cells.iter().any(|cell| is_value(cell))
            && cells.iter().all(|cell| is_value(cell) || numbers::is_missing(cell))
            && !self.are_numeric_names(&cells)
    }

    /// Whether values rise from left to right, and are years, positions or a long run.
    fn are_numeric_names(&self, cells: &[&str]) -> bool {
        let value = |cell: &&str| {
            numbers::parse(cell, DecimalMark::Point).or_else(|| dates::parse_any(cell))
        };
        let Some(values) = cells.iter().map(value).collect::<Option<Vec<f64>>>() else {
            return false;
        };
        let is_year = |value: &f64| value.fract() == 0.0 && (1900.0..=2100.0).contains(value);
        let are_positions = values.iter().copied().eq((0..self.extent).map(|at| at as f64));
        values.is_sorted_by(|left, right| left < right)
            && (values.iter().all(is_year) || are_positions || values.len() >= MIN_RISING_NAMES)
    }
}
