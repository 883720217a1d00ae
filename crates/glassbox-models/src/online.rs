//! Models that learn row by row, and their validation.

use std::time::Instant;

use core_data::text::count;
use core_data::{Answers, Field, Note, Table};
use stream_dt::{Evaluation, Online};

use crate::error::{Error, Result};
use crate::model::AnyModel;
use crate::scoring::protocol;
use crate::summary::Summary;

/// Evaluates `$work` with the model inside, if that learns row by row, and else `$otherwise`.
macro_rules! with_online {
    ($any:expr, |$model:ident| $work:expr, else $otherwise:expr) => {
        match $any {
            AnyModel::Stream($model) => $work,
            AnyModel::Sdt($model) => $work,
            _ => $otherwise,
        }
    };
}

impl AnyModel {
    /// Whether it learns row by row.
    pub fn is_online(&self) -> bool {
        self.rows_learned().is_some()
    }

    /// How many rows it has learned, if it learns row by row.
    pub fn rows_learned(&self) -> Option<u64> {
        with_online!(self, |model| Some(model.rows_learned()), else None)
    }

    /// How many rules it holds, if it learns row by row.
    pub fn rule_count(&self) -> Option<usize> {
        with_online!(self, |model| Some(model.rule_count()), else None)
    }

    /// Answers each row of a table, and then learns it. If a row is refused, those before it stay
    /// learned, and their answers come with the error.
    pub fn steps(&mut self, table: &Table) -> (Answers, Result<()>) {
        let (answers, outcome) = with_online!(
            self,
            |model| model.step_answers(table),
            else return (Answers::default(), Err(self.lacks("learning row by row")))
        );
        (answers, outcome.map_err(Error::from))
    }
}

/// Validates a model that learns row by row: each row is answered before it is learned.
#[derive(Debug)]
pub struct TestThenTrain {
    model: AnyModel,
    evaluation: Evaluation,
    delay: usize,
    rows: usize,
    seconds: f64,
}

impl TestThenTrain {
    /// Tests a model from [`Spec::start`](crate::Spec::start), with the delay that it was told.
    pub fn new(model: AnyModel) -> Self {
        let delay = if let AnyModel::Stream(model) = &model { model.delay() } else { 0 };
        Self { model, evaluation: Evaluation::new(), delay, rows: 0, seconds: 0.0 }.delay(delay)
    }

    /// Reveals each label so many rows late.
    #[must_use]
    pub fn delay(self, rows: usize) -> Self {
        Self { evaluation: self.evaluation.delay(rows), delay: rows, ..self }
    }

    /// Goes through more rows.
    pub fn add(&mut self, table: &Table) -> Result<()> {
        let start = Instant::now();
        with_online!(
            &mut self.model,
            |model| model.evaluate(table, &mut self.evaluation)?,
            else return Err(self.model.lacks("learning row by row"))
        );
        self.seconds += start.elapsed().as_secs_f64();
        self.rows += table.row_count();
        Ok(())
    }

    /// The rows gone through.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The findings so far.
    pub fn summary(&self) -> Result<Summary> {
        let tested = self.evaluation.rows() as usize;
        if tested == 0 {
            let target = self.model.target().map_or("", Field::name);
            let problem = format!("no row has a `{target}`, so there is nothing to test on");
            return Err(core_data::Place::default().error(problem).into());
        }
        let (rules, speed) =
            (self.model.rule_count().unwrap_or(0), (tested as f64 / self.seconds).round());
        Ok(Summary::default()
            .noting(self.model.notes().iter().cloned())
            .noting((self.rows > tested).then_some(Note::RowsWithoutTarget(self.rows - tested)))
            .noting(self.evaluation.sorting_note())
            .text(protocol(self.delay))
            .and(Summary::of_evaluation(&self.evaluation))
            .text(format_args!("It ends with {}, at {speed} rows a second.", count(rules, "rule")))
            .detail("rules", rules)
            .detail("rows_per_s", speed)
            .detail("delay", self.delay)
            .detail("periods", self.evaluation.periods()))
    }
}
