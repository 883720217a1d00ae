//! A stream's answer where the target is a number.

use std::fmt::{self, Display};

use core_data::text::number_beside;
use core_data::{Answers, Bounds};
use serde::Serialize;

/// A prediction and the range in which the value should fall: `lower <= prediction <= upper`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The single best guess.
    pub prediction: f64,
    /// The lower bound.
    pub lower: f64,
    /// The upper bound.
    pub upper: f64,
    /// The share of rows that such ranges cover in the long run.
    pub coverage: f64,
}

impl Estimate {
    pub(super) fn by_column(all: &[Option<Self>]) -> Answers {
        let each =
            |part: fn(Self) -> f64| all.iter().map(|one| one.map_or(f64::NAN, part)).collect();
        let mut answers = Answers::of_numbers(each(|one| one.prediction));
        let coverage = all.iter().flatten().next().map(|one| one.coverage);
        answers.bounds =
            Some(Bounds { lower: each(|one| one.lower), upper: each(|one| one.upper), coverage });
        answers
    }
}

impl Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [prediction, lower, upper] = [self.prediction, self.lower, self.upper]
            .map(|value| number_beside(value, self.upper - self.lower));
        write!(f, "{prediction}, from {lower} to {upper}")
    }
}
