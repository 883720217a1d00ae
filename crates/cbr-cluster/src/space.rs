//! Cases as points of `f32`, and the distance between them.
//!
//! A number is centred on its median and divided by a power of two, so whole numbers stay exact and
//! equal differences tie exactly. The rest of its scaling is part of its weight. A number with
//! gaps has a second coordinate, a category that says whether it is known.

use std::ops::Range;

use core_data::{Kind, Schema};
use rayon::prelude::*;

use crate::Distance;
use crate::cases::Cases;
use crate::measure::{Measure, bent};

/// Coordinates stop here, so that no sum of squares overflows.
pub(crate) const FARTHEST: f32 = 1e15;
const MISSING_CATEGORY: f32 = -1.0;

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

/// Turns cells into coordinates: the numbers first, then the categories' codes and the gaps. In each
/// of the two parts, those that learning dropped come last, where searches do not reach.
#[derive(Clone, Debug)]
pub(crate) struct Space {
    axes: Vec<Axis>,
    numbers: usize,
}

#[derive(Clone, Copy, Debug)]
struct Axis {
    column: usize,
    reads: Reading,
    median: f64,
    bend: Option<f64>,
    shrink: f64,
    /// The scaled difference between coordinates that are 1 apart.
    stretch: f64,
}

/// What an axis takes from its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reading {
    Number,
    Category,
    Gap,
}

impl Axis {
    #[inline(always)]
    fn coordinate(&self, cell: f64) -> f32 {
        match self.reads {
            Reading::Number => {
                let offset = (bent(cell - self.median, self.bend) * self.shrink) as f32;
                if offset.is_nan() { 0.0 } else { offset.clamp(-FARTHEST, FARTHEST) }
            }
            Reading::Category if cell.is_nan() => MISSING_CATEGORY,
            Reading::Category => cell as f32,
            Reading::Gap => cell.is_nan().into(),
        }
    }

    fn weight(&self, measures: &[Measure]) -> f64 {
        let measure = &measures[self.column];
        if self.reads == Reading::Gap { measure.gap_weight.unwrap_or(0.0) } else { measure.weight }
    }
}

/// The cases as points, which are computed when they are asked for.
pub(crate) struct Encoded<'a> {
    pub(crate) space: &'a Space,
    pub(crate) cases: &'a Cases,
}

impl Space {
    pub(crate) fn new(schema: &Schema, measures: &[Measure]) -> Self {
        let mut axes = Vec::new();
        for (column, (field, measure)) in schema.fields().iter().zip(measures).enumerate() {
            let Measure { median, deviation, spread, bend, gap_weight, .. } = *measure;
            let step = power_of_two(deviation);
            let reads =
                if field.kind() == Kind::Number { Reading::Number } else { Reading::Category };
            let axis = Axis {
                column,
                reads,
                median,
                bend,
                shrink: 1.0 / step,
                stretch: (step / spread).min(f64::MAX),
            };
            axes.push(axis);
            axes.extend(gap_weight.map(|_| Axis { reads: Reading::Gap, stretch: 1.0, ..axis }));
        }
        let is_dropped =
            |axis: &Axis| measures[axis.column].is_dropped && axis.weight(measures) == 0.0;
        axes.sort_by_key(|axis| (axis.reads != Reading::Number, is_dropped(axis), axis.reads));
        Self { numbers: axes.partition_point(|axis| axis.reads == Reading::Number), axes }
    }

    /// The schema's column for each coordinate.
    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        self.axes.iter().map(|axis| axis.column)
    }

    /// One coordinate of the case whose cells are `cell(column)`.
    #[inline]
    pub(crate) fn coordinate(&self, axis: usize, cell: impl Fn(usize) -> f64) -> f32 {
        self.axes[axis].coordinate(cell(self.axes[axis].column))
    }

    /// Appends that case's point.
    #[inline]
    pub(crate) fn encode(&self, cell: impl Fn(usize) -> f64, points: &mut Vec<f32>) {
        points.extend(self.axes.iter().map(|axis| axis.coordinate(cell(axis.column))));
    }

    /// The points of some cases.
    pub(crate) fn cloud(&self, cases: &Cases, slots: impl Iterator<Item = usize>) -> Cloud {
        let (width, slots) = (self.axes.len(), slots.map(|slot| slot as u32).collect::<Vec<_>>());
        let mut coordinates = vec![0.0; slots.len() * width];
        // Column by column within a block, so that many reads are under way at once.
        const BLOCK: usize = 512;
        let blocks = coordinates.par_chunks_mut(BLOCK * width.max(1)).zip(slots.par_chunks(BLOCK));
        blocks.with_min_len(16).for_each(|(points, slots)| {
            for (at, axis) in self.axes.iter().enumerate() {
                let cells = slots.iter().map(|&slot| cases.cell(slot as usize, axis.column));
                points[at..]
                    .iter_mut()
                    .step_by(width)
                    .zip(cells)
                    .for_each(|(own, cell)| *own = axis.coordinate(cell));
            }
        });
        Cloud { width, slots, coordinates }
    }

    /// Multiplies the weights by factors that were found for the coordinates of the
    /// [`standardised`](Measure::standardised) columns.
    pub(crate) fn reweigh(&self, measures: &mut [Measure], factors: &[f64], distance: Distance) {
        for (axis, &factor) in self.axes.iter().zip(factors) {
            let is_dropped = factor == 0.0 && axis.weight(measures) > 0.0;
            let measure = &mut measures[axis.column];
            measure.is_dropped |= is_dropped;
            if axis.reads == Reading::Gap {
                measure.gap_weight = Some(factor);
            } else {
                measure.weight *=
                    (factor * distance.power(measure.spread / measure.deviation)).min(f64::MAX);
            }
        }
    }

    /// The distance under the weights of these measures.
    pub(crate) fn ruler(&self, distance: Distance, measures: &[Measure]) -> Ruler {
        let length =
            |axis: &Axis| (distance.root(axis.weight(measures)) * axis.stretch).min(f64::MAX);
        let unit = power_of_two(self.axes.iter().map(length).fold(f64::MIN_POSITIVE, f64::max));
        let weights = self.axes.iter().map(|axis| distance.power(length(axis) / unit) as f32);
        let (weights, numbers): (Vec<f32>, _) = (weights.collect(), self.numbers);
        let weighted = |axes: Range<usize>| {
            axes.start
                ..axes
                    .clone()
                    .rfind(|&axis| weights[axis] > 0.0)
                    .map_or(axes.start, |last| last + 1)
        };
        let weighted = [0..numbers, numbers..weights.len()].map(weighted);
        Ruler { distance, numbers, weights, weighted, unit }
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
    /// The numbers up to the last that has a weight, and the same of the other coordinates.
    pub(crate) weighted: [Range<usize>; 2],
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

    /// A sum, as the user's scaling and weights define its terms.
    #[inline]
    pub(crate) fn reported_sum(&self, sum: f32) -> f64 {
        (f64::from(sum) * self.distance.power(self.unit).min(f64::MAX)).min(f64::MAX)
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
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (u32, &[f32])> {
        self.slots.iter().enumerate().map(|(row, &slot)| (slot, self.point(row)))
    }
}
