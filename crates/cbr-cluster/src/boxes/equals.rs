//! Finding all cases at one distance, where very many of them may be identical.

use core_data::internal::numeric::fearless_simd::prelude::*;
use core_data::internal::numeric::vectorised;

use super::{BoxTree, Branch, Node, Trail};
use crate::reuse::Ballot;
use crate::scan::{Hit, Nearest, Probe};

/// A subtree of identical cases.
pub(crate) struct Pile<'a> {
    tree: &'a BoxTree,
    top: usize,
    branch: &'a Branch,
}

impl<'a> Pile<'a> {
    /// Its ballots, which `merge` makes from its slots once, and again after an edit.
    pub(crate) fn ballots(&self, merge: impl FnOnce(Vec<u32>) -> Vec<Ballot>) -> &'a [Ballot] {
        let leaves = || {
            self.tree.subtree(self.top).filter_map(|at| match &self.tree.nodes[at] {
                Node::Leaf(leaf) => Some(leaf),
                _ => None,
            })
        };
        self.branch.ballots.get_or_init(|| merge(leaves().flat_map(|leaf| leaf.slots()).collect()))
    }
}

/// Keeps the hits that have one sum.
struct Equals<'a>(f32, &'a mut Vec<Hit>);

impl<S: Simd> Nearest<S> for Equals<'_> {
    #[inline(always)]
    fn worst(&self) -> Hit {
        Hit::new(self.0, u32::MAX)
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        if hit.sum() == self.0 {
            self.1.push(hit);
        }
    }

    fn pass_over(&mut self) {}
}

impl Branch {
    /// Whether all its cases agree on each coordinate that matters.
    fn is_one_point(&self, matters: &dyn Fn(usize) -> bool) -> bool {
        self.boxes.iter().enumerate().all(|(axis, ends)| {
            let is_level =
                |lane| ends.iter().all(|end| end.coordinate(lane) == ends[0].coordinate(0));
            (0..self.count).all(is_level) || !matters(axis)
        })
    }
}

impl BoxTree {
    /// Adds the cases whose sum of terms is `sum` to the hits or, if it is known which coordinates
    /// matter and they agree on those, to the piles. Gives the number of boxes and cases examined.
    pub(crate) fn find_equals<'a>(
        &'a self,
        probe: Probe<'_>,
        (sum, matters): (f32, Option<&dyn Fn(usize) -> bool>),
        trail: &mut Trail,
        (hits, piles): (&mut Vec<Hit>, &mut Vec<Pile<'a>>),
    ) -> usize {
        let mut takes_whole = |top: usize, branch: &'a Branch, bound: f32| {
            let is_pile =
                bound == sum && matters.is_some_and(|matters| branch.is_one_point(matters));
            piles.extend(is_pile.then_some(Pile { tree: self, top, branch }));
            is_pile
        };
        vectorised!(simd => self.descend(simd, probe, trail, &mut Equals(sum, hits), &mut takes_whole))
    }
}
