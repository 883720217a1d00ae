//! Choosing how to reuse cases, from trials in which each case is answered from the others.

mod classes;
mod numbers;

use std::collections::BTreeMap;

use core_data::{Error, Progress};

pub(crate) use self::classes::tune_classes;
pub(crate) use self::numbers::tune_numbers;

use crate::Votes;
use crate::reuse::{Ballot, cast};
use crate::space::Ruler;
use crate::wild::Tame;

/// Most of these fill the registers of a search.
pub(crate) const COUNTS: [usize; 8] = [1, 3, 5, 8, 13, 25, 60, 115];
pub(crate) const VOTES: [Votes; 6] = [
    Votes::Exponential,
    Votes::Steep,
    Votes::Gentle,
    Votes::InverseSquare,
    Votes::Inverse,
    Votes::Equal,
];
/// Each neighbour must gain this share of the loss, since it makes answers slower, and harder to read.
const TOLL: f64 = 1e-4;

/// A case, with the nearest of those outside its group.
pub(crate) struct Trial {
    pub(crate) solution: f64,
    /// By curves that were fitted without it: none if there are no curves.
    pub(crate) estimates: Vec<f64>,
    /// One or more, nearest first.
    pub(crate) ballots: Vec<Ballot>,
}

/// The trials, and what may be chosen.
pub(crate) struct Tuning<'a> {
    pub(crate) trials: Vec<Trial>,
    /// In rising order.
    pub(crate) counts: &'a [usize],
    pub(crate) votes: &'a [Votes],
    pub(crate) ruler: &'a Ruler,
    pub(crate) tame: Option<Tame>,
}

/// How many cases answer, and how much each counts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Neighbourhood {
    pub(crate) count: usize,
    pub(crate) votes: Votes,
}

/// A position on each ladder of choices: the votes, the count, and two of a task's own.
type Rungs = [usize; 4];

impl Tuning<'_> {
    /// Shows each trial with the ballots that vote in it.
    fn poll(
        &mut self,
        Neighbourhood { count, votes }: Neighbourhood,
        mut visit: impl FnMut(&Trial, &[Ballot]),
    ) {
        for trial in &mut self.trials {
            let voters = cast(&mut trial.ballots, count, votes, self.ruler, self.tame);
            visit(trial, &trial.ballots[..voters]);
        }
    }

    /// The choice of least loss that moves along one ladder at a time can reach. A task's own two
    /// ladders have these `lengths`, and start at `own`. `judge` gives a loss and what goes with it.
    fn climb<T: Clone>(
        &mut self,
        (lengths, own): ([usize; 2], [usize; 2]),
        mut judge: impl FnMut(&mut Self, Neighbourhood, [usize; 2]) -> (f64, T),
        progress: Progress<'_>,
    ) -> Result<(Neighbourhood, T), Error> {
        const SWEEPS: usize = 2;
        let (counts, votes) = (self.counts, self.votes);
        let lengths = [votes.len(), counts.len(), lengths[0], lengths[1]];
        let neighbourhood =
            |rungs: Rungs| Neighbourhood { votes: votes[rungs[0]], count: counts[rungs[1]] };
        let mut judged = BTreeMap::<Rungs, (f64, T)>::new();
        let mut loss = |rungs: Rungs| {
            let judge = || judge(self, neighbourhood(rungs), [rungs[2], rungs[3]]);
            judged.entry(rungs).or_insert_with(judge).0 * (1.0 + TOLL * counts[rungs[1]] as f64)
        };
        let mut best = [0, counts.len().saturating_sub(3), own[0], own[1]];
        for step in 0..SWEEPS * lengths.len() {
            progress(step as f64 / (SWEEPS * lengths.len()) as f64)?;
            let (ladder, mut least) = (step % lengths.len(), loss(best));
            let start = best[ladder];
            for rungs in
                [Vec::from_iter((0..start).rev()), Vec::from_iter(start + 1..lengths[ladder])]
            {
                for rung in rungs {
                    let mut next = best;
                    next[ladder] = rung;
                    match loss(next) {
                        less if less < least => (best, least) = (next, less),
                        // The votes have no order, so all are tried.
                        _ if ladder == 0 => {}
                        _ => break,
                    }
                }
            }
        }
        Ok((neighbourhood(best), judged[&best].1.clone()))
    }
}
