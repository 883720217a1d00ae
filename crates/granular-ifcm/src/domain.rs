//! The columns that a model learned from, and the values that it saw in them.

use core_data::scaling::Summary;
use core_data::{Column, DataError, Field, Kind, Note, Schema, Table, Training};
use serde::{Deserialize, Serialize};

/// Larger numbers would overflow once intervals are built around them.
const MAX_MAGNITUDE: f64 = 1e250;

/// What every model keeps of its training table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Domain {
    pub(crate) schema: Schema,
    pub(crate) target: Field,
    pub(crate) notes: Vec<Note>,
    seen: Vec<Seen>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Seen {
    Range(f64, f64),
    /// By code.
    Categories(Vec<bool>),
}

impl Domain {
    pub(crate) fn of(training: &Training) -> Result<Self, DataError> {
        let Training { inputs, target, notes } = training;
        let seen = |column: &Column| match column.as_numbers() {
            Some(_) => summarise(inputs, column).map(|all| Seen::Range(all.min, all.max)),
            None => Ok(Seen::Categories(category_counts(column).iter().map(|&n| n > 0).collect())),
        };
        summarise(inputs, target)?;
        Ok(Self {
            schema: inputs.schema(),
            target: target.field().clone(),
            notes: notes.clone(),
            seen: inputs.columns().iter().map(seen).collect::<Result<_, _>>()?,
        })
    }

    /// Whether a row holds a value unlike any seen. A missing one is not.
    #[inline]
    pub(crate) fn excludes(&self, cells: &[f64]) -> bool {
        self.seen.iter().zip(cells).any(|(seen, &cell)| match seen {
            Seen::Range(min, max) => cell < *min || cell > *max,
            Seen::Categories(seen) => !cell.is_nan() && seen.get(cell as usize) != Some(&true),
        })
    }

    pub(crate) fn check(&self) -> Result<(), DataError> {
        let holds =
            self.seen.len() == self.schema.fields().len() && self.target.kind() == Kind::Number;
        DataError::check_invariant(holds, "a range for each input, and a target of numbers")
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

/// The rows in each category, by code.
pub(crate) fn category_counts(column: &Column) -> Vec<usize> {
    let mut counts = vec![0; column.labels().len()];
    for &code in column.as_codes().unwrap_or_default() {
        if let Some(count) = counts.get_mut(code as usize) {
            *count += 1;
        }
    }
    counts
}

/// Whether stored numbers are small enough that sums of their products stay finite.
pub(crate) fn are_moderate<T: Copy + Into<f64>>(numbers: &[T]) -> bool {
    numbers.iter().all(|&number| number.into().abs() <= 1e12)
}
