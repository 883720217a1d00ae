//! Counts of the answers that deserve less trust.

use serde::{Deserialize, Serialize};

use crate::text::{count, quoted};
use crate::{Label, Message, Note};

const NAMED_COLUMNS: usize = 5;

/// How many rows were extrapolated or left unanswered, and why. Tallies of several tables merge.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cautions {
    /// The rows that are marked `extrapolated`.
    pub extrapolated: usize,
    /// The columns that made them so, each with its rows.
    pub columns: Vec<(Label, usize)>,
    /// The rows that got empty answers.
    pub unanswered: usize,
    /// Why the first of them did.
    pub first_cause: Option<Message>,
}

impl Cautions {
    /// Counts the rows of another tally.
    pub fn merge(&mut self, other: &Self) {
        self.extrapolated += other.extrapolated;
        other.columns.iter().for_each(|(column, rows)| self.blame(column, *rows));
        self.unanswered += other.unanswered;
        self.first_cause = self.first_cause.take().or_else(|| other.first_cause.clone());
    }

    /// Counts rows that a column made extrapolated.
    #[doc(hidden)]
    pub fn blame(&mut self, column: &str, rows: usize) {
        match self.columns.iter_mut().find(|(own, _)| own == column) {
            Some((_, own)) => *own += rows,
            None => self.columns.extend((rows > 0).then(|| (column.into(), rows))),
        }
    }

    /// A note on the extrapolated rows, if there are any.
    pub fn extrapolation_note(&self) -> Option<Note> {
        let mut columns = self.columns.clone();
        columns.sort_by_key(|(_, rows)| std::cmp::Reverse(*rows));
        let named = columns.iter().take(NAMED_COLUMNS);
        let mut named: Vec<String> =
            named.map(|(name, rows)| format!("{} in {rows}", quoted(name))).collect();
        named.extend(
            (columns.len() > NAMED_COLUMNS)
                .then(|| count(columns.len() - NAMED_COLUMNS, "more column")),
        );
        let (rows, named) = (count(self.extrapolated, "row"), named.join(", "));
        let remark = format!(
            "extrapolated {rows} with cells unlike any in training, so trust those answers less: {named}"
        );
        (self.extrapolated > 0).then(|| Note::remark(remark))
    }

    /// A note on the rows left unanswered, if there are any.
    pub fn unanswered_note(&self) -> Option<Note> {
        let opening = format!("left {} unanswered; the first: ", count(self.unanswered, "row"));
        Some(Note::remark(Message::from(opening) + self.first_cause.clone()?))
    }

    /// Both notes.
    pub fn notes(&self) -> Vec<Note> {
        self.extrapolation_note().into_iter().chain(self.unanswered_note()).collect()
    }
}
