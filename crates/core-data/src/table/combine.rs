//! Tables from parts of others.

use std::ops::Range;

use super::{Column, Table, Values};
use crate::Error;
use crate::text::count;

impl Table {
    /// A run of rows. Categories keep their codes.
    pub fn slice(&self, rows: Range<usize>) -> Result<Self, Error> {
        let (found, allowed) = (format_args!("{rows:?}"), format_args!("within 0..{}", self.rows));
        Error::check_parameter(
            rows.start <= rows.end && rows.end <= self.rows,
            "rows",
            found,
            allowed,
        )?;
        Ok(if rows.len() == self.rows {
            self.clone()
        } else {
            self.take_checked(&Vec::from_iter(rows))
        })
    }

    /// Its rows in runs that are short enough for their answers, of so many cells a row, to take
    /// little memory. There is at least one.
    #[doc(hidden)]
    pub fn runs(&self, answer_cells: usize) -> impl Iterator<Item = Result<Self, Error>> {
        const CELLS: usize = 1 << 22;
        let length = (CELLS / answer_cells.max(1)).max(1);
        let firsts = (0..self.rows.max(1)).step_by(length);
        firsts.map(move |first| self.slice(first..self.rows.min(first + length)))
    }

    /// This table with the columns of another beside it. They need equally many rows, and no name
    /// in common.
    pub fn join(&self, other: &Self) -> Result<Self, Error> {
        let (found, needed) = (count(other.rows, "row"), count(self.rows, "row"));
        Error::check_parameter(other.rows == self.rows, "other", found, needed)?;
        let columns = [self.columns(), other.columns()].concat();
        super::names::check(columns.iter().map(Column::name), || self.place())?;
        Ok(self.with_columns(columns))
    }

    /// The rows of one table after another's, in the first one's columns. Columns and categories
    /// are matched by name.
    pub fn concat(tables: &[Self]) -> Result<Self, Error> {
        let Some(first) = tables.first() else { return Self::new([]) };
        if tables.len() == 1 {
            return Ok(first.clone());
        }
        let stack = |top: &Column| {
            // A column of gaps has not shown its kind.
            let mut parts = tables.iter().filter_map(|table| table.column(top.name()).ok());
            let top = parts.find(|part| part.missing_count() < part.row_count()).unwrap_or(top);
            let (mut field, mut numbers, mut codes) = (top.field.clone(), Vec::new(), Vec::new());
            for table in tables {
                let part = table.column_as(&field)?;
                match part.values() {
                    Values::Numbers(more) => numbers.extend_from_slice(more),
                    Values::Codes(more) => codes.extend_from_slice(more),
                }
                field = part.field;
            }
            let whole = match top.values() {
                Values::Numbers(_) => Column::of_numbers(field, numbers),
                Values::Codes(_) => Column::of_codes(field, codes),
            };
            Ok(whole.marked_as(top))
        };
        let columns = first.columns.iter().map(stack).collect::<Result<_, Error>>()?;
        Self::of_equal_lengths(columns, tables.iter().map(Self::row_count).sum())
    }

    /// The `kept` columns of this table, then the `answers` to its rows. A kept column must not
    /// pass for an answer, so one that has the name of one gains `_given`.
    pub fn kept_beside(
        &self,
        kept: impl IntoIterator<Item = impl AsRef<str>>,
        answers: &Self,
    ) -> Result<Self, Error> {
        let mut kept = self.select(kept)?;
        for at in 0..kept.columns.len() {
            let mut name = kept.columns[at].name().to_owned();
            let is_in = |table: &Self, name: &str| table.columns.iter().any(|c| c.name() == name);
            if is_in(answers, &name) {
                while is_in(answers, &name) || is_in(&kept, &name) {
                    name += "_given";
                }
                kept.columns[at].field.name = name.into();
            }
        }
        kept.join(answers)
    }
}
