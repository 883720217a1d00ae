//! How likely rows are, and where their surprise lies.

use std::fmt::{self, Display};

use core_data::text::number;
use core_data::{DataError, Place, Row, Table};
use rayon::prelude::*;
use serde::Serialize;
use smallvec::SmallVec;

use super::Network;
use crate::Error;
use crate::inference::{Group, Unsound};

/// Rows that pass through a node together, while its components are in cache.
const ROWS_PER_TASK: usize = 64;

/// A row's log-density, split by node.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Surprises {
    /// The log-density of the row's known cells.
    pub log_density: f64,
    /// Each known cell, the most surprising first.
    pub nodes: Vec<Surprise>,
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
        write!(f, "log-density {}", number(self.log_density))?;
        for Surprise { node, value, surprise, expected, .. } in &self.nodes {
            write!(f, "\n  {node} = {value}: surprise {}", number(*surprise))?;
            expected.iter().try_for_each(|expected| write!(f, ", expected {expected}"))?;
        }
        Ok(())
    }
}

impl Network {
    /// Each row's anomaly score by node: a column for each node, of the surprise that
    /// [`Surprise::surprise`] describes. A missing cell has none.
    pub fn surprises(&self, table: &Table) -> Result<Table, Error> {
        let terms = self.map_terms(table, |terms| terms.to_vec())?;
        let columns = (0..self.nodes.len()).map(|node| {
            core_data::Column::numbers(
                self.field(node).name(),
                terms.iter().map(|terms| -terms[node]),
            )
        });
        Ok(Table::new(columns)?)
    }

    pub(crate) fn log_densities(&self, table: &Table) -> Result<Vec<f64>, Error> {
        self.map_terms(table, |terms| self.total(terms))
    }

    pub(crate) fn log_density(&self, row: &Row) -> Result<f64, Error> {
        let (_, terms) = self.row_terms(row)?;
        Ok(self.total(&terms))
    }

    pub(crate) fn row_surprises(&self, row: &Row) -> Result<Surprises, Error> {
        let (cells, terms) = self.row_terms(row)?;
        let known = (0..terms.len()).filter(|&node| !terms[node].is_nan());
        let mut nodes: Vec<Surprise> = known
            .map(|node| Surprise {
                node: self.name(node),
                value: match row.cell(node) {
                    core_data::Cell::Label(label) => label.to_owned(),
                    core_data::Cell::Number(value) => self.field(node).show(value),
                    core_data::Cell::Missing => String::new(),
                },
                log_density: terms[node] - self.log_units[node],
                surprise: -terms[node],
                expected: self.expected(node, &cells),
            })
            .collect();
        nodes.sort_by(|a, b| b.surprise.total_cmp(&a.surprise));
        Ok(Surprises { log_density: self.total(&terms), nodes })
    }

    fn expected(&self, index: usize, cells: &[f64]) -> Option<String> {
        if self.parents[index].iter().any(|&parent| cells[parent].is_nan()) {
            return None;
        }
        let mut outcomes = Vec::new();
        self.nodes[index].outcomes(cells, &mut outcomes);
        Some(if self.nodes[index].is_discrete() {
            let chances: Vec<f64> = outcomes.iter().map(|outcome| outcome.weight).collect();
            self.field(index).show(core_data::numeric::argmax(&chances) as f64)
        } else {
            let mean = outcomes.iter().map(|outcome| outcome.weight * outcome.mean).sum();
            let (field, cell) = (self.field(index), self.cell(index, mean));
            if field.is_date() { field.show(cell) } else { number(cell) }
        })
    }

    fn total(&self, terms: &[f64]) -> f64 {
        let known = terms.iter().zip(&self.log_units).filter(|(term, _)| !term.is_nan());
        known.fold(0.0, |total, (term, log_unit)| total + (term - log_unit))
    }

    fn row_terms(&self, row: &Row) -> Result<(Cells, Cells), Error> {
        let cells: Cells = self.standardised(&self.schema().cells(row)?).collect();
        let mut terms = cells.clone();
        let scored = self.terms(&cells, &mut terms);
        scored.map_err(|(_, unsound)| unsound.at(self, Place::default()))?;
        Ok((cells, terms))
    }

    fn map_terms<T: Send>(
        &self,
        table: &Table,
        keep: impl Fn(&[f64]) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let (table, width) = (self.schema().align(table)?, self.nodes.len());
        let task = |task: usize| {
            let rows = task * ROWS_PER_TASK..table.row_count().min((task + 1) * ROWS_PER_TASK);
            let (mut raw, mut cells) = (vec![0.0; width], Vec::with_capacity(rows.len() * width));
            for row in rows.clone() {
                table.copy_row(row, &mut raw);
                cells.extend(self.standardised(&raw));
            }
            let mut terms = cells.clone();
            let failure = |(at, unsound): (usize, Unsound)| {
                unsound.at(self, place_of(&table, rows.start + at))
            };
            self.terms(&cells, &mut terms).map_err(failure)?;
            Ok(terms.chunks(width).map(&keep).collect())
        };
        let tasks = (0..table.row_count().div_ceil(ROWS_PER_TASK)).into_par_iter();
        let parts: Vec<Result<Vec<T>, Error>> = tasks.map(task).collect();
        Ok(parts.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    /// Turns each known cell of `terms`, a copy of the rows in `cells`, into its log-density.
    fn terms(&self, cells: &[f64], terms: &mut [f64]) -> Result<(), (usize, Unsound)> {
        let width = self.nodes.len();
        for node in &self.nodes {
            for (row, terms) in cells.chunks(width).zip(terms.chunks_mut(width)) {
                if node.family.members().all(|member| !row[member].is_nan()) {
                    terms[node.family.child] = node.log_density(row);
                }
            }
        }
        for (at, (row, terms)) in cells.chunks(width).zip(terms.chunks_mut(width)).enumerate() {
            if row.iter().any(|cell| cell.is_nan()) {
                for group in Group::all(self, row, std::iter::empty()) {
                    let belief = group.solve_quickly(self, row).map_err(|unsound| (at, unsound))?;
                    let share = belief.log_evidence / group.evidence.len() as f64;
                    group.evidence.iter().for_each(|&node| terms[node] = share);
                }
            }
        }
        Ok(())
    }
}

type Cells = SmallVec<[f64; 32]>;

fn place_of(table: &Table, row: usize) -> Place {
    let DataError::Input { mut place, .. } = table.error_at(row, "", "") else {
        return table.place();
    };
    place.column = None;
    *place
}

/// Implements `Model`, `Display` and `Deref` for a model whose `state` has a `network`.
macro_rules! model_through_network {
    ($model:ty, $title:literal) => {
        impl std::ops::Deref for $model {
            type Target = $crate::Network;

            fn deref(&self) -> &$crate::Network {
                &self.state.network
            }
        }

        impl std::fmt::Display for $model {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($title, " of {}"), self.state.network)
            }
        }

        /// The answer for a row is its log-density, with missing cells integrated out.
        impl core_data::Model for $model {
            type Answer = f64;
            type Explanation = $crate::Surprises;
            type Error = $crate::Error;

            fn schema(&self) -> &core_data::Schema {
                self.state.network.schema()
            }

            fn target(&self) -> Option<&core_data::Field> {
                None
            }

            fn notes(&self) -> &[core_data::Note] {
                &self.state.network.state().notes
            }

            fn predict(&self, table: &core_data::Table) -> Result<Vec<f64>, $crate::Error> {
                self.log_densities(table)
            }

            fn predict_one(&self, row: &core_data::Row) -> Result<f64, $crate::Error> {
                self.log_density(row)
            }

            fn explain_one(
                &self,
                row: &core_data::Row,
            ) -> Result<Self::Explanation, $crate::Error> {
                self.row_surprises(row)
            }
        }
    };
}
pub(crate) use model_through_network;
