//! The linear map from the curves' coefficients to the scores of a sample of cases.
//!
//! A number's curve is a sum of a straight line and a ramp between each pair of knots, so that a
//! penalty on the coefficients makes it smooth. A category's coefficients are its values.

use std::ops::Range;

use core_data::internal::numeric::Cholesky;
use core_data::scaling::Summary;

use super::folds::Folds;
use super::pieces::{FIRST, GAP, Pieces, Spot};

/// The value of a gap or a category, for a coefficient of 1. A ramp's is 1.
const JUMP: f32 = 2.0;

/// One column's curve, within the coefficients or the values of one output. The first of all is
/// the constant.
pub(super) struct Term {
    pub(super) points: Range<usize>,
    /// How many cases lie at each point.
    pub(super) counts: Vec<f32>,
    values: Matrix,
}

/// A square matrix: row after row, or its diagonal alone.
pub(super) enum Matrix {
    Dense(Vec<f32>),
    Diagonal(Vec<f32>),
}

impl Matrix {
    #[inline(always)]
    pub(super) fn apply(&self, is_transposed: bool, vector: &[Folds], product: &mut [Folds]) {
        let size = vector.len();
        let (down, across) = if is_transposed { (1, size) } else { (size, 1) };
        for (row, product) in product.iter_mut().enumerate() {
            *product = match self {
                Self::Diagonal(entries) => vector[row] * entries[row],
                Self::Dense(entries) => {
                    let mut sum = Folds::ZERO;
                    for (column, &value) in vector.iter().enumerate() {
                        sum += value * entries[row * down + column * across];
                    }
                    sum
                }
            };
        }
    }
}

/// The loss's second derivatives in the values of a point and of the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Curvature {
    own: f32,
    both: f32,
    next: f32,
}

impl Term {
    fn new(first: usize, pieces: &Pieces, cells: &[f64], spots: &[Spot]) -> Self {
        let size = pieces.points();
        let mut counts = vec![0.0; size];
        for spot in spots {
            counts[spot.point as usize] += 1.0 - spot.share;
            counts[spot.point as usize + 1] += spot.share;
        }
        let values = match pieces {
            Pieces::Categories(_) => Matrix::Diagonal(vec![JUMP; size]),
            Pieces::Knots(knots) => Matrix::Dense(ramps(knots, cells, &counts)),
        };
        Self { points: first..first + size, counts, values }
    }

    /// The inverse of the penalised loss's second derivatives in this curve's coefficients.
    pub(super) fn inverse(&self, curvatures: &[Curvature], penalty: f32) -> Matrix {
        /// Keeps rounding from making the matrix singular.
        const MARGIN: f64 = 1.0001;
        let (size, curvatures) = (self.points.len(), &curvatures[self.points.clone()]);
        let Matrix::Dense(values) = &self.values else {
            let inverse = |at: &Curvature| 1.0 / (JUMP * JUMP * at.own + penalty);
            return Matrix::Diagonal(curvatures.iter().map(inverse).collect());
        };
        let mut matrix = vec![0.0; size * size];
        for (at, pair) in curvatures.iter().zip(values.windows(2 * size).step_by(size)) {
            let (own, next) = pair.split_at(size);
            for (row, entries) in matrix.chunks_mut(size).enumerate() {
                let with_own = at.own * own[row] + at.both * next[row];
                let with_next = at.both * own[row] + at.next * next[row];
                for (entry, (own, next)) in entries.iter_mut().zip(own.iter().zip(next)) {
                    *entry += f64::from(with_own * own + with_next * next);
                }
            }
        }
        matrix
            .iter_mut()
            .step_by(size + 1)
            .for_each(|own| *own = MARGIN * *own + f64::from(penalty));
        let Some(factor) = Cholesky::new(&matrix, size) else {
            return Matrix::Diagonal(vec![0.0; size]);
        };
        for (row, entries) in matrix.chunks_mut(size).enumerate() {
            entries.fill(0.0);
            entries[row] = 1.0;
            factor.solve(entries);
        }
        Matrix::Dense(matrix.into_iter().map(|entry| entry as f32).collect())
    }
}

/// The value at each point (down) of each coefficient (across). The line and the ramps have mean 0.
fn ramps(knots: &[f64], cells: &[f64], counts: &[f32]) -> Vec<f32> {
    let (size, counts) = (counts.len(), &counts[FIRST..]);
    let scale = Summary::of(cells).standard_scale();
    let mut values = vec![0.0; size * size];
    values[GAP * size + GAP] = JUMP;
    for coefficient in 0..knots.len() {
        let value = |knot: usize| match coefficient {
            0 => (knots[knot] / scale.spread - scale.offset / scale.spread) as f32,
            ramp => f32::from(knot >= ramp),
        };
        let total: f32 = (0..knots.len()).map(|knot| value(knot) * counts[knot]).sum();
        let mean = total / counts.iter().sum::<f32>();
        for knot in 0..knots.len() {
            values[(FIRST + knot) * size + FIRST + coefficient] = value(knot) - mean;
        }
    }
    values
}

/// Where each case of the sample lies on each curve.
pub(super) struct Design {
    pub(super) terms: Vec<Term>,
    /// Case by case. Points count from the start of an output's values.
    spots: Vec<Spot>,
}

impl Design {
    /// From one or more columns, each with its cells.
    pub(super) fn new(columns: &[(Pieces, Vec<f64>)]) -> Self {
        let (mut terms, mut first) = (Vec::new(), 1);
        let mut spots = vec![Spot::default(); columns.len() * columns[0].1.len()];
        for (at, (pieces, cells)) in columns.iter().enumerate() {
            let own: Vec<Spot> = cells.iter().map(|&cell| pieces.spot(cell)).collect();
            for (spot, own) in spots[at..].iter_mut().step_by(columns.len()).zip(&own) {
                *spot = Spot { point: first as u32 + own.point, ..*own };
            }
            terms.push(Term::new(first, pieces, cells, &own));
            first += pieces.points();
        }
        Self { terms, spots }
    }

    /// How many coefficients one output has.
    pub(super) fn size(&self) -> usize {
        self.terms.last().map_or(1, |term| term.points.end)
    }

    #[inline(always)]
    fn convert(&self, is_transposed: bool, vector: &[Folds], product: &mut [Folds]) {
        product[0] = vector[0];
        for Term { points, values, .. } in &self.terms {
            values.apply(is_transposed, &vector[points.clone()], &mut product[points.clone()]);
        }
    }

    /// The curves' values at their points.
    #[inline(always)]
    pub(super) fn values(&self, coefficients: &[Folds]) -> Vec<Folds> {
        let mut values = vec![Folds::ZERO; coefficients.len()];
        self.convert(false, coefficients, &mut values);
        values
    }

    /// Writes each case's score.
    #[inline(always)]
    pub(super) fn score(&self, coefficients: &[Folds], scores: &mut [Folds]) {
        let values = self.values(coefficients);
        for (spots, score) in self.spots.chunks_exact(self.terms.len()).zip(scores) {
            let (mut own, mut next) = (values[0], Folds::ZERO);
            for spot in spots {
                let pair = &values[spot.point as usize..][..2];
                own += pair[0] * (1.0 - spot.share);
                next += pair[1] * spot.share;
            }
            *score = own + next;
        }
    }

    /// The transpose of [`score`](Self::score): from slopes by case to slopes by coefficient.
    #[inline(always)]
    pub(super) fn gather(&self, by_case: impl Fn(usize) -> Folds, by_coefficient: &mut [Folds]) {
        let mut by_point = vec![Folds::ZERO; self.size()];
        for (case, spots) in self.spots.chunks_exact(self.terms.len()).enumerate() {
            let slope = by_case(case);
            by_point[0] += slope;
            for spot in spots {
                let pair = &mut by_point[spot.point as usize..][..2];
                pair[0] += slope * (1.0 - spot.share);
                pair[1] += slope * spot.share;
            }
        }
        self.convert(true, &by_point, by_coefficient);
    }

    /// From second derivatives by case to those by point.
    pub(super) fn curvatures(&self, by_case: &[f32]) -> Vec<Curvature> {
        let mut by_point = vec![Curvature::default(); self.size()];
        for (spots, curvature) in self.spots.chunks_exact(self.terms.len()).zip(by_case) {
            for &Spot { point, share } in spots {
                let Curvature { own, both, next } = &mut by_point[point as usize];
                *own += curvature * (1.0 - share) * (1.0 - share);
                *both += curvature * share * (1.0 - share);
                *next += curvature * share * share;
            }
        }
        by_point
    }
}
