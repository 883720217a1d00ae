//! Tuning the rules and the curves together, by Adam on the pinball loss of both bounds.

use core_data::numeric::fearless_simd::{Simd, SimdBase, f32x16};
use core_data::numeric::random::Random;
use core_data::numeric::{Adam, vectorised};
use rand::seq::SliceRandom;

use super::additive::{Design, Place, read, spread};
use super::bank::{Bank, Fired, PerRule, RULES, exponentiate, load};

const BATCH: usize = 64;
const STEPS_PER_ROOT_ROW: usize = 20;
const FEWEST_STEPS: usize = 200;
/// The share of rows that each bound aims to leave outside. Calibration serves other coverages.
const TAIL: f32 = 0.05;
const FIRST_RATE: f64 = 0.03;
const CURVE_RATE_SHARE: f64 = 0.3;
const EPSILON: f32 = 1e-6;
/// The lasso penalties, against the loss summed over all rows.
const SHARPNESS_PENALTY: f32 = 1.5;
const SLOPE_PENALTY: f32 = 1.0;
const LEAST_LOG_REACH: f32 = -9.0;

/// The rows to tune on.
pub(super) struct Rows<'a> {
    /// The scaled features, row after row.
    pub(super) features: &'a [f32],
    /// Each feature's least and greatest value.
    pub(super) ranges: &'a [(f32, f32)],
    pub(super) design: &'a Design,
    /// How many of the design's curves are tuned. The targets are net of the others.
    pub(super) curves: usize,
    pub(super) targets: &'a [f32],
}

/// Some rows, copied together.
#[derive(Default)]
struct Batch {
    features: Vec<f32>,
    places: Vec<Place>,
    targets: Vec<f32>,
}

pub(super) fn tune(bank: &mut Bank, values: &mut [f32], rows: &Rows<'_>, random: &mut Random) {
    let (count, width) = (rows.targets.len(), rows.ranges.len());
    let steps = (STEPS_PER_ROOT_ROW * count.isqrt()).max(FEWEST_STEPS);
    let sizes = [4 * RULES, 3 * RULES * width, values.len()];
    let [mut heads, mut features, mut curves] = sizes.map(|size| Adam::new(size, EPSILON));
    let (mut slopes, mut curve_slopes) = (bank.clone(), values.to_vec());
    let (mut order, mut next): (Vec<usize>, _) = ((0..count).collect(), count);
    let mut batch = Batch::default();
    for step in 0..steps {
        batch.features.clear();
        batch.places.clear();
        batch.targets.clear();
        for _ in 0..BATCH {
            if next == count {
                order.shuffle(random);
                next = 0;
            }
            let row = order[next];
            batch.features.extend_from_slice(&rows.features[row * width..][..width]);
            batch.places.extend_from_slice(&rows.design.row(row)[..rows.curves]);
            batch.targets.push(rows.targets[row]);
            next += 1;
        }
        let rate = FIRST_RATE * (1.0 - step as f64 / steps as f64);
        // The rules settle first, so that a condition is not dropped before it can prove its worth.
        let lasso = if step > steps / 5 { (rate / count as f64) as f32 } else { 0.0 };
        vectorised!(simd => {
            gradient(simd, bank, values, &batch, &mut slopes, &mut curve_slopes);
            heads.step(bank.heads.as_flattened_mut(), slopes.heads.as_flattened(), rate);
            let parameters = bank.features.as_flattened_mut().as_flattened_mut();
            features.step(parameters, slopes.features.as_flattened().as_flattened(), rate);
            curves.step(values, &curve_slopes, CURVE_RATE_SHARE * rate);
            constrain(simd, bank, rows.ranges, lasso, features.denominators());
        });
    }
}

/// Writes the mean gradient of the loss: both bounds' pinball losses, and a Huber pull on the
/// prediction that keeps it in the middle of the rows rather than of the bounds.
#[inline(always)]
fn gradient<S: Simd>(
    simd: S,
    bank: &Bank,
    values: &[f32],
    batch: &Batch,
    slopes: &mut Bank,
    curve_slopes: &mut [f32],
) {
    let (width, curves) = (bank.features.len(), batch.places.len() / BATCH);
    let zero = f32x16::splat(simd, 0.0);
    // Each stage runs over the whole batch, so that the rows' long chains of sums overlap.
    let (mut strengths, mut outputs) = ([[0.0; RULES]; BATCH], [zero; BATCH]);
    let mut rests = [0.0; BATCH];
    for row in 0..BATCH {
        let features = &batch.features[row * width..][..width];
        let judged = bank.judge(
            simd,
            #[inline(always)]
            |at| features[at],
        );
        (strengths[row], outputs[row]) = (judged[0].to_array(), judged[1]);
        rests[row] = batch.targets[row] - read(&batch.places[row * curves..][..curves], values);
    }
    exponentiate(strengths.as_flattened_mut());

    let reaches = bank.reaches();
    let (belows, aboves) = (load(simd, &reaches[0]), load(simd, &reaches[1]));
    let (mut fired, mut blends) =
        ([Fired { weights: zero, outputs: zero }; BATCH], [[0.0; BATCH]; 3]);
    for row in 0..BATCH {
        let one = Fired::new(load(simd, &strengths[row]), outputs[row]);
        (blends[0][row], blends[1][row]) = (one.blend(one.outputs), one.blend(belows));
        (blends[2][row], fired[row]) = (one.blend(aboves), one);
    }
    let mut by_blend = [[0.0; BATCH]; 3];
    for row in 0..BATCH {
        let (error, below, above) = (rests[row] - blends[0][row], blends[1][row], blends[2][row]);
        let (under, over) = (f32::from(error < -below) - TAIL, f32::from(error > above) - TAIL);
        let pull = (error / (below + above)).clamp(-0.5, 0.5);
        by_blend[0][row] = (under - over - pull) / BATCH as f32;
        (by_blend[1][row], by_blend[2][row]) = (-under / BATCH as f32, -over / BATCH as f32);
    }

    curve_slopes.fill(0.0);
    let (mut by_strength, mut by_output, mut heads) = ([zero; BATCH], [zero; BATCH], [zero; 4]);
    for row in 0..BATCH {
        let Fired { weights, outputs } = fired[row];
        let (by_centre, by_below, by_above) =
            (by_blend[0][row], by_blend[1][row], by_blend[2][row]);
        let leads = (outputs - blends[0][row]) * by_centre
            + (belows - blends[1][row]) * by_below
            + (aboves - blends[2][row]) * by_above;
        (by_strength[row], by_output[row]) = (weights * leads, weights * by_centre);
        heads[0] += by_strength[row];
        heads[1] += by_output[row];
        heads[2] += weights * by_below;
        heads[3] += weights * by_above;
        spread(&batch.places[row * curves..][..curves], by_centre, curve_slopes);
    }
    let (by_below, by_above) = (heads[2] * belows, heads[3] * aboves);
    slopes.heads =
        [heads[0].to_array(), heads[1].to_array(), by_below.to_array(), by_above.to_array()];

    for (at, (own, slopes)) in bank.features.iter().zip(&mut slopes.features).enumerate() {
        let (centres, sharpnesses) = (load(simd, &own[0]), load(simd, &own[1]));
        let (mut first, mut second, mut by_slope) = (zero, zero, zero);
        for row in 0..BATCH {
            let value = f32x16::splat(simd, batch.features[row * width + at]);
            let moment = by_strength[row] * (value - centres);
            first += moment;
            second += moment * (value - centres);
            by_slope += by_output[row] * value;
        }
        let (by_centre, by_sharpness) =
            (first * sharpnesses * sharpnesses * 2.0, second * sharpnesses * -2.0);
        *slopes = [by_centre.to_array(), by_sharpness.to_array(), by_slope.to_array()];
    }
}

/// Keeps the centres among the rows, and takes the lasso's proximal step in Adam's own metric.
#[inline(always)]
fn constrain<S: Simd>(
    simd: S,
    bank: &mut Bank,
    ranges: &[(f32, f32)],
    lasso: f32,
    denominators: &[f32],
) {
    #[inline(always)]
    fn shrink<S: Simd>(simd: S, parameters: &mut PerRule, by: f32, denominators: &PerRule) {
        let (old, most) =
            (load(simd, parameters), f32x16::splat(simd, by) / load(simd, denominators));
        // Adding zero leaves no negative zero, whose sign would depend on the processor.
        *parameters = (old - old.max(-most).min(most) + 0.0).to_array();
    }
    let denominators = denominators.as_chunks::<RULES>().0.as_chunks::<3>().0;
    for ((own, &(least, greatest)), metric) in
        bank.features.iter_mut().zip(ranges).zip(denominators)
    {
        own[0] = (load(simd, &own[0]).max(least).min(greatest) + 0.0).to_array();
        shrink(simd, &mut own[1], SHARPNESS_PENALTY * lasso, &metric[1]);
        shrink(simd, &mut own[2], SLOPE_PENALTY * lasso, &metric[2]);
    }
    for reaches in &mut bank.heads[2..] {
        *reaches = load(simd, reaches).max(LEAST_LOG_REACH).to_array();
    }
}
