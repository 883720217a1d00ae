//! The training rows in the forms that growing reads, made once for all nodes and trees.

use core_data::internal::numeric::{n_ln_n, sorted_known, vectorised};
use core_data::{MISSING, Values};
use rayon::prelude::*;

use super::sampling::spaced;
use crate::located::{Located, class_counts};
use crate::map::{Frame, Point, rounded};
use crate::place_tree::selection::{centre, dot};
use crate::place_tree::test::{Site, tamed};

/// The most edges between a number's bins. The bin above them and the one for gaps make 256.
const MAX_EDGES: usize = 254;

pub(in crate::place_tree) struct Data<'a> {
    pub(in crate::place_tree) frame: Frame,
    pub(in crate::place_tree) points: &'a [Point],
    pub(in crate::place_tree) class_count: usize,
    pub(in crate::place_tree) classes: &'a [u32],
    /// What a tree is to learn of each row, if that is a number. There are then no classes.
    pub(in crate::place_tree) numbers: Vec<f32>,
    columns: Vec<Values<'a>>,
    pub(super) attributes: Vec<Attribute<'a>>,
    /// The numbers that scores and slopes may read.
    pub(in crate::place_tree) summands: Vec<Summand>,
    pub(super) has_places: bool,
    pub(super) has_scores: bool,
    /// `n ln n` for every count of rows.
    pub(super) n_ln_n: Vec<f64>,
}

/// A column that is tested alone.
pub(super) enum Attribute<'a> {
    /// A bin holds the values up to its edge. The next holds the rest, and the last the gaps.
    Number { column: usize, edges: Vec<f64>, bins: Vec<u8> },
    /// Gaps are the last level.
    Category { column: usize, levels: usize, codes: Codes<'a> },
}

/// Few levels are copied into bytes, of which four times as many stay in the cache.
pub(super) enum Codes<'a> {
    Few(Vec<u8>),
    Many(&'a [u32]),
}

/// A number as scores read it.
pub(in crate::place_tree) struct Summand {
    pub(in crate::place_tree) column: usize,
    pub(in crate::place_tree) range: [f64; 3],
    /// From the median, in units of the range.
    pub(in crate::place_tree) values: Vec<f32>,
}

pub(in crate::place_tree) struct TrainingRow<'a>(&'a Data<'a>, usize);

impl Site for TrainingRow<'_> {
    #[inline(always)]
    fn cell(&self, column: usize) -> f64 {
        match self.0.columns[column] {
            Values::Numbers(numbers) => numbers[self.1],
            Values::Codes(codes) if codes[self.1] == MISSING => f64::NAN,
            Values::Codes(codes) => codes[self.1].into(),
        }
    }

    #[inline(always)]
    fn point(&self) -> Point {
        self.0.points[self.1]
    }
}

impl<'a> Data<'a> {
    pub(in crate::place_tree) fn new(
        located: &'a Located,
        distances: &'a [Vec<f64>],
        axis_tests: bool,
    ) -> Self {
        let inputs = located.training.inputs.columns();
        let distances = distances.iter().map(|distances| Values::Numbers(distances));
        let columns: Vec<Values<'a>> =
            inputs.iter().map(|column| column.values()).chain(distances).collect();
        let has_classes = located.training.target.as_codes().is_some();
        let prepare = |column: usize| match columns[column] {
            Values::Codes(codes) => {
                let levels = inputs[column].labels().len();
                let narrow = |gap: u8| {
                    Codes::Few(codes.iter().map(|&code| code.min(gap.into()) as u8).collect())
                };
                let codes = u8::try_from(levels).map_or(Codes::Many(codes), narrow);
                (Attribute::Category { column, levels, codes }, None)
            }
            Values::Numbers(numbers) => {
                let sample = sorted_sample(numbers);
                let edges = edges(&sample);
                let is_summed = column > 1 && !(axis_tests && has_classes);
                let summand = is_summed.then(|| Summand::new(column, numbers, &sample)).flatten();
                (Attribute::Number { column, bins: bins(numbers, &edges), edges }, summand)
            }
        };
        let first = if axis_tests { 0 } else { 2 };
        let (attributes, summands): (Vec<_>, Vec<_>) =
            (first..columns.len()).into_par_iter().map(prepare).unzip();
        let mut counts: Vec<f64> = (0..=located.points.len()).map(|count| count as f64).collect();
        vectorised!(for count in &mut counts {
            *count = n_ln_n(*count)
        });
        Self {
            frame: located.frame,
            points: &located.points,
            class_count: located.class_count(),
            classes: located.training.target_codes(),
            columns,
            attributes,
            summands: summands.into_iter().flatten().collect(),
            has_places: !axis_tests,
            has_scores: !axis_tests && has_classes,
            numbers: Vec::new(),
            n_ln_n: counts,
        }
    }

    #[inline(always)]
    pub(in crate::place_tree) fn site(&self, row: u32) -> TrainingRow<'_> {
        TrainingRow(self, row as usize)
    }

    /// The rows of each class, among rows in order of class.
    pub(super) fn counts(&self, rows: &[u32]) -> Vec<u32> {
        if self.classes.is_empty() {
            return vec![rows.len() as u32];
        }
        class_counts(rows, self.classes, self.class_count)
    }

    /// The rows' numbers about their mean; none under a target of classes.
    pub(in crate::place_tree) fn centred(&self, rows: &[u32]) -> Vec<f32> {
        let rows = if self.numbers.is_empty() { &[] } else { rows };
        let mut numbers: Vec<f32> = rows.iter().map(|&row| self.numbers[row as usize]).collect();
        centre(&mut numbers);
        numbers
    }

    /// A set's size times its entropy, in nats, or the sum of squares of its numbers.
    pub(super) fn impurity(&self, rows: &[u32], counts: &[u32]) -> f64 {
        if self.classes.is_empty() {
            let numbers = self.centred(rows);
            return dot(&numbers, &numbers).into();
        }
        let parts: f64 = counts.iter().map(|&count| self.n_ln_n[count as usize]).sum();
        self.n_ln_n[crate::view::total(counts)] - parts
    }
}

/// Enough known values to place the quantiles, in rising order.
pub(in crate::place_tree) fn sorted_sample(numbers: &[f64]) -> Vec<f64> {
    let size = (numbers.len() / 16).clamp(2048, 32_768);
    let sample =
        sorted_known(&spaced(numbers.len(), size).map(|row| numbers[row]).collect::<Vec<_>>());
    // A column that is mostly gaps would leave too few.
    if 4 * sample.len() < size.min(numbers.len()) { sorted_known(numbers) } else { sample }
}

fn edges(sample: &[f64]) -> Vec<f64> {
    let mut edges = sample.to_vec();
    edges.dedup();
    if edges.len() >= MAX_EDGES {
        edges = (1..MAX_EDGES).map(|step| sample[step * sample.len() / MAX_EDGES]).collect();
        edges.dedup();
    }
    // Rare values below all of the sample get a bin too, as those above it do.
    edges.splice(..0, sample.first().map(|least| least.next_down()));
    edges
}

/// A binary search without branches, for several rows side by side.
fn bins(numbers: &[f64], edges: &[f64]) -> Vec<u8> {
    const ABREAST: usize = 8;
    let mut padded = [f64::INFINITY; 256];
    padded[..edges.len()].copy_from_slice(edges);
    let mut bins = Vec::with_capacity(numbers.len() + ABREAST);
    let (whole, rest) = numbers.as_chunks::<ABREAST>();
    let last = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(0.0));
    for numbers in whole.iter().chain([&last]) {
        let mut found = [0usize; ABREAST];
        for step in (0..=edges.len().max(1).ilog2()).rev().map(|power| 1 << power) {
            for (found, &number) in found.iter_mut().zip(numbers) {
                let is_above = padded[(*found + step - 1) % 256] < number;
                *found = std::hint::select_unpredictable(is_above, *found + step, *found);
            }
        }
        let bin =
            |lane: usize| if numbers[lane].is_nan() { edges.len() + 1 } else { found[lane] } as u8;
        bins.extend(std::array::from_fn::<_, ABREAST, _>(bin));
    }
    bins.truncate(numbers.len());
    bins
}

impl Summand {
    /// The values of some rows about their mean, and that mean.
    pub(in crate::place_tree) fn centred(&self, rows: &[u32]) -> (Vec<f32>, f32) {
        let mut values: Vec<f32> = rows.iter().map(|&row| self.values[row as usize]).collect();
        let mean = centre(&mut values);
        (values, mean)
    }

    fn new(column: usize, numbers: &[f64], sample: &[f64]) -> Option<Self> {
        let last = sample.len().checked_sub(1)?;
        let range = [last / 100, last / 2, last - last / 100].map(|at| sample[at]);
        let range @ [low, median, high] =
            range.map(|end| rounded(end, (range[2] - range[0]) / 1e4));
        let scale = Some(1.0 / (high - low)).filter(|scale| scale.is_normal())?;
        let values = numbers.iter().map(|&number| ((tamed(number, range) - median) * scale) as f32);
        Some(Self { column, range, values: values.collect() })
    }
}
