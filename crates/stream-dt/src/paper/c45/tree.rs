//! A tree as a flat list of nodes, and how rows travel down it.

use serde::{Deserialize, Serialize};

use crate::condition::{Comparison, Test};

/// Weights, gains and errors closer than this are equal.
pub(super) const SLACK: f64 = 1e-6;

/// The labelled rows that a tree is grown on, by column.
pub(crate) struct Training<'a> {
    pub attributes: Vec<Attribute<'a>>,
    pub classes: &'a [u32],
    pub class_count: usize,
}

/// One column of [`Training`]; NaN is missing.
pub(crate) struct Attribute<'a> {
    pub cells: &'a [f64],
    /// How many categories there are, or `None` for numbers.
    pub categories: Option<usize>,
}

/// A training row, or the share of it that reached a node.
#[derive(Clone, Copy)]
pub(super) struct Case {
    pub row: u32,
    pub weight: f64,
}

impl Training<'_> {
    pub(super) fn cases(&self) -> Vec<Case> {
        (0..self.classes.len() as u32).map(|row| Case { row, weight: 1.0 }).collect()
    }

    pub(super) fn class_weights(&self, cases: &[Case]) -> Vec<f64> {
        let mut weights = vec![0.0; self.class_count];
        for case in cases {
            weights[self.classes[case.row as usize] as usize] += case.weight;
        }
        weights
    }

    /// Sends each case down its branch, and shares one without a value among all branches.
    pub(super) fn divide(&self, split: &Split, cases: &[Case]) -> Vec<Vec<Case>> {
        let cells = self.attributes[split.column].cells;
        let mut branches = vec![Vec::new(); split.children.len()];
        let mut unknown = Vec::new();
        for &case in cases {
            match split.branch(cells[case.row as usize]) {
                Some(branch) => branches[branch].push(case),
                None => unknown.push(case),
            }
        }
        if unknown.is_empty() {
            return branches;
        }
        let weights: Vec<f64> = branches.iter().map(|b| b.iter().map(|c| c.weight).sum()).collect();
        let known: f64 = weights.iter().sum();
        for (branch, weight) in branches.iter_mut().zip(&weights) {
            let share = if known > SLACK { weight / known } else { 1.0 / weights.len() as f64 };
            if share > SLACK {
                branch.extend(unknown.iter().map(|c| Case { weight: c.weight * share, ..*c }));
            }
        }
        branches
    }
}

/// The test at an inner node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Split {
    pub column: usize,
    /// Numbers up to this take the first of two branches. `None` gives a branch per category.
    pub threshold: Option<f64>,
    pub children: Vec<usize>,
}

impl Split {
    pub(super) fn test(&self, branch: usize) -> Test {
        let (comparison, value) = match self.threshold {
            Some(limit) if branch == 0 => (Comparison::AtMost, limit),
            Some(limit) => (Comparison::Above, limit),
            None => (Comparison::Is, branch as f64),
        };
        Test { column: self.column, comparison, value }
    }

    /// `None` for a missing value or a category that the tree has not met.
    #[inline]
    pub(super) fn branch(&self, cell: f64) -> Option<usize> {
        let branch = self.threshold.map_or(cell as usize, |limit| usize::from(cell > limit));
        (!cell.is_nan() && branch < self.children.len()).then_some(branch)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Node {
    /// The weight of each class among the training rows that came here.
    pub classes: Vec<f64>,
    pub split: Option<Split>,
}

impl Node {
    pub(crate) fn weight(&self) -> f64 {
        self.classes.iter().sum()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.weight() <= SLACK
    }

    /// This node, or `parent` if no training row came here.
    pub(super) fn or<'a>(&'a self, parent: &'a Self) -> &'a Self {
        if self.is_empty() { parent } else { self }
    }

    pub(super) fn children(&self) -> &[usize] {
        self.split.as_ref().map_or(&[], |split| &split.children)
    }
}

/// The heaviest class, the first on a tie.
pub(crate) fn heaviest(classes: &[f64]) -> usize {
    (0..classes.len()).fold(0, |best, k| if classes[k] > classes[best] + SLACK { k } else { best })
}

/// The weight outside the heaviest class.
pub(super) fn errors(classes: &[f64]) -> f64 {
    classes.iter().sum::<f64>() - classes[heaviest(classes)]
}

/// Keeps the nodes that the root still reaches, with each child after its parent.
pub(super) fn compact(mut nodes: Vec<Node>) -> Vec<Node> {
    let mut kept = vec![std::mem::take(&mut nodes[0])];
    let mut next = 0;
    while next < kept.len() {
        if let Some(mut split) = kept[next].split.take() {
            for child in &mut split.children {
                kept.push(std::mem::take(&mut nodes[*child]));
                *child = kept.len() - 1;
            }
            kept[next].split = Some(split);
        }
        next += 1;
    }
    kept
}

/// Visits each node, left to right, with the tests on its path and with the node whose classes
/// answer for it: itself, or its parent if it is empty.
pub(crate) fn walk(nodes: &[Node], mut visit: impl FnMut(&Node, &[Test], &Node)) {
    let mut path = Vec::new();
    let mut pending = vec![(&nodes[0], &nodes[0], 0, None)];
    while let Some((node, parent, depth, test)) = pending.pop() {
        path.truncate(depth);
        path.extend(test);
        let answering = node.or(parent);
        visit(node, &path, answering);
        if let Some(split) = &node.split {
            let branches = split.children.iter().enumerate().rev();
            pending.extend(
                branches.map(|(b, &c)| (&nodes[c], answering, path.len(), Some(split.test(b)))),
            );
        }
    }
}
