//! Symmetric linear systems. Matrices are square slices, row after row.

use super::{Real, ln, vectorised};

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
#[derive(Clone, Debug, PartialEq)]
pub struct Cholesky {
    lower: Vec<f64>,
    size: usize,
}

impl Cholesky {
    /// Factors a matrix, of which only the lower triangle is read: `None` unless it is finite and
    /// positive definite.
    pub fn new(matrix: &[f64], size: usize) -> Option<Self> {
        let mut lower = vec![0.0; size * size];
        vectorised!(factor(matrix, size, &mut lower)).then_some(Self { lower, size })
    }

    /// The factor, with zeros above the diagonal.
    #[inline]
    pub fn lower(&self) -> &[f64] {
        &self.lower
    }

    /// The logarithm of the matrix's determinant.
    pub fn ln_determinant(&self) -> f64 {
        2.0 * self.lower.iter().step_by(self.size + 1).map(|&pivot| ln(pivot)).sum::<f64>()
    }

    /// Multiplies `vector` by the factor's inverse, which whitens it if the matrix is a covariance.
    #[inline]
    pub fn whiten(&self, vector: &mut [f64]) {
        for at in 0..self.size {
            let row = &self.lower[at * self.size..][..=at];
            vector[at] = (vector[at] - dot(&row[..at], vector)) / row[at];
        }
    }

    /// Multiplies `vector` by the matrix's inverse.
    pub fn solve(&self, vector: &mut [f64]) {
        self.whiten(vector);
        for at in (0..self.size).rev() {
            let row = &self.lower[at * self.size..][..=at];
            vector[at] /= row[at];
            let solved = vector[at];
            vector[..at].iter_mut().zip(row).for_each(|(value, entry)| *value -= entry * solved);
        }
    }
}

#[inline(always)]
fn factor(matrix: &[f64], size: usize, lower: &mut [f64]) -> bool {
    for at in 0..size {
        let (above, row) = lower.split_at_mut(at * size);
        for (column, earlier) in above.chunks_exact(size).enumerate() {
            row[column] =
                (matrix[at * size + column] - dot(&row[..column], earlier)) / earlier[column];
        }
        let pivot = matrix[at * size + at] - dot(&row[..at], row);
        if !(pivot > 0.0 && pivot.is_finite()) {
            return false;
        }
        row[at] = pivot.sqrt();
    }
    true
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
        assert_eq!(Cholesky::new(&[1.0, 2.0, 2.0, 1.0], 2), None);
    }

    #[test]
    fn duplicated_inputs_share_their_coefficient() {
        let coefficients = least_squares(&[2.0; 4], &[6.0; 2]);
        assert!(coefficients.iter().all(|coefficient| (coefficient - 1.5).abs() < 1e-4));
    }
}
