//! Keeping the nearest cases seen so far.

use std::collections::BinaryHeap;

use core_data::internal::numeric::fearless_simd::prelude::*;
use core_data::internal::numeric::fearless_simd::{f32x16, i64x8, u32x16};

use super::RUN;

/// A sum of terms and a slot in one word, which orders by distance and then by slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hit(i64);

impl Hit {
    /// Farther than any case, and nearer than a vacant lane.
    pub(crate) const NONE: Self = Self::new(f32::MAX, u32::MAX);

    #[inline(always)]
    pub(crate) const fn new(sum: f32, slot: u32) -> Self {
        Self((sum.to_bits() as i64) << 32 | slot as i64)
    }

    #[inline(always)]
    pub(crate) fn sum(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    #[inline(always)]
    pub(crate) fn slot(self) -> usize {
        self.0 as u32 as usize
    }
}

/// A fixed number of nearest hits.
pub(crate) trait Nearest<S: Simd> {
    /// The hit to beat: [`Hit::NONE`] until there are enough.
    fn worst(&self) -> Hit;

    fn offer(&mut self, hit: Hit);

    /// A sum that no hit worth offering exceeds, given the sums of sixteen cases about to be offered.
    #[inline(always)]
    fn first_limit(&self, _sums: f32x16<S>) -> f32 {
        f32::MAX
    }
}

/// Up to `8 * VECTORS` hits, farthest first, in registers. An offer has no branch to mispredict.
pub(crate) struct Few<S: Simd, const VECTORS: usize> {
    simd: S,
    hits: [i64x8<S>; VECTORS],
    count: usize,
}

impl<S: Simd, const VECTORS: usize> Few<S, VECTORS> {
    #[inline(always)]
    pub(crate) fn new(simd: S, count: usize) -> Self {
        let mut hits = [i64x8::splat(simd, 0); VECTORS];
        for (at, hits) in hits.iter_mut().enumerate() {
            let ranks = i64x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) + 8 * at as i64;
            *hits = ranks.simd_lt(count as i64).select(i64x8::splat(simd, Hit::NONE.0), *hits);
        }
        Self { simd, hits, count }
    }

    /// Appends the hits, nearest first.
    #[inline(always)]
    pub(crate) fn finish(self, found: &mut Vec<Hit>) {
        let mut hits = [[0; 8]; VECTORS];
        for (hits, vector) in hits.iter_mut().zip(self.hits) {
            vector.store_array(hits);
        }
        found.extend(hits.as_flattened()[..self.count].iter().rev().map(|&hit| Hit(hit)));
    }
}

impl<S: Simd, const VECTORS: usize> Nearest<S> for Few<S, VECTORS> {
    #[inline(always)]
    fn worst(&self) -> Hit {
        Hit(self.hits[0].to_array()[0])
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        for at in 0..VECTORS {
            let next =
                if at + 1 < VECTORS { self.hits[at + 1] } else { i64x8::splat(self.simd, 0) };
            self.hits[at] = self.hits[at].slide::<1>(next).max(hit.0).min(self.hits[at]);
        }
    }

    /// The sum of rank `count` among the sixteen.
    #[inline(always)]
    fn first_limit(&self, sums: f32x16<S>) -> f32 {
        let (mut ranks, others) = (u32x16::splat(self.simd, 0), sums.to_array());
        for other in others {
            ranks = sums.simd_ge(other).select(ranks + 1, ranks);
        }
        let none = f32x16::splat(self.simd, f32::MAX);
        ranks.simd_ge(self.count.min(RUN + 1) as u32).select(sums, none).min(none).reduce_min()
    }
}

/// Any number of hits, among the slots that a filter passes.
pub(crate) struct Many<'a> {
    hits: BinaryHeap<Hit>,
    count: usize,
    filter: Option<&'a dyn Fn(usize) -> bool>,
}

impl<'a> Many<'a> {
    /// Fills the empty `found`, nearest first, from what `search` offers.
    #[inline]
    pub(crate) fn collect<T>(
        count: usize,
        filter: Option<&'a dyn Fn(usize) -> bool>,
        found: &mut Vec<Hit>,
        search: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut nearest = Self { hits: std::mem::take(found).into(), count, filter };
        let outcome = search(&mut nearest);
        *found = nearest.hits.into_sorted_vec();
        outcome
    }

    /// The farthest hit, once there are enough.
    #[inline(always)]
    pub(crate) fn last(&self) -> Option<Hit> {
        self.hits.peek().copied().filter(|_| self.hits.len() == self.count)
    }

    fn admit(&mut self, hit: Hit) {
        if self.filter.is_some_and(|passes| !passes(hit.slot())) {
            return;
        }
        if self.hits.len() < self.count {
            self.hits.push(hit);
        } else if let Some(mut farthest) = self.hits.peek_mut() {
            *farthest = hit;
        }
    }
}

impl<S: Simd> Nearest<S> for Many<'_> {
    #[inline(always)]
    fn worst(&self) -> Hit {
        self.last().unwrap_or(Hit::NONE)
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        if hit < Nearest::<S>::worst(self) {
            self.admit(hit);
        }
    }
}
