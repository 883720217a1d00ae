//! Hill climbing over additions, removals and reversals of the edges into numbers, scored by mixtures.

use std::collections::{BTreeMap, BTreeSet};

use core_data::{DataError, Progress};
use rayon::prelude::*;

use super::mixtures::{Scorer, Set};
use super::{MIN_GAIN, Rules, strongest_edges};
use crate::network::graph;

/// Each node chooses among so many of its most related columns, and those that choose it.
const CANDIDATES: usize = 16;
const NEARLY_AS_GOOD: f64 = 0.95;

/// Adding `parent` to `child`, which has the `others`.
struct Addition {
    child: usize,
    others: Vec<usize>,
    parent: usize,
}

struct Gains<'a> {
    scorer: &'a Scorer<'a>,
    cache: BTreeMap<Set, f64>,
}

impl Gains<'_> {
    /// The family with the parent, and without it on the same rows.
    fn sets(&self, &Addition { child, ref others, parent }: &Addition) -> [Set; 2] {
        let others = || others.iter().copied();
        [
            self.scorer.set(child, others().chain([parent]), None),
            self.scorer.set(child, others(), Some(parent)),
        ]
    }

    fn of(&mut self, additions: &[Addition]) -> Vec<f64> {
        let sets: Vec<[Set; 2]> = additions.iter().map(|addition| self.sets(addition)).collect();
        let new: BTreeSet<&Set> =
            sets.iter().flatten().filter(|set| !self.cache.contains_key(set)).collect();
        let new: Vec<&Set> = new.into_iter().collect();
        let scored: Vec<_> =
            new.par_iter().with_max_len(1).flat_map_iter(|&set| self.scorer.score(set)).collect();
        self.cache.extend(scored);
        let gain = |(&Addition { child, ref others, parent }, sets): (&Addition, &[Set; 2])| {
            let [with, without] = sets.each_ref().map(|set| self.cache[set]);
            let cost = self.scorer.toll(parent) + self.scorer.searched.price(child, others, parent);
            if with.is_finite() { with - without - cost } else { f64::NEG_INFINITY }
        };
        additions.iter().zip(&sets).map(gain).collect()
    }

    /// Of adding each open node's parents one by one.
    fn total(&mut self, parents: &[Vec<usize>], open: &[bool]) -> f64 {
        let additions = parents.iter().enumerate().filter(|(child, _)| open[*child]).flat_map(
            |(child, own)| {
                (0..own.len()).map(move |at| Addition {
                    child,
                    others: own[..at].to_vec(),
                    parent: own[at],
                })
            },
        );
        self.of(&Vec::from_iter(additions)).iter().sum()
    }
}

/// Improves the parents of the nodes that are `open`.
pub(super) fn climb(
    scorer: &Scorer<'_>,
    rules: &Rules,
    open: &[bool],
    parents: &mut Vec<Vec<usize>>,
    progress: Progress<'_>,
) -> Result<(), DataError> {
    let mut gains = Gains { scorer, cache: BTreeMap::new() };
    let alone = |(child, &is_open): (usize, &bool)| {
        let allowed = (0..open.len()).filter(|&parent| is_open && rules.allow(parent, child));
        let additions: Vec<Addition> =
            allowed.map(|parent| Addition { child, others: vec![], parent }).collect();
        additions.iter().map(|addition| addition.parent).zip(gains.of(&additions)).collect()
    };
    let ranked = open.iter().enumerate().map(alone).collect();
    let mut candidates = vec![BTreeSet::new(); open.len()];
    let linear_edges = graph::edges(parents).flat_map(|(one, other)| [(one, other), (other, one)]);
    for (parent, child) in strongest_edges(ranked, CANDIDATES).chain(linear_edges) {
        candidates[child].extend((open[child] && rules.allow(parent, child)).then_some(parent));
    }

    // A linear graph has many edges that only mend its misfit, and a climb seldom sheds them all. So
    // the climb starts from none, and from that graph too only if it is about as good.
    let mut linear = parents.clone();
    (0..open.len())
        .filter(|&node| open[node])
        .for_each(|node| parents[node].clone_from(&rules.required[node]));
    ascend(&mut gains, rules, &candidates, parents, progress)?;
    let reached = gains.total(parents, open);
    if linear != *parents && gains.total(&linear, open) > NEARLY_AS_GOOD * reached {
        ascend(&mut gains, rules, &candidates, &mut linear, &|_| progress(1.0))?;
        if gains.total(&linear, open) > reached {
            *parents = linear;
        }
    }
    Ok(())
}

fn ascend(
    gains: &mut Gains<'_>,
    rules: &Rules,
    candidates: &[BTreeSet<usize>],
    parents: &mut [Vec<usize>],
    progress: Progress<'_>,
) -> Result<(), DataError> {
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
            for &parent in &candidates[child] {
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
