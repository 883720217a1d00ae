//! How near predicted numbers came, and how well their intervals held.

use serde::{Deserialize, Serialize};

use super::histogram::Histogram;
use crate::scaling::Summary;

/// The errors of predicted numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Residuals {
    rows: u64,
    /// The root of the sum of squares, which cannot overflow as the sum can.
    length: f64,
    absolute: f64,
    excess: f64,
}

impl Residuals {
    /// Counts one row.
    pub fn add(&mut self, actual: f64, predicted: f64) {
        self.rows += 1;
        self.length = libm::hypot(self.length, actual - predicted);
        self.absolute += (actual - predicted).abs();
        self.excess += predicted - actual;
    }

    /// Counts the rows of another tally.
    pub fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        self.length = libm::hypot(self.length, other.length);
        self.absolute += other.absolute;
        self.excess += other.excess;
    }

    /// The rows counted.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The mean prediction less the mean value: positive if predictions run high.
    pub fn bias(&self) -> f64 {
        self.excess / self.rows as f64
    }

    /// The root mean squared error.
    pub fn rmse(&self) -> f64 {
        self.length / (self.rows as f64).sqrt()
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.absolute / self.rows as f64
    }
}

/// How the actual values spread about their mean: the errors of always predicting that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Spread {
    moments: Moments,
    /// The rows and their sum, by value.
    values: Histogram,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Moments {
    rows: f64,
    mean: f64,
    /// The root of the sum of squared distances from the mean.
    length: f64,
}

impl Moments {
    /// By the update of Chan, Golub and LeVeque.
    fn merge(&mut self, other: Self) {
        let (rows, step) = (self.rows + other.rows, other.mean - self.mean);
        let share = other.rows / rows.max(1.0);
        let within = libm::hypot(self.length, other.length);
        let length = libm::hypot(within, step * (self.rows * share).sqrt());
        *self = Self { rows, mean: self.mean + step * share, length };
    }
}

impl Spread {
    pub(super) fn add(&mut self, values: &[f64]) {
        let Summary { count, mean, deviation, .. } = Summary::of(values);
        let rows = count as f64;
        self.moments.merge(Moments { rows, mean, length: deviation * rows.sqrt() });
        values.iter().for_each(|&value| self.values.add(value));
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.moments.merge(other.moments);
        self.values.merge(&other.values);
    }

    pub(super) fn rmse(&self) -> f64 {
        self.moments.length / self.moments.rows.sqrt()
    }

    /// Exact, but for the one bin that may hold values on both sides of the mean.
    pub(super) fn mae(&self) -> f64 {
        let distance = |(_, [rows, sum]): (u64, [f64; 2])| (sum - rows * self.moments.mean).abs();
        self.values.rising().into_iter().map(distance).sum::<f64>() / self.moments.rows
    }
}

/// The quality of prediction intervals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Intervals {
    rows: u64,
    covered: u64,
    width: f64,
    missed_by: f64,
}

impl Intervals {
    /// Counts one row.
    pub fn add(&mut self, actual: f64, lower: f64, upper: f64) {
        self.rows += 1;
        self.covered += u64::from((lower..=upper).contains(&actual));
        self.width += upper - lower;
        self.missed_by += (lower - actual).max(actual - upper).max(0.0);
    }

    /// Counts the rows of another tally.
    pub fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        self.covered += other.covered;
        self.width += other.width;
        self.missed_by += other.missed_by;
    }

    /// The rows counted.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The share of rows inside their interval, ends included.
    pub fn coverage(&self) -> f64 {
        self.covered as f64 / self.rows as f64
    }

    /// The mean width.
    pub fn mean_width(&self) -> f64 {
        self.width / self.rows as f64
    }

    /// The mean of the width plus `2 / (1 - coverage_asked)` times the distance by which the value
    /// falls outside. Lower is better.
    pub fn interval_score(&self, coverage_asked: f64) -> f64 {
        (self.width + 2.0 / (1.0 - coverage_asked) * self.missed_by) / self.rows as f64
    }
}
