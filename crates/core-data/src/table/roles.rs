//! What each column is for. It is decided on the cells alone, so that a file, a frame and a struct
//! of the same cells give the same model.

use super::{Column, Table, Values};
use crate::{Error, LeftOut};

/// In a shorter table, columns that look like identifiers may well be real.
pub(crate) const MIN_ROWS: usize = 50;

/// What a column is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Learners read it.
    Input,
    /// Learners pass over it.
    LeftOut(LeftOut),
}

impl Role {
    pub(crate) fn left_out(self) -> Option<LeftOut> {
        if let Self::LeftOut(reason) = self { Some(reason) } else { None }
    }
}

impl Table {
    /// The table with a role for each column that had none. Every fit does this. Rows taken from
    /// the result keep its roles.
    #[must_use]
    pub fn screened(&self) -> Self {
        let mut table = self.clone();
        for column in &mut table.columns {
            column.role = column.role.or_else(|| Some(screen(column)));
        }
        table
    }

    /// The table with columns that are learned from even if they look like identifiers, row
    /// numbers or dates.
    pub fn include(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let mut table = self.clone();
        for name in names {
            table.columns[self.position(name.as_ref())?].role = Some(Role::Input);
        }
        Ok(table)
    }
}

/// The role that a column's cells suggest.
pub(crate) fn screen(column: &Column) -> Role {
    let reason = match column.values() {
        _ if column.row_count() < MIN_ROWS => None,
        _ if column.field.is_date => Some(LeftOut::Date),
        Values::Numbers(numbers) => are_consecutive(numbers).then_some(LeftOut::RowNumber),
        Values::Codes(codes) => {
            let (distinct, known) = (column.labels().len(), codes.len() - column.missing_count());
            (2 * known >= MIN_ROWS && 10 * distinct > 9 * known).then_some(LeftOut::Identifier)
        }
    };
    reason.map_or(Role::Input, Role::LeftOut)
}

/// Whether the numbers, in any order, are unique consecutive integers.
fn are_consecutive(numbers: &[f64]) -> bool {
    // They all lie within a count of the first, which rules out most columns at once.
    let count = numbers.len() as f64;
    let mut seen = vec![false; 2 * numbers.len()];
    let is_new = |&number: &f64| {
        let offset = number - numbers[0];
        number.fract() == 0.0
            && offset.abs() < count
            && !std::mem::replace(&mut seen[(offset + count) as usize], true)
    };
    numbers.iter().all(is_new)
        && seen.iter().skip_while(|&&seen| !seen).take(numbers.len()).all(|&seen| seen)
}
