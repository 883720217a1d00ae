//! Leave-one-out: finding the neighbours of a case among those outside its group.

use core_data::internal::numeric::random;
use core_data::{Error, Kind, Progress};
use rayon::prelude::*;

use super::{CaseBase, Scratch};
use crate::curves::{Rehearsal, Sample};
use crate::groups::Groups;
use crate::reuse::Ballot;
use crate::tuning::Trial;

const MAX_TRIALS: usize = 8000;
/// Many classes make each trial dearer to judge, and get fewer.
const MAX_SCORES: usize = 500_000;
const ROUND: usize = 250;
/// No further round starts once the searches have computed this many terms. It is reached where
/// there are many cases and the boxes prune few, or where a group is large.
const MAX_TERMS: usize = 1_000_000_000;
/// A larger group is passed over by a filter, which is slower than finding and dropping it.
const SMALL_GROUP: usize = 7;
/// Of more ballots at the last distance, an even sample stands for all.
const MAX_EQUALS: usize = 128;

/// What the trials share.
pub(super) struct Examiner<'a> {
    pub(super) base: &'a CaseBase,
    pub(super) groups: &'a Groups,
    pub(super) sample: &'a Sample,
    pub(super) rehearsal: Option<&'a Rehearsal>,
    /// How many neighbours to find.
    pub(super) count: usize,
}

impl Examiner<'_> {
    /// Tries random cases of the sample.
    pub(super) fn trials(&self, seed: u64, progress: Progress<'_>) -> Result<Vec<Trial>, Error> {
        let mut cases = random::permutation(self.sample.slots.len(), &mut random::seeded(seed));
        let size = self.base.target().labels().len().max(self.count / 4).max(1);
        cases.truncate(MAX_TRIALS.min(MAX_SCORES.div_ceil(size)));
        let (mut trials, mut terms) = (Vec::new(), 0);
        for round in cases.chunks(ROUND) {
            progress(trials.len() as f64 / cases.len() as f64)?;
            let found = round
                .par_iter()
                .map_init(Scratch::default, |scratch, &case| self.trial(case, scratch));
            for (cost, trial) in found.collect::<Vec<_>>() {
                terms += cost * self.base.ruler.weights.len();
                trials.extend((!trial.ballots.is_empty()).then_some(trial));
            }
            if terms > MAX_TERMS {
                break;
            }
        }
        Ok(trials)
    }

    /// The cost and the trial of the case at a position in the sample.
    fn trial(&self, case: usize, scratch: &mut Scratch) -> (usize, Trial) {
        let Self { base, groups, sample, .. } = *self;
        let (slot, fold) = (sample.slots[case], sample.folds[case]);
        let is_stranger = |other: usize| groups.of(other) != groups.of(slot);
        let (extra, filter) = match groups.size(slot) {
            small @ ..=SMALL_GROUP => (small, None),
            _ => (0, Some(&is_stranger as &dyn Fn(usize) -> bool)),
        };
        scratch.aim(&base.space, |column| base.cases().cell(slot, column));
        let cost = base.find(&base.ruler, (self.count.saturating_add(extra), filter), scratch).cost;
        let mut ballots = std::mem::take(&mut scratch.ballots);
        let is_listed =
            ballots.iter().any(|ballot| ballot.slot as usize == slot && ballot.cases == 1.0);
        ballots.retain(|ballot| ballot.cases > 1.0 || is_stranger(ballot.slot as usize));
        thin(&mut ballots);
        if !is_listed
            && filter.is_none()
            && ballots.iter().any(|ballot| ballot.cases > 1.0 && ballot.sum == 0.0)
        {
            // The case is one of many identical ones that vote together, so its vote is taken back.
            ballots.insert(0, Ballot { cases: -1.0, ..base.ballot(slot, 0.0) });
        }
        let mut estimates = Vec::new();
        if let Some(rehearsal) = self.rehearsal {
            let outputs = base.target().labels().len().max(1);
            estimates.extend((0..outputs).map(|output| rehearsal.estimate(fold, case, output)));
            for ballot in ballots.iter_mut().filter(|_| base.has_target(Kind::Number)) {
                let position = sample.position(ballot.slot as usize);
                ballot.estimate =
                    position.map_or(ballot.estimate, |at| rehearsal.estimate(fold, at, 0));
            }
        }
        (cost, Trial { solution: base.cases().solution(slot), estimates, ballots })
    }
}

fn thin(ballots: &mut Vec<Ballot>) {
    let last = ballots.last().map_or(0.0, |ballot| ballot.sum);
    let first = ballots.partition_point(|ballot| ballot.sum < last);
    let step = (ballots.len() - first) / MAX_EQUALS;
    if step > 1 {
        let (single, joint): (Vec<_>, Vec<_>) =
            ballots.drain(first..).partition(|ballot| ballot.cases == 1.0);
        ballots.extend(
            single.into_iter().step_by(step).map(|ballot| Ballot { cases: step as f64, ..ballot }),
        );
        ballots.extend(joint);
        ballots.shrink_to_fit();
    }
}
