//! Comparing a query with sixteen cases or boxes at once. Every retrieval is built on this.
//!
//! A case's distance and a box's bound come from the same operations in the same order. Rounding
//! keeps order, so a bound never exceeds the distance of a case inside its box.

mod group;
mod nearest;

use core_data::internal::numeric::fearless_simd::prelude::*;
use core_data::internal::numeric::fearless_simd::{f32x16, u32x16};

pub(crate) use group::Group;
pub(crate) use nearest::{Few, Hit, LOSERS, Many, Nearest};

use crate::Distance;
use crate::blocks::Plain;
use crate::space::Ruler;

/// The cases or boxes in a run.
pub(crate) const RUN: usize = 16;
/// In place of a slot, marks an unused lane. Its bits are those of infinity, that lane's distance.
pub(crate) const VACANT: u32 = f32::INFINITY.to_bits();

/// Which slots a search may find: all, if there is none.
pub(crate) type Filter<'a> = Option<&'a dyn Fn(usize) -> bool>;

/// A word for each lane: slots, or the bits of one coordinate.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Run(pub(crate) [u32; RUN]);

impl Run {
    pub(crate) const VACANT: Self = Self([VACANT; RUN]);

    #[inline(always)]
    pub(crate) fn coordinate(&self, lane: usize) -> f32 {
        f32::from_bits(self.0[lane])
    }

    #[inline(always)]
    pub(crate) fn words<S: Simd>(&self, simd: S) -> u32x16<S> {
        u32x16::load_array_ref(simd, &self.0)
    }
}

impl Plain for Run {
    #[inline]
    fn write(self, bytes: &mut [u8]) {
        bytes.copy_from_slice(self.0.map(u32::to_le_bytes).as_flattened());
    }

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        let words = &bytes.as_chunks().0[..RUN];
        Self(std::array::from_fn(|lane| u32::from_le_bytes(words[lane])))
    }
}

/// What each lane covers along one coordinate.
pub(crate) trait Extent {
    /// The value nearest to the query's that each lane covers.
    fn nearest<S: Simd>(&self, simd: S, query: f32x16<S>) -> f32x16<S>;
}

/// Cases.
impl Extent for Run {
    #[inline(always)]
    fn nearest<S: Simd>(&self, simd: S, _: f32x16<S>) -> f32x16<S> {
        self.words(simd).bitcast()
    }
}

/// Boxes, by their least and greatest values.
impl Extent for [Run; 2] {
    #[inline(always)]
    fn nearest<S: Simd>(&self, simd: S, query: f32x16<S>) -> f32x16<S> {
        query.max(self[0].nearest(simd, query)).min(self[1].nearest(simd, query))
    }
}

/// A query's point, and the distance to search by.
#[derive(Clone, Copy)]
pub(crate) struct Probe<'a> {
    pub(crate) ruler: &'a Ruler,
    pub(crate) point: &'a [f32],
}

impl Probe<'_> {
    /// The sum of terms from the query to each lane; infinite where `slots` is vacant.
    #[inline(always)]
    pub(crate) fn sums<S: Simd>(self, simd: S, slots: &Run, extents: &[impl Extent]) -> f32x16<S> {
        let zero = f32x16::splat(simd, 0.0);
        let is_vacant = slots.words(simd).simd_eq(VACANT);
        let mut sums = is_vacant.select(f32x16::splat(simd, f32::INFINITY), zero);
        let width = self.point.len();
        let (extents, weights) = (&extents[..width], &self.ruler.weights[..width]);
        let [numbers, others] = &self.ruler.weighted;
        if self.ruler.distance == Distance::Euclidean {
            for axis in 0..numbers.end.min(width) {
                let query = f32x16::splat(simd, self.point[axis]);
                let difference = extents[axis].nearest(simd, query) - query;
                sums += difference * difference * weights[axis];
            }
        } else {
            for axis in 0..numbers.end.min(width) {
                let query = f32x16::splat(simd, self.point[axis]);
                sums += (extents[axis].nearest(simd, query) - query).abs() * weights[axis];
            }
        }
        for axis in others.start..others.end.min(width) {
            let query = f32x16::splat(simd, self.point[axis]);
            let is_equal = extents[axis].nearest(simd, query).simd_eq(query);
            sums = is_equal.select(sums, sums + weights[axis]);
        }
        sums
    }
}
