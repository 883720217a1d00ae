//! Intervals that keep their coverage under drift, by tracking quantiles online (Gibbs and Candès
//! 2021). Each side reaches a multiple of the recent mean error. A miss on that side raises the
//! multiple and every other row lowers it, by steps that balance at the coverage asked.

use core_data::internal::numeric::exp;
use serde::{Deserialize, Serialize};

use crate::online::Estimate;

/// How far the mean error moves towards the latest.
const ERROR_RATE: f64 = 0.05;
/// By how much a miss raises the logarithm of a multiple.
const STEP: f64 = 0.15;
/// A normal error's 95% quantile, in mean absolute errors, with a margin for knowing little.
const FIRST_MULTIPLE: f64 = 2.5;
const MULTIPLES: [f64; 2] = [1e-3, 1e3];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Conformal {
    pub coverage: f64,
    mean_error: f64,
    /// Below the prediction, and above it.
    multiples: [f64; 2],
    rows: u32,
}

impl Conformal {
    pub(super) fn new(coverage: f64) -> Self {
        Self { coverage, mean_error: 0.0, multiples: [FIRST_MULTIPLE; 2], rows: 0 }
    }

    pub(super) fn around(&self, prediction: f64) -> Estimate {
        let [below, above] = self.multiples.map(|multiple| multiple * self.mean_error);
        Estimate {
            prediction,
            lower: prediction - below,
            upper: prediction + above,
            coverage: self.coverage,
        }
    }

    /// Takes in a value less its prediction.
    pub(super) fn add(&mut self, error: f64) {
        for (multiple, beyond) in self.multiples.iter_mut().zip([-error, error]) {
            let excess =
                f64::from(beyond > *multiple * self.mean_error) - (1.0 - self.coverage) / 2.0;
            *multiple = (*multiple * exp(STEP * excess)).clamp(MULTIPLES[0], MULTIPLES[1]);
        }
        self.rows = self.rows.saturating_add(1);
        self.mean_error +=
            ERROR_RATE.max(1.0 / f64::from(self.rows)) * (error.abs() - self.mean_error);
    }

    pub(super) fn is_sound(&self) -> bool {
        self.coverage > 0.0
            && self.coverage < 1.0
            && (0.0..1e300).contains(&self.mean_error)
            && self
                .multiples
                .iter()
                .all(|multiple| (MULTIPLES[0]..=MULTIPLES[1]).contains(multiple))
    }
}
