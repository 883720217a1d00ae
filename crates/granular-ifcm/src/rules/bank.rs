//! The rules side by side, one to a vector lane, so that one pass over a row fires them all.

use core_data::numeric::exp_f32;
use core_data::numeric::fearless_simd::{Simd, SimdBase, f32x16};
use serde::{Deserialize, Serialize};

pub(super) const RULES: usize = 16;
/// A rule this far behind the strongest, in logarithms, does not fire at all.
const FAINTEST: f32 = -25.0;

/// One number for each rule.
pub(super) type PerRule = [f32; RULES];

/// A rule over the scaled features. It fires in proportion to
/// `exp(log_weight - Σ (sharpness · (feature - centre))²)`, and then adds `offset + Σ slope · feature`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Rule {
    pub(super) log_weight: f32,
    pub(super) offset: f32,
    /// The logarithms of its reach below and above.
    pub(super) log_reach: [f32; 2],
    pub(super) centre: Vec<f32>,
    /// Zero where it sets no condition.
    pub(super) sharpness: Vec<f32>,
    pub(super) slopes: Vec<f32>,
}

/// The parameters of up to [`RULES`] rules, or their gradient.
#[derive(Clone, Debug)]
pub(super) struct Bank {
    /// The log weights, the offsets, and the log reaches below and above.
    pub(super) heads: [PerRule; 4],
    /// For each feature: the centres, the sharpnesses and the slopes.
    pub(super) features: Vec<[PerRule; 3]>,
}

/// What each rule makes of one row.
#[derive(Clone, Copy)]
pub(super) struct Fired<S: Simd> {
    /// They add up to 1.
    pub(super) weights: f32x16<S>,
    pub(super) outputs: f32x16<S>,
}

impl Bank {
    pub(super) fn of(rules: &[Rule], features: usize) -> Self {
        let vacant = [[-1e30; RULES], [0.0; RULES], [0.0; RULES], [0.0; RULES]];
        let mut bank = Self { heads: vacant, features: vec![[[0.0; RULES]; 3]; features] };
        for (lane, rule) in rules.iter().enumerate() {
            let heads = [rule.log_weight, rule.offset, rule.log_reach[0], rule.log_reach[1]];
            bank.heads.iter_mut().zip(heads).for_each(|(all, own)| all[lane] = own);
            for (at, [centres, sharpnesses, slopes]) in bank.features.iter_mut().enumerate() {
                (centres[lane], sharpnesses[lane], slopes[lane]) =
                    (rule.centre[at], rule.sharpness[at], rule.slopes[at]);
            }
        }
        bank
    }

    pub(super) fn rule(&self, lane: usize) -> Rule {
        let [log_weight, offset, below, above] = self.heads.map(|all| all[lane]);
        let [centre, sharpness, slopes] =
            [0, 1, 2].map(|part| self.features.iter().map(|all| all[part][lane]).collect());
        Rule { log_weight, offset, log_reach: [below, above], centre, sharpness, slopes }
    }

    /// Each rule's reach below and above.
    #[inline(always)]
    pub(super) fn reaches(&self) -> [PerRule; 2] {
        let mut reaches = [self.heads[2], self.heads[3]];
        for reach in reaches.as_flattened_mut() {
            *reach = exp_f32(*reach);
        }
        reaches
    }

    /// Each rule's logarithmic strength and its output, for the features `value(index)`.
    #[inline(always)]
    pub(super) fn judge<S: Simd>(&self, simd: S, value: impl Fn(usize) -> f32) -> [f32x16<S>; 2] {
        let (mut strengths, mut outputs) = (load(simd, &self.heads[0]), load(simd, &self.heads[1]));
        for (at, [centres, sharpnesses, slopes]) in self.features.iter().enumerate() {
            let value = f32x16::splat(simd, value(at));
            let distances = (value - load(simd, centres)) * load(simd, sharpnesses);
            strengths -= distances * distances;
            outputs += value * load(simd, slopes);
        }
        [strengths - strengths.reduce_max(), outputs]
    }

    #[inline(always)]
    pub(super) fn fire<S: Simd>(&self, simd: S, value: impl Fn(usize) -> f32) -> Fired<S> {
        let [strengths, outputs] = self.judge(simd, value);
        let mut strengths = strengths.to_array();
        exponentiate(&mut strengths);
        Fired::new(load(simd, &strengths), outputs)
    }
}

impl<S: Simd> Fired<S> {
    #[inline(always)]
    pub(super) fn new(strengths: f32x16<S>, outputs: f32x16<S>) -> Self {
        Self { weights: strengths / strengths.reduce_sum(), outputs }
    }

    /// The weighted mean of one number for each rule.
    #[inline(always)]
    pub(super) fn blend(&self, numbers: f32x16<S>) -> f32 {
        (self.weights * numbers).reduce_sum()
    }
}

/// Turns logarithmic strengths into strengths.
#[inline(always)]
pub(super) fn exponentiate(strengths: &mut [f32]) {
    for strength in strengths {
        let plain = exp_f32(*strength);
        *strength = if *strength < FAINTEST { 0.0 } else { plain };
    }
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, numbers: &PerRule) -> f32x16<S> {
    f32x16::load_array_ref(simd, numbers)
}

#[cfg(test)]
mod tests {
    use core_data::numeric::{ln_f32, vectorised};

    use super::*;

    #[test]
    fn two_rules_match_a_hand_calculation() {
        let rule = |weight: f32, offset, below: f32, centre, slope| Rule {
            log_weight: ln_f32(weight),
            offset,
            log_reach: [ln_f32(below), ln_f32(2.0)],
            centre: vec![centre],
            sharpness: vec![1.0],
            slopes: vec![slope],
        };
        let bank = Bank::of(&[rule(3.0, 1.0, 1.0, 0.0, 0.0), rule(1.0, -1.0, 3.0, 2.0, 4.0)], 1);
        let found = vectorised!(simd => {
            let (fired, [below, above]) = (bank.fire(simd, |_| 1.0), bank.reaches());
            let [below, above] = [below, above].map(|reach| fired.blend(load(simd, &reach)));
            [fired.weights[0], 0.5 + fired.blend(fired.outputs), below, above]
        });
        assert!(found.iter().zip([0.75, 2.0, 1.5, 2.0]).all(|(a, b)| (a - b).abs() < 1e-6));
    }
}
