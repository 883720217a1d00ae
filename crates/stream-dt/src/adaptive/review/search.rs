//! Finding the one test that best narrows a sample of the window's rows.

use core_data::Kind;
use core_data::internal::numeric::fearless_simd::{f32x16, prelude::*};

use super::cover::Cover;
use super::window::{Kept, Rows, total};
use crate::adaptive::bins::BLOCK_ROWS;
use crate::condition::{Comparison, Test};

const MAX_ROWS: usize = 1024;
/// The last block may overshoot.
const ROOM: usize = MAX_ROWS + BLOCK_ROWS;
/// The cells of so many evenly spaced rows are a column's candidate values.
const CANDIDATES: usize = 16;

/// What some rows add up to: how much a rule would gain on them, and how surely.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sums {
    pub gain: f32,
    pub curvature: f32,
}

/// Some of the newest rows, each with its gain and curvature.
pub(super) struct Sample<'a> {
    /// Each block, with how many of the rows are its own.
    parts: Vec<(&'a Kept, usize)>,
    len: usize,
    rows: [u8; ROOM],
    gains: [f32; ROOM],
    curvatures: [f32; ROOM],
}

impl<'a> Sample<'a> {
    pub(super) fn new() -> Self {
        Self { parts: Vec::new(), len: 0, rows: [0; _], gains: [0.0; _], curvatures: [0.0; _] }
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.parts.clear();
        self.len = 0;
    }

    /// Adds the rows of a block that are `chosen`, and says whether there is room for more.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        block: &'a Kept,
        chosen: Cover,
        gains: &Rows<f32>,
        curvatures: &Rows<f32>,
    ) -> bool {
        let (start, mut end) = (self.len, self.len);
        chosen.for_each(
            #[inline(always)]
            |row| {
                self.rows[end] = row;
                self.gains[end] = gains[usize::from(row)];
                self.curvatures[end] = curvatures[usize::from(row)];
                end += 1;
            },
        );
        self.len = end.min(MAX_ROWS);
        self.parts.push((block, self.len - start));
        self.len < MAX_ROWS
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Of the rows that pass a test, or of all.
    #[inline(always)]
    pub(super) fn sums(&self, test: Option<&Test>) -> Sums {
        let (mut gains, mut curvatures) = ([0.0; MAX_ROWS], [0.0; MAX_ROWS]);
        gains[..self.len].copy_from_slice(&self.gains[..self.len]);
        curvatures[..self.len].copy_from_slice(&self.curvatures[..self.len]);
        if let Some(test) = test {
            let mut cells = [0.0; MAX_ROWS];
            self.gather(test.column, &mut cells);
            for at in 0..MAX_ROWS {
                let passes = f32::from(test.holds_of(cells[at]));
                (gains[at], curvatures[at]) = (passes * gains[at], passes * curvatures[at]);
            }
        }
        Sums { gain: total(&gains), curvature: total(&curvatures) }
    }

    /// The test on these columns of highest `merit`, with that merit. The first of equals wins.
    #[inline(always)]
    pub(super) fn best_test<S: Simd>(
        &self,
        simd: S,
        columns: impl Iterator<Item = (usize, Kind)>,
        merit: impl Fn(usize, Comparison, Sums) -> f32,
    ) -> Option<(f32, Test)> {
        let (cells, ranks) = (&mut [0.0; MAX_ROWS][..self.len], &mut [0.0; MAX_ROWS][..self.len]);
        let mut best: Option<(f32, Test)> = None;
        for (column, kind) in columns {
            self.gather(column, cells);
            let source = |candidate: usize| (2 * candidate + 1) * self.len() / (2 * CANDIDATES);
            let mut values: [f64; CANDIDATES] =
                std::array::from_fn(|candidate| cells[source(candidate)]);
            let [low, high] =
                [f64::min, f64::max].map(|end| values.iter().copied().fold(f64::NAN, end));
            // Single precision is enough once the offset and the unit are gone.
            let per_unit =
                if high > low && kind == Kind::Number { 1.0 / (high - low) } else { 1.0 };
            for (rank, cell) in ranks.iter_mut().zip(&*cells) {
                *rank = ((cell - low) * per_unit) as f32;
            }
            let mut limits: [f32; CANDIDATES] =
                std::array::from_fn(|candidate| ranks[source(candidate)]);
            // The last lane takes every known cell.
            (values[CANDIDATES - 1], limits[CANDIDATES - 1]) = (f64::NAN, f32::INFINITY);
            let (sides, passing) = match kind {
                Kind::Number => (
                    [Comparison::AtMost, Comparison::Above],
                    self.passing::<S, false>(simd, ranks, limits),
                ),
                Kind::Category => (
                    [Comparison::Is, Comparison::IsNot],
                    self.passing::<S, true>(simd, ranks, limits),
                ),
            };
            let known = passing[CANDIDATES - 1];
            for (&value, first) in values.iter().zip(passing) {
                let rest = Sums {
                    gain: known.gain - first.gain,
                    curvature: known.curvature - first.curvature,
                };
                let can_name =
                    kind == Kind::Number && !value.is_nan() || value < f64::from(core_data::UNSEEN);
                for (comparison, sums) in sides.into_iter().zip([first, rest]) {
                    let merit = merit(column, comparison, sums);
                    if can_name && best.is_none_or(|(best, _)| merit > best) {
                        best = Some((merit, Test { column, comparison, value }));
                    }
                }
            }
        }
        best
    }

    /// For each limit, the sums of the rows at most at it or, for categories, exactly at it.
    #[inline(always)]
    fn passing<S: Simd, const IS_CATEGORY: bool>(
        &self,
        simd: S,
        ranks: &[f32],
        limits: [f32; CANDIDATES],
    ) -> [Sums; CANDIDATES] {
        // Two tallies keep the additions from waiting on each other.
        let [mut even, mut odd] = [Tally::<S, IS_CATEGORY>::new(simd, limits); 2];
        let pairs = ranks
            .as_chunks::<2>()
            .0
            .iter()
            .zip(self.gains.as_chunks::<2>().0)
            .zip(self.curvatures.as_chunks::<2>().0);
        for ((ranks, gains), curvatures) in pairs {
            even.add(ranks[0], gains[0], curvatures[0]);
            odd.add(ranks[1], gains[1], curvatures[1]);
        }
        if let Some(last) = (ranks.len() % 2 == 1).then(|| ranks.len() - 1) {
            even.add(ranks[last], self.gains[last], self.curvatures[last]);
        }
        let (gains, curvatures) =
            ((even.gains + odd.gains).to_array(), (even.curvatures + odd.curvatures).to_array());
        std::array::from_fn(|at| Sums { gain: gains[at], curvature: curvatures[at] })
    }

    #[inline(always)]
    fn gather(&self, column: usize, mut cells: &mut [f64]) {
        let mut all_rows = &self.rows[..];
        for &(block, count) in &self.parts {
            let own = cells.split_off_mut(..count).unwrap_or_default();
            let (rows, all) =
                (all_rows.split_off(..count).unwrap_or_default(), block.column(column));
            for (cell, &row) in own.iter_mut().zip(rows) {
                *cell = all[usize::from(row)];
            }
        }
    }
}

/// The sums of the rows that pass each of some limits: a lane for each.
#[derive(Clone, Copy)]
struct Tally<S: Simd, const IS_CATEGORY: bool> {
    lows: f32x16<S>,
    highs: f32x16<S>,
    gains: f32x16<S>,
    curvatures: f32x16<S>,
}

impl<S: Simd, const IS_CATEGORY: bool> Tally<S, IS_CATEGORY> {
    #[inline(always)]
    fn new(simd: S, limits: [f32; CANDIDATES]) -> Self {
        let lows = limits.map(|limit| if limit.is_infinite() { f32::MIN } else { limit });
        let zero = f32x16::splat(simd, 0.0);
        Self {
            lows: f32x16::load_array(simd, lows),
            highs: f32x16::load_array(simd, limits),
            gains: zero,
            curvatures: zero,
        }
    }

    #[inline(always)]
    fn add(&mut self, rank: f32, gain: f32, curvature: f32) {
        let simd = self.highs.simd;
        let (rank, zero) = (f32x16::splat(simd, rank), f32x16::splat(simd, 0.0));
        let passes = if IS_CATEGORY {
            rank.simd_le(self.highs) & rank.simd_ge(self.lows)
        } else {
            rank.simd_le(self.highs)
        };
        self.gains += passes.select(f32x16::splat(simd, gain), zero);
        self.curvatures += passes.select(f32x16::splat(simd, curvature), zero);
    }
}
