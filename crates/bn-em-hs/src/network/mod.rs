//! A fitted network, of either kind of node.

mod cases;
mod conditional;
mod describe;
pub(crate) mod graph;
mod influence;
mod model;
mod node;
mod regression;
mod sampling;

use std::sync::OnceLock;

use core_data::{Cell, DataError, Domain, Field, Note, Row, Schema};
use serde::{Deserialize, Serialize};

pub(crate) use cases::{CaseId, Cases, group_rows};
pub(crate) use conditional::{Conditional, Coordinate, LANES, Lanes, Normal, Quadratics};
pub use describe::{NodeSummary, TableLine};
pub use influence::Influence;
pub(crate) use model::answer_through_network;
pub(crate) use node::{Case, Family, Mechanism, Node, PRIOR_COUNT, draw};
pub use regression::Regression;
pub(crate) use sampling::column_of;

use crate::Error;
use crate::coding::{self, Coding};
use crate::gap_signs::GapSign;
use crate::inference::Oddness;

/// A joint distribution over a table's columns: a directed acyclic graph, and each column's
/// distribution given its parents. Both kinds of model dereference to it.
#[derive(Clone, Debug)]
pub struct Network {
    state: State,
    /// The columns as the nodes see them.
    node_schema: Schema,
    nodes: Vec<Node>,
    parents: Vec<Vec<usize>>,
    children: Vec<Vec<usize>>,
    order: Vec<usize>,
    has_zeros: bool,
    drawn: Lazy<Vec<f64>>,
    oddness: Lazy<Oddness>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    pub schema: Schema,
    #[serde(alias = "scales")]
    pub codings: Vec<Coding>,
    /// The columns of dates that have no time of day.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub whole_days: Vec<usize>,
    pub families: Vec<Family>,
    pub mechanisms: Vec<Mechanism>,
    #[serde(default)]
    pub gap_signs: Vec<GapSign>,
    pub notes: Vec<Note>,
    #[serde(default)]
    pub domain: Option<Domain>,
}

impl State {
    /// Of a network that was written out, not learned.
    pub(crate) fn given(schema: Schema, families: Vec<Family>, mechanisms: Vec<Mechanism>) -> Self {
        let codings = vec![core_data::scaling::Scale::IDENTITY.into(); families.len()];
        let (whole_days, gap_signs, notes, domain) = Default::default();
        Self { schema, codings, whole_days, families, mechanisms, gap_signs, notes, domain }
    }
}

/// A value that is worked out, in parallel, when it is first needed.
#[derive(Clone, Debug)]
struct Lazy<T>(OnceLock<T>);

impl<T> Lazy<T> {
    /// Two threads may both make it. If one waited instead, it could be the maker itself, which
    /// takes on other work while its own is out.
    fn get_or_make(&self, make: impl FnOnce() -> T) -> &T {
        self.0.get().unwrap_or_else(|| {
            let made = make();
            self.0.get_or_init(|| made)
        })
    }
}

core_data::internal::serde_through_state!(Network);

impl PartialEq for Network {
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state
    }
}

impl Network {
    pub(crate) fn from_state(state: State) -> Result<Self, Error> {
        let State { families, mechanisms, gap_signs, .. } = &state;
        let schema = &coding::node_schema(&state.schema, &state.codings)?;
        let width = schema.fields().len();
        let complete = families.len() == width && mechanisms.len() == width;
        DataError::check_invariant(complete, "a node for each column")?;
        for (child, (family, mechanism)) in families.iter().zip(mechanisms).enumerate() {
            let known = family.child == child && family.members().all(|node| node < width);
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
        let are_valid = gap_signs.iter().all(|sign| sign.is_valid(width));
        DataError::check_invariant(are_valid, "proper signs of gaps")?;
        let has_zeros = mechanisms.iter().any(|mechanism| {
            matches!(mechanism, Mechanism::Probabilities(cases) if cases.values().any(|case| case.contains(&0.0)))
        });
        Ok(Self {
            node_schema: schema.clone(),
            nodes: nodes.collect(),
            children: graph::reversed(&parents),
            parents,
            order,
            has_zeros,
            drawn: Lazy(OnceLock::new()),
            oddness: Lazy(OnceLock::new()),
            state,
        })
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

    pub(crate) fn child_lists(&self) -> &[Vec<usize>] {
        &self.children
    }

    /// Whether some evidence is impossible.
    pub(crate) fn has_zeros(&self) -> bool {
        self.has_zeros
    }

    pub(crate) fn oddness(&self) -> &Oddness {
        self.oddness.get_or_make(|| Oddness::new(self))
    }

    /// The nodes, with parents first.
    pub(crate) fn order(&self) -> &[usize] {
        &self.order
    }

    /// A column as its node sees it: a flag or a code has categories.
    pub(crate) fn field(&self, node: usize) -> &Field {
        &self.node_schema.fields()[node]
    }

    pub(crate) fn coding(&self, node: usize) -> &Coding {
        &self.state.codings[node]
    }

    pub(crate) fn name(&self, node: usize) -> String {
        self.field(node).name().to_owned()
    }

    /// A row's cells as the nodes' values.
    pub(crate) fn encoded(&self, cells: &[f64]) -> impl Iterator<Item = f64> {
        self.state.codings.iter().zip(cells).map(|(coding, &cell)| coding.encode(cell))
    }

    /// The cell nearest to a number that the node's column can hold.
    pub(crate) fn nearest(&self, node: usize, number: f64) -> f64 {
        let cell = self.coding(node).nearest(number);
        if self.state.whole_days.contains(&node) { cell.round() } else { cell }
    }

    /// A row's cell as the user would write it.
    pub(crate) fn shown(&self, row: &Row, node: usize) -> String {
        match row.cell(node) {
            Cell::Label(label) => label.to_owned(),
            Cell::Number(value) => self.schema().fields()[node].show(value),
            Cell::Missing => String::new(),
        }
    }

    /// The columns, one for each node.
    pub fn schema(&self) -> &Schema {
        &self.state.schema
    }
}
