//! Fuzzy c-means (Bezdek 1981), conditional on a degree for each row (Pedrycz 1996).

mod fuzzifier;
mod kernel;
mod learner;
mod model;

use core_data::DataError;
use core_data::internal::numeric::random::{Random, sample};
use core_data::internal::numeric::{LANES, Points, exp, ln, seed_centres, vectorised};
use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use self::kernel::{Precision, affinities};
pub use self::learner::Fcm;
pub use self::model::{FcmModel, Validity};

const MAX_CLUSTERS: usize = 1000;
/// Beyond this, memberships to the fuzzifier underflow.
const MAX_FUZZIFIER: f64 = 10.0;
const MIN_BLOCKS_PER_TASK: usize = 32;
const MAX_TASKS: usize = 64;
const PILOTS: usize = 6;
const PILOT_ROUNDS: usize = 15;
/// Two rounds show whether the centres have settled.
const FINE_ROUNDS: usize = 2;
const PILOT_ROWS_PER_CLUSTER: usize = 256;

/// Where the centres start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Start {
    /// On rows that lie far apart, by greedy k-means++.
    #[default]
    Spread,
    /// From random memberships, as in the paper. Every centre then starts near the mean.
    Random,
}

/// How the alternation between memberships and centres is run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Alternation {
    pub(crate) clusters: usize,
    pub(crate) fuzzifier: f64,
    pub(crate) iterations: usize,
    pub(crate) tolerance: f64,
    pub(crate) start: Start,
}

impl Default for Alternation {
    fn default() -> Self {
        Self::new(6)
    }
}

/// Where the alternation ended.
pub(crate) struct Outcome {
    /// Fewer than were asked for if there are fewer distinct rows.
    pub(crate) centres: Vec<Vec<f64>>,
    /// From before the centres last moved.
    objective: f64,
    iterations: usize,
    converged: bool,
}

/// Rows to cluster, each with its degree to the power of the fuzzifier.
pub(crate) struct Members<T = f64> {
    points: Points<T>,
    weights: Points<T>,
    fuzzifier: f64,
}

impl Members {
    /// The rows of positive degree, whose coordinates are `value(row, dimension)`.
    pub(crate) fn new(
        degrees: &[f64],
        dimensions: usize,
        fuzzifier: f64,
        value: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let rows: Vec<usize> = (0..degrees.len()).filter(|&row| degrees[row] > 0.0).collect();
        let weight = |degree: f64| if degree == 1.0 { 1.0 } else { exp(fuzzifier * ln(degree)) };
        Self {
            points: Points::from_fn(rows.len(), dimensions, |at, axis| value(rows[at], axis)),
            weights: Points::from_fn(rows.len(), 1, |at, _| weight(degrees[rows[at]])),
            fuzzifier,
        }
    }

    /// The same rows in single precision, where a round takes half as long.
    fn coarse(&self) -> Members<f32> {
        let single = |all: &Points<f64>| all.map(|value| value as f32);
        Members {
            points: single(&self.points),
            weights: single(&self.weights),
            fuzzifier: self.fuzzifier,
        }
    }
}

impl<T: Precision> Members<T> {
    fn weight(&self, row: usize) -> T {
        self.weights.block(row / LANES)[0][row % LANES]
    }

    fn sample(&self, most: usize, random: &mut Random) -> Self {
        let rows = sample(self.points.rows(), most, random);
        let take = |all: &Points<T>| {
            let value =
                |at: usize, axis: usize| all.block(rows[at] / LANES)[axis][rows[at] % LANES];
            Points::from_fn(rows.len(), all.dimensions(), value)
        };
        Self { points: take(&self.points), weights: take(&self.weights), fuzzifier: self.fuzzifier }
    }

    /// Moves the centres once, and returns the objective from before they moved.
    fn round(&self, centres: &mut [Vec<f64>]) -> f64 {
        let Self { points, weights, fuzzifier } = self;
        let blocks = points.block_count();
        let size = blocks.div_ceil(MAX_TASKS).max(MIN_BLOCKS_PER_TASK);
        let own: Vec<Vec<T>> = centres
            .iter()
            .map(|centre| centre.iter().map(|&part| T::from_f64(part)).collect())
            .collect();
        let task = |task: usize| {
            let blocks = task * size..blocks.min((task + 1) * size);
            vectorised!(simd => kernel::sums(simd, points, weights, &own, *fuzzifier, blocks))
        };
        let sums = if blocks <= size {
            task(0)
        } else {
            let parts: Vec<_> = (0..blocks.div_ceil(size)).into_par_iter().map(task).collect();
            (0..parts[0].len()).map(|at| parts.iter().map(|part| part[at]).sum()).collect()
        };
        for (centre, sums) in centres.iter_mut().zip(sums.chunks_exact(points.dimensions() + 1)) {
            if sums[0] > 0.0 {
                centre.iter_mut().zip(&sums[1..]).for_each(|(value, sum)| *value = sum / sums[0]);
            }
        }
        sums[sums.len() - 1]
    }

    fn centres_of_random_memberships(&self, count: usize, random: &mut Random) -> Vec<Vec<f64>> {
        let mut centres = vec![vec![0.0; self.points.dimensions()]; count];
        let (mut totals, mut draws) = (vec![0.0; count], vec![0.0; count]);
        for row in 0..self.points.rows() {
            draws.fill_with(|| 1.0 - random.random::<f64>());
            let sum: f64 = draws.iter().sum();
            for ((centre, total), draw) in centres.iter_mut().zip(&mut totals).zip(&draws) {
                let weight = self.weight(row).into() * exp(self.fuzzifier * ln(draw / sum));
                *total += weight;
                let step = weight / total.max(f64::MIN_POSITIVE);
                centre
                    .iter_mut()
                    .zip(self.points.row(row))
                    .for_each(|(v, x)| *v += step * (x.into() - *v));
            }
        }
        centres
    }
}

impl Alternation {
    /// The usual settings.
    pub(crate) const fn new(clusters: usize) -> Self {
        Self { clusters, fuzzifier: 2.0, iterations: 100, tolerance: 1e-5, start: Start::Spread }
    }

    pub(crate) fn check(&self) -> Result<(), DataError> {
        let Self { clusters, fuzzifier, iterations, tolerance, .. } = *self;
        let valid = (1..=MAX_CLUSTERS).contains(&clusters);
        let allowed = format_args!("from 1 to {MAX_CLUSTERS}");
        DataError::check_parameter(valid, "clusters", clusters, allowed)?;
        check_fuzzifier(fuzzifier)?;
        DataError::check_parameter(iterations > 0, "iterations", iterations, "at least 1")?;
        DataError::check_parameter(tolerance >= 0.0, "tolerance", tolerance, "at least 0")
    }

    /// Runs from one start.
    pub(crate) fn run<T: Precision>(&self, members: &Members<T>, random: &mut Random) -> Outcome {
        self.run_from(self.starting_centres(members, random), members)
    }

    /// Runs from the best of several starts, each improved by a short run on a sample of the rows.
    /// Single precision does most of the work, and double precision has the last word.
    fn run_from_best_start(&self, members: &Members, random: &mut Random) -> Outcome {
        let (coarse, rows) = (members.coarse(), PILOT_ROWS_PER_CLUSTER * self.clusters.max(8));
        let pilot = Self { iterations: PILOT_ROUNDS.min(self.iterations), ..*self };
        let pilots = (0..PILOTS).map(|_| pilot.run(&coarse.sample(rows, random), random).centres);
        // All the rows judge, since a sample would reward a centre spent on one of its outliers.
        let judged = pilots.map(|mut centres| (coarse.round(&mut centres), centres));
        let best = match judged.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, best)) if best.len() == self.clusters => best,
            _ => return self.run(members, random),
        };
        let rough = Self { iterations: self.iterations.saturating_sub(FINE_ROUNDS), ..*self }
            .run_from(best, &coarse);
        let fine = Self { iterations: self.iterations - rough.iterations, ..*self }
            .run_from(rough.centres, members);
        Outcome { iterations: rough.iterations + fine.iterations, ..fine }
    }

    fn starting_centres<T: Precision>(
        &self,
        members: &Members<T>,
        random: &mut Random,
    ) -> Vec<Vec<f64>> {
        let Members { points, .. } = members;
        let trials = 2 + ln(self.clusters as f64) as usize;
        let seeds = seed_centres(points, |row| members.weight(row), self.clusters, trials, random);
        match self.start {
            Start::Spread => {
                seeds.iter().map(|&row| points.row(row).map(T::into).collect()).collect()
            }
            Start::Random => members.centres_of_random_memberships(seeds.len(), random),
        }
    }

    fn run_from<T: Precision>(&self, mut centres: Vec<Vec<f64>>, members: &Members<T>) -> Outcome {
        let mut previous = f64::INFINITY;
        for iterations in 1..=self.iterations {
            let objective = members.round(&mut centres);
            if self.tolerance > 0.0 && (previous - objective).abs() <= self.tolerance * objective {
                return Outcome { centres, objective, iterations, converged: true };
            }
            previous = objective;
        }
        Outcome { centres, objective: previous, iterations: self.iterations, converged: false }
    }
}

pub(crate) fn check_fuzzifier(fuzzifier: f64) -> Result<(), DataError> {
    let valid = fuzzifier > 1.0 && fuzzifier <= MAX_FUZZIFIER;
    let allowed = format_args!("above 1 and at most {MAX_FUZZIFIER}");
    DataError::check_parameter(valid, "fuzzifier", fuzzifier, allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one_round(degrees: [f64; 4], fuzzifier: f64) -> [f64; 3] {
        let members = Members::new(&degrees, 1, fuzzifier, |row, _| [0.0, 1.0, 3.0, 4.0][row]);
        let mut centres = [vec![0.0], vec![4.0]];
        [members.round(&mut centres), centres[0][0], centres[1][0]]
    }

    #[track_caller]
    fn assert_near(found: [f64; 3], expected: [f64; 3], slack: f64) {
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < slack), "{found:?}");
    }

    #[test]
    fn a_round_matches_a_hand_calculation() {
        assert_near(one_round([1.0; 4], 2.0), [1.8, 6.0 / 13.0, 46.0 / 13.0], 1e-12);
        let conditional = [1.125, 93.0 / 485.0, 2573.0 / 725.0];
        assert_near(one_round([1.0, 0.5, 1.0, 1.0], 2.0), conditional, 1e-12);
    }

    #[test]
    fn other_fuzzifiers_match_a_hand_calculation() {
        // At 3 the inner rows' memberships are 3/4 and 1/4; near 1 the partition is crisp.
        assert_near(one_round([1.0; 4], 3.0), [1.125, 15.0 / 46.0, 169.0 / 46.0], 1e-6);
        assert_near(one_round([1.0; 4], 1.001), [2.0, 0.5, 3.5], 1e-6);
    }
}
