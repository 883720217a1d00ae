//! The loss that tuning lowers, and its gradient.
//!
//! For a row with features `x`, each rule has
//!
//! ```text
//! log strength = log weight - Σ (sharpness · (x - centre))²
//! weight       = softmax of the rules' log strengths
//! output       = offset + Σ slope · x
//! ```
//!
//! The prediction is the curves' sum plus the weighted mean of the outputs, held within the target's
//! bounds. `below` and `above` are the weighted means of the rules' reaches, times their
//! [`Widening`](super::width::Widening). With `error = target - prediction`,
//!
//! ```text
//! loss = PULL · huber(error) + pinball(-error, below) + pinball(error, above)
//! pinball(error, reach) = TAIL · reach + hinge(error - reach)
//! ```
//!
//! `huber` has the slope `error / width`, held within `±MAX_PULL`, so it aims at the mean. The hinge's
//! corner is rounded over `CORNER` of the reach, which lets more rows say where the quantile lies.
//! Each term takes the other's subject as given: `huber` moves only the prediction, and the pinballs
//! only the reaches. A prediction beyond a bound still feels its error, which is none for a target
//! that lies on that bound. Last, the curves pay their penalty for roughness.

use core_data::internal::numeric::fearless_simd::{Simd, SimdBase, f32x16};

use super::additive::Moments;
use super::bank::{Fired, load};
use super::batch::{BATCH_ROWS, Forward, Parameters, PerRow, Rows, window};
use super::width::{Sides, held, ramp};

/// The share of rows that each bound aims to leave outside. Calibration serves other coverages.
const TAIL: f32 = 0.05;
const CORNER: f32 = 0.9;
const PULL: f32 = 3.0;
const MAX_PULL: f32 = 0.8;
/// The `width` of `huber` is the row's own, with this share of the usual one, which keeps it from zero.
const USUAL_SHARE: f32 = 0.15;
/// About the width of an interval around the first curves, in the unit of their errors.
const FIRST_WIDTH: f32 = 3.0;
/// How fast the usual width follows that of the batches.
const WIDTH_RATE: f32 = 0.05;

/// The loss, which remembers how wide the intervals have lately been.
#[derive(Default)]
pub(super) struct Loss {
    usual_width: Option<f32>,
}

/// For each row of a batch, the slopes of the mean loss.
struct RowSlopes {
    by_sum: PerRow,
    by_log_reach: Sides<PerRow>,
}

impl Loss {
    /// The usual width, as a share of what it was at first.
    #[inline(always)]
    pub(super) fn narrowing(&self) -> f32 {
        self.usual_width.map_or(1.0, |width| width / FIRST_WIDTH)
    }

    /// Writes the gradient of the mean loss of the batch from row `first`. `by_x` is the loss's
    /// slope along `x`.
    #[inline(always)]
    pub(super) fn gradient<S: Simd>(
        &mut self,
        simd: S,
        rows: &Rows,
        first: usize,
        at: &Parameters,
        gradient: &mut Parameters,
    ) {
        let forward = rows.forward(simd, first, at);
        let slopes = self.row_slopes(rows, first, &forward);
        by_widening(rows, first, at, &forward.sums, &slopes, gradient);
        by_rules(simd, rows, first, at, &forward, &slopes, gradient);

        let mut moments = Moments::new(at.curves.len());
        for (&by_sum, places) in slopes.by_sum.iter().zip(rows.places(first)) {
            moments.add(places, by_sum);
        }
        moments.write(&mut gradient.curves);
        let weight = self.narrowing() / rows.count as f32;
        for (apart, band) in
            rows.penalty.iter().enumerate().filter(|(apart, band)| band.len() > *apart)
        {
            add_products(weight, band, &at.curves[apart..], &mut gradient.curves);
            if apart > 0 {
                add_products(weight, band, &at.curves, &mut gradient.curves[apart..]);
            }
        }
    }

    #[inline(always)]
    fn row_slopes<S: Simd>(
        &mut self,
        rows: &Rows,
        first: usize,
        forward: &Forward<S>,
    ) -> RowSlopes {
        let Forward { sums, reaches, .. } = forward;
        let width = (reaches.below.sum() + reaches.above.sum()) / BATCH_ROWS as f32;
        let usual = self.usual_width.map_or(width, |usual| usual + WIDTH_RATE * (width - usual));
        self.usual_width = Some(usual);
        let targets = window(&rows.targets, first);
        let mut slopes = RowSlopes { by_sum: PerRow::default(), by_log_reach: Sides::default() };
        for row in 0..BATCH_ROWS {
            let error = targets[row] - rows.held(sums[row]);
            let (below, above) = (reaches.below[row], reaches.above[row]);
            let width = (1.0 - USUAL_SHARE) * (below + above) + USUAL_SHARE * usual;
            slopes.by_sum[row] =
                -PULL / BATCH_ROWS as f32 * held(error / width, -MAX_PULL, MAX_PULL);
            // A side that the bounds have cut off has nothing to learn.
            slopes.by_log_reach.below[row] =
                if sums[row] > rows.floor { by_log_reach(-error, below) } else { 0.0 };
            slopes.by_log_reach.above[row] =
                if sums[row] < rows.ceiling { by_log_reach(error, above) } else { 0.0 };
        }
        slopes
    }
}

#[inline(always)]
fn by_log_reach(error: f32, reach: f32) -> f32 {
    let missed = held((error - reach) * (1.0 / CORNER) + 0.5 * reach, 0.0, reach);
    (TAIL * reach - missed) / BATCH_ROWS as f32
}

#[inline(always)]
fn by_widening(
    rows: &Rows,
    first: usize,
    at: &Parameters,
    sums: &PerRow,
    slopes: &RowSlopes,
    gradient: &mut Parameters,
) {
    let (Sides { below, above }, widening) = (&slopes.by_log_reach, &mut gradient.widening);
    let mut both = *below;
    for row in 0..BATCH_ROWS {
        both[row] += above[row];
    }
    for (slope, feature) in widening.by_feature.iter_mut().zip(&rows.features) {
        *slope = product(&both, window(feature, first));
    }
    for (piece, ends) in at.widening.knots.windows(2).enumerate() {
        let mut ramps = PerRow::default();
        for row in 0..BATCH_ROWS {
            ramps[row] = ramp(ends, sums[row]);
        }
        (widening.below[piece], widening.above[piece]) =
            (product(below, &ramps), product(above, &ramps));
    }
}

#[inline(always)]
fn by_rules<S: Simd>(
    simd: S,
    rows: &Rows,
    first: usize,
    at: &Parameters,
    forward: &Forward<S>,
    slopes: &RowSlopes,
    gradient: &mut Parameters,
) {
    let (Forward { fired, outputs, blends, .. }, by_sum) = (forward, &slopes.by_sum);
    let mut by_blend = slopes.by_log_reach;
    for row in 0..BATCH_ROWS {
        by_blend.below[row] /= blends.below[row];
        by_blend.above[row] /= blends.above[row];
    }

    // A blend moves with a rule's own number by the rule's weight, and with its log strength by
    // weight · (own number - blend).
    let (zero, reaches) = (f32x16::splat(simd, 0.0), at.rules.reaches());
    let (belows, aboves) = (load(simd, &reaches.below), load(simd, &reaches.above));
    let (mut by_log_strength, mut by_output) = ([zero; BATCH_ROWS], [zero; BATCH_ROWS]);
    let (mut by_log_weight, mut by_offset) = (zero, zero);
    let (mut by_below, mut by_above) = (zero, zero);
    for (row, &Fired { weights, outputs: own }) in fired.iter().enumerate() {
        let leads = (own - outputs[row]) * by_sum[row]
            + (belows - blends.below[row]) * by_blend.below[row]
            + (aboves - blends.above[row]) * by_blend.above[row];
        by_log_strength[row] = weights * leads;
        by_output[row] = weights * by_sum[row];
        by_log_weight += by_log_strength[row];
        by_offset += by_output[row];
        by_below += weights * by_blend.below[row];
        by_above += weights * by_blend.above[row];
    }
    let rules = &mut gradient.rules;
    rules.log_weights = by_log_weight.to_array();
    rules.offsets = by_offset.to_array();
    rules.log_below = (by_below * belows).to_array();
    rules.log_above = (by_above * aboves).to_array();

    // A log strength moves with a centre by 2 · sharpness² · (x - centre), and with a sharpness
    // by -2 · sharpness · (x - centre)².
    for (feature, values) in rows.features.iter().enumerate() {
        let centres = load(simd, &at.rules.centres[feature]);
        let sharpnesses = load(simd, &at.rules.sharpnesses[feature]);
        let (mut first_moment, mut second_moment, mut by_slope) = (zero, zero, zero);
        for (row, &value) in window(values, first).iter().enumerate() {
            let value = f32x16::splat(simd, value);
            let moment = by_log_strength[row] * (value - centres);
            first_moment += moment;
            second_moment += moment * (value - centres);
            by_slope += by_output[row] * value;
        }
        rules.centres[feature] = (first_moment * sharpnesses * sharpnesses * 2.0).to_array();
        rules.sharpnesses[feature] = (second_moment * sharpnesses * -2.0).to_array();
        rules.slopes[feature] = by_slope.to_array();
    }
}

#[inline(always)]
fn product(first: &PerRow, second: &[f32; BATCH_ROWS]) -> f32 {
    let mut products = *first;
    for row in 0..BATCH_ROWS {
        products[row] *= second[row];
    }
    products.sum()
}

#[inline(always)]
fn add_products(times: f32, first: &[f32], second: &[f32], sums: &mut [f32]) {
    for (sum, (first, second)) in sums.iter_mut().zip(first.iter().zip(second)) {
        *sum += times * first * second;
    }
}

#[cfg(test)]
mod tests {
    use core_data::internal::numeric::random::seeded;
    use core_data::internal::numeric::vectorised;
    use rand::RngExt;

    use super::*;
    use crate::rules::additive::{Pieces, Place};
    use crate::rules::bank::{Bank, RULES};
    use crate::rules::width::Widening;

    const FEATURES: usize = 3;

    /// The rules' blended output and reaches, straight from the equations and in double precision.
    fn blends(rows: &Rows, at: &Parameters, row: usize) -> [f64; 3] {
        let (mut total, mut sums) = (0.0, [0.0; 3]);
        for rule in (0..RULES).map(|lane| at.rules.rule(lane)) {
            let (mut log_strength, mut output) =
                (f64::from(rule.log_weight), f64::from(rule.offset));
            for (at, values) in rows.features.iter().enumerate() {
                let [x, centre, sharpness, slope] =
                    [values[row], rule.centre[at], rule.sharpness[at], rule.slopes[at]]
                        .map(f64::from);
                log_strength -= (sharpness * (x - centre)).powi(2);
                output += slope * x;
            }
            let [below, above] = rule.log_reach.map(|log| f64::from(log).exp());
            total += log_strength.exp();
            for (sum, own) in sums.iter_mut().zip([output, below, above]) {
                *sum += log_strength.exp() * own;
            }
        }
        sums.map(|sum| sum / total)
    }

    fn prediction(rows: &Rows, at: &Parameters, row: usize) -> f64 {
        f64::from(Pieces::of(&at.curves).read(&rows.places[row..=row])) + blends(rows, at, row)[0]
    }

    fn reaches(rows: &Rows, at: &Parameters, row: usize, prediction: f64) -> [f64; 2] {
        let slopes = at.widening.by_feature.iter().zip(&rows.features);
        let shared: f64 = slopes.map(|(slope, values)| f64::from(slope * values[row])).sum();
        let (logs, [_, below, above]) =
            (at.widening.by_prediction(prediction as f32), blends(rows, at, row));
        [
            below * (shared + f64::from(logs.below)).exp(),
            above * (shared + f64::from(logs.above)).exp(),
        ]
    }

    /// The function whose slope is `value`, held from `low` to `high`.
    fn rounded(value: f64, low: f64, high: f64) -> f64 {
        let held = value.clamp(low, high);
        held * (value - held / 2.0)
    }

    /// The mean loss at `moved`, with what each term takes as given from `given`.
    fn loss(rows: &Rows, given: &Parameters, moved: &Parameters) -> f64 {
        let [tail, corner, pull, max_pull, usual_share] =
            [TAIL, CORNER, PULL, MAX_PULL, USUAL_SHARE].map(f64::from);
        let predictions: Vec<f64> =
            (0..BATCH_ROWS).map(|row| prediction(rows, given, row)).collect();
        let given: Vec<[f64; 2]> =
            (0..BATCH_ROWS).map(|row| reaches(rows, given, row, predictions[row])).collect();
        let usual = given.as_flattened().iter().sum::<f64>() / BATCH_ROWS as f64;
        let of_row = |row: usize| {
            let target = f64::from(rows.targets[row]);
            let width = (1.0 - usual_share) * (given[row][0] + given[row][1]) + usual_share * usual;
            let huber = width
                * rounded((target - prediction(rows, moved, row)) / width, -max_pull, max_pull);
            let (error, reaches) =
                (target - predictions[row], reaches(rows, moved, row, predictions[row]));
            let pinball = |side: usize, error: f64| {
                let corner = corner * given[row][side];
                tail * reaches[side]
                    + corner * rounded((error - reaches[side]) / corner + 0.5, 0.0, 1.0)
            };
            pull * huber + pinball(0, -error) + pinball(1, error)
        };
        // The penalty is that of `bends` in the test below.
        let bends = moved
            .curves
            .windows(3)
            .map(|three| f64::from(three[0] - 2.0 * three[1] + three[2]).powi(2));
        let roughness = bends.sum::<f64>() / 2.0 * usual / f64::from(FIRST_WIDTH);
        ((0..BATCH_ROWS).map(of_row).sum::<f64>() + roughness) / BATCH_ROWS as f64
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let mut random = seeded(3);
        let mut draws = |reach: f32| {
            (0..BATCH_ROWS).map(|_| random.random_range(-reach..reach)).collect::<Vec<_>>()
        };
        let bends =
            [vec![1., 5., 6., 5., 1.], vec![-2., -4., -4., -2., 0.], vec![1., 1., 1., 0., 0.]];
        let rows = Rows {
            count: BATCH_ROWS,
            features: (0..FEATURES).map(|_| draws(1.5)).collect(),
            targets: draws(4.0),
            floor: f32::MIN,
            ceiling: f32::MAX,
            places: draws(2.0).into_iter().map(|at| Place::new(0, 2.0 + at)).collect(),
            penalty: bends,
            fixed: vec![0.0; BATCH_ROWS],
        };
        let (knots, ramps) = (vec![-1.0, 0.0, 1.0], vec![0.0; 2]);
        let widening =
            Widening { by_feature: vec![0.0; FEATURES], knots, below: ramps.clone(), above: ramps };
        let mut at = Parameters { rules: Bank::of(&[], FEATURES), curves: vec![0.0; 5], widening };
        for group in at.groups() {
            group.copy_from_slice(&draws(0.8)[..group.len()]);
        }
        let mut gradient = at.clone();
        vectorised!(simd => Loss::default().gradient(simd, &rows, 0, &at, &mut gradient));

        for (group, slopes) in gradient.groups().into_iter().enumerate() {
            assert!(slopes.iter().any(|slope| slope.abs() > 1e-3), "group {group} is flat");
            for (index, &slope) in slopes.iter().enumerate() {
                let [ahead, behind] = [2e-3, -2e-3].map(|step| {
                    let mut moved = at.clone();
                    moved.groups()[group][index] += step;
                    loss(&rows, &at, &moved)
                });
                let expected = (ahead - behind) / 4e-3;
                assert!(
                    (f64::from(slope) - expected).abs() < 5e-5,
                    "group {group}, {index}: {slope}, {expected}"
                );
            }
        }
    }
}
