//! What only a case base can do: finding neighbours, and keeping its cases in shards.

use cbr_cluster::{Candidates, Neighbour, Query};
use core_data::{Answers, Row, Table};
use rayon::prelude::*;

use crate::AnyModel;
use crate::error::Result;

/// Evaluates `$work` with the case base inside. Another model lacks `$what`.
macro_rules! with_cases {
    ($any:expr, $what:literal, |$model:ident, $wrap:pat_param| $work:expr) => {
        match $any {
            AnyModel::Cbr($model) => {
                let $wrap = AnyModel::Cbr;
                $work
            }
            AnyModel::CbrRegression($model) => {
                let $wrap = AnyModel::CbrRegression;
                $work
            }
            other => Err(other.lacks($what)),
        }
    };
}

impl AnyModel {
    /// Each row's nearest cases: so many, or else as many as answer it.
    pub fn neighbours(&self, table: &Table, count: Option<usize>) -> Result<Vec<Vec<Neighbour>>> {
        let table = self.schema().align(table)?;
        with_cases!(self, "finding neighbours", |model, _| {
            let find = |row: &mut Row, index: usize| {
                row.fill(&table, index)?;
                let query = count.into_iter().fold(Query::new(row), Query::neighbours);
                Ok(model.retrieve(&query)?.neighbours)
            };
            (0..table.row_count()).into_par_iter().map_init(|| self.schema().row(), find).collect()
        })
    }

    /// See [`CbrModel::with_cases`](cbr_cluster::CbrModel::with_cases).
    pub fn with_cases(&self, table: &Table) -> Result<Self> {
        with_cases!(self, "a shard", |model, wrap| Ok(wrap(model.with_cases(table)?)))
    }

    /// See [`CbrModel::candidates`](cbr_cluster::CbrModel::candidates).
    pub fn candidates(&self, table: &Table, number: u32) -> Result<Candidates> {
        with_cases!(self, "a shard", |model, _| Ok(model.candidates(table, number)?))
    }

    /// See [`CbrModel::answers_from`](cbr_cluster::CbrModel::answers_from).
    pub fn answers_from(&self, table: &Table, candidates: &Candidates) -> Result<Answers> {
        with_cases!(self, "a shard", |model, _| Ok(model.answers_from(table, candidates)?))
    }
}
