//! Which rows of a block pass some tests, as a bit for each.

use std::ops::BitAnd;

use core_data::internal::numeric::fearless_simd::{f64x8, mask32x16, mask64x8, prelude::*};

use super::window::{Kept, Rows};
use crate::adaptive::bins::BLOCK_ROWS;
use crate::condition::{Comparison, Test};

/// The rows in a vector of single precision, and such runs in a block.
pub(super) const RUN: usize = 16;
pub(super) const RUNS: usize = BLOCK_ROWS / RUN;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Cover([u8; BLOCK_ROWS / 8]);

impl Cover {
    pub(super) const NONE: Self = Self([0; _]);

    /// The rows that pass every test.
    #[inline(always)]
    pub(super) fn of<S: Simd>(simd: S, block: &Kept, tests: &[Test]) -> Self {
        let mut cover = Self([u8::MAX; _]);
        for &Test { column, comparison, value } in tests {
            let cells = block.column(column);
            macro_rules! passing {
                ($cells:ident => $holds:expr) => {
                    Self::passing(
                        simd,
                        cells,
                        #[inline(always)]
                        |$cells| $holds,
                    )
                };
            }
            let passing = match comparison {
                Comparison::AtMost => passing!(cells => cells.simd_le(value)),
                Comparison::Above => passing!(cells => cells.simd_gt(value)),
                Comparison::Is => passing!(cells => cells.simd_eq(value)),
                Comparison::IsNot => passing!(cells => cells.simd_lt(value) | cells.simd_gt(value)),
                Comparison::IsMissing => passing!(cells => !cells.simd_eq(cells)),
                Comparison::IsKnown => passing!(cells => cells.simd_eq(cells)),
            };
            cover = cover & passing;
        }
        cover
    }

    #[inline(always)]
    fn passing<S: Simd>(
        simd: S,
        cells: &Rows<f64>,
        holds: impl Fn(f64x8<S>) -> mask64x8<S>,
    ) -> Self {
        let mut words = [[0; 8]; BLOCK_ROWS / 64];
        for (word, cells) in words.iter_mut().zip(cells.as_chunks::<64>().0) {
            let mut bits = 0;
            for (byte, cells) in cells.as_chunks().0.iter().enumerate() {
                bits |= holds(f64x8::load_array_ref(simd, cells)).to_bitmask() << (8 * byte);
            }
            *word = bits.to_le_bytes();
        }
        Self(*words.as_flattened().first_chunk().expect("a bit for each row"))
    }

    /// The rows whose value lies further from zero than `least`.
    #[inline(always)]
    pub(super) fn beyond<S: Simd>(simd: S, values: &Rows<f32>, least: f32) -> Self {
        let mut cover = Self::NONE;
        for (run, bytes) in cover.0.as_chunks_mut().0.iter_mut().enumerate() {
            let bits = super::window::load(simd, values, run).abs().simd_gt(least).to_bitmask();
            *bytes = (bits as u16).to_le_bytes();
        }
        cover
    }

    #[inline(always)]
    pub(super) fn mask<S: Simd>(&self, simd: S, run: usize) -> mask32x16<S> {
        mask32x16::from_bitmask(simd, u16::from_le_bytes(self.0.as_chunks().0[run]).into())
    }

    /// Visits the rows in order.
    #[inline(always)]
    pub(super) fn for_each(&self, mut visit: impl FnMut(u8)) {
        for (word, bytes) in self.0.as_chunks().0.iter().enumerate() {
            let mut bits = u64::from_le_bytes(*bytes);
            while bits != 0 {
                visit(64 * word as u8 + bits.trailing_zeros() as u8);
                bits &= bits - 1;
            }
        }
    }

    #[inline(always)]
    pub(super) fn count(&self) -> u32 {
        self.0.iter().map(|byte| byte.count_ones()).sum()
    }
}

impl BitAnd for Cover {
    type Output = Self;

    #[inline(always)]
    fn bitand(mut self, other: Self) -> Self {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            *own &= other;
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use core_data::internal::numeric::vectorised;

    use super::*;

    #[test]
    fn every_comparison_covers_the_rows_that_pass_it_one_by_one() {
        use Comparison::*;
        let cell = |at: usize| if at % 7 == 3 { f64::NAN } else { (at * at % 5) as f64 };
        let cells = (0..2 * BLOCK_ROWS).map(cell).collect();
        let block = Kept { cells, labels: vec![], pulls: vec![], losses: [0.0; _] };
        for comparison in [AtMost, Above, Is, IsNot, IsMissing, IsKnown] {
            let tests = [(0, comparison), (1, AtMost)].map(|(column, comparison)| Test {
                column,
                comparison,
                value: 1.0,
            });
            let mut found = Vec::new();
            vectorised!(simd => Cover::of(simd, &block, &tests))
                .for_each(|row| found.push(usize::from(row)));
            let passes = |&row: &usize| {
                tests.iter().all(|test| test.holds_of(block.column(test.column)[row]))
            };
            assert_eq!(found, Vec::from_iter((0..BLOCK_ROWS).filter(passes)), "{comparison:?}");
        }
    }
}
