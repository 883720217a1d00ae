//! Splitting text into records and cells.
//!
//! One splitter serves CSV and ARFF. Unlike a general CSV parser it allows padding around quotes,
//! counts lines at any line end, reports a quote that is never closed, and copies no cell.

use crate::numeric::fearless_simd::prelude::*;
use crate::numeric::fearless_simd::u8x64;
use crate::vectorised;

/// How a file marks its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// With this separator; a quote inside quotes is doubled.
    Csv(u8),
    /// CSV made from a workbook, whose lines must stay its row numbers.
    Sheet,
    /// Commas, either quote, backslash escapes and `%` comments.
    Arff,
}

impl Dialect {
    fn separator(self) -> u8 {
        if let Self::Csv(separator) = self { separator } else { b',' }
    }
}

/// A block of records, none of them blank.
#[derive(Debug, Default)]
pub(super) struct Records {
    /// The block's text, then the cells that had to be unescaped.
    text: String,
    cells: Vec<(u32, u32)>,
    records: Vec<Record>,
    /// Whether the file ends here.
    pub(super) is_last: bool,
}

#[derive(Clone, Copy, Debug)]
struct Record {
    first_cell: u32,
    width: u32,
    line: u64,
}

/// Where splitting stopped: after the last whole record.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rest {
    pub(super) offset: usize,
    pub(super) line: u64,
}

impl Records {
    /// Splits the whole records of `text`, which begins at `line`. The last record counts as whole
    /// without a line end only if `is_last`, and never inside quotes.
    pub(super) fn split(text: &str, line: u64, dialect: Dialect, is_last: bool) -> (Self, Rest) {
        let comment = if dialect == Dialect::Arff { b'%' } else { b'\n' };
        let stops =
            vectorised!(simd => stops(simd, text.as_bytes(), [dialect.separator(), comment]));
        let block = Self {
            text: text.to_owned(),
            cells: Vec::with_capacity(stops.iter().map(|bits| bits.count_ones() as usize).sum()),
            records: Vec::new(),
            is_last,
        };
        let mut splitter = Splitter { text, stops, dialect, block, at: 0, line };
        let mut rest = Rest { offset: 0, line };
        while rest.offset < text.len() && splitter.record().is_some() {
            rest = Rest { offset: splitter.at, line: splitter.line };
        }
        splitter.block.is_last &= rest.offset == text.len();
        (splitter.block, rest)
    }

    pub(super) fn len(&self) -> usize {
        self.records.len()
    }

    pub(super) fn line(&self, record: usize) -> u64 {
        self.records[record].line
    }

    #[inline]
    pub(super) fn width(&self, record: usize) -> usize {
        self.records[record].width as usize
    }

    /// A cell, with any padding; empty if the record is too short.
    #[inline]
    pub(super) fn raw(&self, record: usize, column: usize) -> &str {
        let Record { first_cell, width, .. } = self.records[record];
        if column >= width as usize {
            return "";
        }
        let (start, end) = self.cells[first_cell as usize + column];
        &self.text[start as usize..end as usize]
    }

    pub(super) fn cell(&self, record: usize, column: usize) -> &str {
        self.raw(record, column).trim()
    }

    pub(super) fn cells(
        &self,
        record: usize,
    ) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        (0..self.width(record)).map(move |column| self.cell(record, column))
    }

    /// The width without the empty cells at the end.
    pub(super) fn extent(&self, record: usize) -> usize {
        self.cells(record).rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub(super) fn drop_first(&mut self, records: usize) {
        self.records.drain(..records);
    }
}

/// A bit for each byte that may end a cell, and for the end of the text.
#[inline(always)]
fn stops<S: Simd>(simd: S, bytes: &[u8], marks: [u8; 2]) -> Vec<u64> {
    let (whole, rest) = bytes.as_chunks::<64>();
    let mut last = [b'\n'; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut stops = vec![0; whole.len() + 1];
    for (bits, chunk) in stops.iter_mut().zip(whole.iter().chain([&last])) {
        let chunk = u8x64::from_slice(simd, chunk);
        let line_ends = chunk.simd_eq(b'\n') | chunk.simd_eq(b'\r');
        *bits = (line_ends | chunk.simd_eq(marks[0]) | chunk.simd_eq(marks[1])).to_bitmask();
    }
    stops
}

struct Splitter<'a> {
    text: &'a str,
    stops: Vec<u64>,
    dialect: Dialect,
    block: Records,
    at: usize,
    line: u64,
}

impl Splitter<'_> {
    /// Takes one record with its line end: `None` if it is not whole.
    #[inline]
    fn record(&mut self) -> Option<()> {
        let (bytes, separator) = (self.text.as_bytes(), self.dialect.separator());
        let (first_cell, line) = (self.block.cells.len(), self.line);
        let mut at = self.at;
        loop {
            let mut end = self.next_stop(at);
            let mut cell = (at as u32, end as u32);
            // Space and both quotes sort at or below the apostrophe; digits, signs and letters above.
            if at < end && bytes[at] <= b'\'' {
                (cell, end) = self.maybe_quoted(at, end)?;
            }
            self.block.cells.push(cell);
            at = end;
            if bytes.get(at) != Some(&separator) {
                break;
            }
            at += 1;
        }
        at += bytes[at..].iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count();
        self.at = match bytes[at..] {
            [] if !self.block.is_last => return None,
            [] => at,
            [b'\r', b'\n', ..] => at + 2,
            _ => at + 1,
        };
        self.line += 1;
        let text = &self.block.text;
        let is_blank = |&(start, end): &(u32, u32)| {
            let cell = &text[start as usize..end as usize];
            !cell.as_bytes().first().is_some_and(u8::is_ascii_graphic) && cell.trim().is_empty()
        };
        if self.block.cells[first_cell..].iter().all(is_blank) {
            self.block.cells.truncate(first_cell);
        } else {
            let width = (self.block.cells.len() - first_cell) as u32;
            self.block.records.push(Record { first_cell: first_cell as u32, width, line });
        }
        Some(())
    }

    #[inline]
    fn next_stop(&self, from: usize) -> usize {
        let mut word = from / 64;
        let mut bits = self.stops[word] & (u64::MAX << (from % 64));
        while bits == 0 {
            word += 1;
            bits = self.stops[word];
        }
        word * 64 + bits.trailing_zeros() as usize
    }

    /// The cell from `start` and where it ends, given where it would end if it has no quotes.
    fn maybe_quoted(&mut self, start: usize, plain_end: usize) -> Option<((u32, u32), usize)> {
        let (bytes, is_arff) = (self.text.as_bytes(), self.dialect == Dialect::Arff);
        let open = plain_end - bytes[start..plain_end].trim_ascii_start().len();
        let quote = match bytes[open..plain_end].first() {
            Some(b'"') => b'"',
            Some(b'\'') if is_arff => b'\'',
            _ => return Some(((start as u32, plain_end as u32), plain_end)),
        };
        let escape = if is_arff { b'\\' } else { quote };
        let (mut close, mut has_escapes) = (open + 1, false);
        loop {
            match bytes[close..] {
                [] => return None,
                [byte, next, ..] if byte == escape && (is_arff || next == quote) => {
                    has_escapes = true;
                    close += 1;
                }
                [byte, ..] if byte == quote => break,
                [b'\r', b'\n', ..] => {}
                [b'\n' | b'\r', ..] => self.line += u64::from(self.dialect != Dialect::Sheet),
                _ => {}
            }
            close += 1;
        }
        let end = self.next_stop(close + 1);
        let (inside, after) = (&self.text[open + 1..close], &self.text[close + 1..end]);
        if !after.trim().is_empty() {
            // Text such as `"Best" model`, which was never a quoted cell.
            let is_one_line = !inside.contains(['\n', '\r']);
            return is_one_line.then_some(((start as u32, end as u32), end));
        }
        if !has_escapes {
            return Some(((open as u32 + 1, close as u32), end));
        }
        let text = &mut self.block.text;
        let first = text.len() as u32;
        let mut letters = inside.chars();
        while let Some(letter) = letters.next() {
            text.extend(if letter == char::from(escape) {
                letters.next().map(unescape)
            } else {
                Some(letter)
            });
        }
        Some(((first, text.len() as u32), end))
    }
}

fn unescape(letter: char) -> char {
    match letter {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        other => other,
    }
}
