//! The nodes of a tree while it grows.

use std::ops::Range;

use crate::place_tree::test::Test;

#[derive(Default)]
pub(super) struct GrowingNode {
    /// Where its rows lie among the tree's.
    pub(super) range: Range<usize>,
    /// Its rows of each class.
    pub(super) counts: Vec<u32>,
    pub(super) impurity: f64,
    pub(super) split: Option<Split>,
}

pub(super) struct Split {
    pub(super) test: Test,
    /// The fall in impurity, in nats.
    pub(super) gain: f64,
    /// The share of the impurity that is left.
    pub(super) doubt: f64,
    /// The nats that it takes to name this test among those tried.
    pub(super) cost: f64,
    pub(super) margin: Margin,
    /// The node of the rows that pass. That of the others follows it.
    pub(super) children: usize,
}

/// A measure's nearest values on either side of a threshold.
#[derive(Clone, Copy)]
pub(super) struct Margin {
    pub(super) below: f64,
    pub(super) above: f64,
}
