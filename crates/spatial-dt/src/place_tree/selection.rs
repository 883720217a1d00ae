//! Ridge regression on a few of many columns, chosen one at a time.

use core_data::internal::numeric::fearless_simd::{Simd, SimdBase, f32x16};
use core_data::internal::numeric::{Cholesky, argmin, vectorised};
use rayon::prelude::*;

const PRODUCTS_PER_TASK: usize = 1 << 18;

/// Centred columns, and those of their products that were needed so far.
#[derive(Default)]
pub(super) struct Selection {
    pub(super) columns: Vec<Vec<f32>>,
    /// Each column's sum of squares, with its penalty.
    diagonal: Vec<f64>,
    /// The rows of the Gram matrix; filled when they are needed.
    gram: Vec<Vec<f64>>,
}

/// A chosen column, and its coefficient.
#[derive(Clone, Copy)]
pub(super) struct Chosen {
    pub(super) column: usize,
    pub(super) weight: f64,
}

impl Selection {
    /// `penalised` is given a column's position and its sum of squares.
    pub(super) fn new(columns: Vec<Vec<f32>>, penalised: impl Fn(usize, f64) -> f64) -> Self {
        let squares = columns.iter().map(|column| dot(column, column));
        let diagonal = squares.enumerate().map(|(at, sum)| penalised(at, sum.into())).collect();
        Self { gram: vec![Vec::new(); columns.len()], columns, diagonal }
    }

    /// Forward selection for a centred target: up to `most` columns, each of which explains its
    /// `hurdle`, in rows' worth of what is left.
    pub(super) fn fit(
        &mut self,
        target: &[f32],
        most: usize,
        hurdle: impl Fn(usize) -> f64,
    ) -> Vec<Chosen> {
        let (rows, mut residual) = (target.len() as f64, f64::from(dot(target, target)));
        let least_residual = 1e-6 * residual;
        // What is left of each column's product and square, once the chosen ones are taken out.
        let (mut left, mut squares) = (products(&self.columns, target), self.diagonal.clone());
        let (mut chosen, mut factor) = (Vec::<Chosen>::new(), Vec::<Vec<f64>>::new());
        while chosen.len() < most {
            let row_worth = residual.max(least_residual) / rows;
            let open = (0..left.len()).filter(|&at| squares[at] > 1e-12 * rows);
            let improvements = open.map(|at| (at, left[at] * left[at] / squares[at]));
            let worthy =
                improvements.filter(|&(at, improvement)| improvement > hurdle(at) * row_worth);
            let best = worthy.reduce(|best, next| if next.1 > best.1 { next } else { best });
            let Some((next, improvement)) = best else { break };
            residual -= improvement;
            chosen.push(Chosen { column: next, weight: left[next] / squares[next] });
            if chosen.len() == most {
                break;
            }
            self.fill_gram(next);
            let (pivot, taken, mut row) =
                (squares[next].sqrt(), left[next], self.gram[next].clone());
            for earlier in &factor {
                row.iter_mut().zip(earlier).for_each(|(entry, own)| *entry -= own * earlier[next]);
            }
            for ((left, square), entry) in left.iter_mut().zip(&mut squares).zip(&mut row) {
                *entry /= pivot;
                *left -= *entry * taken / pivot;
                *square -= *entry * *entry;
            }
            (row[next], squares[next]) = (pivot, 0.0);
            factor.push(row);
        }
        // Each weight was found before the later columns took their parts.
        for (at, row) in factor.iter().enumerate().rev() {
            let later: f64 = chosen[at + 1..].iter().map(|one| row[one.column] * one.weight).sum();
            chosen[at].weight -= later / row[chosen[at].column];
        }
        chosen
    }

    /// Backward elimination: drops the chosen columns that later ones have made needless.
    pub(super) fn drop_needless(
        &mut self,
        target: &[f32],
        chosen: &mut Vec<Chosen>,
        hurdle: impl Fn(usize) -> f64,
    ) {
        chosen.iter().for_each(|one| self.fill_gram(one.column));
        let entry = |a: usize, b: usize| if a == b { self.diagonal[a] } else { self.gram[a][b] };
        let gram = chosen.iter().flat_map(|a| chosen.iter().map(|b| entry(a.column, b.column)));
        let Some(factor) = Cholesky::new(&Vec::from_iter(gram), chosen.len()) else { return };
        let unit =
            |at: usize| Vec::from_iter((0..chosen.len()).map(|other| f64::from(other == at)));
        let mut inverse: Vec<Vec<f64>> = (0..chosen.len()).map(unit).collect();
        inverse.iter_mut().for_each(|row| factor.solve(row));
        let explained =
            chosen.iter().map(|one| one.weight * f64::from(dot(&self.columns[one.column], target)));
        let row_worth =
            (f64::from(dot(target, target)) - explained.sum::<f64>()) / target.len() as f64;
        loop {
            let worth = |(at, one): (usize, &Chosen)| {
                one.weight * one.weight / inverse[at][at] / hurdle(one.column)
            };
            let worths: Vec<f64> = chosen.iter().enumerate().map(worth).collect();
            let least = argmin(&worths);
            if !worths.get(least).is_some_and(|&worth| worth < row_worth) {
                return;
            }
            let (dropped, mut pivots) = (chosen.remove(least), inverse.remove(least));
            let pivot = pivots.remove(least);
            for (one, row) in chosen.iter_mut().zip(&mut inverse) {
                let share = row.remove(least) / pivot;
                one.weight -= share * dropped.weight;
                row.iter_mut().zip(&pivots).for_each(|(entry, own)| *entry -= share * own);
            }
        }
    }

    fn fill_gram(&mut self, column: usize) {
        if !self.gram[column].is_empty() {
            return;
        }
        let own = &self.columns[column];
        let entry = |(other, known): (&Vec<f32>, &Vec<f64>)| {
            known.get(column).copied().unwrap_or_else(|| dot(other, own).into())
        };
        let per_task = PRODUCTS_PER_TASK / own.len().max(1) + 1;
        let others = self.columns.par_iter().zip(&self.gram);
        self.gram[column] = others.with_min_len(per_task).map(entry).collect();
    }
}

fn products(columns: &[Vec<f32>], other: &[f32]) -> Vec<f64> {
    columns.iter().map(|column| dot(column, other).into()).collect()
}

/// The dot product of two long columns. Four vectors of sums keep the adders busy.
pub(super) fn dot(first: &[f32], second: &[f32]) -> f32 {
    #[inline(always)]
    fn kernel<S: Simd>(simd: S, first: &[f32], second: &[f32]) -> f32 {
        let ((first, first_rest), (second, second_rest)) =
            (first.as_chunks::<16>(), second.as_chunks::<16>());
        let mut sums = [f32x16::splat(simd, 0.0); 4];
        for (a, b) in first.iter().zip(second) {
            let product = f32x16::load_array_ref(simd, a) * f32x16::load_array_ref(simd, b);
            sums = [sums[1], sums[2], sums[3], sums[0] + product];
        }
        let lanes: f32 = ((sums[0] + sums[1]) + (sums[2] + sums[3])).iter().sum();
        first_rest.iter().zip(second_rest).fold(lanes, |sum, (a, b)| sum + a * b)
    }
    vectorised!(simd => kernel(simd, first, second))
}

/// Subtracts the mean, and gives it.
pub(super) fn centre(values: &mut [f32]) -> f32 {
    let (runs, rest) = values.as_chunks::<16>();
    let sums = runs
        .iter()
        .fold([0.0; 16], |sums: [f32; 16], run| std::array::from_fn(|lane| sums[lane] + run[lane]));
    let mean = sums.iter().chain(rest).sum::<f32>() / values.len() as f32;
    values.iter_mut().for_each(|value| *value -= mean);
    mean
}
