//! What differs between models, beyond the library's [`Model`]. Each crate has a module.

mod bn;
mod cbr;
mod clusters;
mod granular;
mod spatial;
mod stream;

use core_data::metrics::Scorecard;
use core_data::{Model, Row, Table};
use glassbox_report::Page;
use serde::{Deserialize, Serialize};

pub(crate) use self::bn::of_changes;
pub(crate) use self::cbr::forget;

use crate::error::{Error, Result};
use crate::summary::Summary;

pub(crate) trait Described: Model<Error: Into<Error>> {
    /// A few lines on what was learned. They say if the model holds training rows.
    fn summary(&self) -> Summary;

    /// What the model prints, as data.
    fn structure(&self) -> Summary;

    /// Adds the pictures particular to this model to a report. The table may lack the target.
    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()>;

    /// A row's explanation as text that still reads well with its lines joined.
    fn brief_explanation(&self, row: &Row) -> Result<String> {
        Ok(self.explain_one(row).map_err(Into::into)?.to_string())
    }

    /// The names of the key column and of the column of groups, where an update reads them.
    fn role_columns(&self) -> [Option<&str>; 2] {
        [None; 2]
    }

    /// The fewest rows that are worth answering together.
    fn chunk_rows(&self) -> usize {
        0
    }

    /// The model in Graphviz's DOT language.
    fn graph(&self) -> Option<String> {
        None
    }

    fn score(&self, table: &Table) -> Result<Summary> {
        let (answers, mut scorecard) =
            (self.answers(table).map_err(Into::into)?, Scorecard::default());
        scorecard.add(table, self.target(), &answers)?;
        Summary::of_scorecard(&scorecard, &answers.cautions)
    }

    fn learn_more(&mut self, _: &Table, _: &UpdateOptions) -> Result<Summary> {
        Err(Error::unsupported("`update`", Self::KIND))
    }
}

/// How the paper's network adapts. No other model takes options to an update.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UpdateOptions {
    /// The nodes that changed. By default, the one that gains most from EM.
    pub changed: Vec<String>,
    /// The iterations of Harmony Search.
    pub iterations: Option<usize>,
    /// The seed of that search.
    pub seed: u64,
}

impl UpdateOptions {
    pub(crate) fn are_plain(&self) -> bool {
        self.changed.is_empty() && self.iterations.is_none()
    }
}

/// An update by the library's trait, with what it reports.
fn update<M: core_data::Update<Error: Into<Error>>>(
    model: &mut M,
    table: &Table,
) -> Result<Summary> {
    let report = model.update(table).map_err(Into::into)?;
    Ok(Summary::default().text(&report).details(&report))
}
