//! From the neighbours' solutions to an answer.

use std::fmt::Debug;

use core_data::{Classification, Field, Kind, Probabilities, Task, text};
use serde::Serialize;

use crate::Votes;

/// Keeps the vote of a case at distance 0 finite.
const MIN_DISTANCE: f64 = 1e-9;

/// One neighbour's say in an answer.
#[derive(Clone, Copy, Debug)]
pub struct Ballot {
    /// A number, or a class's code.
    pub(crate) solution: f64,
    /// Its weight, where the nearest neighbour's is 1.
    pub(crate) vote: f64,
}

impl Votes {
    /// The vote at `distance`, where the vote at `nearest` is 1.
    #[inline]
    pub(crate) fn at(self, distance: f64, nearest: f64) -> f64 {
        let closeness = || (nearest + MIN_DISTANCE) / (distance + MIN_DISTANCE);
        match self {
            Self::Equal => 1.0,
            Self::Inverse => closeness(),
            Self::InverseSquare => closeness() * closeness(),
        }
    }
}

#[inline]
pub(crate) fn total(ballots: &[Ballot]) -> f64 {
    ballots.iter().map(|ballot| ballot.vote).sum()
}

/// Fills each class's share of the votes, from zero, and gives the winner. A tied vote goes to the
/// class of the nearest tied neighbour.
#[inline]
pub(crate) fn vote(ballots: &[Ballot], shares: &mut [f64]) -> u32 {
    let class = |ballot: &Ballot| ballot.solution as u32 as usize;
    ballots.iter().for_each(|ballot| shares[class(ballot)] += ballot.vote);
    let stronger = |best: usize, next: usize| if shares[next] > shares[best] { next } else { best };
    let winner = ballots.iter().map(class).reduce(stronger).unwrap_or(0);
    let total = total(ballots);
    shares.iter_mut().for_each(|share| *share /= total);
    winner as u32
}

/// What a model answers with: a [`Classification`], or an `f64` for a regression.
pub trait Solution: Reuse + Clone + Debug + PartialEq + Send + Sync + Serialize + 'static {}

impl Solution for Classification {}
impl Solution for f64 {}

/// The workings of a [`Solution`], which other crates cannot name.
pub trait Reuse {
    /// The kind of the model's files.
    const KIND: &'static str;
    /// The kind of the target column.
    const TARGET: Kind;
    /// The same, as a task.
    const TASK: Task;

    /// The answer of one or more neighbours, given nearest first.
    fn reuse(target: &Field, ballots: &[Ballot]) -> Self;

    /// The answer as a person reads it, where the neighbours' solutions span `spread`.
    fn describe(&self, spread: f64) -> String;
}

impl Reuse for Classification {
    const KIND: &'static str = "cbr";
    const TARGET: Kind = Kind::Category;
    const TASK: Task = Task::Classify;

    #[inline]
    fn reuse(target: &Field, ballots: &[Ballot]) -> Self {
        let mut probabilities = Probabilities::from_elem(0.0, target.labels().len());
        Self::new(target.labels(), vote(ballots, &mut probabilities), probabilities)
    }

    fn describe(&self, _: f64) -> String {
        self.to_string()
    }
}

impl Reuse for f64 {
    const KIND: &'static str = "cbr/regression";
    const TARGET: Kind = Kind::Number;
    const TASK: Task = Task::Regress;

    #[inline]
    fn reuse(_: &Field, ballots: &[Ballot]) -> Self {
        let share = 1.0 / total(ballots);
        let (mut mean, mut least, mut greatest) = (0.0, f64::MAX, f64::MIN);
        for &Ballot { solution, vote } in ballots {
            mean += vote * share * solution;
            least = if solution < least { solution } else { least };
            greatest = if solution > greatest { solution } else { greatest };
        }
        // Rounding must not move the mean of equal solutions.
        mean.max(least).min(greatest)
    }

    fn describe(&self, spread: f64) -> String {
        // Neighbours that agree give one of the user's own cells.
        if spread > 0.0 { text::number_beside(*self, spread) } else { text::exact(*self) }
    }
}
