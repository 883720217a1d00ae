//! What a partly observed row says about its other cells.
//!
//! The missing cells fall into groups that are independent given the evidence. Each group is
//! solved exactly where that is cheap, and otherwise by a sampler that checks its own soundness.

mod chain;
mod exact;
mod impute;
mod posterior;
mod scoring;
mod tails;
mod tempering;
mod weighting;

use core_data::Place;
use core_data::internal::numeric::random::{Random, seeded, sub_seed};

pub use impute::Imputation;
pub use posterior::{Chances, Density, Posterior};
pub use scoring::{Surprise, Surprises};
use tails::Tails;

use crate::Error;
use crate::mixture::normalise;
use crate::network::{Network, Normal, graph};

/// No answer rests on a smaller effective sample.
const SOUND_SIZE: f64 = 30.0;

/// How hard importance sampling tries.
#[derive(Clone, Copy)]
struct Effort {
    /// How many particles it starts with.
    particles: usize,
    max_particles: usize,
    /// The least effective sample size that it accepts.
    sound_size: f64,
}

impl Effort {
    const QUERY: Self = Self { particles: 10_000, max_particles: 40_000, sound_size: 1000.0 };
    const ROW: Self = Self { particles: 128, max_particles: 16_000, sound_size: SOUND_SIZE };
}

/// Missing cells that depend on each other, with the evidence that bears on them. Each list has
/// parents first.
#[derive(Debug, Default)]
pub(crate) struct Group {
    /// Missing ancestors of the evidence.
    pub causes: Vec<usize>,
    /// Observed nodes with a missing parent.
    pub evidence: Vec<usize>,
    /// Missing nodes that no evidence descends from.
    pub effects: Vec<usize>,
    /// All three.
    nodes: Vec<usize>,
}

/// A group's distribution, as weighted completions of the row.
pub(crate) struct Belief {
    /// The log-density of the group's evidence.
    pub log_evidence: f64,
    /// `None` if the answer is exact.
    pub effective_size: Option<f64>,
    weights: Vec<f64>,
    /// A completed row per weight.
    rows: Vec<f64>,
    /// The deviation of each cell of `rows`; empty for particles.
    deviations: Vec<f64>,
}

/// The sampler could not reach a sound effective sample size for this evidence.
#[derive(Debug)]
pub(crate) struct Unsound(Vec<usize>);

impl Unsound {
    pub(crate) fn at(self, network: &Network, place: Place) -> Error {
        let columns = self.0.into_iter().map(|node| network.name(node)).collect();
        Error::UnlikelyEvidence { place: Box::new(place), columns }
    }
}

impl Belief {
    pub(crate) fn marginal(&self, node: usize) -> impl Iterator<Item = Normal> + Clone {
        let width = self.rows.len() / self.weights.len();
        self.weights.iter().enumerate().map(move |(index, &weight)| {
            let cell = index * width + node;
            let sd = self.deviations.get(cell).copied().unwrap_or(0.0);
            Normal { weight, mean: self.rows[cell], sd }
        })
    }

    pub(crate) fn mean(&self, node: usize) -> f64 {
        self.marginal(node).map(|outcome| outcome.weight * outcome.mean).sum()
    }

    pub(crate) fn chances(&self, node: usize, categories: usize) -> Vec<f64> {
        let mut chances = vec![0.0; categories];
        self.marginal(node).for_each(|outcome| chances[outcome.mean as usize] += outcome.weight);
        chances
    }
}

impl Group {
    /// The groups that hold the missing ancestors of the evidence and of `wanted`.
    pub(crate) fn all(
        network: &Network,
        row: &[f64],
        wanted: impl Iterator<Item = usize>,
    ) -> Vec<Self> {
        let parents = network.parent_lists();
        let missing = |node: usize| row[node].is_nan();
        let observed = || (0..row.len()).filter(|&node| !missing(node));
        let upstream = graph::reachable(parents, observed());
        let needed = graph::reachable(parents, observed().chain(wanted));
        let links =
            graph::edges(parents).filter(|&(parent, child)| missing(parent) && needed[child]);
        let neighbours = graph::undirected(row.len(), links);

        let mut grouped = vec![false; row.len()];
        let mut groups = Vec::new();
        for first in (0..row.len()).filter(|&node| missing(node) && needed[node]) {
            if grouped[first] {
                continue;
            }
            let linked = graph::reachable(&neighbours, [first]);
            let mut group = Self::default();
            for &node in network.order().iter().filter(|&&node| linked[node]) {
                grouped[node] = true;
                group.nodes.push(node);
                match (missing(node), upstream[node]) {
                    (false, _) => group.evidence.push(node),
                    (true, true) => group.causes.push(node),
                    (true, false) => group.effects.push(node),
                }
            }
            groups.push(group);
        }
        groups
    }

    pub(crate) fn missing(&self) -> impl Iterator<Item = usize> + Clone {
        self.causes.iter().chain(&self.effects).copied()
    }

    fn solve(
        &self,
        network: &Network,
        row: &[f64],
        effort: Effort,
        random: &mut Random,
    ) -> Result<Belief, Unsound> {
        exact::solve(network, self, row)
            .or_else(|| weighting::solve(network, self, row, effort, random))
            .or_else(|| tempering::solve(network, self, row, effort.particles, random))
            .filter(|belief| belief.log_evidence.is_finite())
            .ok_or_else(|| Unsound(self.evidence.clone()))
    }

    /// Solves one row of many. The row's own cells seed the sampler, so its answer does not depend
    /// on its place, and the errors of different rows are independent.
    pub(crate) fn solve_quickly(&self, network: &Network, row: &[f64]) -> Result<Belief, Unsound> {
        let known = self.nodes.iter().flat_map(|&node| network.nodes()[node].family.members());
        let numbers =
            known.filter(|&node| !row[node].is_nan() && !network.nodes()[node].is_discrete());
        let seed = numbers.fold(0, |seed, node| sub_seed(seed, (row[node] * 1024.0) as i64 as u64));
        self.solve(network, row, Effort::ROW, &mut seeded(seed))
    }
}

/// Kish's effective sample size, of weights that sum to one.
fn effective_size(weights: &[f64]) -> f64 {
    1.0 / weights.iter().map(|weight| weight * weight).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paper::scenario;

    #[test]
    fn both_samplers_agree_with_exact_inference_however_far_the_evidence() {
        let truth = scenario::after();
        for (d, e, mean_of_c) in [(4.0, 1.0, 2.231619777), (30.0, -5.0, 19.979467324)] {
            let row = [f64::NAN, f64::NAN, f64::NAN, d, e];
            let group = &Group::all(&truth, &row, [2].into_iter())[0];
            let exact = exact::solve(&truth, group, &row).unwrap();
            assert!((exact.mean(2) - mean_of_c).abs() < 1e-6);
            for random in &mut [0, 1].map(seeded) {
                let weighted = weighting::solve(&truth, group, &row, Effort::QUERY, random);
                assert!(weighted.is_some() || d > 4.0);
                let tempered = tempering::solve(&truth, group, &row, 10_000, random).unwrap();
                for sampled in weighted.into_iter().chain([tempered]) {
                    assert!((sampled.mean(2) - mean_of_c).abs() < 0.07, "{}", sampled.mean(2));
                    assert!((sampled.mean(0) - exact.mean(0)).abs() < 0.2, "{}", sampled.mean(0));
                    assert!((sampled.log_evidence - exact.log_evidence).abs() < 0.5);
                }
            }
        }
    }

    #[test]
    fn evidence_beyond_reach_gives_no_number() {
        let (truth, row) = (scenario::after(), [f64::NAN, f64::NAN, f64::NAN, 1e12, 0.0]);
        let group = &Group::all(&truth, &row, [2].into_iter())[0];
        assert!(weighting::solve(&truth, group, &row, Effort::ROW, &mut seeded(0)).is_none());
        assert!(tempering::solve(&truth, group, &row, 500, &mut seeded(0)).is_none());
    }
}
