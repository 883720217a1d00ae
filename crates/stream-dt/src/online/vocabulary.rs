//! A stream's columns and classes, which grow as labelled rows bring new ones.

use std::borrow::Cow;

use core_data::text::quoted;
use core_data::{
    Cell, Column, Error, Field, Kind, Place, Row, Schema, Table, Target, Task, UNSEEN,
};
use serde::{Deserialize, Serialize};

use crate::condition::is_code;

/// The most classes that a stream may have.
pub(crate) const MAX_CLASSES: usize = 256;
/// The most categories that a column remembers. Later ones stay unseen, so that an identifier
/// cannot fill the memory.
const MAX_CATEGORIES: usize = 10_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Vocabulary {
    pub schema: Schema,
    /// Its classes are in order of arrival.
    pub target: Field,
}

impl Vocabulary {
    /// `schema` may hold the target or not.
    pub(crate) fn new(schema: &Schema, Target { name, task }: Target<'_>) -> Result<Self, Error> {
        let mut fields = schema.fields().to_vec();
        let found = schema.column(name).ok().map(|column| fields.remove(column));
        let name = found.as_ref().map_or(name, Field::name);
        let target = match task {
            Task::Classify => Field::category(name, [""; 0]),
            Task::Regress => Field::number(name),
        };
        Ok(Self { schema: Schema::new(fields)?, target })
    }

    pub(crate) fn task(&self) -> Task {
        if self.target.kind() == Kind::Number { Task::Regress } else { Task::Classify }
    }

    pub(crate) fn class_count(&self) -> usize {
        self.target.labels().len()
    }

    /// Whether these could be the cells of some rows, one after another.
    pub(crate) fn fits(&self, cells: &[f64], rows: usize) -> bool {
        let columns = self.schema.fields().len();
        cells.len() == rows * columns
            && cells
                .iter()
                .zip((0..columns).cycle())
                .all(|(&cell, column)| self.fits_column(column, cell))
    }

    pub(crate) fn fits_column(&self, column: usize, cell: f64) -> bool {
        let field = &self.schema.fields()[column];
        match field.kind() {
            Kind::Number => !cell.is_infinite(),
            Kind::Category => {
                cell.is_nan() || cell == f64::from(UNSEEN) || is_code(cell, field.labels().len())
            }
        }
    }

    /// A row's cells, and its class's code or its number. If it has one, whatever is new in the row
    /// is remembered.
    #[inline]
    pub(super) fn admit<'a>(
        &mut self,
        row: &'a Row,
        label: Cell<'_>,
    ) -> Result<(Cow<'a, [f64]>, Option<f64>), Error> {
        let mut cells = self.schema.cells(row)?;
        let refusal =
            |target: &Field, problem| Place::default().column(target.name()).error(problem);
        let label = match label {
            Cell::Missing => return Ok((cells, None)),
            Cell::Number(number) if number.is_finite() => number,
            Cell::Number(_) => return Err(refusal(&self.target, "infinity is not allowed".into())),
            Cell::Label(label) => match self.target.labels().find(label) {
                Some(class) => class.into(),
                None => match Column::categories("", [label]).cell(0) {
                    Cell::Label(label) => self
                        .admit_class(label, || false)
                        .map_err(|problem| refusal(&self.target, problem))?
                        .into(),
                    _ => return Ok((cells, None)),
                },
            },
        };
        for (column, label) in row.unseen() {
            if cells[column] == f64::from(UNSEEN) {
                cells.to_mut()[column] = self.admit_category(column, label).into();
            }
        }
        Ok((cells, Some(label)))
    }

    fn admit_class(
        &mut self,
        label: &str,
        na_is_class: impl FnOnce() -> bool,
    ) -> Result<u32, core_data::Message> {
        if self.class_count() >= MAX_CLASSES {
            let label = quoted(label);
            return Err(format!("{label} is one class too many: the limit is {MAX_CLASSES}").into());
        }
        if label == "NA" && !na_is_class() {
            return Err(core_data::internal::na_class());
        }
        Ok(self.target.intern(label))
    }

    fn admit_category(&mut self, column: usize, label: &str) -> u32 {
        let has_room = self.schema.fields()[column].labels().len() < MAX_CATEGORIES;
        if has_room { self.schema.intern(column, label) } else { UNSEEN }
    }

    /// Does as [`admit`](Self::admit) for each row of a table, and hands the row to `visit`.
    pub(super) fn admit_each(
        &mut self,
        table: &Table,
        mut visit: impl FnMut(&Self, &[f64], Option<f64>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let inputs = self.schema.align(table)?;
        let target = table.column_as(&self.target)?;
        let mut classes = Newcomers::new(&target, &self.target);
        let columns = inputs.columns().iter().zip(self.schema.fields());
        let mut growing: Vec<_> = (columns.map(|(column, field)| Newcomers::new(column, field)))
            .enumerate()
            .filter(|(_, newcomers)| !newcomers.codes.is_empty())
            .collect();
        let mut cells = vec![0.0; inputs.columns().len()];
        for row in 0..table.row_count() {
            let mut label = Some(target.encoded(row)).filter(|label| !label.is_nan());
            let code = core_data::code_of(target.encoded(row));
            if let Some(own) = classes.own_code(code) {
                if *own == UNSEEN {
                    let admitted = self.admit_class(&target.labels()[code as usize], || {
                        table.shows_na_category(target.name())
                    });
                    *own =
                        admitted.map_err(|problem| table.error_at(row, target.name(), problem))?;
                }
                label = Some(f64::from(*own));
            }
            inputs.copy_row(row, &mut cells);
            for (column, newcomers) in &mut growing {
                let code = core_data::code_of(cells[*column]);
                if let Some(own) = newcomers.own_code(code) {
                    if *own == UNSEEN && label.is_some() {
                        let label = &inputs.columns()[*column].labels()[code as usize];
                        *own = self.admit_category(*column, label);
                    }
                    cells[*column] = f64::from(*own);
                }
            }
            visit(self, &cells, label)?;
        }
        Ok(())
    }
}

/// The labels of a table's column that the vocabulary lacked.
struct Newcomers {
    /// The table's code for the first of them.
    first: usize,
    /// The vocabulary's code for each: [`UNSEEN`] until it is admitted.
    codes: Vec<u32>,
}

impl Newcomers {
    fn new(column: &Column, field: &Field) -> Self {
        let first = field.labels().len();
        Self { first, codes: vec![UNSEEN; column.labels().len() - first] }
    }

    #[inline]
    fn own_code(&mut self, code: u32) -> Option<&mut u32> {
        self.codes.get_mut((code as usize).wrapping_sub(self.first))
    }
}

pub(crate) fn kinds(schema: &Schema) -> Vec<Kind> {
    schema.fields().iter().map(|field| field.kind()).collect()
}
