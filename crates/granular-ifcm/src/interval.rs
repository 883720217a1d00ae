//! What a model says of one row.

use std::fmt::{self, Display};

use core_data::internal::Support;
use core_data::text::number_beside;
use core_data::{Answers, Bounds};
use serde::Serialize;

/// A prediction and the range in which the value should fall: `lower <= prediction <= upper`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interval {
    /// The single best guess.
    pub prediction: f64,
    /// The lower bound.
    pub lower: f64,
    /// The upper bound.
    pub upper: f64,
    /// Whether the row has a number far outside the training range, a category that training did
    /// not see, or a gap where training had none.
    pub extrapolated: bool,
}

impl Interval {
    /// Whether a value lies between the bounds, ends included.
    pub fn contains(&self, value: f64) -> bool {
        (self.lower..=self.upper).contains(&value)
    }

    /// The distance between the bounds.
    pub fn width(&self) -> f64 {
        self.upper - self.lower
    }

    pub(crate) fn by_column(all: &[Self], coverage: Option<f64>) -> Answers {
        let each = |part: fn(&Self) -> f64| all.iter().map(part).collect();
        let mut answers = Answers::of_numbers(each(|one| one.prediction));
        let (lower, upper) = (each(|one| one.lower), each(|one| one.upper));
        answers.bounds = Some(Bounds { lower, upper, coverage });
        answers
    }
}

impl Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [prediction, lower, upper] = [self.prediction, self.lower, self.upper]
            .map(|value| number_beside(value, self.width()));
        write!(f, "{prediction}, from {lower} to {upper}")?;
        f.write_str(if self.extrapolated { " (extrapolated)" } else { "" })
    }
}

/// A prediction and its reach on either side, before calibration, in the target's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub(crate) centre: f64,
    pub(crate) below: f64,
    pub(crate) above: f64,
}

impl Estimate {
    /// With each reach `stretch` times as far.
    #[inline]
    pub(crate) fn stretched(self, stretch: f64) -> Self {
        Self { below: stretch * self.below, above: stretch * self.above, ..self }
    }

    /// With room for a further, independent error of this reach.
    pub(crate) fn widened(self, extra: f64) -> Self {
        Self {
            below: libm::hypot(self.below, extra),
            above: libm::hypot(self.above, extra),
            ..self
        }
    }

    /// The interval, unmarked, and within what the target can be.
    #[inline]
    pub(crate) fn interval(self, bounds: &Support) -> Interval {
        let Self { centre, below, above } = self;
        let (lower, upper) = (bounds.clamp(centre - below), bounds.clamp(centre + above));
        Interval { prediction: centre, lower, upper, extrapolated: false }
    }

    pub(crate) fn reach_towards(self, actual: f64) -> f64 {
        if actual < self.centre { self.below } else { self.above }
    }

    /// The least stretch at which the interval holds `actual`.
    pub(crate) fn stretch_to(self, actual: f64) -> f64 {
        ((actual - self.centre).abs() / self.reach_towards(actual).max(f64::MIN_POSITIVE))
            .min(f64::MAX)
    }
}
