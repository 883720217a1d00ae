//! Asking for cases, and what comes back.

use std::fmt::{self, Debug};

use core_data::Row;
use serde::Serialize;

use crate::Case;

type Filter<'a> = Box<dyn Fn(Case<'_>) -> bool + 'a>;

/// A row to find cases for, with choices that hold for this query alone. Columns are named by the
/// positions that [`Schema::column`](core_data::Schema::column) gives.
#[must_use]
pub struct Query<'a> {
    pub(crate) row: &'a Row,
    pub(crate) neighbours: Option<usize>,
    pub(crate) weights: Vec<(usize, f64)>,
    pub(crate) filter: Option<Filter<'a>>,
}

impl<'a> Query<'a> {
    /// The query that `predict_one` makes.
    pub fn new(row: &'a Row) -> Self {
        Self { row, neighbours: None, weights: Vec::new(), filter: None }
    }

    /// How many cases to find. If there are fewer, all are found.
    pub fn neighbours(mut self, count: usize) -> Self {
        self.neighbours = Some(count);
        self
    }

    /// Gives a column this weight in place of the model's.
    pub fn weight(mut self, column: usize, weight: f64) -> Self {
        self.weights.push((column, weight));
        self
    }

    /// Leaves a column out of the distance and the curves. A missing cell, by contrast, is
    /// information: it is most like other gaps.
    pub fn without(self, column: usize) -> Self {
        self.weight(column, 0.0)
    }

    /// Leaves out every column whose cell in the row is missing.
    pub fn partial(self) -> Self {
        let row = self.row;
        let columns = 0..row.schema().fields().len();
        columns
            .filter(|&column| row.cell(column) == core_data::Cell::Missing)
            .fold(self, Self::without)
    }

    /// Finds only cases that pass this test, and any earlier one.
    pub fn filter(mut self, passes: impl Fn(Case<'_>) -> bool + 'a) -> Self {
        self.filter = Some(match self.filter.take() {
            Some(earlier) => Box::new(move |case| earlier(case) && passes(case)),
            None => Box::new(passes),
        });
        self
    }
}

impl Debug for Query<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").field("row", self.row).finish_non_exhaustive()
    }
}

/// The cases found for a query.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Retrieved<S> {
    /// Nearest first; at equal distances, by rising id.
    pub neighbours: Vec<Neighbour>,
    /// How many more cases are as near as the last, and share its vote.
    pub tied: usize,
    /// What they answer, unless a filter passed none.
    pub answer: Option<S>,
    /// The distances computed, to cases and to centroids or boxes: the paper's measure of cost.
    pub cost: usize,
    /// Where the query fell, for a retrieval that has clusters.
    pub placement: Option<Placement>,
}

/// One case that was found.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Neighbour {
    /// The case's id.
    pub id: u64,
    /// Its distance from the query.
    pub distance: f64,
    /// Its share of the vote or the mean.
    pub vote: f64,
}

/// A query's nearest cluster.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Placement {
    /// The cluster's position.
    pub cluster: usize,
    /// The distance to its centroid, as a share of its radius; 1 if the radius is 0.
    pub offset: f64,
}
