//! Choosing, among many features, those that the rules may use.

use core_data::Table;
use core_data::numeric::random::{Random, sample};
use core_data::numeric::{argmax, dot, ln, sorted_known, vectorised};
use rayon::prelude::*;

use super::curve::knots;
use crate::feature::Feature;

/// Up to this many features, or with this many rows for each, useless ones do little harm.
const FEW_FEATURES: usize = 10;
const AMPLE_ROWS_PER_FEATURE: usize = 300;
const MOST_KEPT: usize = 64;
const MOST_ROWS: usize = 5000;
const MOST_CELLS: usize = 5_000_000;
const PIECES: usize = 4;

/// The features that say something of the target, or of how far it strays. The second kind
/// includes those that matter only in combination.
pub(super) fn screen(
    features: &[Feature],
    inputs: &Table,
    targets: &[f32],
    random: &mut Random,
) -> Vec<Feature> {
    let count = features.len();
    if count <= FEW_FEATURES
        || (count <= MOST_KEPT && targets.len() >= AMPLE_ROWS_PER_FEATURE * count)
    {
        return features.to_vec();
    }
    let rows = sample(targets.len(), MOST_ROWS.min(MOST_CELLS / count), random);
    let bases: Vec<Basis> = features.par_iter().map(|one| Basis::of(one, inputs, &rows)).collect();
    let mut residuals: Vec<f32> = rows.iter().map(|&row| targets[row]).collect();
    let mut kept = select(bases.clone(), &mut residuals, MOST_KEPT * 3 / 4);
    residuals.iter_mut().for_each(|residual| *residual = residual.abs());
    kept.extend(select(bases, &mut residuals, MOST_KEPT - kept.len()));
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().map(|at| features[at]).collect()
}

/// Forward selection. It stops when no feature explains more than the best of as many useless ones
/// would by chance, and leaves the residuals in place of the targets.
fn select(mut bases: Vec<Basis>, targets: &mut [f32], most: usize) -> Vec<usize> {
    centre(targets);
    let (rows, log_count) = (targets.len(), ln(bases.len() as f64));
    let exact = 1e-6 * f64::from(dot(targets, targets));
    let (mut kept, mut used) = (Vec::new(), 0);
    while kept.len() < most && used < rows / 2 {
        let error = f64::from(dot(targets, targets));
        let merit = |basis: &Basis| {
            let (size, left) =
                (basis.0.len() as f64, error - vectorised!(basis.explained(targets)));
            let chance = size + 2.0 * (size * log_count).sqrt() + 2.0 * log_count;
            rows as f64 * ln(error / left.max(exact)) - chance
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
