//! Answering with a number.
//!
//! ```text
//! adjusted = the cases' mean + adjustment · (curves(query) − mean of curves(case))
//! answer   = trust · adjusted + (1 − trust) · curves(query)
//! ```

use serde::{Deserialize, Serialize};

use super::{Ballot, Poll, total};

/// How the curves revise the cases' mean.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Adjustment {
    /// The cases' share of the answer.
    pub(crate) trust: f64,
    /// How much of the difference that the curves see between a case and the query is added to the case.
    pub(crate) strength: f64,
    /// No answer leaves this range, unless a neighbour does.
    pub(crate) range: [f64; 2],
}

impl Adjustment {
    /// What the curves add to the trusted share of the cases' mean, given their estimates. It is
    /// linear, so it holds for each column too.
    #[inline]
    pub(crate) fn added(&self, query: f64, cases: f64) -> f64 {
        self.trust * self.strength * (query - cases) + (1.0 - self.trust) * query
    }
}

/// The weighted means of one or more ballots.
pub(crate) struct Means {
    pub(crate) solution: f64,
    pub(crate) estimate: f64,
    /// The least and the greatest solution that have a vote.
    pub(crate) range: [f64; 2],
}

impl Means {
    #[inline]
    pub(crate) fn of(ballots: &[Ballot]) -> Self {
        let share = 1.0 / total(ballots);
        let (mut mean, mut estimate, mut least, mut greatest) = (0.0, 0.0, f64::MAX, f64::MIN);
        for ballot in ballots.iter().filter(|ballot| ballot.vote != 0.0) {
            let Ballot { solution, vote, .. } = *ballot;
            mean += vote * share * solution;
            estimate += vote * share * ballot.estimate;
            least = if solution < least { solution } else { least };
            greatest = if solution > greatest { solution } else { greatest };
        }
        // Rounding must not move the mean of equal solutions.
        Self { solution: mean.max(least).min(greatest), estimate, range: [least, greatest] }
    }
}

impl Poll<'_> {
    #[inline]
    pub(crate) fn number(&self) -> f64 {
        let Means { solution, estimate, range: [least, greatest] } = Means::of(self.ballots);
        let (Some(adjustment), &[query]) = (&self.recipe.adjustment, self.estimates) else {
            return solution;
        };
        let [low, high] = adjustment.range;
        let revised = adjustment.trust * solution + adjustment.added(query, estimate);
        revised.max(low.min(least)).min(high.max(greatest))
    }
}
