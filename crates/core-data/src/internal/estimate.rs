//! An interval in the making.

use super::Support;
use crate::Interval;

/// A prediction and its reach on either side, before calibration, in the target's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The prediction.
    pub centre: f64,
    /// The reach downwards.
    pub below: f64,
    /// The reach upwards.
    pub above: f64,
}

impl Estimate {
    /// With each reach `stretch` times as far.
    #[inline]
    pub fn stretched(self, stretch: f64) -> Self {
        Self { below: stretch * self.below, above: stretch * self.above, ..self }
    }

    /// With room for a further, independent error of this reach.
    pub fn widened(self, extra: f64) -> Self {
        Self {
            below: libm::hypot(self.below, extra),
            above: libm::hypot(self.above, extra),
            ..self
        }
    }

    /// The interval, unmarked, and within what the target can be.
    #[inline]
    pub fn interval(self, bounds: &Support) -> Interval {
        let Self { centre, below, above } = self;
        let (lower, upper) = (bounds.clamp(centre - below), bounds.clamp(centre + above));
        Interval { prediction: centre, lower, upper, extrapolated: false }
    }

    /// The reach on the side where `actual` lies.
    pub fn reach_towards(self, actual: f64) -> f64 {
        if actual < self.centre { self.below } else { self.above }
    }

    /// The least stretch at which the interval holds `actual`.
    pub fn stretch_to(self, actual: f64) -> f64 {
        ((actual - self.centre).abs() / self.reach_towards(actual).max(f64::MIN_POSITIVE))
            .min(f64::MAX)
    }
}
