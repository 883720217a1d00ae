//! Fitting in stages, so that a search over sizes repeats only the clustering.

use core_data::Table;
use core_data::internal::numeric::random::{seeded, sub_seed};
use core_data::internal::numeric::{LANES, Points, dot, least_squares, vectorised};
use core_data::scaling::{Scale, Summary};
use rayon::prelude::*;

use super::predictor::{Predictor, Rule, State};
use crate::feature::{Encoding, Feature};
use crate::fuzzy::{Alternation, Members};
use crate::{Error, Granule, Partition};

const MAX_FEATURES: usize = 2000;
/// Residuals that span less than this share of the target's range are only rounding.
const EXACT_FIT: f64 = 1e-9;

/// The learner's settings, but for the sizes.
#[derive(Clone, Copy)]
pub(super) struct Method {
    pub(super) partition: Partition,
    pub(super) incremental: bool,
    pub(super) alternation: Alternation,
}

/// Scaled rows, with the global part fitted.
pub(super) struct Prepared {
    method: Method,
    /// It has no rules yet.
    global: State,
    /// Row after row.
    rows: Vec<f64>,
    residuals: Vec<f64>,
}

impl Prepared {
    pub(super) fn new(inputs: &Table, targets: &[f64], method: Method) -> Result<Self, Error> {
        let features = Feature::all(inputs, Encoding::Paper, MAX_FEATURES)?;
        let summary = Summary::of(targets);
        let target = Scale::new(summary.mean, summary.max - summary.min);
        let mut residuals: Vec<f64> = targets.iter().map(|&value| target.apply(value)).collect();
        let (width, columns) = (features.len(), inputs.columns());
        let mut rows = Vec::with_capacity(targets.len() * width);
        for row in 0..targets.len() {
            let cell = |feature: &Feature| feature.value(columns[feature.column].encoded(row));
            rows.extend(features.iter().map(|feature| feature.scale.apply(cell(feature))));
        }
        let (mut slopes, mut bias) = (vec![0.0; width], 0.0);
        if method.incremental {
            (slopes, bias) = regress(&rows, width, &residuals);
            for (at, residual) in residuals.iter_mut().enumerate() {
                *residual -= bias + dot(&slopes, &rows[at * width..]);
            }
        }
        let fuzzifier = method.alternation.fuzzifier;
        let global = State { features, target, slopes, bias, fuzzifier, rules: Vec::new() };
        Ok(Self { method, global, rows, residuals })
    }

    /// The global part alone.
    pub(super) fn predictor(&self) -> Predictor {
        Predictor::new(self.global.clone())
    }

    /// Each granule with its rows.
    pub(super) fn contexts(&self, granules: usize) -> Result<Vec<(Granule, Members)>, Error> {
        let Summary { min, max, .. } = Summary::of(&self.residuals);
        if max - min < EXACT_FIT {
            return Ok(Vec::new());
        }
        let (width, fuzzifier) = (self.global.features.len(), self.global.fuzzifier);
        let value = |row: usize, axis: usize| self.rows[row * width + axis];
        let contexts = self.method.partition.contexts(&self.residuals, granules)?.into_iter();
        Ok(contexts
            .map(|c| (c.granule, Members::new(&c.degrees, width, fuzzifier, value)))
            .collect())
    }

    pub(super) fn fit(
        &self,
        contexts: &[(Granule, Members)],
        clusters: usize,
        seed: u64,
    ) -> Predictor {
        let alternation = Alternation { clusters, ..self.method.alternation };
        let rules = contexts.par_iter().enumerate().flat_map_iter(|(at, (granule, members))| {
            let outcome = alternation.run(members, &mut seeded(sub_seed(seed, at as u64)));
            outcome.centres.into_iter().map(|centre| Rule { centre, granule: *granule })
        });
        let mut predictor = Predictor::new(State { rules: rules.collect(), ..self.global.clone() });
        // The bias makes the mean training error zero.
        let width = self.global.features.len();
        let errors: Vec<f64> = (self.residuals.par_iter().enumerate().with_min_len(1024))
            .map(|(at, residual)| {
                residual - predictor.local(&self.rows[at * width..][..width]).centre
            })
            .collect();
        predictor.state.bias += Summary::of(&errors).mean;
        predictor
    }
}

/// The least-squares slopes, of least norm, and the intercept.
fn regress(rows: &[f64], width: usize, targets: &[f64]) -> (Vec<f64>, f64) {
    const ROWS_AT_ONCE: usize = 4 * LANES;
    // The intercept's column and the target join the features, so that one pass finds every sum.
    let size = width + 2;
    let mut products = vec![0.0; size * size];
    for (chunk, targets) in targets.chunks(ROWS_AT_ONCE).enumerate() {
        let points =
            Points::from_fn(targets.len(), size, |row, axis| match axis.checked_sub(width) {
                None => rows[(chunk * ROWS_AT_ONCE + row) * width + axis],
                Some(0) => 1.0,
                Some(_) => targets[row],
            });
        vectorised!(add_products(&points, &mut products));
    }
    let product = |a: usize, b: usize| products[a.max(b) * size + a.min(b)];
    let gram: Vec<f64> =
        (0..=width).flat_map(|a| (0..=width).map(move |b| product(a, b))).collect();
    let mut slopes = least_squares(&gram, &products[(width + 1) * size..][..=width]);
    let intercept = slopes.pop().unwrap_or_default();
    (slopes, intercept)
}

/// Adds each pair of columns' products to a lower triangle.
#[inline(always)]
fn add_products(points: &Points<f64>, products: &mut [f64]) {
    for block in 0..points.block_count() {
        let block = points.block(block);
        for (at, sums) in products.chunks_exact_mut(block.len()).enumerate() {
            for (sum, other) in sums.iter_mut().zip(&block[..=at]) {
                *sum += dot(&block[at].0, &other.0);
            }
        }
    }
}
