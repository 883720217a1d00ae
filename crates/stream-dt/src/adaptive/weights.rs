//! Every term's weight for each class in four sets, laid out for vector code.
//!
//! A vector holds two classes, and a class holds a lane per set, so all four sets
//! are scored and updated by the same instructions.

use core_data::internal::numeric::fearless_simd::{f32x8, prelude::*};
use serde::{Deserialize, Deserializer, Serialize};

use crate::online::MAX_CLASSES;

/// The slow, medium and fast sets learn at fixed rates. The steady set's rate falls as evidence
/// gathers, and its weights never fade, which suits a concept that lasts.
pub(super) const SET_NAMES: [&str; SETS] = ["slow", "medium", "fast", "steady"];
pub(super) const SETS: usize = 4;
pub(super) const SLOW: usize = 0;
pub(super) const MEDIUM: usize = 1;
pub(super) const FAST: usize = 2;
pub(super) const STEADY: usize = 3;
const LANES: usize = SETS;

/// A value for each set.
pub(super) type Sets = [f32; SETS];

/// Reads [`Sets`]. Format version 1 had no steady set, so that starts as the slow one.
pub(super) fn four_sets(stored: &[f32]) -> Option<Sets> {
    match *stored {
        [slow, medium, fast] => Some([slow, medium, fast, slow]),
        _ => stored.try_into().ok(),
    }
}

pub(super) fn deserialize_sets<'de, D: Deserializer<'de>>(stored: D) -> Result<Sets, D::Error> {
    four_sets(&Vec::deserialize(stored)?)
        .ok_or_else(|| serde::de::Error::custom("expected a value for each set"))
}

/// The lowest score, relative to the highest. It keeps squared errors clear of slow subnormals.
const LOWEST_SCORE: f32 = -40.0;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
struct Pair([f32; 2 * LANES]);

/// By term, class and set.
type Plain = Vec<Vec<Vec<f32>>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Plain", try_from = "Plain")]
pub(super) struct Weights {
    classes: usize,
    /// 1 in the lanes of the classes that exist; as long as one term's weights.
    present: Vec<Pair>,
    values: Vec<Pair>,
}

/// Runs `$body` with `$scores` bound to one zeroed vector per pair of classes. The usual class
/// counts get their own copies of the code, in which the vectors stay in registers.
macro_rules! with_scores {
    ($simd:expr, $weights:expr, $scores:ident => $body:expr) => {
        with_scores!($simd, $weights, $scores => $body; 1, 2, 4)
    };
    ($simd:expr, $weights:expr, $scores:ident => $body:expr; $($pairs:literal),*) => {{
        let zero = f32x8::splat($simd, 0.0);
        match $weights.pairs() {
            $($pairs => {
                let $scores = &mut [zero; $pairs][..];
                $body
            })*
            pairs => {
                let $scores = &mut [zero; $crate::online::MAX_CLASSES / 2][..pairs];
                $body
            }
        }
    }};
}
pub(super) use with_scores;

impl Weights {
    pub(super) fn zeros(terms: usize, classes: usize) -> Self {
        let pairs = match classes.div_ceil(2) {
            pairs @ ..=4 => pairs.next_power_of_two(),
            pairs => pairs,
        };
        let mut present = vec![Pair::default(); pairs];
        for class in 0..classes {
            present[class / 2].0[class % 2 * LANES..][..LANES].fill(1.0);
        }
        Self { classes, present, values: vec![Pair::default(); terms * pairs] }
    }

    #[inline(always)]
    pub(super) fn classes(&self) -> usize {
        self.classes
    }

    #[inline(always)]
    pub(super) fn pairs(&self) -> usize {
        self.present.len()
    }

    pub(super) fn terms(&self) -> usize {
        self.values.len() / self.pairs()
    }

    /// A term's weight for a class in each set.
    #[inline]
    pub(super) fn get(&self, term: usize, class: usize) -> &[f32] {
        &self.values[term * self.pairs() + class / 2].0[class % 2 * LANES..][..SETS]
    }

    #[inline]
    pub(super) fn get_mut(&mut self, term: usize, class: usize) -> &mut [f32] {
        let pairs = self.pairs();
        &mut self.values[term * pairs + class / 2].0[class % 2 * LANES..][..SETS]
    }

    pub(super) fn add_class(&mut self) {
        let mut wider = Self::zeros(self.terms(), self.classes + 1);
        let pairs = wider.pairs();
        for (new, old) in wider.values.chunks_mut(pairs).zip(self.values.chunks(self.pairs())) {
            new[..old.len()].copy_from_slice(old);
        }
        *self = wider;
    }

    /// Adds a last term, with the same weights in each set.
    pub(super) fn push(&mut self, weights: &[f32]) {
        let term = self.terms();
        self.values.resize((term + 1) * self.pairs(), Pair::default());
        weights.iter().enumerate().for_each(|(class, &w)| self.get_mut(term, class).fill(w));
    }

    pub(super) fn remove(&mut self, term: usize) {
        self.values.drain(term * self.pairs()..(term + 1) * self.pairs());
    }

    /// Shrinks the weights of the terms from `first` on.
    #[inline(always)]
    pub(super) fn fade(&mut self, first: usize, factors: Sets) {
        let factors: [f32; 2 * LANES] = std::array::from_fn(|lane| factors[lane % LANES]);
        let first = first * self.pairs();
        for pair in &mut self.values[first..] {
            for (weight, factor) in pair.0.iter_mut().zip(factors) {
                *weight = if weight.abs() < 1e-15 { 0.0 } else { *weight * factor };
            }
        }
    }

    /// Adds a term, at this value, to the scores.
    #[inline(always)]
    pub(super) fn score<S: Simd>(&self, simd: S, term: usize, value: f32, scores: &mut [f32x8<S>]) {
        let weights = &self.values[term * scores.len()..][..scores.len()];
        for (score, weight) in scores.iter_mut().zip(weights) {
            *score += f32x8::load_array_ref(simd, &weight.0) * value;
        }
    }

    /// Moves a term's weights by the `errors` times each set's `size`.
    #[inline(always)]
    pub(super) fn step<S: Simd>(
        &mut self,
        simd: S,
        term: usize,
        size: f32x8<S>,
        errors: &[f32x8<S>],
    ) {
        let weights = &mut self.values[term * errors.len()..][..errors.len()];
        for (weight, &error) in weights.iter_mut().zip(errors) {
            (f32x8::load_array_ref(simd, &weight.0) + error * size).store_array(&mut weight.0);
        }
    }

    /// Turns scores into probabilities.
    #[inline(always)]
    pub(super) fn softmax<S: Simd>(&self, simd: S, scores: &mut [f32x8<S>]) {
        let present = &self.present[..scores.len()];
        let mut highest = f32x8::splat(simd, f32::MIN);
        for (score, present) in scores.iter_mut().zip(present) {
            *score += (f32x8::load_array_ref(simd, &present.0) - 1.0) * 1e30;
            highest = highest.max(*score);
        }
        highest = highest.max(other_class(highest));
        let mut sum = f32x8::splat(simd, 0.0);
        for (score, present) in scores.iter_mut().zip(present) {
            let mut powers = (*score - highest).max(LOWEST_SCORE).to_array();
            for power in &mut powers {
                *power = core_data::internal::numeric::exp_f32(*power);
            }
            *score = f32x8::load_array(simd, powers) * f32x8::load_array_ref(simd, &present.0);
            sum += *score;
        }
        sum += other_class(sum);
        for score in scores {
            *score /= sum;
        }
    }
}

#[inline(always)]
fn other_class<S: Simd>(pair: f32x8<S>) -> f32x8<S> {
    pair.rotate_elements_left::<LANES>()
}

/// One set's value for one class.
#[inline(always)]
pub(super) fn lane<S: Simd>(pairs: &[f32x8<S>], class: usize, set: usize) -> f32 {
    pairs[class / 2].as_array()[class % 2 * LANES + set]
}

/// Each set's sum of squares over the classes.
#[inline(always)]
pub(super) fn squared<S: Simd>(simd: S, pairs: &[f32x8<S>]) -> Sets {
    let mut sum = f32x8::splat(simd, 0.0);
    for &pair in pairs {
        sum += pair * pair;
    }
    of_both_classes(sum)
}

/// Each set's sum over the two classes of a pair.
#[inline(always)]
pub(super) fn of_both_classes<S: Simd>(pair: f32x8<S>) -> Sets {
    let [slow, medium, fast, steady, ..] = (pair + other_class(pair)).to_array();
    [slow, medium, fast, steady]
}

/// Each set's value, for both classes of a pair.
#[inline(always)]
pub(super) fn for_both_classes<S: Simd>(simd: S, [slow, medium, fast, steady]: Sets) -> f32x8<S> {
    f32x8::load_array(simd, [slow, medium, fast, steady, slow, medium, fast, steady])
}

/// Two classes' values, for every set.
#[inline(always)]
pub(super) fn for_every_set<S: Simd>(simd: S, &[first, second]: &[f32; 2]) -> f32x8<S> {
    f32x8::load_array(simd, [first, first, first, first, second, second, second, second])
}

/// Turns probabilities into errors, given the true class.
#[inline(always)]
pub(super) fn errors<S: Simd>(simd: S, probabilities: &mut [f32x8<S>], class: usize) {
    let mut classes = f32x8::load_array(simd, [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0]);
    for pair in probabilities {
        let is_true = classes.simd_eq(class as u16 as f32);
        *pair = is_true.select(f32x8::splat(simd, 1.0), f32x8::splat(simd, 0.0)) - *pair;
        classes += 2.0;
    }
}

impl From<Weights> for Plain {
    fn from(weights: Weights) -> Self {
        let classes =
            |term| (0..weights.classes).map(|class| weights.get(term, class).to_vec()).collect();
        (0..weights.terms()).map(classes).collect()
    }
}

impl TryFrom<Plain> for Weights {
    type Error = &'static str;

    fn try_from(plain: Plain) -> Result<Self, Self::Error> {
        let classes = plain.first().map_or(0, Vec::len);
        if classes > MAX_CLASSES || plain.iter().any(|term| term.len() != classes) {
            return Err("the weights do not fit the classes");
        }
        if !plain.iter().flatten().flatten().all(|weight| weight.abs() < 1e20) {
            return Err("a weight is out of range");
        }
        let mut weights = Self::zeros(plain.len(), classes);
        for (term, classes) in plain.iter().enumerate() {
            for (class, sets) in classes.iter().enumerate() {
                weights
                    .get_mut(term, class)
                    .copy_from_slice(&four_sets(sets).ok_or("a weight is missing")?);
            }
        }
        Ok(weights)
    }
}
