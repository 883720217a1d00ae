//! What every fit does first: set the target apart, and leave out what cannot be learned from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::text::quoted;
use crate::{Cell, Column, Error, Field, LeftOut, Message, Note, Remedy, Table, limits};

/// Why `NA` is refused as a class.
pub fn na_class() -> Message {
    let remedy = Remedy::text("missing", "NA");
    Message::from("`NA` cannot be a class; pass ") + remedy + " if it marks a gap, or rename it"
}

/// Whether a target holds classes or a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// Classes.
    Classify,
    /// A number.
    Regress,
}

impl Task {
    /// What a column's cells suggest: text, or whole numbers with at most 20 values, are classes.
    pub fn of(target: &Column) -> Self {
        const MAX_NUMBERED_CLASSES: usize = 20;
        let (numbers, mut distinct) = (target.as_numbers().unwrap_or_default(), BTreeSet::new());
        let are_classes = numbers.iter().filter(|number| !number.is_nan()).all(|&number| {
            distinct.insert((number + 0.0).to_bits());
            number.fract() == 0.0 && distinct.len() <= MAX_NUMBERED_CLASSES
        });
        if are_classes { Self::Classify } else { Self::Regress }
    }

    /// The task that a column [suggests](Self::of), and a note if it could have been the other.
    pub fn noted(target: &Column) -> (Self, Option<Note>) {
        let task = Self::of(target);
        let (taken, other) = match task {
            Self::Classify => ("classes", "regress"),
            Self::Regress => ("a number", "classify"),
        };
        let found = Message::from(format!("{} is taken as {taken}; ", quoted(target.name())));
        let note = Note::remark(found + Remedy::choice("task", other) + " changes that");
        (task, target.as_numbers().map(|_| note))
    }
}

/// The column that a learner predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target<'a> {
    /// Its name.
    pub name: &'a str,
    /// Whether it is taken as classes or as a number.
    pub task: Task,
}

impl<'a> Target<'a> {
    /// A column of classes.
    pub fn classes(name: &'a str) -> Self {
        Self { name, task: Task::Classify }
    }

    /// A column of numbers.
    pub fn number(name: &'a str) -> Self {
        Self { name, task: Task::Regress }
    }
}

/// A table made ready to learn from.
#[derive(Clone, Debug)]
pub struct Training {
    /// The columns to learn from, in the rows that have a target. There may be no columns.
    pub inputs: Table,
    /// The target, with no missing cell.
    pub target: Column,
    /// The columns and rows left out.
    pub notes: Vec<Note>,
}

impl Training {
    /// Prepares a classification. A target of numbers becomes classes, in rising order.
    pub fn classes(table: &Table, target: &str) -> Result<Self, Error> {
        let target = table.column(target)?.to_categories();
        let what = format_args!("classes in column {}", quoted(target.name()));
        Error::check_limit(what, target.labels().len(), limits::CLASSES)?;
        table.check_classes(&target)?;
        Self::new(table, target)
    }

    /// Prepares a regression.
    pub fn numbers(table: &Table, target: &str) -> Result<Self, Error> {
        let column = table.column(target)?;
        let field = Field { is_date: column.field.is_date, ..Field::number(column.name()) };
        Self::new(table, table.column_as(&field)?)
    }

    fn new(table: &Table, mut target: Column) -> Result<Self, Error> {
        let mut inputs = table.without([target.name()])?.screened();
        let skipped = target.missing_count();
        if skipped > 0 {
            let rows = target.known_rows();
            (inputs, target) = (inputs.take_rows(&rows)?, target.take(&rows));
        }
        let purpose = format_args!("learning {}", quoted(target.name()));
        Error::check_rows(purpose, inputs.row_count(), 1)?;
        let (inputs, mut notes) = inputs.learnable()?;
        notes.extend((skipped > 0).then_some(Note::RowsWithoutTarget(skipped)));
        Ok(Self { inputs, target, notes })
    }

    /// The target's codes. Empty for a regression.
    pub fn target_codes(&self) -> &[u32] {
        self.target.as_codes().unwrap_or_default()
    }

    /// The target's numbers. Empty for a classification.
    pub fn target_numbers(&self) -> &[f64] {
        self.target.as_numbers().unwrap_or_default()
    }
}

impl Table {
    /// The columns to learn from, and a note on each one left out that the user did not ask for.
    #[doc(hidden)]
    pub fn learnable(&self) -> Result<(Self, Vec<Note>), Error> {
        let (mut kept, mut notes) = (Vec::new(), Vec::new());
        for column in self.screened().columns() {
            match column.left_out() {
                Some(LeftOut::Ignored) => {}
                Some(reason) => {
                    notes.push(Note::ColumnLeftOut { column: column.name().into(), reason })
                }
                None => {
                    let what = format_args!("categories in column {}", quoted(column.name()));
                    Error::check_limit(what, column.labels().len(), limits::CATEGORIES)?;
                    kept.push(column.clone());
                }
            }
        }
        Ok((self.with_columns(kept), notes))
    }

    /// Refuses `NA` as a class of `target`, a column of this table: it nearly always means a gap.
    #[doc(hidden)]
    pub fn check_classes(&self, target: &Column) -> Result<(), Error> {
        let rows = if target.labels().find_exact("NA").is_some() { target.row_count() } else { 0 };
        match (0..rows).find(|&row| target.cell(row) == Cell::Label("NA")) {
            Some(row) => Err(self.error_at(row, target.name(), na_class())),
            None => Ok(()),
        }
    }
}
