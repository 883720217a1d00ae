//! Symmetric matrices whose entries lie at most two places from the diagonal. Neighbouring values of
//! a curve give such matrices, and they factor in linear time.

use core_data::internal::numeric::ln;

/// Each row's entries from the diagonal rightwards.
#[derive(Clone, Default)]
pub(super) struct Banded(pub(super) Vec<[f64; 3]>);

/// `L D Lᵀ`. Each row holds `1 / D`, and then the two entries of `L` below its unit diagonal.
pub(super) struct Factor(Vec<[f64; 3]>);

impl Banded {
    pub(super) fn zeros(size: usize) -> Self {
        Self(vec![[0.0; 3]; size])
    }

    /// Adds the matrix of `weight · (Σ terms[i] · value[at + i])²`.
    #[inline(always)]
    pub(super) fn add_square<const N: usize>(&mut self, at: usize, weight: f64, terms: [f64; N]) {
        for (first, row) in self.0[at..at + N].iter_mut().enumerate() {
            for second in first..N {
                row[second - first] += weight * terms[first] * terms[second];
            }
        }
    }

    /// This matrix plus `times` another.
    pub(super) fn plus(mut self, times: f64, other: &Self) -> Self {
        for (own, other) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *own += times * other;
        }
        self
    }

    /// Adds `times` the matrix's product with a vector to `sums`.
    pub(super) fn add_product(&self, times: f64, vector: &[f64], sums: &mut [f64]) {
        for (at, row) in self.0.iter().enumerate() {
            sums[at] += times * row[0] * vector[at];
            for other in at + 1..vector.len().min(at + 3) {
                sums[at] += times * row[other - at] * vector[other];
                sums[other] += times * row[other - at] * vector[at];
            }
        }
    }

    /// The matrix must be positive definite.
    pub(super) fn factor(mut self) -> Factor {
        // What the rows above take from this row and the next.
        let (mut from_pivot, mut from_next, mut from_next_pivot) = (0.0, 0.0, 0.0);
        for row in &mut self.0 {
            let (inverse, next, second) = (1.0 / (row[0] - from_pivot), row[1] - from_next, row[2]);
            *row = [inverse, next * inverse, second * inverse];
            from_pivot = from_next_pivot + next * row[1];
            (from_next, from_next_pivot) = (next * row[2], second * row[2]);
        }
        Factor(self.0)
    }
}

impl Factor {
    pub(super) fn ln_determinant(&self) -> f64 {
        // One logarithm serves several pivots, whose product stays far from overflow.
        let products = self.0.chunks(12).map(|rows| rows.iter().map(|row| row[0]).product());
        -products.map(ln).sum::<f64>()
    }

    /// The inverse matrix's product with a vector.
    pub(super) fn solve(&self, vector: &[f64]) -> Vec<f64> {
        let mut solved = vector.to_vec();
        let (mut from_this, mut from_next) = (0.0, 0.0);
        for (value, row) in solved.iter_mut().zip(&self.0) {
            *value -= from_this;
            (from_this, from_next) = (from_next + row[1] * *value, row[2] * *value);
        }
        let (mut next, mut second) = (0.0, 0.0);
        for (value, row) in solved.iter_mut().zip(&self.0).rev() {
            *value = *value * row[0] - row[2] * second - row[1] * next;
            (next, second) = (*value, next);
        }
        solved
    }
}

#[cfg(test)]
mod tests {
    use core_data::internal::numeric::Cholesky;

    use super::*;

    #[test]
    fn a_factor_matches_the_dense_one() {
        let size = 15;
        let mut matrix = Banded(vec![[0.5, 0.0, 0.0]; size]);
        (0..size - 2).for_each(|at| matrix.add_square(at, 1.0 + at as f64, [1.0, -2.5, 1.5]));
        let mut dense = vec![0.0; size * size];
        for (at, line) in dense.chunks_mut(size).enumerate() {
            matrix.add_product(
                1.0,
                &(0..size).map(|other| f64::from(other == at)).collect::<Vec<_>>(),
                line,
            );
        }
        let (factor, oracle) = (matrix.factor(), Cholesky::new(&dense, size).unwrap());
        let mut vector: Vec<f64> = (0..size).map(|at| (at * at % 7) as f64).collect();
        let found = factor.solve(&vector);
        oracle.solve(&mut vector);
        assert!(found.iter().zip(vector).all(|(found, expected)| (found - expected).abs() < 1e-10));
        assert!((factor.ln_determinant() - oracle.ln_determinant()).abs() < 1e-10);
    }
}
