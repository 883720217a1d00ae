//! From the neighbours' solutions to an answer.

mod ballots;
mod classes;
mod numbers;

use std::fmt::Debug;

use core_data::{Classification, Error, Field, Kind, Probabilities, Task, text};
use serde::{Deserialize, Serialize};

pub(crate) use self::ballots::{Ballot, cast, total};
pub(crate) use self::classes::{Evidence, Smoothing, tally};
pub(crate) use self::numbers::{Adjustment, Means};

use crate::curves::Curves;
use crate::wild::Tame;

/// What is done beyond the paper's plain vote or mean, which is the default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Recipe {
    /// Whether all cases as near as the last neighbour share its vote.
    pub(crate) shares_ties: bool,
    /// The range of solutions that are not wild.
    pub(crate) tame: Option<Tame>,
    pub(crate) smoothing: Option<Smoothing>,
    pub(crate) curves: Option<Curves>,
    /// What the curves do to a number.
    pub(crate) adjustment: Option<Adjustment>,
    /// The weights by which the curves join a vote.
    pub(crate) evidence: Option<Evidence>,
}

impl Recipe {
    /// Checks a loaded recipe against a model with so many columns.
    pub(crate) fn check(&self, width: usize, target: &Field) -> Result<(), Error> {
        let Self { smoothing, curves, adjustment, evidence, .. } = self;
        let classes = smoothing.as_ref().map(|smoothing| smoothing.counts.len());
        let is_revised = match target.kind() {
            Kind::Number => adjustment.is_some() && classes.is_none(),
            Kind::Category => evidence.is_some() && classes.is_some() && adjustment.is_none(),
        };
        let is_bare = adjustment.is_none() && evidence.is_none();
        let suits = (if curves.is_some() { is_revised } else { is_bare })
            && classes.unwrap_or(0) <= target.labels().len();
        Error::check_invariant(suits, "a way to reuse cases that suits the target")?;
        curves.as_ref().map_or(Ok(()), |curves| curves.check(width, classes.unwrap_or(1)))
    }
}

/// All that one answer is made from.
#[derive(Debug)]
pub struct Poll<'a> {
    pub(crate) target: &'a Field,
    pub(crate) recipe: &'a Recipe,
    /// One or more, nearest first.
    pub(crate) ballots: &'a [Ballot],
    /// The first one's sum of terms, in the user's scaling and weights.
    pub(crate) nearest: f64,
    /// The curves' estimates for the query: none if they have no say.
    pub(crate) estimates: &'a [f64],
}

/// What a model answers with: a [`Classification`], or an `f64` for a regression.
pub trait Solution: Reuse + Clone + Debug + PartialEq + Send + Sync + Serialize + 'static {}

impl Solution for Classification {}
impl Solution for f64 {}

/// The workings of a [`Solution`], which other crates cannot name.
pub trait Reuse {
    /// The kind of the model's files.
    const KIND: &'static str;
    /// The kind of the target column.
    const TARGET: Kind;
    /// The same, as a task.
    const TASK: Task;

    /// The answer of the neighbours.
    fn reuse(poll: &Poll<'_>) -> Self;

    /// The answer as a person reads it, where the neighbours' solutions span `spread`.
    fn describe(&self, spread: f64) -> String;
}

impl Reuse for Classification {
    const KIND: &'static str = "cbr";
    const TARGET: Kind = Kind::Category;
    const TASK: Task = Task::Classify;

    #[inline]
    fn reuse(poll: &Poll<'_>) -> Self {
        let mut probabilities = Probabilities::from_elem(0.0, poll.target.labels().len());
        Self::new(poll.target.labels(), poll.classify(&mut probabilities), probabilities)
    }

    fn describe(&self, _: f64) -> String {
        format!("{} ({})", self.label(), chance(self.probability()))
    }
}

impl Reuse for f64 {
    const KIND: &'static str = "cbr/regression";
    const TARGET: Kind = Kind::Number;
    const TASK: Task = Task::Regress;

    #[inline]
    fn reuse(poll: &Poll<'_>) -> Self {
        poll.number()
    }

    fn describe(&self, spread: f64) -> String {
        // Neighbours that agree give one of the user's own cells.
        if spread > 0.0 { text::number_beside(*self, spread) } else { text::exact(*self) }
    }
}

/// A probability as a percentage that is never rounded to certainty.
pub(crate) fn chance(probability: f64) -> String {
    match probability {
        0.9995..1.0 => "over 99.9%".into(),
        f64::MIN_POSITIVE..0.0005 => "under 0.1%".into(),
        _ => text::percent(probability),
    }
}
