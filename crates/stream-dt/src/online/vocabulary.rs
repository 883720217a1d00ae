//! A stream's columns and classes, which grow as labelled rows bring new ones.

use std::borrow::Cow;

use core_data::text::quoted;
use core_data::{Cell, Column, Error, Field, Kind, MISSING, Place, Row, Schema, Table, UNSEEN};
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
    pub(crate) fn new(schema: &Schema, target: &str) -> Result<Self, Error> {
        let mut fields = schema.fields().to_vec();
        let found = schema.column(target).ok().map(|column| fields.remove(column));
        let target = Field::category(found.as_ref().map_or(target, Field::name), [""; 0]);
        Ok(Self { schema: Schema::new(fields)?, target })
    }

    /// The columns of `inputs`, with no category known yet.
    pub(crate) fn blank(inputs: &Table, target: &str) -> Result<Self, Error> {
        let fields = inputs.columns().iter().map(|column| column.field().without_labels());
        Ok(Self { schema: Schema::new(fields)?, target: Field::category(target, [""; 0]) })
    }

    pub(crate) fn class_count(&self) -> usize {
        self.target.labels().len()
    }

    /// Whether these could be the cells of some rows, one after another.
    pub(crate) fn fits(&self, cells: &[f64], rows: usize) -> bool {
        let fields = self.schema.fields();
        let valid = |(&cell, field): (&f64, &Field)| match field.kind() {
            Kind::Number => !cell.is_infinite(),
            Kind::Category => {
                cell.is_nan() || cell == f64::from(UNSEEN) || is_code(cell, field.labels().len())
            }
        };
        cells.len() == rows * fields.len() && cells.iter().zip(fields.iter().cycle()).all(valid)
    }

    /// A row's cells and class. If it has a class, whatever is new in it is remembered.
    #[inline]
    pub(super) fn admit<'a>(
        &mut self,
        row: &'a Row,
        label: &str,
    ) -> Result<(Cow<'a, [f64]>, Option<usize>), Error> {
        let mut cells = self.schema.cells(row)?;
        let class = match self.target.labels().find(label) {
            Some(class) => class,
            None => match Column::categories("", [label]).cell(0) {
                Cell::Label(label) => self.admit_class(label, || false).map_err(|problem| {
                    Place::default().column(self.target.name()).error(problem)
                })?,
                _ => return Ok((cells, None)),
            },
        };
        for (column, label) in row.unseen() {
            if cells[column] == f64::from(UNSEEN) {
                cells.to_mut()[column] = self.admit_category(column, label).into();
            }
        }
        Ok((cells, Some(class as usize)))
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
        mut visit: impl FnMut(&Self, &[f64], Option<usize>) -> Result<(), Error>,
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
        for (row, &code) in target.as_codes().unwrap_or_default().iter().enumerate() {
            let mut class = (code != MISSING).then_some(code);
            if let Some(own) = classes.own_code(code) {
                if *own == UNSEEN {
                    let admitted = self.admit_class(&target.labels()[code as usize], || {
                        table.shows_na_category(target.name())
                    });
                    *own =
                        admitted.map_err(|problem| table.error_at(row, target.name(), problem))?;
                }
                class = Some(*own);
            }
            inputs.copy_row(row, &mut cells);
            for (column, newcomers) in &mut growing {
                let code = core_data::code_of(cells[*column]);
                if let Some(own) = newcomers.own_code(code) {
                    if *own == UNSEEN && class.is_some() {
                        let label = &inputs.columns()[*column].labels()[code as usize];
                        *own = self.admit_category(*column, label);
                    }
                    cells[*column] = f64::from(*own);
                }
            }
            visit(self, &cells, class.map(|class| class as usize))?;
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
