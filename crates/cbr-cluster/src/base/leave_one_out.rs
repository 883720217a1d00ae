//! Choosing the number of neighbours and their votes by leave-one-out, where a case takes its
//! whole group out with it.

use core_data::internal::numeric::{argmin, random};
use core_data::metrics::Residuals;
use core_data::{Classification, Error, Field, Kind, Progress};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::{CaseBase, Scratch};
use crate::Votes;
use crate::groups::Groups;
use crate::reuse::{Ballot, Reuse};

const COUNTS: [usize; 8] = [1, 3, 5, 7, 11, 15, 21, 31];
const VOTES: [Votes; 3] = [Votes::InverseSquare, Votes::Inverse, Votes::Equal];
/// Where errors are rare, fewer trials than this choose by luck.
const MAX_TRIALS: usize = 20_000;
const ROUND: usize = 250;
/// No further round starts once the searches have computed this many terms. It is reached where
/// there are many cases and the boxes prune few, or where a group is large.
const MAX_TERMS: usize = 1_500_000_000;

/// The best count and votes, where not given. A tie goes to fewer neighbours, then steeper votes.
pub(super) fn choose_reuse(
    base: &CaseBase,
    groups: &Groups,
    (count, votes): (Option<usize>, Option<Votes>),
    seed: u64,
    progress: Progress<'_>,
) -> Result<(usize, Votes), Error> {
    let counts = if count.is_some() { count.as_slice() } else { &COUNTS };
    let votes = if votes.is_some() { votes.as_slice() } else { &VOTES };
    let choices: Vec<(usize, Votes)> =
        counts.iter().flat_map(|&count| votes.iter().map(move |&votes| (count, votes))).collect();
    let (cases, target) = (base.cases(), base.target());
    if choices.len() == 1 || cases.count() == 1 {
        return Ok(choices[0]);
    }
    let most = counts[counts.len() - 1].min(cases.count() - 1);
    let trial = |scratch: &mut Scratch, &slot: &usize| {
        let is_stranger = |other: usize| groups.of(other) != groups.of(slot);
        let filter = groups.are_joined().then_some(&is_stranger as &dyn Fn(usize) -> bool);
        scratch.aim(base.space(), |column| cases.cell(slot, column));
        let cost = base.index.search(base.ruler(), (most + 1, filter), scratch).cost;
        scratch.found.retain(|hit| hit.slot() != slot);
        let mut errors = vec![0.0; choices.len()];
        for (first, &rule) in votes.iter().enumerate() {
            let ballots = base.ballots(base.ruler(), rule, scratch);
            for (found, &count) in errors[first..].iter_mut().step_by(votes.len()).zip(counts) {
                let ballots = &ballots[..count.min(most).min(ballots.len())];
                *found = error(target, ballots, cases.solutions()[slot]);
            }
        }
        (cost, errors)
    };
    let mut random = random::seeded(seed);
    let mut slots = random::sample(cases.count(), MAX_TRIALS, &mut random);
    slots.shuffle(&mut random);
    let (mut errors, mut terms) = (vec![Residuals::default(); choices.len()], 0);
    for (round, slots) in slots.chunks(ROUND).enumerate() {
        progress((round * ROUND) as f64 / MAX_TRIALS as f64)?;
        let trials: Vec<_> = slots.par_iter().map_init(Scratch::default, trial).collect();
        for (cost, found) in trials {
            terms += cost * base.ruler().weights.len();
            errors.iter_mut().zip(found).for_each(|(errors, error)| errors.add(error, 0.0));
        }
        if terms > MAX_TERMS {
            break;
        }
    }
    let loss = if target.kind() == Kind::Number { Residuals::rmse } else { Residuals::mae };
    Ok(choices[argmin(&errors.iter().map(loss).collect::<Vec<_>>())])
}

/// The error of a number, or 1 for a wrong class.
fn error(target: &Field, ballots: &[Ballot], solution: f64) -> f64 {
    match target.kind() {
        _ if ballots.iter().all(|ballot| ballot.solution == solution) => 0.0,
        Kind::Number => f64::reuse(target, ballots) - solution,
        Kind::Category => {
            f64::from(f64::from(Classification::reuse(target, ballots).class()) != solution)
        }
    }
}
