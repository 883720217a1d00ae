//! Retaining the rows of a table.

use std::fmt::{self, Display};

use core_data::text::{count, quoted};
use core_data::{Column, Error, Label, Note, Table};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{CaseBase, MAX_CASES, check_labels};
use crate::Weights;
use crate::cases::Newcomer;
use crate::groups::{self, NO_GROUP};

/// How many of the latest tables are recognised if they come again.
const REMEMBERED_BATCHES: usize = 10_000;

/// What an update did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Retained {
    /// How many rows became cases.
    pub retained: usize,
    /// How many earlier cases, or earlier rows of the table, gave way to a row with the same key.
    pub replaced: usize,
    /// The id of the table's first row. Each later row's is one more.
    pub first_id: u64,
    /// How many cases the model has now.
    pub cases: usize,
    /// Rows that were skipped, and columns that call for a refit.
    pub notes: Vec<Note>,
}

impl Display for Retained {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { retained, replaced, first_id, cases, notes } = self;
        write!(f, "retained {}", count(*retained, "case"))?;
        if *retained > 0 {
            write!(f, " from id {first_id}")?;
        }
        if *replaced > 0 {
            write!(f, ", in place of {replaced} with the same key")?;
        }
        write!(f, "; the model holds {cases}")?;
        notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

/// A table that was retained. Its cells are those of its cases, so it tells nothing of a forgotten one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Batch {
    pub(super) first_id: u64,
    pub(super) rows: usize,
    /// How many of them had a solution.
    pub(super) solved: usize,
}

impl CaseBase {
    pub(crate) fn update(&mut self, table: &Table) -> Result<Retained, Error> {
        let (rows, solutions) = (self.state.schema.align(table)?, table.column_as(self.target())?);
        table.check_classes(&solutions)?;
        check_labels(
            rows.columns().iter().map(|column| (column.field(), 0)),
            (solutions.field(), 0),
        )?;
        Error::check_limit("cases", self.cases().count() + rows.row_count(), MAX_CASES)?;
        let skipped = solutions.missing_count();
        let batch = Batch {
            first_id: self.state.next_id,
            rows: rows.row_count(),
            solved: rows.row_count() - skipped,
        };
        let mut notes = Vec::new();
        let keys = self.keys_in(table, &mut notes);
        if let Some(first_id) =
            keys.is_empty().then(|| self.first_id_of(&rows, &solutions, batch)).flatten()
        {
            let notes = vec![Note::remark(
                "these very rows were retained before, so they are not added again",
            )];
            return Ok(Retained {
                retained: 0,
                replaced: 0,
                first_id,
                cases: self.cases().count(),
                notes,
            });
        }
        (self.state.schema, self.state.target) = (rows.schema(), solutions.field().clone());
        notes.extend(self.overlooked(&rows));
        notes.extend((skipped > 0).then_some(Note::RowsWithoutTarget(skipped)));

        let is_solved = |row: usize| !solutions.encoded(row).is_nan();
        let named = keys.iter().zip(0..).filter(|&(key, row)| !key.is_empty() && is_solved(row));
        let last_rows: HashMap<&Label, usize> = named.collect();
        let outdated = if last_rows.is_empty() {
            Vec::new()
        } else {
            self.cases().named(last_rows.keys().copied())
        };
        let before = self.cases().count();
        // Curves that have not seen a fifth of the cases would outvote what is new in them.
        let is_stale = self.state.recipe.shares_ties
            && self.state.unstudied.saturating_add(batch.solved) > before / 4;
        // Indexing all cases afresh is then quicker than inserting each new one.
        let is_bulk = is_stale || batch.rows > before / 4;
        let group = self.state.group.as_ref().and_then(|name| table.column(name).ok());
        let mut cells = vec![0.0; rows.columns().len()];
        for row in 0..batch.rows {
            let key = keys.get(row);
            if !is_solved(row)
                || key.and_then(|key| last_rows.get(key)).is_some_and(|&last| last != row)
            {
                self.state.next_id += 1;
                continue;
            }
            rows.copy_row(row, &mut cells);
            let (key, tag) = (
                key.map_or("", Label::as_str),
                group.map_or(NO_GROUP, |group| groups::tag(group, row)),
            );
            self.add(
                &Newcomer { cells: &cells, solution: solutions.encoded(row), key, tag },
                !is_bulk,
            );
        }
        let retained = self.cases().count() - before;
        outdated.iter().for_each(|&slot| self.remove(slot, !is_bulk));
        if is_stale {
            self.study_again()?;
        } else if is_bulk || self.is_mostly_forgotten() {
            self.state.cases.compact();
            self.reindex();
        }
        self.remember(batch);
        let replaced = outdated.len() + batch.solved - retained;
        Ok(Retained {
            retained,
            replaced,
            first_id: batch.first_id,
            cases: self.cases().count(),
            notes,
        })
    }

    /// Each row's key: none unless both the model and the table have them.
    fn keys_in(&self, table: &Table, notes: &mut Vec<Note>) -> Vec<Label> {
        let Some(keys) = self.cases().keys() else { return Vec::new() };
        let Ok(column) = table.column(&keys.column) else {
            let name = quoted(&keys.column);
            notes.push(Note::remark(format!(
                "there is no column {name}, so the new cases have no keys, and replace none"
            )));
            return Vec::new();
        };
        (0..column.row_count()).map(|row| keys.in_row(column, row)).collect()
    }

    /// The first id of an earlier batch with the same rows, apart from cases forgotten since.
    fn first_id_of(&self, rows: &Table, solutions: &Column, batch: Batch) -> Option<u64> {
        let cases = self.cases();
        let is_same = |(row, slot): (usize, usize)| {
            let equal = |new: f64, old: f64| new == old || new.is_nan() && old.is_nan();
            let mut columns = rows.columns().iter().enumerate();
            equal(solutions.encoded(row), cases.solution(slot))
                && columns.all(|(at, column)| equal(column.encoded(row), cases.cell(slot, at)))
        };
        let alike = self
            .state
            .batches
            .iter()
            .filter(|old| (old.rows, old.solved) == (batch.rows, batch.solved));
        alike.map(|old| old.first_id).find(|first_id| {
            let kept = (0..batch.rows)
                .filter_map(|row| Some((row, cases.slot(first_id.checked_add(row as u64)?)?)));
            let mut kept = kept.peekable();
            kept.peek().is_some() && kept.all(is_same)
        })
    }

    fn remember(&mut self, batch: Batch) {
        let batches = &mut self.state.batches;
        batches.push(batch);
        // The first is the table that was fitted.
        if batches.len() > REMEMBERED_BATCHES {
            batches.remove(1);
        }
    }

    /// A note on each column that was constant when fitted and varies in `rows`.
    fn overlooked(&self, rows: &Table) -> Vec<Note> {
        let is_silenced = |column: &Column| match &self.state.settings.weights {
            Weights::Given(given) => {
                given.iter().any(|(name, weight)| *weight == 0.0 && name == column.name())
            }
            _ => false,
        };
        let columns =
            rows.columns().iter().zip(&self.state.measures).filter(|(column, measure)| {
                let numbers = column.as_numbers().unwrap_or_default();
                !is_silenced(column) && numbers.iter().any(|&cell| measure.overlooks(cell))
            });
        let note = |name: &str| {
            format!(
                "column {} was constant when fitted, and counts only after a refit",
                quoted(name)
            )
        };
        columns.map(|(column, _)| Note::remark(note(column.name()))).collect()
    }
}
