//! What the model does on average over its training rows, which is what a reader is shown.
//!
//! The rules can outweigh an input's own curve, or reverse it. So the curve that is shown is the
//! input's partial dependence (Friedman 2001): the mean prediction when every row is given that value.

use core_data::Table;
use core_data::internal::numeric::random::{sample, seeded};
use core_data::internal::numeric::{LANES, Lanes, exp, ln, vectorised};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bank::RULES;
use super::curve::Curve;
use super::predictor::{Parts, Predictor, State, scaled};
use crate::columns::are_moderate;

/// The averages are over a quarter of the rows, within these limits.
const MIN_ROWS: usize = 1024;
const MAX_ROWS: usize = 4096;
const MAX_CELLS: usize = 2_000_000;
/// Keeps the product of two strengths from underflowing.
const MIN_LOG_STRENGTH: f64 = -300.0;

/// In the predictor's unit. A model of format version 1 has none, and shows its own curves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Averages {
    /// What the rules, and the target's bounds, add to the mean prediction.
    pub(super) level: f32,
    /// For each curve, what they add to it. Each averages zero.
    pub(super) through_rules: Vec<Curve>,
    /// Each rule's mean weight.
    pub(super) shares: Vec<f32>,
    /// The geometric means of the rules' blended width, and of the whole width before calibration.
    pub(super) rules_width: f32,
    pub(super) width: f32,
}

/// Some rows, with what the model makes of each.
struct Sample {
    cells: Vec<Vec<f64>>,
    parts: Vec<Parts>,
}

impl Averages {
    pub(super) fn of(predictor: &Predictor, inputs: &Table) -> Self {
        let count = (inputs.row_count() / 4).min(MAX_CELLS / inputs.columns().len().max(1));
        let rows = sample(inputs.row_count(), count.clamp(MIN_ROWS, MAX_ROWS), &mut seeded(0));
        let cells =
            |row: usize| inputs.columns().iter().map(|column| column.encoded(row)).collect();
        let cells: Vec<Vec<f64>> = rows.into_iter().map(cells).collect();
        let parts: Vec<Parts> = cells.iter().map(|cells| predictor.parts(cells)).collect();
        let (sample, state) = (Sample { cells, parts }, &predictor.state);
        let mean = |of: &dyn Fn(&Parts) -> f64| {
            sample.parts.iter().map(of).sum::<f64>() / sample.parts.len() as f64
        };
        let [floor, ceiling] = state.scaled_bounds();
        Self {
            level: mean(&|parts| parts.sum.clamp(floor, ceiling) - parts.curves) as f32,
            through_rules: state
                .curves
                .par_iter()
                .map(|curve| through_rules(state, curve, &sample))
                .collect(),
            shares: (0..state.rules.len())
                .map(|rule| mean(&|parts| parts.weights[rule].into()) as f32)
                .collect(),
            rules_width: exp(mean(&|parts| ln(parts.blends.width().into()))) as f32,
            width: exp(mean(&|parts| ln(parts.reaches.width().into()))) as f32,
        }
    }

    pub(super) fn fit(&self, state: &State) -> bool {
        let Self { level, through_rules, shares, rules_width, width } = self;
        let is_alike = |(more, own): (&Curve, &Curve)| {
            (more.column, &more.knots, more.median, more.values.len())
                == (own.column, &own.knots, own.median, own.values.len())
                && are_moderate(&more.values)
        };
        through_rules.len() == state.curves.len()
            && through_rules.iter().zip(&state.curves).all(is_alike)
            && shares.len() == state.rules.len()
            && are_moderate(&[*level, *rules_width, *width])
    }
}

/// What a column's cell costs each rule in log strength, and adds to its output.
#[derive(Default)]
struct Terms {
    costs: [f64; RULES],
    outputs: [f64; RULES],
}

impl Terms {
    /// `features` are the positions of the column's own.
    #[inline(always)]
    fn of(state: &State, features: &[usize], cell: f64) -> Self {
        let mut terms = Self::default();
        for &at in features {
            let value = scaled(&state.features[at], state.features[at].value(cell));
            for (lane, rule) in state.rules.iter().enumerate() {
                let distance = (value - rule.centre[at]) * rule.sharpness[at];
                terms.costs[lane] += f64::from(distance * distance);
                terms.outputs[lane] += f64::from(value * rule.slopes[at]);
            }
        }
        terms
    }
}

/// Strengths whose greatest is 1, from their logarithms.
#[inline(always)]
fn strengths(mut logs: [f64; RULES], rules: usize) -> [f64; RULES] {
    let greatest = logs[..rules].iter().copied().fold(f64::MIN, f64::max);
    for log in &mut logs {
        *log = exp((*log - greatest).clamp(MIN_LOG_STRENGTH, 0.0));
    }
    logs
}

/// A block of rows with one column taken out: each rule's strength and output, and the other curves.
#[derive(Default)]
struct Without {
    strengths: [Lanes<f64>; RULES],
    outputs: [Lanes<f64>; RULES],
    curves: Lanes<f64>,
    rows: usize,
}

/// The column's partial dependence at each point of its curve, less that curve. A strength is a
/// product over the columns, so a row's part and a value's part are each worked out once.
fn through_rules(state: &State, curve: &Curve, sample: &Sample) -> Curve {
    let features =
        (0..state.features.len()).filter(|&at| state.features[at].column == curve.column);
    let (features, rules): (Vec<usize>, _) = (features.collect(), state.rules.len());
    let [floor, ceiling] = state.scaled_bounds();
    let mut more = curve.clone();
    vectorised!({
        let mut blocks = Vec::new();
        for (cells, parts) in sample.cells.chunks(LANES).zip(sample.parts.chunks(LANES)) {
            let mut block = Without { rows: cells.len(), ..Without::default() };
            for (row, (cells, parts)) in cells.iter().zip(parts).enumerate() {
                let Terms { costs: mut logs, outputs } =
                    Terms::of(state, &features, cells[curve.column]);
                for (log, &own) in logs.iter_mut().zip(&parts.log_strengths) {
                    *log += f64::from(own);
                }
                for (rule, strength) in strengths(logs, rules).into_iter().enumerate() {
                    block.strengths[rule][row] = strength;
                    block.outputs[rule][row] = f64::from(parts.outputs[rule]) - outputs[rule];
                }
                block.curves[row] = parts.curves - f64::from(curve.at(cells[curve.column]));
            }
            blocks.push(block);
        }
        for (at, (value, &own)) in more.values.iter_mut().zip(&curve.values).enumerate() {
            let terms = Terms::of(state, &features, curve.cell(at));
            let factors = strengths(terms.costs.map(|cost| -cost), rules);
            let mut total = 0.0;
            for block in &blocks {
                let (mut weights, mut adds) = (Lanes::<f64>::default(), Lanes::<f64>::default());
                for (rule, factor) in factors[..rules].iter().enumerate() {
                    for row in 0..LANES {
                        let strength = block.strengths[rule][row] * factor;
                        weights[row] += strength;
                        adds[row] += strength * (block.outputs[rule][row] + terms.outputs[rule]);
                    }
                }
                for row in 0..LANES {
                    let curves = block.curves[row] + f64::from(own);
                    let prediction = (curves + adds[row] / weights[row]).clamp(floor, ceiling);
                    adds[row] = if row < block.rows { prediction - curves } else { 0.0 };
                }
                total += adds.sum();
            }
            *value = (total / sample.cells.len() as f64) as f32;
        }
    });
    let each = sample.cells.iter().map(|cells| f64::from(more.at(cells[curve.column])));
    let mean = (each.sum::<f64>() / sample.cells.len() as f64) as f32;
    for (value, &own) in more.values.iter_mut().zip(&curve.values) {
        // A category that training did not have stays at zero.
        *value = if own == 0.0 && curve.knots.is_empty() { 0.0 } else { *value - mean };
    }
    more
}
