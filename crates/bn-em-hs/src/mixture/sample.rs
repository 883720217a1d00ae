//! Weighted rows, laid out for the EM kernel.

use core_data::internal::numeric::{LANES, Points};

use crate::rows::Rows;

/// Standardised values are learned from as at most this, so that their squares fit an `f32`.
const FARTHEST: f64 = 1e6;

pub(crate) struct Sample {
    pub points: Points<f32>,
    /// One coordinate: each row's weight, and zero in the padding.
    pub weights: Points<f32>,
    pub total_weight: f64,
    /// The least variance of each coordinate.
    pub floors: Vec<f64>,
}

impl Sample {
    /// These rows and columns, all of whose cells are known.
    pub(crate) fn new(data: &Rows, columns: &[usize], rows: &[usize]) -> Self {
        let values: Vec<&[f64]> = columns.iter().map(|&column| &data.columns[column][..]).collect();
        let value =
            |row: usize, axis: usize| values[axis][rows[row]].clamp(-FARTHEST, FARTHEST) as f32;
        Self {
            points: Points::from_fn(rows.len(), columns.len(), value),
            weights: Points::from_fn(rows.len(), 1, |row, _| data.weights[rows[row]] as f32),
            total_weight: rows.iter().map(|&row| data.weights[row]).sum(),
            floors: columns.iter().map(|&column| data.floors[column]).collect(),
        }
    }

    /// The same rows without one coordinate.
    pub(crate) fn without(&self, dropped: usize) -> Self {
        let value = |row: usize, axis: usize| {
            self.points.block(row / LANES)[axis + usize::from(axis >= dropped)][row % LANES]
        };
        let mut floors = self.floors.clone();
        floors.remove(dropped);
        let points = Points::from_fn(self.rows(), floors.len(), value);
        Self { points, weights: self.weights.clone(), total_weight: self.total_weight, floors }
    }

    pub(super) fn take(&self, rows: &[usize]) -> Self {
        let value =
            |row: usize, axis: usize| self.points.block(rows[row] / LANES)[axis][rows[row] % LANES];
        Self {
            points: Points::from_fn(rows.len(), self.dimensions(), value),
            weights: Points::from_fn(rows.len(), 1, |row, _| self.weight(rows[row])),
            total_weight: rows.iter().map(|&row| f64::from(self.weight(row))).sum(),
            floors: self.floors.clone(),
        }
    }

    pub(super) fn weight(&self, row: usize) -> f32 {
        self.weights.block(row / LANES)[0][row % LANES]
    }

    pub(crate) fn rows(&self) -> usize {
        self.points.rows()
    }

    pub(crate) fn dimensions(&self) -> usize {
        self.points.dimensions()
    }
}
