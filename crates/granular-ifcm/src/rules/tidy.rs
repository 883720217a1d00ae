//! Making tuned rules fit to be read: few conditions, each of which says something, and no two rules
//! alike.

use std::ops::RangeInclusive;

use core_data::internal::numeric::fearless_simd::SimdBase;
use core_data::internal::numeric::{exp_f32, ln_f32, vectorised};

use super::bank::{Bank, RULES, Rule};
use super::predictor::scaled;
use crate::feature::Feature;

pub(super) const MAX_CONDITIONS: usize = 4;
pub(super) const MAX_SLOPES: usize = 3;
/// A rule that never has this much weight is dropped.
const MIN_PEAK_WEIGHT: f32 = 0.05;
/// Distances times a sharpness. A condition is 96% met at the first, and 91% at the second.
const AT_THE_END: f32 = 0.2;
const NEAR: f32 = 0.3;
/// A slope below this is a trace that the lasso left.
const MIN_SLOPE: f32 = 0.02;

/// The values that a feature takes, as the rules see them.
#[derive(Clone)]
pub(super) struct Axis {
    pub(super) range: RangeInclusive<f32>,
    /// Whether it takes only the two ends.
    pub(super) is_flag: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Low,
    High,
}

impl Axis {
    pub(super) fn of(feature: &Feature) -> Self {
        Self {
            range: scaled(feature, feature.min)..=scaled(feature, feature.max),
            is_flag: feature.is_flag(),
        }
    }

    /// The end of the range at which a condition is as good as fully met, if there is one.
    pub(super) fn end_at(&self, centre: f32, sharpness: f32) -> Option<End> {
        let (end, place) = if centre > self.middle() {
            (End::High, self.range.end())
        } else {
            (End::Low, self.range.start())
        };
        (self.is_flag || ((place - centre) * sharpness).abs() < AT_THE_END).then_some(end)
    }

    /// How far a condition lowers a rule's log strength where it is met least, against where it is
    /// met best.
    fn contrast(&self, centre: f32, sharpness: f32) -> f32 {
        let [low, high] =
            [self.range.start(), self.range.end()].map(|end| (end - centre) * (end - centre));
        sharpness * sharpness * if self.is_flag { (high - low).abs() } else { low.max(high) }
    }

    fn middle(&self) -> f32 {
        self.range.start().midpoint(*self.range.end())
    }
}

/// The rules that fire most come first, and one with no condition last. `probes` are some rows.
pub(super) fn tidy(bank: &Bank, axes: &[Axis], probes: &[Vec<f32>]) -> Vec<Rule> {
    let (mut peaks, mut totals) = ([0.0f32; RULES], [0.0f32; RULES]);
    vectorised!(simd => for probe in probes {
        let weights = bank.fire(simd, #[inline(always)] |at| probe[at]).weights.to_array();
        for lane in 0..RULES {
            peaks[lane] = if weights[lane] > peaks[lane] { weights[lane] } else { peaks[lane] };
            totals[lane] += weights[lane];
        }
    });
    let mut lanes: Vec<usize> = (0..RULES).filter(|&lane| peaks[lane] >= MIN_PEAK_WEIGHT).collect();
    lanes.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    let mut kept: Vec<(Rule, f32)> = Vec::new();
    for lane in lanes {
        let rule = without_idle_terms(bank.rule(lane), axes);
        match kept.iter_mut().find(|(earlier, _)| say_the_same(earlier, &rule, axes)) {
            Some((earlier, total)) => {
                absorb(earlier, &rule, totals[lane] / (*total + totals[lane]));
                *total += totals[lane];
            }
            None => kept.push((rule, totals[lane])),
        }
    }
    kept.sort_by_key(|(rule, _)| rule.sharpness.iter().all(|&sharpness| sharpness == 0.0));
    kept.into_iter().map(|(rule, _)| rule).collect()
}

/// The rule without the conditions that do not even halve its strength anywhere, and without traces
/// of slopes. The features average zero, which gives what a dropped condition cost in the mean.
fn without_idle_terms(mut rule: Rule, axes: &[Axis]) -> Rule {
    for ((sharpness, centre), axis) in rule.sharpness.iter_mut().zip(&rule.centre).zip(axes) {
        if axis.contrast(*centre, *sharpness) < std::f32::consts::LN_2 {
            let variance = if axis.is_flag { -axis.range.start() * axis.range.end() } else { 1.0 };
            rule.log_weight -= *sharpness * *sharpness * (centre * centre + variance);
            *sharpness = 0.0;
        }
    }
    drop_traces(&mut rule.slopes);
    rule
}

pub(super) fn drop_traces(slopes: &mut [f32]) {
    slopes.iter_mut().filter(|slope| slope.abs() < MIN_SLOPE).for_each(|slope| *slope = 0.0);
}

/// Whether two rules set conditions on the same features, and at nearly the same places.
fn say_the_same(first: &Rule, second: &Rule, axes: &[Axis]) -> bool {
    axes.iter().enumerate().all(|(at, axis)| {
        let sharpnesses = [first, second].map(|rule| rule.sharpness[at].abs());
        let centres = [first, second].map(|rule| rule.centre[at]);
        match sharpnesses {
            [0.0, _] | [_, 0.0] => sharpnesses[0] == sharpnesses[1],
            [a, b] => match [axis.end_at(centres[0], a), axis.end_at(centres[1], b)] {
                [Some(first), Some(second)] => first == second,
                _ => (centres[0] - centres[1]).abs() * a.max(b) < NEAR,
            },
        }
    })
}

/// Makes one rule act nearly as it did together with another, which had this `share` of their weight.
fn absorb(rule: &mut Rule, other: &Rule, share: f32) {
    let mix = |own: f32, other: f32| own + share * (other - own);
    rule.log_weight -= ln_f32(1.0 - share);
    rule.offset = mix(rule.offset, other.offset);
    for (own, other) in rule.log_reach.iter_mut().zip(other.log_reach) {
        *own = ln_f32(mix(exp_f32(*own), exp_f32(other)));
    }
    rule.slopes.iter_mut().zip(&other.slopes).for_each(|(own, &other)| *own = mix(*own, other));
    let mut order: Vec<usize> = (0..rule.slopes.len()).collect();
    order.sort_by(|&a, &b| rule.slopes[b].abs().total_cmp(&rule.slopes[a].abs()));
    order.into_iter().skip(MAX_SLOPES).for_each(|at| rule.slopes[at] = 0.0);
}
