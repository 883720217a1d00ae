//! What one column adds to a prediction on its own.

use core_data::{Column, Kind, Schema};
use serde::{Deserialize, Serialize};

use crate::columns::are_moderate;

/// A piecewise-linear function of a number, or a value for each category.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Curve {
    pub(super) column: usize,
    /// In the user's units, rising. There are none for categories.
    pub(super) knots: Vec<f64>,
    /// Stands in for a missing number.
    pub(super) median: f64,
    /// One for each knot, and then one for a missing number if the median does not stand in; or one
    /// for each category, then for a missing one, then for an unseen one.
    pub(super) values: Vec<f32>,
}

impl Curve {
    pub(super) fn of_numbers(column: usize, knots: Vec<f64>, median: f64, has_gaps: bool) -> Self {
        Self { column, values: vec![0.0; knots.len() + usize::from(has_gaps)], knots, median }
    }

    pub(super) fn of_categories(at: usize, column: &Column) -> Self {
        let values = vec![0.0; column.labels().len() + 2];
        Self { column: at, knots: Vec::new(), median: 0.0, values }
    }

    /// Where a cell falls among the values: 2.5 is halfway from the third to the fourth. The curve
    /// is flat beyond its ends.
    #[inline(always)]
    pub(super) fn position(&self, cell: f64) -> f32 {
        let [first, inner @ .., last] = &self.knots[..] else {
            let missing = (self.values.len() - 2) as f64;
            let code = if cell < missing { cell } else { missing + 1.0 };
            return if cell.is_nan() { missing } else { code } as f32;
        };
        if cell.is_nan() && self.values.len() > self.knots.len() {
            return self.knots.len() as f32;
        }
        let number = if cell.is_nan() { self.median } else { cell.max(*first).min(*last) };
        let at = inner.partition_point(|&knot| knot <= number);
        at as f32 + ((number - self.knots[at]) / (self.knots[at + 1] - self.knots[at])) as f32
    }

    #[inline(always)]
    pub(super) fn at(&self, cell: f64) -> f32 {
        let (at, fraction) = split(self.position(cell));
        let (here, next) = (self.values[at], self.values[(at + 1).min(self.values.len() - 1)]);
        here + fraction * (next - here)
    }

    /// A cell that falls on the value at this position.
    pub(super) fn cell(&self, at: usize) -> f64 {
        match self.knots.get(at) {
            Some(&knot) => knot,
            None if !self.knots.is_empty() || at + 2 == self.values.len() => f64::NAN,
            None => at as f64,
        }
    }

    /// Whether training had enough gaps in a column of numbers to give them a value.
    pub(super) fn has_gap_value(&self) -> bool {
        !self.knots.is_empty() && self.values.len() > self.knots.len()
    }

    /// The sum with a curve of the same knots.
    pub(super) fn plus(&self, other: &Self) -> Self {
        let values = self.values.iter().zip(&other.values).map(|(a, b)| a + b).collect();
        Self { values, ..self.clone() }
    }

    /// From the least value to the greatest.
    pub(super) fn span(&self) -> f32 {
        let values = || self.values.iter().copied();
        values().fold(0.0, f32::max) - values().fold(0.0, f32::min)
    }

    pub(super) fn fits(&self, schema: &Schema) -> bool {
        let Self { column, knots, median, values } = self;
        let Some(field) = schema.fields().get(*column) else { return false };
        are_moderate(values)
            && match (field.kind(), &knots[..]) {
                (Kind::Category, []) => values.len() == field.labels().len() + 2,
                (Kind::Number, [first, .., last]) => {
                    (knots.len()..=knots.len() + 1).contains(&values.len())
                        && knots.is_sorted_by(|a, b| a < b)
                        && (last - first).is_finite()
                        && (first..=last).contains(&median)
                }
                _ => false,
            }
    }
}

/// A position's whole and fractional parts.
#[inline(always)]
pub(super) fn split(position: f32) -> (usize, f32) {
    let whole = position as u32;
    (whole as usize, position - whole as f32)
}

/// The distinct values that cut sorted numbers into `pieces` runs of equal length, ends included.
pub(super) fn knots(sorted: &[f64], pieces: usize) -> Vec<f64> {
    let mut distinct = sorted.to_vec();
    distinct.dedup();
    if distinct.len() <= pieces + 1 {
        return distinct;
    }
    let mut knots: Vec<f64> =
        (0..=pieces).map(|piece| sorted[piece * (sorted.len() - 1) / pieces]).collect();
    knots.dedup();
    knots
}
