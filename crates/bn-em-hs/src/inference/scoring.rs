//! How likely rows are, and where their surprise lies.
//!
//! Each known cell has a *term*, its log-density in its node's units:
//!
//! ```text
//! term(cell) = ln p(cell | its parents)
//! ln p(row)  = Σ term(cell) − ln(that unit, in the column's)
//! ```
//!
//! Where parents are missing they are integrated out, and the cells that hang on them share the
//! result equally. A missing cell's term is NaN.

use std::fmt::{self, Display};

use core_data::internal::Faults;
use core_data::text::number;
use core_data::{Answers, Column, Novelties, Place, Row, Table};
use rayon::prelude::*;
use serde::Serialize;
use smallvec::SmallVec;

use super::{Effort, Group, Problem, Unsound};
use crate::Error;
use crate::network::Network;

/// Rows that pass through a node together, while its components are in cache.
const ROWS_PER_TASK: usize = 64;

/// A row's log-density, split by node.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Surprises {
    /// The log-density of the row's known cells.
    pub log_density: f64,
    /// From 0 to 1: the share of the network's own rows, with the same gaps, that are less odd.
    pub oddness: f64,
    /// Each known cell, the most surprising first.
    pub nodes: Vec<Surprise>,
    /// The cells that are unlike those learned from.
    pub novelties: Novelties,
}

/// One cell's part in a row's log-density.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Surprise {
    /// The column.
    pub node: String,
    /// The cell.
    pub value: String,
    /// Its log-density given its parents, in the column's units. Cells that hang on the same
    /// missing cells share their joint log-density equally.
    pub log_density: f64,
    /// Minus the log-density in standardised units, so that columns can be compared.
    pub surprise: f64,
    /// The mean or the likeliest category given its parents, if they are known.
    pub expected: Option<String>,
}

impl Display for Surprises {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "log-density {}, oddness {}", number(self.log_density), number(self.oddness))?;
        for Surprise { node, value, surprise, expected, .. } in &self.nodes {
            write!(f, "\n  {node} = {value}: surprise {}", number(*surprise))?;
            expected.iter().try_for_each(|expected| write!(f, ", expected {expected}"))?;
        }
        self.novelties.fmt(f)
    }
}

type Cells = SmallVec<[f64; 32]>;

struct ScoredRow<'a> {
    cells: &'a [f64],
    /// The same, encoded.
    row: &'a [f64],
    terms: &'a [f64],
}

impl Network {
    /// Each row's anomaly score by node: a column for each node, of the surprise that
    /// [`Surprise::surprise`] describes. A missing cell has none.
    pub fn surprises(&self, table: &Table) -> Result<Table, Error> {
        let (terms, faults) =
            self.map_terms(&self.schema().align(table)?, |row| row.terms.to_vec());
        faults.refuse()?;
        let columns = (0..self.nodes().len()).map(|node| {
            Column::numbers(self.field(node).name(), terms.iter().map(|terms| -terms[node]))
        });
        Ok(Table::new(columns)?)
    }

    pub(crate) fn log_densities(&self, table: &Table) -> Result<Vec<f64>, Error> {
        let (logs, faults) = self.map_terms(&self.schema().align(table)?, |row| self.total(row));
        faults.refuse().map(|()| logs)
    }

    pub(crate) fn row_answers(&self, table: &Table) -> Result<Answers, Error> {
        let (table, oddness) = (self.schema().align(table)?, self.oddness());
        let (both, faults) = self.map_terms(&table, |row| {
            (self.total(row), oddness.of(self, row.cells, row.row, row.terms))
        });
        let (logs, oddness) = both.into_iter().unzip();
        let mut answers =
            Answers::of_log_densities(logs).marked(self.state().domain.as_ref(), &table);
        answers.oddness = Some(oddness);
        Ok(faults.leave_unanswered(answers, |error| error.to_string().into()))
    }

    pub(crate) fn log_density(&self, row: &Row) -> Result<f64, Error> {
        self.score_row(row, |scored| self.total(scored))
    }

    pub(crate) fn row_surprises(&self, row: &Row) -> Result<Surprises, Error> {
        self.score_row(row, |scored| self.explanation(row, scored))
    }

    fn explanation(&self, row: &Row, scored: &ScoredRow<'_>) -> Surprises {
        let ScoredRow { cells, row: values, terms } = *scored;
        let known = (0..terms.len()).filter(|&node| !terms[node].is_nan());
        let mut nodes: Vec<Surprise> = known
            .map(|node| Surprise {
                node: self.name(node),
                value: self.shown(row, node),
                log_density: terms[node] - self.coding(node).log_unit(values[node]),
                surprise: -terms[node],
                expected: self.expected(node, values),
            })
            .collect();
        nodes.sort_by(|a, b| b.surprise.total_cmp(&a.surprise));
        let novelties =
            self.state().domain.as_ref().map(|domain| domain.novelties(self.schema(), row));
        Surprises {
            log_density: self.total(scored),
            oddness: self.oddness().of(self, cells, values, terms),
            nodes,
            novelties: novelties.unwrap_or_default(),
        }
    }

    /// A node's mean or likeliest category in words, if its parents are known.
    fn expected(&self, index: usize, cells: &[f64]) -> Option<String> {
        if self.parent_lists()[index].iter().any(|&parent| cells[parent].is_nan()) {
            return None;
        }
        let mut outcomes = Vec::new();
        self.nodes()[index].outcomes(cells, &mut outcomes);
        Some(if self.nodes()[index].is_discrete() {
            let chances: Vec<f64> = outcomes.iter().map(|outcome| outcome.weight).collect();
            self.schema().fields()[index].show(self.typical_category(index, &chances))
        } else {
            let mean = self.coding(index).mean(outcomes.into_iter());
            let (field, cell) = (self.field(index), self.nearest(index, mean));
            if field.is_date() { field.show(cell) } else { number(cell) }
        })
    }

    /// The log-density of a row's known cells, in the columns' units.
    fn total(&self, scored: &ScoredRow<'_>) -> f64 {
        let known = scored.terms.iter().enumerate().filter(|(_, term)| !term.is_nan());
        known.fold(0.0, |total, (node, term)| {
            total + (term - self.coding(node).log_unit(scored.row[node]))
        })
    }

    fn score_row<T>(&self, row: &Row, keep: impl FnOnce(&ScoredRow<'_>) -> T) -> Result<T, Error> {
        let cells = self.schema().cells(row)?;
        let row: Cells = self.encoded(&cells).collect();
        let mut terms = row.clone();
        self.fill_terms(0, &row, &mut terms, |_| Place::default()).refuse()?;
        Ok(keep(&ScoredRow { cells: &cells, row: &row, terms: &terms }))
    }

    /// What `keep` makes of the terms of each row of an aligned table.
    fn map_terms<T: Send>(
        &self,
        table: &Table,
        keep: impl Fn(&ScoredRow<'_>) -> T + Sync,
    ) -> (Vec<T>, Faults<Error>) {
        let width = self.nodes().len();
        let task = |task: usize| {
            let rows = task * ROWS_PER_TASK..table.row_count().min((task + 1) * ROWS_PER_TASK);
            let (mut cells, mut values) = (vec![0.0; rows.len() * width], Vec::new());
            for (row, cells) in rows.clone().zip(cells.chunks_mut(width)) {
                table.copy_row(row, cells);
                values.extend(self.encoded(cells));
            }
            let mut terms = values.clone();
            let faults =
                self.fill_terms(rows.start, &values, &mut terms, |row| table.place_of(row));
            let scored = cells.chunks(width).zip(values.chunks(width)).zip(terms.chunks(width));
            (
                scored
                    .map(|((cells, row), terms)| keep(&ScoredRow { cells, row, terms }))
                    .collect(),
                faults,
            )
        };
        let tasks = (0..table.row_count().div_ceil(ROWS_PER_TASK)).into_par_iter();
        let (parts, faults): (Vec<Vec<T>>, Vec<_>) = tasks.map(task).unzip();
        (parts.into_iter().flatten().collect(), faults.into_iter().collect())
    }

    /// Turns each known cell of `terms`, a copy of the rows in `cells`, into its term. They are
    /// counted from `first`, and `place_of` says where one came from.
    fn fill_terms(
        &self,
        first: usize,
        cells: &[f64],
        terms: &mut [f64],
        place_of: impl Fn(usize) -> Place,
    ) -> Faults<Error> {
        let (width, mut faults) = (self.nodes().len(), Faults::default());
        for node in self.nodes() {
            for (row, terms) in cells.chunks(width).zip(terms.chunks_mut(width)) {
                if node.family.members().all(|member| !row[member].is_nan()) {
                    terms[node.family.child] = node.log_density(row);
                }
            }
        }
        for (at, (row, terms)) in (first..).zip(cells.chunks(width).zip(terms.chunks_mut(width))) {
            if row.iter().any(|cell| cell.is_nan())
                && let Err(unsound) = self.share_evidence(row, terms)
            {
                faults.add(at, || unsound.at(self, place_of(at)));
            }
        }
        faults
    }

    /// Sets the terms of the known cells that have a missing parent.
    fn share_evidence(&self, row: &[f64], terms: &mut [f64]) -> Result<(), Unsound> {
        let groups = Group::all(self, row, std::iter::empty());
        for group in &groups {
            let problem = Problem { network: self, group, row, tilts: &[] };
            let log_evidence = match problem.solve_row(Effort::ROW.shared(groups.len())) {
                Err(Unsound::Impossible(_)) => f64::NEG_INFINITY,
                solution => solution?.log_evidence(),
            };
            let share = log_evidence / group.evidence.len() as f64;
            group.evidence.iter().for_each(|&node| terms[node] = share);
        }
        Ok(())
    }
}
