//! Full-covariance Gaussian mixtures and their fitting by EM (Dempster, Laird and Rubin, 1977).

mod em;
mod kernel;
mod sample;
mod sizing;
mod standalone;
mod starts;
mod wide;

use std::f64::consts::TAU;

use core_data::internal::numeric::{Cholesky, dot, exp, ln};
use serde::{Deserialize, Serialize};

pub(crate) use em::Em;
pub(crate) use sample::Sample;
pub(crate) use sizing::{Pool, Sizing, broad_component, fit_pool};
pub use standalone::{Cluster, Gmm, GmmModel};

/// The entries in the first `rows` rows of a lower triangle.
pub(crate) const fn triangle(rows: usize) -> usize {
    rows * (rows + 1) / 2
}

/// The row and column of each entry of a lower triangle.
pub(crate) fn entries(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|row| (0..=row).map(move |column| (row, column)))
}

/// Turns log-weights into weights that sum to one, and returns the log of their former sum.
pub(crate) fn normalise(log_weights: &mut [f64]) -> f64 {
    let peak = log_weights.iter().copied().fold(f64::MIN, f64::max);
    log_weights.iter_mut().for_each(|weight| *weight = exp(*weight - peak));
    let total: f64 = log_weights.iter().sum();
    log_weights.iter_mut().for_each(|weight| *weight /= total);
    peak + ln(total)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mixture {
    pub components: Vec<Component>,
    /// In a pool: whether it is the broad member, whose weight is its share of the whole.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_broad: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Component {
    pub weight: f64,
    pub mean: Vec<f64>,
    /// The lower triangle, row after row.
    pub covariance: Vec<f64>,
}

impl Mixture {
    pub(crate) fn of(components: Vec<Component>) -> Self {
        Self { components, is_broad: false }
    }

    /// With this added to every variance.
    pub(crate) fn blurred(mut self, variance: f64) -> Self {
        for Component { mean, covariance, .. } in &mut self.components {
            (1..=mean.len()).for_each(|row| covariance[triangle(row) - 1] += variance);
        }
        self
    }

    /// The marginal over all coordinates but one.
    pub(crate) fn without(&self, dropped: usize) -> Self {
        let marginal = |component: &Component| {
            let mut mean = component.mean.clone();
            let cells = entries(mean.len()).zip(&component.covariance);
            let kept = cells.filter(|((row, column), _)| *row != dropped && *column != dropped);
            let covariance = kept.map(|(_, cell)| *cell).collect();
            mean.remove(dropped);
            Component { weight: component.weight, mean, covariance }
        };
        Self::of(self.components.iter().map(marginal).collect())
    }

    pub(crate) fn is_valid(&self, dimensions: usize) -> bool {
        let is_valid = |component: &Component| {
            (1e-100..=1.0).contains(&component.weight)
                && component.mean.len() == dimensions
                && component.covariance.len() == triangle(dimensions)
                && component.mean.iter().chain(&component.covariance).all(|x| x.abs() < 1e30)
                && (1..=dimensions).all(|row| component.covariance[triangle(row) - 1] > 1e-30)
                && component.whitener().iter().all(|entry| entry.abs() < 1e30)
        };
        !self.components.is_empty() && self.components.iter().all(is_valid)
    }
}

impl Component {
    /// The inverse of the covariance's Cholesky factor, as a lower triangle.
    pub(crate) fn whitener(&self) -> Vec<f64> {
        let size = self.mean.len();
        // Rounding can leave collinear coordinates just short of positive definite.
        let factor = [0.0, 1e-6, 1e-5, 1e-4, 1e-2, 1.0, 1e3].into_iter().find_map(|ridge| {
            let mut matrix = vec![0.0; size * size];
            for ((row, column), cell) in entries(size).zip(&self.covariance) {
                matrix[row * size + column] =
                    if row == column { cell * (1.0 + ridge) } else { *cell };
            }
            Cholesky::new(&matrix, size)
        });
        factor.map_or_else(|| vec![f64::NAN; triangle(size)], |factor| factor.whitener())
    }

    /// The log of the weighted density at the mean, and the whitening forms.
    fn shape(&self) -> (f64, Vec<f64>) {
        let (forms, log_diagonal) = self.whitening_forms();
        let log_volume: f64 = log_diagonal.iter().map(|entry| entry - 0.5 * ln(TAU)).sum();
        (ln(self.weight) + log_volume, forms)
    }

    /// The whitener's rows as linear forms, each an offset and then its coefficients, with the log
    /// of each diagonal entry.
    pub(crate) fn whitening_forms(&self) -> (Vec<f64>, Vec<f64>) {
        let (whitener, size) = (self.whitener(), self.mean.len());
        let mut forms = Vec::with_capacity(whitener.len() + size);
        for row in 0..size {
            let coefficients = &whitener[triangle(row)..triangle(row + 1)];
            forms.push(-dot(coefficients, &self.mean));
            forms.extend(coefficients);
        }
        let log_diagonal = (1..=size).map(|row| ln(whitener[triangle(row) - 1]));
        (forms, log_diagonal.collect())
    }
}
