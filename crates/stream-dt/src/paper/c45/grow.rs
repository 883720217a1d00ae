//! Grows the full tree. Each number column is sorted once, and stays sorted as rows are divided.

use rayon::prelude::*;

use super::gain::{Candidate, Ranked, Scorer, weighted_log};
use super::tree::{Case, Node, SLACK, Split, Training, errors};

/// Below this many rows, threads cost more than they save.
const PARALLEL_ROWS: usize = 4096;

/// Marks a row that goes down every branch.
const UNKNOWN: u32 = u32::MAX;

/// A node that may yet be split.
struct Bud {
    node: usize,
    cases: Vec<Case>,
    /// For each attribute, the cases with a known number in rising order.
    sorted: Vec<Vec<Ranked>>,
}

struct Grower<'a> {
    training: &'a Training<'a>,
    min_weight: f64,
    /// For each attribute, its distinct numbers in rising order.
    distinct: Vec<Vec<f64>>,
    /// Whether an attribute's gain counts towards the average that a test must reach.
    averaged: Vec<bool>,
    whole_logs: Vec<f64>,
    row_weights: Vec<f64>,
    row_branches: Vec<u32>,
}

/// The unpruned tree, with each child after its parent.
pub(super) fn grow(training: &Training, min_weight: f64) -> Vec<Node> {
    let rows = training.classes.len();
    let attributes = &training.attributes;
    let (sorted, distinct) = each(attributes.len(), rows, |a| match attributes[a].categories {
        None => rank(attributes[a].cells),
        Some(_) => Default::default(),
    })
    .into_iter()
    .unzip();
    let few_values = |categories: usize| (categories as f64) < 0.3 * rows as f64 - SLACK;
    let mut averaged: Vec<_> =
        attributes.iter().map(|a| a.categories.is_none_or(few_values)).collect();
    if !averaged.contains(&true) {
        averaged.fill(true);
    }
    let mut grower = Grower {
        training,
        min_weight,
        distinct,
        averaged,
        whole_logs: (0..=rows).map(|count| weighted_log(count as f64)).collect(),
        row_weights: vec![1.0; rows],
        row_branches: vec![0; rows],
    };

    let cases = training.cases();
    let mut nodes = vec![Node { classes: training.class_weights(&cases), split: None }];
    let mut buds = vec![Bud { node: 0, cases, sorted }];
    while let Some(bud) = buds.pop() {
        let Some(mut split) = grower.choose(&bud, &nodes[bud.node].classes) else { continue };
        let branches = training.divide(&split, &bud.cases);
        let mut lists = grower.divide_sorted(&split, &bud, &branches);
        for (branch, cases) in branches.into_iter().enumerate() {
            let node = nodes.len();
            split.children[branch] = node;
            nodes.push(Node { classes: training.class_weights(&cases), split: None });
            if !cases.is_empty() {
                let sorted = lists.iter_mut().map(|list| list.get_mut(branch).map(std::mem::take));
                buds.push(Bud {
                    node,
                    cases,
                    sorted: sorted.map(Option::unwrap_or_default).collect(),
                });
            }
        }
        nodes[bud.node].split = Some(split);
    }
    nodes
}

/// Runs `work` on each attribute, in parallel if there are rows enough.
fn each<T: Send>(
    attributes: usize,
    rows: usize,
    work: impl Fn(usize) -> T + Sync + Send,
) -> Vec<T> {
    if rows < PARALLEL_ROWS {
        (0..attributes).map(work).collect()
    } else {
        (0..attributes).into_par_iter().map(work).collect()
    }
}

/// The rows with a known number in rising order, and the distinct numbers.
fn rank(cells: &[f64]) -> (Vec<Ranked>, Vec<f64>) {
    let mut known: Vec<(f64, u32)> =
        cells.iter().copied().zip(0..).filter(|(cell, _)| !cell.is_nan()).collect();
    known.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut distinct = Vec::new();
    let ranked = known.into_iter().map(|(cell, row)| {
        if distinct.last() != Some(&cell) {
            distinct.push(cell);
        }
        Ranked { rank: distinct.len() as u32 - 1, row }
    });
    (ranked.collect(), distinct)
}

impl Grower<'_> {
    /// The test of highest gain ratio among those of at least average gain.
    fn choose(&mut self, bud: &Bud, classes: &[f64]) -> Option<Split> {
        let weight: f64 = classes.iter().sum();
        if weight < 2.0 * self.min_weight - SLACK || errors(classes) < SLACK {
            return None;
        }
        let fractional = bud.cases.iter().any(|case| case.weight != 1.0);
        if fractional {
            bud.cases.iter().for_each(|case| self.row_weights[case.row as usize] = case.weight);
        }
        let scorer = Scorer {
            training: self.training,
            cases: &bud.cases,
            classes,
            min_weight: self.min_weight,
            whole_logs: &self.whole_logs,
            row_weights: fractional.then_some(&self.row_weights),
        };
        let attributes = &self.training.attributes;
        let tests = each(attributes.len(), bud.cases.len(), |a| match attributes[a].categories {
            None => scorer.numeric(&bud.sorted[a], &self.distinct[a]),
            Some(categories) => scorer.nominal(attributes[a].cells, categories),
        });
        let valid = || tests.iter().enumerate().filter_map(|(a, test)| Some((a, test.as_ref()?)));
        let counted = || valid().filter(|&(a, _)| self.averaged[a]);
        counted().next()?;
        let average = counted().map(|(_, test)| test.gain).sum::<f64>() / counted().count() as f64;

        let mut best: Option<(usize, &Candidate)> = None;
        for (column, test) in valid().filter(|(_, test)| test.gain >= average - 1e-3) {
            if test.gain_ratio > best.map_or(0.0, |(_, best)| best.gain_ratio) + SLACK {
                best = Some((column, test));
            }
        }
        let (column, test) = best?;
        Some(Split {
            column,
            threshold: test.cut.map(|cut| threshold(&self.distinct[column], cut)),
            children: vec![0; attributes[column].categories.unwrap_or(2)],
        })
    }

    /// The bud's sorted lists, by attribute and then by branch.
    fn divide_sorted(
        &mut self,
        split: &Split,
        bud: &Bud,
        branches: &[Vec<Case>],
    ) -> Vec<Vec<Vec<Ranked>>> {
        let cells = self.training.attributes[split.column].cells;
        for row in bud.cases.iter().map(|case| case.row as usize) {
            self.row_branches[row] = split.branch(cells[row]).map_or(UNKNOWN, |b| b as u32);
        }
        // Cases without a value come last in each branch that got a share of them.
        let shared: Vec<usize> = (0..branches.len())
            .filter(|&b| branches[b].last().is_some_and(|case| cells[case.row as usize].is_nan()))
            .collect();
        each(bud.sorted.len(), bud.cases.len(), |a| {
            if bud.sorted[a].is_empty() {
                return Vec::new();
            }
            let mut lists: Vec<_> = branches.iter().map(|b| Vec::with_capacity(b.len())).collect();
            for &entry in &bud.sorted[a] {
                match self.row_branches[entry.row as usize] {
                    UNKNOWN => shared.iter().for_each(|&branch| lists[branch].push(entry)),
                    branch => lists[branch as usize].push(entry),
                }
            }
            lists
        })
    }
}

/// The largest number in the whole column that does not pass the middle of the cut.
fn threshold(distinct: &[f64], (below, above): (u32, u32)) -> f64 {
    let (low, high) = (distinct[below as usize], distinct[above as usize]);
    let middle = low.midpoint(high) + (high * SLACK - low * SLACK);
    let between = &distinct[below as usize..above as usize];
    between[between.partition_point(|&number| number <= middle).max(1) - 1]
}
