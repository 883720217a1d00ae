//! Numbers as linear regressions on each other: a score that needs only their covariance, and a test
//! of whether a node is no more than that.

use core_data::internal::numeric::{Cholesky, dot, ln, vectorised};
use core_data::scaling::Summary;
use rayon::prelude::*;

use super::searched::Searched;

/// Times the log of the row count, for each parent. BIC's half would let in a few false edges for
/// each thousand pairs of columns.
const PENALTY: f64 = 0.65;
/// Columns with gaps are taken while this share of the rows stays complete.
const MIN_COMPLETE_SHARE: f64 = 0.6;
const RIDGE: f64 = 1e-6;
/// With fewer rows, the test would miss too much.
const MIN_ROWS_TO_TEST: usize = 1000;
/// A sign of more than a line counts from so many standard errors.
const SIGNIFICANT: f64 = 4.5;

pub(super) struct Regressions<'a> {
    searched: &'a Searched<'a>,
    /// Those in which the columns taken are all known.
    rows: Vec<usize>,
    /// Centred; empty where a column is not taken.
    columns: Vec<Vec<f64>>,
    covariances: Vec<Vec<f64>>,
}

impl<'a> Regressions<'a> {
    pub(super) fn new(searched: &'a Searched<'a>) -> Self {
        let data = &searched.data;
        let mut numbers: Vec<usize> =
            (0..data.columns.len()).filter(|&column| searched.is_number(column)).collect();
        numbers.sort_by_key(|&column| usize::MAX - searched.complete_count([column].into_iter()));
        let is_enough = |count: &usize| {
            let complete = searched.complete_count(numbers[..*count].iter().copied());
            complete as f64 >= MIN_COMPLETE_SHARE * data.count() as f64
        };
        let taken = &numbers[..(1..=numbers.len()).take_while(is_enough).count()];
        let rows = data.complete(taken.iter().copied().filter(|&at| searched.has_gaps(at)));
        let mut columns = vec![Vec::new(); data.columns.len()];
        for &column in taken {
            let values: Vec<f64> = rows.iter().map(|&row| data.columns[column][row]).collect();
            let mean = Summary::of(&values).mean;
            columns[column] = values.into_iter().map(|value| value - mean).collect();
        }
        let lower = |column: usize| {
            let (own, mut line) = (&columns[column], vec![0.0; column + 1]);
            for (cell, other) in line.iter_mut().zip(&columns) {
                if !own.is_empty() && !other.is_empty() {
                    *cell = vectorised!(dot(own, other)) / rows.len() as f64;
                }
            }
            line[column] += RIDGE + data.floors[column];
            line
        };
        let covariances = (0..columns.len()).into_par_iter().map(lower).collect();
        Self { searched, rows, columns, covariances }
    }

    pub(super) fn takes(&self, column: usize) -> bool {
        !self.columns[column].is_empty()
    }

    fn covariance(&self, one: usize, other: usize) -> f64 {
        self.covariances[one.max(other)][one.min(other)]
    }

    fn factor(&self, parents: &[usize]) -> Option<Cholesky> {
        let line = |&one: &usize| parents.iter().map(move |&other| self.covariance(one, other));
        Cholesky::new(&Vec::from_iter(parents.iter().flat_map(line)), parents.len())
    }

    pub(super) fn gains(&self, child: usize, parents: &[usize], candidates: &[usize]) -> Vec<f64> {
        // What is left of each covariance, as each parent in turn is regressed out.
        let columns: Vec<usize> = [parents, candidates, &[child]].concat();
        let with = |one: usize| columns.iter().map(move |&other| self.covariance(one, other));
        let mut variances: Vec<f64> =
            columns.iter().map(|&one| self.covariance(one, one)).collect();
        let mut with_child: Vec<f64> = with(child).collect();
        let mut loadings: Vec<f64> = Vec::with_capacity(parents.len() * columns.len());
        for (at, &parent) in parents.iter().enumerate() {
            loadings.extend(with(parent));
            let (earlier, own) = loadings.split_at_mut(at * columns.len());
            for earlier in earlier.chunks(columns.len()) {
                own.iter_mut().zip(earlier).for_each(|(own, other)| *own -= earlier[at] * other);
            }
            let unit = 1.0 / variances[at].max(RIDGE).sqrt();
            let of_child = unit * own[columns.len() - 1];
            for ((own, variance), shared) in own.iter_mut().zip(&mut variances).zip(&mut with_child)
            {
                *own *= unit;
                *variance -= *own * *own;
                *shared -= *own * of_child;
            }
        }
        let (rows, own) = (self.rows.len() as f64, variances[columns.len() - 1].max(RIDGE));
        let cost = PENALTY * ln(rows.max(8.0));
        let gain = |at: usize| {
            let explained = with_child[at] * with_child[at] / (variances[at].max(RIDGE) * own);
            -0.5 * (rows - parents.len() as f64 - 2.0).max(0.0) * ln((1.0 - explained).max(RIDGE))
                - cost
        };
        (parents.len()..columns.len() - 1).map(gain).collect()
    }

    /// Whether the errors of a child's regression are normal, and alike in size and sign wherever
    /// each of the `others` lies.
    pub(super) fn is_linear(
        &self,
        child: usize,
        parents: &[usize],
        mut others: impl Iterator<Item = usize>,
    ) -> bool {
        let is_testable = self.rows.len() >= MIN_ROWS_TO_TEST
            && parents.iter().chain([&child]).all(|&column| self.takes(column));
        let Some(errors) = is_testable.then(|| self.errors(child, parents)).flatten() else {
            return false;
        };
        let root = (errors.len() as f64).sqrt();
        let score = |term: fn(f64) -> f64| errors.iter().map(|&e| term(e)).sum::<f64>() / root;
        let skew = score(|e| e * e * e) / 6f64.sqrt();
        let kurtosis = score(|e| e * e * e * e - 3.0) / 24f64.sqrt();
        skew.abs().max(kurtosis.abs()) < SIGNIFICANT
            && others.all(|other| self.unevenness(&errors, other) < SIGNIFICANT)
    }

    /// Standardised.
    fn errors(&self, child: usize, parents: &[usize]) -> Option<Vec<f64>> {
        let mut slopes: Vec<f64> = parents.iter().map(|&one| self.covariance(one, child)).collect();
        self.factor(parents)?.solve(&mut slopes);
        let mut errors = self.columns[child].clone();
        for (slope, &parent) in slopes.iter().zip(parents) {
            errors.iter_mut().zip(&self.columns[parent]).for_each(|(error, x)| *error -= slope * x);
        }
        let deviation =
            Some(Summary::of(&errors).deviation).filter(|&deviation| deviation > 0.0)?;
        Some(errors.into_iter().map(|error| error / deviation).collect())
    }

    /// How far the errors' means and variances differ between a column's bins, in standard errors.
    fn unevenness(&self, errors: &[f64], column: usize) -> f64 {
        let (bins, mut sums) = (self.searched.bins(column), [[0.0; 3]; 256]);
        for (&row, &error) in self.rows.iter().zip(errors) {
            let sums = &mut sums[usize::from(bins.of_rows[row])];
            *sums = [sums[0] + 1.0, sums[1] + error, sums[2] + (error * error - 1.0)];
        }
        let used = sums[..=bins.count()].iter().filter(|[rows, ..]| *rows >= 10.0);
        let freedom = (2.0 * (used.clone().count() as f64 - 1.0)).max(1.0);
        let chi_squared: f64 =
            used.map(|[rows, sum, excess]| (sum * sum + excess * excess / 2.0) / rows).sum();
        // Wilson and Hilferty's approximation.
        let variance = 2.0 / (9.0 * freedom);
        (libm::cbrt(chi_squared / freedom) - 1.0 + variance) / variance.sqrt()
    }
}
