//! Growing a new rule where rows are still answered badly.

use core_data::internal::numeric::fearless_simd::{f32x16, prelude::*};

use super::cover::{Cover, RUNS};
use super::search::{Sample, Sums};
use super::window::{Scored, errors, load, total};
use super::{Dice, MIN_SAMPLE};
use crate::adaptive::bins::BLOCK_ROWS;
use crate::adaptive::ensemble::Ensemble;
use crate::adaptive::propose::{MAX_DEPTH, Proposal, extend};
use crate::condition::Test;

/// What one more test must gain on the sample, and a whole rule on the window.
const MIN_TEST_GAIN: f32 = 2.0;
const MIN_SEED_GAIN: f32 = 10.0;
/// Added to curvatures, so that few rows count for less.
const RIDGE: f32 = 3.0;
/// The share of a Newton step that a seeded rule starts with, and the most that this may be.
const FIRST_STEP: f32 = 0.7;
const MAX_FIRST_WEIGHT: f32 = 2.0;

impl Ensemble {
    /// The tests of a rule for the class of some row that is answered badly.
    #[inline(always)]
    pub(super) fn seed<'a, S: Simd>(
        &self,
        simd: S,
        scored: &Scored<'a>,
        sample: &mut Sample<'a>,
        dice: &mut Dice,
    ) -> Vec<Test> {
        const DRAWS: usize = 32;
        let mut worst = (f32::MAX, 0);
        for _ in 0..DRAWS {
            let ((block, classes), row) =
                (&scored.blocks[dice.below(scored.blocks.len())], dice.below(BLOCK_ROWS));
            let class = usize::from(block.labels()[row]);
            if worst.0 >= 0.5 && classes[class][row] < worst.0 {
                worst = (classes[class][row], class);
            }
        }
        let (class, mut tests) = (worst.1, Vec::new());
        let merit = |Sums { gain, curvature }| gain * gain.abs() / (curvature + 2.0);
        for _ in 0..MAX_DEPTH {
            sample.clear();
            for (block, classes) in &scored.blocks {
                let mut curvatures = classes[class];
                for probability in &mut curvatures {
                    *probability *= 1.0 - *probability;
                }
                if !sample.add(
                    block,
                    Cover::of(simd, block, &tests),
                    &errors(block, class, &classes[class]),
                    &curvatures,
                ) {
                    break;
                }
            }
            let needed = (merit(sample.sums(None)) + MIN_TEST_GAIN).max(0.0);
            let columns = self.columns_to_try(&tests, dice).into_iter();
            match (sample.len() >= MIN_SAMPLE).then_some(columns) {
                Some(columns) => match sample.best_test(simd, columns, |_, _, sums| merit(sums)) {
                    Some((merit, test)) if merit > needed => tests = extend(&tests, test),
                    _ => break,
                },
                None => break,
            }
        }
        tests
    }
}

/// The rule with its first weights, and its gain over the whole window, if that is enough.
#[inline(always)]
pub(super) fn worthwhile<S: Simd>(
    simd: S,
    scored: &Scored<'_>,
    tests: Vec<Test>,
) -> Option<(Proposal, f32)> {
    let (classes, zero) = (scored.blocks.first()?.1.len(), f32x16::splat(simd, 0.0));
    let (mut gradients, mut squares, mut rows) = (vec![0.0; classes], zero, 0);
    for (block, classes) in &scored.blocks {
        let covered = Cover::of(simd, block, &tests);
        for (class, probabilities) in classes.iter().enumerate() {
            let (errors, mut sums) = (errors(block, class, probabilities), zero);
            for run in 0..RUNS {
                let (is_covered, probabilities) =
                    (covered.mask(simd, run), load(simd, probabilities, run));
                sums += is_covered.select(load(simd, &errors, run), zero);
                squares += is_covered.select(probabilities * probabilities, zero);
            }
            gradients[class] += total(&sums.to_array());
        }
        rows += covered.count();
    }
    let curvature = RIDGE + rows as f32 - total(&squares.to_array());
    let gain = gradients.iter().map(|gradient| gradient * gradient).sum::<f32>() / curvature;
    let weight = |gradient: &f32| {
        (FIRST_STEP * gradient / curvature).clamp(-MAX_FIRST_WEIGHT, MAX_FIRST_WEIGHT)
    };
    let coverage = f64::from(rows) / (scored.blocks.len() * BLOCK_ROWS) as f64;
    (gain >= MIN_SEED_GAIN).then(|| {
        (Proposal { tests, weights: gradients.iter().map(weight).collect(), coverage }, gain)
    })
}
