//! How much say each neighbour has.

use core_data::internal::numeric::exp;

use crate::Votes;
use crate::space::Ruler;
use crate::wild::Tame;

/// Keeps the vote of a case at distance 0 finite.
const MIN_DISTANCE: f64 = 1e-9;
/// Wild solutions count where so many neighbours have them, with most of the votes.
const WITNESSES: f64 = 3.0;

/// The say of one case, or of several identical ones, in an answer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ballot {
    /// The case, or one of them.
    pub(crate) slot: u32,
    /// The sum of terms to the query.
    pub(crate) sum: f32,
    pub(crate) cases: f64,
    /// A class's code, or the mean of their numbers.
    pub(crate) solution: f64,
    /// The curves' estimate of that number, if there is one.
    pub(crate) estimate: f64,
    /// Their weight together, where the nearest neighbour's is 1.
    pub(crate) vote: f64,
}

impl Votes {
    /// The vote of a case whose sum of terms is `sum`, where that of the `nearest` is 1.
    #[inline]
    fn at(self, ruler: &Ruler, sum: f32, nearest: f32) -> f64 {
        let closeness =
            || (ruler.length(nearest) + MIN_DISTANCE) / (ruler.length(sum) + MIN_DISTANCE);
        let fading = |rate: f64| exp(-rate * ruler.reported_sum(sum - nearest));
        match self {
            Self::Equal => 1.0,
            Self::Inverse => closeness(),
            Self::InverseSquare => closeness() * closeness(),
            Self::Gentle => fading(0.5),
            Self::Exponential => fading(1.0),
            Self::Steep => fading(2.0),
        }
    }
}

/// Gives votes to the first `count` cases of some ballots, which come nearest first. All that are as
/// near as the last of those share the places that are left. Gives the number of ballots that vote.
#[inline]
pub(crate) fn cast(
    ballots: &mut [Ballot],
    count: usize,
    votes: Votes,
    ruler: &Ruler,
    tame: Option<Tame>,
) -> usize {
    let nearest = ballots.first().map_or(0.0, |ballot| ballot.sum);
    let (mut places, mut voters) = (count as f64, 0);
    for equals in ballots.chunk_by_mut(|a, b| a.sum == b.sum) {
        let cases: f64 = equals.iter().map(|ballot| ballot.cases).sum();
        let share = if cases > places { places / cases } else { 1.0 };
        let vote = share * votes.at(ruler, equals[0].sum, nearest);
        equals.iter_mut().for_each(|ballot| ballot.vote = vote * ballot.cases);
        (places, voters) = (places - cases, voters + equals.len());
        if places <= 0.0 {
            break;
        }
    }
    if let Some(tame) =
        tame.filter(|tame| ballots[..voters].iter().any(|ballot| tame.excludes(ballot.solution)))
    {
        set_aside(&mut ballots[..voters], tame);
    }
    voters
}

/// Takes the vote from wild solutions, unless they are the rule here.
#[cold]
fn set_aside(ballots: &mut [Ballot], tame: Tame) {
    let is_wild = |ballot: &Ballot| tame.excludes(ballot.solution);
    let sum = |wild: bool, part: fn(&Ballot) -> f64| -> f64 {
        ballots.iter().filter(|ballot| is_wild(ballot) == wild).map(part).sum()
    };
    let [wild_votes, tame_votes] = [true, false].map(|wild| sum(wild, |ballot| ballot.vote));
    let are_the_rule = sum(true, |ballot| ballot.cases) >= WITNESSES && wild_votes > tame_votes;
    if !are_the_rule && tame_votes.is_normal() {
        ballots.iter_mut().filter(|ballot| is_wild(ballot)).for_each(|ballot| ballot.vote = 0.0);
    }
}

#[inline]
pub(crate) fn total(ballots: &[Ballot]) -> f64 {
    ballots.iter().map(|ballot| ballot.vote).sum()
}
