//! What a model says of one row.

use std::fmt::{self, Display};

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
    /// Whether the row has a number outside the training range, or a category that training did
    /// not see. No coverage is promised for such a row.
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
        answers.extrapolated = Some(all.iter().map(|one| one.extrapolated).collect());
        answers
    }
}

impl Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [prediction, lower, upper] = [self.prediction, self.lower, self.upper]
            .map(|value| number_beside(value, self.width()));
        write!(f, "{prediction}, from {lower} to {upper}")?;
        f.write_str(if self.extrapolated { " (outside the training range)" } else { "" })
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
    /// The interval that reaches `stretch` times as far.
    #[inline]
    pub(crate) fn interval(self, stretch: f64, extrapolated: bool) -> Interval {
        let Self { centre, below, above } = self;
        let (lower, upper) = (centre - stretch * below, centre + stretch * above);
        Interval { prediction: centre, lower, upper, extrapolated }
    }

    /// The least stretch at which the interval holds `actual`.
    pub(crate) fn stretch_to(self, actual: f64) -> f64 {
        let reach = if actual < self.centre { self.below } else { self.above };
        ((actual - self.centre).abs() / reach.max(f64::MIN_POSITIVE)).min(f64::MAX)
    }
}
