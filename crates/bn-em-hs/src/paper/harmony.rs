//! Harmony Search (Geem, Kim and Loganathan, 2001) over the parameters of several nodes.

use core_data::DataError;
use core_data::internal::numeric::random::seeded;
use core_data::internal::numeric::{argmax, argmin};
use rand::RngExt;

use super::regression::{MIN_SD_SHARE, Observations};
use crate::network::Regression;

const MIN_WEIGHT: f64 = 0.01;

/// The settings of Harmony Search. The paper gives the three moves but no values.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Harmony {
    iterations: usize,
    memory_size: usize,
    memory_rate: f64,
    adjustment_rate: f64,
    adjustment_width: f64,
    pub(super) em_start: bool,
    seed: u64,
}

impl Default for Harmony {
    fn default() -> Self {
        Self {
            iterations: 10_000,
            memory_size: 20,
            memory_rate: 0.95,
            adjustment_rate: 0.3,
            adjustment_width: 0.01,
            em_start: false,
            seed: 0,
        }
    }
}

impl Harmony {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many harmonies are tried (10,000; at most 10 million).
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// How many harmonies are remembered (20; from 2 to 1,000).
    pub fn memory_size(self, memory_size: usize) -> Self {
        Self { memory_size, ..self }
    }

    /// The chance that a coordinate is copied from memory instead of drawn anew (0.95).
    pub fn memory_rate(self, memory_rate: f64) -> Self {
        Self { memory_rate, ..self }
    }

    /// The chance that a copied coordinate is nudged (0.3).
    pub fn adjustment_rate(self, adjustment_rate: f64) -> Self {
        Self { adjustment_rate, ..self }
    }

    /// The largest nudge, as a share of the coordinate's range (0.01).
    pub fn adjustment_width(self, adjustment_width: f64) -> Self {
        Self { adjustment_width, ..self }
    }

    /// Whether EM's solution joins the first harmonies (it does not).
    pub fn em_start(self, em_start: bool) -> Self {
        Self { em_start, ..self }
    }

    /// The seed of the search (0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub(super) fn check(&self) -> Result<(), DataError> {
        let Self { iterations, memory_size, .. } = *self;
        DataError::check_parameter(
            iterations <= 10_000_000,
            "iterations",
            iterations,
            "at most 10000000",
        )?;
        DataError::check_parameter(
            (2..=1000).contains(&memory_size),
            "memory_size",
            memory_size,
            "from 2 to 1000",
        )?;
        [
            ("memory_rate", self.memory_rate),
            ("adjustment_rate", self.adjustment_rate),
            ("adjustment_width", self.adjustment_width),
        ]
        .into_iter()
        .try_for_each(|(name, share)| {
            DataError::check_parameter((0.0..=1.0).contains(&share), name, share, "from 0 to 1")
        })
    }

    /// The nodes of the highest joint log-likelihood found, from `starts` of one shape.
    pub(super) fn search(
        &self,
        rows: &[&Observations],
        starts: &[Vec<Vec<Regression>>],
    ) -> Vec<Vec<Regression>> {
        let mut nodes = starts[0].clone();
        let bounds: Vec<(f64, f64)> = rows
            .iter()
            .zip(&nodes)
            .flat_map(|(rows, node)| component_bounds(rows).repeat(node.len()))
            .collect();
        let mut play = |harmony: &[f64]| {
            coordinates(&mut nodes)
                .zip(harmony)
                .for_each(|(coordinate, value)| *coordinate = *value);
            rows.iter().zip(&nodes).map(|(rows, node)| rows.log_likelihood(node)).sum::<f64>()
        };
        let mut random = seeded(self.seed);
        let first = |index: usize| match starts.get(index) {
            Some(start) => coordinates(&mut start.clone())
                .zip(&bounds)
                .map(|(value, &(low, high))| value.clamp(low, high))
                .collect(),
            None => bounds
                .iter()
                .map(|(low, high)| low + random.random::<f64>() * (high - low))
                .collect(),
        };
        let mut memory: Vec<Vec<f64>> = (0..self.memory_size).map(first).collect();
        let mut scores: Vec<f64> = memory.iter().map(|harmony| play(harmony)).collect();

        let mut harmony = vec![0.0; bounds.len()];
        for _ in 0..self.iterations {
            for (at, (value, &(low, high))) in harmony.iter_mut().zip(&bounds).enumerate() {
                if random.random::<f64>() >= self.memory_rate {
                    *value = low + random.random::<f64>() * (high - low);
                    continue;
                }
                *value = memory[random.random_range(0..memory.len())][at];
                if random.random::<f64>() < self.adjustment_rate {
                    let nudge =
                        (2.0 * random.random::<f64>() - 1.0) * self.adjustment_width * (high - low);
                    *value = (*value + nudge).clamp(low, high);
                }
            }
            let (score, worst) = (play(&harmony), argmin(&scores));
            if score > scores[worst] {
                memory[worst].copy_from_slice(&harmony);
                scores[worst] = score;
            }
        }
        play(&memory[argmax(&scores)]);
        for node in &mut nodes {
            let total: f64 = node.iter().map(|component| component.weight).sum();
            node.iter_mut().for_each(|component| component.weight /= total);
        }
        nodes
    }
}

fn coordinates(nodes: &mut [Vec<Regression>]) -> impl Iterator<Item = &mut f64> {
    nodes.iter_mut().flatten().flat_map(|Regression { weight, intercept, slopes, sd }| {
        [weight, intercept, sd].into_iter().chain(slopes)
    })
}

/// The range of each of a component's [`coordinates`].
fn component_bounds(rows: &Observations) -> Vec<(f64, f64)> {
    let (parents, own) = rows.summaries.split_at(rows.summaries.len() - 1);
    let (own, sd) = (own[0], own[0].deviation);
    let slopes =
        parents.iter().map(|parent| (-2.0 * sd / parent.deviation, 2.0 * sd / parent.deviation));
    [(MIN_WEIGHT, 1.0), (own.min, own.max), (MIN_SD_SHARE * sd, sd)]
        .into_iter()
        .chain(slopes)
        .collect()
}
