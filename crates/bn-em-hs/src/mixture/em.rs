//! Regularised EM. Each covariance is drawn towards a shrunken copy of the sample's (after Fraley
//! and Raftery, 2007), and never falls below what the columns' resolution can tell apart.

use core_data::internal::numeric::random::Random;
use core_data::internal::numeric::{LANES, Points, exp, ln, seed_centres};

use super::kernel::{moments_per_component, pass};
use super::{Component, Mixture, Sample, entries, triangle};

/// Values count as at most this in the prior, so that a gross outlier widens no component.
const PRIOR_REACH: f32 = 10.0;
/// Keeps a variance above the kernel's rounding error.
const RELATIVE_RIDGE: f64 = 1e-6;
/// A component with a smaller weight of rows is dropped.
const EMPTY: f64 = 1e-3;

/// EM on one sample.
#[derive(Clone)]
pub(crate) struct Em<'a> {
    sample: &'a Sample,
    /// The sample's covariance, as a lower triangle.
    spread: Vec<f64>,
    /// The share of `spread` in the prior, before it is divided among the components.
    pub prior: f64,
    pub max_passes: usize,
    /// Stop when the mean log-likelihood moves by less.
    pub tolerance: f64,
}

pub(crate) struct Fit {
    pub mixture: Mixture,
    /// Before the last maximisation step.
    pub log_likelihood: f64,
    pub passes: usize,
    pub converged: bool,
}

impl<'a> Em<'a> {
    pub(crate) fn new(sample: &'a Sample) -> Self {
        let mut em =
            Self { sample, spread: Vec::new(), prior: 0.3, max_passes: 100, tolerance: 1e-3 };
        let clipped = |row: usize, axis: usize| {
            sample.points.block(row / LANES)[axis][row % LANES].clamp(-PRIOR_REACH, PRIOR_REACH)
        };
        let points = Points::from_fn(sample.rows(), sample.dimensions(), clipped);
        let start = spheres_at(&points, &[0]);
        let clipped = Sample { points, weights: sample.weights.clone(), floors: vec![], ..*sample };
        let moments = pass(&start, &clipped, true).moments;
        em.spread = Moments::new(&start.components[0], &moments).scatter;
        em.spread.iter_mut().for_each(|cell| *cell /= sample.total_weight);
        em
    }

    pub(crate) fn sample(&self) -> &Sample {
        self.sample
    }

    /// Fits at most `components` components, from k-means++ seeds.
    pub(crate) fn fit(&self, components: usize, random: &mut Random) -> Fit {
        let (points, weight) = (&self.sample.points, |row| self.sample.weight(row));
        self.fit_from(&spheres_at(points, &seed_centres(points, weight, components, 1, random)))
    }

    pub(super) fn fit_from(&self, seeds: &Mixture) -> Fit {
        let mixture = self.step(seeds).0;
        if mixture.components.len() > 1 {
            return self.resume(mixture);
        }
        let (mixture, log_likelihood) = self.step(&mixture);
        Fit { mixture, log_likelihood, passes: 1, converged: true }
    }

    /// A few more passes, for a mixture that was fitted on most of the sample.
    pub(crate) fn polish(&self, mixture: &Mixture) -> Mixture {
        const PASSES: usize = 3;
        (0..PASSES).fold(mixture.clone(), |mixture, _| self.step(&mixture).0)
    }

    fn resume(&self, mixture: Mixture) -> Fit {
        let mut fit =
            Fit { mixture, log_likelihood: f64::NEG_INFINITY, passes: 0, converged: false };
        while fit.passes < self.max_passes && !fit.converged {
            let (mixture, log_likelihood) = self.step(&fit.mixture);
            let moved = (log_likelihood - fit.log_likelihood).abs() / self.sample.total_weight;
            fit = Fit {
                mixture,
                log_likelihood,
                passes: fit.passes + 1,
                converged: moved < self.tolerance,
            };
        }
        fit
    }

    fn step(&self, mixture: &Mixture) -> (Mixture, f64) {
        let (count, size) = (mixture.components.len() as f64, self.sample.dimensions() as f64);
        let prior = self.prior * exp(-2.0 / size * ln(count));
        self.maximise(mixture, |_, Moments { weight, mean, mut scatter }| {
            for (cell, spread) in scatter.iter_mut().zip(&self.spread) {
                *cell = (*cell + prior * spread) / (weight + 1.0);
            }
            self.raise_diagonal(&mut scatter, 1.0);
            Component { weight, mean, covariance: scatter }
        })
    }

    /// Moves `old` towards the sample while it counts as `memory` rows for each row of the sample.
    pub(crate) fn adapt(&self, old: &Mixture, memory: f64) -> Mixture {
        const PASSES: usize = 10;
        let blend = |index: usize, new: Moments| {
            let old: &Component = &old.components[index];
            self.blend(old, (memory * self.sample.total_weight * old.weight).max(2.0 * EMPTY), new)
        };
        (0..PASSES).fold(old.clone(), |mixture, _| self.maximise(&mixture, blend).0)
    }

    /// A component that counts as `kept` rows, together with new ones.
    fn blend(&self, old: &Component, kept: f64, new: Moments) -> Component {
        let weight = kept + new.weight;
        let share = new.weight / weight;
        let shift: Vec<f64> = new.mean.iter().zip(&old.mean).map(|(new, old)| new - old).collect();
        let cells = entries(shift.len()).zip(new.scatter.iter().zip(&old.covariance));
        let mut covariance: Vec<f64> = cells
            .map(|((row, column), (scatter, old))| {
                (scatter + kept * (old + share * shift[row] * shift[column])) / weight
            })
            .collect();
        self.raise_diagonal(&mut covariance, share);
        let mean = old.mean.iter().zip(shift).map(|(old, shift)| old + share * shift).collect();
        Component { weight, mean, covariance }
    }

    /// One pass, in which `estimate` makes each component, with its weight in rows.
    fn maximise(
        &self,
        mixture: &Mixture,
        estimate: impl Fn(usize, Moments) -> Component,
    ) -> (Mixture, f64) {
        let totals = pass(mixture, self.sample, true);
        let moments = totals.moments.chunks(moments_per_component(self.sample.dimensions()));
        let least = EMPTY * (self.sample.total_weight / self.sample.rows() as f64).min(1.0);
        let mut components: Vec<Component> = (mixture.components.iter().zip(moments).enumerate())
            .map(|(index, (component, moments))| estimate(index, Moments::new(component, moments)))
            .filter(|component| component.weight > least)
            .collect();
        let total: f64 = components.iter().map(|component| component.weight).sum();
        components.iter_mut().for_each(|component| component.weight /= total);
        (Mixture::of(components), totals.log_likelihood)
    }

    fn raise_diagonal(&self, covariance: &mut [f64], share: f64) {
        for (axis, floor) in self.sample.floors.iter().enumerate() {
            let variance = &mut covariance[triangle(axis + 1) - 1];
            *variance = variance.max(0.0) * (1.0 + RELATIVE_RIDGE) + share * floor;
        }
    }
}

fn spheres_at(points: &Points<f32>, rows: &[usize]) -> Mixture {
    let centres = rows.iter().map(|&row| points.row(row).map(f64::from).collect());
    spheres(centres.collect(), &vec![1.0; points.dimensions()])
}

/// Narrow components, so that a pass gives each row to the nearest, once the columns are stretched.
pub(super) fn spheres(centres: Vec<Vec<f64>>, stretches: &[f64]) -> Mixture {
    let weight = 1.0 / centres.len() as f64;
    let variance =
        |(i, j): (usize, usize)| if i == j { 1e-6 / (stretches[i] * stretches[i]) } else { 0.0 };
    let sphere = |mean| Component {
        weight,
        mean,
        covariance: entries(stretches.len()).map(variance).collect(),
    };
    Mixture::of(centres.into_iter().map(sphere).collect())
}

/// A component's weight of rows, their mean, and their summed products about that mean.
struct Moments {
    weight: f64,
    mean: Vec<f64>,
    scatter: Vec<f64>,
}

impl Moments {
    fn new(component: &Component, sums: &[f64]) -> Self {
        let (weight, (offsets, products)) = (sums[0], sums[1..].split_at(component.mean.len()));
        let per_row = 1.0 / weight.max(1e-30);
        let centres = component.mean.iter().map(|&mean| f64::from(mean as f32));
        let mut scatter = products.to_vec();
        for ((row, column), cell) in entries(offsets.len()).zip(&mut scatter) {
            *cell -= offsets[row] * offsets[column] * per_row;
        }
        let mean = centres.zip(offsets).map(|(centre, offset)| centre + offset * per_row).collect();
        Self { weight, mean, scatter }
    }
}
