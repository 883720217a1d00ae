//! The latest rows of one concept, by block and by column, and the steady weights' view of them.

use std::collections::VecDeque;

use core_data::internal::numeric::exp_f32;
use serde::{Deserialize, Serialize};

use crate::adaptive::bins::BLOCK_ROWS;
use crate::adaptive::weights::Sets;
use crate::condition::{Comparison, Test};

/// A value for each row of a block.
pub(super) type Rows<T> = [T; BLOCK_ROWS];

/// A whole block of learned rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::adaptive) struct Kept {
    /// Column by column.
    pub cells: Vec<f64>,
    pub labels: Vec<u8>,
    /// Class by class, what the centres added to the steady scores. Empty if they added nothing.
    pub pulls: Vec<f32>,
    /// Each set's loss on these rows, before it learned them.
    pub losses: Sets,
}

impl Kept {
    #[inline(always)]
    pub(super) fn column(&self, column: usize) -> &Rows<f64> {
        &self.cells.as_chunks().0[column]
    }

    #[inline(always)]
    pub(super) fn labels(&self) -> &Rows<u8> {
        &self.labels.as_chunks().0[0]
    }

    /// 1 for the rows that pass every test, and otherwise 0.
    #[inline(always)]
    pub(super) fn covered(&self, tests: &[Test]) -> Rows<f32> {
        let mut covered = [1.0; BLOCK_ROWS];
        for test in tests {
            let (cells, value) = (self.column(test.column), test.value);
            match test.comparison {
                Comparison::AtMost => narrow(&mut covered, cells, |cell| cell <= value),
                Comparison::Above => narrow(&mut covered, cells, |cell| cell > value),
                _ => narrow(&mut covered, cells, |cell| test.holds_of(cell)),
            }
        }
        covered
    }
}

#[inline(always)]
fn narrow(covered: &mut Rows<f32>, cells: &Rows<f64>, holds: impl Fn(f64) -> bool) {
    for (covered, &cell) in covered.iter_mut().zip(cells) {
        *covered = if holds(cell) { *covered } else { 0.0 };
    }
}

/// The window's rows, the newest block first, with each class's probability.
pub(super) struct Scored<'a> {
    pub blocks: Vec<(&'a Kept, Vec<Rows<f32>>)>,
}

impl<'a> Scored<'a> {
    /// `score` gives each class's scores in a block.
    #[inline(always)]
    pub(super) fn new(window: &'a VecDeque<Kept>, score: impl Fn(&Kept) -> Vec<Rows<f32>>) -> Self {
        let mut blocks = Vec::with_capacity(window.len());
        for block in window.iter().rev() {
            let mut classes = score(block);
            let mut highest = [f32::MIN; BLOCK_ROWS];
            for scores in &classes {
                for (highest, &score) in highest.iter_mut().zip(scores) {
                    *highest = if score > *highest { score } else { *highest };
                }
            }
            for scores in &mut classes {
                for (score, highest) in scores.iter_mut().zip(&highest) {
                    let relative = *score - highest;
                    *score = exp_f32(if relative > -20.0 { relative } else { -20.0 });
                }
            }
            normalise(&mut classes);
            blocks.push((block, classes));
        }
        Self { blocks }
    }

    /// The squared error of all the probabilities.
    #[inline(always)]
    pub(super) fn loss(&self) -> f32 {
        let mut losses = [0.0; BLOCK_ROWS];
        for (block, classes) in &self.blocks {
            for (class, probabilities) in classes.iter().enumerate() {
                for (loss, error) in losses.iter_mut().zip(errors(block, class, probabilities)) {
                    *loss += error * error;
                }
            }
        }
        total(&losses)
    }

    /// Moves the probabilities as a rule with these weights does, when it is added or, with a
    /// `sign` of -1, removed.
    #[inline(always)]
    pub(super) fn apply(&mut self, tests: &[Test], weights: &[f32], sign: f32) {
        for (block, classes) in &mut self.blocks {
            reweigh(classes, &block.covered(tests), weights, sign);
        }
    }
}

/// Multiplies the covered rows' odds by the exponentials of the signed weights.
#[inline(always)]
pub(super) fn reweigh(classes: &mut [Rows<f32>], covered: &Rows<f32>, weights: &[f32], sign: f32) {
    for (probabilities, weight) in classes.iter_mut().zip(weights) {
        let factor = exp_f32((sign * weight).clamp(-10.0, 10.0));
        for (probability, &covered) in probabilities.iter_mut().zip(covered) {
            *probability = (*probability * if covered > 0.0 { factor } else { 1.0 }).max(1e-12);
        }
    }
    normalise(classes);
}

#[inline(always)]
fn normalise(classes: &mut [Rows<f32>]) {
    let mut sums = [0.0; BLOCK_ROWS];
    for values in classes.iter() {
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum += value;
        }
    }
    for sum in &mut sums {
        *sum = 1.0 / *sum;
    }
    for values in classes {
        for (value, per_sum) in values.iter_mut().zip(&sums) {
            *value *= per_sum;
        }
    }
}

/// Whether each row is of a class, less that class's probability.
#[inline(always)]
pub(super) fn errors(block: &Kept, class: usize, probabilities: &Rows<f32>) -> Rows<f32> {
    let mut errors = [0.0; BLOCK_ROWS];
    for ((error, &label), probability) in errors.iter_mut().zip(block.labels()).zip(probabilities) {
        *error = if label == class as u8 { 1.0 } else { 0.0 } - probability;
    }
    errors
}

/// In sixteen lanes whatever the vector width, so that the result never depends on it.
#[inline(always)]
pub(super) fn total(values: &Rows<f32>) -> f32 {
    let mut sums = [0.0; 16];
    for values in values.as_chunks::<16>().0 {
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum += value;
        }
    }
    sums.iter().sum()
}
