//! Tuning the rules and the curves together, by Adam, with a lasso that drops idle conditions and
//! slopes. The loss is that of [`gradient`](super::gradient), summed over the rows, plus
//! `SHARPNESS_PENALTY · Σ |sharpness| + SLOPE_PENALTY · Σ |slope|`.

use std::ops::RangeInclusive;

use core_data::internal::numeric::fearless_simd::{Simd, SimdBase, f32x16};
use core_data::internal::numeric::random::Random;
use core_data::internal::numeric::{Adam, vectorised};
use rand::seq::SliceRandom;

use super::additive::Design;
use super::bank::{Bank, PerRule, RULES, load};
use super::gradient::{BATCH_ROWS, Batch, Parameters};

const STEPS_PER_ROOT_ROW: usize = 20;
const MIN_STEPS: usize = 200;
/// The rate falls from this to zero, in a straight line.
const FIRST_RATE: f64 = 0.03;
const CURVE_RATE_SHARE: f64 = 0.3;
const EPSILON: f32 = 1e-6;
const SHARPNESS_PENALTY: f32 = 1.5;
const SLOPE_PENALTY: f32 = 1.0;
const MIN_LOG_REACH: f32 = -9.0;

/// The rows to tune on.
pub(super) struct Rows<'a> {
    /// The scaled features, row after row.
    pub(super) features: &'a [f32],
    /// The values that each feature takes.
    pub(super) ranges: &'a [RangeInclusive<f32>],
    pub(super) design: &'a Design,
    /// How many of the design's curves are tuned. The targets are net of the others.
    pub(super) curves: usize,
    pub(super) targets: &'a [f32],
}

/// Deals the rows in batches, and shuffles them whenever they run out.
struct Dealer<'a> {
    rows: &'a Rows<'a>,
    order: Vec<usize>,
    dealt: usize,
    batch: Batch,
}

impl<'a> Dealer<'a> {
    fn new(rows: &'a Rows<'a>) -> Self {
        let count = rows.targets.len();
        Self { rows, order: (0..count).collect(), dealt: count, batch: Batch::default() }
    }

    fn deal(&mut self, random: &mut Random) -> &Batch {
        let Self { rows, order, dealt, batch } = self;
        let width = rows.ranges.len();
        batch.features.clear();
        batch.places.clear();
        batch.targets.clear();
        for _ in 0..BATCH_ROWS {
            if *dealt == order.len() {
                order.shuffle(random);
                *dealt = 0;
            }
            let row = order[*dealt];
            batch.features.extend_from_slice(&rows.features[row * width..][..width]);
            batch.places.extend_from_slice(&rows.design.row(row)[..rows.curves]);
            batch.targets.push(rows.targets[row]);
            *dealt += 1;
        }
        batch
    }
}

pub(super) fn tune(parameters: &mut Parameters, rows: &Rows<'_>, random: &mut Random) {
    let count = rows.targets.len();
    let steps = (STEPS_PER_ROOT_ROW * count.isqrt()).max(MIN_STEPS);
    let mut optimisers = parameters.groups().map(|group| Adam::new(group.len(), EPSILON));
    let (mut dealer, mut gradient) = (Dealer::new(rows), parameters.clone());
    for step in 0..steps {
        let batch = dealer.deal(random);
        let rate = FIRST_RATE * (1.0 - step as f64 / steps as f64);
        let mut rates = [rate; Parameters::GROUPS];
        rates[Parameters::CURVES] *= CURVE_RATE_SHARE;
        // The rules settle first, so that a condition is not dropped before it can prove its worth.
        let lasso = if step > steps / 5 { (rate / count as f64) as f32 } else { 0.0 };
        vectorised!(simd => {
            batch.gradient(simd, parameters, &mut gradient);
            let (groups, slopes) = (parameters.groups(), gradient.groups());
            for at in 0..Parameters::GROUPS {
                optimisers[at].step(groups[at], slopes[at], rates[at]);
            }
            let Bank { sharpnesses, slopes, .. } = &mut parameters.rules;
            shrink(simd, sharpnesses, SHARPNESS_PENALTY * lasso, &optimisers[Parameters::SHARPNESSES]);
            shrink(simd, slopes, SLOPE_PENALTY * lasso, &optimisers[Parameters::SLOPES]);
            confine(simd, &mut parameters.rules, rows.ranges);
        });
    }
}

/// The lasso's proximal step, in Adam's own metric: each number moves towards zero by
/// `amount / denominator`, and stops there.
#[inline(always)]
fn shrink<S: Simd>(simd: S, numbers: &mut [PerRule], amount: f32, optimiser: &Adam<f32>) {
    let denominators = optimiser.denominators().as_chunks::<RULES>().0;
    for (numbers, denominators) in numbers.iter_mut().zip(denominators) {
        let (old, limit) =
            (load(simd, numbers), f32x16::splat(simd, amount) / load(simd, denominators));
        // Adding zero leaves no negative zero, whose sign would depend on the processor.
        *numbers = (old - old.max(-limit).min(limit) + 0.0).to_array();
    }
}

/// Keeps the centres among the rows, and the reaches above zero.
#[inline(always)]
fn confine<S: Simd>(simd: S, rules: &mut Bank, ranges: &[RangeInclusive<f32>]) {
    for (centres, range) in rules.centres.iter_mut().zip(ranges) {
        *centres = (load(simd, centres).max(*range.start()).min(*range.end()) + 0.0).to_array();
    }
    for log_reaches in [&mut rules.log_below, &mut rules.log_above] {
        *log_reaches = load(simd, log_reaches).max(MIN_LOG_REACH).to_array();
    }
}
