//! Least squares on those of many regressors that earn their place.

use rayon::prelude::*;

use crate::kriging::Whitener;
use crate::place_tree::selection::{Chosen, Selection, centre, dot};

const MAX_CHOSEN: usize = 256;
/// What the diagonal of the Gram matrix is multiplied by, against the rounding of single precision.
const RIDGE: f64 = 1.0001;

/// Something that the target may follow, on the training rows.
pub(super) struct Regressor {
    /// About their mean.
    values: Vec<f32>,
    pub(super) mean: f64,
    /// The ridge's penalty, in rows where it is 1.
    pub(super) penalty: f64,
    /// The rows' worth of the residual that it must explain.
    hurdle: f64,
}

impl Regressor {
    pub(super) fn new(mut values: Vec<f32>, penalty: f64, hurdle: f64) -> Self {
        Self { mean: centre(&mut values).into(), values, penalty, hurdle }
    }

    pub(super) fn sum_of_squares(&self) -> f64 {
        dot(&self.values, &self.values).into()
    }
}

pub(super) struct Solution {
    /// Each regressor's, in order: 0 if it was not chosen.
    pub(super) weights: Vec<f64>,
    /// The answer where every regressor is at its mean.
    pub(super) base: f64,
    pub(super) residuals: Vec<f32>,
}

/// By generalised least squares if there is a whitener, and else by ordinary.
pub(super) fn solve(
    regressors: &[Regressor],
    targets: &[f32],
    whitener: Option<&Whitener>,
) -> Solution {
    let whitened = |columns: &[&[f32]]| match whitener {
        Some(whitener) => whitener.whiten(columns),
        None => columns.iter().map(|column| column.to_vec()).collect(),
    };
    let constant = whitened(&[&vec![1.0; targets.len()]]).remove(0);
    let size = dot(&constant, &constant);
    let mean = |whitened: &[f32]| dot(whitened, &constant) / size;
    let centred = |columns: &[&[f32]]| {
        whitened(columns).into_iter().map(|mut column| {
            let mean = mean(&column);
            column.iter_mut().zip(&constant).for_each(|(value, one)| *value -= mean * one);
            column
        })
    };
    let columns: Vec<&[f32]> =
        regressors.iter().map(|one| &one.values[..]).chain([targets]).collect();
    let mut columns: Vec<_> =
        columns.par_chunks(Whitener::ABREAST).flat_map_iter(centred).collect();
    let target = columns.pop().unwrap_or_default();
    let mut selection =
        Selection::new(columns, |at, squares| RIDGE * squares + regressors[at].penalty);
    let hurdle = |at: usize| regressors[at].hurdle;
    let mut chosen = selection.fit(&target, MAX_CHOSEN, hurdle);
    selection.drop_needless(&target, &mut chosen, hurdle);

    let (mut weights, mut residuals) = (vec![0.0; regressors.len()], targets.to_vec());
    for Chosen { column, weight } in chosen {
        weights[column] = weight;
        let pairs = residuals.iter_mut().zip(&regressors[column].values);
        pairs.for_each(|(residual, value)| *residual -= weight as f32 * value);
    }
    let base = mean(&whitened(&[&residuals])[0]);
    residuals.iter_mut().for_each(|residual| *residual -= base);
    Solution { weights, base: base.into(), residuals }
}
