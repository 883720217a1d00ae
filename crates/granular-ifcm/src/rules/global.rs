//! Which columns get a curve, and how freely each may bend.

use core_data::scaling::Summary;
use core_data::{Column, Table};
use rayon::prelude::*;

use super::additive::{Design, Problem};
use super::banded::Banded;
use super::curve::{Curve, knots};
use super::smoothing::Smoothing;
use crate::feature::{Feature, MAX_INDICATORS, MIN_GAPS, sorted_sample};

const MAX_PIECES: usize = 64;
const FIRST_ROUNDS: usize = 3;
/// Smoothness is chosen as if the noise had this many times its variance: errors are rarely normal,
/// and the other curves are not known exactly.
const CAUTION: f64 = 1.3;
/// The standard deviations by which faint columns must beat chance.
const EVIDENCE: f64 = 3.0;

/// The curves, fitted by least squares.
pub(super) struct Global {
    pub(super) curves: Vec<Curve>,
    pub(super) smoothings: Vec<Smoothing>,
    /// The first curves, those of the screened columns, are tuned further. The rest are faint.
    pub(super) tuned: usize,
    pub(super) design: Design,
    pub(super) values: Vec<f32>,
}

impl Global {
    /// Columns with a `kept` feature bend freely. The others, and those with many categories, are
    /// faint: they get a straight line or a value for each category, shrunk as far as the evidence
    /// asks, or nothing.
    pub(super) fn fit(inputs: &Table, all: &[Feature], kept: &[Feature], targets: &[f32]) -> Self {
        let mut free: Vec<usize> = kept.iter().map(|feature| feature.column).collect();
        free.dedup();
        free.retain(|&at| !has_many_categories(&inputs.columns()[at]));
        let mut curves: Vec<Curve> =
            free.par_iter().map(|&at| free_curve(at, &inputs.columns()[at])).collect();
        let mut smoothings: Vec<Smoothing> = curves.iter().map(Smoothing::free).collect();
        let weights = vec![1.0; targets.len()];
        let mut first = Self::of(inputs, curves.clone(), smoothings.clone(), free.len());
        first.refit(targets, &weights, FIRST_ROUNDS);

        let residuals = first.residuals(targets);
        let faint = |(at, column): (usize, &Column)| {
            let feature = all.get(all.partition_point(|feature| feature.column < at));
            let feature = feature.filter(|feature| feature.column == at && !feature.is_gap);
            if free.contains(&at) { None } else { Faint::of(at, column, feature, &residuals) }
        };
        let faint: Vec<Faint> = inputs.columns().par_iter().enumerate().filter_map(faint).collect();
        // A column of many categories can speak for itself. The others are too weak to, one by one.
        let (alone, pooled): (Vec<_>, Vec<_>) =
            faint.into_iter().partition(|one| one.freedom > MAX_INDICATORS as f64);
        let variance = Summary::of(&residuals).deviation * Summary::of(&residuals).deviation;
        smoothings = first.smoothings.clone();
        for group in alone.chunks(1).chain([&pooled[..]]) {
            // A column that the rules may use needs a curve, to show its effect on.
            let is_kept =
                |one: &Faint| kept.iter().any(|feature| feature.column == one.curve.column);
            let ridge = ridge(group, variance, targets.len() as f64);
            for one in group.iter().filter(|one| ridge.is_some() || is_kept(one)) {
                curves.push(one.curve.clone());
                smoothings.push(one.smoothing(ridge));
            }
        }
        if curves.len() == free.len() {
            return first;
        }
        let mut second = Self::of(inputs, curves, smoothings, free.len());
        second.values[..first.values.len()].copy_from_slice(&first.values);
        second.refit(targets, &weights, FIRST_ROUNDS - 1);
        second
    }

    /// These curves as they stand, over the rows of `inputs`.
    pub(super) fn of(
        inputs: &Table,
        curves: Vec<Curve>,
        smoothings: Vec<Smoothing>,
        tuned: usize,
    ) -> Self {
        let values = curves.iter().flat_map(|curve| &curve.values).copied().chain([0.0]).collect();
        Self { design: Design::new(inputs, &curves), values, curves, smoothings, tuned }
    }

    /// Moves the curves to the targets. Each of the `rounds` first chooses their smoothness anew,
    /// unless they are still flat.
    pub(super) fn refit(&mut self, targets: &[f32], weights: &[f32], rounds: usize) {
        let Self { smoothings, design, values, .. } = self;
        let problem = Problem { targets, weights, own_grams: design.own_grams(weights) };
        for _ in 0..rounds {
            let leftover = design.leftover(&problem, values);
            if values.iter().any(|&value| value != 0.0) {
                let variance = (CAUTION * leftover.squared_error / targets.len() as f64).max(1e-12);
                smoothings.par_iter_mut().enumerate().for_each(|(curve, smoothing)| {
                    let span = design.span(curve);
                    let gram = Banded(problem.own_grams.0[span.clone()].to_vec());
                    let own: Vec<f64> =
                        values[span.clone()].iter().map(|&value| value.into()).collect();
                    let mut products = leftover.products[span].to_vec();
                    gram.add_product(1.0, &own, &mut products);
                    smoothing.choose(&gram, &products, variance);
                });
            }
            let penalties = smoothings.iter().flat_map(|smoothing| smoothing.penalty().0);
            let penalty = Banded(penalties.chain([[1.0, 0.0, 0.0]]).collect());
            design.descend(&problem, &penalty, leftover, values);
        }
    }

    /// The penalty on the first so many curves.
    pub(super) fn penalty(&self, curves: usize) -> Banded {
        Banded(
            self.smoothings[..curves].iter().flat_map(|smoothing| smoothing.penalty().0).collect(),
        )
    }

    pub(super) fn residuals(&self, targets: &[f32]) -> Vec<f64> {
        let sums = self.design.sums(0, &self.values);
        targets.iter().zip(sums).map(|(target, sum)| f64::from(target - sum)).collect()
    }
}

fn has_many_categories(column: &Column) -> bool {
    column.category_counts().iter().filter(|&&count| count > 0).count() > MAX_INDICATORS + 1
}

fn free_curve(at: usize, column: &Column) -> Curve {
    let Some(numbers) = column.as_numbers() else { return Curve::of_categories(at, column) };
    let (Summary { min, max, count, .. }, mut sorted) =
        (Summary::of(numbers), sorted_sample(numbers));
    sorted.insert(0, min);
    // A column that tells only by its gaps has one value, and a curve needs two.
    sorted.push(if max - min > 1e-290 { max } else { min + min.abs().max(1.0) });
    let pieces = count.isqrt().clamp(1, MAX_PIECES);
    let median = sorted[(sorted.len() - 1) / 2];
    Curve::of_numbers(at, knots(&sorted, pieces), median, numbers.len() - count >= MIN_GAPS)
}

/// A column that gets a shrunken curve, if any.
struct Faint {
    curve: Curve,
    /// The part of the residuals' sum of squares that it could explain.
    explained: f64,
    /// The degrees of freedom that this would take.
    freedom: f64,
    /// For a number: its standard deviation as a share of its range.
    deviation: Option<f64>,
}

impl Faint {
    fn of(
        at: usize,
        column: &Column,
        feature: Option<&Feature>,
        residuals: &[f64],
    ) -> Option<Self> {
        if let Some(numbers) = column.as_numbers() {
            let feature = feature?;
            let (min, range) = (feature.min, feature.max - feature.min);
            let shares: Vec<f64> = numbers
                .iter()
                .map(|&x| (feature.value(x).clamp(min, feature.max) - min) / range)
                .collect();
            let Summary { mean, deviation, .. } = Summary::of(&shares);
            let along: f64 = shares.iter().zip(residuals).map(|(x, r)| (x - mean) * r).sum();
            return Some(Self {
                curve: Curve::of_numbers(at, vec![min, feature.max], feature.median, false),
                explained: along * along / (deviation * deviation * shares.len() as f64),
                freedom: 1.0,
                deviation: Some(deviation),
            });
        }
        let curve = Curve::of_categories(at, column);
        let mut groups = vec![(0.0, 0.0); curve.values.len()];
        for (row, residual) in residuals.iter().enumerate() {
            let (count, sum) = &mut groups[curve.position(column.encoded(row)) as usize];
            (*count, *sum) = (*count + 1.0, *sum + residual);
        }
        groups.retain(|&(count, _)| count > 0.0);
        let explained = groups.iter().map(|(count, sum)| sum * sum / count).sum();
        let freedom = groups.len() as f64 - 1.0;
        (freedom > 0.0).then_some(Self { curve, explained, freedom, deviation: None })
    }

    fn smoothing(&self, ridge: Option<f64>) -> Smoothing {
        match ridge.filter(|_| self.freedom <= MAX_INDICATORS as f64) {
            Some(ridge) => {
                let deviation = self.deviation.unwrap_or(1.0);
                Smoothing::fixed(&self.curve, ridge * deviation * deviation)
            }
            None => Smoothing::free(&self.curve),
        }
    }
}

/// The empirical-Bayes ridge for a group of columns: the variance of the noise over that of their
/// effects. There is none if together they explain no more than chance would.
fn ridge(group: &[Faint], variance: f64, rows: f64) -> Option<f64> {
    let freedom: f64 = group.iter().map(|one| one.freedom).sum();
    let excess = group.iter().map(|one| one.explained / variance).sum::<f64>() - freedom;
    let signal_share = (excess / (rows - freedom).max(rows / 10.0)).min(0.95);
    let is_clear = excess > EVIDENCE * (2.0 * freedom).sqrt();
    is_clear.then(|| group.len() as f64 * (1.0 - signal_share) / signal_share)
}
