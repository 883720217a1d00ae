//! The latest rows of one concept, by block and by column, and the steady weights' view of them.

use std::collections::VecDeque;

use core_data::internal::numeric::exp_f32;
use core_data::internal::numeric::fearless_simd::{f32x16, prelude::*};
use serde::{Deserialize, Serialize};

use super::cover::{Cover, RUNS};
use crate::adaptive::bins::BLOCK_ROWS;
use crate::adaptive::weights::Sets;
use crate::condition::Test;

/// Keeps products of probabilities clear of slow subnormals.
const MIN_PROBABILITY: f32 = 1e-12;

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
}

/// One run of a block's values.
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, values: &Rows<f32>, run: usize) -> f32x16<S> {
    f32x16::load_array_ref(simd, &values.as_chunks().0[run])
}

#[inline(always)]
pub(super) fn store<S: Simd>(vector: f32x16<S>, values: &mut Rows<f32>, run: usize) {
    vector.store_array(&mut values.as_chunks_mut().0[run]);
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
                    *highest = highest.max(score);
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

    /// Moves the probabilities as a rule with these weights does when its tests change. A new rule
    /// has no `old` ones.
    #[inline(always)]
    pub(super) fn apply<S: Simd>(
        &mut self,
        simd: S,
        old: Option<&[Test]>,
        new: &[Test],
        weights: &[f32],
    ) {
        let factors: Vec<f32> = weights.iter().map(|&weight| odds(weight)).collect();
        for (block, classes) in &mut self.blocks {
            let old = if let Some(old) = old { Cover::of(simd, block, old) } else { Cover::NONE };
            let new = Cover::of(simd, block, new);
            for (probabilities, &factor) in classes.iter_mut().zip(&factors) {
                for run in 0..RUNS {
                    let with_old = load(simd, probabilities, run);
                    let without = old.mask(simd, run).select(with_old * (1.0 / factor), with_old);
                    let with_new = new.mask(simd, run).select(without * factor, without);
                    store(with_new.max(MIN_PROBABILITY), probabilities, run);
                }
            }
            normalise(classes);
        }
    }
}

/// What a weight multiplies a class's odds by.
#[inline(always)]
pub(super) fn odds(weight: f32) -> f32 {
    exp_f32(weight.clamp(-15.0, 15.0))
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
pub(super) fn total(values: &[f32]) -> f32 {
    let mut sums = [0.0; 16];
    for values in values.as_chunks::<16>().0 {
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum += value;
        }
    }
    sums.iter().sum()
}
