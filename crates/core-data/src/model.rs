//! The three traits that every learner shares.

use std::fmt::{Debug, Display};

use serde::Serialize;

use crate::{Error, Field, Note, Row, Schema, Stored, Table};

/// A callback that hears the share of a long job that is done, from 0 to 1, on any thread.
pub type Progress<'a> = &'a (dyn Fn(f64) + Sync);

/// A method and its parameters.
pub trait Learner {
    /// What fitting gives.
    type Model: Model;

    /// Like [`fit`](Self::fit), and reports how far it has got.
    fn fit_with_progress(
        &self,
        table: &Table,
        progress: Progress<'_>,
    ) -> Result<Self::Model, <Self::Model as Model>::Error>;

    /// Checks the parameters, then learns, on the caller's rayon pool. Equal seeds and rows give
    /// equal models on any thread count and vector width.
    fn fit(&self, table: &Table) -> Result<Self::Model, <Self::Model as Model>::Error> {
        self.fit_with_progress(table, &|_| {})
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

    /// Answers every row, in parallel. Columns and categories are matched by name.
    fn predict(&self, table: &Table) -> Result<Vec<Self::Answer>, Self::Error>;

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
