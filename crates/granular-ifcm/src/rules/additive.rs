//! The global part: penalised least squares for all the curves at once.

use std::ops::Range;

use core_data::Table;
use core_data::internal::numeric::dot;
use rayon::prelude::*;

use super::banded::Banded;
use super::curve::{Curve, split};

/// The search ends once a step removes less than this share of the squared error that is left.
const MIN_GAIN: f64 = 5e-4;
const MAX_STEPS: usize = 10;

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

/// The curves' values, laid out to be read: each with the rise to the next.
pub(super) struct Pieces(Vec<[f32; 2]>);

impl Pieces {
    #[inline(always)]
    pub(super) fn of(values: &[f32]) -> Self {
        let mut pieces = vec![[0.0; 2]; values.len().saturating_sub(1)];
        for ((piece, value), next) in
            pieces.iter_mut().zip(values).zip(values.get(1..).unwrap_or_default())
        {
            *piece = [*value, next - value];
        }
        Self(pieces)
    }

    /// The sum of the curves at a row's places.
    #[inline(always)]
    pub(super) fn read(&self, places: &[Place]) -> f32 {
        let (mut starts, mut rises) = (0.0, 0.0);
        for &Place { at, fraction } in places {
            let [start, rise] = self.0[at as usize];
            starts += start;
            rises += fraction * rise;
        }
        starts + rises
    }
}

/// The transpose of [`Pieces::read`]. For each piece it sums the rows' amounts, and their products
/// with the rows' fractions.
pub(super) struct Moments(Vec<[f32; 2]>);

impl Moments {
    #[inline(always)]
    pub(super) fn new(values: usize) -> Self {
        Self(vec![[0.0; 2]; values])
    }

    #[inline(always)]
    pub(super) fn add(&mut self, places: &[Place], amount: f32) {
        let sums = &mut self.0[..];
        for &Place { at, fraction } in places {
            let [whole, part] = &mut sums[at as usize];
            (*whole, *part) = (*whole + amount, *part + amount * fraction);
        }
    }

    /// Writes each value's share of the amounts.
    #[inline(always)]
    pub(super) fn write(&self, shares: &mut [f32]) {
        for (share, [whole, part]) in shares.iter_mut().zip(&self.0) {
            *share = whole - part;
        }
        for (share, [_, part]) in shares.get_mut(1..).unwrap_or_default().iter_mut().zip(&self.0) {
            *share += part;
        }
    }
}

/// Targets for the curves' sum, each with a weight.
pub(super) struct Problem<'a> {
    pub(super) targets: &'a [f32],
    pub(super) weights: &'a [f32],
    pub(super) own_grams: Banded,
}

/// The weighted residuals, summed up.
pub(super) struct Leftover {
    pub(super) squared_error: f64,
    /// Their product with each value's column of the design.
    pub(super) products: Vec<f64>,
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

    /// Where a curve's values lie among all.
    pub(super) fn span(&self, curve: usize) -> Range<usize> {
        self.starts[curve]..self.starts[curve + 1]
    }

    /// Each curve's own part of the weighted rows' Gram matrix.
    pub(super) fn own_grams(&self, weights: &[f32]) -> Banded {
        let mut grams = Banded::zeros(self.size(self.starts.len() - 1));
        for (row, &weight) in weights.iter().enumerate() {
            for &Place { at, fraction } in self.row(row) {
                let fraction = f64::from(fraction);
                grams.add_square(at as usize, weight.into(), [1.0 - fraction, fraction]);
            }
        }
        grams
    }

    /// What the values leave of the targets.
    pub(super) fn leftover(&self, problem: &Problem<'_>, values: &[f32]) -> Leftover {
        let Problem { targets, weights, .. } = problem;
        let mut residuals = self.sums(0, values);
        residuals.iter_mut().zip(*targets).for_each(|(sum, target)| *sum = target - *sum);
        let squares = residuals.iter().zip(*weights).map(|(r, w)| f64::from(w * r * r));
        let products = self.transposed(values.len(), |row| weights[row] * residuals[row]);
        Leftover { squared_error: squares.sum(), products }
    }

    /// Each row's sum of the curves from the one at position `first` on.
    pub(super) fn sums(&self, first: usize, values: &[f32]) -> Vec<f32> {
        let (pieces, rows) = (Pieces::of(values), (0..self.rows).into_par_iter());
        rows.with_min_len(4096).map(|row| pieces.read(&self.row(row)[first..])).collect()
    }

    /// Moves the values towards the least penalised squared error, by conjugate gradients. A step
    /// costs one pass over the rows, however many knots and categories there are.
    pub(super) fn descend(
        &self,
        problem: &Problem<'_>,
        penalty: &Banded,
        leftover: Leftover,
        values: &mut [f32],
    ) {
        let Leftover { squared_error: mut error, products: mut downhill } = leftover;
        let (size, own) = (values.len(), penalty.clone().plus(1.0, &problem.own_grams).factor());
        let mut solved: Vec<f64> = values.iter().map(|&value| value.into()).collect();
        penalty.add_product(-1.0, &solved, &mut downhill);
        let (mut direction, mut previous) = (vec![0.0; size], 1.0);
        for _ in 0..MAX_STEPS {
            // Each curve's own exact solution, as if the others stood still, guides the step.
            let guide = own.solve(&downhill);
            let promise = dot(&downhill, &guide);
            direction.iter_mut().zip(guide).for_each(|(d, g)| *d = g + promise / previous * *d);
            previous = promise;
            let pieces = Pieces::of(&direction.iter().map(|&part| part as f32).collect::<Vec<_>>());
            let mut change =
                self.transposed(size, |row| problem.weights[row] * pieces.read(self.row(row)));
            penalty.add_product(1.0, &direction, &mut change);
            let step = promise / dot(&direction, &change);
            if !(step > 0.0 && step.is_finite()) {
                break;
            }
            solved.iter_mut().zip(&direction).for_each(|(value, part)| *value += step * part);
            downhill.iter_mut().zip(change).for_each(|(slope, part)| *slope -= step * part);
            error -= step * promise;
            if step * promise < MIN_GAIN * error {
                break;
            }
        }
        values.iter_mut().zip(solved).for_each(|(value, solved)| *value = solved as f32);
    }

    /// The sums of an amount for each row, shared among the values at its places.
    fn transposed(&self, size: usize, amount: impl Fn(usize) -> f32 + Sync) -> Vec<f64> {
        let chunk = size.max(4096);
        let part = |index: usize| {
            let (mut moments, mut shares) = (Moments::new(size), vec![0.0; size]);
            // Reading some rows before adding them keeps the processor from waiting on its own stores.
            let mut amounts = [0.0; 64];
            let end = self.rows.min((index + 1) * chunk);
            for start in (index * chunk..end).step_by(amounts.len()) {
                amounts.iter_mut().zip(start..end).for_each(|(own, row)| *own = amount(row));
                amounts
                    .iter()
                    .zip(start..end)
                    .for_each(|(&own, row)| moments.add(self.row(row), own));
            }
            moments.write(&mut shares);
            shares
        };
        let parts: Vec<_> = (0..self.rows.div_ceil(chunk)).into_par_iter().map(part).collect();
        (0..size).map(|at| parts.iter().map(|part| f64::from(part[at])).sum()).collect()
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

#[cfg(test)]
mod tests {
    use core_data::Column;
    use core_data::internal::numeric::Cholesky;
    use core_data::internal::numeric::random::seeded;
    use rand::RngExt;

    use super::*;
    use crate::rules::smoothing::Smoothing;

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
        let numbers = |column| Curve::of_numbers(column, vec![0.0, 0.2, 0.5, 0.7, 1.0], 0.5, false);
        let curves = [numbers(0), numbers(1), Curve::of_categories(2, &kinds)];
        let columns = [Column::numbers("first", first), Column::numbers("second", second), kinds];
        let design = Design::new(&Table::new(columns).unwrap(), &curves);
        let smoothings = curves
            .iter()
            .zip([2.0, 2.0, 3.0])
            .map(|(curve, weight)| Smoothing::fixed(curve, weight));
        let bands = smoothings.flat_map(|smoothing| smoothing.penalty().0);
        let penalty = Banded(bands.chain([[1.0, 0.0, 0.0]]).collect());
        let weights: Vec<f32> = (0..rows).map(|row| 1.0 + (row % 3) as f32).collect();

        let size = design.size(3);
        let unit = |at: usize| (0..size).map(|other| f32::from(other == at)).collect::<Vec<_>>();
        let columns: Vec<Vec<f32>> = (0..size).map(|at| design.sums(0, &unit(at))).collect();
        let product = |a: &[f32], b: &[f32]| {
            (0..rows).map(|row| f64::from(weights[row] * a[row] * b[row])).sum::<f64>()
        };
        let mut gram: Vec<f64> =
            (0..size * size).map(|at| product(&columns[at / size], &columns[at % size])).collect();
        for (at, line) in gram.chunks_mut(size).enumerate() {
            penalty.add_product(
                1.0,
                &unit(at).into_iter().map(f64::from).collect::<Vec<_>>(),
                line,
            );
        }
        let products: Vec<f64> = columns.iter().map(|column| product(column, &targets)).collect();
        let mut exact = products.clone();
        Cholesky::new(&gram, size).unwrap().solve(&mut exact);

        let problem =
            Problem { targets: &targets, weights: &weights, own_grams: design.own_grams(&weights) };
        let mut found = vec![0.0; size];
        for _ in 0..3 {
            design.descend(&problem, &penalty, design.leftover(&problem, &found), &mut found);
        }
        let cost = |values: &[f64]| {
            let curvature: Vec<f64> = gram.chunks(size).map(|line| dot(line, values)).collect();
            product(&targets, &targets) - 2.0 * dot(values, &products) + dot(values, &curvature)
        };
        let (found, least) =
            (cost(&found.into_iter().map(f64::from).collect::<Vec<_>>()), cost(&exact));
        assert!((0.9999..1.005).contains(&(found / least)), "{found} against {least}");
    }
}
