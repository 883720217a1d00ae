//! Validating a model that learns row by row.

use std::time::Instant;

use core_data::metrics::Scorecard;
use core_data::text::{count, number};
use core_data::{Cautions, Field, Note, Table};
use stream_dt::{Evaluation, Feed, Online};

use super::contest::{Contest, Tally};
use super::{LEARNING, with_online};
use crate::error::Result;
use crate::model::AnyModel;
use crate::scoring::protocol;
use crate::summary::Summary;

/// Validates a model that learns row by row: each row is answered before it is learned.
#[derive(Debug)]
pub struct TestThenTrain {
    model: AnyModel,
    feed: Feed,
    /// For classes.
    evaluation: Evaluation,
    /// For a number.
    scorecard: Scorecard,
    contest: Contest,
    delay: usize,
    rows: usize,
    unlabelled: usize,
    seconds: f64,
}

impl TestThenTrain {
    /// Tests a model from [`Spec::start`](crate::Spec::start), with the delay that it was told.
    pub fn new(model: AnyModel) -> Self {
        let delay = model.status().map_or(0, |status| status.delay);
        Self {
            model,
            feed: Feed::relearning(),
            evaluation: Evaluation::new().delay(delay),
            scorecard: Scorecard::default(),
            contest: Contest::new(delay),
            delay,
            rows: 0,
            unlabelled: 0,
            seconds: 0.0,
        }
    }

    /// Reveals each class so many rows late, whatever the model was told.
    #[must_use]
    pub fn delay(self, rows: usize) -> Self {
        Self { evaluation: self.evaluation.delay(rows), delay: rows, ..self }
    }

    /// Goes through more rows. With a key, a row is tested once its label has come.
    pub fn add(&mut self, table: &Table) -> Result<()> {
        let start = Instant::now();
        let table = &with_online!(&mut self.model, |model| self.feed.join(model, table)?, else table.clone());
        match &mut self.model {
            AnyModel::Stream(model) => model.evaluate(table, &mut self.evaluation)?,
            AnyModel::Sdt(model) => model.evaluate(table, &mut self.evaluation)?,
            AnyModel::NumberStream(_) => self.add_numbers(table)?,
            other => return Err(other.lacks(LEARNING)),
        }
        self.seconds += start.elapsed().as_secs_f64();
        self.rows += table.row_count();
        let actual = self.model.target().map(|target| table.column(target.name())).transpose()?;
        self.unlabelled += actual.map_or(0, |actual| actual.missing_count());
        Ok(())
    }

    fn add_numbers(&mut self, table: &Table) -> Result<()> {
        let (answers, outcome) = self.model.steps(table);
        outcome?;
        let Some((target, predictions)) = self.model.target().zip(answers.numbers.as_ref()) else {
            return Ok(());
        };
        let actual = table.column_as(target)?;
        self.contest.add(&actual, &answers);
        // Until the first value arrives, no model could have an answer.
        let testable = predictions.iter().enumerate().map(|(row, prediction)| {
            if prediction.is_nan() { f64::NAN } else { actual.encoded(row) }
        });
        let testable = Table::new([core_data::Column::numbers(target.name(), testable)])?;
        Ok(self.scorecard.add(&testable, Some(target), &answers)?)
    }

    /// The model as it now is.
    pub fn model(&self) -> &AnyModel {
        &self.model
    }

    /// The rows gone through.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The findings so far.
    pub fn summary(&self) -> Result<Summary> {
        let target = self.model.target().map_or("", Field::name);
        let findings = match (self.evaluation.rows(), self.contest.tally.rows) {
            (0, 0) => {
                let problem = match self.rows - self.unlabelled {
                    0 => format!("no row has a `{target}`, so there is nothing to test on"),
                    rows => format!(
                        "the first `{target}` is not yet known after {}, so there is nothing to test on",
                        count(rows, "row")
                    ),
                };
                return Err(core_data::Place::default().error(problem).into());
            }
            (0, _) => self.of_numbers()?,
            _ => Summary::of_evaluation(&self.evaluation)
                .detail("periods", self.evaluation.periods()),
        };
        let rules = self.model.status().map_or(0, |status| status.rules);
        // With a key, a row without a label is one that waits for it.
        let unlabelled = if self.model.key().is_some() { 0 } else { self.unlabelled };
        let speed = ((self.rows - self.unlabelled) as f64 / self.seconds).round();
        Ok(Summary::default()
            .noting(self.model.notes().iter().cloned())
            .noting((unlabelled > 0).then_some(Note::RowsWithoutTarget(unlabelled)))
            .noting(self.feed.orphan_note())
            .noting(self.evaluation.sorting_note())
            .text(protocol(self.delay))
            .and(findings)
            .text(format_args!("It ends with {}, at {speed} rows a second.", count(rules, "rule")))
            .details(self.model.summary().json())
            .detail("rows_per_s", speed)
            .detail("delay", self.delay))
    }

    pub(crate) fn tally(&self) -> Tally {
        self.contest.tally
    }

    pub(crate) fn evaluation(&self) -> &Evaluation {
        &self.evaluation
    }

    pub(crate) fn scorecard(&self) -> &Scorecard {
        if self.evaluation.rows() > 0 { self.evaluation.scorecard() } else { &self.scorecard }
    }

    fn of_numbers(&self) -> Result<Summary> {
        let tally = self.contest.tally;
        let verdict =
            if tally.baseline() <= tally.model() { ", so the model is no better" } else { "" };
        Ok(Summary::of_scorecard(&self.scorecard, &Cautions::default())?
            .text(format_args!(
                "\nRepeating the latest value has an RMSE of {}{verdict}.",
                number(tally.baseline())
            ))
            .detail("no_change", tally.baseline()))
    }
}
