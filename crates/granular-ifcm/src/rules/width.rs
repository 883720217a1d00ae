//! What stretches an interval besides the rules: the inputs, and the size of the prediction.

use core_data::internal::numeric::{exp_f32, sorted_known};
use serde::{Deserialize, Serialize};

use super::curve::knots;

/// Keeps a factor finite for any row.
const MAX_LOG_FACTOR: f32 = 8.0;
const RAMPS: usize = 6;
/// This many predictions place the knots as well as more would.
const AMPLE_ROWS: usize = 500;

/// The rules' reach on each side is multiplied by
/// `exp(Σ by_feature · feature + Σ side · ramp(prediction))`, where a ramp rises from -½ at one knot
/// to ½ at the next. By default that is 1.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Widening {
    pub(super) by_feature: Vec<f32>,
    /// Predictions, rising.
    pub(super) knots: Vec<f32>,
    /// One for each ramp.
    pub(super) below: Vec<f32>,
    pub(super) above: Vec<f32>,
}

/// One number for the lower side of an interval, and one for the upper.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sides<T> {
    pub(super) below: T,
    pub(super) above: T,
}

impl Sides<f32> {
    pub(super) fn width(self) -> f32 {
        self.below + self.above
    }
}

/// Like `clamp`, in a form that becomes vector code.
#[inline(always)]
pub(super) fn held(value: f32, lowest: f32, highest: f32) -> f32 {
    let value = if value < lowest { lowest } else { value };
    if value > highest { highest } else { value }
}

#[inline(always)]
pub(super) fn ramp(ends: &[f32], prediction: f32) -> f32 {
    held((prediction - ends[0]) * (1.0 / (ends[1] - ends[0])), 0.0, 1.0) - 0.5
}

#[inline(always)]
pub(super) fn factor(log: f32) -> f32 {
    exp_f32(held(log, -MAX_LOG_FACTOR, MAX_LOG_FACTOR))
}

impl Widening {
    /// The logarithms of the factors that the prediction's size gives.
    #[inline(always)]
    pub(super) fn by_prediction(&self, prediction: f32) -> Sides<f32> {
        let mut logs = Sides::default();
        for ((ends, below), above) in self.knots.windows(2).zip(&self.below).zip(&self.above) {
            let ramp = ramp(ends, prediction);
            logs.below += below * ramp;
            logs.above += above * ramp;
        }
        logs
    }

    /// Nearly the same widening, with knots that share these shuffled predictions out evenly.
    pub(super) fn around(&self, predictions: &[f32]) -> Self {
        let some: Vec<f64> = predictions.iter().take(AMPLE_ROWS).map(|&one| one.into()).collect();
        let knots = knots(&sorted_known(&some), RAMPS);
        let mut knots: Vec<f32> = knots.into_iter().map(|knot| knot as f32).collect();
        knots.dedup_by(|next, last| *next - *last < 1e-3);
        let logs: Vec<Sides<f32>> = knots.iter().map(|&knot| self.by_prediction(knot)).collect();
        Self {
            by_feature: self.by_feature.clone(),
            below: logs.windows(2).map(|ends| ends[1].below - ends[0].below).collect(),
            above: logs.windows(2).map(|ends| ends[1].above - ends[0].above).collect(),
            knots,
        }
    }

    pub(super) fn fits(&self, features: usize) -> bool {
        let Self { by_feature, knots, below, above } = self;
        by_feature.len() <= features
            && [below, above].iter().all(|side| side.len() == knots.len().saturating_sub(1))
            && knots.is_sorted_by(|a, b| b - a > 1e-6)
            && [by_feature, knots, below, above].iter().all(|all| crate::columns::are_moderate(all))
    }
}
