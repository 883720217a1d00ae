//! The kriging equations of several places, solved side by side: each vector lane is one place.

use core_data::internal::numeric::Real;
use core_data::internal::numeric::fearless_simd::prelude::*;

use super::Reading;
use super::variogram::{Covariance, LONG_RANGE};
use crate::map::offset;

/// An empty slot is a reading of so few rows that it gets no weight.
const VACANT_NOISE: f64 = 1e24;
/// Offsets are cut off at this many units, far beyond any covariance, so that no square overflows.
const FARTHEST: f64 = 1e9;
/// Rounding cannot take a pivot below this share of the field's variance.
const LEAST_PIVOT: f64 = 1e-6;

/// In each lane, `SIZE - 1` neighbours and then the place to estimate.
pub(super) struct Systems<T, const SIZE: usize, const LANES: usize> {
    /// The length that offsets are measured in.
    unit: f64,
    /// From the place to estimate.
    offsets: [[[T; LANES]; 2]; SIZE],
    /// The share of one row's noise that each reading has.
    noise_shares: [[T; LANES]; SIZE],
    residuals: [[T; LANES]; SIZE],
}

pub(super) struct Solution<T, const SIZE: usize, const LANES: usize> {
    /// Of each neighbour. The last slot is unused.
    pub(super) weights: [[T; LANES]; SIZE],
    pub(super) estimates: [T; LANES],
    /// Of the estimates' errors.
    pub(super) variances: [T; LANES],
}

impl<T: Real, const SIZE: usize, const LANES: usize> Systems<T, SIZE, LANES> {
    /// With no neighbours yet.
    pub(super) fn new(unit: f64) -> Self {
        let (zeros, vacant) = ([T::default(); LANES], [T::from_f64(VACANT_NOISE); LANES]);
        Self {
            unit,
            offsets: [[zeros; 2]; SIZE],
            noise_shares: [vacant; SIZE],
            residuals: [zeros; SIZE],
        }
    }

    #[inline]
    pub(super) fn fill(&mut self, lane: usize, own: Reading, near: impl Iterator<Item = Reading>) {
        let shrink = 1.0 / self.unit;
        for (slot, Reading { point, residual, rows }) in near.enumerate() {
            for (offsets, length) in self.offsets[slot].iter_mut().zip(offset(own.point, point)) {
                offsets[lane] = T::from_f64((length * shrink).clamp(-FARTHEST, FARTHEST));
            }
            self.noise_shares[slot][lane] = T::from_f64(1.0 / f64::from(rows));
            self.residuals[slot][lane] = T::from_f64(residual);
        }
        self.noise_shares[SIZE - 1][lane] = T::from_f64(1.0 / f64::from(own.rows));
        self.residuals[SIZE - 1][lane] = T::from_f64(own.residual);
    }

    /// The residuals of the places to estimate.
    pub(super) fn actual(&self) -> &[T; LANES] {
        &self.residuals[SIZE - 1]
    }

    /// Factors the covariances as L·D·Lᵀ, a column at a time. The last pivot is then the variance of
    /// the error, and the last row of L leads to the weights. `V` is a vector of `LANES` numbers.
    #[inline(always)]
    pub(super) fn solve<S: Simd, V: SimdFloat<S, Element = T>>(
        &self,
        simd: S,
        covariance: &Covariance,
        exp: impl Fn(T) -> T,
    ) -> Solution<T, SIZE, LANES> {
        let &Covariance { short, long, nugget, noise, range, smoothness, .. } = covariance;
        let all = |value: f64| V::simd_from(simd, T::from_f64(value));
        let (zero, own, least) =
            (all(0.0), all(short + long + nugget), all(LEAST_PIVOT * (short + long)));
        let rises = [short * LONG_RANGE * smoothness, long * smoothness].map(T::from_f64);
        let [short, long, nugget] = [short, long, nugget].map(T::from_f64);
        let shrink = self.unit / (range * LONG_RANGE);
        let [along, across] = covariance.axes();
        let (mut xs, mut ys) = ([zero; SIZE], [zero; SIZE]);
        for (at, [east, north]) in self.offsets.iter().enumerate() {
            let (east, north) = (V::from_slice(simd, east), V::from_slice(simd, north));
            xs[at] = east * all(along[0] * shrink) + north * all(along[1] * shrink);
            ys[at] = east * all(across[0] * shrink) + north * all(across[1] * shrink);
        }

        // By row. Left of the diagonal, it holds first the covariances and then L.
        let mut matrix = [[[T::default(); LANES]; SIZE]; SIZE];
        for (at, row) in matrix.iter_mut().enumerate() {
            for (other, entries) in row[..at].iter_mut().enumerate() {
                let (x, y) = (xs[at] - xs[other], ys[at] - ys[other]);
                (x * x + y * y).store_slice(entries);
            }
            // Whole vectors of the widest kind, even if the last runs past the diagonal.
            let length = (at * LANES).next_multiple_of(8).min(SIZE * LANES);
            for entry in &mut row.as_flattened_mut()[..length] {
                let ranges = entry.sqrt();
                let far = exp(T::default() - ranges);
                let shared = if *entry == T::default() { nugget } else { T::default() };
                *entry = (short + rises[0] * ranges) * eighth_power(far)
                    + (long + rises[1] * ranges) * far
                    + shared;
            }
        }
        let (mut pivots, mut scaled) = ([zero; SIZE], [zero; SIZE]);
        for column in 0..SIZE {
            let mut pivot = own + all(noise) * V::from_slice(simd, &self.noise_shares[column]);
            for earlier in 0..column {
                let entry = V::from_slice(simd, &matrix[column][earlier]);
                scaled[earlier] = entry * pivots[earlier];
                pivot -= entry * scaled[earlier];
            }
            pivots[column] = pivot.simd_gt(least).select(pivot, least);
            let inverse = all(1.0) / pivots[column];
            for row in &mut matrix[column + 1..] {
                let mut entry = V::from_slice(simd, &row[column]);
                for (own, &scaled) in row[..column].iter().zip(&scaled) {
                    entry -= V::from_slice(simd, own) * scaled;
                }
                (entry * inverse).store_slice(&mut row[column]);
            }
        }

        let (mut weights, mut sum) = (matrix[SIZE - 1], zero);
        for at in (0..SIZE - 1).rev() {
            let weight = V::from_slice(simd, &weights[at]);
            sum += weight * V::from_slice(simd, &self.residuals[at]);
            for (earlier, entry) in weights[..at].iter_mut().zip(&matrix[at]) {
                (V::from_slice(simd, earlier) - weight * V::from_slice(simd, entry))
                    .store_slice(earlier);
            }
        }
        let [mut estimates, mut variances] = [[T::default(); LANES]; 2];
        sum.store_slice(&mut estimates);
        pivots[SIZE - 1].store_slice(&mut variances);
        Solution { weights, estimates, variances }
    }
}

/// Turns the long structure's decay into the short one's.
#[inline(always)]
fn eighth_power<T: Real>(value: T) -> T {
    let square = value * value;
    (square * square) * (square * square)
}
