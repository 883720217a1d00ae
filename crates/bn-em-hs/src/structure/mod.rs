//! Which columns depend on which: given by the user, or learned.
//!
//! An order search finds the edges among categories, and a linear graph among numbers. Where a
//! number turns out to be more than a linear regression, a climb scored by mixtures goes on from there.

mod climb;
mod counts;
mod linear;
mod mixtures;
mod order;
mod searched;

pub(crate) use mixtures::fewest_rows;

use std::collections::BTreeSet;

use core_data::internal::numeric::random::seeded;
use core_data::text::quoted;
use core_data::{DataError, Kind, Progress, Schema};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::network::{Family, graph};
use crate::rows::Rows;
use searched::Searched;

/// The most parents that a node can have.
const PARENT_LIMIT: usize = 32;
/// Smaller gains are rounding.
const MIN_GAIN: f64 = 0.01;

/// A node to fit.
pub(crate) struct Planned {
    pub family: Family,
    /// Those in which the family is complete.
    pub rows: Vec<usize>,
    /// Whether one linear regression will do.
    pub is_linear: bool,
}

struct Rules {
    required: Vec<Vec<usize>>,
    /// For each child, whether the search may add each parent.
    allowed: Vec<Vec<bool>>,
    max_parents: usize,
}

impl Rules {
    fn allow(&self, parent: usize, child: usize) -> bool {
        self.allowed[child][parent]
    }
}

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
        Self { required: Vec::new(), forbidden: Vec::new(), is_given: false, max_parents: 12 }
    }
}

fn owned<S: AsRef<str>>(edges: impl IntoIterator<Item = (S, S)>) -> Vec<(String, String)> {
    edges.into_iter().map(|(from, to)| (from.as_ref().into(), to.as_ref().into())).collect()
}

impl Structure {
    /// Edges found by search.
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

    /// The search adds no parent to a node that has this many (12; at most 32).
    pub fn max_parents(self, max_parents: usize) -> Self {
        Self { max_parents, ..self }
    }

    /// Whether a column must have a parent that stays a number, by `is_number`.
    pub(crate) fn requires_parent(&self, child: &str, is_number: impl Fn(&str) -> bool) -> bool {
        self.required.iter().any(|(from, to)| to.eq_ignore_ascii_case(child) && is_number(from))
    }

    /// Each column's node. With `is_linear`, every number's is linear.
    pub(crate) fn plan(
        &self,
        schema: &Schema,
        data: &Rows,
        is_linear: bool,
        seed: u64,
        progress: Progress<'_>,
    ) -> Result<Vec<Planned>, Error> {
        let allowed = format_args!("at most {PARENT_LIMIT}");
        DataError::check_parameter(
            self.max_parents <= PARENT_LIMIT,
            "max_parents",
            self.max_parents,
            allowed,
        )?;
        let forbidden = resolve(schema, &self.forbidden)?;
        let required = required_parents(schema, &self.required, &forbidden)?;
        let order = graph::topological_order(schema, &required)?;
        let (parents, are_linear) = if self.is_given {
            (required, vec![is_linear; order.len()])
        } else {
            let searched = Searched::new(schema, data, seed);
            let forbidden: BTreeSet<(usize, usize)> = forbidden.into_iter().collect();
            let allowed = |child: usize| {
                let is_free = |parent: usize| {
                    !forbidden.contains(&(parent, child)) && !required[child].contains(&parent)
                };
                (0..order.len()).map(|at| searched.allows(at, child) && is_free(at)).collect()
            };
            let allowed = (0..order.len()).map(allowed).collect();
            let rules = Rules { required, allowed, max_parents: self.max_parents };
            search(&searched, &rules, order, is_linear, seed, progress)?
        };
        let planned = |(child, parents): (usize, Vec<usize>)| {
            let family = Family::new(schema, child, parents.into_iter());
            let rows = data.complete(family.members());
            let purpose = format_args!(
                "learning {} with its parents known",
                quoted(schema.fields()[child].name())
            );
            DataError::check_rows(purpose, rows.len(), 1)?;
            Ok(Planned { family, rows, is_linear: are_linear[child] })
        };
        parents.into_iter().enumerate().map(planned).collect()
    }
}

/// Each node's parents, and whether it is linear.
fn search(
    searched: &Searched<'_>,
    rules: &Rules,
    order: Vec<usize>,
    is_linear: bool,
    seed: u64,
    progress: Progress<'_>,
) -> Result<(Vec<Vec<usize>>, Vec<bool>), DataError> {
    let nodes = order.len();
    let (counter, regressions) =
        (counts::Counter::new(searched), linear::Regressions::new(searched));
    let gains = |child: usize, parents: &[usize], candidates: &[usize]| {
        if searched.is_number(child) {
            regressions.gains(child, parents, candidates)
        } else {
            counter.gains(child, parents, candidates)
        }
    };
    let is_quick = |parent: usize, child: usize| {
        let are_taken = regressions.takes(parent) && regressions.takes(child);
        rules.allow(parent, child) && (are_taken || !searched.is_number(child))
    };
    let mut parents = order::search(&gains, is_quick, rules, order, &mut seeded(seed), &|share| {
        progress(0.2 * share)
    })?;

    let children = graph::reversed(&parents);
    let is_settled = |child: usize| {
        let below = graph::reachable(&children, [child]);
        let mut others = (0..nodes).filter(|&other| !below[other]);
        if is_linear {
            regressions.takes(child) && others.all(|other| regressions.takes(other))
        } else {
            regressions.is_linear(child, &parents[child], others)
        }
    };
    let is_open = |node: usize| searched.is_number(node) && !is_settled(node);
    let open: Vec<bool> = (0..nodes).into_par_iter().map(is_open).collect();
    if open.contains(&true) {
        let scorer = mixtures::Scorer { searched, is_linear, seed };
        climb::climb(&scorer, rules, &open, &mut parents, &|share| progress(0.2 + 0.8 * share))?;
    }
    Ok((parents, open.into_iter().map(|is_open| is_linear || !is_open).collect()))
}

/// For each child, the edges to and from the `count` parents that it gains most from.
fn strongest_edges(
    gains: Vec<Vec<(usize, f64)>>,
    count: usize,
) -> impl Iterator<Item = (usize, usize)> {
    gains.into_iter().enumerate().flat_map(move |(child, mut gains)| {
        gains.sort_by(|a, b| b.1.total_cmp(&a.1));
        gains
            .into_iter()
            .take(count)
            .flat_map(move |(parent, _)| [(parent, child), (child, parent)])
    })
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
    Ok(parents)
}
