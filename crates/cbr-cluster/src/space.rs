//! Cases as points of `f32`, and the distance between them.
//!
//! A number is centred on its median and divided by a power of two, so whole numbers stay exact and
//! equal differences tie exactly. The rest of its scaling is part of its weight.

use core_data::internal::numeric::median;
use core_data::scaling::Summary;
use core_data::{Error, Kind, Schema, text};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::cases::Cases;
use crate::{Distance, Scaling};

/// Coordinates stop here, so that no sum of squares overflows.
pub(crate) const FARTHEST: f32 = 1e15;
const MISSING_CATEGORY: f32 = -1.0;

/// What fitting found out about a column.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Measure {
    median: f64,
    deviation: f64,
    /// The difference that counts as 1.
    spread: f64,
    pub(crate) weight: f64,
}

impl Measure {
    pub(crate) const PLAIN: Self = Self { median: 0.0, deviation: 1.0, spread: 1.0, weight: 1.0 };

    /// Each column's measure, with weight 1; or 0 for a constant number.
    pub(crate) fn of_columns(schema: &Schema, cases: &Cases, scaling: Scaling) -> Vec<Self> {
        let measure = |column: usize| match schema.fields()[column].kind() {
            Kind::Category => Self::PLAIN,
            Kind::Number => {
                Self::of((0..cases.count()).map(|slot| cases.cell(slot, column)).collect(), scaling)
            }
        };
        (0..schema.fields().len()).into_par_iter().map(measure).collect()
    }

    fn of(mut numbers: Vec<f64>, scaling: Scaling) -> Self {
        let median = median(&numbers).unwrap_or(0.0);
        numbers.iter_mut().filter(|number| number.is_nan()).for_each(|gap| *gap = median);
        let summary = Summary::of(&numbers);
        let deviation = summary.deviation;
        if deviation < f64::MIN_POSITIVE {
            return Self { median, weight: 0.0, ..Self::PLAIN };
        }
        let spread = match scaling {
            Scaling::Standard => deviation,
            Scaling::Range => summary.range_scale().spread,
            Scaling::None => 1.0,
        };
        Self { median, deviation, spread, weight: 1.0 }
    }

    /// The same column, measured in standard deviations.
    pub(crate) fn standardised(self) -> Self {
        Self { spread: self.deviation, ..self }
    }

    /// Multiplies the weight by one that was found for the [`standardised`](Self::standardised) column.
    pub(crate) fn reweigh(&mut self, standard_weight: f64, distance: Distance) {
        let weight = standard_weight * distance.power(self.spread / self.deviation);
        self.weight *= weight.min(f64::MAX);
    }

    /// Whether this is a number that counts for nothing and has another value in `cell`.
    pub(crate) fn overlooks(&self, cell: f64) -> bool {
        self.weight == 0.0 && !cell.is_nan() && cell != self.median
    }

    pub(crate) fn is_valid(&self) -> bool {
        let is_size = |size: f64| size.is_normal() && size > 0.0;
        let is_weight = self.weight.is_finite() && self.weight >= 0.0;
        self.median.is_finite() && is_size(self.deviation) && is_size(self.spread) && is_weight
    }
}

/// Puts a user's weights, by column position, in place of some of `weights`.
pub(crate) fn override_weights(
    schema: &Schema,
    weights: &mut [f64],
    given: &[(usize, f64)],
) -> Result<(), Error> {
    let width = weights.len();
    for &(column, weight) in given {
        Error::check_parameter(column < width, "column", column, format_args!("below {width}"))?;
        if !(weight.is_finite() && weight >= 0.0) {
            let found = format!("{weight} for {}", text::quoted(schema.fields()[column].name()));
            return Err(Error::parameter("weight", found, "finite and at least 0"));
        }
        weights[column] = weight;
    }
    let any_counts = given.is_empty() || weights.iter().any(|&weight| weight > 0.0);
    Error::check_parameter(any_counts, "weight", "0 for every column", "above 0 for at least one")
}

impl Distance {
    #[inline]
    pub(crate) fn power(self, length: f64) -> f64 {
        if self == Self::Euclidean { length * length } else { length }
    }

    #[inline]
    fn root(self, sum: f64) -> f64 {
        if self == Self::Euclidean { sum.sqrt() } else { sum }
    }
}

/// Turns cells into coordinates: the numbers first, then the categories' codes.
#[derive(Clone, Debug)]
pub(crate) struct Space {
    axes: Vec<Axis>,
    numbers: usize,
}

#[derive(Clone, Copy, Debug)]
struct Axis {
    column: usize,
    median: f64,
    shrink: f64,
    /// The scaled difference between coordinates that are 1 apart.
    stretch: f64,
}

impl Space {
    pub(crate) fn new(schema: &Schema, measures: &[Measure]) -> Self {
        let is_number = |&column: &usize| schema.fields()[column].kind() == Kind::Number;
        let (numbers, categories): (Vec<_>, Vec<_>) = (0..measures.len()).partition(is_number);
        let axis = |&column: &usize| {
            let Measure { median, deviation, spread, .. } = measures[column];
            let step = power_of_two(deviation);
            Axis { column, median, shrink: 1.0 / step, stretch: (step / spread).min(f64::MAX) }
        };
        Self { axes: numbers.iter().chain(&categories).map(axis).collect(), numbers: numbers.len() }
    }

    /// The schema's column for each coordinate.
    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        self.axes.iter().map(|axis| axis.column)
    }

    /// Appends the point of the case whose cells are `cell(column)`.
    #[inline]
    pub(crate) fn encode(&self, cell: impl Fn(usize) -> f64, points: &mut Vec<f32>) {
        let (numbers, categories) = self.axes.split_at(self.numbers);
        points.extend(numbers.iter().map(|axis| {
            let offset = ((cell(axis.column) - axis.median) * axis.shrink) as f32;
            if offset.is_nan() { 0.0 } else { offset.clamp(-FARTHEST, FARTHEST) }
        }));
        points.extend(categories.iter().map(|axis| match cell(axis.column) {
            code if code.is_nan() => MISSING_CATEGORY,
            code => code as f32,
        }));
    }

    /// The points of all cases.
    pub(crate) fn cloud(&self, cases: &Cases) -> Cloud {
        let mut cloud = Cloud::with_capacity(self.axes.len(), cases.count());
        for slot in cases.slots() {
            cloud.slots.push(slot as u32);
            self.encode(|column| cases.cell(slot, column), &mut cloud.coordinates);
        }
        cloud
    }

    /// The distance under these weights, which are by column.
    pub(crate) fn ruler(&self, distance: Distance, weight: impl Fn(usize) -> f64) -> Ruler {
        let length =
            |axis: &Axis| (distance.root(weight(axis.column)) * axis.stretch).min(f64::MAX);
        let unit = power_of_two(self.axes.iter().map(length).fold(f64::MIN_POSITIVE, f64::max));
        let weights = self.axes.iter().map(|axis| distance.power(length(axis) / unit) as f32);
        Ruler { distance, numbers: self.numbers, weights: weights.collect(), unit }
    }
}

/// The greatest power of two that is at most a positive normal number.
fn power_of_two(size: f64) -> f64 {
    f64::from_bits(size.to_bits() & f64::INFINITY.to_bits())
}

/// A weighted distance between points. Searches compare *sums* of terms, one for each coordinate.
#[derive(Clone, Debug)]
pub(crate) struct Ruler {
    pub(crate) distance: Distance,
    /// How many of the coordinates are numbers.
    pub(crate) numbers: usize,
    /// By coordinate. The greatest is near 1, whatever the user's units.
    pub(crate) weights: Vec<f32>,
    unit: f64,
}

impl Ruler {
    /// One coordinate's part of a sum.
    pub(crate) fn term(&self, axis: usize, first: f32, second: f32) -> f64 {
        let difference = f64::from(first - second).abs();
        let difference = if axis < self.numbers { difference } else { difference.min(1.0) };
        f64::from(self.weights[axis]) * self.distance.power(difference)
    }

    /// The distance that a sum stands for, in a unit that suits the cases.
    #[inline]
    pub(crate) fn length(&self, sum: f32) -> f64 {
        self.distance.root(sum.into())
    }

    /// The weight that would make a coordinate's terms add up to the user's distance.
    pub(crate) fn reported_weight(&self, axis: usize) -> f64 {
        f64::from(self.weights[axis]) * self.distance.power(self.unit)
    }

    /// The distance that a sum stands for, as the user's scaling and weights define it.
    pub(crate) fn reported(&self, sum: f32) -> f64 {
        (self.length(sum) * self.unit).min(f64::MAX)
    }
}

/// Points, one after another, each with its case's slot.
#[derive(Clone, Debug)]
pub(crate) struct Cloud {
    pub(crate) width: usize,
    pub(crate) slots: Vec<u32>,
    pub(crate) coordinates: Vec<f32>,
}

impl Cloud {
    pub(crate) fn with_capacity(width: usize, points: usize) -> Self {
        let coordinates = Vec::with_capacity(points * width);
        Self { width, slots: Vec::with_capacity(points), coordinates }
    }

    pub(crate) fn push(&mut self, slot: u32, point: impl IntoIterator<Item = f32>) {
        self.slots.push(slot);
        self.coordinates.extend(point);
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub(crate) fn point(&self, row: usize) -> &[f32] {
        &self.coordinates[row * self.width..][..self.width]
    }

    /// Each slot with its point.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &[f32])> {
        self.slots.iter().enumerate().map(|(row, &slot)| (slot, self.point(row)))
    }
}
