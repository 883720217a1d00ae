//! Choosing, among many features, those that the rules may use.

use core_data::Table;
use core_data::internal::numeric::random::{Random, sample};
use core_data::internal::numeric::{argmax, dot, ln, sorted_known, vectorised};
use rayon::prelude::*;

use super::curve::knots;
use super::predictor::scaled;
use crate::feature::Feature;

/// Up to this many features, or with this many rows for each, useless ones do little harm.
const FEW_FEATURES: usize = 10;
const AMPLE_ROWS_PER_FEATURE: usize = 300;
const MAX_KEPT: usize = 64;
/// The most that are kept for the spread, and again as partners.
const MAX_INDIRECT: usize = 8;
const MAX_ROWS: usize = 5000;
const MAX_CELLS: usize = 5_000_000;
const PIECES: usize = 4;

/// The features that say something of the target or of how far it strays, and those that change
/// the effect of one that does.
pub(super) fn screen(
    features: &[Feature],
    inputs: &Table,
    targets: &[f32],
    random: &mut Random,
) -> Vec<Feature> {
    let count = features.len();
    if count <= FEW_FEATURES
        || (count <= MAX_KEPT && targets.len() >= AMPLE_ROWS_PER_FEATURE * count)
    {
        return features.to_vec();
    }
    let rows = sample(targets.len(), MAX_ROWS.min(MAX_CELLS / count), random);
    let bases: Vec<Basis> = features.par_iter().map(|one| Basis::of(one, inputs, &rows)).collect();
    let mut residuals: Vec<f32> = rows.iter().map(|&row| targets[row]).collect();
    let mut kept = select(bases.clone(), &mut residuals, MAX_KEPT - 2 * MAX_INDIRECT);
    let mut misses: Vec<f32> = residuals.iter().map(|residual| residual.abs()).collect();
    kept.extend(select(bases, &mut misses, MAX_INDIRECT));
    let values = |feature: &Feature| {
        let column = &inputs.columns()[feature.column];
        rows.iter().map(|&row| scaled(feature, feature.value(column.encoded(row)))).collect()
    };
    kept.extend(partners(&features.par_iter().map(values).collect::<Vec<_>>(), &kept, &residuals));
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().map(|at| features[at]).collect()
}

/// What the best of `tried` useless candidates would hardly ever explain, in units of the noise's
/// variance, with `freedom` coefficients each (the chi-squared bound of Laurent and Massart).
fn chance(freedom: usize, tried: usize) -> f64 {
    let (freedom, log_tried) = (freedom as f64, ln(tried as f64));
    freedom + 2.0 * (freedom * log_tried).sqrt() + 2.0 * log_tried
}

/// The other features whose product with a kept one follows the residuals beyond chance.
fn partners(values: &[Vec<f32>], kept: &[usize], residuals: &[f32]) -> Vec<usize> {
    let times = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).collect::<Vec<f32>>();
    let products = kept.iter().map(|&at| times(&values[at], residuals));
    let products: Vec<_> = products.map(|product| (times(&product, &product), product)).collect();
    let evidence = |own: &Vec<f32>| {
        let own_squares = times(own, own);
        let each = products.iter().map(|(squares, product)| {
            let (sum, variance) = vectorised!((dot(own, product), dot(&own_squares, squares)));
            f64::from(sum * sum / variance)
        });
        each.fold(0.0, f64::max)
    };
    let evidence: Vec<f64> = values.par_iter().map(evidence).collect();
    let bound = chance(1, values.len() * kept.len().max(1));
    let mut found: Vec<usize> =
        (0..values.len()).filter(|at| evidence[*at] > bound && !kept.contains(at)).collect();
    found.sort_by(|&a, &b| evidence[b].total_cmp(&evidence[a]));
    found.truncate(MAX_INDIRECT);
    found
}

/// Forward selection. It stops when no feature explains more than the best of as many useless ones
/// would by chance, and leaves the residuals in place of the targets.
fn select(mut bases: Vec<Basis>, targets: &mut [f32], most: usize) -> Vec<usize> {
    centre(targets);
    let rows = targets.len();
    let exact = 1e-6 * f64::from(dot(targets, targets));
    let (mut kept, mut used) = (Vec::new(), 0);
    while kept.len() < most && used < rows / 2 {
        let error = f64::from(dot(targets, targets));
        let merit = |basis: &Basis| {
            let left = error - vectorised!(basis.explained(targets));
            rows as f64 * ln(error / left.max(exact)) - chance(basis.0.len(), bases.len())
        };
        let merits: Vec<f64> = bases.par_iter().map(merit).collect();
        let best = argmax(&merits);
        if error <= exact || merits[best] <= 0.0 {
            break;
        }
        let chosen = std::mem::take(&mut bases[best].0);
        remove(&chosen, targets);
        bases.par_iter_mut().for_each(|basis| vectorised!(basis.orthogonalise(&chosen)));
        used += chosen.len();
        kept.push(best);
    }
    kept
}

/// Orthonormal vectors that span the piecewise-linear functions of a feature, less what the
/// features chosen so far already span.
#[derive(Clone)]
struct Basis(Vec<Vec<f32>>);

impl Basis {
    fn of(feature: &Feature, inputs: &Table, rows: &[usize]) -> Self {
        let column = &inputs.columns()[feature.column];
        let values: Vec<f64> = rows.iter().map(|&row| feature.value(column.encoded(row))).collect();
        let ramp = |ends: &[f64]| {
            let rise =
                |value: &f64| ((value - ends[0]) / (ends[1] - ends[0])).clamp(0.0, 1.0) as f32;
            let mut ramp: Vec<f32> = values.iter().map(rise).collect();
            centre(&mut ramp);
            ramp
        };
        let mut basis = Self(knots(&sorted_known(&values), PIECES).windows(2).map(ramp).collect());
        vectorised!(basis.orthogonalise(&[]));
        basis
    }

    #[inline(always)]
    fn explained(&self, targets: &[f32]) -> f64 {
        let mut sum = 0.0;
        for vector in &self.0 {
            let along = f64::from(dot(vector, targets));
            sum += along * along;
        }
        sum
    }

    /// Takes out some directions, and drops each vector that little but rounding is left of.
    #[inline(always)]
    fn orthogonalise(&mut self, directions: &[Vec<f32>]) {
        for mut vector in std::mem::take(&mut self.0) {
            let before = dot(&vector, &vector);
            remove(directions, &mut vector);
            remove(&self.0, &mut vector);
            let after = dot(&vector, &vector);
            if after > 1e-5 * before {
                let shrink = 1.0 / after.sqrt();
                for part in &mut vector {
                    *part *= shrink;
                }
                self.0.push(vector);
            }
        }
    }
}

#[inline(always)]
fn remove(directions: &[Vec<f32>], vector: &mut [f32]) {
    for direction in directions {
        let along = dot(direction, vector);
        for (part, unit) in vector.iter_mut().zip(direction) {
            *part -= along * unit;
        }
    }
}

fn centre(vector: &mut [f32]) {
    let mean = vector.iter().map(|&part| f64::from(part)).sum::<f64>() / vector.len() as f64;
    vector.iter_mut().for_each(|part| *part -= mean as f32);
}
