//! What the stream models share: learning row by row, as new classes and categories arrive.

mod engine;
mod estimate;
mod evaluation;
mod feed;
mod learning;
mod models;
mod vocabulary;

use std::fmt::{self, Display};

use core_data::text::count;
use core_data::{Answers, Classification, Row, Table, Update};
use serde::Serialize;

pub(crate) use engine::{Classifier, Engine, Outcome, Verdict};
pub use estimate::Estimate;
pub use evaluation::{Evaluation, Period};
pub use feed::Feed;
pub(crate) use feed::Intake;
pub(crate) use learning::Learning;
pub(crate) use models::{online_classifier, online_model};
pub(crate) use vocabulary::{MAX_CLASSES, Vocabulary, kinds};

use crate::Error;

/// The explanation of a model that has nothing to say yet.
pub(crate) const NO_ANSWER: &str = "no answer, since no label has been seen";

/// A classifier that learns one row at a time. It answers `None` until it has seen a label.
///
/// New classes and categories may arrive at any row. An empty label or `?` means that the row has
/// none, and such a row is never learned.
pub trait Online: Update<Answer = Option<Classification>, Error = Error, Report = Learned> {
    /// Learns one row made by `self.schema().row()`. After an error the model is as it was.
    fn learn_one(&mut self, row: &Row, label: &str) -> Result<(), Error>;

    /// Answers a row and then learns it, faster than two calls would.
    ///
    /// A model that was told a [delay](crate::Stream::delay) answers as it would have that many
    /// labels ago, so that replaying a recorded stream gives the answers of a live one. A row
    /// without a label is answered from all that has been learned.
    fn step(&mut self, row: &Row, label: &str) -> Result<Option<Classification>, Error>;

    /// Takes a [`step`](Self::step) on each row of a table, and appends the answers. If a row's
    /// class is refused, the rows before it stay answered and learned.
    fn steps(
        &mut self,
        table: &Table,
        answers: &mut Vec<Option<Classification>>,
    ) -> Result<(), Error>;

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

/// What every stream model can do with whole tables, whether its target is a class or a number.
/// A [`Feed`] drives it from an input that may be restarted.
pub trait Live: Update<Error = Error, Report = Learned> {
    /// Answers each row of a table and then learns it. If a row is refused, those before it stay
    /// learned, and their answers come with the error.
    ///
    /// With a [delay](crate::Stream::delay), a row that has its label is taken to come from a
    /// recording, and is answered as it would have been that many labels ago. One that has none is
    /// answered from all that has been learned.
    fn step_answers(&mut self, table: &Table) -> (Answers, Result<(), Error>);

    /// Why the next step would answer a row as it does.
    fn explain_step(&self, row: &Row, is_labelled: bool) -> Result<Self::Explanation, Error>;

    /// How far it has got, and what it holds.
    fn status(&self) -> Status;

    /// Its rules' conditions in words, the most telling first.
    fn rule_conditions(&self) -> Vec<String>;

    /// The column by which a [`Feed`] joins a late label to its row.
    fn key(&self) -> Option<&str> {
        self.intake().key().map(|key| key.as_str())
    }

    /// Names that column.
    fn set_key(&mut self, name: &str) {
        self.intake_mut().set_key(name);
    }

    #[doc(hidden)]
    fn intake(&self) -> &Intake;

    #[doc(hidden)]
    fn intake_mut(&mut self) -> &mut Intake;
}

/// How far a stream model has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The rows learned.
    pub rows: u64,
    /// The rules held.
    pub rules: usize,
    /// How many rows late it was told that labels come.
    pub delay: usize,
    /// The rows that it had learned when the concept last changed, to within a block.
    pub latest_change: Option<u64>,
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
