//! One column, from its cells to its values.

use std::collections::TryReserveError;

use super::categories::Categories;
use super::format::{Census, DECIDING_CELLS, Format, as_categories};
use super::quantities::Quantities;
use super::{Conventions, Filled, Findings, numbers};
use crate::read::rows::layout::Heading;
use crate::read::rows::records::{Cells, Typed};
use crate::table::Notation;
use crate::table::typed::{AsTyped, Style};
use crate::{Column, Field, Kind, Labels, MISSING, Message, Remedy, text};

/// A column of text that has shown so many numbers, and fewer words, was taken for text too soon.
const MIN_LATE_NUMBERS: usize = 20;

/// What a column is to be read as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    /// Whatever its cells show.
    Any,
    /// The same, but numbers such as `1.10` stay as they are written.
    Classes,
    Numbers,
    Dates,
    Text,
    /// Only the cells as they were typed.
    Verbatim,
}

impl Wanted {
    pub(crate) fn of(field: &Field) -> Self {
        match field.kind() {
            Kind::Category => Self::Text,
            Kind::Number if field.is_date() => Self::Dates,
            Kind::Number => Self::Numbers,
        }
    }
}

pub(crate) enum Values {
    Quantities(Quantities),
    Categories(Categories),
}

pub(crate) struct ColumnReader {
    pub(crate) name: String,
    pub(crate) position: usize,
    wanted: Wanted,
    pub(crate) values: Values,
    /// Whether its cells have shown their format. Until then they are gaps among numbers.
    pub(crate) is_settled: bool,
    /// For text that was not declared so, by how many its numbers outnumber its words so far.
    surplus_of_numbers: Option<isize>,
    /// Whether it still holds every value that it has read.
    holds_all: bool,
    /// The cells once more, if they are to be written out again.
    pub(crate) verbatim: Option<Categories>,
    /// The arrays that it came in, if it is kept and came from Arrow.
    #[cfg(feature = "arrow")]
    arrays: Vec<arrow_array::ArrayRef>,
    is_boolean: bool,
    pub(crate) findings: Findings,
}

impl ColumnReader {
    /// `known` are a model's categories.
    pub(crate) fn new(heading: &Heading, position: usize, wanted: Wanted, known: &Labels) -> Self {
        let listed = heading.field.as_ref().map(|field| field.labels().clone()).unwrap_or_default();
        let values = match wanted {
            Wanted::Any | Wanted::Classes => Values::Quantities(Quantities::new(false)),
            Wanted::Numbers => Values::Quantities(Quantities::new(true)),
            Wanted::Dates => Values::Quantities(Quantities::dates(heading.date_pattern.clone())),
            Wanted::Text => Values::Categories(Categories::new(listed, known.clone())),
            Wanted::Verbatim => Values::Categories(Categories::verbatim()),
        };
        Self {
            name: heading.name.clone(),
            position,
            wanted,
            values,
            is_settled: matches!(wanted, Wanted::Dates | Wanted::Verbatim),
            surplus_of_numbers: None,
            holds_all: true,
            verbatim: None,
            #[cfg(feature = "arrow")]
            arrays: Vec::new(),
            is_boolean: false,
            findings: Findings::default(),
        }
    }

    /// Makes it keep its cells as they were typed, beside their values.
    pub(crate) fn keep_verbatim(&mut self) {
        self.verbatim = (self.wanted != Wanted::Verbatim).then(Categories::verbatim);
    }

    /// Remembers what of an array its cells alone would not tell.
    #[cfg(feature = "arrow")]
    pub(crate) fn note_array(&mut self, array: &arrow_array::ArrayRef) {
        let kind = array.data_type();
        self.is_boolean = *kind == arrow_schema::DataType::Boolean;
        if kind.is_primitive() && (self.wanted == Wanted::Verbatim || self.verbatim.is_some()) {
            self.arrays.push(array.clone());
        }
    }

    pub(crate) fn quantities(&mut self) -> Option<&mut Quantities> {
        if let Values::Quantities(quantities) = &mut self.values { Some(quantities) } else { None }
    }

    /// Decides its format, if that is open and these cells show it.
    pub(crate) fn learn_format(&mut self, cells: Cells<'_>, conventions: &Conventions) {
        let Values::Quantities(quantities) = &mut self.values else { return };
        if self.is_settled {
            return;
        }
        let census = census(cells, conventions);
        if census.len() == 0 {
            return;
        }
        let format = match self.wanted {
            Wanted::Numbers => census.numeric_format(),
            wanted => format(&census, cells, wanted, conventions, &mut self.findings),
        };
        quantities.set_format(format, &mut self.findings);
        if format == Format::Text {
            self.turn_to_text();
            self.surplus_of_numbers = (!census.looks_numeric()).then_some(0);
        } else {
            self.is_settled = true;
        }
    }

    /// Makes it a column of text. Any values so far must be whole numbers.
    pub(crate) fn turn_to_text(&mut self) {
        let Values::Quantities(quantities) = &self.values else { return };
        let mut categories = Categories::new(Labels::default(), Labels::default());
        for &number in &quantities.values {
            let code =
                if number.is_nan() { MISSING } else { categories.intern(&format!("{number:.0}")) };
            categories.codes.push(code);
        }
        (self.values, self.is_settled) = (Values::Categories(categories), false);
    }

    /// Makes room for more rows, in steps small enough that little is unused.
    pub(crate) fn reserve(&mut self, rows: usize) -> Result<(), TryReserveError> {
        fn reserve<T>(values: &mut Vec<T>, rows: usize) -> Result<(), TryReserveError> {
            let is_full = values.capacity() - values.len() < rows;
            values.try_reserve_exact(if is_full { rows.max(values.len() / 4) } else { 0 })
        }
        match &mut self.values {
            Values::Quantities(quantities) => reserve(&mut quantities.values, rows),
            Values::Categories(categories) => reserve(&mut categories.codes, rows),
        }
    }

    /// Reads the cells. A bad one becomes a gap, and a fault in the findings.
    pub(crate) fn append(&mut self, cells: Cells<'_>, conventions: &Conventions) {
        if let Some(verbatim) = &mut self.verbatim {
            verbatim.append(cells, conventions, &mut self.findings);
        }
        self.learn_format(cells, conventions);
        if let Values::Quantities(quantities) = &mut self.values {
            let (before, had_fault) =
                (quantities.values.len(), self.findings.first_fault.is_some());
            quantities.append(cells, conventions, &mut self.findings);
            if had_fault
                || self.findings.first_fault.is_none()
                || !self.turns_out_to_be_codes(before, cells, conventions)
            {
                return;
            }
        }
        if let Values::Categories(categories) = &mut self.values {
            if !self.is_settled {
                categories.learn_na(cells, conventions);
                self.is_settled = conventions.filled(cells).next().is_some();
            }
            categories.append(cells, conventions, &mut self.findings);
        }
    }

    /// After a fault: whether these cells show that the whole numbers `before` them were codes. If
    /// so, the column is now text, and has not read these cells.
    fn turns_out_to_be_codes(
        &mut self,
        before: usize,
        cells: Cells<'_>,
        conventions: &Conventions,
    ) -> bool {
        let Values::Quantities(quantities) = &mut self.values else { return false };
        let mut findings = Findings::default();
        let census = census(cells, conventions);
        let are_codes = self.holds_all
            && self.wanted == Wanted::Any
            && quantities.are_whole()
            && format(&census, cells, self.wanted, conventions, &mut findings) == Format::Text
            && (census.are_codes()
                || conventions.filled(cells).any(|cell| why_code(&cell, &census).is_some()));
        if are_codes {
            quantities.values.truncate(before);
            self.findings = findings;
            self.turn_to_text();
        }
        are_codes
    }

    /// A copy of the numbers that it holds, if it holds numbers.
    pub(crate) fn numbers_so_far(&self) -> Option<Column> {
        let Values::Quantities(quantities) = &self.values else { return None };
        let field = Field { is_date: quantities.are_dates(), ..Field::number(&self.name) };
        Some(Column::of_numbers(field, quantities.values.clone()))
    }

    pub(crate) fn text_bytes(&self) -> usize {
        let own =
            if let Values::Categories(categories) = &self.values { Some(categories) } else { None };
        own.into_iter().chain(&self.verbatim).map(|categories| categories.text_bytes).sum()
    }

    /// Hands over its first `rows` values, and forgets the rest.
    pub(crate) fn take(&mut self, rows: usize, conventions: &Conventions) -> Column {
        self.holds_all = false;
        let field = Field::number(&self.name).with_gap_marks(&conventions.gaps.texts);
        let (mut column, style) = match &mut self.values {
            Values::Quantities(quantities) => {
                let field = Field { is_date: quantities.are_dates(), ..field };
                (Column::of_numbers(field, first(&mut quantities.values, rows)), quantities.style())
            }
            Values::Categories(categories) => {
                let mut column = take_categories(categories, field.clone(), rows);
                column.has_na_category = categories.declares_na() || categories.has_na_gaps;
                (column, Style::default())
            }
        };
        if let Some(verbatim) = &mut self.verbatim {
            let cells = take_categories(verbatim, Field::number(&self.name), rows);
            column.as_typed = Some(AsTyped::new(cells, style).into());
        }
        if self.is_boolean && column.as_codes().is_some() {
            column.notation = Notation::Boolean;
        }
        #[cfg(feature = "arrow")]
        column.remember_arrays(&std::mem::take(&mut self.arrays));
        column
    }

    /// Finds the fault of a column that began with words, and goes on with numbers. A slow pipe's
    /// first row can do that, or a file's long run of some mark for gaps.
    pub(crate) fn check_still_text(&mut self, column: &Column) {
        let (Some(surplus), Some(codes)) = (&mut self.surplus_of_numbers, column.as_codes()) else {
            return;
        };
        let is_number = |label: &str| {
            !label.starts_with(|letter: char| letter.is_ascii_alphabetic())
                && numbers::is_number(super::units::bare(label))
        };
        let are_numbers: Vec<bool> = column.labels().iter().map(|label| is_number(label)).collect();
        let known = codes.iter().filter_map(|&code| are_numbers.get(code as usize));
        *surplus += known.map(|&is_number| if is_number { 1 } else { -1 }).sum::<isize>();
        if *surplus >= MIN_LATE_NUMBERS as isize {
            self.surplus_of_numbers = None;
            let row = codes
                .iter()
                .position(|&code| are_numbers.get(code as usize) == Some(&true))
                .unwrap_or(0);
            let cell = text::quoted(&column.field().show(column.encoded(row)));
            self.findings.fault(row, || {
                Message::from(format!(
                    "this column began with words, but most of it is numbers such as {cell}; pass "
                )) + Remedy::option("missing")
                    + " if the words mark gaps, or "
                    + Remedy::option("categorical")
                    + " if it holds categories"
            });
        }
    }
}

fn first<T>(values: &mut Vec<T>, rows: usize) -> Vec<T> {
    values.truncate(rows);
    values.shrink_to_fit();
    std::mem::take(values)
}

fn take_categories(categories: &mut Categories, field: Field, rows: usize) -> Column {
    let labels = categories.take_labels();
    Column::of_codes(
        Field { kind: Kind::Category, labels, ..field },
        first(&mut categories.codes, rows),
    )
}

/// Enough of the cells to decide by, spread over the block.
fn census<'a>(cells: Cells<'a>, conventions: &Conventions) -> Census<'a> {
    let step = cells.len().div_ceil(DECIDING_CELLS).max(1);
    let spread =
        (0..cells.len()).step_by(step).filter_map(|record| conventions.filled_cell(cells, record));
    match Census::of(spread) {
        few if step > 1 && few.len() < DECIDING_CELLS / 10 => {
            Census::of(conventions.filled(cells).take(DECIDING_CELLS))
        }
        plenty => plenty,
    }
}

/// Why a cell makes its column text, if it does.
fn why_code(cell: &Filled<'_>, census: &Census<'_>) -> Option<&'static str> {
    match cell.typed {
        None | Some(Typed::Text) if numbers::is_code(cell.text) => {
            Some("it has codes with a leading zero")
        }
        None | Some(Typed::Text) if numbers::is_too_long(cell.text) && !census.has_fractions() => {
            Some("its whole numbers have too many digits to keep as numbers")
        }
        _ => None,
    }
}

/// The format of a column that nothing declares. One code among all the cells makes it text.
fn format<'a>(
    census: &Census<'a>,
    cells: Cells<'a>,
    wanted: Wanted,
    conventions: &Conventions,
    findings: &mut Findings,
) -> Format<'a> {
    // Only these can be codes, or classes that a number would spell otherwise.
    let is_suspect = |&record: &usize| {
        let cell = cells.raw(record).trim_ascii();
        cell.starts_with('0') && !cell.starts_with("0.")
            || cell.len() > f64::DIGITS as usize
            || wanted == Wanted::Classes
    };
    let mut suspects = (0..cells.len())
        .filter(is_suspect)
        .filter_map(|record| conventions.filled_cell(cells, record));
    let ends_in_zero = |cell: Filled<'_>| {
        cell.text.ends_with('0')
            && cell.text.split_once('.').is_some_and(|(_, digits)| digits.contains(|c| c != '0'))
    };
    if wanted == Wanted::Classes && suspects.clone().any(ends_in_zero) {
        return Format::Text;
    }
    if let Some(reason) = suspects.find_map(|cell| why_code(&cell, census)) {
        if census.looks_numeric() && wanted == Wanted::Any {
            findings.remark(as_categories(reason));
        }
        return Format::Text;
    }
    census.format(conventions.trusts_text, findings)
}
