//! The best test of a short weighted sum, found by regressing a class on the numbers.

use std::ops::Range;

use smallvec::SmallVec;

use super::sampling::{Candidates, spaced};
use super::sweep::{Best, Group, Trials};
use crate::map::rounded;
use crate::place_tree::selection::{Selection, centre};
use crate::place_tree::test::{Measure, Term, Test};

const MAX_TERMS: usize = 3;
/// A sum is hard to read, so each term must earn this many nats, and so many more for each row.
const TERM_COST: f64 = 3.0;
const TERM_COST_PER_ROW: f64 = 0.002;
const MIN_ROWS: usize = 40;
const MIN_CLASS_ROWS: usize = 10;
/// The regression reads at most this many of a node's rows.
const SAMPLE: usize = 2048;
/// What the diagonal of the Gram matrix is multiplied by.
const RIDGE: f64 = 1.01;
/// A term must explain this many rows' worth of the residual.
const MIN_IMPROVEMENT: f64 = 4.0;

/// Summands and their weights.
type Weights = SmallVec<[(usize, f64); MAX_TERMS]>;

#[derive(Default)]
pub(super) struct ScoreSearch {
    /// Positions in the group.
    sample: Vec<usize>,
    /// Of the summands on the sample.
    selection: Selection,
    indicator: Vec<f32>,
    trials: Trials,
}

impl ScoreSearch {
    pub(super) fn run(&mut self, group: &Group<'_>, candidates: &mut Candidates) -> Best<Test> {
        let (summands, mut best) = (&group.data.summands, Best::new());
        if !group.data.has_scores || group.rows.len() < MIN_ROWS || summands.len() < 2 {
            return Best::new();
        }
        self.sample.clear();
        let runs = group.contrasts().iter().map(|&run| &group.runs[run]);
        for run in runs.filter(|run| run.len() >= MIN_CLASS_ROWS && candidates.tries()) {
            if self.sample.is_empty() {
                self.gather(group);
            }
            let Some(weights) = self.regress(run) else { continue };
            self.trials.values.clear();
            self.trials.values.resize(group.rows.len(), 0.0);
            for &(summand, weight) in &weights {
                let (sums, weight) = (self.trials.values.iter_mut(), weight as f32);
                if self.sample.len() == group.rows.len() {
                    sums.zip(&self.selection.columns[summand])
                        .for_each(|(sum, value)| *sum += weight * value);
                } else {
                    let values = &summands[summand].values[..];
                    sums.zip(group.rows)
                        .for_each(|(sum, &row)| *sum += weight * values[row as usize]);
                }
            }
            let term_cost = TERM_COST + TERM_COST_PER_ROW * group.rows.len() as f64;
            self.trials.offer(group, weights.len() as f64 * term_cost, weights, &mut best);
        }
        best.and_then(|(weights, between)| {
            let span = |summand: usize| summands[summand].range[2] - summands[summand].range[0];
            let term = |&(summand, weight): &(usize, f64)| {
                let weight = weight * (span(weights[0].0) / span(summand));
                let (column, range) = (summands[summand].column, summands[summand].range);
                Term { column, weight: rounded(weight, weight.abs() / 100.0), range }
            };
            self.trials.test(group, Measure::Score(weights.iter().map(term).collect()), between)
        })
    }

    fn gather(&mut self, Group { data, rows, .. }: &Group<'_>) {
        self.sample.extend(spaced(rows.len(), SAMPLE));
        let rows: Vec<u32> = self.sample.iter().map(|&at| rows[at]).collect();
        let columns = data.summands.iter().map(|summand| summand.centred(&rows).0);
        self.selection = Selection::new(columns.collect(), |_, squares| RIDGE * squares);
    }

    /// Forward selection for one class against the rest. The first weight is 1.
    fn regress(&mut self, run: &Range<usize>) -> Option<Weights> {
        self.indicator.clear();
        self.indicator.extend(self.sample.iter().map(|at| f32::from(run.contains(at))));
        centre(&mut self.indicator);
        let chosen = self.selection.fit(&self.indicator, MAX_TERMS, |_| MIN_IMPROVEMENT);
        let relative = chosen.iter().map(|one| (one.column, one.weight / chosen[0].weight));
        (chosen.len() >= 2).then(|| relative.collect())
    }
}
