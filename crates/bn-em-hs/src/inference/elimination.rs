//! Exact inference where every missing cell is a category: bucket elimination (Dechter, 1999).
//!
//! Eliminating a variable leaves its distribution given those that go later. Read backwards, these
//! give marginals, joint tables, the likeliest combination and exact draws.

use std::cell::OnceCell;

use core_data::internal::numeric::argmax;
use core_data::internal::numeric::random::Random;

use super::factor::{Factor, Variable, Variables};
use super::{Problem, pick};
use crate::rows::MAX_COLUMNS;

pub(crate) struct Elimination {
    /// Minus infinity if the evidence is impossible.
    pub log_evidence: f64,
    /// In the order of elimination.
    buckets: Vec<Bucket>,
}

struct Bucket {
    /// Of its last variable, given the others, which are in reverse order of elimination.
    conditional: Factor,
    joint: OnceCell<Factor>,
}

/// What becomes of the variables that are eliminated last.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Sum,
    /// The evidence's chance is then that together with their likeliest combination.
    Maximise,
}

impl Elimination {
    /// `None` if a number is missing, or if the tables would have over `max_cells` in all.
    pub(super) fn new(
        problem: Problem<'_>,
        last: &[usize],
        ending: Ending,
        max_cells: usize,
    ) -> Option<Self> {
        let Problem { network, group, row, .. } = problem;
        let nodes = network.nodes();
        if group.missing().any(|node| !nodes[node].is_discrete()) {
            return None;
        }
        let variable = |node: usize| Variable { node, size: nodes[node].choices() };
        let scope = |&node: &usize| -> Variables {
            nodes[node].family.members().filter(|&at| row[at].is_nan()).map(variable).collect()
        };
        let scopes: Vec<Variables> = group.nodes.iter().map(scope).collect();
        let order = order(&scopes, last, max_cells)?;
        let mut ranks = vec![0; row.len()];
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);

        let (mut log_evidence, mut scratch) = (0.0, row.to_vec());
        let mut waiting: Vec<Vec<Factor>> = vec![Vec::new(); order.len()];
        let file = |waiting: &mut [Vec<Factor>], factor: Factor| {
            let first = factor.variables.iter().map(|one| ranks[one.node]).min();
            first.into_iter().zip([factor]).for_each(|(rank, factor)| waiting[rank].push(factor));
        };
        for (&node, scope) in group.nodes.iter().zip(scopes) {
            let (factor, log_unit) = Factor::of_node(&nodes[node], scope, &mut scratch);
            log_evidence += log_unit;
            file(&mut waiting, factor);
        }
        for tilt in problem.tilts() {
            let variable = variable(tilt.node);
            let cells = (0..variable.size).map(|code| tilt.at(code as f64)).collect();
            file(&mut waiting, Factor { variables: [variable][..].into(), cells });
        }

        let mut buckets = Vec::with_capacity(order.len());
        for (rank, node) in order.iter().enumerate() {
            let (mut conditional, log_unit) = product(&std::mem::take(&mut waiting[rank]), &ranks);
            let mut message =
                condition(&mut conditional, ending == Ending::Maximise && last.contains(node));
            log_evidence += log_unit + message.rescale();
            file(&mut waiting, message);
            buckets.push(Bucket { conditional, joint: OnceCell::new() });
        }
        Some(Self { log_evidence, buckets })
    }

    pub(super) fn chances(&self, node: usize) -> Vec<f64> {
        let joint = self.bucket_joint(node);
        joint.marginal(&joint.variables[joint.variables.len() - 1..]).cells
    }

    /// Over the variables of the bucket in which a node was eliminated.
    fn bucket_joint(&self, node: usize) -> &Factor {
        let bucket = self.buckets.iter().rfind(|bucket| bucket.variable().node == node);
        let bucket = bucket.expect("every missing node of the group was eliminated");
        bucket.joint.get_or_init(|| {
            let mut joint = bucket.conditional.clone();
            let given = &bucket.conditional.variables[..joint.variables.len() - 1];
            if let Some(next) = given.last() {
                joint.multiply(&self.bucket_joint(next.node).marginal(given));
            }
            joint
        })
    }

    /// The chance of each combination of `last`, which were eliminated last.
    pub(super) fn joint(&self, last: Variables) -> Factor {
        let buckets = &self.buckets[self.buckets.len() - last.len()..];
        let mut joint = Factor::filled(last, 1.0);
        buckets.iter().for_each(|bucket| joint.multiply(&bucket.conditional));
        joint
    }

    /// Sets the last `count` variables to their likeliest combination, if they were maximised.
    pub(super) fn set_likeliest(&self, count: usize, row: &mut [f64]) {
        for bucket in self.buckets.iter().rev().take(count) {
            row[bucket.variable().node] = argmax(bucket.conditional.line(row)) as f64;
        }
    }

    pub(super) fn draw(&self, row: &mut [f64], random: &mut Random) {
        for bucket in self.buckets.iter().rev() {
            row[bucket.variable().node] = pick(bucket.conditional.line(row), random) as f64;
        }
    }
}

impl Bucket {
    fn variable(&self) -> Variable {
        self.conditional.variables[self.conditional.variables.len() - 1]
    }
}

/// With its variables in falling rank, and the log of its unit.
fn product(factors: &[Factor], ranks: &[usize]) -> (Factor, f64) {
    /// So many small chances in a row could underflow.
    const FACTORS_PER_RESCALING: usize = 8;
    let mut variables: Variables = factors.iter().flat_map(|one| &one.variables).copied().collect();
    variables.sort_unstable_by_key(|one| std::cmp::Reverse(ranks[one.node]));
    variables.dedup();
    let (mut product, mut log_unit) = (Factor::filled(variables, 1.0), 0.0);
    for (factor, count) in factors.iter().zip(1..) {
        product.multiply(factor);
        if count % FACTORS_PER_RESCALING == 0 {
            log_unit += product.rescale();
        }
    }
    (product, log_unit)
}

/// Divides each line of the last variable by its sum or its greatest cell, and returns those.
fn condition(factor: &mut Factor, maximises: bool) -> Factor {
    let (others, last) = factor.variables.split_at(factor.variables.len() - 1);
    let totals = factor.cells.chunks_mut(last[0].size).map(|line| {
        let cells = line.iter().copied();
        let total: f64 = if maximises { cells.fold(0.0, f64::max) } else { cells.sum() };
        let scale = 1.0 / total.max(f64::MIN_POSITIVE);
        line.iter_mut().for_each(|cell| *cell *= scale);
        total
    });
    Factor { cells: totals.collect(), variables: others.into() }
}

/// A set of nodes, as bits.
#[derive(Clone, Copy, Default)]
struct Nodes([u64; MAX_COLUMNS / 64]);

impl Nodes {
    fn set(&mut self, node: usize, is_in: bool) {
        self.0[node / 64] =
            self.0[node / 64] & !(1 << (node % 64)) | u64::from(is_in) << (node % 64);
    }

    fn add(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }

    fn count_outside(self, other: Self) -> u32 {
        self.0.iter().zip(other.0).map(|(own, other)| (own & !other).count_ones()).sum()
    }

    fn iter(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(at, word)| {
            let rest = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            rest.take_while(|&word| word != 0)
                .map(move |word| 64 * at + word.trailing_zeros() as usize)
        })
    }
}

/// Greedily, the variable that joins the fewest others anew, and then that has the smallest table.
fn order(scopes: &[Variables], last: &[usize], max_cells: usize) -> Option<Vec<usize>> {
    // A node counts as its own neighbour.
    let (mut neighbours, mut sizes) = ([Nodes::default(); MAX_COLUMNS], [0; MAX_COLUMNS]);
    let mut all = Nodes::default();
    for scope in scopes {
        let mut members = Nodes::default();
        scope.iter().for_each(|one| members.set(one.node, true));
        for one in scope {
            neighbours[one.node].add(members);
            sizes[one.node] = one.size;
        }
        all.add(members);
    }
    let cost = |node: usize, neighbours: &[Nodes]| {
        let own = neighbours[node];
        let (fill, cells) = own.iter().fold((0, 1usize), |(fill, cells), other| {
            (fill + own.count_outside(neighbours[other]), cells.saturating_mul(sizes[other]))
        });
        (last.contains(&node), fill, cells)
    };
    let mut left: Vec<_> = all.iter().map(|node| (cost(node, &neighbours), node)).collect();
    let (mut order, mut room) = (Vec::with_capacity(left.len()), max_cells);
    while let Some(best) = (0..left.len()).min_by_key(|&at| left[at]) {
        let ((_, _, cells), node) = left.swap_remove(best);
        room = room.checked_sub(cells)?;
        order.push(node);
        let joined = neighbours[node];
        for other in joined.iter() {
            neighbours[other].add(joined);
            neighbours[other].set(node, false);
        }
        for (own, other) in &mut left {
            if joined.0[*other / 64] >> (*other % 64) & 1 == 1 {
                *own = cost(*other, &neighbours);
            }
        }
    }
    Some(order)
}
