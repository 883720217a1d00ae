//! The columns that a model learned from, and the values that it saw in them.

use core_data::internal::Extent;
use core_data::scaling::Summary;
use core_data::{Column, DataError, Domain, Field, Kind, Note, Schema, Table, Training};
use serde::{Deserialize, Serialize};

/// Larger numbers would overflow once intervals are built around them.
const MAX_MAGNITUDE: f64 = 1e250;

/// What both models of intervals keep of their training table.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Saved")]
pub(crate) struct Columns {
    pub(crate) schema: Schema,
    pub(crate) target: Field,
    pub(crate) notes: Vec<Note>,
    pub(crate) domain: Domain,
}

#[derive(Deserialize)]
struct Saved {
    schema: Schema,
    target: Field,
    notes: Vec<Note>,
    domain: Option<Domain>,
    /// What format version 1 has in place of the domain.
    #[serde(default)]
    seen: Vec<Seen>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Seen {
    Range(f64, f64),
    Categories(Vec<bool>),
}

impl From<Saved> for Columns {
    fn from(Saved { schema, target, notes, domain, seen }: Saved) -> Self {
        let extents = seen.into_iter().map(|seen| match seen {
            Seen::Range(min, max) => Extent::Range(min, max),
            Seen::Categories(seen) => Extent::Categories(seen),
        });
        Self { schema, target, notes, domain: domain.unwrap_or_else(|| Domain::exact(extents)) }
    }
}

impl Columns {
    pub(crate) fn of(training: &Training) -> Result<Self, DataError> {
        let Training { inputs, target, notes, .. } = training;
        for column in inputs.columns().iter().chain([target]) {
            summarise(inputs, column)?;
        }
        let (schema, target) = (inputs.schema(), target.field().clone());
        Ok(Self { schema, target, notes: notes.clone(), domain: Domain::of(inputs) })
    }

    pub(crate) fn check(&self) -> Result<(), DataError> {
        DataError::check_invariant(self.target.kind() == Kind::Number, "a target of numbers")
    }
}

/// The summary of a table's column of numbers, none of which may be too large to work with.
pub(crate) fn summarise(table: &Table, column: &Column) -> Result<Summary, DataError> {
    let numbers = column.as_numbers().unwrap_or_default();
    let summary = Summary::of(numbers);
    if summary.max.max(-summary.min) <= MAX_MAGNITUDE {
        return Ok(summary);
    }
    let row = numbers.iter().position(|number| number.abs() > MAX_MAGNITUDE).unwrap_or(0);
    let problem =
        format!("{:e} is too large to learn from; the limit is {MAX_MAGNITUDE:e}", numbers[row]);
    Err(table.error_at(row, column.name(), problem))
}

/// Whether stored numbers are small enough that sums of their products stay finite.
pub(crate) fn are_moderate<T: Copy + Into<f64>>(numbers: &[T]) -> bool {
    numbers.iter().all(|&number| number.into().abs() <= 1e12)
}
