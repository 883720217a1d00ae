//! Reading a column's cells as numbers, times or dates.

use foldhash::HashSet;

use super::dates::{self, DateOrder, Written};
use super::format::{self, DECIDING_CELLS, Evidence, Format};
use super::numbers::{self, DecimalMark};
use super::units::{self, Amount};
use super::{Conventions, Fault, Filled, Findings, about, plain_numbers, uncomputed};
use crate::read::rows::records::{Cells, Typed};
use crate::table::typed::Style;
use crate::text::quoted;
use crate::{Message, Remedy};

/// A spreadsheet's day 0, which is 1899-12-31, in days since 1970.
const SHEET_EPOCH: f64 = -25_568.0;

/// How a column's values are written. A mark or order is open for as long as it has not mattered.
#[derive(Clone, Debug, PartialEq)]
enum Notation {
    Numbers { mark: Option<DecimalMark>, unit: Option<String> },
    Times,
    Dates { order: Option<DateOrder>, pattern: Option<String> },
}

pub(crate) struct Quantities {
    notation: Notation,
    /// Whether a model, the file or the user said that it holds these.
    is_declared: bool,
    unit_comes_first: bool,
    pub(crate) values: Vec<f64>,
}

impl Quantities {
    pub(crate) fn new(is_declared: bool) -> Self {
        let notation = Notation::Numbers { mark: None, unit: None };
        Self { notation, is_declared, unit_comes_first: false, values: Vec::new() }
    }

    pub(crate) fn dates(pattern: Option<String>) -> Self {
        Self { notation: Notation::Dates { order: None, pattern }, ..Self::new(true) }
    }

    pub(crate) fn set_format(&mut self, format: Format<'_>, findings: &mut Findings) {
        self.notation = match format {
            Format::Dates => Notation::Dates { order: None, pattern: None },
            Format::Times => {
                findings.remark("times are read as days, so 12:00 is 0.5");
                Notation::Times
            }
            Format::Numbers(Some(unit)) => {
                findings.remark(match unit {
                    "%" => "percentages are read as shares, so 12% is 0.12".into(),
                    unit => format!("read as numbers, without the unit {}", quoted(unit)),
                });
                Notation::Numbers { mark: None, unit: Some(unit.to_owned()) }
            }
            Format::Numbers(None) | Format::Text => return,
        };
    }

    pub(crate) fn are_dates(&self) -> bool {
        matches!(self.notation, Notation::Dates { .. })
    }

    /// Whether they are plain numbers, all of them whole.
    pub(crate) fn are_whole(&self) -> bool {
        self.notation == Notation::Numbers { mark: None, unit: None }
            && self.values.iter().all(|value| value.fract() == 0.0 || value.is_nan())
    }

    /// How to write another number so that it reads as these do.
    pub(crate) fn style(&self) -> Style {
        match &self.notation {
            Notation::Numbers { mark, unit } => Style::Number {
                has_decimal_comma: *mark == Some(DecimalMark::Comma),
                unit: unit.clone().unwrap_or_default(),
                unit_comes_first: self.unit_comes_first,
            },
            Notation::Times => Style::Time,
            Notation::Dates { pattern, .. } => Style::Date(pattern.clone()),
        }
    }

    /// Takes the decimal mark that the first cells show, if they do.
    pub(crate) fn learn_mark(
        &mut self,
        cells: Cells<'_>,
        conventions: &Conventions,
    ) -> Option<DecimalMark> {
        let Notation::Numbers { mark, .. } = &mut self.notation else { return None };
        if let Evidence::For(shown) = mark_evidence(conventions.written(cells).take(DECIDING_CELLS))
        {
            *mark = Some(shown);
        }
        *mark
    }

    /// Whether the order of these dates is in doubt.
    pub(crate) fn is_in_doubt(&self, cells: Cells<'_>, conventions: &Conventions) -> bool {
        matches!(self.notation, Notation::Dates { pattern: None, .. })
            && date_order(conventions.written(cells), conventions.dates).is_err()
    }

    /// Settles the decimal mark or the order of dates, if that is open and these cells need it. If
    /// they leave it in doubt, that is a fault, and one reading is taken so that the rest can be shown.
    fn learn_notation(
        &mut self,
        cells: Cells<'_>,
        conventions: &Conventions,
        findings: &mut Findings,
    ) {
        let written = conventions.written(cells);
        let doubt = match &mut self.notation {
            Notation::Numbers { mark: mark @ None, .. } => decimal_mark(written, conventions)
                .map(|found| *mark = found)
                .inspect_err(|_| *mark = Some(DecimalMark::Point)),
            Notation::Dates { order: order @ None, pattern: None } => {
                date_order(written, conventions.dates)
                    .map(|found| *order = found)
                    .inspect_err(|_| *order = Some(DateOrder::DayFirst))
            }
            _ => Ok(()),
        };
        if let Err(Fault { record, problem }) = doubt {
            findings.fault(record, || problem);
        }
    }

    /// Reads the cells. A bad one becomes a gap, and a fault in the findings.
    pub(crate) fn append(
        &mut self,
        cells: Cells<'_>,
        conventions: &Conventions,
        findings: &mut Findings,
    ) {
        let before = self.values.len();
        let is_done = match self.notation {
            Notation::Numbers { mark, unit: None } if !cells.has_types() => {
                plain_numbers::append(cells, mark.map(DecimalMark::byte), &mut self.values)
            }
            _ => {
                self.values.resize(before + cells.len(), f64::NAN);
                false
            }
        };
        let (mut record, mut has_learned) = (if is_done { cells.len() } else { 0 }, false);
        while let Some(skipped) = self.values[before + record..].iter().position(|n| n.is_nan()) {
            record += skipped;
            let mut value = self.ready_value(cells, record);
            if value.is_none()
                && let Some(cell) = conventions.filled_cell(cells, record)
            {
                if !std::mem::replace(&mut has_learned, true) {
                    self.learn_notation(cells, conventions, findings);
                    self.remark_on(cell.text, findings);
                }
                value = self.value(cell, findings);
            } else if cells.typed(record) == Some(Typed::Uncomputed) {
                findings.fault(record, uncomputed);
            }
            self.values[before + record] = value.unwrap_or(f64::NAN);
            record += 1;
        }
        self.clear_marked(before, conventions);
    }

    /// Makes gaps of the values from `first` on that equal a mark for one.
    pub(crate) fn clear_marked(&mut self, first: usize, conventions: &Conventions) {
        let gaps = &conventions.gaps;
        let marked: Vec<f64> = match self.notation {
            Notation::Numbers { mark, unit: None } => {
                gaps.numbers(mark.unwrap_or(DecimalMark::Point)).collect()
            }
            Notation::Numbers { .. } | Notation::Times | Notation::Dates { .. } => {
                gaps.texts.iter().filter_map(|text| self.parse(text)).collect()
            }
        };
        for mark in marked {
            self.values[first..]
                .iter_mut()
                .filter(|value| **value == mark)
                .for_each(|value| *value = f64::NAN);
        }
    }

    /// The value of a cell that is typed, or written as a program writes it.
    #[inline]
    fn ready_value(&self, cells: Cells<'_>, record: usize) -> Option<f64> {
        let cell = cells.raw(record);
        match (cells.typed(record), &self.notation) {
            (Some(Typed::Date(days)), Notation::Dates { .. }) => Some(days),
            (Some(Typed::Time(days)), Notation::Dates { .. }) => Some(SHEET_EPOCH + days),
            (
                Some(Typed::Number(value) | Typed::Time(value)),
                Notation::Numbers { .. } | Notation::Times,
            ) => Some(value).filter(|value| !value.is_infinite()),
            (Some(_), _) => None,
            (None, _) if cell.is_empty() => Some(f64::NAN),
            (None, Notation::Dates { pattern: None, .. }) => dates::parse_iso(cell.as_bytes()),
            (None, Notation::Numbers { mark: Some(DecimalMark::Point), unit: None })
                if !numbers::is_code(cell) =>
            {
                numbers::parse_plain(cell.as_bytes()).filter(|number| number.is_finite())
            }
            (None, _) => None,
        }
    }

    fn remark_on(&mut self, cell: &str, findings: &mut Findings) {
        self.unit_comes_first |= Amount::of(cell).is_some_and(|amount| amount.unit_comes_first);
        let Notation::Dates { order, pattern } = &self.notation else { return };
        let written = Written::of(cell, order.unwrap_or(DateOrder::DayFirst));
        let has_short_year = match pattern {
            Some(pattern) => pattern.contains("%y"),
            None => written.is_some_and(|date| date.year.len() == 2),
        };
        if has_short_year {
            let first = 1900 + dates::FIRST_SHORT_YEAR;
            findings.remark(format!("years of two digits are read as {first} to {}", first + 99));
        }
    }

    fn parse(&self, cell: &str) -> Option<f64> {
        match &self.notation {
            Notation::Times => dates::parse_time(cell),
            Notation::Dates { pattern: Some(pattern), .. } => {
                dates::parse_as(cell, pattern).or_else(|| dates::parse_iso(cell.as_bytes()))
            }
            Notation::Dates { order, .. } => dates::parse_iso(cell.as_bytes())
                .or_else(|| dates::parse(cell, order.unwrap_or(DateOrder::DayFirst))),
            Notation::Numbers { mark, unit } => {
                let mark = mark.unwrap_or(DecimalMark::Point);
                let Some(unit) = unit else { return numbers::parse(cell, mark) };
                match Amount::of(cell) {
                    Some(amount) => amount.value(mark).filter(|_| amount.unit == unit),
                    // Alone, `5g` would be a name.
                    None => match cell.strip_suffix(unit.as_str()) {
                        Some(digit) if digit.len() == 1 => numbers::parse(digit, mark),
                        _ => numbers::parse(cell, mark)
                            .filter(|&bare| bare == 0.0 || units::is_currency(unit)),
                    },
                }
            }
        }
    }

    /// The value of a cell in any form.
    fn value(&self, cell: Filled<'_>, findings: &mut Findings) -> Option<f64> {
        let is_plain = matches!(self.notation, Notation::Numbers { unit: None, .. });
        let is_whole = matches!(self.notation, Notation::Numbers { mark: None, .. });
        let is_code = numbers::is_code(cell.text) || is_whole && numbers::is_too_long(cell.text);
        let is_written = matches!(cell.typed, None | Some(Typed::Text));
        match self.parse(cell.text).filter(|value| is_written && value.is_finite()) {
            Some(value) if self.is_declared || !is_code => return Some(value),
            None if units::is_dash(cell.text) && !is_plain => {
                findings.remark("a lone dash is read as a gap")
            }
            _ => findings.fault(cell.record, || self.problem(cell.text)),
        }
        None
    }

    fn problem(&self, cell: &str) -> Message {
        let or_gap = |problem: &str| {
            about(cell, problem)
                + "; correct it, or pass "
                + Remedy::option("missing")
                + " if it marks a gap"
        };
        let as_codes = |problem| {
            about(cell, problem)
                + "; pass "
                + Remedy::option("categorical")
                + " if the column holds codes"
        };
        match (&self.notation, self.parse(cell)) {
            (Notation::Dates { .. }, _) => {
                about(cell, "is not a date in this column's format; correct it, or pass ")
                    + Remedy::option("missing")
                    + " or "
                    + Remedy::option("ignore")
            }
            (Notation::Times, _) => or_gap("is not a time, unlike the rest of the column"),
            (_, Some(_)) if numbers::is_code(cell) => as_codes("is a code among numbers"),
            (_, Some(_)) if numbers::is_too_long(cell) => {
                as_codes("has too many digits to keep as a number")
            }
            (_, Some(_)) => or_gap("is infinite"),
            (Notation::Numbers { unit: Some(unit), .. }, _)
                if Amount::of(cell).is_none_or(|amount| amount.unit != unit) =>
            {
                or_gap(&format!(
                    "is not a number with the unit {}, unlike the rest of the column",
                    quoted(unit)
                ))
            }
            (Notation::Numbers { unit, .. }, _) if unit.is_some() || numbers::is_number(cell) => {
                about(cell, "has another decimal mark than the rest of the column; correct it")
            }
            _ if self.is_declared => or_gap("is not a number"),
            _ => {
                or_gap("is not a number, unlike the rest of the column")
                    + ", or "
                    + Remedy::option("categorical")
                    + " if the column holds categories"
            }
        }
    }
}

fn mark_evidence<'a>(cells: impl Iterator<Item = Filled<'a>> + Clone) -> Evidence<'a, DecimalMark> {
    let marked = cells.filter(|cell| cell.text.contains(['.', ',', '．', '，']));
    format::weigh(marked, &[DecimalMark::Point, DecimalMark::Comma], |cell, mark| {
        numbers::parse(cell, mark).or_else(|| numbers::parse(units::bare(cell), mark))
    })
}

fn decimal_mark<'a>(
    cells: impl Iterator<Item = Filled<'a>> + Clone,
    conventions: &Conventions,
) -> Result<Option<DecimalMark>, Fault> {
    match (mark_evidence(cells), conventions.decimal) {
        (Evidence::None, _) => Ok(None),
        (Evidence::For(mark), _) | (_, Some(mark)) => Ok(Some(mark)),
        (Evidence::Ambiguous(cell, _), None) => {
            let is_trusted = if cell.text.contains(',') {
                conventions.trusts_commas
            } else {
                conventions.trusts_points
            };
            if is_trusted {
                return Ok(Some(DecimalMark::Point));
            }
            let problem = about(cell.text, "may have a decimal mark or a thousands mark; pass ")
                + Remedy::choice("decimal", "point")
                + " or "
                + Remedy::choice("decimal", "comma");
            Err(Fault::new(cell.record, problem))
        }
    }
}

fn date_order<'a>(
    cells: impl Iterator<Item = Filled<'a>> + Clone,
    given: Option<DateOrder>,
) -> Result<Option<DateOrder>, Fault> {
    let cells = cells.filter(|cell| dates::parse_iso(cell.text.as_bytes()).is_none());
    let mut orders = vec![DateOrder::DayFirst, DateOrder::MonthFirst];
    if given == Some(DateOrder::YearFirst) || may_begin_with_year(cells.clone()) {
        orders.push(DateOrder::YearFirst);
    }
    match format::weigh(cells, &orders, dates::parse) {
        Evidence::None => Ok(given.filter(|&given| given != DateOrder::YearFirst)),
        Evidence::For(order) => Ok(Some(order)),
        Evidence::Ambiguous(_, orders) if given.is_some_and(|given| orders.contains(&given)) => {
            Ok(given)
        }
        Evidence::Ambiguous(cell, orders) => {
            let parts = if orders.contains(&DateOrder::YearFirst) {
                "day, month and year"
            } else {
                "day and month"
            };
            let mut problem = Message::from(format!(
                "{parts} cannot be told apart in {}; pass ",
                quoted(cell.text)
            ));
            for (at, order) in orders.iter().enumerate() {
                let choice = match order {
                    DateOrder::DayFirst => "day-first",
                    DateOrder::MonthFirst => "month-first",
                    DateOrder::YearFirst => "year-first",
                };
                problem =
                    problem + if at > 0 { " or " } else { "" } + Remedy::choice("dates", choice);
            }
            Err(Fault::new(cell.record, problem))
        }
    }
}

/// Whether dates such as `24/01/05` may begin with their year. They do not if that would give them
/// twenty years or more, and far fewer days of the month.
fn may_begin_with_year<'a>(cells: impl Iterator<Item = Filled<'a>>) -> bool {
    let is_digits = |cell: &Filled<'_>| {
        cell.text.split('/').nth(1).is_some_and(|month| month.parse::<u8>().is_ok())
    };
    let dates = cells
        .take(DECIDING_CELLS)
        .filter(is_digits)
        .filter_map(|cell| Written::of(cell.text, DateOrder::YearFirst));
    let (years, days): (HashSet<_>, HashSet<_>) =
        dates.filter(|date| date.year.len() == 2).map(|date| (date.year, date.day)).unzip();
    !years.is_empty() && (years.len() < 20 || years.len() < 2 * days.len())
}
