//! A column cut into a few bins, for quick tests of what it is related to.

use core_data::internal::numeric::{ln, n_ln_n, quantile, sorted_known};

const NUMBER_BINS: usize = 8;
/// Later categories share the last bin.
const CATEGORY_BINS: usize = 64;
/// The edges of numbers come from about so many rows.
const EDGE_ROWS: usize = 512;

pub(crate) struct Bins {
    /// Between the bins.
    pub edges: Vec<f64>,
    /// Each row's bin. A gap's follows the others.
    pub of_rows: Vec<u8>,
}

/// The bin of a value that is known.
pub(crate) fn bin_of(edges: &[f64], value: f64) -> usize {
    edges.iter().filter(|&&edge| edge <= value).count()
}

impl Bins {
    /// `categories` is zero for a column of numbers.
    pub(crate) fn new(column: &[f64], categories: usize) -> Self {
        let edges: Vec<f64> = if categories > 0 {
            (1..categories.min(CATEGORY_BINS)).map(|code| code as f64 - 0.5).collect()
        } else {
            let known = column.iter().copied().filter(|cell| !cell.is_nan());
            let spacing = known.clone().count().div_ceil(EDGE_ROWS).max(1);
            let sorted = sorted_known(&Vec::from_iter(known.step_by(spacing)));
            let edge = |at: usize| quantile(&sorted, at as f64 / NUMBER_BINS as f64);
            (1..NUMBER_BINS).map(edge).filter(|edge| !edge.is_nan()).collect()
        };
        let bin = |&cell: &f64| if cell.is_nan() { edges.len() + 1 } else { bin_of(&edges, cell) };
        Self { of_rows: column.iter().map(|cell| bin(cell) as u8).collect(), edges }
    }

    /// How many there are, without that of the gaps.
    pub(crate) fn count(&self) -> usize {
        self.edges.len() + 1
    }

    /// In each bin, how many rows have a value in `other`, and how many a gap.
    pub(crate) fn gaps_in(&self, other: &[f64]) -> Vec<[f64; 2]> {
        let mut counts = vec![[0.0; 2]; self.count() + 1];
        for (&bin, cell) in self.of_rows.iter().zip(other) {
            counts[usize::from(bin)][usize::from(cell.is_nan())] += 1.0;
        }
        counts.truncate(self.count());
        counts
    }
}

/// The nats that the bins tell of a choice between two, less what chance could give (by BIC, and
/// a margin for trying many columns).
pub(crate) fn telling(counts: &[[f64; 2]]) -> f64 {
    const MARGIN: f64 = 5.0;
    let fit = |[one, other]: [f64; 2]| n_ln_n(one) + n_ln_n(other) - n_ln_n(one + other);
    let total = counts.iter().fold([0.0; 2], |sums, bin| [sums[0] + bin[0], sums[1] + bin[1]]);
    let used = counts.iter().filter(|bin| **bin != [0.0; 2]).count() as f64;
    let cost = 0.5 * (used - 1.0).max(0.0) * ln((total[0] + total[1]).max(1.0)) + MARGIN;
    counts.iter().copied().map(fit).sum::<f64>() - fit(total) - cost
}
