//! Rows that wait for their labels, by key.

use std::collections::{BTreeMap, HashMap};

use core_data::{Cell, Column, Error, Field, Kind, Label, Schema, Table};
use serde::{Deserialize, Serialize};

use crate::online::Live;

/// Past either limit, the row that has waited longest goes.
const MAX_ROWS: usize = 100_000;
const MAX_CELLS: usize = 4_000_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Waiting {
    /// The column's name.
    pub key: Label,
    /// By order of arrival.
    rows: BTreeMap<u64, Kept>,
    #[serde(skip)]
    arrivals: HashMap<Label, u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Kept {
    key: Label,
    cells: Vec<Value>,
}

/// A cell. Its category may be one that the model has yet to learn, and so has no code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Value {
    Number(f64),
    Label(Label),
    Missing,
}

impl From<Cell<'_>> for Value {
    fn from(cell: Cell<'_>) -> Self {
        match cell {
            Cell::Number(number) => Self::Number(number),
            Cell::Label(label) => Self::Label(label.into()),
            Cell::Missing => Self::Missing,
        }
    }
}

/// A table whose labelled rows have been filled in, and what each row does to those that wait.
pub(super) struct Completion {
    pub table: Table,
    effects: Vec<Effect>,
}

enum Effect {
    None,
    Waits(Kept),
    Ends(Label),
    /// A label with no inputs, and no row to take them from.
    IsOrphan,
}

impl Waiting {
    /// Changes nothing, since the model may yet refuse a row.
    pub(super) fn complete(&self, model: &impl Live, table: &Table) -> Result<Completion, Error> {
        let (inputs, keys) =
            (model.schema().align_with_optional(table, |_| true)?, table.column(&self.key)?);
        let labels = model.target().map(|target| table.column_as(target)).transpose()?;
        let columns = || inputs.columns().iter().chain(&labels);
        let (mut rows, mut effects) = (Vec::<Vec<Value>>::new(), Vec::new());
        // The rows of this table that wait, or `None` where a label has ended the wait.
        let mut latest: HashMap<Label, Option<usize>> = HashMap::new();
        for row in 0..table.row_count() {
            let mut cells: Vec<Value> = columns().map(|column| column.cell(row).into()).collect();
            let key = (keys.cell(row) != Cell::Missing)
                .then(|| Label::from(keys.field().show(keys.encoded(row))));
            let label = cells.pop().unwrap_or(Value::Missing);
            let is_blank = |cells: &[Value]| cells.iter().all(|cell| *cell == Value::Missing);
            let effect = match (key, &label) {
                (Some(key), Value::Missing) if !is_blank(&cells) => {
                    latest.insert(key.clone(), Some(row));
                    Effect::Waits(Kept { key, cells: cells.clone() })
                }
                (_, Value::Missing) => Effect::None,
                (key, _) => {
                    let earlier =
                        key.as_ref().and_then(|key| match latest.insert(key.clone(), None) {
                            Some(own) => own.map(|row| &rows[row]),
                            None => self.arrivals.get(key).map(|arrival| &self.rows[arrival].cells),
                        });
                    let gaps = cells.iter_mut().zip(earlier.into_iter().flatten());
                    gaps.filter(|(cell, _)| **cell == Value::Missing)
                        .for_each(|(cell, kept)| *cell = kept.clone());
                    if is_blank(&cells) && !cells.is_empty() {
                        Effect::IsOrphan
                    } else {
                        key.map_or(Effect::None, Effect::Ends)
                    }
                }
            };
            cells.push(if matches!(effect, Effect::IsOrphan) { Value::Missing } else { label });
            rows.push(cells);
            effects.push(effect);
        }
        let mut filled = columns()
            .enumerate()
            .map(|(at, column)| column_of(column.field(), rows.iter().map(|row| &row[at])));
        Ok(Completion {
            table: filled.try_fold(inputs.clone(), |table, column| table.with(column))?,
            effects,
        })
    }

    /// Applies the effects of a completion's first rows, and counts the orphans among them.
    pub(super) fn commit(&mut self, completion: Completion, rows: usize) -> usize {
        let mut orphans = 0;
        for effect in completion.effects.into_iter().take(rows) {
            match effect {
                Effect::None => {}
                Effect::IsOrphan => orphans += 1,
                Effect::Ends(key) => self.remove(&key),
                Effect::Waits(kept) => {
                    self.remove(&kept.key);
                    let arrival =
                        self.rows.last_key_value().map_or(0, |(last, _)| last.saturating_add(1));
                    let room = MAX_ROWS.min(MAX_CELLS / kept.cells.len());
                    self.arrivals.insert(kept.key.clone(), arrival);
                    self.rows.insert(arrival, kept);
                    if self.rows.len() > room
                        && let Some((_, oldest)) = self.rows.pop_first()
                    {
                        self.arrivals.remove(&oldest.key);
                    }
                }
            }
        }
        orphans
    }

    fn remove(&mut self, key: &Label) {
        self.arrivals.remove(key).map(|arrival| self.rows.remove(&arrival));
    }

    pub(super) fn restore(&mut self, schema: &Schema) -> Result<(), Error> {
        self.arrivals =
            self.rows.iter().map(|(&arrival, kept)| (kept.key.clone(), arrival)).collect();
        let are_whole = self.rows.values().all(|kept| kept.cells.len() == schema.fields().len());
        Error::check_invariant(
            are_whole && self.arrivals.len() == self.rows.len(),
            "whole waiting rows with distinct keys",
        )
    }
}

fn column_of<'a>(field: &Field, values: impl Iterator<Item = &'a Value>) -> Column {
    match field.kind() {
        Kind::Number => Column::numbers(
            field.name(),
            values.map(|value| if let Value::Number(number) = value { *number } else { f64::NAN }),
        ),
        Kind::Category => Column::categories(
            field.name(),
            values.map(|value| if let Value::Label(label) = value { label.as_str() } else { "" }),
        ),
    }
}
