//! What a target of numbers can be.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::text::number;

/// A pile has at least this many rows, and this share of them.
const MIN_PILE_ROWS: usize = 5;
const MIN_PILE_SHARE: f64 = 0.01;
/// The rows that must be expected one step beyond a value, and be absent, for it to be a limit.
const MIN_ABSENT_ROWS: usize = 10;
/// Among more distinct values than this, a pile must also stand out from the usual count.
const FEW_VALUES: usize = 20;

/// The least and the greatest value that a target can take. By default there is neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Support {
    /// The least value, if there is one.
    pub floor: Option<f64>,
    /// The greatest value, if there is one.
    pub ceiling: Option<f64>,
}

impl Support {
    /// The bounds that sorted values show: an end that rows pile up on, or else zero if no value
    /// crosses it. An end that the values merely did not pass is no bound.
    pub fn of_sorted(values: &[f64]) -> Self {
        let mut counts: Vec<usize> = values.chunk_by(|a, b| a == b).map(<[f64]>::len).collect();
        let distinct = counts.len();
        let ([least, .., greatest], [lowest, second, ..], [.., second_last, highest]) =
            (values, &counts[..], &counts[..])
        else {
            return Self::default();
        };
        let [lowest, second, second_last, highest] = [*lowest, *second, *second_last, *highest];
        let usual = *counts.select_nth_unstable(distinct / 2).1;
        let is_pile = |rows: usize, beside: usize| {
            // Counts that taper off would go on to `rows · rows / beside` at the next value.
            let ends_abruptly = distinct == 2 || rows * rows >= MIN_ABSENT_ROWS * beside;
            rows >= MIN_PILE_ROWS
                && rows as f64 >= MIN_PILE_SHARE * values.len() as f64
                && ends_abruptly
                && (distinct <= FEW_VALUES || rows >= 2 * usual)
        };
        let floor = is_pile(lowest, second).then_some(*least);
        let ceiling = is_pile(highest, second_last).then_some(*greatest);
        Self {
            floor: floor.or((*least >= 0.0).then_some(0.0)),
            ceiling: ceiling.or((*greatest <= 0.0).then_some(0.0)),
        }
    }

    /// The floor, or minus infinity.
    #[inline(always)]
    pub fn lowest(&self) -> f64 {
        self.floor.unwrap_or(f64::NEG_INFINITY)
    }

    /// The ceiling, or infinity.
    #[inline(always)]
    pub fn highest(&self) -> f64 {
        self.ceiling.unwrap_or(f64::INFINITY)
    }

    /// The nearest value within the bounds.
    #[inline(always)]
    pub fn clamp(&self, value: f64) -> f64 {
        let value = if value < self.lowest() { self.lowest() } else { value };
        if value > self.highest() { self.highest() } else { value }
    }

    /// Refuses bounds that leave no room between them.
    pub fn check(&self) -> Result<(), Error> {
        let allowed = "a floor and a higher ceiling";
        Error::check_parameter(self.lowest() < self.highest(), "bounds", self, allowed)
    }
}

impl Display for Support {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.floor.map(number), self.ceiling.map(number)) {
            (Some(floor), Some(ceiling)) => write!(f, "from {floor} to {ceiling}"),
            (Some(floor), None) => write!(f, "at least {floor}"),
            (None, Some(ceiling)) => write!(f, "at most {ceiling}"),
            (None, None) => f.write_str("any number"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::internal::numeric::{normal_quantile, sorted_known};

    /// The bounds of 1,000 normal values, each changed by `map`.
    fn bounds(map: impl Fn(f64) -> f64) -> [Option<f64>; 2] {
        let values = (1..=1000).map(|at| map(normal_quantile(f64::from(at) / 1001.0)));
        let Support { floor, ceiling } =
            Support::of_sorted(&sorted_known(&values.collect::<Vec<_>>()));
        [floor, ceiling]
    }

    #[test]
    fn a_sign_or_a_pile_is_a_bound() {
        assert_eq!(bounds(|z| 5.0 + z), [Some(0.0), None]);
        assert_eq!(bounds(|z| z - 5.0), [None, Some(0.0)]);
        assert_eq!(bounds(|z| (5.0 + z).min(7.0)), [Some(0.0), Some(7.0)]);
        assert_eq!(bounds(|z| (3.5 + z).round().clamp(1.0, 5.0)), [Some(0.0), Some(5.0)]);
        assert_eq!(bounds(|z| (3.0 + 1.3 * z).round().clamp(1.0, 5.0)), [Some(1.0), Some(5.0)]);
        assert_eq!(bounds(|z| f64::from(z > 2.0)), [Some(0.0), Some(1.0)]);
    }

    #[test]
    fn an_end_that_was_merely_not_passed_is_no_bound() {
        assert_eq!(bounds(|z| z), [None, None]);
        assert_eq!(bounds(|z| (0.7 * z).round()), [None, None]);
        assert_eq!(bounds(|_| 3.0), [None, None]);
        let copies: Vec<f64> = (0..1000).map(|at| f64::from(at / 20 - 25)).collect();
        assert_eq!(Support::of_sorted(&copies), Support::default());
    }
}
