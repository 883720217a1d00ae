//! A fitted network, of either kind of node.

mod cases;
mod conditional;
mod describe;
pub(crate) mod graph;
mod node;
mod regression;

use core_data::internal::numeric::random::{seeded, sub_seed};
use core_data::scaling::Scale;
use core_data::{Column, DataError, Domain, Field, Kind, Note, Schema, Table};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use cases::{CaseId, Cases, group_rows};
pub(crate) use conditional::{Conditional, Coordinate, LANES, Lanes, Normal, Quadratics};
pub use describe::NodeSummary;
pub(crate) use node::{Case, Family, Mechanism, Node, PRIOR_COUNT, draw};
pub use regression::Regression;

use crate::{Error, rows};

/// A joint distribution over a table's columns: a directed acyclic graph, and each column's
/// distribution given its parents. Both kinds of model dereference to it.
#[derive(Clone, Debug)]
pub struct Network {
    state: State,
    nodes: Vec<Node>,
    parents: Vec<Vec<usize>>,
    order: Vec<usize>,
    log_units: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    pub schema: Schema,
    pub scales: Vec<Scale>,
    /// The columns of dates that have no time of day.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub whole_days: Vec<usize>,
    pub families: Vec<Family>,
    pub mechanisms: Vec<Mechanism>,
    pub notes: Vec<Note>,
    #[serde(default)]
    pub domain: Option<Domain>,
}

core_data::internal::serde_through_state!(Network);

impl PartialEq for Network {
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state
    }
}

impl Network {
    pub(crate) fn from_state(state: State) -> Result<Self, Error> {
        let State { schema, scales, families, mechanisms, .. } = &state;
        rows::check_scales(schema, scales)?;
        let complete = families.len() == scales.len() && mechanisms.len() == scales.len();
        DataError::check_invariant(complete, "a node for each column")?;
        for (child, (family, mechanism)) in families.iter().zip(mechanisms).enumerate() {
            let known = family.child == child && family.members().all(|node| node < scales.len());
            let sorted = known && *family == Family::new(schema, child, family.parents());
            DataError::check_invariant(sorted, "parents among the columns")?;
            DataError::check_invariant(
                mechanism.suits(family, &schema.fields()[child]),
                "proper nodes",
            )?;
        }
        let parents: Vec<Vec<usize>> =
            families.iter().map(|family| family.parents().collect()).collect();
        let order = graph::topological_order(schema, &parents)?;
        let nodes =
            families.iter().zip(mechanisms).map(|(family, mechanism)| Node::new(family, mechanism));
        let log_units =
            scales.iter().map(|scale| core_data::internal::numeric::ln(scale.spread)).collect();
        Ok(Self { nodes: nodes.collect(), parents, order, log_units, state })
    }

    pub(crate) fn state(&self) -> &State {
        &self.state
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub(crate) fn parent_lists(&self) -> &[Vec<usize>] {
        &self.parents
    }

    /// The log of each column's standardised unit.
    pub(crate) fn log_units(&self) -> &[f64] {
        &self.log_units
    }

    /// The nodes, with parents first.
    pub(crate) fn order(&self) -> &[usize] {
        &self.order
    }

    pub(crate) fn field(&self, node: usize) -> &Field {
        &self.state.schema.fields()[node]
    }

    pub(crate) fn name(&self, node: usize) -> String {
        self.field(node).name().to_owned()
    }

    pub(crate) fn standardised(&self, cells: &[f64]) -> impl Iterator<Item = f64> {
        self.state.scales.iter().zip(cells).map(|(&scale, &cell)| rows::standardise(scale, cell))
    }

    /// A standardised value as a cell of the node's column.
    pub(crate) fn cell(&self, node: usize, value: f64) -> f64 {
        let cell = self.state.scales[node].invert(value);
        if self.state.whole_days.contains(&node) { cell.round() } else { cell }
    }

    /// The columns, one for each node.
    pub fn schema(&self) -> &Schema {
        &self.state.schema
    }

    /// Draws new rows, at most 200 million cells.
    pub fn sample(&self, rows: usize, seed: u64) -> Result<Table, Error> {
        const ROWS_PER_TASK: usize = 256;

        let width = self.nodes.len();
        DataError::check_limit("rows to sample", rows, core_data::limits::CELLS / width)?;
        let mut cells = vec![0.0; rows * width];
        cells.par_chunks_mut(ROWS_PER_TASK * width).enumerate().for_each(|(task, cells)| {
            let mut outcomes = Vec::new();
            for &index in &self.order {
                let mut random = seeded(sub_seed(sub_seed(seed, task as u64), index as u64));
                for row in cells.chunks_mut(width) {
                    self.nodes[index].outcomes(row, &mut outcomes);
                    row[index] = draw(&outcomes, &mut random);
                }
            }
        });
        let columns = (0..width).map(|node| {
            let field = self.field(node);
            column_of(
                field.name(),
                field,
                cells.chunks(width).map(|row| self.cell(node, row[node])),
            )
        });
        Ok(Table::new(columns.collect::<Result<Vec<_>, _>>()?)?)
    }
}

/// A column of numbers, days or category codes, with NaN for a missing cell.
pub(crate) fn column_of(
    name: &str,
    field: &Field,
    cells: impl Iterator<Item = f64>,
) -> Result<Column, DataError> {
    match field.kind() {
        Kind::Number if field.is_date() => Ok(Column::dates(name, cells)),
        Kind::Number => Ok(Column::numbers(name, cells)),
        Kind::Category => Column::coded(name, field.labels().iter(), cells.map(core_data::code_of)),
    }
}
