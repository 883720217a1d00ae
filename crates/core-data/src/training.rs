//! What every fit does first: set the target apart, and leave out what cannot be learned from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::roles::leaks;
use crate::text::quoted;
use crate::{Cell, Column, Dependence, Error, LeftOut, Message, Note, Remedy, Table, limits};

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
    /// The columns to learn from, in the rows that have a target. It keeps their roles.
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
        Self::new(table, table.column_as(&table.column(target)?.field().as_numbers())?)
    }

    /// Prepares either.
    pub fn of(table: &Table, target: Target<'_>) -> Result<Self, Error> {
        match target.task {
            Task::Classify => Self::classes(table, target.name),
            Task::Regress => Self::numbers(table, target.name),
        }
    }

    fn new(table: &Table, mut target: Column) -> Result<Self, Error> {
        let mut inputs = table.screened_for(Some(target.name())).without([target.name()])?;
        let skipped = target.missing_count();
        if skipped > 0 {
            let rows = target.known_rows();
            (inputs, target) = (inputs.take_rows(&rows)?, target.take(&rows));
        }
        let purpose = format_args!("learning {}", quoted(target.name()));
        Error::check_rows(purpose, inputs.row_count(), 1)?;
        let (inputs, mut notes) = inputs.learnable()?;
        Self::check_inputs(inputs.columns().len(), table, &notes)?;
        notes.extend(leaks::note(&inputs, &target));
        notes.extend((skipped > 0).then_some(Note::RowsWithoutTarget(skipped)));
        Ok(Self { inputs, target, notes })
    }

    /// Refuses to learn from no column. The `notes` say why those of `table` were left out.
    #[doc(hidden)]
    pub fn check_inputs(inputs: usize, table: &Table, notes: &[Note]) -> Result<(), Error> {
        let reasons =
            notes.iter().filter(|note| matches!(note, Note::ColumnLeftOut { .. })).take(3);
        let opening = Message::from("there is no column to learn from, besides the target");
        let problem = || reasons.fold(opening, |problem, note| problem + "; " + note.message());
        if inputs == 0 { Err(table.place().error(problem())) } else { Ok(()) }
    }

    /// Which rows are copies, share a group or follow each other. A learner holds rows out by this.
    pub fn dependence(&self) -> Dependence {
        Dependence::of(&self.inputs, Some(&self.target))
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
    /// The columns to learn from, and notes on their roles.
    #[doc(hidden)]
    pub fn learnable(&self) -> Result<(Self, Vec<Note>), Error> {
        let (table, mut kept, mut notes) = (self.screened(), Vec::new(), Vec::new());
        for column in table.columns() {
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
        notes.extend(table.role_notes());
        Ok((table.with_columns(kept), notes))
    }

    /// Whether `NA` in a column is a category: its file declares it, or it stands among such codes.
    #[doc(hidden)]
    pub fn shows_na_category(&self, column: &str) -> bool {
        self.column(column).is_ok_and(|column| {
            let labels = column.labels().iter().map(|label| label.as_str());
            column.has_na_category
                || labels.len() > 2 && crate::table::labels::are_capital_codes(labels)
        })
    }

    /// Refuses `NA` as a class of `target`, a column of this table: it nearly always means a gap.
    #[doc(hidden)]
    pub fn check_classes(&self, target: &Column) -> Result<(), Error> {
        let is_in_doubt =
            target.labels().find_exact("NA").is_some() && !self.shows_na_category(target.name());
        let rows = if is_in_doubt { target.row_count() } else { 0 };
        match (0..rows).find(|&row| target.cell(row) == Cell::Label("NA")) {
            Some(row) => Err(self.error_at(row, target.name(), na_class())),
            None => Ok(()),
        }
    }
}
