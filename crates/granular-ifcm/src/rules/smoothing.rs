//! How freely a curve may bend: a penalty on its values, chosen by empirical Bayes.

use core_data::internal::numeric::dot;

use super::banded::Banded;
use super::curve::Curve;

/// Keeps the level of a curve of numbers defined, and is too small to do more.
const SMALL_RIDGE: f64 = 1e-3;
/// The weights that are tried, in rows.
const WEIGHTS: [f64; 13] = [1e-4, 1e-3, 0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1e3, 1e4, 1e5];
/// Where the weights of steps, and of bends, start among those.
const FIRST_WEIGHTS: [usize; 2] = [7, 5];
/// How far the length of a piece counts. For the rest, all pieces count alike.
const LENGTH_SHARE: f64 = 0.2;

/// What a curve pays for the squares of its steps from knot to knot, and of its bends. A curve of
/// categories has no order, so each value is a step from zero.
#[derive(Clone)]
pub(super) struct Smoothing {
    fixed: Banded,
    chosen: Vec<Roughness>,
}

#[derive(Clone)]
struct Roughness {
    matrix: Banded,
    /// A position in [`WEIGHTS`].
    weight: usize,
}

impl Smoothing {
    /// A penalty whose weights [`choose`](Self::choose) sets.
    pub(super) fn free(curve: &Curve) -> Self {
        let kinds = [steps(curve)].into_iter().chain((curve.knots.len() > 2).then(|| bends(curve)));
        let chosen = kinds.zip(FIRST_WEIGHTS).map(|(matrix, weight)| Roughness { matrix, weight });
        Self { fixed: level(curve), chosen: chosen.collect() }
    }

    /// A penalty of this weight on the steps.
    pub(super) fn fixed(curve: &Curve, weight: f64) -> Self {
        Self { fixed: level(curve).plus(weight, &steps(curve)), chosen: Vec::new() }
    }

    pub(super) fn penalty(&self) -> Banded {
        let add = |sum: Banded, one: &Roughness| sum.plus(WEIGHTS[one.weight], &one.matrix);
        self.chosen.iter().fold(self.fixed.clone(), add)
    }

    /// Moves the weights to where the rows are likeliest, if the curve is drawn from the prior that
    /// the penalty `P` stands for. With the rows' Gram matrix `G`, their `products` `b` with what the
    /// other curves leave, and the noise's `variance`, twice the log-likelihood is
    /// `bᵀ (G + P)⁻¹ b / variance - ln |G + P| + ln |P|`.
    pub(super) fn choose(&mut self, gram: &Banded, products: &[f64], variance: f64) {
        let likelihood = |smoothing: &Self| {
            let penalty = smoothing.penalty();
            let posterior = penalty.clone().plus(1.0, gram).factor();
            dot(products, &posterior.solve(products)) / variance - posterior.ln_determinant()
                + penalty.factor().ln_determinant()
        };
        let Some(mut best) = (!self.chosen.is_empty()).then(|| likelihood(self)) else { return };
        for kind in (0..self.chosen.len()).rev() {
            let start = self.chosen[kind].weight;
            let mut climb = |weights: &mut dyn Iterator<Item = usize>| {
                let mut reached = None;
                for weight in weights {
                    self.chosen[kind].weight = weight;
                    match likelihood(self) {
                        found if found > best => (best, reached) = (found, Some(weight)),
                        _ => break,
                    }
                }
                reached
            };
            let reached =
                climb(&mut (start + 1..WEIGHTS.len())).or_else(|| climb(&mut (0..start).rev()));
            self.chosen[kind].weight = reached.unwrap_or(start);
        }
    }
}

fn level(curve: &Curve) -> Banded {
    let ridge = if curve.knots.is_empty() { 0.0 } else { SMALL_RIDGE };
    Banded(vec![[ridge, 0.0, 0.0]; curve.values.len()])
}

/// The lengths of a curve's pieces, which average 1: partly as they are, and partly all alike, so
/// that a long tail neither swings freely nor is held flat.
fn lengths(curve: &Curve) -> Vec<f64> {
    let (knots, mix) = (&curve.knots, LENGTH_SHARE);
    let usual = (knots[knots.len() - 1] - knots[0]) / (knots.len() - 1) as f64;
    knots.windows(2).map(|ends| mix * (ends[1] - ends[0]) / usual + 1.0 - mix).collect()
}

fn steps(curve: &Curve) -> Banded {
    if curve.knots.is_empty() {
        return Banded(vec![[1.0, 0.0, 0.0]; curve.values.len()]);
    }
    let mut matrix = Banded::zeros(curve.values.len());
    for (at, length) in lengths(curve).into_iter().enumerate() {
        matrix.add_square(at, 1.0 / length, [-1.0, 1.0]);
    }
    matrix
}

/// Changes of slope are small beside steps, so they weigh ten times as much.
fn bends(curve: &Curve) -> Banded {
    let mut matrix = Banded::zeros(curve.values.len());
    for (at, pair) in lengths(curve).windows(2).enumerate() {
        let (before, after) = (1.0 / pair[0], 1.0 / pair[1]);
        matrix.add_square(at, 10.0 / pair[0].midpoint(pair[1]), [before, -before - after, after]);
    }
    matrix
}
