//! The running mean and variance that turn a number into a linear term.

use core_data::{Error, Kind};
use serde::{Deserialize, Serialize};

use super::bins::Cells;

/// How far the statistics move towards each block's.
const RATE: f64 = 0.25;
/// A term is cut off at this many standard deviations.
const CLAMP: f64 = 3.0;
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

    /// Moves the statistics of each column of numbers towards a block's.
    #[inline(always)]
    pub(super) fn follow_all(all: &mut [Option<Self>], kinds: &[Kind], columns: &[Cells]) {
        for ((moments, kind), cells) in all.iter_mut().zip(kinds).zip(columns) {
            if *kind == Kind::Number
                && let Some(latest) = Self::of(cells)
            {
                *moments = Some(moments.map_or(latest, |running| running.follow(latest)));
            }
        }
    }

    /// Checks loaded statistics against the columns.
    pub(super) fn check_all(all: &[Option<Self>], kinds: &[Kind]) -> Result<(), Error> {
        let is_sound =
            |one: &Self| one.mean.is_finite() && (0.0..f64::INFINITY).contains(&one.variance);
        Error::check_invariant(
            all.len() == kinds.len() && all.iter().flatten().all(is_sound),
            "finite statistics for each column",
        )
    }

    fn follow(self, block: Self) -> Self {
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
    /// Of each column that has varied.
    pub(super) fn all(moments: &[Option<Moments>]) -> Vec<Self> {
        moments.iter().enumerate().filter_map(|(column, &one)| Self::new(column, one)).collect()
    }

    fn new(column: usize, moments: Option<Moments>) -> Option<Self> {
        let Moments { mean, variance } = moments.filter(|moments| moments.varies())?;
        Some(Self { column, mean, per_deviation: variance.sqrt().recip() })
    }

    /// The cell in standard deviations from the mean; 0 if it is missing.
    #[inline(always)]
    pub(super) fn term(&self, cells: &[f64]) -> f32 {
        self.term_of(cells[self.column])
    }

    #[inline(always)]
    pub(super) fn term_of(&self, cell: f64) -> f32 {
        let standard = ((cell - self.mean) * self.per_deviation).clamp(-CLAMP, CLAMP);
        if standard.is_nan() { 0.0 } else { standard as f32 }
    }
}
