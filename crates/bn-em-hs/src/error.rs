//! This crate's error.

use core_data::Place;
use core_data::text::quoted;

/// What can go wrong in fitting or using a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A table, a row, a parameter or a model file is at fault.
    #[error(transparent)]
    Data(#[from] core_data::Error),
    /// The edges lead from a node back to itself.
    #[error("the edges form a cycle, {}; remove or reverse one of them", path(.0))]
    Cycle(Vec<String>),
    /// An edge that a network cannot have.
    #[error("the edge {} -> {} {problem}", quoted(from), quoted(to))]
    Edge {
        /// The parent.
        from: String,
        /// The child.
        to: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The network gives the evidence a probability of zero.
    #[error("{place}the values of {} cannot occur together in this network", listed(columns))]
    ImpossibleEvidence {
        /// The row, if it came from a table.
        place: Box<Place>,
        /// The observed columns that conflict.
        columns: Vec<String>,
    },
    /// Sampling could not give a trustworthy answer, so none is given.
    #[error(
        "{place}the values of {} are too unlikely under the model for a sound answer; \
         check them, or leave one out",
        listed(columns)
    )]
    UnlikelyEvidence {
        /// The row, if it came from a table.
        place: Box<Place>,
        /// The observed columns that could not be explained.
        columns: Vec<String>,
    },
}

fn path(cycle: &[String]) -> String {
    cycle.iter().chain(cycle.first()).map(|name| quoted(name)).collect::<Vec<_>>().join(" -> ")
}

fn listed(columns: &[String]) -> String {
    columns.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ")
}
