//! One pass of EM over a sample. Each vector lane is a row.
//!
//! Rows are `f32`, which doubles the speed. Moments are taken about each component's own mean, so
//! that little precision is lost, and all that follows them is `f64`.

use std::ops::Range;

use core_data::internal::numeric::fearless_simd::Simd;
use core_data::internal::numeric::{LANES, Lanes, exp_f32, ln_f32, vectorised};
use rayon::prelude::*;

use super::wide::{Sums, Wide};
use super::{Mixture, Sample, triangle};

/// Blocks whose responsibilities are held at once, so that a component's sums stay in cache.
const TILE: usize = 8;
/// A pass is cut into at most this many tasks, whatever the thread count.
const MAX_TASKS: usize = 32;
const MIN_BLOCKS_PER_TASK: usize = 48;
/// A row has no share in a component whose log-density is this far below its best.
const NEGLIGIBLE: f32 = -16.0;

/// What a pass adds up.
pub(super) struct Totals {
    pub log_likelihood: f64,
    /// For each component: its weight of rows, their offsets from its mean, and the lower triangle
    /// of the offsets' products.
    pub moments: Vec<f64>,
}

/// A component as the kernel reads it.
struct Shape {
    log_peak: f32,
    forms: Vec<f32>,
    mean: Vec<f32>,
}

pub(super) const fn moments_per_component(dimensions: usize) -> usize {
    1 + dimensions + triangle(dimensions)
}

impl Mixture {
    pub(crate) fn log_likelihood(&self, sample: &Sample) -> f64 {
        if sample.dimensions() == 0 { 0.0 } else { pass(self, sample, false).log_likelihood }
    }
}

/// The expectation step, and the sums for the maximisation step if `with_moments`.
pub(super) fn pass(mixture: &Mixture, sample: &Sample, with_moments: bool) -> Totals {
    let narrow = |values: &[f64]| values.iter().map(|&value| value as f32).collect();
    let shapes = mixture.components.iter().map(|component| {
        let (log_peak, forms) = component.shape();
        Shape { log_peak: log_peak as f32, forms: narrow(&forms), mean: narrow(&component.mean) }
    });
    let shapes: Vec<Shape> = shapes.collect();

    let blocks = sample.points.block_count();
    let tasks = (blocks / MIN_BLOCKS_PER_TASK).clamp(1, MAX_TASKS);
    let task = |task: usize| {
        let range = task * blocks / tasks..(task + 1) * blocks / tasks;
        vectorised!(simd => run(simd, &shapes, sample, range, with_moments))
    };
    if tasks == 1 {
        return task(0);
    }
    let mut parts: Vec<Totals> = (0..tasks).into_par_iter().map(task).collect();
    let mut totals = parts.remove(0);
    for part in parts {
        totals.log_likelihood += part.log_likelihood;
        totals.moments.iter_mut().zip(part.moments).for_each(|(total, part)| *total += part);
    }
    totals
}

#[inline(always)]
fn run<S: Simd>(
    simd: S,
    shapes: &[Shape],
    sample: &Sample,
    blocks: Range<usize>,
    with_moments: bool,
) -> Totals {
    let stride = moments_per_component(sample.dimensions());
    let mut sums = vec![Sums::default(); if with_moments { shapes.len() * stride } else { 0 }];
    let mut shares = vec![Lanes::default(); TILE.min(blocks.len()) * shapes.len()];
    let mut scales = [Lanes::default(); TILE];
    let mut offsets = vec![Lanes::default(); sample.dimensions()];
    let mut log_likelihood = 0.0;
    for first in blocks.clone().step_by(TILE) {
        let tile = first..blocks.end.min(first + TILE);
        for (at, block) in tile.clone().enumerate() {
            let shares = &mut shares[at * shapes.len()..][..shapes.len()];
            for (shape, terms) in shapes.iter().zip(&mut *shares) {
                shape.log_densities(simd, sample.points.block(block)).store(terms);
            }
            let weights = &sample.weights.block(block)[0];
            log_likelihood += f64::from(share_out(shares, weights, &mut scales[at]));
        }
        for (component, sums) in sums.chunks_mut(stride).enumerate() {
            for (at, block) in tile.clone().enumerate() {
                let shares = Wide::load(simd, &shares[at * shapes.len() + component])
                    * Wide::load(simd, &scales[at]);
                let columns = sample.points.block(block);
                shapes[component].accumulate(simd, columns, shares, &mut offsets, sums);
            }
        }
    }
    Totals { log_likelihood, moments: sums.iter().map(Sums::total).collect() }
}

/// Turns each component's log-densities into responsibilities, once multiplied by `scale`. Returns
/// the block's log-likelihood.
#[inline(always)]
fn share_out(shares: &mut [Lanes<f32>], weights: &Lanes<f32>, scale: &mut Lanes<f32>) -> f32 {
    let mut best = shares[0];
    for terms in &shares[1..] {
        for lane in 0..LANES {
            best[lane] = if terms[lane] > best[lane] { terms[lane] } else { best[lane] };
        }
    }
    let mut total = Lanes::splat(0.0);
    for terms in shares {
        for lane in 0..LANES {
            terms[lane] = relative_density(terms[lane] - best[lane]);
            total[lane] += terms[lane];
        }
    }
    for lane in 0..LANES {
        scale[lane] = weights[lane] / total[lane];
        best[lane] = weights[lane] * (best[lane] + ln_f32(total[lane]));
    }
    best.sum()
}

#[inline(always)]
fn relative_density(gap: f32) -> f32 {
    if gap > NEGLIGIBLE { exp_f32(gap) } else { 0.0 }
}

impl Shape {
    #[inline(always)]
    fn log_densities<S: Simd>(&self, simd: S, columns: &[Lanes<f32>]) -> Wide<S> {
        let (mut distances, mut forms) = (Wide::splat(simd, 0.0), &self.forms[..]);
        for row in 0..columns.len() {
            let (form, rest) = forms.split_at(row + 2);
            let mut whitened = Wide::splat(simd, form[0]);
            for (&coefficient, column) in form[1..].iter().zip(columns) {
                whitened = whitened + Wide::splat(simd, coefficient) * Wide::load(simd, column);
            }
            (distances, forms) = (distances + whitened * whitened, rest);
        }
        Wide::splat(simd, self.log_peak) - Wide::splat(simd, 0.5) * distances
    }

    #[inline(always)]
    fn accumulate<S: Simd>(
        &self,
        simd: S,
        columns: &[Lanes<f32>],
        shares: Wide<S>,
        offsets: &mut [Lanes<f32>],
        sums: &mut [Sums],
    ) {
        let (weight, sums) = sums.split_at_mut(1);
        let (firsts, mut seconds) = sums.split_at_mut(columns.len());
        shares.add_to(simd, &mut weight[0]);
        for (row, (column, &mean)) in columns.iter().zip(&self.mean).enumerate() {
            let offset = Wide::load(simd, column) - Wide::splat(simd, mean);
            offset.store(&mut offsets[row]);
            let weighted = shares * offset;
            weighted.add_to(simd, &mut firsts[row]);
            let (line, rest) = seconds.split_at_mut(row + 1);
            for (sums, other) in line[..row].iter_mut().zip(&*offsets) {
                (weighted * Wide::load(simd, other)).add_to(simd, sums);
            }
            (weighted * offset).add_to(simd, &mut line[row]);
            seconds = rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;
    use crate::mixture::Component;
    use crate::rows::Rows;

    #[test]
    fn a_pass_equals_the_plain_sums() {
        let count = 7000;
        let column = |step: usize| (0..count).map(|row| (row * step % 101) as f64 / 25.0).collect();
        let weights = (0..count).map(|row| 1.0 + (row % 3) as f64).collect();
        let data = Rows { weights, ..Rows::of_columns(vec![column(7), column(31)], vec![0.0; 2]) };
        let components =
            [([1.0, 1.0], [1.0, 0.5, 2.0]), ([3.0, 2.0], [0.5, -0.2, 1.0])].map(|(mean, cells)| {
                Component { weight: 0.5, mean: mean.into(), covariance: cells.into() }
            });

        let (mut log_likelihood, mut moments) = (0.0, [0.0; 12]);
        for row in 0..count {
            let parts = components.each_ref().map(|Component { mean, covariance: c, .. }| {
                let (x, y) = (data.columns[0][row] - mean[0], data.columns[1][row] - mean[1]);
                let determinant = c[0] * c[2] - c[1] * c[1];
                let distance = (c[2] * x * x - 2.0 * c[1] * x * y + c[0] * y * y) / determinant;
                (0.5 * (-0.5 * distance).exp() / (TAU * determinant.sqrt()), x, y)
            });
            let density = parts[0].0 + parts[1].0;
            log_likelihood += data.weights[row] * density.ln();
            for ((part, x, y), moments) in parts.into_iter().zip(moments.chunks_mut(6)) {
                for (moment, term) in moments.iter_mut().zip([1.0, x, y, x * x, x * y, y * y]) {
                    *moment += data.weights[row] * part / density * term;
                }
            }
        }

        let sample = Sample::new(&data, &[0, 1], &(0..count).collect::<Vec<_>>());
        let totals = pass(&Mixture::of(components.into()), &sample, true);
        assert!((totals.log_likelihood / log_likelihood - 1.0).abs() < 1e-6);
        assert!(
            totals.moments.iter().zip(moments).all(|(found, plain)| (found - plain).abs() < 0.02)
        );
    }
}
