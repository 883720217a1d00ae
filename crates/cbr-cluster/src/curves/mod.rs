//! An additive model of the solutions, with a curve for each column. A mean of neighbours cannot
//! add up many small effects, and the curves can.
//!
//! Eight models are fitted, each without one fold of the cases. The curves are their mean, and
//! tuning tries a case on the one that never saw it.

mod descent;
mod design;
mod folds;
mod loss;
mod pieces;

use core_data::internal::numeric::vectorised;
use core_data::scaling::{Scale, Summary};
use core_data::{Error, Field, Kind, Progress};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use self::folds::FOLDS;

use self::design::Design;
use self::folds::Folds;
use self::loss::{Outcome, Truth};
use self::pieces::Pieces;
use crate::cases::Cases;
use crate::wild::Tame;

const PIECES_FOR_NUMBERS: usize = 16;
const PIECES_FOR_CLASSES: usize = 12;

/// The estimate of a number, or a score for each class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Curves {
    /// By output: what a typical case gets.
    constants: Vec<f64>,
    /// What a value of 1 stands for.
    unit: f64,
    curves: Vec<Curve>,
}

/// Its mean over the cases is 0.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Curve {
    column: usize,
    pieces: Pieces,
    /// Point by point, for each output.
    values: Vec<f32>,
}

/// The cases that curves are fitted on.
pub(crate) struct Sample {
    /// In rising order.
    pub(crate) slots: Vec<usize>,
    /// The fold of each.
    pub(crate) folds: Vec<usize>,
}

impl Sample {
    /// Where a slot is among them.
    #[inline]
    pub(crate) fn position(&self, slot: usize) -> Option<usize> {
        // Most tables are sampled whole.
        if self.slots.get(slot) == Some(&slot) {
            Some(slot)
        } else {
            self.slots.binary_search(&slot).ok()
        }
    }
}

/// The estimates that each of the eight models gives to the cases of the sample.
pub(crate) struct Rehearsal {
    /// Output after output.
    scores: Vec<Folds>,
    cases: usize,
    outcome: Outcome,
    scale: Scale,
    /// By case, in the model that lacks its fold: the squared error of its number, or the
    /// probability of the other classes.
    pub(crate) surprises: Vec<f64>,
}

impl Rehearsal {
    /// By the model that lacks `fold`, for the case at a position in the sample.
    #[inline]
    pub(crate) fn estimate(&self, fold: usize, case: usize, output: usize) -> f64 {
        let output = match (self.outcome, output) {
            (Outcome::Odds, 0) => return 0.0,
            (Outcome::Odds, _) => 0,
            _ => output,
        };
        self.scale.offset
            + self.scale.spread * f64::from(self.scores[output * self.cases + case].0[fold])
    }
}

impl Curves {
    /// Fits a curve to each of one or more columns, which come with their positions.
    pub(crate) fn fit(
        cases: &Cases,
        columns: &[(usize, Kind)],
        target: &Field,
        sample: &Sample,
        progress: Progress<'_>,
    ) -> Result<(Self, Rehearsal), Error> {
        let solutions: Vec<f64> = sample.slots.iter().map(|&slot| cases.solution(slot)).collect();
        let (outcome, pieces, scale) = match (target.kind(), target.labels().len()) {
            (Kind::Number, _) => {
                (Outcome::Number, PIECES_FOR_NUMBERS, Summary::of(&solutions).standard_scale())
            }
            (_, 2) => (Outcome::Odds, PIECES_FOR_CLASSES, Scale::new(0.0, 1.0)),
            (_, classes) => (Outcome::Classes(classes), PIECES_FOR_CLASSES, Scale::new(0.0, 1.0)),
        };
        let standard =
            |solution: f64| (solution / scale.spread - scale.offset / scale.spread) as f32;
        let learners = |&fold: &usize| Folds(std::array::from_fn(|lane| f32::from(lane != fold)));
        let truth = Truth {
            outcome,
            solutions: solutions.into_iter().map(standard).collect(),
            learners: sample.folds.iter().map(learners).collect(),
        };
        let divide = |&(column, kind): &(usize, Kind)| {
            let mut cells: Vec<f64> =
                sample.slots.iter().map(|&slot| cases.cell(slot, column)).collect();
            if let Some(tame) = (kind == Kind::Number).then(|| Tame::of_input(&cells)).flatten() {
                cells.iter_mut().for_each(|cell| *cell = tame.nearest(*cell));
            }
            (Pieces::of(kind, &cells, pieces), cells)
        };
        let divided: Vec<(Pieces, Vec<f64>)> = columns.par_iter().map(divide).collect();
        let design = Design::new(&divided);
        let coefficients = descent::fit(&design, &truth, progress)?;

        let count = sample.slots.len();
        let mut scores = vec![Folds::ZERO; count * outcome.outputs()];
        // The first of two classes keeps the score 0.
        let mut values = vec![vec![0.0; design.size()]; usize::from(outcome == Outcome::Odds)];
        for (coefficients, scores) in
            coefficients.chunks(design.size()).zip(scores.chunks_mut(count))
        {
            vectorised!(design.score(coefficients, scores));
            values.push(design.values(coefficients).into_iter().map(Folds::mean).collect());
        }
        let surprises = truth.surprises(&scores);
        let mut curves = Vec::new();
        for ((&(column, _), (pieces, _)), term) in columns.iter().zip(divided).zip(&design.terms) {
            values.iter_mut().for_each(|values| centre(values, term));
            let at = |point: usize| values.iter().map(move |values| values[point]);
            curves.push(Curve {
                column,
                pieces,
                values: term.points.clone().flat_map(at).collect(),
            });
        }
        let constants =
            values.iter().map(|values| scale.offset + scale.spread * f64::from(values[0]));
        let curves = Self { constants: constants.collect(), unit: scale.spread, curves };
        Ok((curves, Rehearsal { scores, cases: count, outcome, scale, surprises }))
    }

    /// By output: the estimate for a typical case.
    #[inline]
    pub(crate) fn constants(&self) -> &[f64] {
        &self.constants
    }

    /// Writes each output's estimate for the cells `cell(column)`.
    #[inline]
    pub(crate) fn estimate(&self, cell: impl Fn(usize) -> f64, estimates: &mut Vec<f64>) {
        let outputs = self.constants.len();
        estimates.clear();
        estimates.resize(outputs, 0.0);
        for curve in &self.curves {
            estimates
                .iter_mut()
                .zip(curve.at(cell(curve.column), outputs))
                .for_each(|(sum, value)| *sum += value);
        }
        estimates
            .iter_mut()
            .zip(&self.constants)
            .for_each(|(sum, constant)| *sum = constant + self.unit * *sum);
    }

    /// The columns that have a curve.
    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        self.curves.iter().map(|curve| curve.column)
    }

    /// What one cell adds to each output, on the curve at a position among the [`columns`](Self::columns).
    pub(crate) fn effects(&self, curve: usize, cell: f64) -> impl Iterator<Item = f64> {
        self.curves[curve].at(cell, self.constants.len()).map(|value| self.unit * value)
    }

    /// Checks loaded curves against a model with so many columns and outputs.
    pub(crate) fn check(&self, width: usize, outputs: usize) -> Result<(), Error> {
        let is_whole = |curve: &Curve| {
            curve.column < width
                && curve.values.len() == curve.pieces.points() * outputs
                && curve.values.iter().all(|value| value.is_finite())
        };
        let are_finite = self.constants.iter().chain([&self.unit]).all(|number| number.is_finite());
        let are_valid =
            are_finite && self.constants.len() == outputs && self.curves.iter().all(is_whole);
        Error::check_invariant(are_valid, "a value at each point of each curve")
    }
}

impl Curve {
    #[inline]
    fn at(&self, cell: f64, outputs: usize) -> impl Iterator<Item = f64> {
        let spot = self.pieces.spot(cell);
        let (own, next) =
            self.values[spot.point as usize * outputs..][..2 * outputs].split_at(outputs);
        own.iter().zip(next).map(move |(own, next)| f64::from(own + spot.share * (next - own)))
    }
}

/// Moves a curve's mean over the cases into the constant.
fn centre(values: &mut [f32], term: &design::Term) {
    let own = &mut values[term.points.clone()];
    let total: f32 = own.iter().zip(&term.counts).map(|(value, count)| value * count).sum();
    let mean = total / term.counts.iter().sum::<f32>();
    own.iter_mut().for_each(|value| *value -= mean);
    values[0] += mean;
}
