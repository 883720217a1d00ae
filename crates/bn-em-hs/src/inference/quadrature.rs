//! Integrating over a group's only missing cell, a number, by the trapezoid rule. That takes a fifth of
//! the points that sampling would, and leaves less noise.
//!
//! The first points are drawn as particles are, so that they fall on the peaks, however narrow. Each
//! further point halves the stretch that has most to tell, or moves an end outwards.

use core_data::internal::numeric::random::Random;
use core_data::internal::numeric::{argmax, exp, ln};

use super::proposal::Proposal;
use super::{Belief, Problem, normalise};

/// One in so many points is drawn.
const POINTS_PER_DRAW: usize = 2;
/// While a stretch holds more than this share, points are added, up to so many times those wanted.
const MAX_SHARE: f64 = 0.15;
const PATIENCE: usize = 4;
/// A stretch stands as a normal distribution with this deviation for each unit of its length. That of
/// a uniform one is 0.29, and would leave ripples.
const BLUR: f64 = 0.35;

#[derive(Clone, Copy)]
struct Point {
    value: f32,
    log_factors: f64,
    /// The root of its density, where the densest point's is 1.
    root: f64,
}

/// The distribution as far as it is known.
struct Curve {
    /// By rising value.
    points: Vec<Point>,
    /// The greatest `log_factors`.
    peak: f64,
}

/// `None` if the group has other missing cells, or its distribution cannot be resolved.
pub(super) fn solve(problem: Problem<'_>, wanted: usize, random: &mut Random) -> Option<Belief> {
    let (&[node], []) = (&problem.group.causes[..], &problem.group.effects[..]) else {
        return None;
    };
    if wanted == 0 || problem.network.nodes()[node].is_discrete() || problem.tilts().count() > 0 {
        return None;
    }
    let (mut proposal, mut row) = (Proposal::new(problem), problem.row.to_vec());
    let mut curve = Curve { points: Vec::new(), peak: f64::NEG_INFINITY };
    for _ in 0..wanted / POINTS_PER_DRAW {
        let log_factors = proposal.draw(&mut row, random).log_factors;
        curve.add(row[node] as f32, log_factors)?;
    }
    for count in wanted / POINTS_PER_DRAW.. {
        if count >= wanted && curve.is_resolved() {
            break;
        }
        let value = curve.next_value().filter(|_| count < PATIENCE * wanted)?;
        curve.add(value, proposal.log_factors_at(value))?;
    }
    row[node] = curve.densest().into();
    proposal.is_precise(&row, curve.peak).then(|| curve.belief(row, node))
}

impl Curve {
    /// `None` for a density that cannot be used.
    fn add(&mut self, value: f32, log_factors: f64) -> Option<()> {
        if log_factors > self.peak {
            let scale = exp(0.5 * (self.peak - log_factors));
            self.points.iter_mut().for_each(|point| point.root *= scale);
            self.peak = log_factors;
        }
        let point = Point { value, log_factors, root: exp(0.5 * (log_factors - self.peak)) };
        self.points.insert(self.points.partition_point(|other| other.value < value), point);
        (value.is_finite() && log_factors.is_finite()).then_some(())
    }

    fn densest(&self) -> f32 {
        let densest = self.points.iter().find(|point| point.log_factors == self.peak);
        densest.map_or(f32::NAN, |point| point.value)
    }

    fn stretches(&self) -> impl Iterator<Item = Stretch> + Clone {
        self.points.windows(2).map(|ends| Stretch { low: ends[0], high: ends[1] })
    }

    /// What lies beyond each end, taken to be as dense as that end for half the length of the whole.
    fn margins(&self) -> [Stretch; 2] {
        let (first, last) = (self.points[0], self.points[self.points.len() - 1]);
        let reach = (last.value - first.value) / 2.0;
        [
            Stretch { low: Point { value: first.value - reach, ..first }, high: first },
            Stretch { low: last, high: Point { value: last.value + reach, ..last } },
        ]
    }

    /// Judging by roots of densities gives the tails, where intervals end, their share of the points.
    fn next_value(&self) -> Option<f32> {
        let all: Vec<Stretch> = self.stretches().chain(self.margins()).collect();
        let worth = |stretch: &Stretch| stretch.length() * stretch.low.root.max(stretch.high.root);
        let Stretch { low, high } = all[argmax(&Vec::from_iter(all.iter().map(worth)))];
        Some(low.value.midpoint(high.value))
            .filter(|&value| low.value < value && value < high.value)
    }

    fn is_resolved(&self) -> bool {
        let total: f64 = self.stretches().map(Stretch::mass).sum();
        self.stretches().chain(self.margins()).all(|stretch| stretch.mass() < MAX_SHARE * total)
    }

    /// `row` is completed but for `node`.
    fn belief(&self, row: Vec<f64>, node: usize) -> Belief {
        let stretches = self.stretches().filter(|stretch| stretch.mass() > 0.0);
        let mut weights: Vec<f64> = stretches.clone().map(|stretch| ln(stretch.mass())).collect();
        let log_evidence = self.peak + normalise(&mut weights);
        let mut rows = row.repeat(weights.len());
        let mut deviations = vec![0.0; rows.len()];
        for (at, stretch) in stretches.enumerate() {
            let cell = at * row.len() + node;
            (rows[cell], deviations[cell]) = (stretch.centroid(), BLUR * stretch.length());
        }
        Belief { log_evidence, effective_size: None, weights, rows, deviations }
    }
}

/// The part of a curve between two points.
#[derive(Clone, Copy)]
struct Stretch {
    low: Point,
    high: Point,
}

impl Stretch {
    fn length(self) -> f64 {
        f64::from(self.high.value) - f64::from(self.low.value)
    }

    fn densities(self) -> [f64; 2] {
        [self.low, self.high].map(|end| end.root * end.root)
    }

    fn mass(self) -> f64 {
        let [low, high] = self.densities();
        self.length() * low.midpoint(high)
    }

    fn centroid(self) -> f64 {
        let [low, high] = self.densities();
        f64::from(self.low.value) + self.length() * (low + 2.0 * high) / (3.0 * (low + high))
    }
}
