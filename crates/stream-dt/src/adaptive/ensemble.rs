//! Scores a row and learns from it: the work that every row costs.

use core_data::internal::numeric::fearless_simd::{f32x8, prelude::*};
use core_data::internal::numeric::vectorised;
use core_data::{Error, Kind, Probabilities, Schema};
use serde::{Deserialize, Serialize};

use super::bins::BLOCK_ROWS;
use super::matcher::{Fired, Matcher};
use super::propose::MAX_DEPTH;
use super::scale::{Moments, Scale};
use super::weights::{self, MEDIUM, SETS, SLOW, Weights, with_scores};
use crate::condition::Test;
use crate::online::{Verdict, Vocabulary, kinds};

const FIRST_BLOCK_ROWS: usize = 32;
/// What is left of a set's running loss after one more row.
const LOSS_MEMORY: f32 = 0.995;

/// Each set's squared error on one row, or a running sum of them.
pub(super) type Losses = [f32; SETS];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Options {
    pub max_rules: usize,
    pub linear_terms: bool,
    pub slow_weights: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { max_rules: 32, linear_terms: true, slow_weights: false }
    }
}

impl Options {
    pub(super) fn check(&self) -> Result<(), Error> {
        Error::check_parameter(self.max_rules <= 64, "max_rules", self.max_rules, "at most 64")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Rule {
    pub tests: Vec<Test>,
    /// A running mean of the variance that the rule adds to the scores.
    pub utility: f64,
    /// How many rows of this block it has fired on.
    pub firings: u16,
}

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
    losses: Losses,
    pub block: Block,
    #[serde(skip)]
    pub kinds: Vec<Kind>,
    #[serde(skip)]
    pub scales: Vec<Scale>,
    #[serde(skip)]
    pub matcher: Matcher,
    /// The linear terms of the row that is being learned.
    #[serde(skip)]
    linear: Vec<f32>,
}

impl Ensemble {
    pub(super) fn new(options: Options, schema: &Schema) -> Self {
        let columns = schema.fields().len();
        Self {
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
        }
    }

    pub(super) fn restore(&mut self, vocabulary: &Vocabulary) -> Result<(), Error> {
        self.options.check()?;
        let (schema, block, classes) = (&vocabulary.schema, &self.block, self.weights.classes());
        let check = Error::check_invariant;
        check(self.moments.len() == schema.fields().len(), "statistics for each column")?;
        let sound = |m: &Moments| m.mean.is_finite() && (0.0..f64::INFINITY).contains(&m.variance);
        check(self.moments.iter().flatten().all(sound), "finite statistics")?;
        check(self.rules.len() <= self.options.max_rules, "no more rules than allowed")?;
        check(
            self.weights.terms() == self.first_rule() + self.rules.len(),
            "weights for each term",
        )?;
        check(classes <= vocabulary.class_count(), "a name for each class")?;
        check(are_sound(&self.losses), "finite losses")?;
        check(block.rows < block.size && block.size <= BLOCK_ROWS, "a block that is not full")?;
        check(vocabulary.fits(&block.cells, block.rows), "whole rows in the block")?;
        check(block.gradients.len() == block.rows * (classes + 1), "errors for each row")?;
        let in_range = |row: &[f32]| row[0] > -0.001 && row.iter().all(|part| part.abs() < 1.001);
        check(block.gradients.chunks(classes + 1).all(in_range), "errors of at most 1")?;
        for rule in &self.rules {
            check(rule.tests.len() <= MAX_DEPTH, "short rules")?;
            check(rule.tests.iter().all(|test| test.fits(schema)), "tests that fit the columns")?;
            check(rule.utility.is_finite(), "a finite utility")?;
            check(usize::from(rule.firings) <= block.rows, "no more firings than rows")?;
        }
        self.kinds = kinds(schema);
        self.index_columns();
        self.index_rules();
        Ok(())
    }

    pub(super) fn index_columns(&mut self) {
        let scales = self.moments.iter().enumerate().filter_map(|(at, &m)| Scale::new(at, m));
        self.scales.clear();
        self.scales.extend(scales);
        self.linear.resize(self.scales.len(), 0.0);
    }

    pub(super) fn index_rules(&mut self) {
        self.matcher.rebuild(self.rules.iter().map(|rule| &rule.tests[..]));
    }

    /// The position of the first rule among the terms.
    #[inline(always)]
    pub(super) fn first_rule(&self) -> usize {
        1 + self.moments.len()
    }

    /// The set that answers: the one of lowest loss, and the slower on a tie.
    #[inline(always)]
    pub(super) fn leader(&self) -> usize {
        if self.options.slow_weights {
            SLOW
        } else {
            core_data::internal::numeric::argmin(&self.losses)
        }
    }

    #[inline]
    pub(super) fn record(&mut self, losses: Losses) {
        for (running, loss) in self.losses.iter_mut().zip(losses) {
            *running = LOSS_MEMORY * *running + loss;
        }
    }

    /// Fills `scores` with each set's probabilities, and returns the rules that fired.
    #[inline(always)]
    fn forward<S: Simd>(
        &self,
        simd: S,
        cells: &[f64],
        scores: &mut [f32x8<S>],
        mut on_linear: impl FnMut(usize, f32),
    ) -> Fired {
        let fired = self.matcher.fired(simd, cells);
        self.weights.score(simd, 0, 1.0, scores);
        for (at, scale) in self.scales.iter().enumerate() {
            let value = scale.term(cells);
            self.weights.score(simd, 1 + scale.column, value, scores);
            on_linear(at, value);
        }
        for rule in fired {
            self.weights.score(simd, self.first_rule() + rule, 1.0, scores);
        }
        self.weights.softmax(simd, scores);
        fired
    }

    #[inline(always)]
    fn verdict<S: Simd>(&self, pairs: &[f32x8<S>]) -> Option<Verdict> {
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
            self.forward(simd, cells, scores, |_, _| {});
            self.leading_class(scores, probabilities)
        }))
    }

    /// Each set's loss on a row, and no learning.
    pub(super) fn test(&self, cells: &[f64], class: usize) -> Losses {
        if self.weights.classes() == 0 {
            return [0.0; SETS];
        }
        vectorised!(simd => with_scores!(simd, self.weights, scores => {
            self.forward(simd, cells, scores, |_, _| {});
            weights::errors(simd, scores, class);
            weights::squared(simd, scores)
        }))
    }

    /// Learns a row, and returns each set's loss on it, for the caller to [`record`](Self::record).
    /// If `verdict` is given, it gets the answer from before.
    pub(super) fn learn(
        &mut self,
        cells: &[f64],
        class: usize,
        mut verdict: Option<&mut Option<Verdict>>,
    ) -> Losses {
        if class >= self.weights.classes() {
            if let Some(verdict) = verdict.take() {
                let mut probabilities = Probabilities::from_elem(0.0, self.weights.classes());
                let class = self.classify(cells, &mut probabilities);
                *verdict = class.map(|class| Verdict { class, probabilities });
            }
            (self.weights.classes()..=class).for_each(|_| self.add_class());
        }
        let losses = vectorised!(simd => with_scores!(simd, self.weights, scores => {
            self.descend(simd, cells, class, scores, verdict)
        }));
        self.block.cells.extend_from_slice(cells);
        self.block.rows += 1;
        self.rows = self.rows.saturating_add(1);
        if self.block.rows == self.block.size {
            self.end_block();
        }
        losses
    }

    /// One step of gradient descent on the log loss, of the same length for every row.
    #[inline(always)]
    fn descend<S: Simd>(
        &mut self,
        simd: S,
        cells: &[f64],
        class: usize,
        pairs: &mut [f32x8<S>],
        verdict: Option<&mut Option<Verdict>>,
    ) -> Losses {
        let (mut linear, mut length) = (std::mem::take(&mut self.linear), 1.0);
        let fired = self.forward(simd, cells, pairs, |at, value| {
            linear[at] = value;
            length += value * value;
        });
        if let Some(verdict) = verdict {
            *verdict = self.verdict(pairs);
        }
        self.block.gradients.push(1.0 - weights::squared(simd, pairs)[MEDIUM]);
        weights::errors(simd, pairs, class);
        let errors = (0..self.weights.classes()).map(|class| weights::lane(pairs, class, MEDIUM));
        self.block.gradients.extend(errors);
        let losses = weights::squared(simd, pairs);

        weights::steps(simd, pairs, (length + fired.total() as f32).sqrt());
        self.weights.step(simd, 0, 1.0, pairs);
        for (scale, &value) in self.scales.iter().zip(&linear) {
            self.weights.step(simd, 1 + scale.column, value, pairs);
        }
        for rule in fired {
            self.weights.step(simd, self.first_rule() + rule, 1.0, pairs);
            self.rules[rule].firings += 1;
        }
        self.linear = linear;
        losses
    }

    fn add_class(&mut self) {
        let rows = self.block.gradients.chunks(self.weights.classes() + 1);
        self.block.gradients = rows.flat_map(|row| row.iter().copied().chain([0.0])).collect();
        self.weights.add_class();
    }
}

pub(super) fn are_sound(losses: &Losses) -> bool {
    losses.iter().all(|loss| (0.0..1e6).contains(loss))
}
