//! The names of the cases.

use core_data::{Cell, Column, Error, Kind, Label, text};
use serde::{Deserialize, Serialize};

use crate::blocks;

/// Each slot's key, as text. An empty text is no key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Keys {
    /// The name of their column.
    pub(crate) column: Label,
    /// Whether that column held numbers, so that `7.0` and `007` name the case `7`.
    are_numbers: bool,
    #[serde(with = "blocks")]
    text: Vec<u8>,
    /// Where each slot's key ends in `text`.
    #[serde(with = "blocks")]
    ends: Vec<u64>,
}

impl Keys {
    pub(crate) fn of(column: &Column) -> Self {
        let are_numbers = column.field().kind() == Kind::Number && !column.field().is_date();
        let ends = Vec::with_capacity(column.row_count());
        let mut keys = Self { column: column.name().into(), are_numbers, text: Vec::new(), ends };
        (0..column.row_count()).for_each(|row| keys.push(&keys.in_row(column, row)));
        keys
    }

    /// The key that a text names.
    pub(crate) fn spelled(&self, key: &str) -> Label {
        /// Longer numbers would lose digits.
        const EXACT: f64 = 1e15;
        match key.trim().parse::<f64>() {
            Ok(number) if self.are_numbers && number.abs() < EXACT => text::exact(number).into(),
            _ => key.trim().into(),
        }
    }

    /// The key that a row of a column names.
    pub(crate) fn in_row(&self, column: &Column, row: usize) -> Label {
        match column.cell(row) {
            Cell::Missing => Label::default(),
            Cell::Label(label) => self.spelled(label),
            Cell::Number(number) => column.field().show(number).into(),
        }
    }

    pub(super) fn push(&mut self, key: &str) {
        self.text.extend(key.bytes());
        self.ends.push(self.text.len() as u64);
    }

    pub(super) fn bytes(&self, slot: usize) -> &[u8] {
        let start = slot.checked_sub(1).map_or(0, |earlier| self.ends[earlier]);
        &self.text[start as usize..self.ends[slot] as usize]
    }

    pub(super) fn get(&self, slot: usize) -> Option<&str> {
        str::from_utf8(self.bytes(slot)).ok().filter(|key| !key.is_empty())
    }

    pub(super) fn take(&self, slots: impl Iterator<Item = usize>) -> Self {
        let (text, ends) = Default::default();
        let mut taken = Self { column: self.column.clone(), text, ends, ..*self };
        slots.for_each(|slot| taken.push(self.get(slot).unwrap_or_default()));
        taken
    }

    pub(super) fn check(&self, count: usize) -> Result<(), Error> {
        let are_whole =
            self.ends.last() == Some(&(self.text.len() as u64)) && self.ends.is_sorted();
        Error::check_invariant(are_whole && self.ends.len() == count, "a key for each case")
    }
}
