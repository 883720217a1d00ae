//! One row at a time, for a service or a live stream.

use super::column::parse_number;
use super::labels::{is_missing_label, tidy};
use super::{Cell, Kind, Label, Schema, Table, UNSEEN};
use crate::{Error, Place, text};

/// A buffer for one row of a schema. Make it once with [`Schema::row`], then refill it.
#[derive(Clone, Debug)]
pub struct Row {
    schema: Schema,
    cells: Vec<f64>,
    /// The cells that hold a category which `schema` lacks.
    unseen: Vec<(usize, Label)>,
}

impl Row {
    pub(super) fn new(schema: Schema) -> Self {
        Self { cells: vec![f64::NAN; schema.fields().len()], unseen: Vec::new(), schema }
    }

    /// The schema that made it.
    #[inline]
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Sets the cell at a position given by [`Schema::column`] to a number, a category or `None`.
    /// A date may be text such as `2024-01-31`. After an error the row is as it was.
    #[inline]
    pub fn set<'a>(&mut self, column: usize, value: impl Into<Cell<'a>>) -> Result<(), Error> {
        let value = value.into();
        match (self.schema.fields().get(column), value) {
            (Some(field), Cell::Number(number))
                if field.kind == Kind::Number && number.is_finite() =>
            {
                self.cells[column] = number;
                Ok(())
            }
            _ => self.convert_and_set(column, value),
        }
    }

    fn convert_and_set(&mut self, column: usize, value: Cell<'_>) -> Result<(), Error> {
        let count = self.cells.len();
        Error::check_parameter(column < count, "column", column, format_args!("below {count}"))?;
        let field = &self.schema.fields()[column];
        let mut unseen = None;
        let cell = match (value, field.kind) {
            (Cell::Missing, _) => f64::NAN,
            (Cell::Number(number), _) if number.is_nan() => f64::NAN,
            (Cell::Number(number), _) => {
                return self.convert_and_set(column, Cell::Label(&text::exact(number)));
            }
            (Cell::Label(label), Kind::Number) => (field.is_date)
                .then(|| crate::read::parse_iso(label.trim().as_bytes()))
                .flatten()
                .map_or_else(|| parse_number(label), Ok)
                .map_err(|problem| Place::default().column(field.name()).error(problem))?,
            (Cell::Label(label), Kind::Category) => match field.labels.find(label) {
                Some(code) => code.into(),
                None if is_missing_label(label.trim()) => f64::NAN,
                None => {
                    unseen = Some((column, Label::new(tidy(label))));
                    UNSEEN.into()
                }
            },
        };
        self.cells[column] = cell;
        self.unseen.retain(|(other, _)| *other != column);
        self.unseen.extend(unseen);
        Ok(())
    }

    /// The value at a position: missing if there is no such column.
    pub fn cell(&self, column: usize) -> Cell<'_> {
        match (self.schema.fields().get(column), self.cells.get(column)) {
            (Some(field), Some(&cell)) if field.kind == Kind::Category && !cell.is_nan() => {
                let unseen = || Some(self.unseen().find(|(at, _)| *at == column)?.1);
                field.labels.get(cell as usize).map(Label::as_str).or_else(unseen).into()
            }
            (_, cell) => cell.copied().into(),
        }
    }

    /// Makes every cell missing.
    pub fn clear(&mut self) {
        self.cells.fill(f64::NAN);
        self.unseen.clear();
    }

    /// Copies the row at `index` of a table, matching columns by name. That is quickest if the
    /// table has been through [`Schema::align`].
    pub fn fill(&mut self, table: &Table, index: usize) -> Result<(), Error> {
        table.check_row(index)?;
        for at in 0..self.cells.len() {
            let column = self.schema.source(table, at)?;
            self.set(at, column.cell(index)).map_err(|error| match error {
                Error::Input { problem, .. } => table.error_at(index, column.name(), problem),
                other => other,
            })?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn cells(&self) -> &[f64] {
        &self.cells
    }

    /// The categories that the row's own schema lacks, each with its column.
    #[doc(hidden)]
    #[inline]
    pub fn unseen(&self) -> impl Iterator<Item = (usize, &str)> {
        self.unseen.iter().map(|(column, label)| (*column, label.as_str()))
    }
}
