//! What a partly observed row says about its other cells.
//!
//! The missing cells fall into groups that are independent given the evidence. Each group is
//! solved exactly where that is cheap, and otherwise by quadrature or by a sampler, which check
//! their own soundness.

mod chain;
mod effort;
mod elimination;
mod exact;
mod factor;
mod group;
mod impute;
mod oddness;
mod posterior;
mod proposal;
mod quadrature;
mod ranges;
mod scoring;
mod situation;
mod tails;
mod tempering;
mod weighting;

use core_data::Place;
use core_data::internal::numeric::random::{Random, seeded, sub_seed};
use rand::RngExt;

use effort::{Effort, SOUND_SIZE};
use elimination::{Elimination, Ending};
use group::Group;
pub use impute::Imputation;
pub(crate) use oddness::Oddness;
pub use posterior::{Chances, Density, Posterior};
pub use scoring::{Surprise, Surprises};
pub use situation::{Combination, Joint, Situation};
use tails::Tails;

use crate::Error;
use crate::bins::bin_of;
use crate::mixture::normalise;
use crate::network::{Network, Normal};

/// In a row that is too unlikely for the sampler, a number counts as at most so many deviations out.
const TAME_REACH: f64 = 5.0;

/// Evidence that favours some values of a missing cell: a weight for each bin of them.
#[derive(Clone, Debug)]
struct Tilt {
    node: usize,
    edges: Vec<f64>,
    weights: Vec<f64>,
}

impl Tilt {
    fn of_categories(node: usize, weights: Vec<f64>) -> Self {
        Self { node, edges: (1..weights.len()).map(|code| code as f64 - 0.5).collect(), weights }
    }

    fn at(&self, value: f64) -> f64 {
        self.weights[bin_of(&self.edges, value)]
    }
}

/// One group of an encoded row.
#[derive(Clone, Copy)]
struct Problem<'a> {
    network: &'a Network,
    group: &'a Group,
    row: &'a [f64],
    /// Those of other groups may be among them.
    tilts: &'a [Tilt],
}

/// A group's distribution.
enum Solution {
    Eliminated(Elimination),
    Weighted(Belief),
}

/// A group's distribution, as weighted completions of the row.
struct Belief {
    /// The log-density of the group's evidence.
    log_evidence: f64,
    /// `None` if the answer was not sampled.
    effective_size: Option<f64>,
    weights: Vec<f64>,
    /// A completed row per weight.
    rows: Vec<f64>,
    /// The deviation of each cell of `rows`; empty for particles.
    deviations: Vec<f64>,
}

/// Why the evidence at these nodes has no answer.
#[derive(Debug)]
enum Unsound {
    Impossible(Vec<usize>),
    /// The sampler could not reach a sound effective sample size.
    Unlikely(Vec<usize>),
}

impl Unsound {
    fn at(self, network: &Network, place: Place) -> Error {
        let names = |nodes: Vec<usize>| nodes.into_iter().map(|node| network.name(node)).collect();
        let place = Box::new(place);
        match self {
            Self::Impossible(nodes) => Error::ImpossibleEvidence { place, columns: names(nodes) },
            Self::Unlikely(nodes) => Error::UnlikelyEvidence { place, columns: names(nodes) },
        }
    }
}

impl Belief {
    fn marginal(&self, node: usize) -> impl Iterator<Item = Normal> + Clone {
        let width = self.rows.len() / self.weights.len();
        self.weights.iter().enumerate().map(move |(index, &weight)| {
            let cell = index * width + node;
            let sd = self.deviations.get(cell).copied().unwrap_or(0.0);
            Normal { weight, mean: self.rows[cell], sd }
        })
    }

    fn mean(&self, node: usize) -> f64 {
        self.marginal(node).map(|outcome| outcome.weight * outcome.mean).sum()
    }
}

impl Solution {
    fn log_evidence(&self) -> f64 {
        match self {
            Self::Eliminated(elimination) => elimination.log_evidence,
            Self::Weighted(belief) => belief.log_evidence,
        }
    }

    /// `None` if it is exact.
    fn effective_size(&self) -> Option<f64> {
        if let Self::Weighted(belief) = self { belief.effective_size } else { None }
    }

    fn chances(&self, node: usize, categories: usize) -> Vec<f64> {
        match self {
            Self::Eliminated(elimination) => elimination.chances(node),
            Self::Weighted(belief) => {
                let mut chances = vec![0.0; categories];
                belief.marginal(node).for_each(|one| chances[one.mean as usize] += one.weight);
                chances
            }
        }
    }

    /// Fills the group's cells of each row. The solution has no deviations.
    fn draw(&self, rows: &mut [f64], width: usize, random: &mut Random) {
        match self {
            Self::Eliminated(found) => {
                rows.chunks_mut(width).for_each(|row| found.draw(row, random))
            }
            Self::Weighted(belief) => {
                let mut picks = resample(&belief.weights, rows.len() / width, random);
                rand::seq::SliceRandom::shuffle(&mut picks[..], random);
                for (row, pick) in rows.chunks_mut(width).zip(picks) {
                    row.copy_from_slice(&belief.rows[pick * width..][..width]);
                }
            }
        }
    }
}

impl<'a> Problem<'a> {
    fn tilts(self) -> impl Iterator<Item = &'a Tilt> {
        self.tilts.iter().filter(move |tilt| self.group.nodes.contains(&tilt.node))
    }

    /// The product of the tilts, in a completed row.
    fn tilt(self, row: &[f64]) -> f64 {
        self.tilts().map(|tilt| tilt.at(row[tilt.node])).product()
    }

    /// An elimination leaves the joint distribution of `last` at hand.
    fn solve(
        self,
        last: &[usize],
        effort: Effort,
        random: &mut Random,
    ) -> Result<Solution, Unsound> {
        let evidence = || self.group.evidence.clone();
        match Elimination::new(self, last, Ending::Sum, effort.max_cells) {
            Some(found) if found.log_evidence.is_finite() => {
                return Ok(Solution::Eliminated(found));
            }
            Some(_) if self.network.has_zeros() => return Err(Unsound::Impossible(evidence())),
            _ => {}
        }
        (effort.is_marginal.then(|| exact::solve(self)).flatten())
            .or_else(|| quadrature::solve(self, effort.points, random))
            .or_else(|| weighting::solve(self, effort, random))
            .or_else(|| tempering::solve(self, effort, random))
            .filter(|belief| belief.log_evidence.is_finite())
            .map(Solution::Weighted)
            .ok_or_else(|| Unsound::Unlikely(evidence()))
    }

    /// Solves one row of many. The row's own cells seed the sampler, so its answer does not depend
    /// on its place, and the errors of different rows are independent.
    fn solve_row(self, effort: Effort) -> Result<Solution, Unsound> {
        let (nodes, row) = (self.network.nodes(), self.row);
        let known = self.group.nodes.iter().flat_map(|&node| nodes[node].family.members());
        let numbers = known.filter(|&node| !row[node].is_nan() && !nodes[node].is_discrete());
        let seed = numbers
            .clone()
            .fold(0, |seed, node| sub_seed(seed, (row[node] * 1024.0) as i64 as u64));
        self.solve(&[], effort, &mut seeded(seed)).or_else(|unsound| {
            // Wild numbers are pulled in, and the rest of their way is charged as a normal tail.
            let (mut tamed, mut charge) = (row.to_vec(), 0.0);
            for node in numbers {
                let tame = tamed[node].clamp(-TAME_REACH, TAME_REACH);
                charge += 0.5 * (tamed[node] * tamed[node] - tame * tame);
                tamed[node] = tame;
            }
            if charge == 0.0 {
                return Err(unsound);
            }
            let mut solution =
                Problem { row: &tamed, ..self }.solve(&[], effort, &mut seeded(seed))?;
            let (Solution::Eliminated(Elimination { log_evidence, .. })
            | Solution::Weighted(Belief { log_evidence, .. })) = &mut solution;
            *log_evidence -= charge;
            Ok(solution)
        })
    }
}

/// Draws a position by its weight. The weights sum to one.
fn pick(weights: &[f64], random: &mut Random) -> usize {
    resample(weights, 1, random)[0]
}

/// Draws so many positions, in rising order, by systematic resampling.
fn resample(weights: &[f64], count: usize, random: &mut Random) -> Vec<usize> {
    let offset: f64 = random.random();
    let last = weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0);
    let (mut source, mut passed) = (0, weights[0]);
    let picks = (0..count).map(|pick| {
        while passed * (count as f64) <= pick as f64 + offset && source < last {
            source += 1;
            passed += weights[source];
        }
        source
    });
    picks.collect()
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
            let problem = Problem { network: &truth, group, row: &row, tilts: &[] };
            let exact = exact::solve(problem).unwrap();
            assert!((exact.mean(2) - mean_of_c).abs() < 1e-6);
            for random in &mut [0, 1].map(seeded) {
                let weighted = weighting::solve(problem, Effort::QUERY, random);
                assert!(weighted.is_some() || d > 4.0);
                let tempered = tempering::solve(problem, Effort::QUERY, random).unwrap();
                for sampled in weighted.into_iter().chain([tempered]) {
                    assert!((sampled.mean(2) - mean_of_c).abs() < 0.07, "{}", sampled.mean(2));
                    assert!((sampled.mean(0) - exact.mean(0)).abs() < 0.2, "{}", sampled.mean(0));
                    assert!((sampled.log_evidence - exact.log_evidence).abs() < 0.5);
                }
            }
        }
    }

    #[test]
    fn quadrature_agrees_with_exact_inference() {
        let truth = scenario::after();
        for (seed, [a, b, d, e]) in (0..).zip([[1.0, 2.0, 4.0, 1.0], [0.0, 5.0, 9.0, -3.0]]) {
            let row = [a, b, f64::NAN, d, e];
            let group = &Group::all(&truth, &row, [2].into_iter())[0];
            let problem = Problem { network: &truth, group, row: &row, tilts: &[] };
            let found = quadrature::solve(problem, Effort::TARGET.points, &mut seeded(seed));
            let [exact, found] = [exact::solve(problem), found].map(|belief| {
                let solution = Solution::Weighted(belief.unwrap());
                let Posterior::Number(density) = Posterior::new(&truth, 2, &solution) else {
                    panic!("it is a number")
                };
                let (low, high) = density.interval(0.9);
                assert!((density.cdf(low) - 0.05).abs() < 1e-6);
                [density.mean(), low, high, solution.log_evidence()]
            });
            let width = exact[2] - exact[1];
            let is_near = |at: usize, margin: f64| (exact[at] - found[at]).abs() < margin;
            assert!(
                (0..3).all(|at| is_near(at, 0.01 * width)) && is_near(3, 0.02),
                "{exact:?} {found:?}"
            );
        }
    }

    #[test]
    fn evidence_beyond_reach_gives_no_number() {
        let (truth, row) = (scenario::after(), [f64::NAN, f64::NAN, f64::NAN, 1e12, 0.0]);
        let group = &Group::all(&truth, &row, [2].into_iter())[0];
        let problem = Problem { network: &truth, group, row: &row, tilts: &[] };
        assert!(weighting::solve(problem, Effort::ROW, &mut seeded(0)).is_none());
        assert!(tempering::solve(problem, Effort::QUERY, &mut seeded(0)).is_none());

        let row = [1.0, 2.0, f64::NAN, 1e12, 0.0];
        let group = &Group::all(&truth, &row, [2].into_iter())[0];
        let problem = Problem { group, row: &row, ..problem };
        assert!(quadrature::solve(problem, Effort::TARGET.points, &mut seeded(0)).is_none());
    }
}
