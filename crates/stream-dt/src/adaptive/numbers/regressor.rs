//! The same terms as for classes, fitted to a number by normalised least mean squares.
//!
//! ```text
//! prediction(set) = base(set) + Σ weight(term, set) × term
//! weight(term, set) += rate(set) × error(set) × term / Σ term²
//! ```
//!
//! The base is 0 for half of the sets. For the others it is the latest value, so that they learn
//! the change since then. The latest value is also a column, for a linear term and for rules.

use core_data::internal::numeric::{argmin, vectorised};
use core_data::{Error, Field, Kind, Schema};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::conformal::Conformal;
use crate::adaptive::bins::{BLOCK_ROWS, FIRST_BLOCK_ROWS, bin, by_column};
use crate::adaptive::change::Detector;
use crate::adaptive::delay::Weighing;
use crate::adaptive::matcher::{Fired, Matcher};
use crate::adaptive::options::Options;
use crate::adaptive::propose::propose;
use crate::adaptive::rule::Rule;
use crate::adaptive::scale::{Moments, Scale};
use crate::online::{Estimate, Vocabulary, kinds};

pub(super) const RATE_NAMES: [&str; 4] = ["steady", "slow", "medium", "fast"];
const RATES: [f64; 4] = [0.01, 0.04, 0.15, 0.6];
const SETS: usize = 2 * RATES.len();
/// What is left of the running losses after a row.
const LOSS_MEMORY: f64 = 0.997;
/// A lone error beyond so many root mean squares is cut to that, since its value may be wild.
const MAX_ERROR: f64 = 8.0;
const SPREAD_RATE: f64 = 0.01;
/// Errors are given to the tree in this many root mean squares, which sets the gain that a rule needs.
const ERROR_UNIT: f64 = 1.5;
/// Larger values would overflow the sums.
const MAX_VALUE: f64 = 1e250;

type PerSet = [f64; SETS];
/// A row's cells, and then the latest value.
type Extended = SmallVec<[f64; 32]>;

/// The terms are the constant, then one for each column and the latest value, then one for each rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::adaptive) struct Regressor {
    options: Options,
    /// Whether the latest value is too old, when a row comes, to be a column.
    is_late: bool,
    rows: u64,
    moments: Vec<Option<Moments>>,
    pub(super) rules: Vec<Rule>,
    pub(super) weights: Vec<PerSet>,
    /// In squared spreads.
    losses: PerSet,
    /// The root mean square of the recent errors.
    spread: f64,
    pub(super) latest: f64,
    /// The recent values' mean, and their standard deviation.
    mean: f64,
    pub(super) deviation: f64,
    was_cut: bool,
    /// Whether any value has been below 0. Until then no answer is.
    has_negatives: bool,
    pub(super) conformal: Conformal,
    detector: Detector,
    block_size: usize,
    /// The open block's extended rows, and their errors.
    cells: Vec<f64>,
    errors: Vec<f64>,
    #[serde(skip)]
    kinds: Vec<Kind>,
    #[serde(skip)]
    pub(super) scales: Vec<Scale>,
    #[serde(skip)]
    matcher: Matcher,
}

/// The columns that a regressor's terms read.
pub(super) fn extended_schema(Vocabulary { schema, target }: &Vocabulary) -> Schema {
    let mut name = format!("latest {}", target.name());
    while schema.fields().iter().any(|field| field.name() == name) {
        name += "'";
    }
    Schema::new(schema.fields().iter().cloned().chain([Field::number(&name)]))
        .unwrap_or_else(|_| schema.clone())
}

impl Regressor {
    pub(super) fn new(options: Options, coverage: f64, schema: &Schema, delay: usize) -> Self {
        let kinds = [kinds(schema), vec![Kind::Number]].concat();
        Self {
            options,
            is_late: delay > 0,
            rows: 0,
            moments: vec![None; kinds.len()],
            rules: Vec::new(),
            weights: vec![[0.0; SETS]; 1 + kinds.len()],
            losses: [0.0; SETS],
            spread: 0.0,
            latest: 0.0,
            mean: 0.0,
            deviation: 0.0,
            was_cut: false,
            has_negatives: false,
            conformal: Conformal::new(coverage),
            detector: Detector::default(),
            block_size: FIRST_BLOCK_ROWS,
            cells: Vec::new(),
            errors: Vec::new(),
            kinds,
            scales: Vec::new(),
            matcher: Matcher::default(),
        }
    }

    /// The set that answers: the one of lowest loss, and the earlier on a tie.
    pub(super) fn leader(&self) -> usize {
        if self.options.slow_weights { 0 } else { argmin(&self.losses) }
    }

    pub(super) fn starts_from_latest(set: usize) -> bool {
        set >= RATES.len()
    }

    pub(super) fn first_rule(&self) -> usize {
        1 + self.kinds.len()
    }

    pub(super) fn extended(&self, cells: &[f64]) -> Extended {
        let mut extended = Extended::from_slice(cells);
        extended.push(if self.is_late || self.rows == 0 { f64::NAN } else { self.latest });
        extended
    }

    /// Visits each term of an extended row, with its position and value.
    #[inline(always)]
    fn for_each_term(
        scales: &[Scale],
        first_rule: usize,
        cells: &[f64],
        fired: Fired,
        mut visit: impl FnMut(usize, f64),
    ) {
        visit(0, 1.0);
        scales.iter().for_each(|scale| visit(1 + scale.column, scale.term(cells).into()));
        fired.for_each(|rule| visit(first_rule + rule, 1.0));
    }

    /// Each set's prediction for an extended row, and the rules that fired.
    fn forward(&self, cells: &[f64]) -> (PerSet, Fired) {
        vectorised!(simd => {
            let fired = self.matcher.fired(simd, cells);
            let mut sums: PerSet = std::array::from_fn(|set| if Self::starts_from_latest(set) { self.latest } else { 0.0 });
            Self::for_each_term(&self.scales, self.first_rule(), cells, fired, #[inline(always)] |term, value| {
                sums.iter_mut().zip(&self.weights[term]).for_each(|(sum, weight)| *sum += weight * value);
            });
            (sums, fired)
        })
    }

    fn possible(&self, value: f64) -> f64 {
        if self.has_negatives { value } else { value.max(0.0) }
    }

    fn estimate(&self, predictions: &PerSet) -> Option<Estimate> {
        let estimate = self.conformal.around(self.possible(predictions[self.leader()]));
        (self.rows > 0).then(|| Estimate { lower: self.possible(estimate.lower), ..estimate })
    }

    fn errors_of(&self, value: f64, predictions: &PerSet) -> Option<PerSet> {
        (self.rows > 0).then(|| predictions.map(|prediction| value - self.possible(prediction)))
    }

    /// The value, or one nearer to the prediction if it stands alone and far off.
    fn tamed(&self, value: f64, prediction: f64) -> f64 {
        let reach = if self.was_cut || self.spread == 0.0 {
            f64::INFINITY
        } else {
            MAX_ERROR * self.spread
        };
        value.clamp(-MAX_VALUE, MAX_VALUE).min(prediction + reach).max(prediction - reach)
    }

    fn descend(&mut self, cells: &[f64], fired: Fired, errors: PerSet) {
        let (first_rule, mut length) = (self.first_rule(), 0.0);
        Self::for_each_term(&self.scales, first_rule, cells, fired, |_, value| {
            length += value * value
        });
        // Early on, even the slowest set keeps up with a running mean.
        let least = (length / (self.rows as f64 + length)).min(RATES[3]);
        let steps: PerSet =
            std::array::from_fn(|set| RATES[set % RATES.len()].max(least) * errors[set] / length);
        Self::for_each_term(&self.scales, first_rule, cells, fired, |term, value| {
            self.weights[term]
                .iter_mut()
                .zip(steps)
                .for_each(|(weight, step)| *weight += step * value);
        });
        fired.for_each(|rule| self.rules[rule].firings += 1);
    }

    /// Statistics move on, and new rules compete for a place.
    fn end_block(&mut self) {
        let (rows, leader, first_rule) = (self.errors.len(), self.leader(), self.first_rule());
        self.detector.end_block(rows, self.rows);
        let unit = ERROR_UNIT * self.spread.max(f64::MIN_POSITIVE);
        let squares = |weight: f64| ((weight / unit) * (weight / unit)).min(1e12);
        for (rule, weights) in self.rules.iter_mut().zip(&self.weights[first_rule..]) {
            rule.rate(rows, squares(weights[leader]));
        }
        let gradients: Vec<f32> = self
            .errors
            .iter()
            .flat_map(|error| [1.0, (error / unit).clamp(-MAX_ERROR, MAX_ERROR) as f32])
            .collect();
        let proposals = vectorised!({
            let columns = by_column(&self.cells, self.kinds.len(), f64::NAN);
            if self.options.linear_terms {
                Moments::follow_all(&mut self.moments, &self.kinds, &columns);
            }
            propose(&bin(&self.kinds, &columns, rows), &gradients, 1)
        });
        for proposal in proposals {
            if self.rules.iter().all(|rule| rule.tests != proposal.tests) {
                let weight = unit * f64::from(proposal.weights[0]);
                self.weights.push([weight; SETS]);
                // The constant gives up what the rule adds on average.
                self.weights[0] =
                    self.weights[0].map(|constant| constant - weight * proposal.coverage);
                self.rules.push(Rule::new(proposal.tests, proposal.coverage, squares(weight)));
            }
        }
        while self.rules.len() > self.options.max_rules
            && let Some(least) = Rule::least_useful(&self.rules)
        {
            let (coverage, weights) =
                (self.rules.remove(least).coverage(), self.weights.remove(first_rule + least));
            self.weights[0] =
                std::array::from_fn(|set| self.weights[0][set] + weights[set] * coverage);
        }
        self.rescale();
        self.matcher.rebuild(self.rules.iter().map(|rule| &rule.tests[..]));
        self.block_size = BLOCK_ROWS.min(2 * self.block_size);
        self.cells.clear();
        self.errors.clear();
    }

    /// Takes up the columns' new means, with the constant making up for their move.
    fn rescale(&mut self) {
        for old in std::mem::replace(&mut self.scales, Scale::all(&self.moments)) {
            let moved = self.moments[old.column].map_or(0.0, |new| old.term_of(new.mean).into());
            let weights = self.weights[1 + old.column];
            self.weights[0] =
                std::array::from_fn(|set| self.weights[0][set] + weights[set] * moved);
        }
    }
}

impl Weighing for Regressor {
    type Label = f64;
    /// Each set's error, if there was an answer.
    type Losses = Option<PerSet>;

    fn restarted(&self, schema: &Schema, delay: usize) -> Self {
        Self::new(self.options, self.conformal.coverage, schema, delay)
    }

    fn answer(&self, cells: &[f64]) -> Option<Estimate> {
        self.estimate(&self.forward(&self.extended(cells)).0)
    }

    fn test(&self, cells: &[f64], value: f64) -> Option<PerSet> {
        let (predictions, _) = self.forward(&self.extended(cells));
        self.errors_of(self.tamed(value, predictions[self.leader()]), &predictions)
    }

    fn learn(
        &mut self,
        cells: &[f64],
        given: f64,
        verdict: Option<&mut Option<Estimate>>,
    ) -> Option<PerSet> {
        let cells = self.extended(cells);
        let ((predictions, fired), leader) = (self.forward(&cells), self.leader());
        verdict.into_iter().for_each(|verdict| *verdict = self.estimate(&predictions));
        let value = self.tamed(given, predictions[leader]);
        let losses = self.errors_of(value, &predictions);
        if self.rows == 0 {
            self.weights[0][..RATES.len()].fill(value);
            self.mean = value;
        } else {
            let error = value - predictions[leader];
            let rate = SPREAD_RATE.max(1.0 / self.rows as f64);
            let follow =
                |old: f64, new: f64| libm::hypot((1.0 - rate).sqrt() * old, rate.sqrt() * new);
            (self.spread, self.deviation) =
                (follow(self.spread, error), follow(self.deviation, value - self.mean));
            self.mean += rate * (value - self.mean);
            self.detector.add(error.abs());
            self.descend(&cells, fired, predictions.map(|prediction| value - prediction));
            self.cells.extend_from_slice(&cells);
            self.errors.push(error);
        }
        (self.latest, self.was_cut, self.rows) =
            (value, value != given, self.rows.saturating_add(1));
        self.has_negatives |= given < 0.0;
        if self.errors.len() == self.block_size {
            self.end_block();
        }
        losses
    }

    fn record(&mut self, errors: Option<PerSet>) {
        let Some(errors) = errors else { return };
        self.conformal.add(errors[self.leader()]);
        for (loss, error) in self.losses.iter_mut().zip(errors) {
            let error = (error.abs() / self.spread.max(f64::MIN_POSITIVE)).min(100.0);
            *loss = LOSS_MEMORY * *loss + error * error;
        }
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

    fn restore(&mut self, vocabulary: &Vocabulary) -> Result<(), Error> {
        self.options.check()?;
        let extended =
            Vocabulary { schema: extended_schema(vocabulary), target: vocabulary.target.clone() };
        let (check, rows) = (Error::check_invariant, self.errors.len());
        self.kinds = [kinds(&vocabulary.schema), vec![Kind::Number]].concat();
        Moments::check_all(&self.moments, &self.kinds)?;
        check(self.rules.len() <= self.options.max_rules, "no more rules than allowed")?;
        check(self.weights.len() == self.first_rule() + self.rules.len(), "weights for each term")?;
        let numbers = self.weights.iter().flatten().chain(&self.losses).chain(&self.errors);
        check(
            numbers
                .chain([&self.spread, &self.latest, &self.mean, &self.deviation])
                .all(|number| number.abs() < 1e300),
            "finite numbers",
        )?;
        check(self.spread >= 0.0 && self.conformal.is_sound(), "a spread and a coverage")?;
        check(rows < self.block_size && self.block_size <= BLOCK_ROWS, "a block that is not full")?;
        check(extended.fits(&self.cells, rows), "whole rows in the block")?;
        self.rules.iter().try_for_each(|rule| rule.check(&extended.schema, rows))?;
        self.scales = Scale::all(&self.moments);
        self.matcher.rebuild(self.rules.iter().map(|rule| &rule.tests[..]));
        Ok(())
    }

    fn could_have(value: f64, errors: &Option<PerSet>, _: &Vocabulary) -> bool {
        errors.iter().flatten().chain([&value]).all(|number| number.is_finite())
    }
}
