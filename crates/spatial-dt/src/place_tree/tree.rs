//! A binary tree of tests, and the probabilities in its nodes.

use core_data::{Error, Field};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::test::{Site, Test};
use crate::map::Frame;
use crate::view::total;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Node {
    /// The training rows of each class. Under a target of numbers there is one class.
    pub(super) counts: Vec<u32>,
    /// The test, and the position of the child for "yes". The child for "no" follows it.
    pub(super) split: Option<(Test, usize)>,
}

/// The root comes first, and children after their parent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Tree {
    pub(super) nodes: Vec<Node>,
    /// By node, then by class.
    #[serde(skip)]
    probabilities: Vec<f64>,
}

impl Tree {
    /// A tree that must be restored before it answers.
    pub(super) fn new(nodes: Vec<Node>) -> Self {
        Self { nodes, probabilities: Vec::new() }
    }

    /// Checks the tree, and gives each node its counts plus `prior` rows spread as its parent's.
    pub(super) fn restore(
        &mut self,
        fields: &[Field],
        classes: usize,
        frame: &Frame,
        prior: f64,
    ) -> Result<(), Error> {
        let is_counted = |node: &Node| node.counts.len() == classes && total(&node.counts) > 0;
        Error::check_invariant(
            !self.nodes.is_empty() && self.nodes.iter().all(is_counted),
            "a count for each class",
        )?;
        let mut parents: Vec<Option<usize>> = vec![None; self.nodes.len()];
        self.probabilities.clear();
        for (at, Node { counts, split }) in self.nodes.iter_mut().enumerate() {
            let rows = total(counts) as f64;
            for (class, &count) in counts.iter().enumerate() {
                self.probabilities.push(match parents[at] {
                    Some(parent) => {
                        (f64::from(count) + prior * self.probabilities[parent * classes + class])
                            / (rows + prior)
                    }
                    None => f64::from(count) / rows,
                });
            }
            let Some((test, first)) = split else { continue };
            Error::check_invariant(test.restore(fields, frame), "tests that suit the columns")?;
            let are_free = *first > at
                && parents.get(*first..).is_some_and(|later| later.starts_with(&[None; 2]));
            Error::check_invariant(are_free, "two children of its own after each test")?;
            parents[*first..][..2].fill(Some(at));
        }
        Ok(())
    }

    pub(super) fn leaf_count(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    #[inline]
    pub(super) fn class_count(&self) -> usize {
        self.nodes[0].counts.len()
    }

    /// Each node that has a test, with its first child.
    pub(super) fn splits(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.split.as_ref()?.1)))
    }

    /// The least top part that holds the nodes that are marked, and its nodes' old positions.
    pub(super) fn reaching(self, mut is_wanted: Vec<bool>) -> (Self, Vec<usize>) {
        for (at, first) in self.splits().rev() {
            is_wanted[at] |= is_wanted[first] || is_wanted[first + 1];
        }
        let (mut nodes, mut kept) = (Vec::new(), vec![0]);
        while let Some(&at) = kept.get(nodes.len()) {
            let Node { counts, split } = self.nodes[at].clone();
            let split = split.filter(|&(_, first)| is_wanted[first] || is_wanted[first + 1]);
            let split = split.map(|(test, first)| {
                kept.extend([first, first + 1]);
                (test, kept.len() - 2)
            });
            nodes.push(Node { counts, split });
        }
        (Self::new(nodes), kept)
    }

    /// The columns that its tests read, other than as a place.
    pub(super) fn columns(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().flat_map(|node| &node.split).flat_map(|(test, _)| test.columns())
    }

    #[inline]
    pub(super) fn probabilities(&self, node: usize) -> &[f64] {
        let classes = self.class_count();
        &self.probabilities[node * classes..][..classes]
    }

    /// The leaf that a row reaches by hard tests. `step` hears each test and its outcome.
    pub(super) fn descend(
        &self,
        site: &impl Site,
        frame: &Frame,
        mut step: impl FnMut(&Test, bool),
    ) -> usize {
        let mut at = 0;
        while let Some((test, first)) = &self.nodes[at].split {
            let (passes, _) = test.apply(site, frame);
            step(test, passes);
            at = first + usize::from(!passes);
        }
        at
    }

    /// Adds the probabilities of the leaves that a row reaches, each by the share that reaches it.
    #[inline]
    pub(super) fn blend(&self, site: &impl Site, frame: &Frame, sums: &mut [f64]) {
        self.reach(site, frame, |leaf, share| {
            sums.iter_mut()
                .zip(self.probabilities(leaf))
                .for_each(|(sum, own)| *sum += share * own);
        });
    }

    /// Visits the leaves that a row reaches across soft edges, each with the share that does.
    #[inline]
    pub(super) fn reach(&self, site: &impl Site, frame: &Frame, mut visit: impl FnMut(usize, f64)) {
        self.pass(site, frame, |at, share| {
            if self.nodes[at].split.is_none() {
                visit(at, share);
            }
        });
    }

    /// The same for every node on the way.
    #[inline]
    pub(super) fn pass(&self, site: &impl Site, frame: &Frame, mut visit: impl FnMut(usize, f64)) {
        let mut waiting = SmallVec::<[(usize, f64); 32]>::new();
        let mut next = Some((0, 1.0));
        while let Some((mut at, mut weight)) = next {
            while let Some((test, first)) = &self.nodes[at].split {
                visit(at, weight);
                let (passes, share) = test.apply(site, frame);
                at = first + usize::from(!passes);
                if share > 0.0 && share < 1.0 {
                    waiting.push((first + 1, weight * (1.0 - share)));
                    (at, weight) = (*first, weight * share);
                }
            }
            visit(at, weight);
            next = waiting.pop();
        }
    }
}
