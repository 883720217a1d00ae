//! The rows that tuning learns from, and the model run on a batch of them.

use core_data::internal::numeric::fearless_simd::{Simd, SimdBase, f32x16};
use core_data::internal::numeric::{LANES, Lanes, vectorised};

use super::additive::{Pieces, Place};
use super::bank::{Bank, Fired, RULES, exponentiate, load};
use super::global::Global;
use super::width::{Sides, Widening, factor, ramp};

pub(super) const BATCH_ROWS: usize = LANES;

/// One number for each row of a batch.
pub(super) type PerRow = Lanes<f32>;

/// All that tuning moves, or the loss's slope along each of those numbers.
#[derive(Clone)]
pub(super) struct Parameters {
    pub(super) rules: Bank,
    pub(super) curves: Vec<f32>,
    pub(super) widening: Widening,
}

impl Parameters {
    pub(super) const GROUPS: usize = 11;
    pub(super) const SHARPNESSES: usize = 5;
    pub(super) const SLOPES: usize = 6;
    pub(super) const CURVES: usize = 7;
    /// This group and the two after it.
    pub(super) const WIDENING: usize = 8;

    /// Every number, in groups of a kind.
    #[inline(always)]
    pub(super) fn groups(&mut self) -> [&mut [f32]; Self::GROUPS] {
        let Bank {
            log_weights, offsets, log_below, log_above, centres, sharpnesses, slopes, ..
        } = &mut self.rules;
        [
            log_weights,
            offsets,
            log_below,
            log_above,
            centres.as_flattened_mut(),
            sharpnesses.as_flattened_mut(),
            slopes.as_flattened_mut(),
            &mut self.curves,
            &mut self.widening.by_feature,
            &mut self.widening.below,
            &mut self.widening.above,
        ]
    }
}

/// Shuffled rows. Each list is [`wrapped`](Self::wrapped), so that a batch can start at any row.
#[derive(Default)]
pub(super) struct Rows {
    pub(super) count: usize,
    /// Feature after feature.
    pub(super) features: Vec<Vec<f32>>,
    pub(super) targets: Vec<f32>,
    pub(super) floor: f32,
    pub(super) ceiling: f32,
    /// On the curves that are tuned, row after row.
    pub(super) places: Vec<Place>,
    /// The matrix of the penalty on those curves: its diagonal, and the two bands beside it.
    pub(super) penalty: [Vec<f32>; 3],
    /// The sum of the other curves.
    pub(super) fixed: Vec<f32>,
}

/// What the model makes of a batch.
pub(super) struct Forward<S: Simd> {
    pub(super) fired: [Fired<S>; BATCH_ROWS],
    /// The weighted means of the rules' outputs, and of their reaches.
    pub(super) outputs: PerRow,
    pub(super) blends: Sides<PerRow>,
    /// The predictions, before they are held within the bounds.
    pub(super) sums: PerRow,
    pub(super) reaches: Sides<PerRow>,
}

/// The same, of one row.
pub(super) struct Answer {
    pub(super) output: f32,
    pub(super) sum: f32,
    pub(super) width: f32,
}

/// A batch's part of a list.
#[inline(always)]
pub(super) fn window(numbers: &[f32], first: usize) -> &[f32; BATCH_ROWS] {
    numbers[first..].first_chunk().expect("the rows go on for a batch beyond the last")
}

impl Rows {
    /// A list of `width` entries for each row, with the first rows again after the last.
    pub(super) fn wrapped<T: Copy>(mut list: Vec<T>, width: usize) -> Vec<T> {
        (0..BATCH_ROWS * width).for_each(|at| list.push(list[at]));
        list
    }

    /// With the first so many curves open to tuning, and the others fixed as they are.
    pub(super) fn with_curves(self, global: &Global, tuned: usize) -> Self {
        let mut places = Vec::with_capacity((self.count + BATCH_ROWS) * tuned);
        (0..self.count).for_each(|row| places.extend_from_slice(&global.design.row(row)[..tuned]));
        let penalty = global.penalty(tuned).0;
        Self {
            places: Self::wrapped(places, tuned),
            penalty: [0, 1, 2].map(|band| penalty.iter().map(|row| row[band] as f32).collect()),
            fixed: Self::wrapped(global.design.sums(tuned, &global.values), 1),
            ..self
        }
    }

    /// The features of the first so many rows.
    pub(super) fn points(&self, rows: usize) -> Vec<Vec<f32>> {
        let point = |row: usize| self.features.iter().map(|values| values[row]).collect();
        (0..rows.min(self.count)).map(point).collect()
    }

    /// A prediction, held within the target's bounds.
    #[inline(always)]
    pub(super) fn held(&self, sum: f32) -> f32 {
        super::width::held(sum, self.floor, self.ceiling)
    }

    #[inline(always)]
    pub(super) fn places(&self, first: usize) -> impl Iterator<Item = &[Place]> {
        let curves = self.places.len() / self.targets.len();
        self.places[first * curves..][..BATCH_ROWS * curves].chunks_exact(curves.max(1))
    }

    pub(super) fn answers(&self, at: &Parameters) -> Vec<Answer> {
        let mut all = Vec::with_capacity(self.count + BATCH_ROWS);
        for first in (0..self.count).step_by(BATCH_ROWS) {
            vectorised!(simd => {
                let Forward { outputs, sums, reaches, .. } = self.forward(simd, first, at);
                all.extend((0..BATCH_ROWS).map(|row| {
                    Answer { output: outputs[row], sum: sums[row], width: reaches.below[row] + reaches.above[row] }
                }));
            });
        }
        all.truncate(self.count);
        all
    }

    /// Runs the model on the batch from row `first`. Each stage runs over all its rows, so that
    /// their long chains of sums overlap.
    #[inline(always)]
    pub(super) fn forward<S: Simd>(&self, simd: S, first: usize, at: &Parameters) -> Forward<S> {
        const ABREAST: usize = 8;
        let (rules, zero) = (&at.rules, f32x16::splat(simd, 0.0));
        let mut strengths = [[0.0; RULES]; BATCH_ROWS];
        let mut fired = [Fired { weights: zero, outputs: zero }; BATCH_ROWS];
        for group in (0..BATCH_ROWS).step_by(ABREAST) {
            let judged = rules.judge::<S, ABREAST>(
                simd,
                #[inline(always)]
                |feature| {
                    *self.features[feature][first + group..]
                        .first_chunk()
                        .expect("a batch is whole")
                },
            );
            for (row, judged) in judged.iter().enumerate() {
                strengths[group + row] = judged.log_strengths.to_array();
                fired[group + row].outputs = judged.outputs;
            }
        }
        exponentiate(strengths.as_flattened_mut());

        let reaches = rules.reaches();
        let (belows, aboves) = (load(simd, &reaches.below), load(simd, &reaches.above));
        let (mut outputs, mut blends) = (PerRow::default(), Sides::<PerRow>::default());
        for (row, fired) in fired.iter_mut().enumerate() {
            *fired = Fired::new(load(simd, &strengths[row]), fired.outputs);
            outputs[row] = fired.blend(fired.outputs);
            blends.below[row] = fired.blend(belows);
            blends.above[row] = fired.blend(aboves);
        }
        let (mut sums, pieces) = (Lanes(*window(&self.fixed, first)), Pieces::of(&at.curves));
        for (sum, places) in sums.iter_mut().zip(self.places(first)) {
            *sum += pieces.read(places);
        }
        for row in 0..BATCH_ROWS {
            sums[row] += outputs[row];
        }
        let logs = self.log_widenings(first, &at.widening, &sums);
        let mut reaches = blends;
        for row in 0..BATCH_ROWS {
            reaches.below[row] *= factor(logs.below[row]);
            reaches.above[row] *= factor(logs.above[row]);
        }
        Forward { fired, outputs, blends, sums, reaches }
    }

    #[inline(always)]
    fn log_widenings(&self, first: usize, widening: &Widening, sums: &PerRow) -> Sides<PerRow> {
        let Widening { by_feature, knots, below, above } = widening;
        let mut shared = PerRow::default();
        for (slope, feature) in by_feature.iter().zip(&self.features) {
            let feature = window(feature, first);
            for row in 0..BATCH_ROWS {
                shared[row] += slope * feature[row];
            }
        }
        let mut logs = Sides { below: shared, above: shared };
        for ((ends, below), above) in knots.windows(2).zip(below).zip(above) {
            for row in 0..BATCH_ROWS {
                let ramp = ramp(ends, sums[row]);
                logs.below[row] += below * ramp;
                logs.above[row] += above * ramp;
            }
        }
        logs
    }
}
