//! The running mean and variance that turn a number into a linear term.

use serde::{Deserialize, Serialize};

use super::bins::Cells;

/// How far the statistics move towards each block's.
const RATE: f64 = 0.25;
/// A term is cut off at this many standard deviations.
pub(super) const CLAMP: f64 = 3.0;
/// A variance this many times the latest block's was left by an outlier, and is forgotten.
const STALE_RATIO: f64 = 1e6;
/// A variance below this share of the squared mean is rounding noise.
const NOISE: f64 = 1e-26;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Moments {
    pub mean: f64,
    pub variance: f64,
}

impl Moments {
    /// `None` if no cell is known, or if a huge one overflows the sums.
    #[inline(always)]
    pub(super) fn of(cells: &Cells) -> Option<Self> {
        let known = sum_known(cells, |_| 1.0);
        let mean = sum_known(cells, |cell| cell) / known;
        let variance = sum_known(cells, |cell| (cell - mean) * (cell - mean)) / known;
        variance.is_finite().then_some(Self { mean, variance })
    }

    pub(super) fn follow(self, block: Self) -> Self {
        let shift = block.mean - self.mean;
        let variance =
            (1.0 - RATE) * (self.variance + RATE * shift * shift) + RATE * block.variance;
        let stale = block.varies() && self.variance > STALE_RATIO * block.variance;
        if stale || !variance.is_finite() {
            return block;
        }
        Self { mean: self.mean + RATE * shift, variance }
    }

    fn varies(self) -> bool {
        self.variance > NOISE * self.mean * self.mean
    }
}

/// Sums in sixteen lanes whatever the vector width, so that the result never depends on it.
#[inline(always)]
fn sum_known(cells: &Cells, value: impl Fn(f64) -> f64) -> f64 {
    let mut sums = [0.0; 16];
    for cells in cells.as_chunks::<16>().0 {
        for (sum, &cell) in sums.iter_mut().zip(cells) {
            *sum += if cell.is_nan() { 0.0 } else { value(cell) };
        }
    }
    sums.iter().sum()
}

/// One column's linear term.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    pub column: usize,
    pub mean: f64,
    pub per_deviation: f64,
}

impl Scale {
    /// `None` while the column has not varied.
    pub(super) fn new(column: usize, moments: Option<Moments>) -> Option<Self> {
        let Moments { mean, variance } = moments.filter(|moments| moments.varies())?;
        Some(Self { column, mean, per_deviation: variance.sqrt().recip() })
    }

    /// The cell in standard deviations from the mean; 0 if it is missing.
    #[inline(always)]
    pub(super) fn term(&self, cells: &[f64]) -> f32 {
        let standard = ((cells[self.column] - self.mean) * self.per_deviation).clamp(-CLAMP, CLAMP);
        if standard.is_nan() { 0.0 } else { standard as f32 }
    }
}
