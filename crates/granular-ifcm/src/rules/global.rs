//! Which columns get a curve, and how freely each may bend.

use core_data::internal::numeric::random::{sample, seeded};
use core_data::internal::numeric::sorted_known;
use core_data::scaling::Summary;
use core_data::{Column, Table};
use rayon::prelude::*;

use super::additive::{Design, Penalty, read};
use super::curve::{Curve, knots};
use crate::domain::category_counts;
use crate::feature::{Feature, MAX_INDICATORS};

const MAX_PIECES: usize = 32;
/// In rows: the weight of the belief that neighbouring knots, or all categories, are alike.
const SMOOTHING: f64 = 10.0;
const SMALL_RIDGE: f64 = 1e-3;
/// The standard deviations by which faint columns must beat chance.
const EVIDENCE: f64 = 3.0;

/// The curves, fitted by least squares.
pub(super) struct Global {
    pub(super) curves: Vec<Curve>,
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
        let mut free: Vec<&Feature> = kept.iter().collect();
        free.dedup_by_key(|feature| feature.column);
        free.retain(|feature| !has_many_categories(&inputs.columns()[feature.column]));
        let (curves, mut penalties): (Vec<Curve>, Vec<Penalty>) =
            free.par_iter().map(|feature| free_curve(feature, inputs)).unzip();
        let first = Self::solve(inputs, curves, free.len(), &penalties, targets);

        let residuals = first.residuals(targets);
        let faint = |(at, column): (usize, &Column)| {
            let is_free = free.iter().any(|feature| feature.column == at);
            let feature = all.get(all.partition_point(|feature| feature.column < at));
            let feature = feature.filter(|feature| feature.column == at);
            if is_free { None } else { Faint::of(at, column, feature, &residuals) }
        };
        let faint: Vec<Faint> = inputs.columns().par_iter().enumerate().filter_map(faint).collect();
        // A column of many categories can speak for itself. The others are too weak to, one by one.
        let (alone, pooled): (Vec<_>, Vec<_>) =
            faint.into_iter().partition(|one| one.freedom > MAX_INDICATORS as f64);
        let mut curves = first.curves.clone();
        let variance = Summary::of(&residuals).deviation * Summary::of(&residuals).deviation;
        for group in alone.chunks(1).chain([&pooled[..]]) {
            if let Some(ridge) = ridge(group, variance, targets.len() as f64) {
                curves.extend(group.iter().map(|one| one.curve.clone()));
                penalties.extend(group.iter().map(|one| one.penalty(ridge)));
            }
        }
        if curves.len() == free.len() {
            return first;
        }
        Self::solve(inputs, curves, free.len(), &penalties, targets)
    }

    fn solve(
        inputs: &Table,
        curves: Vec<Curve>,
        tuned: usize,
        penalties: &[Penalty],
        targets: &[f32],
    ) -> Self {
        let design = Design::new(inputs, &curves);
        Self { values: design.solve(targets, penalties), curves, tuned, design }
    }

    pub(super) fn residuals(&self, targets: &[f32]) -> Vec<f64> {
        let residual = |(row, target)| f64::from(target - read(self.design.row(row), &self.values));
        targets.iter().enumerate().map(residual).collect()
    }
}

fn has_many_categories(column: &Column) -> bool {
    category_counts(column).iter().filter(|&&count| count > 0).count() > MAX_INDICATORS + 1
}

fn free_curve(feature: &Feature, inputs: &Table) -> (Curve, Penalty) {
    /// Quantiles of this many rows place the knots as well as those of more would.
    const AMPLE_ROWS: usize = 8192;
    let column = &inputs.columns()[feature.column];
    let Some(numbers) = column.as_numbers() else {
        return (
            Curve::of_categories(feature.column, column),
            Penalty { steps: 0.0, values: SMOOTHING },
        );
    };
    let rows = sample(numbers.len(), AMPLE_ROWS, &mut seeded(0));
    let values = rows.into_iter().map(|row| feature.value(numbers[row]));
    let mut sorted = sorted_known(&values.collect::<Vec<_>>());
    let last = sorted.len() - 1;
    (sorted[0], sorted[last]) = (feature.min, feature.max);
    let pieces = (numbers.len().isqrt() / 2).clamp(1, MAX_PIECES);
    let curve = Curve::of_numbers(feature.column, knots(&sorted, pieces), feature.median);
    (curve, Penalty { steps: SMOOTHING, values: SMALL_RIDGE })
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
            let shares: Vec<f64> =
                numbers.iter().map(|&x| (feature.value(x) - min) / range).collect();
            let Summary { mean, deviation, .. } = Summary::of(&shares);
            let along: f64 = shares.iter().zip(residuals).map(|(x, r)| (x - mean) * r).sum();
            return Some(Self {
                curve: Curve::of_numbers(at, vec![min, feature.max], feature.median),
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

    fn penalty(&self, ridge: f64) -> Penalty {
        match self.deviation {
            Some(deviation) => {
                Penalty { steps: ridge * deviation * deviation, values: SMALL_RIDGE }
            }
            None => Penalty { steps: 0.0, values: ridge },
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
