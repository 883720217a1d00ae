//! Why a query got its answer.

mod build;
mod layout;

use std::fmt::{self, Display};

use core_data::{Cell, Field, Label, Novelties, text};
use serde::Serialize;

pub(crate) use build::Detail;
pub(crate) use layout::write_table;

/// How many cases the brief form names.
const BRIEF_CASES: usize = 3;

/// An answer, with the cases behind it. It prints the query beside its nearest cases, the tally of
/// the votes, what the curves added, and what would have to change; with `{:#}`, one short line.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation<S> {
    /// The target's name.
    pub target: Label,
    /// The answer.
    pub answer: S,
    /// The query's value in each of the model's columns.
    pub query: Vec<Value>,
    /// The positions of the columns, first those that did most to choose the cases and to revise
    /// their answer.
    pub ranking: Vec<usize>,
    /// The cases that gave the answer, nearest first.
    pub neighbours: Vec<Match>,
    /// How many more cases are as near as the last, and share its vote.
    pub tied: usize,
    /// The votes of all of them.
    pub tally: Tally,
    /// The second likeliest class, unless no other has any probability.
    pub rival: Option<Label>,
    /// They add up to a number that is answered, or to the natural logarithm of the odds of the
    /// class that is answered against its rival. Columns come in order of size.
    pub parts: Vec<Part>,
    /// What would have to change, unless no case has another outcome.
    pub contrast: Option<Contrast>,
    /// The query's cells that are unlike those of all cases.
    pub novelties: Novelties,
    /// The class answered, its probability and its rival's.
    #[serde(skip)]
    odds: Option<(Label, [f64; 2])>,
}

/// What all the neighbours said.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Tally {
    /// The classes that have a neighbour, those with most votes first.
    Classes(Vec<Share>),
    /// Their numbers.
    #[non_exhaustive]
    Numbers {
        /// How many cases have a vote.
        cases: usize,
        /// Their weighted mean.
        mean: f64,
        /// The least. Very many identical cases count by their mean.
        low: f64,
        /// The greatest, likewise.
        high: f64,
        /// How many more have none, since their number is wild.
        set_aside: usize,
    },
}

impl Tally {
    /// How many cases have a vote.
    pub fn cases(&self) -> usize {
        match self {
            Self::Classes(shares) => shares.iter().map(|share| share.cases).sum(),
            Self::Numbers { cases, .. } => *cases,
        }
    }
}

/// One class's votes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Share {
    /// The class.
    pub class: Label,
    /// How many neighbours have it.
    pub cases: usize,
    /// Their share of all votes.
    pub vote: f64,
}

/// One term of an answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Part {
    /// Where it comes from.
    pub source: Source,
    /// For a curve: its column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<Label>,
    /// For a curve: the query's value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// What it adds.
    pub amount: f64,
}

/// Where a [`Part`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// The neighbours' mean, or their votes.
    Cases,
    /// The mean of all cases, or the classes' base rates.
    Base,
    /// One column's curve.
    Column,
    /// Keeping a number within the cases' range, or a probability from 0.
    Limit,
}

/// The nearest case with another outcome: another class, or a number that is more than half a
/// standard deviation of the solutions from the answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Contrast {
    /// That case.
    pub case: Match,
    /// The positions of the few columns that make most of its distance, the greatest first.
    pub columns: Vec<usize>,
}

/// A retrieved case in its original values.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// The case's id.
    pub id: u64,
    /// Its name in the key column, if it has one.
    pub key: Option<Label>,
    /// Its distance from the query.
    pub distance: f64,
    /// Its share of the vote or the mean.
    pub vote: f64,
    /// Its class or number.
    pub solution: Value,
    /// One for each of the model's columns.
    pub attributes: Vec<Attribute>,
}

/// One attribute of a retrieved case.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Attribute {
    /// The column's name.
    pub column: Label,
    /// The case's value.
    pub value: Value,
    /// Its share of the distance, or of the squared distance if that is Euclidean. A case's shares
    /// add up to 1, unless its distance is 0.
    pub share: f64,
}

/// A cell that owns its text. A date is text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// No value.
    Missing,
    /// A number.
    Number(f64),
    /// A category or a date.
    Label(Label),
}

impl Value {
    fn new(field: &Field, cell: Cell<'_>) -> Self {
        match cell {
            Cell::Missing => Self::Missing,
            Cell::Number(days) if field.is_date() => Self::Label(field.show(days).into()),
            Cell::Number(number) => Self::Number(number),
            Cell::Label(label) => Self::Label(label.into()),
        }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("?"),
            Self::Number(number) => f.write_str(&text::exact(*number)),
            Self::Label(label) => f.write_str(label),
        }
    }
}
