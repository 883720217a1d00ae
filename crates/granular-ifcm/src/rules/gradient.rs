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
//! The prediction is the curves' sum plus the weighted mean of the outputs, and `below` and `above`
//! are the weighted means of the rules' reaches. With `error = target - prediction`,
//!
//! ```text
//! loss = TAIL · (below + above) + max(0, -error - below) + max(0, error - above) + huber(error)
//! ```
//!
//! The first three terms are the pinball losses of both bounds. The last keeps the prediction in the
//! middle of the rows rather than of the bounds. Its slope is `error / (below + above)`, held within
//! `±MAX_PULL`, and it takes that width as given.

use core_data::internal::numeric::fearless_simd::{Simd, SimdBase, f32x16};

use super::additive::{Place, read, spread};
use super::bank::{Bank, Fired, RULES, exponentiate, load};

pub(super) const BATCH_ROWS: usize = 64;
/// The share of rows that each bound aims to leave outside. Calibration serves other coverages.
const TAIL: f32 = 0.05;
const MAX_PULL: f32 = 0.5;

/// All that tuning moves, or the loss's slope along each of those numbers.
#[derive(Clone)]
pub(super) struct Parameters {
    pub(super) rules: Bank,
    pub(super) curves: Vec<f32>,
}

/// [`BATCH_ROWS`] rows, copied together.
#[derive(Default)]
pub(super) struct Batch {
    /// Row after row.
    pub(super) features: Vec<f32>,
    /// Row after row.
    pub(super) places: Vec<Place>,
    pub(super) targets: Vec<f32>,
}

/// For each row of a batch, the weighted means over the rules; or the loss's slope along them.
struct Blends {
    output: [f32; BATCH_ROWS],
    below: [f32; BATCH_ROWS],
    above: [f32; BATCH_ROWS],
}

impl Blends {
    const ZERO: Self =
        Self { output: [0.0; BATCH_ROWS], below: [0.0; BATCH_ROWS], above: [0.0; BATCH_ROWS] };
}

impl Batch {
    /// Writes the gradient of the mean loss. Each stage runs over all the rows, so that their long
    /// chains of sums overlap. `by_x` is the loss's slope along `x`.
    #[inline(always)]
    pub(super) fn gradient<S: Simd>(&self, simd: S, at: &Parameters, gradient: &mut Parameters) {
        let (zero, reaches) = (f32x16::splat(simd, 0.0), at.rules.reaches());
        let (belows, aboves) = (load(simd, &reaches.below), load(simd, &reaches.above));
        let fired = self.fire(simd, &at.rules);
        let mut blends = Blends::ZERO;
        for (row, fired) in fired.iter().enumerate() {
            blends.output[row] = fired.blend(fired.outputs);
            blends.below[row] = fired.blend(belows);
            blends.above[row] = fired.blend(aboves);
        }
        let by_blend = self.loss_slopes(&blends, &at.curves);

        // A blend moves with a rule's own number by the rule's weight, and with its log strength by
        // weight · (own number - blend).
        let (mut by_log_strength, mut by_output) = ([zero; BATCH_ROWS], [zero; BATCH_ROWS]);
        let (mut by_log_weight, mut by_offset) = (zero, zero);
        let (mut by_below, mut by_above) = (zero, zero);
        gradient.curves.fill(0.0);
        for (row, &Fired { weights, outputs }) in fired.iter().enumerate() {
            let leads = (outputs - blends.output[row]) * by_blend.output[row]
                + (belows - blends.below[row]) * by_blend.below[row]
                + (aboves - blends.above[row]) * by_blend.above[row];
            by_log_strength[row] = weights * leads;
            by_output[row] = weights * by_blend.output[row];
            by_log_weight += by_log_strength[row];
            by_offset += by_output[row];
            by_below += weights * by_blend.below[row];
            by_above += weights * by_blend.above[row];
            spread(self.places(row), by_blend.output[row], &mut gradient.curves);
        }
        let rules = &mut gradient.rules;
        rules.log_weights = by_log_weight.to_array();
        rules.offsets = by_offset.to_array();
        rules.log_below = (by_below * belows).to_array();
        rules.log_above = (by_above * aboves).to_array();

        // A log strength moves with a centre by 2 · sharpness² · (x - centre), and with a sharpness
        // by -2 · sharpness · (x - centre)².
        let width = at.rules.centres.len();
        for feature in 0..width {
            let centres = load(simd, &at.rules.centres[feature]);
            let sharpnesses = load(simd, &at.rules.sharpnesses[feature]);
            let (mut first_moment, mut second_moment, mut by_slope) = (zero, zero, zero);
            for row in 0..BATCH_ROWS {
                let value = f32x16::splat(simd, self.features[row * width + feature]);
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
    fn places(&self, row: usize) -> &[Place] {
        let curves = self.places.len() / BATCH_ROWS;
        &self.places[row * curves..][..curves]
    }

    #[inline(always)]
    fn fire<S: Simd>(&self, simd: S, rules: &Bank) -> [Fired<S>; BATCH_ROWS] {
        let (width, zero) = (rules.centres.len(), f32x16::splat(simd, 0.0));
        let mut strengths = [[0.0; RULES]; BATCH_ROWS];
        let mut fired = [Fired { weights: zero, outputs: zero }; BATCH_ROWS];
        for row in 0..BATCH_ROWS {
            let features = &self.features[row * width..][..width];
            let judged = rules.judge(
                simd,
                #[inline(always)]
                |at| features[at],
            );
            strengths[row] = judged.log_strengths.to_array();
            fired[row].outputs = judged.outputs;
        }
        exponentiate(strengths.as_flattened_mut());
        for (fired, strengths) in fired.iter_mut().zip(&strengths) {
            *fired = Fired::new(load(simd, strengths), fired.outputs);
        }
        fired
    }

    #[inline(always)]
    fn loss_slopes(&self, blends: &Blends, curves: &[f32]) -> Blends {
        let mut errors = [0.0; BATCH_ROWS];
        for (row, error) in errors.iter_mut().enumerate() {
            *error = self.targets[row] - read(self.places(row), curves) - blends.output[row];
        }
        let mut slopes = Blends::ZERO;
        for (row, &error) in errors.iter().enumerate() {
            let (below, above) = (blends.below[row], blends.above[row]);
            let (under, over) = (f32::from(error < -below) - TAIL, f32::from(error > above) - TAIL);
            let pull = (error / (below + above)).clamp(-MAX_PULL, MAX_PULL);
            slopes.output[row] = (under - over - pull) / BATCH_ROWS as f32;
            slopes.below[row] = -under / BATCH_ROWS as f32;
            slopes.above[row] = -over / BATCH_ROWS as f32;
        }
        slopes
    }
}

impl Parameters {
    pub(super) const GROUPS: usize = 8;
    pub(super) const SHARPNESSES: usize = 5;
    pub(super) const SLOPES: usize = 6;
    pub(super) const CURVES: usize = 7;

    /// Every number, in groups of a kind.
    #[inline(always)]
    pub(super) fn groups(&mut self) -> [&mut [f32]; Self::GROUPS] {
        let Bank { log_weights, offsets, log_below, log_above, centres, sharpnesses, slopes } =
            &mut self.rules;
        [
            log_weights,
            offsets,
            log_below,
            log_above,
            centres.as_flattened_mut(),
            sharpnesses.as_flattened_mut(),
            slopes.as_flattened_mut(),
            &mut self.curves,
        ]
    }
}

#[cfg(test)]
mod tests {
    use core_data::internal::numeric::random::seeded;
    use core_data::internal::numeric::vectorised;
    use rand::RngExt;

    use super::*;

    const FEATURES: usize = 3;

    /// A row's error and reaches, straight from the equations and in double precision.
    fn forward(batch: &Batch, at: &Parameters, row: usize) -> [f64; 3] {
        let (mut total, mut sums) = (0.0, [0.0; 3]);
        for rule in (0..RULES).map(|lane| at.rules.rule(lane)) {
            let (mut log_strength, mut output) =
                (f64::from(rule.log_weight), f64::from(rule.offset));
            for (at, &x) in batch.features[row * FEATURES..][..FEATURES].iter().enumerate() {
                let [x, centre, sharpness, slope] =
                    [x, rule.centre[at], rule.sharpness[at], rule.slopes[at]].map(f64::from);
                log_strength -= (sharpness * (x - centre)).powi(2);
                output += slope * x;
            }
            let [below, above] = rule.log_reach.map(|log| f64::from(log).exp());
            total += log_strength.exp();
            for (sum, own) in sums.iter_mut().zip([output, below, above]) {
                *sum += log_strength.exp() * own;
            }
        }
        let rest = f64::from(batch.targets[row] - read(batch.places(row), &at.curves));
        [rest - sums[0] / total, sums[1] / total, sums[2] / total]
    }

    fn mean_loss(batch: &Batch, at: &Parameters, widths: &[f64]) -> f64 {
        let loss = |(row, width): (usize, &f64)| {
            let [error, below, above] = forward(batch, at, row);
            let quadratic = error.abs().min(f64::from(MAX_PULL) * width);
            let huber = quadratic * (error.abs() - quadratic / 2.0) / width;
            let misses = (-error - below).max(0.0) + (error - above).max(0.0);
            f64::from(TAIL) * (below + above) + misses + huber
        };
        widths.iter().enumerate().map(loss).sum::<f64>() / BATCH_ROWS as f64
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let mut random = seeded(3);
        let mut draw = |reach: f32| random.random_range(-reach..reach);
        let batch = Batch {
            features: (0..BATCH_ROWS * FEATURES).map(|_| draw(1.5)).collect(),
            places: (0..BATCH_ROWS).map(|_| Place::new(0, 2.0 + draw(2.0))).collect(),
            targets: (0..BATCH_ROWS).map(|_| draw(3.0)).collect(),
        };
        let mut at = Parameters { rules: Bank::of(&[], FEATURES), curves: vec![0.0; 5] };
        at.groups().into_iter().flatten().for_each(|number| *number = draw(1.0));
        let mut gradient = at.clone();
        vectorised!(simd => batch.gradient(simd, &at, &mut gradient));

        let reaches = (0..BATCH_ROWS).map(|row| forward(&batch, &at, row));
        let widths: Vec<f64> = reaches.map(|[_, below, above]| below + above).collect();
        for (group, slopes) in gradient.groups().into_iter().enumerate() {
            assert!(slopes.iter().any(|slope| slope.abs() > 1e-3), "group {group} is flat");
            for (index, &slope) in slopes.iter().enumerate() {
                let [ahead, behind] = [1e-3, -1e-3].map(|step| {
                    let mut moved = at.clone();
                    moved.groups()[group][index] += step;
                    mean_loss(&batch, &moved, &widths)
                });
                let expected = (ahead - behind) / 2e-3;
                assert!((f64::from(slope) - expected).abs() < 2e-5, "group {group}, {index}");
            }
        }
    }
}
