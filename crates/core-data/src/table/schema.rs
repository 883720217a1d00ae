//! The columns that a model reads.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

use super::{Column, Field, Row, Table, names};
use crate::{Error, Place};

/// An ordered list of fields. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Vec<Field>", try_from = "Vec<Field>")]
pub struct Schema {
    fields: Arc<Vec<Field>>,
    /// A hash of the names and kinds, to recognise this schema's rows without comparing text.
    layout: u64,
}

impl Schema {
    /// A schema of fields with distinct names.
    pub fn new(fields: impl IntoIterator<Item = Field>) -> Result<Self, Error> {
        let fields: Vec<Field> = fields.into_iter().collect();
        names::check(fields.iter().map(Field::name), Place::default)?;
        Ok(Self::of_distinct(fields))
    }

    pub(super) fn of_distinct(fields: Vec<Field>) -> Self {
        let hash =
            |hash, field: &Field| FixedState::default().hash_one((hash, &field.name, field.kind));
        Self { layout: fields.iter().fold(0, hash), fields: Arc::new(fields) }
    }

    /// The fields, in order.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The position of a column, for [`Row::set`]. The name matches exactly, else ignoring case.
    pub fn column(&self, name: &str) -> Result<usize, Error> {
        names::require(self.fields.iter().map(Field::name), name, Place::default)
    }

    /// A row to fill, with every cell missing.
    pub fn row(&self) -> Row {
        Row::new(self.clone())
    }

    /// The table's columns in this schema's order, kinds and codes. Categories that the schema
    /// lacks get codes after its own, in order of appearance.
    pub fn align(&self, table: &Table) -> Result<Table, Error> {
        self.align_with_optional(table, |_| false)
    }

    /// Like [`align`](Self::align), but an `optional` field that the table lacks is all missing.
    pub fn align_with_optional(
        &self,
        table: &Table,
        optional: impl Fn(&Field) -> bool,
    ) -> Result<Table, Error> {
        let conform = |(at, field): (usize, &Field)| match self.source(table, at) {
            Ok(column) => table.conform(column, field),
            Err(_) if optional(field) => Ok(Column::missing(field.clone(), table.row_count())),
            Err(error) => Err(error),
        };
        let columns = self.fields.iter().enumerate().map(conform).collect::<Result<_, _>>()?;
        Ok(table.with_columns(columns))
    }

    /// The table's column for a field. One that is exactly another field's is never taken.
    pub(super) fn source<'a>(&self, table: &'a Table, at: usize) -> Result<&'a Column, Error> {
        let name = self.fields[at].name();
        if let Some(column) = table.columns().get(at).filter(|column| column.name() == name) {
            return Ok(column);
        }
        let column = table.column(name)?;
        if column.name() != name && self.fields.iter().any(|field| field.name() == column.name()) {
            return Err(Error::MissingColumn {
                place: Box::new(table.place()),
                name: name.to_owned(),
                hint: format!("`{}` is another of the model's columns", column.name()).into(),
            });
        }
        Ok(column)
    }

    /// A row's cells as models read them: a number, a category's code, or NaN where missing. A
    /// category that this schema lacks is [`UNSEEN`](crate::UNSEEN). Allocates only if the row
    /// holds a category that was added to the schema after the row was made.
    #[doc(hidden)]
    #[inline]
    pub fn cells<'a>(&self, row: &'a Row) -> Result<Cow<'a, [f64]>, Error> {
        if Arc::ptr_eq(&self.fields, &row.schema().fields) {
            return Ok(row.cells().into());
        }
        let mut pairs = self.fields.iter().zip(row.schema().fields());
        if self.layout != row.schema().layout || !pairs.all(|(a, b)| a.labels.extends(&b.labels)) {
            return Err(Error::ForeignRow);
        }
        let mut cells = Cow::from(row.cells());
        for (column, label) in row.unseen() {
            if let Some(code) = self.fields[column].labels.find(label) {
                cells.to_mut()[column] = code.into();
            }
        }
        Ok(cells)
    }

    /// The code of exactly this category, which is added if it is new. Earlier rows stay valid.
    #[doc(hidden)]
    pub fn intern(&mut self, column: usize, label: &str) -> u32 {
        let known = self.fields[column].labels.find_exact(label);
        known.unwrap_or_else(|| Arc::make_mut(&mut self.fields)[column].intern(label))
    }
}

impl From<Schema> for Vec<Field> {
    fn from(schema: Schema) -> Self {
        schema.fields.to_vec()
    }
}

impl TryFrom<Vec<Field>> for Schema {
    type Error = Error;

    fn try_from(fields: Vec<Field>) -> Result<Self, Error> {
        Self::new(fields)
    }
}
