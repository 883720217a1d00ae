//! A regression's answer to one row.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::text::number_beside;
use crate::{Answers, Bounds};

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

    /// The same, marked as extrapolated or not.
    #[doc(hidden)]
    #[must_use]
    pub fn marked(self, extrapolated: bool) -> Self {
        Self { extrapolated, ..self }
    }

    /// Many rows' answers, without their marks.
    #[doc(hidden)]
    pub fn by_column(all: &[Self], coverage: Option<f64>) -> Answers {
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
