//! The best test of a short weighted sum, found by regressing a class on the numbers.

use std::ops::Range;

use core_data::internal::numeric::vectorised;
use core_data::internal::numeric::{Cholesky, dot};
use smallvec::SmallVec;

use super::numbers::{centre, rounded};
use super::sampling::{Candidates, spaced};
use super::sweep::{Best, Group, Trials};
use crate::place_tree::test::{Measure, Term, Test};

const MAX_TERMS: usize = 4;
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
    /// Each summand on the sample, centred.
    columns: Vec<Vec<f32>>,
    diagonal: Vec<f64>,
    /// The rows of the Gram matrix; empty until needed.
    gram: Vec<Vec<f64>>,
    indicator: Vec<f32>,
    trials: Trials,
}

impl ScoreSearch {
    pub(super) fn run(&mut self, group: &Group<'_>, candidates: &mut Candidates) -> Best<Test> {
        let (summands, mut best) = (&group.data.summands, Best::new());
        if group.rows.len() < MIN_ROWS || summands.len() < 2 {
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
                    sums.zip(&self.columns[summand])
                        .for_each(|(sum, value)| *sum += weight * value);
                } else {
                    let values = &summands[summand].values[..];
                    sums.zip(group.rows)
                        .for_each(|(sum, &row)| *sum += weight * values[row as usize]);
                }
            }
            self.trials.offer(group, weights.len() as f64, weights, &mut best);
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
        self.columns.resize(data.summands.len(), Vec::new());
        self.gram.resize(data.summands.len(), Vec::new());
        self.gram.iter_mut().for_each(Vec::clear);
        self.diagonal.clear();
        let rows: Vec<u32> = self.sample.iter().map(|&at| rows[at]).collect();
        for (column, summand) in self.columns.iter_mut().zip(&data.summands) {
            column.clear();
            column.extend(rows.iter().map(|&row| summand.values[row as usize]));
            centre(column);
            self.diagonal.push(RIDGE * f64::from(vectorised!(dot(column, column))));
        }
    }

    /// Forward selection for one class against the rest. The first weight is 1.
    fn regress(&mut self, run: &Range<usize>) -> Option<Weights> {
        self.indicator.clear();
        self.indicator.extend(self.sample.iter().map(|at| f32::from(run.contains(at))));
        let (share, rows) = (f64::from(centre(&mut self.indicator)), self.sample.len() as f64);
        let mut residual = rows * share * (1.0 - share);
        let products = products(&self.columns, &self.indicator);
        // What is left of each summand's product and square, once the chosen ones are taken out.
        let (mut left, mut squares) = (products.clone(), self.diagonal.clone());
        let (mut chosen, mut factor) = (Vec::new(), Vec::<Vec<f64>>::new());
        loop {
            let is_open = |at: &usize| squares[*at] > 1e-12 * rows && !chosen.contains(at);
            let improvements =
                (0..left.len()).filter(is_open).map(|at| (at, left[at] * left[at] / squares[at]));
            let best = improvements.reduce(|best, next| if next.1 > best.1 { next } else { best });
            let Some((next, improvement)) =
                best.filter(|best| best.1 > MIN_IMPROVEMENT * residual / rows)
            else {
                break;
            };
            chosen.push(next);
            residual -= improvement;
            if chosen.len() == MAX_TERMS {
                break;
            }
            if self.gram[next].is_empty() {
                self.gram[next] = self::products(&self.columns, &self.columns[next]);
            }
            let (pivot, taken) = (squares[next].sqrt(), left[next]);
            let entry = |at: usize| {
                (self.gram[next][at] - factor.iter().map(|row| row[at] * row[next]).sum::<f64>())
                    / pivot
            };
            let row: Vec<f64> = (0..left.len()).map(entry).collect();
            for ((left, square), entry) in left.iter_mut().zip(&mut squares).zip(&row) {
                *left -= entry * taken / pivot;
                *square -= entry * entry;
            }
            factor.push(row);
        }
        (chosen.len() >= 2).then(|| self.solve(&chosen, &products))?
    }

    fn solve(&self, chosen: &[usize], products: &[f64]) -> Option<Weights> {
        let mut lower = [0.0; MAX_TERMS * MAX_TERMS];
        for (row, &summand) in chosen.iter().enumerate() {
            let entries = &mut lower[row * chosen.len()..];
            entries
                .iter_mut()
                .zip(&chosen[..row])
                .for_each(|(entry, &earlier)| *entry = self.gram[earlier][summand]);
            entries[row] = self.diagonal[summand];
        }
        let mut weights: Vec<f64> = chosen.iter().map(|&summand| products[summand]).collect();
        Cholesky::new(&lower, chosen.len())?.solve(&mut weights);
        Some(
            chosen
                .iter()
                .zip(&weights)
                .map(|(&summand, weight)| (summand, weight / weights[0]))
                .collect(),
        )
    }
}

fn products(columns: &[Vec<f32>], other: &[f32]) -> Vec<f64> {
    columns.iter().map(|column| vectorised!(dot(column, other)).into()).collect()
}
