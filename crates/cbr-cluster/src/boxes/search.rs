//! Searching depth first, nearest box first.

use core_data::internal::numeric::fearless_simd::prelude::*;
use core_data::internal::numeric::fearless_simd::u32x16;
use core_data::internal::numeric::vectorised;

use super::{BoxTree, Branch, Node, ROOT};
use crate::scan::{Few, Filter, Hit, LOSERS, Many, Nearest, Probe, RUN, Run};

const LANE_BITS: u32 = RUN as u32 - 1;
const LANE_NUMBERS: Run = Run([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

/// The branches between the root and the node being searched. It is kept to reuse its memory.
#[derive(Debug, Default)]
pub(crate) struct Trail(Vec<Fork>);

#[derive(Debug)]
struct Fork {
    bounds: Run,
    /// Each unvisited child's bound, rounded down to make room for its lane in the last bits.
    queue: Run,
    /// The least of `queue`. Finding it early lets that work overlap the search of a leaf.
    first: u32,
    least_slots: Run,
    children: Run,
}

impl Trail {
    /// The nearest unvisited child of the deepest branch that may hold a hit better than the worst.
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S, nearest: &mut impl Nearest<S>) -> Option<usize> {
        let worst = nearest.worst();
        loop {
            let fork = self.0.last_mut()?;
            let (queue, first) = (fork.queue.words(simd), fork.first);
            if first & !LANE_BITS > worst.sum().to_bits() {
                self.0.pop();
                continue;
            }
            let rest = queue.simd_eq(first).select(u32x16::splat(simd, u32::MAX), queue);
            (fork.queue, fork.first) = (Run(rest.to_array()), rest.reduce_min());
            let lane = (first & LANE_BITS) as usize;
            let best = Hit::new(fork.bounds.coordinate(lane), fork.least_slots.0[lane]);
            if best < worst {
                return Some(fork.children.0[lane] as usize);
            }
            if best.sum() == worst.sum() {
                nearest.pass_over();
            }
        }
    }
}

#[inline(always)]
fn with_lanes<S: Simd>(simd: S, bounds: u32x16<S>) -> u32x16<S> {
    bounds & !LANE_BITS | LANE_NUMBERS.words(simd)
}

impl Branch {
    pub(super) fn nearest_child(&self, probe: Probe<'_>) -> usize {
        let first = vectorised!(simd => {
            with_lanes(simd, probe.sums(simd, &self.least_slots, &self.boxes).to_bits()).reduce_min()
        });
        (first & LANE_BITS) as usize
    }
}

impl BoxTree {
    /// Fills the empty `found` with the `count` nearest cases that pass the filter, nearest first.
    /// The empty `equals` is filled as by [`Many::collect`].
    /// There are at least `count` cases. Gives the number of boxes and cases examined.
    #[inline]
    pub(crate) fn search(
        &self,
        probe: Probe<'_>,
        (count, filter): (usize, Filter<'_>),
        trail: &mut Trail,
        hits: (&mut Vec<Hit>, &mut Vec<Hit>),
    ) -> usize {
        match (count.saturating_add(LOSERS), filter) {
            (..=8, None) => self.search_few::<1>(probe, count, trail, hits),
            (..=16, None) => self.search_few::<2>(probe, count, trail, hits),
            (..=32, None) => self.search_few::<4>(probe, count, trail, hits),
            (..=64, None) => self.search_few::<8>(probe, count, trail, hits),
            (..=128, None) => self.search_few::<16>(probe, count, trail, hits),
            _ => Many::collect(
                (count, filter),
                hits,
                |nearest| vectorised!(simd => self.descend(simd, probe, trail, nearest, |_, _, _| false)),
            ),
        }
    }

    /// The lanes that lead towards a query, first in the highest bits. Near queries have near routes.
    pub(crate) fn route(&self, probe: Probe<'_>) -> u32 {
        let (mut at, mut route) = (ROOT, 0);
        for shift in (0..u32::BITS).step_by(LANE_BITS.count_ones() as usize).rev() {
            let Node::Branch(branch) = &self.nodes[at] else { break };
            let lane = branch.nearest_child(probe);
            (at, route) = (branch.children.0[lane] as usize, route | (lane as u32) << shift);
        }
        route
    }

    fn search_few<const VECTORS: usize>(
        &self,
        probe: Probe<'_>,
        count: usize,
        trail: &mut Trail,
        (found, equals): (&mut Vec<Hit>, &mut Vec<Hit>),
    ) -> usize {
        vectorised!(simd => {
            let mut nearest = Few::<_, VECTORS>::new(simd, count);
            let cost = self.descend(simd, probe, trail, &mut nearest, |_, _, _| false);
            nearest.finish(found, equals);
            cost
        })
    }

    /// `takes_whole` sees each branch with its position and its first child's bound, and may keep the
    /// search out of it.
    #[inline(always)]
    pub(super) fn descend<'a, S: Simd>(
        &'a self,
        simd: S,
        probe: Probe<'_>,
        trail: &mut Trail,
        nearest: &mut impl Nearest<S>,
        mut takes_whole: impl FnMut(usize, &'a Branch, f32) -> bool,
    ) -> usize {
        trail.0.clear();
        let (mut at, mut cost) = (ROOT, 0);
        loop {
            match &self.nodes[at] {
                Node::Leaf(leaf) => {
                    leaf.scan(simd, probe, nearest);
                    cost += leaf.len();
                }
                Node::Branch(branch) => {
                    let bounds = probe.sums(simd, &branch.least_slots, &branch.boxes).to_bits();
                    let queue = with_lanes(simd, bounds);
                    if !takes_whole(at, branch, f32::from_bits(bounds.to_array()[0])) {
                        trail.0.push(Fork {
                            bounds: Run(bounds.to_array()),
                            queue: Run(queue.to_array()),
                            first: queue.reduce_min(),
                            least_slots: branch.least_slots,
                            children: branch.children,
                        });
                    }
                    cost += branch.count;
                }
                Node::Free => {}
            }
            let Some(next) = trail.next(simd, nearest) else { return cost };
            at = next;
        }
    }
}
