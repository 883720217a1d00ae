//! Tables of named number and category columns, and the schemas that models keep of them.

mod column;
mod combine;
mod convert;
pub(crate) mod field;
pub(crate) mod labels;
pub(crate) mod names;
pub(crate) mod origin;
mod row;
mod schema;
pub(crate) mod typed;

pub(crate) use column::Notation;
pub use column::{Column, Values};
pub use field::{Cell, Field, Kind, MISSING, UNSEEN, code_of};
pub use labels::{Label, Labels};
use origin::Origin;
pub use row::Row;
pub use schema::Schema;

use crate::roles::Roles;
use crate::{Error, Message, Note, Place};

/// Named columns of equal length, with missing values. It owns its columns and is cheap to clone.
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) roles: Roles,
    rows: usize,
    origin: Origin,
    notes: Vec<Note>,
}

impl Table {
    /// A table of columns with distinct names, equal lengths and no infinities.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Result<Self, Error> {
        let columns: Vec<Column> = columns.into_iter().collect();
        let rows = columns.first().map_or(0, Column::row_count);
        let table = Self::of_equal_lengths(columns, rows)?;
        table.columns.iter().try_for_each(|column| table.check_column(column))?;
        Ok(table)
    }

    pub(crate) fn of_equal_lengths(columns: Vec<Column>, rows: usize) -> Result<Self, Error> {
        names::check(columns.iter().map(Column::name), Place::default)?;
        Ok(Self::of_checked(columns, rows, Origin::default(), Vec::new()))
    }

    pub(crate) fn of_checked(
        columns: Vec<Column>,
        rows: usize,
        origin: Origin,
        notes: Vec<Note>,
    ) -> Self {
        Self { columns, roles: Roles::default(), rows, origin, notes }
    }

    fn check_column(&self, column: &Column) -> Result<(), Error> {
        if column.row_count() != self.rows {
            let problem = format!(
                "it has {}, not {}",
                crate::text::count(column.row_count(), "row"),
                self.rows
            );
            return Err(self.place().column(column.name()).error(problem));
        }
        match column.as_numbers().and_then(|all| all.iter().position(|n| n.is_infinite())) {
            Some(row) => Err(self.error_at(row, column.name(), "infinity is not allowed")),
            None => Ok(()),
        }
    }

    /// How many rows it has.
    #[inline]
    pub fn row_count(&self) -> usize {
        self.rows
    }

    /// Its columns, in order.
    #[inline]
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column of this name, else the only one of this name ignoring case.
    pub fn column(&self, name: &str) -> Result<&Column, Error> {
        Ok(&self.columns[self.position(name)?])
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize, Error> {
        names::require(self.columns.iter().map(Column::name), name, || self.place())
    }

    /// The column named as `field`, in its kind and codes. Categories that the field lacks get
    /// codes after its own. This is how to compare a table's target with a model's answers.
    pub fn column_as(&self, field: &Field) -> Result<Column, Error> {
        self.conform(self.column(field.name())?, field)
    }

    fn conform(&self, column: &Column, field: &Field) -> Result<Column, Error> {
        column.conform(field).map_err(|(row, problem)| self.error_at(row, column.name(), problem))
    }

    /// Its columns' names, kinds and categories.
    pub fn schema(&self) -> Schema {
        Schema::of_distinct(self.columns.iter().map(|column| column.field.clone()).collect())
    }

    /// What the reader decided about the file.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// These columns alone, in this order.
    pub fn select(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let columns = names.into_iter().map(|name| self.column(name.as_ref()).cloned());
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        names::check(columns.iter().map(Column::name), || self.place())?;
        Ok(self.with_columns(columns))
    }

    /// All columns but these.
    pub fn without(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let mut kept: Vec<Option<&Column>> = self.columns.iter().map(Some).collect();
        for name in names {
            kept[self.position(name.as_ref())?] = None;
        }
        Ok(self.with_columns(kept.into_iter().flatten().cloned().collect()))
    }

    /// The table with this column in place of the one of its name, or else added at the end.
    pub fn with(&self, column: Column) -> Result<Self, Error> {
        self.check_column(&column)?;
        let mut columns = self.columns.clone();
        match columns.iter_mut().find(|own| own.name() == column.name()) {
            Some(own) => *own = column,
            None => columns.push(column),
        }
        Ok(self.with_columns(columns))
    }

    pub(crate) fn with_columns(&self, columns: Vec<Column>) -> Self {
        let table = Self::of_checked(columns, self.rows, self.origin.clone(), self.notes.clone());
        Self { roles: self.roles.clone(), ..table }
    }

    /// These rows, in this order, repeats allowed. Categories keep their codes.
    pub fn take_rows(&self, rows: &[usize]) -> Result<Self, Error> {
        rows.iter().try_for_each(|&row| self.check_row(row))?;
        Ok(self.take_checked(rows))
    }

    pub(crate) fn take_checked(&self, rows: &[usize]) -> Self {
        let columns = self.columns.iter().map(|column| column.take(rows)).collect();
        let table =
            Self::of_checked(columns, rows.len(), self.origin.take(rows), self.notes.clone());
        Self { roles: self.roles.take(rows), ..table }
    }

    #[inline]
    fn check_row(&self, row: usize) -> Result<(), Error> {
        Error::check_parameter(row < self.rows, "row", row, format_args!("below {}", self.rows))
    }

    /// The table's file, if it has one, for an error about the whole table or a column.
    #[doc(hidden)]
    pub fn place(&self) -> Place {
        self.origin.place(None)
    }

    /// A row's file and line if the table came from a file, and otherwise its number.
    #[doc(hidden)]
    pub fn place_of(&self, row: usize) -> Place {
        self.origin.place(Some(row))
    }

    /// An error about one cell. It names the file and line if the table came from a file.
    #[doc(hidden)]
    pub fn error_at(&self, row: usize, column: &str, problem: impl Into<Message>) -> Error {
        self.place_of(row).column(column).error(problem)
    }
}

/// Equal in names, kinds and cells, wherever the tables came from.
impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.rows == other.rows && self.columns == other.columns
    }
}
