//! A kept column's cells as they were typed, so that they can be written out unchanged.

use super::{Cell, Column, MISSING, Table};
use crate::text;

#[derive(Clone, Debug)]
pub(crate) struct AsTyped {
    /// Each cell's text. It is missing where the cell was empty, or has been filled since.
    cells: Column,
    style: Style,
    /// The values in their own type, if they came from Arrow.
    #[cfg(feature = "arrow")]
    pub(crate) array: Option<arrow_array::ArrayRef>,
}

/// How a column writes its values.
#[derive(Clone, Debug, Default)]
pub(crate) enum Style {
    #[default]
    Text,
    Number {
        has_decimal_comma: bool,
        unit: String,
        unit_comes_first: bool,
    },
    Time,
    /// In this format of `strftime`, or else as ISO 8601.
    Date(Option<String>),
}

impl AsTyped {
    pub(crate) fn new(cells: Column, style: Style) -> Self {
        Self {
            cells,
            style,
            #[cfg(feature = "arrow")]
            array: None,
        }
    }

    pub(super) fn take(&self, rows: &[usize]) -> Self {
        Self {
            #[cfg(feature = "arrow")]
            array: self.array.as_ref().and_then(|array| {
                let rows =
                    arrow_array::UInt64Array::from_iter_values(rows.iter().map(|&row| row as u64));
                arrow_select::take::take(array, &rows, None).ok()
            }),
            ..Self::new(self.cells.take(rows), self.style.clone())
        }
    }

    /// A value written as the other cells are, so that the column reads back.
    pub(crate) fn styled(&self, value: f64) -> String {
        match &self.style {
            Style::Text => text::exact(value),
            Style::Time => text::clock(value),
            Style::Date(pattern) => {
                let declared =
                    || jiff::fmt::strtime::format(pattern.as_ref()?, text::date_time(value)?).ok();
                declared().or_else(|| text::date(value)).unwrap_or_default()
            }
            Style::Number { has_decimal_comma, unit, unit_comes_first } => {
                let size = value.abs();
                let size =
                    if unit == "%" { format!("{size}e2").parse().unwrap_or(size) } else { size };
                let digits =
                    text::exact(size).replace('.', if *has_decimal_comma { "," } else { "." });
                let sign = if value < 0.0 { "-" } else { "" };
                let space = if unit.starts_with(char::is_alphabetic) { " " } else { "" };
                if *unit_comes_first {
                    format!("{sign}{unit}{digits}")
                } else {
                    format!("{sign}{digits}{space}{unit}")
                }
            }
        }
    }
}

impl Column {
    /// A cell as it was typed, if that is known, and else its value.
    #[inline]
    pub(crate) fn typed_cell(&self, row: usize) -> Cell<'_> {
        let typed = self.as_typed.as_ref().map(|typed| typed.cells.cell(row));
        typed.filter(|cell| *cell != Cell::Missing).unwrap_or_else(|| self.cell(row))
    }

    /// A cell for a format that has types: a number or a gap as such, and text as it was typed.
    #[inline]
    pub(crate) fn valued_cell(&self, row: usize) -> Cell<'_> {
        match self.cell(row) {
            Cell::Label(_) => self.typed_cell(row),
            value => value,
        }
    }

    /// Keeps the arrays that its cells came in, to give them back in their own type.
    #[cfg(feature = "arrow")]
    pub(crate) fn remember_arrays(&mut self, arrays: &[arrow_array::ArrayRef]) {
        let arrays: Vec<_> = arrays.iter().map(AsRef::as_ref).collect();
        if let Ok(array) = arrow_select::concat::concat(&arrays) {
            let typed = self.as_typed.take().map_or_else(
                || AsTyped::new(self.clone(), Style::Text),
                std::sync::Arc::unwrap_or_clone,
            );
            self.as_typed =
                Some(AsTyped { array: Some(array.slice(0, self.row_count())), ..typed }.into());
        }
    }
}

impl Table {
    /// This table, which is `given` with gaps filled, with every other cell as it was typed there.
    #[doc(hidden)]
    #[must_use]
    pub fn typed_as(mut self, given: &Self) -> Self {
        for (column, given) in self.columns.iter_mut().zip(&given.columns) {
            let Some(typed) = given
                .as_typed
                .as_ref()
                .filter(|_| given.left_out() != Some(crate::LeftOut::Ignored))
            else {
                continue;
            };
            let is_filled = |row| given.encoded(row).is_nan() && !column.encoded(row).is_nan();
            let codes = typed.cells.as_codes().unwrap_or_default().iter().enumerate();
            let codes =
                codes.map(|(row, &code)| if is_filled(row) { MISSING } else { code }).collect();
            let cells = Column::of_codes(typed.cells.field.clone(), codes);
            column.as_typed = Some(AsTyped::new(cells, typed.style.clone()).into());
        }
        self
    }
}
