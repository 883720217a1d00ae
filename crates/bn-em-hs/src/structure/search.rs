//! Hill climbing over additions, removals and reversals of edges. On a wide table each node chooses
//! among the columns most related to it (the sparse candidates of Friedman, Nachman and Pe'er, 1999).

use std::collections::{BTreeMap, BTreeSet};

use core_data::{DataError, Progress};
use rayon::prelude::*;

use super::score::{Scorer, Scores, Set};
use crate::network::graph;

const CANDIDATES: usize = 16;
/// In nats.
const PRICE_PER_LOST_ROW: f64 = 0.02;
/// Smaller gains are rounding.
const MIN_GAIN: f64 = 0.01;

pub(super) struct Rules {
    pub forbidden: Vec<(usize, usize)>,
    pub max_parents: usize,
}

/// Adding `parent` to `child`, which has the `others`.
struct Addition {
    child: usize,
    others: Vec<usize>,
    parent: usize,
}

struct Gains<'a> {
    scorer: &'a Scorer,
    cache: BTreeMap<Set, Scores>,
}

impl Gains<'_> {
    /// The family with the parent; without it, on the same rows; and without it, on all its rows.
    fn sets(&self, &Addition { child, ref others, parent }: &Addition) -> [Set; 3] {
        let family = || others.iter().copied().chain([child]);
        let with = self.scorer.set(family().chain([parent]), None);
        [with, self.scorer.set(family(), Some(parent)), self.scorer.set(family(), None)]
    }

    fn of(&mut self, additions: &[Addition]) -> Vec<f64> {
        let sets: Vec<[Set; 3]> = additions.iter().map(|addition| self.sets(addition)).collect();
        let new: BTreeSet<&Set> =
            sets.iter().flatten().filter(|set| !self.cache.contains_key(set)).collect();
        let new: Vec<&Set> = new.into_iter().collect();
        let scored: Vec<_> = new
            .par_iter()
            .with_max_len(1)
            .map(|&set| (set.clone(), self.scorer.score(set)))
            .collect();
        self.cache.extend(scored);
        let gain = |(addition, sets): (&Addition, &[Set; 3])| {
            let [(with, kept), (without, _), (_, all)] = sets.each_ref().map(|set| {
                let (scores, at) =
                    (&self.cache[set], set.members.partition_point(|&m| m < addition.child));
                (scores.members[at], scores.rows)
            });
            // A node learns only from rows where its parents are known, so a parent with gaps has a
            // price, and one that is mostly missing would leave a biased few.
            let price = PRICE_PER_LOST_ROW * (all - kept) as f64;
            if 2 * kept >= all && with.is_finite() {
                with - without - price
            } else {
                f64::NEG_INFINITY
            }
        };
        additions.iter().zip(&sets).map(gain).collect()
    }
}

/// Improves `parents`, whose edges at the start are all kept.
pub(super) fn climb(
    scorer: &Scorer,
    rules: &Rules,
    parents: &mut [Vec<usize>],
    progress: Progress<'_>,
) -> Result<(), DataError> {
    let required = parents.to_vec();
    let mut gains = Gains { scorer, cache: BTreeMap::new() };
    let candidates = candidates(&mut gains, rules, parents.len());
    // For each child and candidate, the gain of adding that edge, or of removing it if it is there.
    let mut toggles = vec![BTreeMap::<usize, f64>::new(); parents.len()];
    let mut stale: Vec<usize> = (0..parents.len()).collect();
    // With gaps, gains are measured on different rows, and the climb could go round in a circle.
    let mut visited = BTreeSet::new();
    let usual_steps = (3 * parents.len()) as f64;
    for step in 0..4 * parents.len() * rules.max_parents {
        progress(step as f64 / (step as f64 + usual_steps / 2.0))?;
        let mut additions = Vec::new();
        for &child in &stale {
            toggles[child].clear();
            for &parent in
                candidates[child].iter().filter(|parent| !required[child].contains(parent))
            {
                let others: Vec<usize> =
                    parents[child].iter().copied().filter(|&p| p != parent).collect();
                if others.len() < rules.max_parents {
                    additions.push(Addition { child, others, parent });
                }
            }
        }
        for (&Addition { child, parent, .. }, gain) in additions.iter().zip(gains.of(&additions)) {
            toggles[child]
                .insert(parent, if parents[child].contains(&parent) { -gain } else { gain });
        }
        let Some(edges) = best_move(&toggles, parents) else { break };
        edges.iter().for_each(|&edge| toggle(parents, edge));
        stale = edges.iter().map(|&(_, child)| child).collect();
        if !visited.insert(parents.to_vec()) {
            break;
        }
    }
    Ok(())
}

/// Each node's allowed parents among those that it gains most from, or that gain most from it.
fn candidates(gains: &mut Gains<'_>, rules: &Rules, nodes: usize) -> Vec<Vec<usize>> {
    let forbidden: BTreeSet<(usize, usize)> = rules.forbidden.iter().copied().collect();
    let scorer = gains.scorer;
    let allowed = |parent: usize, child: usize| {
        scorer.allows(parent, child) && !forbidden.contains(&(parent, child))
    };
    let mut candidates = vec![BTreeSet::new(); nodes];
    for child in 0..nodes {
        let parents = (0..nodes).filter(|&parent| allowed(parent, child));
        let additions: Vec<Addition> =
            parents.map(|parent| Addition { child, others: vec![], parent }).collect();
        let mut ranked: Vec<(f64, &Addition)> =
            gains.of(&additions).into_iter().zip(&additions).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, &Addition { parent, .. }) in ranked.into_iter().take(CANDIDATES) {
            candidates[child].insert(parent);
            candidates[parent].extend(allowed(child, parent).then_some(child));
        }
    }
    candidates.into_iter().map(Vec::from_iter).collect()
}

fn toggle(parents: &mut [Vec<usize>], (parent, child): (usize, usize)) {
    match parents[child].binary_search(&parent) {
        Ok(at) => drop(parents[child].remove(at)),
        Err(at) => parents[child].insert(at, parent),
    }
}

/// The edges to toggle for the greatest gain that leaves no cycle.
fn best_move(
    toggles: &[BTreeMap<usize, f64>],
    parents: &mut [Vec<usize>],
) -> Option<Vec<(usize, usize)>> {
    let mut moves = Vec::new();
    for (child, own) in toggles.iter().enumerate() {
        for (&parent, &gain) in own {
            moves.extend((gain > MIN_GAIN).then(|| (gain, vec![(parent, child)])));
            if let Some(back) =
                toggles[parent].get(&child).filter(|_| parents[child].contains(&parent))
            {
                moves.extend(
                    (gain + back > MIN_GAIN)
                        .then(|| (gain + back, vec![(parent, child), (child, parent)])),
                );
            }
        }
    }
    moves.sort_by(|a, b| b.0.total_cmp(&a.0));
    moves.into_iter().map(|(_, edges)| edges).find(|edges| {
        edges.iter().for_each(|&edge| toggle(parents, edge));
        let (_, child) = edges[edges.len() - 1];
        let is_own_ancestor = graph::reachable(parents, parents[child].iter().copied())[child];
        edges.iter().for_each(|&edge| toggle(parents, edge));
        !is_own_ancestor
    })
}
