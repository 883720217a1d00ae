//! One round of fuzzy c-means on blocks of rows. No matrix of memberships is ever stored.

use std::ops::{AddAssign, Range};

use core_data::internal::numeric::fearless_simd::{Simd, SimdBase, f32x16, f64x8};
use core_data::internal::numeric::{
    LANES, Lanes, Points, Real, exp_f32, ln_f32, squared_distances,
};

/// A float type, with the vector in which its sums are kept whatever the processor's vectors hold.
pub(crate) trait Precision: Real {
    type Sums<S: Simd>: Copy + AddAssign;

    /// The sum of two blocks' products.
    fn products<S: Simd>(simd: S, first: &Lanes<Self>, second: &Lanes<Self>) -> Self::Sums<S>;

    fn total<S: Simd>(sums: Self::Sums<S>) -> f64;

    fn single(self) -> f32;

    fn of_single(value: f32) -> Self;
}

macro_rules! precision {
    ($($float:ty => $vector:ident),*) => {$(
        impl Precision for $float {
            type Sums<S: Simd> = $vector<S>;

            #[inline(always)]
            fn products<S: Simd>(simd: S, first: &Lanes<Self>, second: &Lanes<Self>) -> $vector<S> {
                let (first, second) = (first.as_chunks().0, second.as_chunks().0);
                let mut sums = [$vector::splat(simd, 0.0); 2];
                for at in 0..first.len() {
                    let product = $vector::load_array_ref(simd, &first[at])
                        * $vector::load_array_ref(simd, &second[at]);
                    sums[at % 2] = if at < 2 { product } else { sums[at % 2] + product };
                }
                sums[0] + sums[1]
            }

            #[inline(always)]
            fn total<S: Simd>(sums: $vector<S>) -> f64 {
                sums.reduce_sum().into()
            }

            #[inline(always)]
            fn single(self) -> f32 {
                self as f32
            }

            #[inline(always)]
            fn of_single(value: f32) -> Self {
                value.into()
            }
        }
    )*};
}

precision!(f32 => f32x16, f64 => f64x8);

/// Writes the bases to a power, in single precision, which is ample for a membership. Each stage
/// runs over all the blocks, so that the long chains of `ln` and `exp` overlap.
#[inline(always)]
fn raise<T: Precision>(bases: &[Lanes<T>], power: f64, powers: &mut [Lanes<f32>]) {
    for (bases, logs) in bases.iter().zip(&mut *powers) {
        let mut single = Lanes::default();
        for lane in 0..LANES {
            single[lane] = bases[lane].single();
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
fn widened<T: Precision>(single: &Lanes<f32>) -> Lanes<T> {
    let mut wide = Lanes::default();
    for lane in 0..LANES {
        wide[lane] = T::of_single(single[lane]);
    }
    wide
}

#[inline(always)]
fn raised<T: Precision>(bases: Lanes<T>, power: f64) -> Lanes<T> {
    let mut powers = [Lanes::default()];
    raise(&[bases], power, &mut powers);
    widened(&powers[0])
}

/// The nearest centre's squared distance over this one's. Raising this ratio, never the distance,
/// keeps fuzzifiers near 1 finite.
#[inline(always)]
fn ratios<T: Real>(distances: &Lanes<T>, least: &Lanes<T>) -> Lanes<T> {
    let mut ratios = Lanes::default();
    for lane in 0..LANES {
        let ratio = least[lane] / distances[lane];
        ratios[lane] = if distances[lane] > least[lane] { ratio } else { T::from_f64(1.0) };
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
/// Those too faint to count become zero, since sums of subnormal numbers are slow.
#[inline(always)]
fn tally<T: Real>(ratios: &Lanes<T>, affinities: &Lanes<T>, totals: &mut Lanes<T>) -> Lanes<T> {
    let mut pulls = Lanes::default();
    for lane in 0..LANES {
        totals[lane] += affinities[lane];
        let counts = size_of::<T>() > 4 || affinities[lane] > T::from_f64(1e-12);
        pulls[lane] = ratios[lane] * if counts { affinities[lane] } else { T::default() };
    }
    pulls
}

/// Writes each row's squared distance to each centre, and returns the least.
#[inline(always)]
fn measure<T: Real>(
    block: &[Lanes<T>],
    centres: &[Vec<T>],
    distances: &mut [Lanes<T>],
) -> Lanes<T> {
    let mut least = Lanes::splat(T::from_f64(f64::INFINITY));
    for (centre, distances) in centres.iter().zip(distances) {
        *distances = squared_distances(block, centre);
        for lane in 0..LANES {
            least[lane] = least[lane].min(distances[lane]);
        }
    }
    least
}

/// What some blocks add to a round: for each centre its total weight and then its weighted
/// coordinates, and last of all the objective. `weights` are the rows' degrees to the fuzzifier.
#[inline(always)]
pub(super) fn sums<S: Simd, T: Precision>(
    simd: S,
    points: &Points<T>,
    weights: &Points<T>,
    centres: &[Vec<T>],
    fuzzifier: f64,
    blocks: Range<usize>,
) -> Vec<f64> {
    let (stride, zero) =
        (points.dimensions() + 1, T::products(simd, &Lanes::default(), &Lanes::default()));
    let (mut sums, mut objective) = (vec![zero; centres.len() * stride], 0.0);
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
                factors[lane] = T::from_f64(1.0) / (totals[lane] * totals[lane]);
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
            factors[lane] = factors[lane] * weights[lane];
            totals[lane] = totals[lane] * least[lane];
        }
        objective += T::total(T::products(simd, &factors, &totals));
        for (pull, sums) in pulls.iter().zip(sums.chunks_exact_mut(stride)) {
            sums[0] += T::products(simd, pull, &factors);
            let mut weighted = Lanes::default();
            for lane in 0..LANES {
                weighted[lane] = pull[lane] * factors[lane];
            }
            for (sum, column) in sums[1..].iter_mut().zip(block) {
                *sum += T::products(simd, &weighted, column);
            }
        }
    }
    let mut totals = vec![objective; sums.len() + 1];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = T::total(sum);
    }
    totals
}
