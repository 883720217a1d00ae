//! C4.5, release 8.

mod gain;
mod grow;
mod model;
mod prune;
pub(super) mod tree;

use std::borrow::Cow;

use core_data::{Column, DataError, Kind, Learner, Progress, Table, Target};
use serde::{Deserialize, Serialize};

pub use model::{C45Explanation, C45Model, Leaf};
use tree::{Attribute, Node, Training};

use crate::Error;

/// The C4.5 decision tree, release 8 (Quinlan 1993, 1996): gain ratio, a branch per category, rows
/// with missing values shared among the branches, and pessimistic pruning with subtree raising.
///
/// It grows the same trees as Weka's J48, with one departure: C4.5 cuts only between numbers
/// more than 0.00001 apart, and here that gap shrinks with a column whose numbers are all below 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct C45 {
    target: String,
    #[serde(flatten)]
    settings: Settings,
}

/// How a tree is grown and pruned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Settings {
    min_rows: usize,
    confidence: f64,
    pruning: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { min_rows: 2, confidence: 0.25, pruning: true }
    }
}

impl Settings {
    /// The tree, with each child after its parent.
    pub(super) fn tree(&self, training: &Training) -> Vec<Node> {
        let mut nodes = grow::grow(training, self.min_rows as f64);
        prune::collapse(&mut nodes);
        if self.pruning {
            prune::prune(&mut nodes, training, prune::Pessimism::new(self.confidence));
        }
        tree::compact(nodes)
    }
}

impl C45 {
    /// A learner of the classes in this column.
    pub fn new(target: &str) -> Self {
        Self { target: target.into(), settings: Settings::default() }
    }

    /// The fewest rows that two branches of a test must each get. The default is 2.
    pub fn min_rows(mut self, rows: usize) -> Self {
        self.settings.min_rows = rows;
        self
    }

    /// The confidence factor, up to 0.5: a lower one prunes more. The default is 0.25.
    pub fn confidence(mut self, confidence: f64) -> Self {
        self.settings.confidence = confidence;
        self
    }

    /// Whether to prune. The default is true.
    pub fn pruning(mut self, pruning: bool) -> Self {
        self.settings.pruning = pruning;
        self
    }
}

impl Learner for C45 {
    type Model = C45Model;

    fn target(&self) -> Option<Target<'_>> {
        Some(Target::classes(&self.target))
    }

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<C45Model, Error> {
        let Settings { min_rows, confidence, .. } = self.settings;
        DataError::check_parameter(min_rows >= 1, "min_rows", min_rows, "at least 1")?;
        let is_valid = (1e-9..=0.5).contains(&confidence);
        DataError::check_parameter(is_valid, "confidence", confidence, "from 1e-9 to 0.5")?;

        let prepared = core_data::Training::classes(table, &self.target)?;
        let columns = prepared.inputs.columns();
        let cells: Vec<_> = columns.iter().map(encoded).collect();
        let attributes = columns.iter().zip(&cells).map(|(column, cells)| {
            let is_nominal = column.field().kind() == Kind::Category;
            Attribute { cells, categories: is_nominal.then_some(column.labels().len()) }
        });
        let nodes = self.settings.tree(&Training {
            attributes: attributes.collect(),
            classes: prepared.target_codes(),
            class_count: prepared.target.labels().len(),
        });
        progress(1.0)?;
        Ok(C45Model::new(self, prepared, nodes))
    }
}

fn encoded(column: &Column) -> Cow<'_, [f64]> {
    let codes = || (0..column.row_count()).map(|row| column.encoded(row)).collect();
    column.as_numbers().map_or_else(codes, Cow::Borrowed)
}
