//! Finding a file's separator and header.

use std::collections::BTreeMap;

use super::blocks::Blocks;
use super::numbers::{self, DecimalMark};
use super::records::{Dialect, Records, Rest};
use super::source::Workbook;
use super::{arff, dates, place};
use crate::numeric::argmax;
use crate::table::labels::tidy;
use crate::{Error, Field, Note, text};

/// In order of preference: commas also stand inside numbers and sentences.
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];
/// The records that show the separator and the header.
const SAMPLE_RECORDS: usize = 200;

/// What a file says before its rows.
pub(super) struct Layout {
    pub(super) file: String,
    pub(super) dialect: Dialect,
    pub(super) header_line: Option<u64>,
    pub(super) names: Vec<String>,
    /// For each column, its kind and categories if the file declares them.
    pub(super) declared: Vec<Option<Field>>,
    pub(super) notes: Vec<Note>,
}

/// Reads as far as the first rows of data, and returns them with the layout.
pub(super) fn find(
    blocks: &mut Blocks<'_>,
    workbook: Option<Workbook>,
) -> Result<(Layout, Records), Error> {
    loop {
        blocks.extend_prefix();
        let (text, is_last) = blocks.prefix();
        if text.as_bytes().iter().take(4).any(|&byte| byte == 0) {
            let problem = "this is not UTF-8 text; for UTF-16, pass `--encoding utf-16le`";
            return Err(place(&blocks.name, 1).error(problem));
        }
        let found = match workbook {
            None if arff::is_arff(text) => arff::start(&blocks.name, text, is_last)?,
            _ => delimited(&blocks.name, text, is_last, workbook.is_some())?,
        };
        let length = text.len();
        match found {
            Some((mut layout, records, rest)) if records.len() > 0 => {
                layout.notes.extend(workbook.and_then(|workbook| workbook.note));
                blocks.dialect = layout.dialect;
                blocks.advance(rest);
                return Ok((layout, records));
            }
            Some((_, _, rest)) if is_last && rest.offset < length => {
                return Err(blocks.open_quote(rest.line));
            }
            _ => blocks.obstacle().map_or(Ok(()), Err)?,
        }
        if blocks.has_ended() {
            let problem = "there are no rows of data; a file needs a header and at least one row";
            return Err(place(&blocks.name, None).error(problem));
        }
    }
}

/// A layout, the records after it, and where they end; `None` if more text is needed.
pub(super) type Start = Option<(Layout, Records, Rest)>;

fn delimited(file: &str, text: &str, is_last: bool, is_sheet: bool) -> Result<Start, Error> {
    let declared = declared_separator(text);
    let dialect = if is_sheet {
        Dialect::Sheet
    } else {
        Dialect::Csv(declared.unwrap_or_else(|| separator(text)))
    };
    let (mut records, rest) = Records::split(text, 1, dialect, is_last);
    records.drop_first(usize::from(declared.is_some()).min(records.len()));
    let mut layout = Layout {
        file: file.to_owned(),
        dialect,
        header_line: None,
        names: Vec::new(),
        declared: Vec::new(),
        notes: Vec::new(),
    };
    if records.len() < 2 {
        return Ok(Some((layout, Records::default(), rest)));
    }
    let header = Sample::new(&records).header().map_err(|record| {
        place(file, records.line(record))
            .error("this row holds data, not names; add a header row above it")
    })?;
    let name = |(at, cell): (usize, &str)| match tidy(text::unguarded(cell)) {
        name if name.is_empty() => format!("column_{}", at + 1),
        name => name.into_owned(),
    };
    layout.names =
        records.cells(header).take(records.extent(header)).enumerate().map(name).collect();
    layout.declared = vec![None; layout.names.len()];
    layout.header_line = Some(records.line(header));
    if header > 0 {
        let remark =
            format!("the header is on line {}; the text above it is skipped", records.line(header));
        layout.notes.push(Note::remark(remark));
    }
    records.drop_first(header + 1);
    Ok(Some((layout, records, rest)))
}

/// Excel's `sep=;` line.
fn declared_separator(text: &str) -> Option<u8> {
    match text.strip_prefix('"').unwrap_or(text).as_bytes().split_at_checked(4)? {
        (word, &[separator, b'\n' | b'\r' | b'"', ..]) if word.eq_ignore_ascii_case(b"sep=") => {
            Some(separator).filter(|byte| byte.is_ascii() && !b"\n\r\"".contains(byte))
        }
        _ => None,
    }
}

/// The separator that gives the greatest share of the records one width.
fn separator(text: &str) -> u8 {
    let sample_end = text.match_indices(['\n', '\r']).nth(2 * SAMPLE_RECORDS);
    let text = &text[..sample_end.map_or(text.len(), |(at, _)| at)];
    let agreement = SEPARATORS.map(|separator| {
        let (records, _) = Records::split(text, 1, Dialect::Csv(separator), true);
        let (width, count) = usual_width(&records);
        // The extra record keeps a split that stops early, at a quote, from looking perfect.
        (width > 1).then(|| count as f64 / (records.len().min(SAMPLE_RECORDS) + 1) as f64)
    });
    let best = argmax(&agreement);
    agreement[best].map_or(b',', |_| SEPARATORS[best])
}

/// The width that holds the most cells, and how many records have it.
fn usual_width(records: &Records) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    for record in 0..records.len().min(SAMPLE_RECORDS) {
        *counts.entry(records.width(record)).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(width, count)| width * count).unwrap_or_default()
}

/// The first records of a file.
struct Sample<'a> {
    records: &'a Records,
    count: usize,
    width: usize,
    /// The width without the columns at the end that are always empty.
    extent: usize,
}

impl<'a> Sample<'a> {
    fn new(records: &'a Records) -> Self {
        let (count, (width, _)) = (records.len().min(SAMPLE_RECORDS), usual_width(records));
        let usual = (0..count).filter(|&record| records.width(record) == width);
        let extent = usual.map(|record| records.extent(record)).max().unwrap_or(0);
        Self { records, count, width, extent }
    }

    /// The header's record; or, as an error, a row of data that stands where it should be.
    fn header(&self) -> Result<usize, usize> {
        let first = (0..self.count).find(|&record| !self.is_title(record)).unwrap_or(0);
        // Export details can be as wide as the table, so a plainer header below them wins.
        let plain = (first..self.count).find(|&record| self.names_numbers(record));
        let follows_gap =
            |record: usize| self.records.line(record) > self.records.line(record - 1) + 1;
        let header = plain.filter(|&header| {
            (first..header).all(|record| {
                self.records.extent(record) != self.extent
                    && self.records.width(record) != self.width
                    || self.extent <= 2 && follows_gap(header)
            })
        });
        match header.unwrap_or(first) {
            header if !self.is_data(header) => Ok(header),
            // What seemed a title is a header with too few names, which makes the rows ragged.
            header if header > 0 && self.filled(header - 1) > 1 => Ok(header - 1),
            header => Err(header),
        }
    }

    fn filled(&self, record: usize) -> usize {
        self.records.cells(record).filter(|cell| !cell.is_empty()).count()
    }

    fn is_title(&self, record: usize) -> bool {
        let is_short = self.records.extent(record) < self.extent
            && self.filled(record) <= (self.extent / 2).max(2);
        // Directly above the data, `#` begins the first name instead.
        let is_comment = |record: usize| self.records.cell(record, 0).starts_with('#');
        let next = Some(record + 1).filter(|&next| next < self.count);
        is_short
            || is_comment(record)
                && next.is_some_and(|next| is_comment(next) || self.names_numbers(next))
    }

    /// The columns that hold mostly numbers or dates below a record.
    fn value_columns(&self, record: usize) -> impl Iterator<Item = usize> {
        let below = (record + 1..self.count).take(20);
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

    /// Whether a record has numbers wherever those below it do, and not such as name columns:
    /// years, positions, or a long rising run such as wavelengths.
    fn is_data(&self, record: usize) -> bool {
        let cells: Vec<&str> =
            self.value_columns(record).map(|c| self.records.cell(record, c)).collect();
        if !cells.iter().any(|cell| is_value(cell))
            || !cells.iter().all(|c| is_value(c) || numbers::is_missing(c))
        {
            return false;
        }
        let number = |cell: &&str| {
            numbers::parse(cell, DecimalMark::Point).or_else(|| dates::parse_any(cell))
        };
        let Some(numbers) = cells.iter().map(number).collect::<Option<Vec<f64>>>() else {
            return true;
        };
        let are_years = numbers.iter().all(|n| n.fract() == 0.0 && (1900.0..=2100.0).contains(n));
        let are_positions = numbers.len() == self.extent
            && numbers.iter().zip(0..).all(|(&n, at)| n == f64::from(at));
        !(numbers.is_sorted_by(|a, b| a < b) && (are_years || are_positions || numbers.len() >= 8))
    }
}

/// Whether a trimmed cell is a number or a date.
pub(super) fn is_value(cell: &str) -> bool {
    numbers::is_number(cell) || dates::parse_any(cell).is_some()
}
