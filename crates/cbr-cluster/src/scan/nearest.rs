//! Keeping the nearest cases seen so far.

use std::collections::BinaryHeap;

use core_data::internal::numeric::fearless_simd::prelude::*;
use core_data::internal::numeric::fearless_simd::{f32x16, f64x8, u32x16};

use super::{Filter, RUN};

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

    /// The float with the same bits. It is finite and orders alike, and every processor has a vector
    /// minimum of floats, but few have one of whole numbers this wide.
    #[inline(always)]
    fn rank(self) -> f64 {
        f64::from_bits(self.0 as u64)
    }

    #[inline(always)]
    fn of_rank(rank: f64) -> Self {
        Self(rank.to_bits() as i64)
    }
}

/// A fixed number of nearest hits.
pub(crate) trait Nearest<S: Simd> {
    /// The hit to beat: [`Hit::NONE`] until there are enough.
    fn worst(&self) -> Hit;

    fn offer(&mut self, hit: Hit);

    /// Notes that cases as near as the worst hit may not have been offered.
    fn pass_over(&mut self);

    /// A sum that no hit worth offering exceeds, given the sums of sixteen cases about to be offered.
    #[inline(always)]
    fn first_limit(&self, _sums: f32x16<S>) -> f32 {
        f32::MAX
    }
}

/// The lanes that keep the best of the hits that lost, since they may tie with the last.
pub(crate) const LOSERS: usize = 3;

/// Up to `8 * VECTORS` hits, the losers included, farthest first, in registers.
/// An offer has no branch to mispredict.
pub(crate) struct Few<S: Simd, const VECTORS: usize> {
    simd: S,
    hits: [f64x8<S>; VECTORS],
    count: usize,
    /// The worst hit's sum when cases were last passed over.
    passed: f32,
}

impl<S: Simd, const VECTORS: usize> Few<S, VECTORS> {
    #[inline(always)]
    pub(crate) fn new(simd: S, count: usize) -> Self {
        let mut hits = [f64x8::splat(simd, 0.0); VECTORS];
        for (at, hits) in hits.iter_mut().enumerate() {
            let lanes = f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
            *hits = (lanes + (8 * at) as f64)
                .simd_lt((LOSERS + count) as f64)
                .select(f64x8::splat(simd, Hit::NONE.rank()), *hits);
        }
        Self { simd, hits, count, passed: f32::MAX }
    }

    /// Appends the hits, nearest first, and the equals of the last: see [`Many::collect`].
    #[inline(always)]
    pub(crate) fn finish(self, found: &mut Vec<Hit>, equals: &mut Vec<Hit>) {
        let mut hits = [[0.0; 8]; VECTORS];
        for (hits, vector) in hits.iter_mut().zip(self.hits) {
            vector.store_array(hits);
        }
        let (losers, winners) = hits.as_flattened().split_at(LOSERS);
        found.extend(winners[..self.count].iter().rev().map(|&hit| Hit::of_rank(hit)));
        let last = Hit::of_rank(winners[0]).sum();
        if self.passed == last || Hit::of_rank(losers[0]).sum() == last {
            equals.push(Hit::NONE);
        } else {
            equals.extend(
                losers.iter().map(|&hit| Hit::of_rank(hit)).filter(|hit| hit.sum() == last),
            );
        }
    }
}

impl<S: Simd, const VECTORS: usize> Nearest<S> for Few<S, VECTORS> {
    #[inline(always)]
    fn worst(&self) -> Hit {
        Hit::of_rank(self.hits[0].to_array()[LOSERS])
    }

    #[inline(always)]
    fn pass_over(&mut self) {
        self.passed = self.worst().sum();
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        for at in 0..VECTORS {
            let next =
                if at + 1 < VECTORS { self.hits[at + 1] } else { f64x8::splat(self.simd, 0.0) };
            self.hits[at] = self.hits[at].slide::<1>(next).max(hit.rank()).min(self.hits[at]);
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
    filter: Filter<'a>,
    /// The hits that lost to the worst by their slot alone.
    equals: &'a mut Vec<Hit>,
}

impl<'a> Many<'a> {
    /// Fills the empty `found`, nearest first, and the empty `equals` of its last, from what `search` offers.
    /// Among the equals, [`Hit::NONE`] says that there may be more.
    #[inline]
    pub(crate) fn collect<T>(
        (count, filter): (usize, Filter<'a>),
        (found, equals): (&mut Vec<Hit>, &'a mut Vec<Hit>),
        search: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut nearest = Self { hits: std::mem::take(found).into(), count, filter, equals };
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
        let Some(last) = self.last() else { return self.hits.push(hit) };
        if let Some(mut farthest) = self.hits.peek_mut().filter(|_| hit < last) {
            *farthest = hit;
        }
        let loser = hit.max(last);
        if self.last().is_some_and(|last| last.sum() == loser.sum()) {
            self.equals.push(loser);
        } else {
            self.equals.clear();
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
        if hit.sum() <= Nearest::<S>::worst(self).sum() {
            self.admit(hit);
        }
    }

    #[inline(always)]
    fn pass_over(&mut self) {
        self.equals.push(Hit::NONE);
    }
}
