//! The rows that the graph is learned from, and what their gaps cost.

use std::borrow::Cow;
use std::sync::OnceLock;

use core_data::Schema;
use core_data::internal::numeric::random::{sample, seeded};

use crate::bins::{Bins, telling};
use crate::rows::Rows;

/// The search looks at a random choice of this many rows, or more if there are many categories.
const USUAL_ROWS: usize = 8000;
const ROWS_PER_CATEGORY: usize = 40;
const MAX_ROWS: usize = 64_000;
/// In nats.
const PRICE_PER_LOST_ROW: f64 = 0.02;
/// A parent may cost its child over half of its rows, if it leaves so many.
const MIN_ROWS_LEFT: usize = 30;

pub(super) struct Searched<'a> {
    pub data: Cow<'a, Rows>,
    /// Zero for a number.
    pub categories: Vec<usize>,
    /// The rows with a value, as bits, of each column that has gaps.
    known: Vec<Option<Vec<u64>>>,
    varies: Vec<bool>,
    bins: Vec<OnceLock<Bins>>,
}

impl<'a> Searched<'a> {
    pub(super) fn new(schema: &Schema, data: &'a Rows, seed: u64) -> Self {
        let categories: Vec<usize> = schema.fields().iter().map(|one| one.labels().len()).collect();
        let most = categories.iter().copied().fold(0, usize::max);
        let rows = (ROWS_PER_CATEGORY * most).clamp(USUAL_ROWS, MAX_ROWS);
        let chosen = (data.count() > rows).then(|| sample(data.count(), rows, &mut seeded(seed)));
        let data = chosen.map_or(Cow::Borrowed(data), |rows| Cow::Owned(data.take(&rows)));
        let varies = |column: &Vec<f64>| {
            let mut known = column.iter().filter(|cell| !cell.is_nan());
            known.next().is_some_and(|first| known.any(|cell| cell != first))
        };
        let known = |column: &Vec<f64>| {
            let word = |cells: &[f64]| {
                cells.iter().fold(0, |word, cell| word << 1 | u64::from(!cell.is_nan()))
            };
            column.iter().any(|cell| cell.is_nan()).then(|| column.chunks(64).map(word).collect())
        };
        Self {
            known: data.columns.iter().map(known).collect(),
            varies: data.columns.iter().map(varies).collect(),
            bins: categories.iter().map(|_| OnceLock::new()).collect(),
            categories,
            data,
        }
    }

    pub(super) fn is_number(&self, column: usize) -> bool {
        self.categories[column] == 0
    }

    pub(super) fn has_gaps(&self, column: usize) -> bool {
        self.known[column].is_some()
    }

    pub(super) fn allows(&self, parent: usize, child: usize) -> bool {
        let number_to_category = self.is_number(parent) && !self.is_number(child);
        parent != child && self.varies[parent] && self.varies[child] && !number_to_category
    }

    pub(super) fn bins(&self, column: usize) -> &Bins {
        let new = || Bins::new(&self.data.columns[column], self.categories[column]);
        self.bins[column].get_or_init(new)
    }

    /// How many rows have all of these columns.
    pub(super) fn complete_count(&self, columns: impl Iterator<Item = usize>) -> usize {
        let masks: Vec<&Vec<u64>> = columns.flat_map(|column| &self.known[column]).collect();
        let Some(first) = masks.first() else { return self.data.count() };
        let word = |at: usize| masks.iter().fold(u64::MAX, |word, mask| word & mask[at]);
        (0..first.len()).map(|at| word(at).count_ones() as usize).sum()
    }

    /// A node learns only from rows where its parents are known, so a parent with gaps has a price.
    /// It is infinite if the parent would leave a few rows that are unlike the rest.
    pub(super) fn price(&self, child: usize, others: &[usize], parent: usize) -> f64 {
        if !self.has_gaps(parent) {
            return 0.0;
        }
        let family = || others.iter().copied().chain([child]);
        let (all, kept) =
            (self.complete_count(family()), self.complete_count(family().chain([parent])));
        let is_biased = || telling(&self.bins(child).gaps_in(&self.data.columns[parent])) > 0.0;
        if 2 * kept < all && (kept < MIN_ROWS_LEFT || is_biased()) {
            return f64::INFINITY;
        }
        PRICE_PER_LOST_ROW * (all - kept) as f64
    }
}
