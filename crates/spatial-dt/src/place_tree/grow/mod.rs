//! Growing a tree best first: always split the most impure leaf, by the test of greatest merit.
//!
//! ```text
//! impurity = rows · entropy of their classes, in nats
//! gain     = impurity(node) − impurity(rows that pass) − impurity(rows that fail)
//! merit    = gain − cost, where the cost grows with the number of tests that were tried
//! ```
//!
//! `search` takes the best of the tests that `attributes`, `places` and `scores` propose, whose cuts
//! `sweep` finds. `partition` parts the rows, and `finish` prunes. A node's rows stay in order of
//! class, so that counting never looks a class up.
//!
//! Under a target of numbers, the impurity is the sum of squares about the mean, a gain is counted
//! in nats of a normal likelihood, and the rows stay in order of their number.

mod attributes;
mod data;
mod finish;
mod node;
mod partition;
mod places;
mod plan;
mod sampling;
mod scores;
mod search;
mod sweep;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use core_data::{Error, Progress};

pub(super) use self::data::{Data, sorted_sample};
use self::node::{GrowingNode, Split};
use self::partition::{Partition, Partitioner};
pub(super) use self::plan::Plan;
pub(super) use self::sampling::{bootstrap, spaced};
use self::search::{Search, Subsets};
use self::sweep::{Best, Group};
use super::tree::Tree;

/// Grows a tree on rows that are in order of class, or of their number.
pub(super) fn tree(
    data: &Data<'_>,
    rows: Vec<u32>,
    plan: &Plan,
    progress: Progress<'_>,
) -> Result<Tree, Error> {
    let mut grower = Grower::new(data, rows, plan);
    while grower.leaves() < plan.grown_leaves
        && let Some(OpenLeaf { node: Reverse(node), .. }) = grower.open.pop()
    {
        if let Some(split) = grower.split(node) {
            grower.nodes[node].split = Some(split);
            progress(grower.nodes.len() as f64 / (2 * plan.grown_leaves) as f64)?;
        }
    }
    Ok(finish::finish(grower.nodes, &grower.rows, data, plan))
}

struct Grower<'a> {
    data: &'a Data<'a>,
    plan: &'a Plan,
    /// Each node's rows lie together.
    rows: Vec<u32>,
    /// The root is first, and children come after their parent.
    nodes: Vec<GrowingNode>,
    open: BinaryHeap<OpenLeaf>,
    search: Search,
    subsets: Option<Subsets>,
    partitioner: Partitioner,
}

/// A leaf that may yet be split. The greatest is the most impure, and of equals the oldest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OpenLeaf {
    /// The bits of positive numbers order as the numbers do.
    impurity_bits: u64,
    node: Reverse<usize>,
}

impl<'a> Grower<'a> {
    fn new(data: &'a Data<'a>, rows: Vec<u32>, plan: &'a Plan) -> Self {
        let mut grower = Self {
            data,
            plan,
            rows,
            nodes: Vec::new(),
            open: BinaryHeap::new(),
            search: Search::default(),
            subsets: plan.seed.map(Subsets::new),
            partitioner: Partitioner::default(),
        };
        grower.add_leaf(0..grower.rows.len());
        grower
    }

    fn leaves(&self) -> usize {
        self.nodes.len() / 2 + 1
    }

    /// Adds a leaf of the rows in `range`, and gives its impurity.
    fn add_leaf(&mut self, range: Range<usize>) -> f64 {
        let rows = &self.rows[range.clone()];
        let counts = self.data.counts(rows);
        let impurity = self.data.impurity(rows, &counts);
        if impurity > self.plan.min_impurity && rows.len() >= 2 * self.plan.min_rows {
            let node = Reverse(self.nodes.len());
            self.open.push(OpenLeaf { impurity_bits: impurity.to_bits(), node });
        }
        self.nodes.push(GrowingNode { range, counts, impurity, split: None });
        impurity
    }

    /// Adds a leaf's two children, if any test parts its rows.
    fn split(&mut self, node: usize) -> Option<Split> {
        let GrowingNode { range: Range { start, end }, ref counts, impurity, .. } =
            self.nodes[node];
        let rows = &mut self.rows[start..end];
        let group = Group::new(self.data, rows, counts, impurity, self.plan.min_rows);
        let Best { cost, choice, .. } = self.search.best(&group, self.subsets.as_mut());
        let nats = group.nats;
        drop(group);
        let mut test = choice?;
        let Partition { passed, margin } =
            self.partitioner.partition(self.data, rows, &mut test)?;
        let children = self.nodes.len();
        let passed_impurity = self.add_leaf(start..start + passed);
        let failed_impurity = self.add_leaf(start + passed..end);
        let fall = impurity - passed_impurity - failed_impurity;
        Some(Split {
            test,
            gain: nats * fall,
            doubt: 1.0 - fall / impurity,
            cost,
            margin,
            children,
        })
    }
}
