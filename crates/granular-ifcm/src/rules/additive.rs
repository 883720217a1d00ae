//! The global part: penalised least squares for all the curves at once.

use core_data::Table;
use core_data::internal::numeric::dot;
use rayon::prelude::*;

use super::curve::{Curve, split};

const MAX_STEPS: usize = 25;
/// The search ends once a step removes less than this share of the squared error that is left.
const MIN_GAIN: f64 = 3e-4;

/// What a curve pays for the squares of its steps from knot to knot, and of its values.
#[derive(Clone, Copy)]
pub(super) struct Penalty {
    pub(super) steps: f64,
    pub(super) values: f64,
}

/// A row's place on one curve: between a value and the next, in the list of all curves' values.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    at: u32,
    fraction: f32,
}

impl Place {
    /// The place at a `position` along the curve whose values begin at `start`.
    #[inline(always)]
    pub(super) fn new(start: usize, position: f32) -> Self {
        let (at, fraction) = split(position);
        Self { at: (start + at) as u32, fraction }
    }
}

/// The sum of the curves at a row's places.
#[inline(always)]
pub(super) fn read(places: &[Place], values: &[f32]) -> f32 {
    let mut sum = 0.0;
    for &Place { at, fraction } in places {
        let pair = &values[at as usize..at as usize + 2];
        sum += pair[0] + fraction * (pair[1] - pair[0]);
    }
    sum
}

/// Shares an amount among the values at a row's places: the transpose of [`read`].
#[inline(always)]
pub(super) fn spread(places: &[Place], amount: f32, sums: &mut [f32]) {
    for &Place { at, fraction } in places {
        let pair = &mut sums[at as usize..at as usize + 2];
        pair[0] += amount - fraction * amount;
        pair[1] += fraction * amount;
    }
}

/// Every row's places on some curves.
pub(super) struct Design {
    places: Vec<Place>,
    rows: usize,
    /// Where each curve's values start, and where the last one's end.
    starts: Vec<usize>,
}

impl Design {
    pub(super) fn new(inputs: &Table, curves: &[Curve]) -> Self {
        const ROWS_AT_ONCE: usize = 256;
        let (rows, width) = (inputs.row_count(), curves.len());
        let mut starts = vec![0];
        curves.iter().for_each(|curve| starts.push(starts[starts.len() - 1] + curve.values.len()));
        let mut places = vec![Place::default(); rows * width];
        places.par_chunks_mut(ROWS_AT_ONCE * width.max(1)).enumerate().for_each(
            |(chunk, places)| {
                for (index, (curve, start)) in curves.iter().zip(&starts).enumerate() {
                    let column = &inputs.columns()[curve.column];
                    for (places, row) in places.chunks_exact_mut(width).zip(chunk * ROWS_AT_ONCE..)
                    {
                        places[index] = Place::new(*start, curve.position(column.encoded(row)));
                    }
                }
            },
        );
        Self { places, rows, starts }
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> &[Place] {
        let width = self.starts.len() - 1;
        &self.places[row * width..][..width]
    }

    /// How many values the first `curves` curves have, and one spare for the last place to reach.
    pub(super) fn size(&self, curves: usize) -> usize {
        self.starts[curves] + 1
    }

    /// The values with the least penalised squared error, by conjugate gradients. A step costs one
    /// pass over the rows, however many knots and categories there are.
    pub(super) fn solve(&self, targets: &[f32], penalties: &[Penalty]) -> Vec<f32> {
        let size = self.size(penalties.len());
        let penalty = self.penalty_matrix(penalties);
        let mut own = penalty.clone();
        for &Place { at, fraction } in &self.places {
            let (at, fraction) = (at as usize, f64::from(fraction));
            own.diagonal[at] += (1.0 - fraction) * (1.0 - fraction);
            own.diagonal[at + 1] += fraction * fraction;
            own.beside[at] += fraction * (1.0 - fraction);
        }
        let mut error: f64 = targets.iter().map(|&target| f64::from(target * target)).sum();
        let mut downhill = self.transposed(size, |row| targets[row]);
        let (mut values, mut direction, mut previous) = (vec![0.0; size], vec![0.0; size], 1.0);
        for _ in 0..MAX_STEPS {
            // Each curve's own exact solution, as if the others stood still, guides the step.
            let guide = own.solve(&downhill);
            let promise = dot(&downhill, &guide);
            direction.iter_mut().zip(guide).for_each(|(d, g)| *d = g + promise / previous * *d);
            previous = promise;
            let single: Vec<f32> = direction.iter().map(|&part| part as f32).collect();
            let mut change = self.transposed(size, |row| read(self.row(row), &single));
            penalty.add_product(&direction, &mut change);
            let step = promise / dot(&direction, &change);
            if !(step > 0.0 && step.is_finite()) {
                break;
            }
            values.iter_mut().zip(&direction).for_each(|(value, part)| *value += step * part);
            downhill.iter_mut().zip(change).for_each(|(slope, part)| *slope -= step * part);
            error -= step * promise;
            if step * promise < MIN_GAIN * error {
                break;
            }
        }
        values.into_iter().map(|value| value as f32).collect()
    }

    /// The sums of an amount for each row, shared among the values at its places.
    fn transposed(&self, size: usize, amount: impl Fn(usize) -> f32 + Sync) -> Vec<f64> {
        let chunk = size.max(4096);
        let part = |index: usize| {
            let mut sums = vec![0.0; size];
            for row in index * chunk..self.rows.min((index + 1) * chunk) {
                spread(self.row(row), amount(row), &mut sums);
            }
            sums
        };
        let parts: Vec<_> = (0..self.rows.div_ceil(chunk)).into_par_iter().map(part).collect();
        (0..size).map(|at| parts.iter().map(|part| f64::from(part[at])).sum()).collect()
    }

    fn penalty_matrix(&self, penalties: &[Penalty]) -> Tridiagonal {
        let size = self.size(penalties.len());
        let mut matrix = Tridiagonal { diagonal: vec![0.0; size], beside: vec![0.0; size] };
        matrix.diagonal[size - 1] = 1.0;
        for (penalty, ends) in penalties.iter().zip(self.starts.windows(2)) {
            matrix.diagonal[ends[0]..ends[1]].fill(penalty.values);
            for at in ends[0]..ends[1] - 1 {
                matrix.diagonal[at] += penalty.steps;
                matrix.diagonal[at + 1] += penalty.steps;
                matrix.beside[at] -= penalty.steps;
            }
        }
        matrix
    }

    /// Gives the curves their values, each shifted to a mean of zero over the rows, and returns the
    /// sum of the shifts. A category that no row has stays at zero, the mean.
    pub(super) fn assign(&self, values: &[f32], curves: &mut [Curve]) -> f64 {
        let counts = self.transposed(values.len(), |_| 1.0);
        let shifts = curves.iter_mut().zip(&self.starts).map(|(curve, &start)| {
            let own = || values[start..].iter().zip(&counts[start..]);
            let total: f64 = own().take(curve.values.len()).map(|(&v, n)| f64::from(v) * n).sum();
            let mean = (total / self.rows as f64) as f32;
            for (value, (solved, &count)) in curve.values.iter_mut().zip(own()) {
                *value = if count > 0.0 || !curve.knots.is_empty() { solved - mean } else { 0.0 };
            }
            f64::from(mean)
        });
        shifts.sum()
    }
}

/// A symmetric, positive-definite matrix with entries only on and beside its diagonal.
#[derive(Clone)]
struct Tridiagonal {
    diagonal: Vec<f64>,
    beside: Vec<f64>,
}

impl Tridiagonal {
    fn add_product(&self, vector: &[f64], sums: &mut [f64]) {
        for at in 0..vector.len() {
            sums[at] += self.diagonal[at] * vector[at];
            if at > 0 {
                sums[at] += self.beside[at - 1] * vector[at - 1];
                sums[at - 1] += self.beside[at - 1] * vector[at];
            }
        }
    }

    fn solve(&self, vector: &[f64]) -> Vec<f64> {
        let (mut pivots, mut solved) = (self.diagonal.clone(), vector.to_vec());
        for at in 1..solved.len() {
            let factor = self.beside[at - 1] / pivots[at - 1];
            pivots[at] -= factor * self.beside[at - 1];
            solved[at] -= factor * solved[at - 1];
        }
        let mut next = 0.0;
        for at in (0..solved.len()).rev() {
            next = (solved[at] - self.beside[at] * next) / pivots[at];
            solved[at] = next;
        }
        solved
    }
}

#[cfg(test)]
mod tests {
    use core_data::Column;
    use core_data::internal::numeric::Cholesky;
    use core_data::internal::numeric::random::seeded;
    use rand::RngExt;

    use super::*;

    #[test]
    fn conjugate_gradients_reach_the_solution_of_the_normal_equations() {
        let (rows, mut random) = (300, seeded(5));
        let first: Vec<f64> = (0..rows).map(|_| random.random()).collect();
        // Columns that go together keep one curve's own solution from being the answer.
        let second: Vec<f64> =
            first.iter().map(|x| 0.6 * x + 0.4 * random.random::<f64>()).collect();
        let codes: Vec<u32> =
            first.iter().map(|x| (2.0 * x + random.random::<f64>()) as u32).collect();
        let target =
            |row: usize| (6.0 * first[row]).sin() - 2.0 * second[row] + f64::from(codes[row] == 1);
        let targets: Vec<f32> = (0..rows).map(|row| target(row) as f32).collect();
        let kinds = Column::coded("kind", ["a", "b", "c"], codes).unwrap();
        let numbers = |column| Curve::of_numbers(column, vec![0.0, 0.2, 0.5, 0.7, 1.0], 0.5);
        let curves = [numbers(0), numbers(1), Curve::of_categories(2, &kinds)];
        let columns = [Column::numbers("first", first), Column::numbers("second", second), kinds];
        let design = Design::new(&Table::new(columns).unwrap(), &curves);
        let smooth = Penalty { steps: 2.0, values: 0.01 };
        let penalties = [smooth, smooth, Penalty { steps: 0.0, values: 3.0 }];

        // Each row, and each term of the penalty, is one weighted equation in the 15 values.
        let size = design.size(3);
        let unit = |at: usize| (0..size).map(|other| f32::from(other == at)).collect::<Vec<_>>();
        let mut equations: Vec<(f64, Vec<f32>, f32)> = Vec::new();
        for (row, &target) in targets.iter().enumerate() {
            equations.push((
                1.0,
                (0..size).map(|at| read(design.row(row), &unit(at))).collect(),
                target,
            ));
        }
        for at in 0..size {
            let penalty = penalties[(at / 5).min(2)];
            equations.push((penalty.values, unit(at), 0.0));
            if at % 5 > 0 {
                let mut step = unit(at);
                step[at - 1] = -1.0;
                equations.push((penalty.steps, step, 0.0));
            }
        }
        let (mut gram, mut exact) = (vec![0.0; size * size], vec![0.0; size]);
        for (weight, terms, target) in &equations {
            for (at, cell) in gram.iter_mut().enumerate() {
                *cell += weight * f64::from(terms[at / size] * terms[at % size]);
            }
            exact
                .iter_mut()
                .zip(terms)
                .for_each(|(sum, term)| *sum += weight * f64::from(term * target));
        }
        Cholesky::new(&gram, size).unwrap().solve(&mut exact);

        let cost = |values: &[f32]| -> f64 {
            let error = |terms: &[f32], target: f32| f64::from(dot(terms, values) - target);
            equations
                .iter()
                .map(|(weight, terms, target)| weight * error(terms, *target).powi(2))
                .sum()
        };
        let least = cost(&exact.iter().map(|&value| value as f32).collect::<Vec<_>>());
        let found = cost(&design.solve(&targets, &penalties));
        assert!((0.9999..1.005).contains(&(found / least)), "{found} against {least}");
    }
}
