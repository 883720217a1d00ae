//! Errors that say where, what was found and what would work.

use std::fmt::{self, Display};
use std::io;

use crate::Message;

/// What can go wrong with a table, a parameter or a model file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is outside its range.
    #[error("`{name}` is {found}, but must be {allowed}")]
    Parameter {
        /// The setter or argument.
        name: &'static str,
        /// The value given.
        found: String,
        /// The values that would work.
        allowed: String,
    },
    /// Data is broken, ambiguous or unfit for the job.
    #[error("{place}{problem}")]
    Input {
        /// Where.
        place: Box<Place>,
        /// The cause, and a remedy.
        problem: Message,
    },
    /// A column was asked for that the table lacks.
    #[error("{place}there is no column `{name}`; {hint}")]
    MissingColumn {
        /// The file, if the table came from one.
        place: Box<Place>,
        /// The name asked for.
        name: String,
        /// The nearest name, or the names that exist.
        hint: Message,
    },
    /// The job needs more rows.
    #[error("{purpose} needs at least {}, but got {found}", crate::text::count(*needed, "row"))]
    TooFewRows {
        /// The job, such as "fitting".
        purpose: String,
        /// The usable rows.
        found: usize,
        /// The fewest that would work.
        needed: usize,
    },
    /// The input is past a stated limit.
    #[error("too many {what}: found {found}, and the limit is {limit}")]
    Limit {
        /// What was counted, in the plural.
        what: String,
        /// The count when work stopped.
        found: usize,
        /// The most that is allowed.
        limit: usize,
    },
    /// A [`Row`](crate::Row) was given to a model that it was not made for.
    #[error("this row was made for another model; make one with `model.schema().row()`")]
    ForeignRow,
    /// A file could not be read or written.
    #[error("{path}: {cause}")]
    Io {
        /// The file.
        path: String,
        /// What the system said.
        cause: io::Error,
    },
    /// A file is not a model that can be opened as asked.
    #[error("{path}: {problem}")]
    ModelFile {
        /// The file.
        path: String,
        /// Why not.
        problem: crate::model_file::Problem,
    },
    /// A progress callback asked to stop.
    #[error("the work was cancelled")]
    Cancelled,
    /// A stored model breaks one of its own invariants.
    #[error("expected {0}")]
    Invariant(&'static str),
}

impl Error {
    /// What it says, with its remedies as data.
    pub fn message(&self) -> Message {
        match self {
            Self::Input { place, problem } => Message::from(place.to_string()) + problem.clone(),
            Self::MissingColumn { place, name, hint } => {
                Message::from(format!("{place}there is no column `{name}`; ")) + hint.clone()
            }
            other => other.to_string().into(),
        }
    }

    /// An [`Error::Parameter`].
    pub fn parameter(name: &'static str, found: impl Display, allowed: impl Display) -> Self {
        Self::Parameter { name, found: found.to_string(), allowed: allowed.to_string() }
    }

    /// Checks a parameter. State `valid` positively, so that NaN fails it.
    #[inline]
    pub fn check_parameter(
        valid: bool,
        name: &'static str,
        found: impl Display,
        allowed: impl Display,
    ) -> Result<(), Self> {
        if valid { Ok(()) } else { Err(Self::parameter(name, found, allowed)) }
    }

    /// Checks a count against its limit.
    #[inline]
    pub fn check_limit(what: impl Display, found: usize, limit: usize) -> Result<(), Self> {
        if found <= limit {
            Ok(())
        } else {
            Err(Self::Limit { what: what.to_string(), found, limit })
        }
    }

    /// Checks that a job has the rows that it needs.
    pub fn check_rows(purpose: impl Display, found: usize, needed: usize) -> Result<(), Self> {
        if found >= needed {
            return Ok(());
        }
        Err(Self::TooFewRows { purpose: purpose.to_string(), found, needed })
    }

    /// Checks an invariant of a stored model, phrased as what was expected ("one weight per column").
    #[inline]
    pub fn check_invariant(holds: bool, expected: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::Invariant(expected)) }
    }

    pub(crate) fn io(path: impl Display, cause: io::Error) -> Self {
        Self::Io { path: path.to_string(), cause }
    }
}

/// Where in the data a problem lies, as far as is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file.
    pub file: Option<String>,
    /// The line of the file, counted from 1.
    pub line: Option<u64>,
    /// The feature of a GeoJSON file, counted from 1.
    pub feature: Option<u64>,
    /// The row of a table that has no lines, counted from 0.
    pub row: Option<usize>,
    /// The column's name.
    pub column: Option<String>,
}

impl Place {
    /// This place, narrowed to a column.
    #[must_use]
    pub fn column(self, name: &str) -> Self {
        Self { column: Some(name.to_owned()), ..self }
    }

    /// An [`Error::Input`] here.
    pub fn error(self, problem: impl Into<Message>) -> Error {
        Error::Input { place: Box::new(self), problem: problem.into() }
    }
}

/// Prints as the opening of a message: `file, line 3, column `x`: `, or nothing.
impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.file.clone(),
            self.line.map(|line| format!("line {line}")),
            self.feature.map(|feature| format!("feature {feature}")),
            self.row.map(|row| format!("row {row}")),
            self.column.as_ref().map(|name| format!("column {}", crate::text::quoted(name))),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        if parts.is_empty() { Ok(()) } else { write!(f, "{}: ", parts.join(", ")) }
    }
}
