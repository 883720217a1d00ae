//! A search over orders of the nodes, in which each node picks its parents among those before it.
//! This is BOSS (Andrews and others, 2023), with sideways moves. Moving one node can turn many edges
//! at once, so it escapes the traps of changing one edge at a time.

use core_data::internal::numeric::random::{Random, permutation};
use core_data::{DataError, Progress};
use foldhash::HashMap;
use rand::RngExt;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::{MIN_GAIN, Rules, strongest_edges};

/// Each round gives every node so many more candidates for parents: those that gain most beside the
/// parents that it has by then (Friedman, Nachman and Pe'er, 1999).
const ROUNDS: [Round; 3] = [
    Round { candidates: 6, loose_sweeps: 0 },
    Round { candidates: 4, loose_sweeps: 15 },
    Round { candidates: 4, loose_sweeps: 0 },
];
/// In nats, what a move may lose in the first loose sweep. It falls to nothing by the last.
const SLACK: f64 = 6.0;
/// A round ends after so many sweeps in a row without a gain, or so many in all.
const PATIENCE: usize = 6;
const MAX_SWEEPS: usize = 60;
const TIDYING_SWEEPS: usize = 3;
/// A sideways move loses at most this.
const LEVEL: f64 = 1e-6;

struct Round {
    candidates: usize,
    loose_sweeps: usize,
}

type Parents = SmallVec<[usize; 8]>;

/// What each of some candidates would add to the score of a child that has these parents.
pub(super) type Gains<'a> = &'a (dyn Fn(usize, &[usize], &[usize]) -> Vec<f64> + Sync);

/// The sets of parents that one child has been tried with, as a tree of greedy additions.
struct Choices<'a> {
    child: usize,
    /// It only grows.
    candidates: Vec<usize>,
    rules: &'a Rules,
    gains: Gains<'a>,
    /// The first has only the required parents.
    sets: Vec<Set>,
    positions: HashMap<Parents, usize>,
}

struct Set {
    parents: Parents,
    /// How many of the candidates it has been tried with.
    tried: usize,
    /// Those that gain, the best first.
    additions: Vec<Step>,
    /// The best removal, if one gains.
    removal: Option<Option<Step>>,
}

#[derive(Clone, Copy)]
struct Step {
    parent: usize,
    gain: f64,
    /// The set that it leads to, once it has been taken.
    to: Option<usize>,
}

/// Each node's parents: the required ones, and others that it `allows`. The search starts from `order`,
/// which has every required parent before its child.
pub(super) fn search(
    gains: Gains<'_>,
    allows: impl Fn(usize, usize) -> bool + Sync,
    rules: &Rules,
    order: Vec<usize>,
    random: &mut Random,
    progress: Progress<'_>,
) -> Result<Vec<Vec<usize>>, DataError> {
    let nodes = order.len();
    let choices = (0..nodes).map(|child| {
        let (candidates, sets, positions) = Default::default();
        let mut choices = Choices { child, candidates, rules, gains, sets, positions };
        choices.position(rules.required[child].iter().copied().collect());
        choices
    });
    let is_candidate = vec![vec![false; nodes]; nodes];
    let mut search =
        Search { choices: choices.collect(), is_candidate, ranks: vec![0; nodes], order, rules };
    search.rank();
    for (done, Round { candidates, loose_sweeps }) in ROUNDS.into_iter().enumerate() {
        progress(done as f64 / ROUNDS.len() as f64)?;
        let beside = |(child, parents): (usize, Vec<usize>)| {
            let is_new =
                |&parent: &usize| allows(parent, child) && !search.is_candidate[child][parent];
            let new: Vec<usize> = (0..nodes).filter(is_new).collect();
            new.iter().copied().zip(gains(child, &parents, &new)).collect()
        };
        let parents = Search::parents(&mut search.choices, &search.ranks);
        let ranked = parents.into_par_iter().enumerate().map(beside).collect();
        for (parent, child) in strongest_edges(ranked, candidates) {
            if allows(parent, child)
                && !std::mem::replace(&mut search.is_candidate[child][parent], true)
            {
                search.choices[child].candidates.push(parent);
            }
        }
        search.settle(loose_sweeps, random);
    }
    // Where the rows cannot tell which way an edge goes, it follows the columns, as causes often do.
    for node in (0..TIDYING_SWEEPS).flat_map(|_| (0..nodes).rev()) {
        search.move_to_best(node, 0.0, None);
    }
    Ok(Search::parents(&mut search.choices, &search.ranks))
}

struct Search<'a> {
    choices: Vec<Choices<'a>>,
    /// By child, and then parent.
    is_candidate: Vec<Vec<bool>>,
    order: Vec<usize>,
    /// Each node's place in the order.
    ranks: Vec<usize>,
    rules: &'a Rules,
}

impl Search<'_> {
    fn parents(choices: &mut [Choices<'_>], ranks: &[usize]) -> Vec<Vec<usize>> {
        let parents = choices.par_iter_mut().zip(ranks).map(|(choices, &rank)| {
            let (set, _) = choices.best(|parent| ranks[parent] < rank);
            choices.sets[set].parents.to_vec()
        });
        parents.collect()
    }

    fn settle(&mut self, loose_sweeps: usize, random: &mut Random) {
        let mut idle = 0;
        for sweep in 0..MAX_SWEEPS {
            let slack =
                SLACK * loose_sweeps.saturating_sub(sweep) as f64 / loose_sweeps.max(1) as f64;
            let nodes = permutation(self.order.len(), random).into_iter();
            let gained = nodes
                .fold(false, |gained, node| self.move_to_best(node, slack, Some(random)) | gained);
            idle = if gained || slack > 0.0 { 0 } else { idle + 1 };
            if idle == PATIENCE {
                break;
            }
        }
    }

    fn rank(&mut self) {
        self.order.iter().enumerate().for_each(|(rank, &node)| self.ranks[node] = rank);
    }

    /// Moves a node to its best place, or to one as good but for `slack`: a random one, or that which is most in
    /// the columns' order. Returns whether that gained.
    fn move_to_best(&mut self, node: usize, slack: f64, random: Option<&mut Random>) -> bool {
        let Self { choices, is_candidate, order, ranks, rules } = self;
        let place = ranks[node];
        order.remove(place);
        let first = order.iter().rposition(|other| rules.required[node].contains(other));
        let first = first.map_or(0, |at| at + 1);
        let last = order.iter().position(|&other| rules.required[other].contains(&node));

        // The score with the node at each place, but for a constant.
        let (mut own, mut of_others) = (choices[node].best(|_| false).1, 0.0);
        let mut totals = vec![own];
        for &passed in &order[..last.unwrap_or(order.len())] {
            if is_candidate[node][passed] {
                own = choices[node].best(|parent| ranks[parent] <= ranks[passed]).1;
            }
            if is_candidate[passed][node] {
                let is_before = |parent: usize| ranks[parent] < ranks[passed];
                of_others += choices[passed].best(|parent| parent != node && is_before(parent)).1
                    - choices[passed].best(|parent| parent == node || is_before(parent)).1;
            }
            totals.push(own + of_others);
        }
        let best = totals[first..].iter().copied().fold(f64::MIN, f64::max);
        let gains = best > totals[place] + MIN_GAIN;
        let least = (if gains { best } else { totals[place] } - LEVEL).min(best - slack);
        let places: Vec<usize> = (first..totals.len()).filter(|&at| totals[at] >= least).collect();
        let disorder =
            |&at: &usize| order[..at].iter().map(|&other| other.cmp(&node) as i32).sum::<i32>();
        let chosen = match random {
            Some(random) => Some(places[random.random_range(0..places.len())]),
            None => places.iter().copied().min_by_key(disorder),
        };
        order.insert(chosen.unwrap_or(place), node);
        self.rank();
        gains
    }
}

impl Choices<'_> {
    /// Adds the best allowed parent while that gains, and then removes likewise. Returns the set, and
    /// its gain over the first.
    fn best(&mut self, is_allowed: impl Fn(usize) -> bool) -> (usize, f64) {
        let (mut set, mut total) = (0, 0.0);
        loop {
            if self.sets[set].tried < self.candidates.len() {
                self.try_additions(set);
            }
            let mut additions = std::mem::take(&mut self.sets[set].additions);
            let step = additions.iter_mut().find(|step| is_allowed(step.parent));
            let next = step.map(|step| self.take(set, step));
            self.sets[set].additions = additions;
            let Some((next, gain)) = next else { break };
            (set, total) = (next, total + gain);
        }
        loop {
            let mut removal = self.sets[set].removal.unwrap_or_else(|| self.removal(set));
            let next = removal.as_mut().map(|step| self.take(set, step));
            self.sets[set].removal = Some(removal);
            let Some((next, gain)) = next else { return (set, total) };
            (set, total) = (next, total + gain);
        }
    }

    fn take(&mut self, from: usize, step: &mut Step) -> (usize, f64) {
        let to = step.to.unwrap_or_else(|| {
            let mut parents = self.sets[from].parents.clone();
            match parents.binary_search(&step.parent) {
                Ok(at) => drop(parents.remove(at)),
                Err(at) => parents.insert(at, step.parent),
            }
            self.position(parents)
        });
        (*step.to.insert(to), step.gain)
    }

    fn position(&mut self, parents: Parents) -> usize {
        *self.positions.entry(parents).or_insert_with_key(|parents| {
            self.sets.push(Set {
                parents: parents.clone(),
                tried: 0,
                additions: Vec::new(),
                removal: None,
            });
            self.sets.len() - 1
        })
    }

    fn try_additions(&mut self, set: usize) {
        let Set { parents, tried, additions, .. } = &mut self.sets[set];
        let new = self.candidates[std::mem::replace(tried, self.candidates.len())..].iter();
        let new: Vec<usize> =
            new.filter(|candidate| !parents.contains(candidate)).copied().collect();
        if parents.len() < self.rules.max_parents && !new.is_empty() {
            let gains = (self.gains)(self.child, parents, &new);
            let steps =
                new.into_iter().zip(gains).map(|(parent, gain)| Step { parent, gain, to: None });
            additions.extend(steps.filter(|step| step.gain > MIN_GAIN));
            additions.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        }
    }

    fn removal(&self, set: usize) -> Option<Step> {
        let parents = &self.sets[set].parents;
        // A lone parent was added for its gain.
        let is_free =
            |one: &&usize| parents.len() > 1 && !self.rules.required[self.child].contains(one);
        let free = parents.iter().filter(is_free);
        let steps = free.map(|&parent| {
            let others: Parents = parents.iter().copied().filter(|&one| one != parent).collect();
            Step { parent, gain: -(self.gains)(self.child, &others, &[parent])[0], to: None }
        });
        let gaining = steps.filter(|step| step.gain > MIN_GAIN && step.gain.is_finite());
        gaining.max_by(|a, b| a.gain.total_cmp(&b.gain))
    }
}
