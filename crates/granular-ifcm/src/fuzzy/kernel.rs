//! One round of fuzzy c-means on blocks of rows. No matrix of memberships is ever stored.

use std::ops::Range;

use core_data::internal::numeric::fearless_simd::{Simd, SimdBase, f64x8};
use core_data::internal::numeric::{LANES, Lanes, Points, exp_f32, ln_f32, squared_distances};

/// Writes the bases to a power, in single precision, which is ample for a membership. Each stage
/// runs over all the blocks, so that the long chains of `ln` and `exp` overlap.
#[inline(always)]
fn raise(bases: &[Lanes<f64>], power: f64, powers: &mut [Lanes<f32>]) {
    for (bases, logs) in bases.iter().zip(&mut *powers) {
        let mut single = Lanes::default();
        for lane in 0..LANES {
            single[lane] = bases[lane] as f32;
        }
        *logs = single;
    }
    for logs in &mut *powers {
        for lane in 0..LANES {
            logs[lane] = ln_f32(logs[lane]) * power as f32;
        }
    }
    for powers in powers {
        for lane in 0..LANES {
            powers[lane] = exp_f32(powers[lane]);
        }
    }
}

#[inline(always)]
fn widened(single: &Lanes<f32>) -> Lanes<f64> {
    let mut double = Lanes::default();
    for lane in 0..LANES {
        double[lane] = f64::from(single[lane]);
    }
    double
}

#[inline(always)]
fn raised(bases: Lanes<f64>, power: f64) -> Lanes<f64> {
    let mut powers = [Lanes::default()];
    raise(&[bases], power, &mut powers);
    widened(&powers[0])
}

/// The nearest centre's squared distance over this one's. Raising this ratio, never the distance,
/// keeps fuzzifiers near 1 finite.
#[inline(always)]
fn ratios(distances: &Lanes<f64>, least: &Lanes<f64>) -> Lanes<f64> {
    let mut ratios = Lanes::default();
    for lane in 0..LANES {
        let ratio = least[lane] / distances[lane];
        ratios[lane] = if distances[lane] > least[lane] { ratio } else { 1.0 };
    }
    ratios
}

/// A row's affinities to the centres, divided by their sum, are its memberships.
#[inline(always)]
pub(crate) fn affinities(distances: &Lanes<f64>, least: &Lanes<f64>, fuzzifier: f64) -> Lanes<f64> {
    let ratios = ratios(distances, least);
    if fuzzifier == 2.0 { ratios } else { raised(ratios, 1.0 / (fuzzifier - 1.0)) }
}

/// Adds one centre's affinities to the rows' totals, and returns their products with its ratios.
#[inline(always)]
fn tally(ratios: &Lanes<f64>, affinities: &Lanes<f64>, totals: &mut Lanes<f64>) -> Lanes<f64> {
    let mut pulls = Lanes::default();
    for lane in 0..LANES {
        totals[lane] += affinities[lane];
        pulls[lane] = ratios[lane] * affinities[lane];
    }
    pulls
}

/// Writes each row's squared distance to each centre, and returns the least.
#[inline(always)]
pub(super) fn measure(
    block: &[Lanes<f64>],
    centres: &[Vec<f64>],
    distances: &mut [Lanes<f64>],
) -> Lanes<f64> {
    let mut least = Lanes::splat(f64::INFINITY);
    for (centre, distances) in centres.iter().zip(distances) {
        *distances = squared_distances(block, centre);
        for lane in 0..LANES {
            least[lane] = if distances[lane] < least[lane] { distances[lane] } else { least[lane] };
        }
    }
    least
}

/// The sum of two blocks' products, kept eight abreast whatever the processor's vectors hold.
#[inline(always)]
pub(crate) fn products<S: Simd>(simd: S, first: &Lanes<f64>, second: &Lanes<f64>) -> f64x8<S> {
    let (first, second) = (first.as_chunks().0, second.as_chunks().0);
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    for at in 0..LANES / 8 {
        sums[at % 2] +=
            f64x8::load_array_ref(simd, &first[at]) * f64x8::load_array_ref(simd, &second[at]);
    }
    sums[0] + sums[1]
}

/// What some blocks add to a round: for each centre its total weight and then its weighted
/// coordinates, and last of all the objective. `weights` are the rows' degrees to the fuzzifier.
#[inline(always)]
pub(super) fn sums<S: Simd>(
    simd: S,
    points: &Points<f64>,
    weights: &Points<f64>,
    centres: &[Vec<f64>],
    fuzzifier: f64,
    blocks: Range<usize>,
) -> Vec<f64> {
    let stride = points.dimensions() + 1;
    let mut sums = vec![f64x8::splat(simd, 0.0); centres.len() * stride];
    let mut objective = f64x8::splat(simd, 0.0);
    let mut pulls = vec![Lanes::default(); centres.len()];
    let mut powers = vec![Lanes::default(); if fuzzifier == 2.0 { 0 } else { centres.len() }];
    for at in blocks {
        let (block, weights) = (points.block(at), &weights.block(at)[0]);
        let least = measure(block, centres, &mut pulls);
        // A membership to the fuzzifier is ratio x affinity / total^fuzzifier: one power a centre.
        let (mut totals, mut factors) = (Lanes::default(), Lanes::default());
        if fuzzifier == 2.0 {
            for pull in &mut pulls {
                let ratios = ratios(pull, &least);
                *pull = tally(&ratios, &ratios, &mut totals);
            }
            for lane in 0..LANES {
                factors[lane] = 1.0 / (totals[lane] * totals[lane]);
            }
        } else {
            for pull in &mut pulls {
                *pull = ratios(pull, &least);
            }
            raise(&pulls, 1.0 / (fuzzifier - 1.0), &mut powers);
            for (pull, affinities) in pulls.iter_mut().zip(&powers) {
                *pull = tally(pull, &widened(affinities), &mut totals);
            }
            factors = raised(totals, -fuzzifier);
        }
        for lane in 0..LANES {
            factors[lane] *= weights[lane];
            totals[lane] *= least[lane];
        }
        objective += products(simd, &factors, &totals);
        for (pull, sums) in pulls.iter().zip(sums.chunks_exact_mut(stride)) {
            sums[0] += products(simd, pull, &factors);
            let mut weighted = Lanes::default();
            for lane in 0..LANES {
                weighted[lane] = pull[lane] * factors[lane];
            }
            for (sum, column) in sums[1..].iter_mut().zip(block) {
                *sum += products(simd, &weighted, column);
            }
        }
    }
    let mut totals = vec![objective.reduce_sum(); sums.len() + 1];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    totals
}
