//! From cells to values.
//!
//! A `column` decides its `format` from its first cells, and then reads them as `quantities`
//! (`numbers`, perhaps with `units`, or `dates`) or as `categories`, whose `spellings` are merged.
//! `plain_numbers` and `recent` are the quick ways for the usual cell.

mod categories;
pub(super) mod column;
pub(crate) mod dates;
pub(super) mod format;
pub(crate) mod numbers;
mod plain_numbers;
pub(super) mod quantities;
pub(crate) mod recent;
pub(super) mod spellings;
pub(crate) mod units;

use self::dates::DateOrder;
use self::numbers::DecimalMark;
use super::Reader;
use super::rows::records::{Cells, Typed};
use crate::text::quoted;
use crate::{Label, Message};

/// A record, and what is wrong in it.
pub(crate) struct Fault {
    pub(crate) record: usize,
    pub(crate) problem: Message,
}

impl Fault {
    pub(crate) fn new(record: usize, problem: Message) -> Self {
        Self { record, problem }
    }
}

/// What reading a column has found, since it was last asked.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) first_fault: Option<Fault>,
    /// The bad cells, which were read as gaps.
    pub(crate) bad_cells: usize,
    /// Remarks that name no cell, so that columns can share one.
    pub(crate) remarks: Vec<Message>,
}

impl Findings {
    fn fault(&mut self, record: usize, problem: impl FnOnce() -> Message) {
        self.bad_cells += 1;
        if self.first_fault.as_ref().is_none_or(|first| record < first.record) {
            self.first_fault = Some(Fault::new(record, problem()));
        }
    }

    fn remark(&mut self, remark: impl Into<Message>) {
        let remark = remark.into();
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }
}

/// A sentence that begins with a cell.
fn about(cell: &str, problem: &str) -> Message {
    format!("{} {problem}", quoted(cell)).into()
}

fn uncomputed() -> Message {
    "this formula has no stored value; open the workbook in a spreadsheet and save it again".into()
}

/// The texts that the user, or a model's training, says are gaps.
#[derive(Clone, Default)]
pub(crate) struct GapMarks {
    pub(crate) texts: Vec<Label>,
}

impl GapMarks {
    pub(crate) fn of(options: &Reader) -> Self {
        let fields = options.fields.iter().flatten();
        let remembered = fields.flat_map(|wanted| wanted.field.gap_marks().iter().cloned());
        let mut texts: Vec<Label> =
            options.missing.iter().map(Label::new).chain(remembered).collect();
        texts.sort_unstable();
        texts.dedup();
        Self { texts }
    }

    #[inline]
    pub(crate) fn has(&self, cell: &str) -> bool {
        self.texts.iter().any(|mark| mark == cell)
    }

    /// The marks that are numbers. A code such as `00` stands only for itself.
    fn numbers(&self, mark: DecimalMark) -> impl Iterator<Item = f64> {
        let texts = self.texts.iter().filter(|text| !numbers::is_code(text));
        texts
            .filter_map(move |text| numbers::parse(text, mark).or_else(|| numbers::parse_any(text)))
    }
}

/// What holds for every column of a file.
pub(crate) struct Conventions {
    pub(crate) gaps: GapMarks,
    pub(crate) dates: Option<DateOrder>,
    /// The decimal mark of a column that does not show its own.
    pub(crate) decimal: Option<DecimalMark>,
    /// Whether, failing that, `1.234` has a decimal point.
    pub(crate) trusts_points: bool,
    /// Whether, failing that, `1,234` has a thousands mark.
    pub(crate) trusts_commas: bool,
    /// Whether columns of numbers have `NA` for their gaps.
    pub(crate) writes_na: bool,
    /// Whether numbers that are all typed as text are meant as text.
    pub(crate) trusts_text: bool,
}

/// A cell that would be no gap among numbers.
#[derive(Clone, Copy)]
pub(crate) struct Filled<'a> {
    pub(crate) record: usize,
    pub(crate) text: &'a str,
    pub(crate) typed: Option<Typed>,
}

impl Conventions {
    fn filled_cell<'a>(&self, cells: Cells<'a>, record: usize) -> Option<Filled<'a>> {
        let (text, typed) = (cells.text(record), cells.typed(record));
        let is_gap = matches!(typed, Some(Typed::Gap | Typed::Uncomputed))
            || numbers::is_missing(text)
            || self.gaps.has(text);
        (!is_gap).then_some(Filled { record, text, typed })
    }

    pub(crate) fn filled<'a>(&self, cells: Cells<'a>) -> impl Iterator<Item = Filled<'a>> + Clone {
        (0..cells.len()).filter_map(move |record| self.filled_cell(cells, record))
    }

    /// The filled cells whose values must be read from their text.
    fn written<'a>(&self, cells: Cells<'a>) -> impl Iterator<Item = Filled<'a>> + Clone {
        self.filled(cells).filter(|cell| matches!(cell.typed, None | Some(Typed::Text)))
    }
}
