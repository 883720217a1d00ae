//! Symmetric linear systems, solved by nalgebra. Matrices are square slices, row after row.
//!
//! Only nalgebra's Cholesky factor and triangular solves are used. They need nothing but the four
//! operations and `sqrt`, which round alike everywhere. Its products of matrices do not: once any
//! crate in a program turns on its `std` feature, they go to matrixmultiply, which fuses
//! multiply-adds where the processor can. Its SVD calls the platform's `hypot`.

use nalgebra::{DMatrix, DVectorViewMut, Dyn};

use super::{Real, ln};

/// The dot product, summed in an order that suits every vector width.
#[inline(always)]
pub fn dot<T: Real>(first: &[T], second: &[T]) -> T {
    const WIDTH: usize = 16;
    let ((first, first_rest), (second, second_rest)) =
        (first.as_chunks::<WIDTH>(), second[..first.len()].as_chunks::<WIDTH>());
    let mut total = T::default();
    if !first.is_empty() {
        let mut sums = [T::default(); WIDTH];
        for (a, b) in first.iter().zip(second) {
            for lane in 0..WIDTH {
                sums[lane] += a[lane] * b[lane];
            }
        }
        for lane in 0..WIDTH / 2 {
            total += sums[lane] + sums[lane + WIDTH / 2];
        }
    }
    for (&a, &b) in first_rest.iter().zip(second_rest) {
        total += a * b;
    }
    total
}

/// The lower-triangular factor of a positive-definite matrix.
#[derive(Clone, Debug)]
pub struct Cholesky(nalgebra::Cholesky<f64, Dyn>);

impl Cholesky {
    /// Factors a matrix, of which only the lower triangle is read: `None` unless it is finite and
    /// positive definite.
    pub fn new(matrix: &[f64], size: usize) -> Option<Self> {
        let factor = Self(DMatrix::from_row_slice(size, size, &matrix[..size * size]).cholesky()?);
        let is_finite = factor.pivots().all(f64::is_finite);
        is_finite.then_some(factor)
    }

    fn pivots(&self) -> impl Iterator<Item = f64> {
        let lower = self.0.l_dirty();
        (0..lower.nrows()).map(|at| lower[(at, at)])
    }

    /// The logarithm of the matrix's determinant.
    pub fn ln_determinant(&self) -> f64 {
        2.0 * self.pivots().map(ln).sum::<f64>()
    }

    /// Multiplies `vector` by the factor's inverse, which whitens it if the matrix is a covariance.
    pub fn whiten(&self, vector: &mut [f64]) {
        self.0.l_dirty().solve_lower_triangular_unchecked_mut(&mut DVectorViewMut::from(vector));
    }

    /// The factor's inverse: its lower triangle, row after row.
    pub fn whitener(&self) -> Vec<f64> {
        let lower = self.0.l_dirty();
        let size = lower.nrows();
        let mut inverse = DMatrix::identity(size, size);
        lower.solve_lower_triangular_unchecked_mut(&mut inverse);
        let mut triangle = Vec::with_capacity(size * (size + 1) / 2);
        for row in 0..size {
            triangle.extend((0..=row).map(|column| inverse[(row, column)]));
        }
        triangle
    }

    /// Multiplies `vector` by the matrix's inverse.
    pub fn solve(&self, vector: &mut [f64]) {
        self.0.solve_mut(&mut DVectorViewMut::from(vector));
    }
}

/// The least-squares coefficients from the normal equations: the inputs' whole Gram matrix, and
/// their products with the target. Collinear inputs get the solution of least norm, and inputs that
/// are all zero get zeros. The inputs should be on similar scales.
pub fn least_squares(gram: &[f64], products: &[f64]) -> Vec<f64> {
    const RIDGE: f64 = 1e-10;
    const REFINEMENTS: usize = 3;
    let size = products.len();
    let largest = gram.iter().step_by(size + 1).copied().fold(0.0, f64::max);
    let mut ridged = gram.to_vec();
    ridged.iter_mut().step_by(size + 1).for_each(|entry| *entry += RIDGE * largest);
    let mut coefficients = vec![0.0; size];
    let Some(factor) = Cholesky::new(&ridged, size) else { return coefficients };
    // Solving again for what is left over removes the ridge's bias, but not its choice of norm.
    for _ in 0..REFINEMENTS {
        let left_over = |at: usize| products[at] - dot(&coefficients, &gram[at * size..]);
        let mut step: Vec<f64> = (0..size).map(left_over).collect();
        factor.solve(&mut step);
        coefficients.iter_mut().zip(step).for_each(|(coefficient, step)| *coefficient += step);
    }
    coefficients
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_factor_solves_its_system() {
        let size = 40;
        let entry = |at: usize| 1.0 / (1 + (at / size).abs_diff(at % size)) as f64;
        let matrix: Vec<f64> = (0..size * size).map(entry).collect();
        let truth: Vec<f64> = (0..size).map(|at| at as f64).collect();
        let mut solved: Vec<f64> = matrix.chunks(size).map(|row| dot(row, &truth)).collect();
        Cholesky::new(&matrix, size).unwrap().solve(&mut solved);
        assert!(solved.iter().zip(truth).all(|(solved, truth)| (solved - truth).abs() < 1e-10));
        for corner in [1.0, 4.0, f64::NAN, f64::INFINITY] {
            assert!(Cholesky::new(&[1.0, 2.0, 2.0, corner], 2).is_none(), "{corner}");
        }
    }

    #[test]
    fn a_factor_matches_a_hand_calculation() {
        // The factor's rows are (2, 0) and (1, 4).
        let factor = Cholesky::new(&[4.0, f64::NAN, 2.0, 17.0], 2).unwrap();
        let mut vector = [2.0, 9.0];
        factor.whiten(&mut vector);
        assert_eq!((vector, factor.whitener()), ([1.0, 2.0], vec![0.5, -0.125, 0.25]));
        assert!((factor.ln_determinant() - ln(64.0)).abs() < 1e-14);
    }

    #[test]
    fn duplicated_inputs_share_their_coefficient() {
        let coefficients = least_squares(&[2.0; 4], &[6.0; 2]);
        assert!(coefficients.iter().all(|coefficient| (coefficient - 1.5).abs() < 1e-4));
    }
}
