//! Entropy with a spatial weight on each class.

use std::f64::consts::LOG2_E;

use core_data::internal::numeric::ln;
use core_data::internal::numeric::vectorised;
use serde::{Deserialize, Serialize};

use crate::map::{Point, offset};

/// How a class's term of the entropy is weighted, afresh in every set of rows.
///
/// Only a prose summary of the paper was available. Each variant says whether its formula is the
/// usual one in the literature or reconstructed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Criterion {
    /// Plain ID3: every weight is 1.
    Shannon,
    /// Li and Claramunt (2006), in the usual form: the mean distance within the class, over its
    /// mean distance to the other classes. Its cost is quadratic in the rows.
    Euclidean,
    /// The paper's proposal, reconstructed: dispersion / √(1 + discrimination²). Dispersion is the
    /// class's spread relative to the set's; discrimination is its centre's mean standardised
    /// distance from the other classes' centres.
    #[default]
    Distribution,
    /// Another reading: dispersion / discrimination, which diverges where there is no pattern.
    DistributionRatio,
    /// That ratio with standard errors of the centres, as the central limit theorem suggests.
    DistributionClt,
}

/// Weighs sets of rows, reusing its buffers.
pub(super) struct Scales<'a> {
    criterion: Criterion,
    points: &'a [Point],
    classes: &'a [u32],
    sizes: Vec<usize>,
    weights: Vec<f64>,
    moments: Vec<Moments>,
    coordinates: [Vec<f64>; 2],
    /// As [`Id3::operations`](super::Id3::operations) counts them.
    pub(super) operations: usize,
}

impl<'a> Scales<'a> {
    pub(super) fn new(criterion: Criterion, points: &'a [Point], classes: &'a [u32]) -> Self {
        let (sizes, weights, moments, coordinates) = Default::default();
        Self { criterion, points, classes, sizes, weights, moments, coordinates, operations: 0 }
    }

    /// The entropy in bits of rows that are in order of class.
    pub(super) fn entropy(&mut self, rows: &[u32]) -> f64 {
        let runs = rows.chunk_by(|&a, &b| self.classes[a as usize] == self.classes[b as usize]);
        self.sizes.clear();
        self.sizes.extend(runs.map(<[u32]>::len));
        self.operations += rows.len();
        if self.sizes.len() < 2 {
            return 0.0;
        }
        self.weights.clear();
        self.weights.resize(self.sizes.len(), 1.0);
        match self.criterion {
            Criterion::Shannon => {}
            Criterion::Euclidean => self.weigh_by_distances(rows),
            _ => self.weigh_by_moments(rows),
        }
        let shares = self.sizes.iter().map(|&size| size as f64 / rows.len() as f64);
        shares.zip(&self.weights).map(|(share, weight)| -weight * share * ln(share) * LOG2_E).sum()
    }

    fn weigh_by_distances(&mut self, rows: &[u32]) {
        self.operations += rows.len() * (rows.len() - 1) / 2;
        for (axis, values) in self.coordinates.iter_mut().enumerate() {
            values.clear();
            values.extend(rows.iter().map(|&row| self.points[row as usize][axis]));
        }
        let ([xs, ys], classes) = (&self.coordinates, self.sizes.len());
        let (mut within, mut between) = (vec![0.0; classes], vec![0.0; classes]);
        let mut start = 0;
        for (class, size) in self.sizes.iter().enumerate() {
            let mut end = start;
            for (other, other_size) in self.sizes.iter().enumerate().skip(class) {
                end += other_size;
                let sum = vectorised!(sum_of_distances(
                    xs,
                    ys,
                    start..start + size,
                    end - other_size..end
                ));
                if other == class {
                    within[class] = sum;
                } else {
                    between[class] += sum;
                    between[other] += sum;
                }
            }
            start += size;
        }
        for (class, &size) in self.sizes.iter().enumerate() {
            if size > 1 && between[class] > 0.0 {
                let pairs_between_per_pair_within =
                    2.0 * (rows.len() - size) as f64 / (size - 1) as f64;
                self.weights[class] =
                    within[class] / between[class] * pairs_between_per_pair_within;
            }
        }
    }

    fn weigh_by_moments(&mut self, rows: &[u32]) {
        let (origin, mut rest, mut all) = (self.points[rows[0] as usize], rows, [0.0; 6]);
        self.operations += rows.len() + self.sizes.len().pow(2);
        self.moments.clear();
        for &size in &self.sizes {
            let (run, mut sums) = (rest.split_off(..size).unwrap_or_default(), [0.0; 6]);
            for [x, y] in run.iter().map(|&row| offset(origin, self.points[row as usize])) {
                sums.iter_mut()
                    .zip([1.0, x, y, x * x, x * y, y * y])
                    .for_each(|(sum, term)| *sum += term);
            }
            all.iter_mut().zip(sums).for_each(|(all, sum)| *all += sum);
            self.moments.push(Moments::of(sums));
        }
        let all = Moments::of(all);
        if all.norm() == 0.0 {
            return;
        }
        let ridge = 0.001 * (all.covariance[0] + all.covariance[2]) / 2.0;
        let of_means = self.criterion == Criterion::DistributionClt;
        for (weight, own) in self.weights.iter_mut().zip(&self.moments) {
            let dispersion = if own.count == 1.0 { 1.0 } else { (own.norm() / all.norm()).sqrt() };
            let separations = self
                .moments
                .iter()
                .map(|other| other.count * own.separation(other, ridge, of_means));
            let discrimination = separations.sum::<f64>() / (all.count - own.count);
            *weight = match self.criterion {
                Criterion::Distribution => {
                    dispersion / (1.0 + discrimination * discrimination).sqrt()
                }
                _ => dispersion / discrimination.max(0.001),
            };
        }
    }
}

/// The sum of the distances from each of `firsts` to each later one of `seconds`.
#[inline(always)]
fn sum_of_distances(
    xs: &[f64],
    ys: &[f64],
    firsts: std::ops::Range<usize>,
    seconds: std::ops::Range<usize>,
) -> f64 {
    const WIDTH: usize = 8;
    let (mut sums, mut rest) = ([0.0; WIDTH], 0.0);
    for first in firsts {
        let (later, from) = (seconds.start.max(first + 1)..seconds.end, [xs[first], ys[first]]);
        let ((xs, last_xs), (ys, last_ys)) =
            (xs[later.clone()].as_chunks::<WIDTH>(), ys[later].as_chunks::<WIDTH>());
        for (xs, ys) in xs.iter().zip(ys) {
            for lane in 0..WIDTH {
                sums[lane] += crate::map::squared_distance(from, [xs[lane], ys[lane]]).sqrt();
            }
        }
        for (&x, &y) in last_xs.iter().zip(last_ys) {
            rest += crate::map::squared_distance(from, [x, y]).sqrt();
        }
    }
    sums.iter().sum::<f64>() + rest
}

/// The size, centre and covariance (xx, xy, yy) of some points.
struct Moments {
    count: f64,
    mean: Point,
    covariance: [f64; 3],
}

impl Moments {
    /// From the sums of 1, x, y, xx, xy and yy.
    fn of(sums: [f64; 6]) -> Self {
        let [_, x, y, xx, xy, yy] = sums.map(|sum| sum / sums[0]);
        let covariance = [(xx - x * x).max(0.0), xy - x * y, (yy - y * y).max(0.0)];
        Self { count: sums[0], mean: [x, y], covariance }
    }

    fn norm(&self) -> f64 {
        let [xx, xy, yy] = self.covariance;
        (xx * xx + 2.0 * xy * xy + yy * yy).sqrt()
    }

    /// The Mahalanobis distance between two centres, under the sum of the covariances: of the
    /// points, or `of_means`.
    fn separation(&self, other: &Self, ridge: f64, of_means: bool) -> f64 {
        let part = |of: &Self, at: usize| of.covariance[at] / if of_means { of.count } else { 1.0 };
        let [xx, xy, yy] = [0, 1, 2].map(|at| part(self, at) + part(other, at));
        let ([x, y], xx, yy) = (offset(self.mean, other.mean), xx + ridge, yy + ridge);
        ((yy * x * x - 2.0 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)).max(0.0).sqrt()
    }
}
