//! A block of records, and one column's cells in it.

use std::ops::Range;
use std::sync::Arc;

use super::{splitter, words};

/// How a text file marks its cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// With this separator; a quote inside quotes is doubled.
    Csv(u8),
    /// Runs of spaces and tabs.
    Spaces,
    /// Commas, either quote, backslash escapes and `%` comments.
    Arff,
    /// ARFF that also separates by spaces, or is sparse. It holds what a sparse row leaves unsaid
    /// in each column.
    ArffWords(Arc<[String]>),
}

/// What a format that has types says of a cell. The cell's text is then only for showing it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Typed {
    /// Text, whatever it looks like.
    Text,
    /// A number.
    Number(f64),
    /// Days since 1970-01-01.
    Date(f64),
    /// A time of day or a duration, in days.
    Time(f64),
    /// No value.
    Gap,
    /// A formula whose value was never stored.
    Uncomputed,
}

/// Precedes a block's text, so that a [`Tail`] can be taken of any cell.
pub(super) const PADDING: &str = "                        ";

/// The last bytes of a cell, and whatever comes before it, to make up three words.
#[derive(Clone, Copy)]
pub(crate) struct Tail<'a> {
    bytes: &'a [u8; PADDING.len()],
    pub(crate) cell_length: usize,
}

impl Tail<'_> {
    /// The bytes as little-endian words, the cell's end in the last.
    #[inline(always)]
    pub(crate) fn words(&self) -> [u64; 3] {
        std::array::from_fn(|at| u64::from_le_bytes(self.bytes.as_chunks().0[at]))
    }
}

/// The bytes of a word that come before its last `length`.
#[inline(always)]
pub(crate) fn before_last(length: u64) -> u64 {
    if length < 8 { u64::MAX >> (length % 8 * 8) } else { 0 }
}

/// A block of records. The blank ones are set aside.
#[derive(Debug)]
pub(crate) struct Records {
    /// The padding, the block's text, then the cells that had to be copied. A quote stands before
    /// each cell that was quoted.
    pub(super) text: String,
    /// Each cell's start and end, not counting the padding.
    pub(super) cells: Vec<(u32, u32)>,
    /// Each cell's type, or nothing if the format has none.
    types: Vec<Typed>,
    records: Vec<Record>,
    blanks: Vec<Blank>,
    /// The width of every record of a sheet, whose empty cells at the end are not stored.
    pub(crate) sheet_width: usize,
    /// Whether the file ends here.
    pub(crate) is_last: bool,
}

#[derive(Clone, Copy, Debug)]
struct Record {
    first_cell: u32,
    width: u32,
    line: u64,
}

/// A record with nothing in its cells.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Blank {
    pub(crate) line: u64,
    pub(crate) width: usize,
    /// Whether it is a quoted empty cell, which no one types by accident.
    pub(crate) is_quoted: bool,
}

/// Where splitting stopped: after the last whole record.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rest {
    pub(crate) offset: usize,
    pub(crate) line: u64,
}

impl Records {
    /// Splits whole records from the start of `text`, which begins at `line`. The last record
    /// counts as whole without a line end only if `is_last`, and never inside quotes.
    pub(crate) fn split(text: &str, line: u64, dialect: &Dialect, is_last: bool) -> (Self, Rest) {
        match dialect {
            Dialect::Csv(_) | Dialect::Arff => splitter::split(text, line, dialect, is_last),
            Dialect::Spaces => words::split(text, line, None, is_last),
            Dialect::ArffWords(unsaid) => words::split(text, line, Some(unsaid), is_last),
        }
    }

    /// No records yet, to be added cell by cell.
    pub(crate) fn new() -> Self {
        Self::over("", 0, true)
    }

    pub(super) fn over(text: &str, cells: usize, is_last: bool) -> Self {
        Self {
            text: [PADDING, text].concat(),
            cells: Vec::with_capacity(cells),
            types: Vec::new(),
            records: Vec::new(),
            blanks: Vec::new(),
            sheet_width: 0,
            is_last,
        }
    }

    pub(crate) fn push_cell(&mut self, text: &str, is_quoted: bool) {
        self.text.push(if is_quoted { '"' } else { ' ' });
        let start = self.text.len() - PADDING.len();
        self.text.push_str(text);
        self.cells.push((start as u32, (start + text.len()) as u32));
    }

    pub(crate) fn push_typed(&mut self, text: &str, typed: Typed) {
        self.push_cell(text, false);
        self.types.push(typed);
    }

    pub(crate) fn cell_count(&self) -> usize {
        self.cells.len()
    }

    /// Roughly the memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.cells[..]) + size_of_val(&self.types[..])
    }

    /// Makes a record of the cells from `first_cell` on, or sets it aside if it is blank.
    #[inline(always)]
    pub(crate) fn end_record(&mut self, first_cell: usize, line: u64) {
        let (text, cells) = (&self.text[PADDING.len()..], &self.cells[first_cell..]);
        let is_blank = |&(start, end): &(u32, u32)| {
            start == end
                || !text.as_bytes()[start as usize].is_ascii_graphic()
                    && text[start as usize..end as usize].trim().is_empty()
        };
        if cells.iter().all(is_blank) {
            let is_quoted = cells.first().is_some_and(|&(start, _)| self.follows_quote(start));
            self.blanks.push(Blank { line, width: cells.len(), is_quoted });
            self.cells.truncate(first_cell);
            self.types.truncate(first_cell);
        } else {
            self.end_row(first_cell, line);
        }
    }

    /// Makes a record of the cells from `first_cell` on, even if it is blank.
    #[inline]
    pub(crate) fn end_row(&mut self, first_cell: usize, line: u64) {
        let width = (self.cells.len() - first_cell) as u32;
        self.records.push(Record { first_cell: first_cell as u32, width, line });
    }

    fn follows_quote(&self, start: u32) -> bool {
        matches!(self.text.as_bytes()[PADDING.len() + start as usize - 1], b'"' | b'\'')
    }

    pub(crate) fn len(&self) -> usize {
        self.records.len()
    }

    pub(crate) fn line(&self, record: usize) -> u64 {
        self.records[record].line
    }

    #[inline]
    pub(crate) fn width(&self, record: usize) -> usize {
        self.sheet_width.max(self.records[record].width as usize)
    }

    /// Where a cell is stored, unless the record is too short.
    #[inline(always)]
    fn index(&self, record: usize, column: usize) -> Option<usize> {
        let Record { first_cell, width, .. } = self.records[record];
        (column < width as usize).then(|| first_cell as usize + column)
    }

    /// A cell, with any padding; empty if the record is too short.
    #[inline]
    pub(crate) fn raw(&self, record: usize, column: usize) -> &str {
        let (start, end) = self.index(record, column).map_or((0, 0), |at| self.cells[at]);
        &self.text[PADDING.len() + start as usize..PADDING.len() + end as usize]
    }

    pub(crate) fn cell(&self, record: usize, column: usize) -> &str {
        self.raw(record, column).trim()
    }

    pub(crate) fn cells(
        &self,
        record: usize,
    ) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        (0..self.records[record].width as usize).map(move |column| self.cell(record, column))
    }

    /// The cells that hold something.
    pub(crate) fn filled(&self, record: usize) -> impl Iterator<Item = &str> + Clone {
        self.cells(record).filter(|cell| !cell.is_empty())
    }

    /// The width without the empty cells at the end.
    pub(crate) fn extent(&self, record: usize) -> usize {
        self.cells(record).rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub(crate) fn column(&self, column: usize) -> Cells<'_> {
        Cells { records: self, column }
    }

    /// Drops the first records, and the blank ones among them.
    pub(crate) fn drop_first(&mut self, records: usize) {
        if let Some(last) = self.records.drain(..records).next_back() {
            self.blanks.retain(|blank| blank.line > last.line);
        }
    }

    /// Drops all from this line on.
    pub(crate) fn drop_from(&mut self, line: u64) {
        self.records.retain(|record| record.line < line);
        self.blanks.retain(|blank| blank.line < line);
    }

    /// Drops the records on these lines, which are in order.
    pub(crate) fn drop_lines(&mut self, lines: &[u64]) {
        if !lines.is_empty() {
            self.records.retain(|record| lines.binary_search(&record.line).is_err());
        }
    }

    pub(crate) fn blanks(&self) -> &[Blank] {
        &self.blanks
    }

    /// Puts rows of gaps on these lines.
    pub(crate) fn insert_empty(&mut self, lines: &[u64]) {
        if !lines.is_empty() {
            self.records.extend(lines.iter().map(|&line| Record { first_cell: 0, width: 0, line }));
            self.records.sort_by_key(|record| record.line);
        }
    }
}

/// One column of a block. A record that is too short has an empty cell in it.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    records: &'a Records,
    column: usize,
}

impl<'a> Cells<'a> {
    pub(crate) fn len(self) -> usize {
        self.records.len()
    }

    /// With any padding.
    #[inline]
    pub(crate) fn raw(self, record: usize) -> &'a str {
        self.records.raw(record, self.column)
    }

    #[inline]
    pub(crate) fn text(self, record: usize) -> &'a str {
        self.raw(record).trim()
    }

    pub(crate) fn has_types(self) -> bool {
        !self.records.types.is_empty()
    }

    /// `None` in a format without types.
    #[inline]
    pub(crate) fn typed(self, record: usize) -> Option<Typed> {
        let at = self.has_types().then(|| self.records.index(record, self.column))?;
        Some(at.map_or(Typed::Gap, |at| self.records.types[at]))
    }

    pub(crate) fn is_quoted(self, record: usize) -> bool {
        let at = self.records.index(record, self.column);
        at.is_some_and(|at| self.records.follows_quote(self.records.cells[at].0))
    }

    #[inline(always)]
    pub(crate) fn tails(self, records: Range<usize>) -> impl Iterator<Item = Tail<'a>> {
        let (text, cells) = (self.records.text.as_bytes(), &self.records.cells[..]);
        self.records.records[records].iter().map(move |record| {
            let is_there = self.column < record.width as usize;
            let (start, end) =
                if is_there { cells[record.first_cell as usize + self.column] } else { (0, 0) };
            let bytes = text[end as usize..].first_chunk().expect("the padding leaves room");
            Tail { bytes, cell_length: (end - start) as usize }
        })
    }
}
