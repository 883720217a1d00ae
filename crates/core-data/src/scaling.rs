//! A column's location and spread, and the scalings made from them.

use serde::{Deserialize, Serialize};

use crate::vectorised;

const WIDTH: usize = 8;

/// What the known (not NaN) values of a column come to. With none, every figure is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// How many there are.
    pub count: usize,
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation, with divisor `count`.
    pub deviation: f64,
}

impl Summary {
    /// Summarises values of any magnitude without overflow, and of any offset without cancellation.
    pub fn of(values: &[f64]) -> Self {
        vectorised!(Self::summarise(values))
    }

    #[inline(always)]
    fn summarise(values: &[f64]) -> Self {
        let (mut counts, mut mins, mut maxes) =
            ([0; WIDTH], [f64::INFINITY; WIDTH], [f64::NEG_INFINITY; WIDTH]);
        for_each_chunk(
            values,
            #[inline(always)]
            |chunk| {
                for (lane, &value) in chunk.iter().enumerate() {
                    counts[lane] += usize::from(!value.is_nan());
                    mins[lane] = if value < mins[lane] { value } else { mins[lane] };
                    maxes[lane] = if value > maxes[lane] { value } else { maxes[lane] };
                }
            },
        );
        let count = counts.iter().sum();
        let (min, max) =
            (mins.into_iter().fold(mins[0], f64::min), maxes.into_iter().fold(maxes[0], f64::max));
        if count == 0 {
            return Self::default();
        }
        let (middle, reach) = (min / 2.0 + max / 2.0, max / 2.0 - min / 2.0);
        if reach < f64::MIN_POSITIVE {
            return Self { count, min, max, mean: min, deviation: 0.0 };
        }
        let shrink = 1.0 / reach;
        let rough = middle + reach * known_mean(values, count, |v| (v - middle) * shrink);
        // A second pass recovers the digits that a far outlier took from the first.
        let offset = |value: f64| value * shrink - rough * shrink;
        let offset = |v: f64| if reach < 1e300 { (v - rough) * shrink } else { offset(v) };
        let drift = known_mean(values, count, offset);
        let variance = known_mean(values, count, |v| (offset(v) - drift) * (offset(v) - drift));
        Self { count, min, max, mean: rough + drift * reach, deviation: variance.sqrt() * reach }
    }

    /// To mean 0 and standard deviation 1.
    pub fn standard_scale(&self) -> Scale {
        Scale::new(self.mean, self.deviation)
    }

    /// To the range 0 to 1.
    pub fn range_scale(&self) -> Scale {
        Scale::new(self.min, (self.max - self.min).min(f64::MAX))
    }
}

/// Visits the values a vector's worth at a time, the last chunk padded with NaN.
#[inline(always)]
fn for_each_chunk(values: &[f64], mut visit: impl FnMut(&[f64; WIDTH])) {
    let (whole, rest) = values.as_chunks();
    let mut last = [f64::NAN; WIDTH];
    last[..rest.len()].copy_from_slice(rest);
    for chunk in whole {
        visit(chunk);
    }
    visit(&last);
}

#[inline(always)]
fn known_mean(values: &[f64], count: usize, term: impl Fn(f64) -> f64) -> f64 {
    let mut sums = [0.0; WIDTH];
    for_each_chunk(
        values,
        #[inline(always)]
        |chunk| {
            for (sum, &value) in sums.iter_mut().zip(chunk) {
                let term = term(value);
                *sum += if value.is_nan() { 0.0 } else { term };
            }
        },
    );
    sums.iter().sum::<f64>() / count as f64
}

/// The map `(value - offset) / spread`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// What becomes 0.
    pub offset: f64,
    /// The length that becomes 1.
    pub spread: f64,
}

impl Scale {
    /// Changes nothing.
    pub const IDENTITY: Self = Self { offset: 0.0, spread: 1.0 };

    /// A scale. A spread of 0, as of a constant column, becomes 1.
    pub fn new(offset: f64, spread: f64) -> Self {
        Self { offset, spread: if spread > 0.0 { spread } else { 1.0 } }
    }

    /// From the user's units.
    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        (value - self.offset) / self.spread
    }

    /// Back to the user's units.
    #[inline(always)]
    pub fn invert(self, scaled: f64) -> f64 {
        scaled * self.spread + self.offset
    }

    /// Whether both parts are finite and the spread is positive.
    pub fn is_valid(self) -> bool {
        self.offset.is_finite() && self.spread.is_finite() && self.spread > 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_follows_any_offset_and_magnitude() {
        for (offset, size) in [(0.0, 1.0), (1e9, 1.0), (0.0, 1e-200), (0.0, 1e200), (0.0, 1e307)] {
            let values = [2.0, 4.0, 4.0, f64::NAN, 4.0, 5.0, 5.0, 7.0, 9.0];
            let summary = Summary::of(&values.map(|value| offset + size * value));
            assert_eq!(summary.count, 8);
            assert!(((summary.mean - offset) / size - 5.0).abs() < 1e-12);
            assert!((summary.deviation / size - 2.0).abs() < 1e-12);
        }
    }

    #[test]
    fn a_constant_column_scales_to_zero() {
        assert_eq!(Summary::of(&[0.1; 7]).standard_scale(), Scale { offset: 0.1, spread: 1.0 });
    }
}
