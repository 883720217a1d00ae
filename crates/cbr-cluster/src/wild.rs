//! Telling wild numbers, such as a typing error or 999999 for "unknown", from a long tail.
//!
//! A few values are wild if a void parts them from the rest that is several times as wide as all
//! the rest together. A long tail has no such void.

use core_data::internal::numeric::{ln, sorted_known};
use core_data::scaling::Summary;
use serde::{Deserialize, Serialize};

use crate::cases::Cases;

/// The void beyond which a value is wild, in widths of the other values.
const VOID: f64 = 4.0;
/// At most this share of a column is wild at each end.
const MOST: f64 = 0.1;
/// More than this share of the solutions are a rare kind of case, and no error, unless the void is vast.
const MOST_SOLUTIONS: f64 = 0.005;
const VAST_VOID: f64 = 1000.0;
/// Fewer values say too little about their range.
const MIN_VALUES: usize = 20;
/// The range is found on about this many values.
const SAMPLE: usize = 20_000;
/// Cases are a kind if chance would bring them this close in some column less often than this.
const CHANCE: f64 = 1e-3;

/// The range of the values that are not wild.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Tame {
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Tame {
    /// Of an input's cells, unless they are few or nearly all equal.
    pub(crate) fn of_input(cells: &[f64]) -> Option<Self> {
        Self::of(cells, |_| VOID)
    }

    /// Likewise, of the solutions.
    pub(crate) fn of_solutions(cells: &[f64]) -> Option<Self> {
        let few = (MOST_SOLUTIONS * cells.len().min(SAMPLE) as f64).max(2.0);
        Self::of(cells, |wild| if wild as f64 <= few { VOID } else { VAST_VOID })
    }

    /// `void` gives the void that it takes to make so many values wild.
    fn of(cells: &[f64], void: impl Fn(usize) -> f64) -> Option<Self> {
        let step = cells.len().div_ceil(SAMPLE).max(1);
        let mut sorted = sorted_known(&cells.iter().step_by(step).copied().collect::<Vec<_>>());
        let (count, middle) = (sorted.len(), *sorted.get(sorted.len() / 2)?);
        // In a column that is mostly zeros, the others alone show what is usual.
        let telling = sorted.iter().filter(|&&value| value != middle).count();
        let most = ((MOST * count as f64) as usize).min(telling / 5);
        let mut end = || {
            sorted.reverse();
            let is_apart = |&wild: &usize| {
                let width = (sorted[wild] - sorted[count - 1 - most]).abs();
                width > 0.0 && (sorted[wild - 1] - sorted[wild]).abs() > void(wild) * width
            };
            sorted[(1..=most).rev().find(is_apart).unwrap_or(0)]
        };
        let (high, low) = (end(), end());
        (count >= MIN_VALUES && most > 0 && low < high).then_some(Self { low, high })
    }

    #[inline]
    pub(crate) fn excludes(self, value: f64) -> bool {
        let void = VOID * (self.high - self.low);
        value < self.low - void || value > self.high + void
    }

    /// Whether the cases with wild solutions are a kind of their own, and so no errors: they lie
    /// closer together in one of so many columns than chance would put them.
    pub(crate) fn excludes_a_kind(self, cases: &Cases, width: usize) -> bool {
        let wild: Vec<usize> =
            cases.slots().filter(|&slot| self.excludes(cases.solution(slot))).collect();
        let are_close = |column: usize| {
            let cell = |slot: usize| cases.cell(slot, column).min(f64::MAX);
            let own = Summary::of(&Vec::from_iter(wild.iter().map(|&slot| cell(slot))));
            let among =
                cases.spread(SAMPLE).filter(|&slot| (own.min..=own.max).contains(&cell(slot)));
            let share = (among.count() + 1) as f64 / cases.spread(SAMPLE).count() as f64;
            ln((width * wild.len()) as f64) + (wild.len() - 1) as f64 * ln(share) < ln(CHANCE)
        };
        wild.len() > 2 && (0..width).any(are_close)
    }

    /// The value itself or, if it is wild, the nearer end of the range.
    pub(crate) fn nearest(self, value: f64) -> f64 {
        if self.excludes(value) { value.min(self.high).max(self.low) } else { value }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wild(of: fn(&[f64]) -> Option<Tame>, values: impl IntoIterator<Item = f64>) -> usize {
        let values: Vec<f64> = values.into_iter().collect();
        of(&values).map_or(0, |tame| values.iter().filter(|&&value| tame.excludes(value)).count())
    }

    #[test]
    fn values_beyond_a_void_are_wild_and_long_tails_are_not() {
        let with = |more: &[f64]| [&Vec::from_iter((0..1000).map(f64::from)), more].concat();
        for of in [Tame::of_input, Tame::of_solutions] {
            assert_eq!(wild(of, with(&[-9999.0, 1e5, 1e9])), 3);
            assert_eq!(wild(of, with(&[1e9; 50])), 50);
            assert_eq!(wild(of, (1..1000).map(|rank| 1.0 / f64::from(rank))), 0);
            assert_eq!(wild(of, [0.0; 1000].into_iter().chain([0.01, 1.0, 5.0, 80.0])), 0);
        }
        let rare_kind = with(&[5e4; 15]);
        assert_eq!(
            [Tame::of_input, Tame::of_solutions].map(|of| wild(of, rare_kind.clone())),
            [15, 0]
        );
    }
}
