//! The adaptive rule model where the target is a number. `regressor` learns it, and `conformal`
//! gives its intervals.

mod conformal;
mod regressor;

use std::fmt::{self, Display};

use core_data::text::{count, number, number_beside, signed};
use core_data::{
    Answers, DataError, Learner, Model, Novelties, Progress, Row, Schema, Table, Target,
};
use serde::{Deserialize, Serialize};

use self::regressor::{RATE_NAMES, Regressor, extended_schema};
use super::delay::{self, Delayed, Weighing};
use super::options::Options;
use super::terms::{Contribution, Term, WeightedTerm, write_parts};
use crate::Error;
use crate::online::{Estimate, Learning, Outcome, online_model};

/// The adaptive rule model for a number: the terms of [`Stream`](crate::Stream), and the latest
/// value, add up to a prediction. Its intervals keep their coverage as the stream drifts.
///
/// ```
/// use stream_dt::{Column, Learner, Model, NumberStream, Table};
///
/// let loads = (0..2000).map(|row| f64::from(row * 37 % 100) / 10.0);
/// let heats = loads.clone().map(|load| 20.0 + 3.0 * load);
/// let table = Table::new([Column::numbers("load", loads), Column::numbers("heat", heats)])?;
/// let answer = NumberStream::new("heat").fit(&table)?.predict(&table)?[0].unwrap();
/// assert!((answer.prediction - 20.0).abs() < 1.0 && answer.lower <= answer.prediction);
/// # Ok::<(), stream_dt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct NumberStream {
    target: String,
    #[serde(flatten)]
    options: Options,
    #[serde(default)]
    delay: usize,
    #[serde(default = "usual_coverage")]
    coverage: f64,
}

fn usual_coverage() -> f64 {
    0.9
}

impl NumberStream {
    /// A learner of the numbers in this column.
    pub fn new(target: &str) -> Self {
        super::Stream::new(target).for_a_number()
    }

    pub(super) fn with(target: String, options: Options, delay: usize) -> Self {
        Self { target, options, delay, coverage: usual_coverage() }
    }

    /// The share of rows that the intervals should cover. The default is 0.9. For the other
    /// options, see [`Stream::for_a_number`](crate::Stream::for_a_number).
    pub fn coverage(self, coverage: f64) -> Self {
        Self { coverage, ..self }
    }

    /// As [`Stream::start`](crate::Stream::start).
    pub fn start(&self, schema: &Schema) -> Result<NumberStreamModel, Error> {
        Ok(NumberStreamModel { state: Learning::start(schema, &self.target, self.engine()?)? })
    }

    /// As [`Stream::start_from`](crate::Stream::start_from).
    pub fn start_from(&self, first: &Table) -> Result<NumberStreamModel, Error> {
        Ok(NumberStreamModel { state: Learning::start_from(first, &self.target, self.engine()?)? })
    }

    fn engine(&self) -> Result<impl FnOnce(&Schema) -> Delayed<Regressor>, DataError> {
        let Self { options, delay, coverage, .. } = *self;
        options.check()?;
        delay::check(delay)?;
        DataError::check_parameter(
            coverage > 0.0 && coverage < 1.0,
            "coverage",
            coverage,
            "between 0 and 1, such as 0.9",
        )?;
        Ok(move |schema: &Schema| {
            Delayed::new(Regressor::new(options, coverage, schema, delay), delay)
        })
    }
}

impl Learner for NumberStream {
    type Model = NumberStreamModel;

    fn target(&self) -> Option<Target<'_>> {
        Some(Target::number(&self.target))
    }

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<NumberStreamModel, Error> {
        Ok(NumberStreamModel {
            state: Learning::fit(table, &self.target, self.engine()?, progress)?,
        })
    }
}

/// The model that [`NumberStream`] learns. It prints as its current terms.
#[derive(Clone, Debug)]
pub struct NumberStreamModel {
    state: Learning<Delayed<Regressor>>,
}

/// Why a [`NumberStreamModel`] gave an answer. The contributions add up to the prediction, unless
/// that is held at 0 because no value has been negative.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NumberExplanation {
    /// The answer: `None` before the first value.
    pub answer: Option<Estimate>,
    /// The constant, the latest value, the linear terms and the rules that fired.
    pub contributions: Vec<Contribution>,
    /// The cells that are unlike those learned from.
    pub novelties: Novelties,
}

online_model!(
    NumberStreamModel,
    Delayed<Regressor>,
    Estimate,
    NumberExplanation,
    "stream/regression"
);

impl NumberStreamModel {
    /// Learns one row made by `self.schema().row()`. NaN means that it has no value, and it is then
    /// not learned. After an error the model is as it was.
    pub fn learn_one(&mut self, row: &Row, value: f64) -> Result<(), Error> {
        Ok(self.state.learn_one(row, value.into())?)
    }

    /// Answers a row and then learns it, as [`Online::step`](crate::Online::step) does.
    pub fn step(&mut self, row: &Row, value: f64) -> Result<Option<Estimate>, Error> {
        Ok(self.state.step(row, value.into())?)
    }

    /// A model with the same settings and columns that has learned nothing.
    #[must_use]
    pub fn restarted(&self) -> Self {
        Self { state: self.state.restarted() }
    }

    /// Its terms, each with one weight: those that move answers most first, and last the constant.
    pub fn terms(&self) -> Vec<WeightedTerm> {
        WeightedTerm::ranked(
            self.terms_of(&self.state.engine.ensemble, &[]).map(|(term, _)| term).collect(),
        )
    }

    /// One of its terms in a line.
    pub fn line(&self, WeightedTerm { term, weights, .. }: &WeightedTerm) -> String {
        let target = self.state.vocabulary.target.name();
        match weights.first().filter(|_| *term != Term::Latest) {
            Some(&weight) => format!("{term} {target} {}", signed(number(weight))),
            None => format!("{term} {target}"),
        }
    }

    fn rule_texts(&self) -> Vec<String> {
        WeightedTerm::rule_texts(&self.terms())
    }

    /// Each term of the leading set, with its value in an extended row if one is given.
    fn terms_of<'a>(
        &self,
        regressor: &'a Regressor,
        cells: &'a [f64],
    ) -> impl Iterator<Item = (WeightedTerm, f64)> + use<'a> {
        let (schema, leader) = (extended_schema(&self.state.vocabulary), regressor.leader());
        let weights = |term: usize| vec![regressor.weights[term][leader]];
        let value = |of: &dyn Fn() -> f64| if cells.is_empty() { 0.0 } else { of() };
        let mut terms = vec![(WeightedTerm::constant(weights(0)), 1.0)];
        if Regressor::starts_from_latest(leader) {
            terms.push((
                WeightedTerm::new(Term::Latest, regressor.deviation, vec![1.0]),
                regressor.latest,
            ));
        }
        for scale in &regressor.scales {
            terms.push((
                WeightedTerm::linear(scale, &schema, weights(1 + scale.column)),
                value(&|| scale.term(cells).into()),
            ));
        }
        for (term, rule) in (regressor.first_rule()..).zip(&regressor.rules) {
            let fires = || f64::from(rule.tests.iter().all(|test| test.holds(cells)));
            terms.push((WeightedTerm::rule(rule, &schema, weights(term)), value(&fires)));
        }
        terms.into_iter()
    }

    fn answer_table(&self, table: &Table) -> Result<Answers, Error> {
        let table = self.schema().align(table)?;
        Ok(f64::by_column(&self.predict(&table)?, &self.state.vocabulary)
            .marked(self.domain(), &table))
    }

    fn explain_cells(
        &self,
        engine: &Delayed<Regressor>,
        cells: &[f64],
        novelties: Novelties,
    ) -> NumberExplanation {
        let (extended, schema) =
            (engine.ensemble.extended(cells), extended_schema(&self.state.vocabulary));
        let terms = self.terms_of(&engine.ensemble, &extended);
        let contributions =
            terms.filter_map(|(term, value)| Contribution::new(term, value, &schema, &extended));
        NumberExplanation {
            answer: engine.ensemble.answer(cells),
            contributions: contributions.collect(),
            novelties,
        }
    }
}

impl Display for NumberStreamModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (regressor, target) =
            (&self.state.engine.ensemble, self.state.vocabulary.target.name());
        let (rules, rows) =
            (count(regressor.rules.len(), "rule"), count(regressor.rows() as usize, "row"));
        write!(
            f,
            "{rules} for {target} after {rows}, with the {} weights",
            RATE_NAMES[regressor.leader() % RATE_NAMES.len()]
        )?;
        self.terms().iter().try_for_each(|term| write!(f, "\n{}", self.line(term)))
    }
}

impl Display for NumberExplanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(answer) = &self.answer else { return f.write_str(crate::online::NO_ANSWER) };
        let sum: f64 = self.contributions.iter().map(|part| part.scores[0]).sum();
        let held = if sum < 0.0 && answer.prediction == 0.0 {
            ", held at 0 since no value has been negative"
        } else {
            ""
        };
        write!(f, "{answer}, the sum of these{held}:")?;
        write_parts(
            f,
            &self.contributions,
            |scores| scores[0],
            |part| number_beside(part, answer.upper - answer.lower),
        )?;
        self.novelties.fmt(f)
    }
}
