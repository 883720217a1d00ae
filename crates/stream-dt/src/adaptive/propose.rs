//! Grows a shallow tree on the model's errors over a block, and proposes a rule for each split.

use super::bins::{Binned, CUTS};
use crate::condition::{Comparison, Test};

pub(super) const MAX_DEPTH: usize = 4;
const MIN_ROWS: usize = 8;
const MIN_GAIN: f32 = 5.0;
/// Added to a group's curvature, so that small groups count for less.
const RIDGE: f32 = 5.0;
/// The share of a full Newton step that a new rule starts with.
const FIRST_STEP: f32 = 0.5;

pub(super) struct Proposal {
    pub tests: Vec<Test>,
    /// The starting weight for each class.
    pub weights: Vec<f32>,
    /// The share of the block that the rule covers.
    pub coverage: f64,
}

struct Cut {
    gain: f32,
    column: usize,
    bin: usize,
}

/// `gradients` holds, for each row, the curvature and then the error for each class.
#[inline(always)]
pub(super) fn propose(columns: &[Binned], gradients: &[f32], classes: usize) -> Vec<Proposal> {
    // A width that the compiler knows makes adding a row's gradient one instruction.
    match (classes + 1).next_multiple_of(4) {
        4 => Grower::new(columns, gradients, classes, 4).grow(4),
        8 => Grower::new(columns, gradients, classes, 8).grow(8),
        width => Grower::new(columns, gradients, classes, width).grow(width),
    }
}

struct Grower<'a> {
    columns: &'a [Binned],
    classes: usize,
    /// Each row's gradient, padded to the width.
    gradients: Vec<f32>,
    /// The sum of the gradients in each bin of one column.
    histogram: Vec<f32>,
    /// Each part of the gradient, summed over the left side of each of [`CUTS`] cuts.
    left: Vec<[f32; CUTS]>,
    total: Vec<f32>,
}

impl<'a> Grower<'a> {
    #[inline(always)]
    fn new(columns: &'a [Binned], unpadded: &[f32], classes: usize, width: usize) -> Self {
        let mut gradients = vec![0.0; unpadded.len() / (classes + 1) * width];
        for (padded, row) in gradients.chunks_exact_mut(width).zip(unpadded.chunks(classes + 1)) {
            for (part, slot) in padded.iter_mut().enumerate() {
                *slot = row.get(part).copied().unwrap_or(0.0);
            }
        }
        let bins = columns.iter().map(Binned::bins).max().unwrap_or(0) + 1;
        let (histogram, left) = (vec![0.0; bins * width], vec![[0.0; CUTS]; width]);
        Self { columns, classes, gradients, histogram, left, total: vec![0.0; width] }
    }

    #[inline(always)]
    fn grow(mut self, width: usize) -> Vec<Proposal> {
        let block_rows = self.gradients.len() / width;
        let mut proposals = Vec::new();
        let all: Vec<u8> = (0..=u8::MAX).take(block_rows).collect();
        let mut nodes = vec![(self.sum(&all, width), all, Vec::new(), 1)];
        while let Some((sum, rows, path, depth)) = nodes.pop() {
            let Some(cut) = self.best_cut(&rows, width) else { continue };
            let [left, right] = self.columns[cut.column].divide(cut.bin, &rows);
            let [left_test, right_test] = self.tests(&cut);
            let sides = [
                (self.sum(&left, width), left, extend(&path, left_test), depth + 1),
                (self.sum(&right, width), right, extend(&path, right_test), depth + 1),
            ];
            let (part, rows, tests, _) = &sides[usize::from(sides[1].0[0] < sides[0].0[0])];
            let step = |sum: &[f32], class: usize| sum[class + 1] / (sum[0] + RIDGE);
            let weights = (0..self.classes).map(|k| FIRST_STEP * (step(part, k) - step(&sum, k)));
            let coverage = rows.len() as f64 / block_rows as f64;
            proposals.push(Proposal { tests: tests.clone(), weights: weights.collect(), coverage });
            if depth < MAX_DEPTH {
                nodes.extend(sides.into_iter().rev().filter(|side| side.1.len() >= MIN_ROWS));
            }
        }
        proposals
    }

    #[inline(always)]
    fn sum(&self, rows: &[u8], width: usize) -> Vec<f32> {
        let mut sum = vec![0.0; width];
        for &row in rows {
            add(&mut sum[..width], &self.gradients[usize::from(row) * width..][..width]);
        }
        sum
    }

    fn tests(&self, cut: &Cut) -> [Test; 2] {
        let column = &self.columns[cut.column];
        let sides = match column.ordered {
            true => [Comparison::AtMost, Comparison::Above],
            false => [Comparison::Is, Comparison::IsNot],
        };
        sides.map(|comparison| Test {
            column: cut.column,
            comparison,
            value: column.values[cut.bin],
        })
    }

    #[inline(always)]
    fn best_cut(&mut self, rows: &[u8], width: usize) -> Option<Cut> {
        let mut best = Cut { gain: MIN_GAIN, column: usize::MAX, bin: 0 };
        let (total, left) = (&mut self.total[..width], &mut self.left[..width]);
        for (index, column) in self.columns.iter().enumerate() {
            let histogram = &mut self.histogram[..(column.bins() + 1) * width];
            histogram.fill(0.0);
            for &row in rows {
                let bin = usize::from(column.rows[usize::from(row)]);
                let gradient = &self.gradients[usize::from(row) * width..][..width];
                add(&mut histogram[bin * width..][..width], gradient);
            }
            total.fill(0.0);
            for bin in histogram[..column.bins() * width].chunks_exact_mut(width) {
                add(total, bin);
                if column.ordered {
                    bin.copy_from_slice(total);
                }
            }
            for first in (0..column.values.len()).step_by(CUTS) {
                let bins = &histogram[first * width..][..CUTS * width];
                for (part, left) in left.iter_mut().enumerate() {
                    for (cut, left) in left.iter_mut().enumerate() {
                        *left = bins[cut * width + part];
                    }
                }
                let gains = gains(left, total);
                if gains.iter().fold(false, |any, &gain| any | (gain > best.gain)) {
                    for (bin, &gain) in (first..).zip(&gains) {
                        if gain > best.gain && column.can_cut(bin) {
                            best = Cut { gain, column: index, bin };
                        }
                    }
                }
            }
        }
        (best.gain > MIN_GAIN).then_some(best)
    }
}

#[inline(always)]
fn add(sum: &mut [f32], gradient: &[f32]) {
    for (sum, gradient) in sum.as_chunks_mut::<4>().0.iter_mut().zip(gradient.as_chunks::<4>().0) {
        *sum = [0, 1, 2, 3].map(|part| sum[part] + gradient[part]);
    }
}

/// How much each cut raises |summed errors|² / (summed curvature + ridge).
#[inline(always)]
fn gains(left: &[[f32; CUTS]], total: &[f32]) -> [f32; CUTS] {
    let (mut on_left, mut on_right, mut together) = ([0.0; CUTS], [0.0; CUTS], 0.0);
    for (left, total) in left.iter().zip(total).skip(1) {
        together += total * total;
        for cut in 0..CUTS {
            on_left[cut] += left[cut] * left[cut];
            on_right[cut] += (total - left[cut]) * (total - left[cut]);
        }
    }
    let mut gains = [0.0; CUTS];
    for cut in 0..CUTS {
        gains[cut] = on_left[cut] / (left[0][cut] + RIDGE)
            + on_right[cut] / (total[0] - left[0][cut] + RIDGE)
            - together / (total[0] + RIDGE);
    }
    gains
}

/// The path with one more test, less those that it implies, in an order that equal rules share.
fn extend(path: &[Test], test: Test) -> Vec<Test> {
    let mut tests = Vec::with_capacity(path.len() + 1);
    tests.extend(path.iter().filter(|earlier| !test.implies(earlier)));
    tests.insert(tests.partition_point(|other| *other < test), test);
    tests
}
