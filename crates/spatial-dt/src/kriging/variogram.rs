//! How alike the residuals of two rows are, by the step between them.
//!
//! ```text
//! covariance = short · correlation(d / range) + long · correlation(d / (8 · range))
//!              + nugget, at one place,  + noise, for a row with itself
//! correlation(u) = (1 + smoothness · u) · exp(−u)
//! ```
//!
//! A smoothness of 0 is the exponential model, and 1 is Matérn's of order 3/2.
//! The distance `d` is taken on a map that is squeezed along one direction and stretched across it.

use core_data::internal::numeric::exp;
use serde::{Deserialize, Serialize};

use super::Kriging;
use crate::map::{Point, dot, offset, squared_distance};

/// The long structure's range, in short ones.
pub(super) const LONG_RANGE: f64 = 8.0;
/// The measured variogram pairs up at most this many places.
const PAIRED_PLACES: usize = 1500;
const LAGS: usize = 14;
const MIN_PAIRS: usize = 20;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Covariance {
    pub(super) short: f64,
    pub(super) long: f64,
    pub(super) nugget: f64,
    pub(super) noise: f64,
    pub(super) range: f64,
    pub(super) smoothness: f64,
    /// The logarithm of the ratio of the ranges along and across, as a vector at twice the angle of
    /// the short axis. Zero is the same range every way.
    pub(super) anisotropy: Point,
}

impl Covariance {
    /// What turns a step on the map into one whose length is `d`. It keeps areas.
    pub(super) fn axes(&self) -> [Point; 2] {
        let half = dot(self.anisotropy, self.anisotropy).sqrt() / 2.0 + 1e-9;
        let (up, down) = (exp(half), exp(-half));
        let [plus, cross] = self.anisotropy.map(|part| part * (up - down) / (4.0 * half));
        [[up.midpoint(down) + plus, cross], [cross, up.midpoint(down) - plus]]
    }

    /// The variance of a row that has no neighbours.
    pub(crate) fn sill(&self) -> f64 {
        self.short + self.long + self.nugget + self.noise
    }

    pub(crate) fn is_valid(&self) -> bool {
        [self.short, self.long, self.noise].iter().all(|part| (1e-100..1e100).contains(part))
            && (0.0..1e100).contains(&self.nugget)
            && (0.0..=1.0).contains(&self.smoothness)
            && (1e-200..1e200).contains(&self.range)
            && self.anisotropy.iter().all(|part| part.abs() < 10.0)
    }
}

/// How far the residuals of two rows differ, by their distance. Variances are in the target's unit,
/// squared; distances are metres, or in the unit of planar coordinates.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Variogram {
    /// The variance between rows at one place.
    pub noise: f64,
    /// The further variance between places, however near they are.
    pub nugget: f64,
    /// The variances of a short and a long structure.
    pub sills: [f64; 2],
    /// Their ranges: the geometric mean over directions.
    pub ranges: [f64; 2],
    /// From 0 to 1. At `u` ranges, a structure's correlation is `(1 + smoothness · u) · exp(−u)`.
    pub smoothness: f64,
    /// The direction in which the ranges are longest, in degrees clockwise from north.
    pub bearing: f64,
    /// How many times as long they are that way as across it.
    pub stretch: f64,
}

/// Pairs of places that are about equally far apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Lag {
    /// Their mean distance, with the [stretch](Variogram::stretch) taken out.
    pub distance: f64,
    /// Half the mean squared difference of two of their rows' residuals.
    pub semivariance: f64,
    /// How many there are.
    pub pairs: usize,
}

impl Variogram {
    /// The semivariance of two rows at different places.
    pub fn at(&self, distance: f64) -> f64 {
        let correlation = |ranges: f64| (1.0 + self.smoothness * ranges) * exp(-ranges);
        let part = |at: usize| self.sills[at] * (1.0 - correlation(distance / self.ranges[at]));
        self.noise + self.nugget + part(0) + part(1)
    }
}

impl Kriging {
    /// For a target whose residuals are measured in `unit`.
    pub(crate) fn variogram(&self, unit: f64) -> Variogram {
        let Covariance { short, long, nugget, noise, range, smoothness, anisotropy } =
            self.covariance;
        let [short, long, nugget, noise] = [short, long, nugget, noise].map(|v| v * unit * unit);
        let short_axis = libm::atan2(anisotropy[1], anisotropy[0]).to_degrees() / 2.0;
        Variogram {
            noise,
            nugget,
            sills: [short, long],
            ranges: [range, LONG_RANGE * range],
            smoothness,
            bearing: (180.0 - short_axis) % 180.0,
            stretch: exp(dot(anisotropy, anisotropy).sqrt()),
        }
    }

    /// The measured variogram, at distances that grow by a factor of √2 up to the median one.
    pub(crate) fn lags(&self, unit: f64) -> Vec<Lag> {
        let (all, axes) = (&self.survey.readings, self.covariance.axes());
        let (sample, mut pairs) = (&all[..all.len().min(PAIRED_PLACES)], Vec::new());
        for (at, first) in sample.iter().enumerate() {
            pairs.extend(sample[..at].iter().map(|second| {
                let step = axes.map(|axis| dot(axis, offset(first.point, second.point)));
                let gap = first.residual - second.residual;
                // A place's mean has less noise than one of its rows.
                let calmed = 2.0 - 1.0 / f64::from(first.rows) - 1.0 / f64::from(second.rows);
                let square = gap * gap + calmed * self.covariance.noise;
                [squared_distance([0.0; 2], step).sqrt(), square / 2.0 * unit * unit]
            }));
        }
        pairs.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
        let (mut rest, mut lags) = (&pairs[..pairs.len().div_ceil(2)], Vec::new());
        while let Some([farthest, _]) = rest.last() {
            let start = rest.partition_point(|pair| pair[0] < farthest / std::f64::consts::SQRT_2);
            let start = start.min(rest.len().saturating_sub(MIN_PAIRS));
            let is_last = start < MIN_PAIRS || lags.len() + 1 == LAGS;
            let (nearer, own) = rest.split_at(if is_last { 0 } else { start });
            let [distance, semivariance] =
                [0, 1].map(|part| own.iter().map(|pair| pair[part] / own.len() as f64).sum());
            lags.insert(0, Lag { distance, semivariance, pairs: own.len() });
            rest = nearer;
        }
        lags
    }
}
