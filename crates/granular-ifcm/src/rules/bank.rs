//! The rules side by side, one to a vector lane, so that one pass over a row fires them all.

use core_data::internal::numeric::exp_f32;
use core_data::internal::numeric::fearless_simd::{Simd, SimdBase, f32x16};
use serde::{Deserialize, Serialize};

use super::width::Sides;

pub(super) const RULES: usize = 16;
/// A rule this far behind the strongest, in logarithms, does not fire at all.
const MIN_LOG_STRENGTH: f32 = -25.0;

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

/// The parameters of up to [`RULES`] rules, or their gradient. Each list has an entry for each
/// feature.
#[derive(Clone, Debug)]
pub(super) struct Bank {
    /// How many lanes hold a rule.
    pub(super) count: usize,
    pub(super) log_weights: PerRule,
    pub(super) offsets: PerRule,
    pub(super) log_below: PerRule,
    pub(super) log_above: PerRule,
    pub(super) centres: Vec<PerRule>,
    pub(super) sharpnesses: Vec<PerRule>,
    pub(super) slopes: Vec<PerRule>,
}

/// What each rule makes of one row, before the rules are weighed against each other.
#[derive(Clone, Copy)]
pub(super) struct Judged<S: Simd> {
    /// The greatest is 0.
    pub(super) log_strengths: f32x16<S>,
    pub(super) outputs: f32x16<S>,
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
        /// The log weight of a lane without a rule.
        const NEVER: f32 = -1e30;
        let across = |vacant: f32, number: &dyn Fn(&Rule) -> f32| -> PerRule {
            std::array::from_fn(|lane| rules.get(lane).map_or(vacant, number))
        };
        let by_feature = |numbers: fn(&Rule) -> &[f32]| {
            (0..features).map(|at| across(0.0, &|rule| numbers(rule)[at])).collect()
        };
        Self {
            count: rules.len(),
            log_weights: across(NEVER, &|rule| rule.log_weight),
            offsets: across(0.0, &|rule| rule.offset),
            log_below: across(0.0, &|rule| rule.log_reach[0]),
            log_above: across(0.0, &|rule| rule.log_reach[1]),
            centres: by_feature(|rule| &rule.centre),
            sharpnesses: by_feature(|rule| &rule.sharpness),
            slopes: by_feature(|rule| &rule.slopes),
        }
    }

    pub(super) fn rules(&self) -> Vec<Rule> {
        (0..self.count).map(|lane| self.rule(lane)).collect()
    }

    pub(super) fn rule(&self, lane: usize) -> Rule {
        let own = |numbers: &[PerRule]| numbers.iter().map(|all| all[lane]).collect();
        Rule {
            log_weight: self.log_weights[lane],
            offset: self.offsets[lane],
            log_reach: [self.log_below[lane], self.log_above[lane]],
            centre: own(&self.centres),
            sharpness: own(&self.sharpnesses),
            slopes: own(&self.slopes),
        }
    }

    #[inline(always)]
    pub(super) fn reaches(&self) -> Sides<PerRule> {
        let mut reaches = Sides { below: self.log_below, above: self.log_above };
        for lane in 0..RULES {
            reaches.below[lane] = exp_f32(reaches.below[lane]);
            reaches.above[lane] = exp_f32(reaches.above[lane]);
        }
        reaches
    }

    /// Tries the rules on `N` rows, whose features are `values(index)`.
    #[inline(always)]
    pub(super) fn judge<S: Simd, const N: usize>(
        &self,
        simd: S,
        mut values: impl FnMut(usize) -> [f32; N],
    ) -> [Judged<S>; N] {
        let mut judged = [Judged {
            log_strengths: load(simd, &self.log_weights),
            outputs: load(simd, &self.offsets),
        }; N];
        let by_feature = self.centres.iter().zip(&self.sharpnesses).zip(&self.slopes);
        for (at, ((centres, sharpnesses), slopes)) in by_feature.enumerate() {
            let values = values(at);
            for row in 0..N {
                let value = f32x16::splat(simd, values[row]);
                let distances = (value - load(simd, centres)) * load(simd, sharpnesses);
                judged[row].log_strengths -= distances * distances;
                judged[row].outputs += value * load(simd, slopes);
            }
        }
        for row in &mut judged {
            row.log_strengths = row.log_strengths - row.log_strengths.reduce_max();
        }
        judged
    }

    #[inline(always)]
    pub(super) fn fire<S: Simd>(&self, simd: S, mut value: impl FnMut(usize) -> f32) -> Fired<S> {
        let [judged] = self.judge(
            simd,
            #[inline(always)]
            |at| [value(at)],
        );
        judged.fire(simd)
    }
}

impl<S: Simd> Judged<S> {
    #[inline(always)]
    pub(super) fn fire(&self, simd: S) -> Fired<S> {
        let mut strengths = self.log_strengths.to_array();
        exponentiate(&mut strengths);
        Fired::new(load(simd, &strengths), self.outputs)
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
        *strength = if *strength < MIN_LOG_STRENGTH { 0.0 } else { plain };
    }
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, numbers: &PerRule) -> f32x16<S> {
    f32x16::load_array_ref(simd, numbers)
}

#[cfg(test)]
mod tests {
    use core_data::internal::numeric::{ln_f32, vectorised};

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
            let (fired, Sides { below, above }) = (bank.fire(simd, |_| 1.0), bank.reaches());
            let [below, above] = [below, above].map(|reach| fired.blend(load(simd, &reach)));
            [fired.weights[0], 0.5 + fired.blend(fired.outputs), below, above]
        });
        assert!(found.iter().zip([0.75, 2.0, 1.5, 2.0]).all(|(a, b)| (a - b).abs() < 1e-6));
    }
}
