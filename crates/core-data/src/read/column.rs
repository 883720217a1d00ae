//! Reading the cells of one column.

use std::collections::TryReserveError;

use super::dates::{self, DateOrder};
use super::format::{self, Evidence, Fault, Filled, Format, is_value};
use super::numbers::{self, DecimalMark};
use super::plain_numbers;
use super::recent::{RecentCells, ShortCell};
use super::records::Records;
use crate::table::labels::{is_missing_label, tidy};
use crate::text::{self, quoted};
use crate::{Column, Field, Kind, Labels, LeftOut, MISSING, Message, Remedy, limits};

/// A label's entries in its list and its map, with the room that they grow into.
const BYTES_PER_LABEL: usize = 100;
/// So many cells that hardly repeat show a column of identifiers.
const MIN_IDENTIFIERS: usize = 256;

/// What holds for every column of a file.
pub(super) struct Conventions {
    pub(super) missing: Vec<String>,
    pub(super) dates: Option<DateOrder>,
    /// The decimal mark of a column that does not show its own.
    pub(super) decimal: Option<DecimalMark>,
    /// Whether, failing that, the point in `1.234` is a decimal point.
    pub(super) trusts_points: bool,
}

impl Conventions {
    #[inline]
    fn is_missing(&self, cell: &str) -> bool {
        self.missing.iter().any(|mark| mark == cell)
    }
}

/// One column, from its cells to its values.
pub(super) struct ColumnReader {
    pub(super) name: String,
    pub(super) position: usize,
    pub(super) format: Format,
    /// Whether a model, the header or the user gave its kind.
    pub(super) is_declared: bool,
    /// Whether it will be learned from, whatever it looks like.
    pub(super) is_wanted: bool,
    pub(super) left_out: Option<LeftOut>,
    /// The only categories allowed, if the header lists any.
    pub(super) listed: Labels,
    numbers: Vec<f64>,
    codes: Vec<u32>,
    labels: Labels,
    /// The memory that `labels` takes.
    pub(super) text_bytes: usize,
}

impl ColumnReader {
    pub(super) fn new(name: &str, position: usize) -> Self {
        Self {
            name: name.to_owned(),
            position,
            format: Format::Unknown,
            is_declared: false,
            is_wanted: false,
            left_out: None,
            listed: Labels::default(),
            numbers: Vec::new(),
            codes: Vec::new(),
            labels: Labels::default(),
            text_bytes: 0,
        }
    }

    /// Fixes its kind as that of a field.
    pub(super) fn declare(&mut self, field: &Field) {
        self.is_declared = true;
        self.format = match field.kind() {
            Kind::Category => Format::Text,
            Kind::Number if field.is_date() => Format::Date(None),
            Kind::Number => Format::Whole,
        };
    }

    /// The cells that are not missing numbers.
    pub(super) fn filled<'a>(
        &self,
        records: &'a Records,
        conventions: &'a Conventions,
    ) -> impl Iterator<Item = Filled<'a>> + use<'a> {
        self.filled_among(0..records.len(), records, conventions)
    }

    fn filled_among<'a, I: Iterator<Item = usize>>(
        &self,
        chosen: I,
        records: &'a Records,
        conventions: &'a Conventions,
    ) -> impl Iterator<Item = Filled<'a>> + use<'a, I> {
        let position = self.position;
        let cells = chosen.map(move |record| (record, records.cell(record, position)));
        cells.filter(|(_, cell)| !numbers::is_missing(cell) && !conventions.is_missing(cell))
    }

    /// Decides its kind, if that is open and these records show it.
    pub(super) fn learn_kind(
        &mut self,
        records: &Records,
        conventions: &Conventions,
    ) -> Result<(), Fault> {
        if self.format == Format::Unknown {
            let is_code = |record: usize| {
                let cell = records.raw(record, self.position).trim_ascii();
                numbers::is_code(cell) && !conventions.is_missing(cell)
            };
            let sample = |step: usize| -> Vec<_> {
                self.filled_among((0..records.len()).step_by(step), records, conventions).collect()
            };
            self.format = match sample(records.len().div_ceil(format::DECIDING_CELLS).max(1)) {
                _ if (0..records.len()).any(is_code) => Format::Text,
                cells if cells.len() < format::DECIDING_CELLS / 10 => format::kind(&sample(1))?,
                cells => format::kind(&cells)?,
            };
            if self.format == Format::Text {
                self.codes = vec![MISSING; std::mem::take(&mut self.numbers).len()];
            }
        }
        Ok(())
    }

    /// Decides its decimal mark or date order, if that is open and these records show it.
    fn learn_format(&mut self, records: &Records, conventions: &Conventions) -> Result<(), Fault> {
        let cells = self.filled(records, conventions);
        self.format = match self.format {
            Format::Whole => match (format::decimal_mark(cells), conventions.decimal) {
                (Evidence::None, _) => Format::Whole,
                (Evidence::For(mark), _) | (_, Some(mark)) => Format::Number(mark),
                (Evidence::Ambiguous((_, cell)), _)
                    if conventions.trusts_points && !cell.contains(',') =>
                {
                    Format::Number(DecimalMark::Point)
                }
                (Evidence::Ambiguous((record, cell)), _) => {
                    let problem = about(cell, "may have a decimal mark or a thousands mark; pass ")
                        + Remedy::choice("decimal", "point")
                        + " or "
                        + Remedy::choice("decimal", "comma");
                    return Err((record, problem));
                }
            },
            Format::Date(None) => match (format::date_order(cells), conventions.dates) {
                (Evidence::None, order) => Format::Date(order),
                (Evidence::For(order), _) | (_, Some(order)) => Format::Date(Some(order)),
                (Evidence::Ambiguous((record, cell)), _) => {
                    let problem =
                        format!("day and month cannot be told apart in {}; pass ", quoted(cell));
                    let problem = Message::from(problem)
                        + Remedy::choice("dates", "day-first")
                        + " or "
                        + Remedy::choice("dates", "month-first");
                    return Err((record, problem));
                }
            },
            settled => settled,
        };
        Ok(())
    }

    /// Makes room for more rows, in steps small enough that little is unused.
    pub(super) fn reserve(&mut self, rows: usize) -> Result<(), TryReserveError> {
        fn reserve<T>(values: &mut Vec<T>, rows: usize) -> Result<(), TryReserveError> {
            let is_full = values.capacity() - values.len() < rows;
            values.try_reserve_exact(if is_full { rows.max(values.len() / 4) } else { 0 })
        }
        if self.format == Format::Text {
            reserve(&mut self.codes, rows)
        } else {
            reserve(&mut self.numbers, rows)
        }
    }

    /// Reads its cells of the first `count` records, as far as they are good.
    pub(super) fn append(
        &mut self,
        records: &Records,
        count: usize,
        conventions: &Conventions,
    ) -> Result<(), Fault> {
        self.learn_kind(records, conventions)?;
        if self.format == Format::Text {
            return self.append_text(records, count, conventions);
        }
        let before = self.numbers.len();
        // What the quick ways read is not compared with the user's marks for a gap.
        let is_quick = !conventions.missing.iter().any(|mark| is_value(mark));
        match self.format {
            Format::Whole | Format::Number(_) if is_quick => {
                let mark =
                    if let Format::Number(mark) = self.format { Some(mark.byte()) } else { None };
                if plain_numbers::append(records, self.position, count, mark, &mut self.numbers) {
                    return Ok(());
                }
            }
            _ => self.numbers.resize(before + count, f64::NAN),
        }
        let (mut record, mut has_learned) = (0, false);
        while let Some(skipped) = self.numbers[before + record..].iter().position(|n| n.is_nan()) {
            record += skipped;
            let plain = parse_plain(records.raw(record, self.position), self.format);
            let number = match plain.filter(|_| is_quick) {
                Some(number) => Ok(number),
                None => self.parse(records, record, conventions, &mut has_learned),
            };
            self.numbers[before + record] =
                number.inspect_err(|_| self.numbers.truncate(before + record))?;
            record += 1;
        }
        Ok(())
    }

    /// Reads a cell in any form. The first such cell of a block may settle the column's format.
    fn parse(
        &mut self,
        records: &Records,
        record: usize,
        conventions: &Conventions,
        has_learned: &mut bool,
    ) -> Result<f64, Fault> {
        let cell = records.cell(record, self.position);
        if numbers::is_missing(cell) || conventions.is_missing(cell) {
            return Ok(f64::NAN);
        }
        if !std::mem::replace(has_learned, true) {
            self.learn_format(records, conventions)?;
        }
        self.value(cell).map_err(|problem| (record, problem))
    }

    fn value(&self, cell: &str) -> Result<f64, Message> {
        let mark = match self.format {
            Format::Date(order) => {
                let date = dates::parse(cell, order.unwrap_or(DateOrder::DayFirst));
                return date.ok_or_else(|| {
                    about(cell, "is not a date in this column's format; correct it, or pass ")
                        + Remedy::option("missing")
                        + " or "
                        + Remedy::option("ignore")
                });
            }
            Format::Number(mark) => mark,
            _ => DecimalMark::Point,
        };
        let or_gap = |problem| {
            about(cell, problem)
                + "; correct it, or pass "
                + Remedy::option("missing")
                + " if it marks a gap"
        };
        Err(match numbers::parse(cell, mark) {
            Some(_) if !self.is_declared && numbers::is_code(cell) => {
                about(cell, "is a code among numbers; pass ")
                    + Remedy::option("categorical")
                    + " if the column holds codes"
            }
            Some(number) if number.is_finite() => return Ok(number),
            Some(_) => or_gap("is infinite"),
            None if numbers::is_number(cell) => {
                about(cell, "has another decimal mark than the rest of the column; correct it")
            }
            None if self.is_declared => or_gap("is not a number"),
            None => {
                or_gap("is not a number, unlike the rest of the column")
                    + ", or "
                    + Remedy::option("categorical")
                    + " if the column holds categories"
            }
        })
    }

    fn append_text(
        &mut self,
        records: &Records,
        count: usize,
        conventions: &Conventions,
    ) -> Result<(), Fault> {
        if self.labels.is_empty() {
            self.labels = self.listed.clone();
        }
        // Identifiers will go on being new, so their table is made large once.
        if self.codes.len() > MIN_IDENTIFIERS && 10 * self.labels.len() > 9 * self.codes.len() {
            self.labels.reserve(self.codes.capacity().min(limits::TEXT_BYTES / BYTES_PER_LABEL));
        }
        let mut recent = RecentCells::new();
        for (record, tail) in records.tails(self.position, 0..count).enumerate() {
            let mut look_up = || self.code(records.raw(record, self.position), conventions);
            let code = match ShortCell::new(tail) {
                Some(cell) => recent.code(cell, look_up),
                None => look_up(),
            };
            self.codes.push(code.map_err(|problem| (record, problem))?);
        }
        Ok(())
    }

    fn code(&mut self, cell: &str, conventions: &Conventions) -> Result<u32, Message> {
        match &*tidy(text::unguarded(cell.trim())) {
            label if is_missing_label(label) || conventions.is_missing(label) => Ok(MISSING),
            label if self.listed.is_empty() => {
                let known = self.labels.len();
                let code = self.labels.intern(label);
                self.text_bytes += (self.labels.len() - known) * (BYTES_PER_LABEL + label.len());
                Ok(code)
            }
            label => self.listed.find(label).ok_or_else(|| {
                about(label, "is not among the labels that the header lists; add it there")
            }),
        }
    }

    /// Hands over its first `rows` values, and forgets the rest.
    pub(super) fn take(&mut self, rows: usize) -> Column {
        fn first<T>(values: &mut Vec<T>, rows: usize) -> Vec<T> {
            values.truncate(rows);
            values.shrink_to_fit();
            std::mem::take(values)
        }
        let field = Field::number(&self.name);
        self.text_bytes = 0;
        if self.format == Format::Text {
            let labels = std::mem::take(&mut self.labels);
            Column::of_codes(
                Field { kind: Kind::Category, labels, ..field },
                first(&mut self.codes, rows),
            )
        } else {
            let is_date = matches!(self.format, Format::Date(_));
            Column::of_numbers(Field { is_date, ..field }, first(&mut self.numbers, rows))
        }
    }

    /// How many values it holds.
    pub(super) fn row_count(&self) -> usize {
        self.numbers.len().max(self.codes.len())
    }
}

fn about(cell: &str, problem: &str) -> Message {
    format!("{} {problem}", quoted(cell)).into()
}

/// A cell as a program writes it.
#[inline]
fn parse_plain(cell: &str, format: Format) -> Option<f64> {
    match format {
        _ if cell.is_empty() => Some(f64::NAN),
        Format::Date(_) => dates::parse_iso(cell.as_bytes()),
        Format::Number(DecimalMark::Point) if !numbers::is_code(cell) => {
            numbers::parse_plain(cell.as_bytes()).filter(|number| number.is_finite())
        }
        _ => None,
    }
}
