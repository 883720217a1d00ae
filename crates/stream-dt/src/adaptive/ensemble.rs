//! Scores a row and learns from it: the work that every row costs.

use core_data::internal::numeric::fearless_simd::{f32x8, prelude::*};
use core_data::internal::numeric::vectorised;
use core_data::{Error, Kind, Probabilities, Schema};
use serde::{Deserialize, Serialize};

use super::bins::FIRST_BLOCK_ROWS;
use super::centres::{Centre, Centres, Nearness};
use super::change::Detector;
use super::delay::Weighing;
use super::loading::are_sound;
use super::matcher::{Fired, Matcher};
use super::options::Options;
use super::review::Reviews;
use super::rule::{Evidence, Rule};
use super::scale::{Moments, Scale};
use super::weights::{
    self, FAST, MEDIUM, SETS, SLOW, STEADY, Sets, Weights, deserialize_sets, with_scores,
};
use crate::online::{Verdict, Vocabulary, kinds};

/// The learning rates of the slow, medium and fast sets, for a row whose terms have length 1.
const RATES: [f32; 3] = [0.03, 0.15, 0.7];
/// The fast set's rate when labels come late. It then has only the constant and the rules.
const LATE_RATE: f32 = 0.1;
/// The steady set's rate for the constant, as a multiple of that for other terms.
const CONSTANT_HASTE: f32 = 3.0;
/// From this delay, runs of equal labels are seldom of use.
const MIN_LATE_ROWS: usize = 32;
/// What is left of a set's running loss after one more row.
const LOSS_MEMORY: f32 = 0.995;

/// Each set's squared error on one row.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Losses(#[serde(deserialize_with = "deserialize_sets")] Sets);

/// The rows since the rules last changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Block {
    /// How many rows fill it.
    pub size: usize,
    pub rows: usize,
    /// Row by row.
    pub cells: Vec<f64>,
    /// Row by row, the medium set's curvature and then its error for each class.
    pub gradients: Vec<f32>,
    #[serde(default)]
    pub labels: Vec<u8>,
    /// Row by row, what the centres added to each class's steady score, if they have a say.
    #[serde(default)]
    pub pulls: Vec<f32>,
    /// Each set's loss so far.
    #[serde(default)]
    pub losses: Sets,
}

/// The terms are the constant, then one for each column, then one for each rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ensemble {
    pub options: Options,
    pub rows: u64,
    pub moments: Vec<Option<Moments>>,
    /// The oldest first.
    pub rules: Vec<Rule>,
    pub weights: Weights,
    #[serde(deserialize_with = "deserialize_sets")]
    pub losses: Sets,
    pub block: Block,
    /// Whether labels come too late for runs of them to be of use.
    #[serde(default)]
    pub is_late: bool,
    /// Of the constant and the linear terms.
    #[serde(default)]
    pub evidence: Evidence,
    #[serde(default)]
    pub centres: Centres,
    #[serde(default)]
    pub reviews: Reviews,
    #[serde(default)]
    pub detector: Detector,
    #[serde(skip)]
    pub kinds: Vec<Kind>,
    #[serde(skip)]
    pub scales: Vec<Scale>,
    #[serde(skip)]
    pub matcher: Matcher,
    /// By column, the linear terms of the row that is being learned.
    #[serde(skip)]
    linear: Vec<f32>,
}

impl Ensemble {
    pub(super) fn new(options: Options, schema: &Schema, delay: usize) -> Self {
        let columns = schema.fields().len();
        let mut new = Self {
            options,
            rows: 0,
            moments: vec![None; columns],
            rules: Vec::new(),
            weights: Weights::zeros(1 + columns, 0),
            losses: [0.0; SETS],
            block: Block { size: FIRST_BLOCK_ROWS, ..Block::default() },
            kinds: kinds(schema),
            scales: Vec::new(),
            matcher: Matcher::default(),
            linear: Vec::new(),
            is_late: delay >= MIN_LATE_ROWS,
            evidence: Evidence::default(),
            centres: Centres::default(),
            reviews: Reviews::default(),
            detector: Detector::default(),
        };
        new.index_columns();
        new.set_rates();
        new
    }

    pub(super) fn index_columns(&mut self) {
        self.scales = Scale::all(&self.moments);
        self.linear.clear();
        self.linear.resize(self.moments.len(), 0.0);
    }

    pub(super) fn set_rates(&mut self) {
        self.evidence.set_rate();
        self.rules.iter_mut().for_each(|rule| rule.evidence.set_rate());
    }

    pub(super) fn index_rules(&mut self) {
        self.matcher.rebuild(self.rules.iter().map(|rule| &rule.tests[..]));
    }

    /// The position of the first rule among the terms.
    #[inline(always)]
    pub(super) fn first_rule(&self) -> usize {
        1 + self.moments.len()
    }

    /// The set that answers: the one of lowest loss, and on a tie the steady one, then the slower.
    #[inline(always)]
    pub(super) fn leader(&self) -> usize {
        let least = core_data::internal::numeric::argmin(&self.losses[..STEADY]);
        match self.options.slow_weights {
            true => SLOW,
            // No late loss has come in yet. The fast set is then the plainest, and the safest.
            false if self.is_late && self.losses == [0.0; SETS] => {
                let prompt = |set: usize| self.reviews.losses[set] + self.block.losses[set];
                if prompt(FAST) < prompt(STEADY) { FAST } else { STEADY }
            }
            false if self.losses[STEADY] <= self.losses[least] => STEADY,
            false => least,
        }
    }

    /// Adds every term but the centres to `scores`, and returns the rules that fired.
    #[inline(always)]
    fn score_terms<S: Simd>(
        &self,
        simd: S,
        cells: &[f64],
        scores: &mut [f32x8<S>],
        mut on_linear: impl FnMut(usize, f32),
    ) -> Fired {
        let fired = self.matcher.fired(simd, cells);
        self.weights.score(simd, 0, 1.0, scores);
        for scale in &self.scales {
            let value = scale.term(cells);
            self.weights.score(simd, 1 + scale.column, value, scores);
            on_linear(scale.column, value);
        }
        for rule in fired {
            self.weights.score(simd, self.first_rule() + rule, 1.0, scores);
        }
        fired
    }

    #[inline(always)]
    fn score_centres<S: Simd>(&self, simd: S, nearness: &Nearness, scores: &mut [f32x8<S>]) {
        let weights = weights::for_both_classes(simd, self.centres.weights);
        for (score, pulls) in scores.iter_mut().zip(nearness.pulls.as_chunks().0) {
            *score += weights * weights::for_every_set(simd, pulls);
        }
    }

    #[inline(always)]
    pub(super) fn scale_of(&self, column: usize) -> Option<&Scale> {
        self.scales
            .binary_search_by_key(&column, |scale| scale.column)
            .ok()
            .map(|at| &self.scales[at])
    }

    /// The centres, if they add to the leading set's scores.
    pub(super) fn centres_in_use(&self) -> &[Centre] {
        let are_used = self.centres.have_a_say() && self.centres.weights[self.leader()] > 0.0;
        if are_used { &self.centres.all } else { &[] }
    }

    /// A row against the centres.
    #[inline(always)]
    pub(super) fn nearness<S: Simd>(&self, simd: S, cells: &[f64]) -> Nearness {
        let term = |column: usize| self.scale_of(column).map_or(0.0, |scale| scale.term(cells));
        let mut nearness = Nearness::new(self.weights.classes());
        self.centres.measure(simd, term, &mut nearness);
        nearness
    }

    /// Fills `scores` with each set's probabilities.
    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, cells: &[f64], scores: &mut [f32x8<S>]) {
        self.score_terms(simd, cells, scores, |_, _| {});
        if self.centres.have_a_say() {
            self.score_centres(simd, &self.nearness(simd, cells), scores);
        }
        self.weights.softmax(simd, scores);
    }

    #[inline(always)]
    fn leading_verdict<S: Simd>(&self, pairs: &[f32x8<S>]) -> Option<Verdict> {
        let mut probabilities = Probabilities::from_elem(0.0, self.weights.classes());
        Some(Verdict { class: self.leading_class(pairs, &mut probabilities)?, probabilities })
    }

    /// Copies out the leading set's probabilities, and gives its likeliest class.
    #[inline(always)]
    fn leading_class<S: Simd>(
        &self,
        pairs: &[f32x8<S>],
        probabilities: &mut [f64],
    ) -> Option<usize> {
        let (leader, mut best, mut highest, mut sum) = (self.leader(), 0, 0.0, 0.0);
        for (class, probability) in probabilities.iter_mut().enumerate() {
            *probability = weights::lane(pairs, class, leader).into();
            sum += *probability;
            best = std::hint::select_unpredictable(*probability > highest, class, best);
            highest = probability.max(highest);
        }
        // Single precision leaves the sum a little off 1.
        probabilities.iter_mut().for_each(|probability| *probability /= sum);
        (!probabilities.is_empty()).then_some(best)
    }

    pub(super) fn classify(&self, cells: &[f64], probabilities: &mut [f64]) -> Option<usize> {
        vectorised!(simd => with_scores!(simd, self.weights, scores => {
            self.forward(simd, cells, scores);
            self.leading_class(scores, probabilities)
        }))
    }

    /// One step of gradient descent on the log loss. But for the steady set, it has the same length
    /// for every row.
    #[inline(always)]
    fn descend<S: Simd>(
        &mut self,
        simd: S,
        cells: &[f64],
        class: usize,
        pairs: &mut [f32x8<S>],
        verdict: Option<&mut Option<Verdict>>,
    ) -> Sets {
        let (mut linear, mut length, classes) =
            (std::mem::take(&mut self.linear), 1.0, self.weights.classes());
        let fired = self.score_terms(simd, cells, pairs, |column, value| {
            linear[column] = value;
            length += value * value;
        });
        let mut nearness = None;
        if self.centres.are_awake() {
            let nearness = nearness.insert(Nearness::new(classes));
            self.centres.measure(simd, |column| linear[column], nearness);
            if !self.centres.is_resting {
                self.score_centres(simd, nearness, pairs);
                let weight = self.centres.weights[STEADY];
                self.block.pulls.extend(nearness.pulls().iter().map(|pull| weight * pull));
            }
        }
        self.weights.softmax(simd, pairs);
        if let Some(verdict) = verdict {
            *verdict = self.leading_verdict(pairs);
        }
        let curvatures = weights::squared(simd, pairs).map(|squares| 1.0 - squares);
        self.block.gradients.push(curvatures[MEDIUM]);
        weights::errors(simd, pairs, class);
        let errors = &*pairs;
        self.block.gradients.extend((0..classes).map(|class| weights::lane(errors, class, MEDIUM)));
        let losses = weights::squared(simd, errors);

        let (rules, steady) = (fired.total() as f32, self.evidence.rate);
        let per_length = 1.0 / (length + rules).sqrt();
        let [slow, medium, mut fast] = RATES.map(|rate| rate * per_length);
        if self.is_late {
            fast = LATE_RATE / (1.0 + rules).sqrt();
        }
        let fast_numbers = if self.is_late { 0.0 } else { fast };
        let sizes = |fast, steady| weights::for_both_classes(simd, [slow, medium, fast, steady]);
        self.weights.step(simd, 0, sizes(fast, CONSTANT_HASTE * steady), errors);
        let linear_sizes = sizes(fast_numbers, steady / (self.scales.len() as f32).sqrt());
        for scale in &self.scales {
            self.weights.step(simd, 1 + scale.column, linear_sizes * linear[scale.column], errors);
        }
        let (rule_sizes, only_steady) =
            (sizes(fast, 0.0), weights::for_both_classes(simd, [0.0, 0.0, 0.0, 1.0]));
        let first_rule = self.first_rule();
        for at in fired {
            let rule = &mut self.rules[at];
            self.weights.step(
                simd,
                first_rule + at,
                rule_sizes + only_steady * rule.evidence.rate,
                errors,
            );
            rule.firings += 1;
            rule.evidence.in_block += curvatures[STEADY];
        }
        self.evidence.in_block += curvatures[STEADY];
        if let Some(nearness) = &nearness {
            // The slow set has no centres, so that it can judge them.
            self.step_centres(simd, nearness, [0.0, medium, fast_numbers, steady], errors);
            let leader = self.leader();
            let was_wrong = || {
                let probability = 1.0 - weights::lane(errors, class, leader);
                (0..classes).any(|other| {
                    other != class && -weights::lane(errors, other, leader) > probability
                })
            };
            self.centres.learn(simd, &linear, class, nearness, losses[SLOW], was_wrong);
        }
        self.linear = linear;
        losses
    }

    #[inline(always)]
    fn step_centres<S: Simd>(
        &mut self,
        simd: S,
        nearness: &Nearness,
        sizes: Sets,
        errors: &[f32x8<S>],
    ) {
        if self.centres.is_resting {
            return;
        }
        let mut slopes = f32x8::splat(simd, 0.0);
        for (&error, pulls) in errors.iter().zip(nearness.pulls.as_chunks().0) {
            slopes += error * weights::for_every_set(simd, pulls);
        }
        let (slopes, weights) = (weights::of_both_classes(slopes), &mut self.centres.weights);
        *weights = std::array::from_fn(|set| (weights[set] + sizes[set] * slopes[set]).max(0.0));
    }

    fn add_class(&mut self) {
        let rows = self.block.gradients.chunks(self.weights.classes() + 1);
        self.block.gradients = rows.flat_map(|row| row.iter().copied().chain([0.0])).collect();
        let rows = self.block.pulls.chunks(self.weights.classes().max(1));
        self.block.pulls = rows.flat_map(|row| row.iter().copied().chain([0.0])).collect();
        self.weights.add_class();
    }
}

impl Weighing for Ensemble {
    type Label = usize;
    type Losses = Losses;

    fn restarted(&self, schema: &Schema, delay: usize) -> Self {
        Self::new(self.options, schema, delay)
    }

    fn answer(&self, cells: &[f64]) -> Option<Verdict> {
        let mut probabilities = Probabilities::from_elem(0.0, self.weights.classes());
        Some(Verdict { class: self.classify(cells, &mut probabilities)?, probabilities })
    }

    fn restore(&mut self, vocabulary: &Vocabulary) -> Result<(), Error> {
        self.check_and_index(vocabulary)
    }

    #[inline]
    fn record(&mut self, Losses(losses): Losses) {
        for (running, loss) in self.losses.iter_mut().zip(losses) {
            *running = LOSS_MEMORY * *running + loss;
        }
    }

    fn test(&self, cells: &[f64], class: usize) -> Losses {
        if self.weights.classes() == 0 {
            return Losses([0.0; SETS]);
        }
        vectorised!(simd => with_scores!(simd, self.weights, scores => {
            self.forward(simd, cells, scores);
            weights::errors(simd, scores, class);
            Losses(weights::squared(simd, scores))
        }))
    }

    fn learn(
        &mut self,
        cells: &[f64],
        class: usize,
        mut verdict: Option<&mut Option<Verdict>>,
    ) -> Losses {
        if class >= self.weights.classes() {
            if let Some(verdict) = verdict.take() {
                *verdict = self.answer(cells);
            }
            (self.weights.classes()..=class).for_each(|_| self.add_class());
        }
        let losses = vectorised!(simd => with_scores!(simd, self.weights, scores => {
            self.descend(simd, cells, class, scores, verdict)
        }));
        self.block.cells.extend_from_slice(cells);
        self.block.labels.push(class as u8);
        self.block.losses = std::array::from_fn(|set| self.block.losses[set] + losses[set]);
        self.detector.add(losses[STEADY].into());
        self.block.rows += 1;
        self.rows = self.rows.saturating_add(1);
        if self.block.rows == self.block.size {
            self.end_block();
        }
        Losses(losses)
    }

    fn rows(&self) -> u64 {
        self.rows
    }

    fn rule_count(&self) -> usize {
        self.rules.len()
    }

    fn latest_change(&self) -> Option<u64> {
        self.detector.latest_change
    }

    fn could_have(class: usize, losses: &Losses, vocabulary: &Vocabulary) -> bool {
        class < vocabulary.class_count() && are_sound(&losses.0)
    }
}
