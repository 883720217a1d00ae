//! The three traits that every learner shares.

use std::fmt::{Debug, Display};
use std::ops::ControlFlow;

use serde::Serialize;

use crate::splits::Fold;
use crate::{Answers, Domain, Error, Field, Note, Row, Schema, Stored, Table, Target};

/// How a learner reports the share of its work that is done, from 0 to 1, on any thread. It passes
/// on the error, which means that the work is cancelled.
pub type Progress<'a> = &'a (dyn Fn(f64) -> Result<(), Error> + Sync);

/// What a progress callback returns: nothing, or a [`ControlFlow`] whose `Break` cancels the work.
pub trait Reply {
    /// [`Error::Cancelled`] if the work is to stop.
    fn into_result(self) -> Result<(), Error>;
}

impl Reply for () {
    fn into_result(self) -> Result<(), Error> {
        Ok(())
    }
}

impl Reply for ControlFlow<()> {
    fn into_result(self) -> Result<(), Error> {
        if self.is_break() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// The rows of a table that a learner can use, where it must skip some.
#[derive(Clone, Debug)]
pub struct UsableRows {
    /// In rising order.
    pub rows: Vec<usize>,
    /// Why the others are skipped.
    pub note: Note,
}

/// A method and its parameters.
pub trait Learner {
    /// What fitting gives.
    type Model: Model;

    /// The column that it predicts, if it has one.
    fn target(&self) -> Option<Target<'_>> {
        None
    }

    /// The inputs that its options name, which are learned from whatever they look like.
    fn named_columns(&self) -> Vec<&str> {
        Vec::new()
    }

    /// For a learner that must skip some of a table's rows: the others.
    fn usable_rows(
        &self,
        table: &Table,
    ) -> Result<Option<UsableRows>, <Self::Model as Model>::Error> {
        let _ = table;
        Ok(None)
    }

    /// For a learner of places: folds that each hold out whole parts of the map.
    fn blocked_folds(
        &self,
        table: &Table,
        folds: usize,
    ) -> Result<Option<Vec<Fold>>, <Self::Model as Model>::Error> {
        let _ = (table, folds);
        Ok(None)
    }

    /// The work behind [`fit`](Self::fit), which is the one to call.
    fn learn(
        &self,
        table: &Table,
        progress: Progress<'_>,
    ) -> Result<Self::Model, <Self::Model as Model>::Error>;

    /// Checks the parameters, then learns, on the caller's rayon pool. Equal seeds and rows give
    /// equal models on any thread count and vector width.
    fn fit(&self, table: &Table) -> Result<Self::Model, <Self::Model as Model>::Error> {
        self.learn(table, &|_| Ok(()))
    }

    /// Like [`fit`](Self::fit), and tells `callback` the share that is done, on any thread. Its
    /// [`Reply`] can cancel the fit.
    fn fit_with_progress<R: Reply>(
        &self,
        table: &Table,
        callback: &(impl Fn(f64) -> R + Sync + ?Sized),
    ) -> Result<Self::Model, <Self::Model as Model>::Error> {
        self.learn(table, &|share| callback(share).into_result())
    }
}

/// A fitted model. It prints in the user's own names and units.
pub trait Model: Stored + Clone + Debug + Display + Send + Sync {
    /// What it says of one row.
    type Answer: Clone + Debug + PartialEq + Send + Serialize;
    /// Why it said so.
    type Explanation: Debug + Display + Serialize;
    /// Its crate's error.
    type Error: std::error::Error + From<Error> + Send + Sync + 'static;

    /// The columns that it reads.
    fn schema(&self) -> &Schema;

    /// The column that it predicts, with the classes if it has any.
    fn target(&self) -> Option<&Field>;

    /// What fitting decided, such as columns left out.
    fn notes(&self) -> &[Note];

    /// What it saw in each column. A model that an early release saved may lack this.
    fn domain(&self) -> Option<&Domain> {
        None
    }

    /// Answers every row, in parallel. Columns and categories are matched by name. A row that
    /// cannot be answered is an error.
    fn predict(&self, table: &Table) -> Result<Vec<Self::Answer>, Self::Error>;

    /// The answers of [`predict`](Self::predict), by column: probabilities are one matrix, and
    /// [`Answers::into_table`] makes a table of it all. Rows unlike those learned from are marked,
    /// and a row that cannot be answered gets empty answers and a count.
    fn answers(&self, table: &Table) -> Result<Answers, Self::Error>;

    /// Answers one row made by `self.schema().row()`, exactly as [`predict`](Self::predict) would,
    /// on the calling thread.
    fn predict_one(&self, row: &Row) -> Result<Self::Answer, Self::Error>;

    /// Shows why one row gets its answer.
    fn explain_one(&self, row: &Row) -> Result<Self::Explanation, Self::Error>;

    /// Shows why the row at `index` of a table gets its answer.
    fn explain(&self, table: &Table, index: usize) -> Result<Self::Explanation, Self::Error> {
        let mut row = self.schema().row();
        row.fill(table, index)?;
        self.explain_one(&row)
    }
}

/// A model that goes on learning.
pub trait Update: Model {
    /// What an update did.
    type Report: Debug + Display + Serialize;

    /// Learns from more rows. After an error the model is as it was.
    fn update(&mut self, table: &Table) -> Result<Self::Report, Self::Error>;
}
