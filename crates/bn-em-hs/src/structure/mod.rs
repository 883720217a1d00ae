//! Which columns depend on which: given by the user, or learned.

mod score;
mod search;

pub(crate) use score::fewest_rows;

use core_data::text::quoted;
use core_data::{DataError, Kind, Progress, Schema};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::network::{Family, graph};
use crate::rows::Rows;

/// The most parents that a node can have.
const PARENT_LIMIT: usize = 32;

/// What is known of the graph beforehand. An edge is a parent's name and then its child's.
///
/// A learned graph aims at density, not causation. A category never has a number as its parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Structure {
    required: Vec<(String, String)>,
    forbidden: Vec<(String, String)>,
    is_given: bool,
    max_parents: usize,
}

impl Default for Structure {
    fn default() -> Self {
        Self { required: Vec::new(), forbidden: Vec::new(), is_given: false, max_parents: 6 }
    }
}

fn owned<S: AsRef<str>>(edges: impl IntoIterator<Item = (S, S)>) -> Vec<(String, String)> {
    edges.into_iter().map(|(from, to)| (from.as_ref().into(), to.as_ref().into())).collect()
}

impl Structure {
    /// Edges found by hill climbing.
    pub fn learned() -> Self {
        Self::default()
    }

    /// Exactly these edges.
    pub fn given<S: AsRef<str>>(edges: impl IntoIterator<Item = (S, S)>) -> Self {
        Self { is_given: true, ..Self::default() }.required(edges)
    }

    /// Adds edges that the graph must have.
    pub fn required<S: AsRef<str>>(mut self, edges: impl IntoIterator<Item = (S, S)>) -> Self {
        self.required.extend(owned(edges));
        self
    }

    /// Adds edges that the graph must not have. Their reverses stay allowed.
    pub fn forbidden<S: AsRef<str>>(mut self, edges: impl IntoIterator<Item = (S, S)>) -> Self {
        self.forbidden.extend(owned(edges));
        self
    }

    /// The search adds no parent to a node that has this many (6; at most 32).
    pub fn max_parents(self, max_parents: usize) -> Self {
        Self { max_parents, ..self }
    }

    /// Each column's family, and the rows in which it is complete.
    pub(crate) fn families(
        &self,
        schema: &Schema,
        data: &Rows,
        seed: u64,
        progress: Progress<'_>,
    ) -> Result<Vec<(Family, Vec<usize>)>, Error> {
        let allowed = format_args!("at most {PARENT_LIMIT}");
        DataError::check_parameter(
            self.max_parents <= PARENT_LIMIT,
            "max_parents",
            self.max_parents,
            allowed,
        )?;
        let forbidden = resolve(schema, &self.forbidden)?;
        let mut parents = required_parents(schema, &self.required, &forbidden)?;
        if !self.is_given {
            let rules = search::Rules { forbidden, max_parents: self.max_parents };
            search::climb(&score::Scorer::new(schema, data, seed), &rules, &mut parents, progress)?;
        }
        let family = |(child, parents): (usize, Vec<usize>)| {
            let family = Family::new(schema, child, parents.into_iter());
            let rows = data.complete(family.members());
            let purpose = format_args!(
                "learning {} with its parents known",
                quoted(schema.fields()[child].name())
            );
            DataError::check_rows(purpose, rows.len(), 1)?;
            Ok((family, rows))
        };
        parents.into_iter().enumerate().map(family).collect()
    }
}

fn resolve(schema: &Schema, edges: &[(String, String)]) -> Result<Vec<(usize, usize)>, DataError> {
    edges.iter().map(|(from, to)| Ok((schema.column(from)?, schema.column(to)?))).collect()
}

fn required_parents(
    schema: &Schema,
    edges: &[(String, String)],
    forbidden: &[(usize, usize)],
) -> Result<Vec<Vec<usize>>, Error> {
    let fields = schema.fields();
    let mut parents = vec![Vec::new(); fields.len()];
    for (parent, child) in resolve(schema, edges)? {
        let problem = if parent == child {
            "joins a node to itself"
        } else if parents[child].contains(&parent) {
            "is listed twice"
        } else if forbidden.contains(&(parent, child)) {
            "is both required and forbidden"
        } else if (fields[parent].kind(), fields[child].kind()) == (Kind::Number, Kind::Category) {
            "leads from a number to a category; reverse it"
        } else {
            parents[child].push(parent);
            let what = format_args!("parents of {}", quoted(fields[child].name()));
            DataError::check_limit(what, parents[child].len(), PARENT_LIMIT)?;
            continue;
        };
        return Err(Error::Edge {
            from: fields[parent].name().into(),
            to: fields[child].name().into(),
            problem,
        });
    }
    parents.iter_mut().for_each(|parents| parents.sort_unstable());
    graph::topological_order(schema, &parents)?;
    Ok(parents)
}
