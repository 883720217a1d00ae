//! Changing one test of a rule.

use core_data::internal::numeric::fearless_simd::{f32x16, prelude::*};
use core_data::internal::numeric::ln_f32;

use super::cover::{Cover, RUNS};
use super::search::{Sample, Sums};
use super::window::{Kept, Rows, Scored, load, odds, store};
use super::{Dice, MIN_SAMPLE};
use crate::adaptive::bins::BLOCK_ROWS;
use crate::adaptive::ensemble::Ensemble;
use crate::adaptive::propose::{MAX_DEPTH, extend};
use crate::condition::Test;

/// Steady weights lag behind what a better rule would earn, so a revision tries them enlarged.
const OPTIMISM: f32 = 1.5;
/// Rows whose log-likelihood the rule moves by less say nothing about it.
const MIN_EFFECT: f32 = 0.1;
/// The log-likelihood that a revision must gain, unless it only moves a threshold.
const MIN_REVISION_GAIN: f32 = 3.0;

impl Ensemble {
    /// The rule's tests with one of them dropped, changed or added, if that raises the likelihood.
    #[inline(always)]
    pub(super) fn revised<'a, S: Simd>(
        &self,
        simd: S,
        scored: &Scored<'a>,
        rule: usize,
        weights: &[f32],
        sample: &mut Sample<'a>,
        dice: &mut Dice,
    ) -> Option<Vec<Test>> {
        let tests = &self.rules[rule].tests;
        let (mut rest, choice) = (tests.clone(), dice.below(MAX_DEPTH.min(tests.len() + 1)));
        let removed = (choice < tests.len()).then(|| rest.remove(choice));
        let influences: Vec<Influence> =
            weights.iter().map(|&weight| Influence::of(weight)).collect();
        sample.clear();
        for (block, classes) in &scored.blocks {
            let candidates = Cover::of(simd, block, &rest);
            let covered = candidates & Cover::of(simd, block, removed.as_slice());
            let effects = effects(simd, block, classes, covered, &influences);
            let chosen = candidates & Cover::beyond(simd, &effects, MIN_EFFECT);
            if !sample.add(block, chosen, &effects, &[0.0; BLOCK_ROWS]) {
                break;
            }
        }
        if sample.len() < MIN_SAMPLE {
            return None;
        }
        let (present, plain) = (sample.sums(removed.as_ref()).gain, sample.sums(None).gain);
        let is_better_without = !rest.is_empty() && plain > present;
        let merit = |column, comparison, sums: Sums| {
            let is_moved =
                removed.is_some_and(|old| (old.column, old.comparison) == (column, comparison));
            sums.gain - if is_moved { 0.0 } else { MIN_REVISION_GAIN }
        };
        match sample.best_test(simd, self.columns_to_try(tests, dice).into_iter(), merit) {
            Some((merit, test)) if merit > if is_better_without { plain } else { present } => {
                Some(extend(&rest, test))
            }
            _ => is_better_without.then_some(rest),
        }
    }
}

/// What a rule does to one class.
struct Influence {
    /// Takes its present weight out of the odds.
    undoing: f32,
    /// The weight that a revision hopes for, and its factor on the odds.
    hoped: f32,
    hoped_odds: f32,
}

impl Influence {
    #[inline(always)]
    fn of(weight: f32) -> Self {
        let hoped_odds = odds(OPTIMISM * weight);
        Self { undoing: odds(-weight), hoped: ln_f32(hoped_odds), hoped_odds }
    }
}

/// How much greater each row's log-likelihood is with a rule than without. The probabilities of
/// the rows that are `covered` count it in already.
#[inline(always)]
fn effects<S: Simd>(
    simd: S,
    block: &Kept,
    classes: &[Rows<f32>],
    covered: Cover,
    influences: &[Influence],
) -> Rows<f32> {
    let (mut effects, mut ratios) = ([0.0; BLOCK_ROWS], [0.0; BLOCK_ROWS]);
    for run in 0..RUNS {
        let (mut without, mut with) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
        for (probabilities, influence) in classes.iter().zip(influences) {
            let present = load(simd, probabilities, run);
            let undone = covered.mask(simd, run).select(present * influence.undoing, present);
            (without, with) = (without + undone, with + undone * influence.hoped_odds);
        }
        store(with / without, &mut ratios, run);
    }
    for (class, &Influence { hoped, .. }) in influences.iter().enumerate() {
        for (effect, &label) in effects.iter_mut().zip(block.labels()) {
            *effect += if label == class as u8 { hoped } else { 0.0 };
        }
    }
    for (effect, ratio) in effects.iter_mut().zip(ratios) {
        *effect -= ln_f32(ratio);
    }
    effects
}
