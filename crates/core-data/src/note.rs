//! What the reader or a fit decided, as data.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::text::{count, quoted};
use crate::{Message, Remedy};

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
    /// What a [lenient](crate::Reader::lenient) reader read past.
    Fault(Message),
    /// Anything else, as a sentence without its final stop.
    Remark(Message),
}

/// Why a column is left out of learning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LeftOut {
    /// Every cell is missing.
    Empty,
    /// Text that hardly repeats, or distinct numbers that are named as identifiers or are long.
    Identifier,
    /// A nearly unbroken count.
    RowNumber,
    /// Dates.
    Date,
    /// The user gave it as the key.
    Key,
    /// It marks groups that are too small to learn from.
    Group,
    /// The user gave it as the time.
    Time,
    /// The user asked.
    Ignored,
}

impl LeftOut {
    fn message(self) -> Message {
        let remediable = |reason: &str, ending: &str| {
            Message::from(reason) + " (" + Remedy::option("include") + " brings it back" + ending
        };
        match self {
            Self::Empty => "it is empty".into(),
            Self::Identifier => remediable("it looks like an identifier", ")"),
            Self::RowNumber => remediable("it holds row numbers", ")"),
            Self::Date => remediable("it holds dates", ", as a number of days)"),
            Self::Key => "it is the key".into(),
            Self::Group => remediable("it only names small groups", ", as categories)"),
            Self::Time => remediable("it is the time", ")"),
            Self::Ignored => "it is ignored".into(),
        }
    }
}

impl Note {
    /// A [`Note::Remark`].
    pub fn remark(remark: impl Into<Message>) -> Self {
        Self::Remark(remark.into())
    }

    /// What it says, with its remedies as data.
    pub fn message(&self) -> Message {
        match self {
            Self::ColumnLeftOut { column, reason } => {
                Message::from(format!("column {} is left out: ", quoted(column))) + reason.message()
            }
            Self::RowsWithoutTarget(rows) => {
                format!("skipped {} without a target", count(*rows, "row")).into()
            }
            Self::Fault(message) | Self::Remark(message) => message.clone(),
        }
    }
}

impl Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}

impl Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}
