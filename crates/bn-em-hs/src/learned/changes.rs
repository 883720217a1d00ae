//! What a batch says about a network, as data and in words.

use std::fmt::{self, Display};

use core_data::text::{count, number, percent, score};
use serde::Serialize;

/// A node needs so many rows to be tested or refitted.
pub(super) const MIN_ROWS: usize = 10;

/// What a batch says about each node.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// The rows in the batch.
    pub rows: usize,
    /// The nodes, in the schema's order.
    pub nodes: Vec<NodeChange>,
}

/// What a batch says about one node.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodeChange {
    /// Its column.
    pub node: String,
    /// What the test found.
    pub verdict: Verdict,
    /// After Holm's correction over the nodes, if it was tested.
    pub p_value: Option<f64>,
    /// If it changed: where, and how.
    pub finding: Option<Finding>,
    /// If it was refitted: how many rows its old fit counted as for each new row.
    pub memory: Option<f64>,
}

/// The outcome of testing one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// No change was found.
    Unchanged,
    /// It depends on its parents in a new way. An update refits it, unless it is stuck or the change
    /// has passed.
    Changed,
    /// Its parents lie where they were never seen, so it cannot be tested. An update refits it.
    NewRegion,
    /// The batch, or the training table, has under ten usable rows for it.
    TooFewRows,
    /// It names the groups of rows, and new ones are no change.
    Group,
}

/// Where in a batch a node changed, and how.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// About where the change began, counting the batch's rows from 1.
    pub first_row: usize,
    /// About where it ended, if it did.
    pub last_row: Option<usize>,
    /// The rows that it concerns, such as "mode is busy", if not all.
    pub among: Option<String>,
    /// Its plainest feature. Sizes are in the column's units.
    #[serde(flatten)]
    pub shift: Shift,
    /// Whether the rows only keep to a part of what the node knew, as one season does.
    pub is_partial: bool,
}

/// How a node differs from what its parents lead one to expect.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "shift", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shift {
    /// It lies higher or lower.
    Step {
        /// On average.
        by: f64,
    },
    /// It moves away steadily.
    Ramp {
        /// By the end of the batch.
        by: f64,
    },
    /// It repeats one value for far longer than it ever did.
    Stuck {
        /// That value.
        at: f64,
    },
    /// It scatters more or less.
    Spread {
        /// The deviation of its errors.
        found: f64,
        /// What that should be.
        expected: f64,
    },
    /// It follows a parent more or less steeply.
    Slope {
        /// That parent.
        parent: String,
        /// For each unit of it.
        by: f64,
    },
    /// A category is commoner or rarer.
    Share {
        /// That category.
        category: String,
        /// Its share of the rows.
        found: f64,
        /// What that should be.
        expected: f64,
    },
}

impl Changes {
    /// The nodes whose mechanism has changed.
    pub fn changed(&self) -> Vec<&str> {
        let changed = self.nodes.iter().filter(|node| node.verdict == Verdict::Changed);
        changed.map(|node| node.node.as_str()).collect()
    }
}

impl Finding {
    /// Whether the batch ends in a state that is worth learning.
    pub(super) fn lasts(&self) -> bool {
        self.last_row.is_none() && !matches!(self.shift, Shift::Stuck { .. })
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unchanged => "no change found",
            Self::Changed => "changed",
            Self::NewRegion => "untested, as its parents are in a new region",
            Self::TooFewRows => "untested, as there are too few usable rows",
            Self::Group => "untested, as it names the groups",
        })
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.first_row, self.last_row) {
            (1, None) => write!(f, "from the first row")?,
            (first, None) => write!(f, "from about row {first}")?,
            (first, Some(last)) => write!(f, "in about rows {first} to {last}")?,
        }
        self.among.iter().try_for_each(|among| write!(f, ", where {among}"))?;
        write!(f, ", {}", self.shift)?;
        if self.is_partial { write!(f, ", within what it knew") } else { Ok(()) }
    }
}

impl Display for Shift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |size: f64| core_data::text::rough(size.abs(), size.abs());
        let side = |by: f64| format!("{} {}", size(by), if by > 0.0 { "higher" } else { "lower" });
        match *self {
            Self::Step { by } => write!(f, "it is {} than expected", side(by)),
            Self::Ramp { by } => write!(f, "it drifts, and ends {} than expected", side(by)),
            Self::Stuck { at } => write!(f, "it is stuck at {}", number(at)),
            Self::Spread { found, expected } => {
                write!(f, "it scatters by {}, not {}", size(found), size(expected))
            }
            Self::Slope { ref parent, by } => {
                write!(f, "it is {} than expected for each unit more of {parent}", side(by))
            }
            Self::Share { ref category, found, expected } => {
                write!(f, "{category} is {} of rows, not {}", percent(found), percent(expected))
            }
        }
    }
}

impl Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = count(self.rows, "row");
        if self
            .nodes
            .iter()
            .all(|node| matches!(node.verdict, Verdict::TooFewRows | Verdict::Group))
        {
            return write!(
                f,
                "{rows}: too few to test, so nothing changes; a node needs {MIN_ROWS} distinct \
                 rows with its parents known, in the batch and in training"
            );
        }
        write!(
            f,
            "{rows}: {} of {} changed",
            self.changed().len(),
            count(self.nodes.len(), "node")
        )?;
        for NodeChange { node, verdict, p_value, finding, memory } in &self.nodes {
            write!(f, "\n  {node}: {verdict}")?;
            p_value.iter().try_for_each(|p| write!(f, " (p = {})", score(*p)))?;
            finding.iter().try_for_each(|finding| write!(f, ": {finding}"))?;
            match *memory {
                Some(0.0) => write!(f, "; refitted afresh")?,
                Some(memory) => write!(
                    f,
                    "; refitted, weighing the old fit {} to 1",
                    core_data::text::rough(memory, memory)
                )?,
                None if finding.as_ref().is_some_and(|finding| !finding.lasts()) => {
                    write!(f, "; not learned from")?
                }
                None => {}
            }
        }
        Ok(())
    }
}
