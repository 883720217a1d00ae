//! What the reader or a fit decided, as data.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::text::{count, quoted};

/// A decision that the user should know of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Note {
    /// A column was not learned from.
    ColumnLeftOut {
        /// Its name.
        column: String,
        /// Why.
        reason: LeftOut,
    },
    /// This many rows had no target, and were skipped.
    RowsWithoutTarget(usize),
    /// Anything else, as a sentence without its final stop.
    Remark(String),
}

/// Why a column is left out of learning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LeftOut {
    /// Every cell is missing.
    Empty,
    /// Text that hardly repeats.
    Identifier,
    /// Unique consecutive integers.
    RowNumber,
    /// Dates.
    Date,
    /// The user asked.
    Ignored,
}

impl Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "it is empty",
            Self::Identifier => "it looks like an identifier (`--include` brings it back)",
            Self::RowNumber => "it holds row numbers (`--include` brings it back)",
            Self::Date => "it holds dates (`--include` brings it back, as a number of days)",
            Self::Ignored => "it is ignored",
        })
    }
}

impl Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ColumnLeftOut { column, reason } => {
                write!(f, "column {} is left out: {reason}", quoted(column))
            }
            Self::RowsWithoutTarget(rows) => {
                write!(f, "skipped {} without a target", count(*rows, "row"))
            }
            Self::Remark(remark) => f.write_str(remark),
        }
    }
}
