//! Answering with a class.
//!
//! ```text
//! smoothed(class) = its votes + mass · its base rate
//! ln p(class)     = Σ weight · evidence, from ln smoothed, the curves' score and ln base rate
//! ```

use core_data::internal::numeric::{exp, ln};
use serde::{Deserialize, Serialize};

use super::{Ballot, Poll, total};

/// No smoothed probability is less.
const LEAST_PROBABILITY: f64 = 1e-6;

/// The votes that the classes get for their base rates alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Smoothing {
    /// How many cases each class had when it was chosen.
    pub(crate) counts: Vec<u64>,
    pub(crate) cases: u64,
    /// All those votes together, where the nearest case is at its usual distance.
    pub(crate) mass: f64,
    /// How fast they grow with that distance: far neighbours say less.
    pub(crate) growth: f64,
    pub(crate) usual_distance: f64,
}

impl Smoothing {
    #[inline]
    pub(crate) fn mass(&self, nearest: f64) -> f64 {
        const MOST_GROWTH: f64 = 9.0;
        let growth = self.growth * (nearest - self.usual_distance);
        if self.growth > 0.0 {
            self.mass * exp(growth.clamp(-MOST_GROWTH, MOST_GROWTH))
        } else {
            self.mass
        }
    }

    #[inline]
    pub(crate) fn rate(&self, class: usize) -> f64 {
        // In a loop over the classes, this division is done once.
        let each = 1.0 / (self.cases as f64 + 1.0);
        (self.counts.get(class).map_or(0.0, |&count| count as f64) + 0.5) * each
    }

    /// Whether the curves have seen a class.
    #[inline]
    pub(crate) fn knows(&self, class: usize) -> bool {
        self.counts.get(class).is_some_and(|&count| count > 0)
    }
}

/// What speaks for a class, or how much each of those things weighs.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) votes: f64,
    pub(crate) curves: f64,
    pub(crate) rate: f64,
}

/// Adds each class's votes.
#[inline]
pub(crate) fn tally(ballots: &[Ballot], votes: &mut [f64]) {
    ballots.iter().for_each(|ballot| votes[ballot.solution as u32 as usize] += ballot.vote);
}

#[inline]
fn normalise(shares: &mut [f64]) {
    let share = 1.0 / shares.iter().sum::<f64>();
    shares.iter_mut().for_each(|own| *own *= share);
}

impl Poll<'_> {
    /// Fills each class's probability, from zero, and gives the winner.
    #[inline]
    pub(crate) fn classify(&self, shares: &mut [f64]) -> u32 {
        let Some(smoothing) = &self.recipe.smoothing else { return self.plain_vote(shares) };
        self.smoothed(smoothing, shares);
        if let Some(weights) = self.recipe.evidence.filter(|_| !self.estimates.is_empty()) {
            self.revise(smoothing, weights, shares);
        }
        let rest = 1.0 - LEAST_PROBABILITY * shares.len() as f64;
        shares.iter_mut().for_each(|share| *share = LEAST_PROBABILITY + rest * *share);
        // A tie goes by name, since the classes' order may be that of the rows.
        let labels = self.target.labels();
        let beats = |next: usize, best: usize| {
            shares[next] > shares[best]
                || shares[next] == shares[best] && labels[next] < labels[best]
        };
        (1..shares.len()).fold(0, |best, next| if beats(next, best) { next } else { best }) as u32
    }

    /// Fills each class's share of the smoothed votes, from zero.
    #[inline]
    pub(crate) fn smoothed(&self, smoothing: &Smoothing, shares: &mut [f64]) {
        tally(self.ballots, shares);
        let mass = smoothing.mass(self.nearest);
        shares
            .iter_mut()
            .enumerate()
            .for_each(|(class, share)| *share += mass * smoothing.rate(class));
        normalise(shares);
    }

    /// A class that came after the curves keeps its share, and the others divide the rest anew.
    #[inline]
    fn revise(&self, smoothing: &Smoothing, weights: Evidence, shares: &mut [f64]) {
        let known = || (0..self.estimates.len()).filter(|&class| smoothing.knows(class));
        let (mut theirs, mut top, mut total) = (0.0, f64::MIN, 0.0);
        for class in known() {
            theirs += shares[class];
            shares[class] = weights.votes * ln(shares[class])
                + weights.curves * self.estimates[class]
                + weights.rate * ln(smoothing.rate(class));
            top = top.max(shares[class]);
        }
        for class in known() {
            shares[class] = exp(shares[class] - top);
            total += shares[class];
        }
        known().for_each(|class| shares[class] *= theirs / total);
    }

    /// The paper's vote. A tie goes to the class of the nearest tied neighbour.
    #[inline]
    fn plain_vote(&self, shares: &mut [f64]) -> u32 {
        tally(self.ballots, shares);
        let stronger =
            |best: usize, next: usize| if shares[next] > shares[best] { next } else { best };
        let classes = self.ballots.iter().map(|ballot| ballot.solution as u32 as usize);
        let (winner, total) = (classes.reduce(stronger).unwrap_or(0), total(self.ballots));
        shares.iter_mut().for_each(|share| *share /= total);
        winner as u32
    }
}
