//! Collapses useless subtrees, and prunes by pessimistic error with subtree raising.

use std::mem::take;

use super::tree::{Case, Node, SLACK, Training, errors};

/// Turns each subtree that errs as much as a leaf on its training rows into that leaf.
pub(super) fn collapse(nodes: &mut [Node]) {
    let mut subtree_errors = vec![0.0; nodes.len()];
    for (index, node) in nodes.iter_mut().enumerate().rev() {
        let as_leaf = errors(&node.classes);
        let below = node.children().iter().map(|&child| subtree_errors[child]).sum();
        subtree_errors[index] = if node.split.is_some() { below } else { as_leaf };
        if subtree_errors[index] >= as_leaf - 1e-3 {
            node.split = None;
        }
    }
}

/// The upper confidence limit of a leaf's errors.
pub(super) struct Pessimism {
    confidence: f64,
    deviations: f64,
}

impl Pessimism {
    pub(super) fn new(confidence: f64) -> Self {
        Self {
            confidence,
            deviations: core_data::internal::numeric::normal_quantile(1.0 - confidence),
        }
    }

    fn charge(&self, classes: &[f64]) -> f64 {
        let (weight, errors) = (classes.iter().sum(), errors(classes));
        if weight < SLACK { 0.0 } else { errors + self.extra_errors(weight, errors) }
    }

    fn extra_errors(&self, weight: f64, errors: f64) -> f64 {
        if errors < 1.0 {
            let flawless = weight * (1.0 - libm::pow(self.confidence, 1.0 / weight));
            return flawless + errors * (self.extra_errors(weight, 1.0) - flawless);
        }
        if errors + 0.5 >= weight {
            return (weight - errors).max(0.0);
        }
        let rate = (errors + 0.5) / weight;
        let squared = self.deviations * self.deviations / weight;
        let spread = (rate * (1.0 - rate) / weight + squared / (4.0 * weight)).sqrt();
        weight * (rate + squared / 2.0 + self.deviations * spread) / (1.0 + squared) - errors
    }
}

enum Step {
    /// Send these cases down from the node.
    Enter(usize, Vec<Case>),
    /// The node's children are pruned; decide on the node itself.
    Leave(usize),
}

struct Pruner<'a> {
    training: &'a Training<'a>,
    nodes: &'a mut [Node],
    pessimism: Pessimism,
    /// The charge of each pruned subtree.
    charges: Vec<f64>,
    /// The cases of each pruned subtree, until its parent takes them back.
    cases: Vec<Vec<Case>>,
    /// Whether no cell is missing, so that a row's path does not depend on the other rows.
    complete: bool,
}

/// Prunes from the leaves up. Nodes that are cut off stay in the list.
pub(super) fn prune(nodes: &mut [Node], training: &Training, pessimism: Pessimism) {
    let complete = !training.attributes.iter().any(|a| a.cells.iter().any(|cell| cell.is_nan()));
    let (charges, cases) = (vec![0.0; nodes.len()], vec![Vec::new(); nodes.len()]);
    let mut pruner = Pruner { training, nodes, pessimism, charges, cases, complete };
    let mut steps = vec![Step::Enter(0, training.cases())];
    while let Some(step) = steps.pop() {
        match step {
            Step::Enter(node, cases) => pruner.enter(node, cases, &mut steps),
            Step::Leave(node) => steps.extend(pruner.leave(node)),
        }
    }
}

impl Pruner<'_> {
    fn enter(&mut self, index: usize, cases: Vec<Case>, steps: &mut Vec<Step>) {
        let node = &mut self.nodes[index];
        node.classes = self.training.class_weights(&cases);
        if let Some(split) = &node.split {
            steps.push(Step::Leave(index));
            let branches = split.children.iter().zip(self.training.divide(split, &cases));
            steps.extend(branches.map(|(&child, cases)| Step::Enter(child, cases)));
        } else {
            self.charges[index] = self.pessimism.charge(&node.classes);
            self.cases[index] = cases;
        }
    }

    /// Keeps the subtree, makes it a leaf, or raises its heaviest child and asks to go again.
    fn leave(&mut self, index: usize) -> Option<Step> {
        let children = self.nodes[index].children();
        let weight = |child: usize| self.nodes[child].weight();
        let heavier = |best, child| if weight(child) > weight(best) - SLACK { child } else { best };
        let heaviest = children.iter().copied().reduce(heavier)?;

        let mut cases = take(&mut self.cases[heaviest]);
        let own = cases.len();
        children.iter().for_each(|&child| cases.append(&mut take(&mut self.cases[child])));
        if !self.complete {
            reunite(&mut cases);
        }
        let as_subtree: f64 = children.iter().map(|&child| self.charges[child]).sum();
        let as_leaf = self.pessimism.charge(&self.nodes[index].classes);
        let as_raised = self.charge_with(heaviest, &cases[if self.complete { own } else { 0 }..]);

        let margin = 0.1 + SLACK;
        if as_leaf < as_subtree + margin && as_leaf < as_raised + margin {
            self.nodes[index].split = None;
            self.charges[index] = as_leaf;
        } else if as_raised < as_subtree + margin {
            self.nodes[index].split = self.nodes[heaviest].split.take();
            return Some(Step::Enter(index, cases));
        } else {
            self.charges[index] = as_subtree;
        }
        self.cases[index] = cases;
        None
    }

    /// The charge of a subtree given `cases`: on top of its own if the table is complete, which
    /// spares most of the work, and otherwise in place of them.
    fn charge_with(&self, root: usize, cases: &[Case]) -> f64 {
        let mut charge = 0.0;
        let mut pending = vec![(root, cases.to_vec())];
        while let Some((index, cases)) = pending.pop() {
            let node = &self.nodes[index];
            if cases.is_empty() {
                charge += if self.complete { self.charges[index] } else { 0.0 };
            } else if let Some(split) = &node.split {
                let branches = self.training.divide(split, &cases);
                pending.extend(split.children.iter().copied().zip(branches));
            } else {
                let mut classes = self.training.class_weights(&cases);
                if self.complete {
                    classes.iter_mut().zip(&node.classes).for_each(|(sum, own)| *sum += own);
                }
                charge += self.pessimism.charge(&classes);
            }
        }
        charge
    }
}

/// Joins the shares of each row that went down several branches.
fn reunite(cases: &mut Vec<Case>) {
    cases.sort_by_key(|case| case.row);
    cases.dedup_by(|share, kept| {
        let same = share.row == kept.row;
        if same {
            kept.weight += share.weight;
        }
        same
    });
}
