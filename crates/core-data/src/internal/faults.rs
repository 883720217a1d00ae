//! The rows of a batch that could not be answered.

use crate::{Answers, Error, Message};

/// Those rows in rising order, and the error of the first. Faults of runs of rows collect into one.
#[derive(Debug)]
pub struct Faults<E = Error> {
    rows: Vec<usize>,
    first: Option<E>,
}

impl<E> Default for Faults<E> {
    fn default() -> Self {
        Self { rows: Vec::new(), first: None }
    }
}

impl<E> Faults<E> {
    /// Adds the next row.
    pub fn add(&mut self, row: usize, error: impl FnOnce() -> E) {
        self.rows.push(row);
        self.first.get_or_insert_with(error);
    }

    /// For answers that have no way to be empty: the first error.
    pub fn refuse(self) -> Result<(), E> {
        self.first.map_or(Ok(()), Err)
    }

    /// The answers, with those of these rows emptied.
    pub fn leave_unanswered(
        self,
        mut answers: Answers,
        message: impl Fn(&E) -> Message,
    ) -> Answers {
        if let Some(error) = &self.first {
            self.rows.iter().for_each(|&row| answers.leave_unanswered(row, || message(error)));
        }
        answers
    }
}

impl<E> FromIterator<Self> for Faults<E> {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), |mut all, part| {
            all.rows.extend(part.rows);
            Self { first: all.first.or(part.first), ..all }
        })
    }
}
