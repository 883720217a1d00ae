//! Finding the rows that name the columns, below any title, comments or export details.

use std::ops::Range;

use super::records::Records;
use super::separator::{SAMPLE_RECORDS, UsualWidth};
use crate::read::cells::format::{Shape, is_value};
use crate::read::cells::{Fault, GapMarks};
use crate::read::cells::{numbers, units};
use crate::text::quoted;
use crate::{Message, Remedy};

/// The records under a row that show what its columns hold.
const RECORDS_BELOW: usize = 20;
/// So many rising numbers in a row are names, such as wavelengths, and no chance.
const MIN_RISING_NAMES: usize = 8;
const MAX_HEADER_ROWS: usize = 3;
/// In the first row, these are rather gaps than units.
const GAP_WORDS: [&str; 6] = ["n.a.", "n.d.", "none", "nil", "missing", "unknown"];

/// Where a file names its columns. Lines count from 1, as a sheet's rows do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header {
    /// On this line.
    Line(u64),
    /// On the lines from the first to the last of these.
    Lines(u64, u64),
    /// Nowhere: they are `column_1`, `column_2` and so on.
    None,
}

/// The top of a table.
pub(crate) struct Top {
    /// The records that hold names: none if there is no header. Data begins at the end.
    pub(crate) names: Range<usize>,
    /// What was decided, if the user might decide otherwise.
    pub(crate) remark: Option<Message>,
}

/// The first records of a file.
pub(crate) struct Sample<'a> {
    records: &'a Records,
    gaps: &'a GapMarks,
    count: usize,
    /// The cells in a row of the table.
    pub(crate) width: usize,
    /// The width without the columns at the end that are empty but for a stray note.
    pub(crate) extent: usize,
}

/// A column that holds mostly values of one shape.
struct ValueColumn<'a> {
    position: usize,
    shape: Shape<'a>,
}

/// What a row of values is, above others like them.
enum Values {
    Data,
    Names,
    Either,
}

impl<'a> Sample<'a> {
    pub(crate) fn new(records: &'a Records, gaps: &'a GapMarks) -> Self {
        let (count, width) = (records.len().min(SAMPLE_RECORDS), UsualWidth::of(records).cells);
        let usual = (0..count).filter(|&record| records.width(record) == width);
        let mut extents: Vec<usize> = usual.map(|record| records.extent(record)).collect();
        extents.sort_unstable();
        let strays = if extents.len() > 3 { extents.len().div_ceil(10) } else { 0 };
        let extent = extents.iter().rev().nth(strays).copied().unwrap_or(0);
        Self { records, gaps, count, width, extent }
    }

    /// How far any row of the table reaches.
    pub(crate) fn widest_extent(&self) -> usize {
        (0..self.count).map(|record| self.records.extent(record)).max().unwrap_or(0)
    }

    /// The top as the user gave it; `None` if no record is on the header's line.
    pub(crate) fn given_top(&self, header: Header) -> Option<Top> {
        let records = self.records;
        let from = |line: u64| (0..records.len()).find(|&record| records.line(record) >= line);
        let (first, last) = match header {
            Header::Line(line) => (line, line),
            Header::Lines(first, last) => (first, last.max(first)),
            Header::None => {
                let is_row = |&record: &usize| {
                    records.width(record) >= self.width && !records.cell(record, 0).starts_with('#')
                };
                let first = (0..self.count).find(is_row).unwrap_or(0);
                return Some(Top { names: first..first, remark: None });
            }
        };
        let start = from(first).filter(|&record| records.line(record) == first)?;
        let end = from(last.saturating_add(1)).unwrap_or(records.len());
        Some(Top { names: start..end, remark: None })
    }

    pub(crate) fn top(&self) -> Result<Top, Fault> {
        let below_titles = (0..self.count).find(|&record| !self.is_title(record)).unwrap_or(0);
        let top = self.names_below_details(below_titles).unwrap_or(below_titles);
        let line = self.records.line(top);
        let (as_names, as_data) =
            (Remedy::text("header", &line.to_string()), Remedy::choice("header", "none"));
        let further = (top + 1..self.count).take(MAX_HEADER_ROWS - 1);
        let end = top + 1 + further.take_while(|&record| self.continues_header(record)).count();
        if end > top + 1 {
            let lines = format!("lines {line} to {} are the header; ", self.records.line(end - 1));
            let remark = Message::from(lines) + as_names + " takes only the first";
            return Ok(Top { names: top..end, remark: Some(remark) });
        }
        let (names, remark) = match self.values(top) {
            None if !self.recurs_below(top) => (top..end, None),
            Some(Values::Names) => {
                let remark = format!("the values on line {line} are taken as names; pass ");
                (top..end, Some(Message::from(remark) + as_data + " if they are data"))
            }
            Some(Values::Either) => {
                let first = quoted(self.records.cell(top, 0));
                let problem = format!("this row, from {first} on, may hold names or data; pass ");
                return Err(Fault::new(top, Message::from(problem) + as_names + " or " + as_data));
            }
            // What seemed a title is a header with too few names.
            _ if self.has_short_header_above(top) => (top - 1..top, None),
            _ => {
                let remark = format!("line {line} holds data, so the columns are numbered; pass ");
                (top..top, Some(Message::from(remark) + as_names + " if it holds names"))
            }
        };
        Ok(Top { names, remark })
    }

    fn has_short_header_above(&self, record: usize) -> bool {
        record > 0
            && self.records.line(record - 1) + 1 == self.records.line(record)
            && self.records.filled(record - 1).count() > 1
            && !self.records.cell(record - 1, 0).starts_with('#')
    }

    /// Whether a record is a comment, or has few cells and stops short of the last column.
    fn is_title(&self, record: usize) -> bool {
        let is_short = self.records.extent(record) < self.extent
            && self.records.filled(record).count() <= (self.extent / 2).max(2);
        let has_hash = |record: usize| self.records.cell(record, 0).starts_with('#');
        // Directly above the data, `#` begins the first name instead.
        let next = record + 1;
        let is_comment = has_hash(record)
            && next < self.count
            && (has_hash(next)
                || self.names_values(next)
                || self.records.width(record) > self.width);
        is_short || is_comment
    }

    /// A plain header, if all from `first` down to it are export details too wide for titles.
    fn names_below_details(&self, first: usize) -> Option<usize> {
        let records = self.records;
        let names = (first..self.count).find(|&record| self.names_values(record))?;
        let has_another_shape =
            |record| records.extent(record) != self.extent && records.width(record) != self.width;
        // Details such as `Exported,2024-05-01` have the very shape of a table of two columns.
        let follows_blank_line = names > 0 && records.line(names) > records.line(names - 1) + 1;
        let is_set_apart = self.extent <= 2 && follows_blank_line;
        (is_set_apart || (first..names).all(has_another_shape)).then_some(names)
    }

    fn is_gap(&self, cell: &str) -> bool {
        numbers::is_missing(cell) || self.gaps.has(cell)
    }

    /// The first cells below a record that are not gaps.
    fn below(&self, record: usize, column: usize) -> impl Iterator<Item = &'a str> {
        let (records, below) = (self.records, (record + 1..self.count).take(RECORDS_BELOW));
        below.map(move |record| records.cell(record, column)).filter(|cell| !self.is_gap(cell))
    }

    fn value_columns(&self, record: usize) -> impl Iterator<Item = ValueColumn<'a>> {
        (0..self.extent).filter_map(move |position| {
            let shapes: Vec<_> = self.below(record, position).map(Shape::of).collect();
            let is_usual = |shape: &&Shape<'_>| {
                **shape != Shape::Word
                    && 2 * shapes.iter().filter(|other| other == shape).count() > shapes.len()
            };
            Some(ValueColumn { position, shape: *shapes.iter().find(is_usual)? })
        })
    }

    /// Whether a record is all words, reaches the last column, and stands above values.
    fn names_values(&self, record: usize) -> bool {
        self.records.extent(record) >= self.extent
            && !self.records.cells(record).any(is_value)
            && self.value_columns(record).next().is_some()
    }

    /// How many of a record's words come again in their columns.
    fn recurring_words(&self, record: usize) -> usize {
        let records = self.records;
        let is_copy = |other: usize| {
            let same =
                |(a, b): (&str, &str)| b.ends_with(a) || b.trim_end_matches('"').ends_with(a);
            records.cells(record).zip(records.cells(other)).all(same)
        };
        // Files that were joined repeat their header.
        let others: Vec<usize> =
            (record + 1..self.count).filter(|&other| !is_copy(other)).collect();
        let recurs = |&(column, cell): &(usize, &str)| {
            !cell.is_empty() && others.iter().any(|&other| records.cell(other, column) == cell)
        };
        records.cells(record).enumerate().filter(recurs).count()
    }

    /// Whether a record of words is one more row of a table of categories.
    fn recurs_below(&self, record: usize) -> bool {
        let is_word = |column: ValueColumn<'_>| {
            let cell = self.records.cell(record, column.position);
            !self.is_gap(cell) && Shape::of(cell) != column.shape
        };
        2 * self.recurring_words(record) > self.extent && !self.value_columns(record).any(is_word)
    }

    /// Whether a record under the names holds units, or more of the names.
    fn continues_header(&self, record: usize) -> bool {
        let columns: Vec<_> = self.value_columns(record).collect();
        let cell = |column: &ValueColumn<'_>| self.records.cell(record, column.position);
        let holds_value = |column: &ValueColumn<'_>| Shape::of(cell(column)) != Shape::Word;
        if columns.is_empty() || columns.iter().any(holds_value) {
            return false;
        }
        let words: Vec<&str> = columns.iter().map(cell).filter(|cell| !self.is_gap(cell)).collect();
        let filled: Vec<&str> = self.records.filled(record).collect();
        let differ = |cells: &[&str]| cells.iter().any(|cell| *cell != cells[0]);
        let is_plain = if words.is_empty() {
            // A survey's `Response`, under each question.
            filled.len() > 1 && !differ(&filled) && self.records.cell(record, 0).is_empty()
        } else {
            // One word over all the numbers is rather a mark for gaps, if the row holds more.
            let is_alone = filled.len() == words.len() && filled.len() < self.extent;
            let is_unit = |word: &&str| {
                word.contains(|c: char| {
                    c.is_alphabetic() || c == '%' || units::CURRENCIES.contains(&c)
                }) && !GAP_WORDS.iter().any(|gap| word.eq_ignore_ascii_case(gap))
            };
            (differ(&words) || is_alone) && words.iter().any(is_unit)
        };
        is_plain && self.recurring_words(record) == 0
    }

    /// `None` unless a record has values wherever those below it do.
    fn values(&self, record: usize) -> Option<Values> {
        let mut tops = Vec::new();
        for column in self.value_columns(record) {
            let cell = self.records.cell(record, column.position);
            if !self.is_gap(cell) {
                tops.push((Shape::of(cell) == column.shape).then_some((column.position, cell))?);
            }
        }
        let numbers = tops.iter().map(|&(_, cell)| Shape::rough_value(cell));
        let numbers: Vec<f64> = numbers.collect::<Option<_>>().filter(|_| !tops.is_empty())?;
        let apart = tops.iter().zip(&numbers).filter(|&(&(column, _), &number)| {
            is_apart(number, self.below(record, column).filter_map(Shape::rough_value))
        });
        let (apart, count) = (apart.count(), numbers.len());
        let rises = numbers.is_sorted_by(|left, right| left < right);
        let falls = numbers.is_sorted_by(|left, right| left > right);
        let is_year = |number: &f64| number.fract() == 0.0 && (1900.0..=2100.0).contains(number);
        let holds_years = |&(column, _): &(usize, &str)| {
            self.below(record, column).filter_map(Shape::rough_value).all(|number| is_year(&number))
        };
        let are_years = numbers.iter().all(is_year) && !tops.iter().any(holds_years);
        // pandas numbers the columns that have no names, and leaves its index's name empty.
        let positions =
            self.records.filled(record).zip(0..).all(|(cell, at)| cell.parse() == Ok(at));
        let are_positions = positions && (count > 2 || self.recurring_words(record) < count);
        let is_series =
            are_years || count > 2 && apart == count || rises && count >= MIN_RISING_NAMES;
        Some(if are_positions || (rises || falls) && is_series {
            Values::Names
        } else if (rises || falls) && 2 * apart > count {
            Values::Either
        } else {
            Values::Data
        })
    }
}

/// Whether a number lies far from all the others, for their spread and size.
fn is_apart(number: f64, others: impl Iterator<Item = f64>) -> bool {
    let (low, high) = others.fold((f64::MAX, f64::MIN), |(low, high), n| (low.min(n), high.max(n)));
    let reach = 3.0 * (high - low).max(high.abs().min(low.abs()));
    number < low - reach || number > high + reach
}
