//! Reading a column's cells as text.

use super::numbers::{self, DecimalMark};
use super::recent::{RecentCells, ShortCell};
use super::{Conventions, Findings, about, uncomputed};
use crate::read::rows::records::{Cells, Typed};
use crate::table::labels::{are_capital_codes, is_missing_label, tidy};
use crate::{Label, Labels, MISSING, limits, text};

/// A label's entries in its list and its map, with the room that they grow into.
const BYTES_PER_LABEL: usize = 100;
/// So many cells that hardly repeat show a column of identifiers.
const MIN_IDENTIFIERS: usize = 256;

#[derive(Default)]
pub(crate) struct Categories {
    /// Whether each cell is kept as it was typed, and only an empty one is a gap.
    is_verbatim: bool,
    /// The only categories allowed, if the file lists any.
    listed: Labels,
    /// A model's categories.
    known: Labels,
    /// Whether `NA` without quotes is a gap.
    pub(crate) has_na_gaps: bool,
    pub(crate) codes: Vec<u32>,
    labels: Labels,
    /// For identifiers, in place of `labels`: every cell's text. Finding the few repeats at the
    /// end is several times as quick as looking each cell up among the earlier ones.
    unchecked: Option<Vec<Label>>,
    /// Whether that is still to be considered.
    may_defer: bool,
    /// The memory that the labels take.
    pub(crate) text_bytes: usize,
}

impl Categories {
    pub(crate) fn new(listed: Labels, known: Labels) -> Self {
        Self {
            labels: listed.clone(),
            may_defer: listed.is_empty(),
            listed,
            known,
            ..Self::default()
        }
    }

    pub(crate) fn verbatim() -> Self {
        Self { is_verbatim: true, may_defer: true, ..Self::default() }
    }

    /// Whether the file or the model has `NA` as a category.
    pub(crate) fn declares_na(&self) -> bool {
        self.listed.find_exact("NA").or(self.known.find_exact("NA")).is_some()
    }

    /// Decides what `NA` is. It is a gap if the file writes gaps so: as R does, bare among quoted
    /// text, or in its columns of numbers. Among codes such as `EU` and `AS`, it is one of them.
    pub(crate) fn learn_na(&mut self, cells: Cells<'_>, conventions: &Conventions) {
        let others = || conventions.filled(cells).take(super::format::DECIDING_CELLS);
        let are_quoted =
            others().next().is_some() && others().all(|cell| cells.is_quoted(cell.record));
        self.has_na_gaps = !self.is_verbatim
            && self.listed.is_empty()
            && (are_quoted
                || conventions.writes_na
                    && !self.declares_na()
                    && !are_capital_codes(others().map(|cell| cell.text)));
    }

    /// Reads the cells. A bad one becomes a gap, and a fault in the findings.
    pub(crate) fn append(
        &mut self,
        cells: Cells<'_>,
        conventions: &Conventions,
        findings: &mut Findings,
    ) {
        if self.unchecked.is_some() && !cells.has_types() {
            return self.append_identifiers(cells, conventions, findings);
        }
        let is_cached = !cells.has_types();
        let mut recent = RecentCells::new();
        for (record, tail) in cells.tails(0..cells.len()).enumerate() {
            let mut look_up = || self.code_by_text(cells, record, conventions);
            let code = match is_cached.then(|| ShortCell::new(tail)).flatten() {
                Some(cell) => recent.code(cell, look_up),
                None => look_up(),
            };
            let code =
                code.unwrap_or_else(|| self.code_by_cell(cells, record, conventions, findings));
            self.codes.push(code);
        }
        self.end_block();
    }

    /// Like [`append`](Self::append), for cells that no cache would help.
    fn append_identifiers(
        &mut self,
        cells: Cells<'_>,
        conventions: &Conventions,
        findings: &mut Findings,
    ) {
        for record in 0..cells.len() {
            let code = match cells.raw(record) {
                cell if is_plain(cell, conventions) => self.intern(cell),
                _ => self
                    .code_by_text(cells, record, conventions)
                    .unwrap_or_else(|| self.code_by_cell(cells, record, conventions, findings)),
            };
            self.codes.push(code);
        }
        self.end_block();
    }

    /// A cell's code, if every cell with its text has the same.
    #[inline]
    fn code_by_text(
        &mut self,
        cells: Cells<'_>,
        record: usize,
        conventions: &Conventions,
    ) -> Option<u32> {
        match (cells.typed(record), cells.raw(record)) {
            (Some(Typed::Uncomputed), _) => None,
            (None, cell) if self.is_verbatim && cell.trim().len() < cell.len() => None,
            (_, cell) if self.is_verbatim => self.code(cell, conventions),
            (Some(Typed::Gap), _) => Some(MISSING),
            (_, cell) => match cell.trim() {
                "NA" if self.has_na_gaps => None,
                "?" if !self.listed.is_empty() => None,
                cell => self.code(cell, conventions),
            },
        }
    }

    /// The code of a cell whose quotes matter, or that is bad.
    #[cold]
    fn code_by_cell(
        &mut self,
        cells: Cells<'_>,
        record: usize,
        conventions: &Conventions,
        findings: &mut Findings,
    ) -> u32 {
        let (cell, is_quoted) = (cells.text(record), cells.is_quoted(record));
        let code = match cell {
            _ if self.is_verbatim => {
                self.code(if is_quoted { cells.raw(record) } else { cell }, conventions)
            }
            _ if cells.typed(record) == Some(Typed::Uncomputed) => {
                findings.fault(record, uncomputed);
                None
            }
            "NA" if self.has_na_gaps && is_quoted => self.code(cell, conventions),
            "NA" if self.has_na_gaps => {
                findings.remark("`NA` is read as a gap, since the file writes gaps so");
                None
            }
            // In ARFF, `?` is a gap and `'?'` may be a label.
            "?" => self.listed.find_exact(cell).filter(|_| is_quoted),
            _ => {
                findings.fault(record, || {
                    about(cell, "is not among the labels that the header lists; add it there")
                });
                None
            }
        };
        code.unwrap_or(MISSING)
    }

    /// The code of some text; `None` if the file lists its labels, and not this one.
    #[inline]
    pub(crate) fn code(&mut self, cell: &str, conventions: &Conventions) -> Option<u32> {
        if self.listed.is_empty() && is_plain(cell, conventions) {
            return Some(self.intern(cell));
        }
        if self.is_verbatim {
            return Some(if cell.is_empty() {
                MISSING
            } else {
                self.intern(text::unguarded(cell))
            });
        }
        match &*tidy(text::unguarded(cell)) {
            label if self.is_gap(label, conventions) => Some(MISSING),
            label if self.listed.is_empty() => Some(self.intern(label)),
            label => self.listed.find(label),
        }
    }

    #[inline]
    fn is_gap(&self, label: &str, conventions: &Conventions) -> bool {
        let gaps = &conventions.gaps;
        let equals_mark = || {
            let number = numbers::parse_any(label).filter(|_| !numbers::is_code(label));
            number.is_some_and(|number| gaps.numbers(DecimalMark::Point).any(|mark| mark == number))
        };
        let is_marked = !gaps.texts.is_empty() && (gaps.has(label) || equals_mark());
        is_missing_label(label)
            || is_marked
            || numbers::is_spreadsheet_error(label) && self.known.find_exact(label).is_none()
    }

    #[inline(always)]
    pub(crate) fn intern(&mut self, label: &str) -> u32 {
        let Some(unchecked) = &mut self.unchecked else {
            let count = self.labels.len();
            let code = self.labels.intern(label);
            self.text_bytes += (self.labels.len() - count) * (BYTES_PER_LABEL + label.len());
            return code;
        };
        self.text_bytes += BYTES_PER_LABEL + label.len();
        unchecked.push(Label::new(label));
        unchecked.len() as u32 - 1
    }

    /// Chooses how to treat the next block's labels.
    pub(crate) fn end_block(&mut self) {
        if self.may_defer && self.codes.len() > MIN_IDENTIFIERS {
            self.may_defer = false;
            if 10 * self.labels.len() > 9 * self.codes.len() {
                let mut unchecked = std::mem::take(&mut self.labels).to_vec();
                let expected = self.codes.capacity().min(limits::TEXT_BYTES / BYTES_PER_LABEL);
                // Without the room, labels are still added one by one until a limit stops them.
                let _ = unchecked.try_reserve_exact(expected.saturating_sub(unchecked.len()));
                self.unchecked = Some(unchecked);
            }
        } else if self.unchecked.is_some() && self.text_bytes > limits::TEXT_BYTES / 4 {
            // The limit is on distinct text, so near it repeats must not count.
            self.find_repeats();
            self.text_bytes = self.labels.iter().map(|label| BYTES_PER_LABEL + label.len()).sum();
        }
    }

    fn find_repeats(&mut self) {
        let Some(unchecked) = self.unchecked.take() else { return };
        let recoded;
        (self.labels, recoded) = Labels::of_mostly_distinct(unchecked);
        if let Some(recoded) = recoded {
            self.codes
                .iter_mut()
                .for_each(|code| *code = recoded.get(*code as usize).copied().unwrap_or(MISSING));
        }
    }

    /// Hands over the labels of the cells read so far, and starts afresh.
    pub(crate) fn take_labels(&mut self) -> Labels {
        let was_deferring = self.unchecked.is_some();
        self.find_repeats();
        self.unchecked = was_deferring.then(Vec::new);
        self.text_bytes = 0;
        std::mem::replace(&mut self.labels, self.listed.clone())
    }
}

/// Whether a cell is surely its own label: no gap, and nothing to trim or normalise.
#[inline(always)]
fn is_plain(cell: &str, conventions: &Conventions) -> bool {
    matches!(cell.as_bytes(), [b'0'..=b'z', _, _, ..] if !cell.ends_with(|c: char| c <= ' '))
        && cell.is_ascii()
        && conventions.gaps.texts.is_empty()
}
