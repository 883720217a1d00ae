//! What the two stream models share: learning row by row, as new classes and categories arrive.

mod engine;
mod evaluation;
mod learning;
mod vocabulary;

use std::fmt::{self, Display};

use core_data::text::count;
use core_data::{Answers, Classification, Row, Table, Update};
use serde::Serialize;

pub(crate) use engine::{Engine, Verdict};
pub use evaluation::{Evaluation, Period};
pub(crate) use learning::Learning;
pub(crate) use vocabulary::{MAX_CLASSES, Vocabulary, kinds};

use crate::Error;

/// The explanation of a model that has nothing to say yet.
pub(crate) const NO_ANSWER: &str = "no answer, since no label has been seen";

/// A model that learns one row at a time. It answers `None` until it has seen a label.
///
/// New classes and categories may arrive at any row. An empty label or `?` means that the row has
/// none, and such a row is never learned.
pub trait Online: Update<Answer = Option<Classification>, Error = Error, Report = Learned> {
    /// Learns one row made by `self.schema().row()`. After an error the model is as it was.
    fn learn_one(&mut self, row: &Row, label: &str) -> Result<(), Error>;

    /// Answers a row and then learns it, faster than two calls would.
    ///
    /// A model that was told a [delay](crate::Stream::delay) answers as it would have that many
    /// labels ago, so that replaying a recorded stream gives the answers of a live one.
    fn step(&mut self, row: &Row, label: &str) -> Result<Option<Classification>, Error>;

    /// Takes a [`step`](Self::step) on each row of a table, and appends the answers. If a row's
    /// class is refused, the rows before it stay answered and learned.
    fn steps(
        &mut self,
        table: &Table,
        answers: &mut Vec<Option<Classification>>,
    ) -> Result<(), Error>;

    /// Like [`steps`](Self::steps), with the answers by column. They come with any error, for the
    /// rows before it.
    fn step_answers(&mut self, table: &Table) -> (Answers, Result<(), Error>);

    /// Tests on each labelled row of a table before learning it, and adds the outcome to
    /// `evaluation`. A long stream may come as several tables.
    fn evaluate(&mut self, table: &Table, evaluation: &mut Evaluation) -> Result<(), Error>;

    /// A model with the same settings and columns that has learned nothing.
    #[must_use]
    fn restarted(&self) -> Self;

    /// How many rows it has learned.
    fn rows_learned(&self) -> u64;

    /// How many rules it holds.
    fn rule_count(&self) -> usize;
}

/// What an update did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Learned {
    /// The rows learned.
    pub rows: usize,
    /// The rows skipped for want of a label.
    pub unlabelled: usize,
    /// The rules that the model now holds.
    pub rules: usize,
}

impl Display for Learned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "learned {}", count(self.rows, "row"))?;
        if self.unlabelled > 0 {
            write!(f, " and skipped {} without a label", self.unlabelled)?;
        }
        write!(f, "; the model has {}", count(self.rules, "rule"))
    }
}

/// Implements the model traits for a type whose `state` is a [`Learning`], and which has a method
/// `explain_cells`.
macro_rules! online_model {
    ($model:ty, $engine:ty, $explanation:ty, $kind:literal) => {
        const _: () = {
            use core_data::{
                Answers, Classification, Domain, Field, Model, Note, Novelties, Row, Schema,
                Stored, Table, Update,
            };
            use $crate::online::{Engine, Learning};
            use $crate::{Error, Evaluation, Learned, Online};

            impl $model {
                fn from_state(state: Learning<$engine>) -> Result<Self, core_data::Error> {
                    Ok(Self { state: state.restore()? })
                }
            }

            core_data::internal::serde_through_state!($model);

            impl Stored for $model {
                const KIND: &'static str = $kind;
            }

            impl Model for $model {
                type Answer = Option<Classification>;
                type Explanation = $explanation;
                type Error = Error;

                fn schema(&self) -> &Schema {
                    &self.state.vocabulary.schema
                }

                fn target(&self) -> Option<&Field> {
                    Some(&self.state.vocabulary.target)
                }

                fn notes(&self) -> &[Note] {
                    &self.state.notes
                }

                fn domain(&self) -> Option<&Domain> {
                    self.state.domain.as_ref()
                }

                fn predict(&self, table: &Table) -> Result<Vec<Self::Answer>, Error> {
                    let table = self.schema().align(table)?;
                    Ok(table.map_rows(|| (), |(), cells| self.state.answer(cells)))
                }

                fn answers(&self, table: &Table) -> Result<Answers, Error> {
                    Ok(self.state.answers(table)?)
                }

                fn predict_one(&self, row: &Row) -> Result<Self::Answer, Error> {
                    Ok(self.state.answer(&self.schema().cells(row)?))
                }

                fn explain_one(&self, row: &Row) -> Result<Self::Explanation, Error> {
                    Ok(self.explain_cells(&self.schema().cells(row)?, Novelties::of(self, row)))
                }
            }

            impl Update for $model {
                type Report = Learned;

                fn update(&mut self, table: &Table) -> Result<Learned, Error> {
                    Ok(self.state.update(table)?)
                }
            }

            impl Online for $model {
                fn learn_one(&mut self, row: &Row, label: &str) -> Result<(), Error> {
                    Ok(self.state.learn_one(row, label)?)
                }

                fn step(&mut self, row: &Row, label: &str) -> Result<Self::Answer, Error> {
                    Ok(self.state.step(row, label)?)
                }

                fn steps(
                    &mut self,
                    table: &Table,
                    answers: &mut Vec<Self::Answer>,
                ) -> Result<(), Error> {
                    Ok(self.state.steps(table, answers)?)
                }

                fn step_answers(&mut self, table: &Table) -> (Answers, Result<(), Error>) {
                    let (answers, outcome) = self.state.step_answers(table);
                    (answers, outcome.map_err(Error::from))
                }

                fn evaluate(
                    &mut self,
                    table: &Table,
                    evaluation: &mut Evaluation,
                ) -> Result<(), Error> {
                    Ok(self.state.evaluate(table, evaluation)?)
                }

                fn restarted(&self) -> Self {
                    Self { state: self.state.restarted() }
                }

                fn rows_learned(&self) -> u64 {
                    self.state.engine.rows()
                }

                fn rule_count(&self) -> usize {
                    self.state.engine.rule_count()
                }
            }
        };
    };
}
pub(crate) use online_model;
