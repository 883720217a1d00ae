//! Exact inference of numbers. With a category or component chosen at each node, the network is
//! linear-Gaussian, and evidence enters by a Kalman update.

use core_data::internal::numeric::ln;

use super::{Belief, Problem, normalise};
use crate::network::{Case, Node, Normal};

const MAX_CHOICES: usize = 4096;
const MAX_COVARIANCE_CELLS: usize = 1 << 21;

/// One choice for each node so far.
#[derive(Clone)]
struct Branch {
    log_weight: f64,
    /// The row, with a mean or a chosen category in each missing cell.
    row: Vec<f64>,
    /// Between the missing cells.
    covariance: Vec<f64>,
}

/// `None` if a weight depends on a missing number, or if there are too many choices.
pub(super) fn solve(problem: Problem<'_>) -> Option<Belief> {
    let Problem { network, group, row, .. } = problem;
    let missing: Vec<usize> = group.missing().collect();
    let nodes = || group.nodes.iter().map(|&node| &network.nodes()[node]);
    let has_missing_number = |node: &Node| node.family.numeric.iter().any(|&p| row[p].is_nan());
    let branches_out = |node: &Node| row[node.family.child].is_nan() || has_missing_number(node);
    if nodes().any(|node| has_missing_number(node) && !node.has_constant_weights())
        || problem.tilts().any(|tilt| !network.nodes()[tilt.node].is_discrete())
    {
        return None;
    }
    let choices = nodes().filter(|node| branches_out(node)).map(Node::choices);
    let cells = missing.len() * missing.len();
    if choices.fold(1, usize::saturating_mul) > MAX_CHOICES.min(MAX_COVARIANCE_CELLS / cells) {
        return None;
    }

    let mut branches =
        vec![Branch { log_weight: 0.0, row: row.to_vec(), covariance: vec![0.0; cells] }];
    for node in nodes() {
        if branches_out(node) {
            branches = branches.iter().flat_map(|branch| branch.split(node, &missing)).collect();
        } else {
            branches
                .iter_mut()
                .for_each(|branch| branch.log_weight += node.log_density(&branch.row));
        }
    }

    let mut weights: Vec<f64> =
        branches.iter().map(|branch| branch.log_weight + ln(problem.tilt(&branch.row))).collect();
    let log_evidence = normalise(&mut weights);
    let mut deviations = vec![0.0; branches.len() * row.len()];
    for (branch, deviations) in branches.iter().zip(deviations.chunks_mut(row.len())) {
        for (slot, &node) in missing.iter().enumerate() {
            deviations[node] = branch.covariance[slot * (missing.len() + 1)].max(0.0).sqrt();
        }
    }
    let rows = branches.into_iter().flat_map(|branch| branch.row).collect();
    Some(Belief { log_evidence, effective_size: None, weights, rows, deviations })
}

impl Branch {
    /// A branch for each category or component of `node`.
    fn split(&self, node: &Node, missing: &[usize]) -> Vec<Self> {
        let (child, size) = (node.family.child, missing.len());
        let slot_of = |column: usize| missing.iter().position(|&node| node == column);
        let mut outcomes = Vec::new();
        node.outcomes(&self.row, &mut outcomes);
        let possible = outcomes.iter().enumerate().filter(|(_, outcome)| outcome.weight > 0.0);
        let branches = possible.map(|(component, outcome)| {
            let mut slopes = vec![0.0; size];
            if let Case::Numeric(conditional) = node.case(&self.row) {
                for (index, &parent) in node.family.numeric.iter().enumerate() {
                    if let Some(slot) = slot_of(parent) {
                        slopes[slot] = conditional.slope(component, index);
                    }
                }
            }
            let sloped = |values: &[f64]| values.iter().zip(&slopes).map(|(v, s)| v * s).sum();
            let shared: Vec<f64> = self.covariance.chunks(size).map(sloped).collect();
            let variance = f64::max(sloped(&shared), 0.0) + outcome.sd * outcome.sd;

            let mut branch = self.clone();
            branch.log_weight += ln(outcome.weight);
            if let Some(slot) = slot_of(child) {
                branch.row[child] = outcome.mean;
                for (other, &shared) in shared.iter().enumerate() {
                    branch.covariance[slot * size + other] = shared;
                    branch.covariance[other * size + slot] = shared;
                }
                branch.covariance[slot * size + slot] = variance;
            } else {
                let value = self.row[child];
                branch.log_weight += Normal { sd: variance.sqrt(), ..*outcome }.log_density(value);
                for (slot, line) in branch.covariance.chunks_mut(size).enumerate() {
                    let gain = shared[slot] / variance;
                    branch.row[missing[slot]] += gain * (value - outcome.mean);
                    line.iter_mut().zip(&shared).for_each(|(cell, other)| *cell -= gain * other);
                }
            }
            branch
        });
        branches.collect()
    }
}
