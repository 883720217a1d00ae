//! Quality with standard errors.

use serde::{Deserialize, Serialize};

use super::{Figure, Quality};
use crate::internal::numeric::random::sub_seed;
use crate::scaling::Summary;
use crate::{Answers, Error, Field, Labels, Model, Table};

/// Rows that come in no folds are dealt into this many parts.
const PARTS: usize = 5;
/// Neighbours in a stream err together, so this many go to a part at a time.
const STREAM_RUN: u64 = 64;

/// [`Quality`], kept in parts whose spread gives each figure's standard error: the folds of a
/// validation, or five parts that rows are dealt into.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scorecard {
    parts: Vec<Quality>,
    rows_dealt: u64,
}

impl Scorecard {
    /// Answers the rows of a table, and compares the answers with its target column.
    pub fn of<M: Model>(model: &M, table: &Table) -> Result<Self, M::Error> {
        let mut scorecard = Self::default();
        scorecard.add(table, model.target(), &model.answers(table)?)?;
        Ok(scorecard)
    }

    /// With a part for each fold.
    pub fn of_folds(folds: Vec<Quality>) -> Self {
        Self { parts: folds, rows_dealt: 0 }
    }

    /// As [`Quality::add`].
    pub fn add(
        &mut self,
        table: &Table,
        target: Option<&Field>,
        answers: &Answers,
    ) -> Result<(), Error> {
        let actual = Quality::actual(table, target, answers)?;
        let mut dealt = [const { Vec::new() }; PARTS];
        for row in 0..table.row_count() {
            dealt[(sub_seed(0, self.rows_dealt) % PARTS as u64) as usize].push(row);
            self.rows_dealt += 1;
        }
        for (part, rows) in self.parts().iter_mut().zip(dealt) {
            part.add_rows(rows.into_iter(), actual.as_ref(), answers);
        }
        Ok(())
    }

    /// Counts the next row of a stream, by the codes of its classes.
    #[doc(hidden)]
    #[inline]
    pub fn add_class(&mut self, actual: u32, answered: Option<u32>, probabilities: &[f64]) {
        let part = (self.rows_dealt / STREAM_RUN) as usize % PARTS;
        self.parts()[part].add_class(actual, answered, probabilities);
        self.rows_dealt += 1;
    }

    /// Names the classes of those codes.
    #[doc(hidden)]
    pub fn name_classes(&mut self, classes: &Labels) {
        self.parts.iter_mut().for_each(|part| part.name_classes(classes));
    }

    #[inline]
    fn parts(&mut self) -> &mut [Quality] {
        if self.parts.len() < PARTS {
            self.parts.resize(PARTS, Quality::default());
        }
        &mut self.parts
    }

    /// Counts the rows of another scorecard, part by part.
    pub fn merge(&mut self, other: &Self) {
        self.parts.resize(self.parts.len().max(other.parts.len()), Quality::default());
        self.parts.iter_mut().zip(&other.parts).for_each(|(own, more)| own.merge(more));
        self.rows_dealt += other.rows_dealt;
    }

    /// The quality over all parts together.
    pub fn quality(&self) -> Quality {
        self.parts.iter().sum()
    }

    /// Its figures, each with its standard error where at least two parts have it.
    pub fn figures(&self) -> Vec<Figure> {
        let parts: Vec<Figure> = self.parts.iter().flat_map(Quality::figures).collect();
        let with_error = |figure: Figure| {
            let own =
                parts.iter().filter(|part| part.metric == figure.metric && part.value.is_finite());
            let Summary { count, deviation, .. } =
                Summary::of(&own.map(|part| part.value).collect::<Vec<_>>());
            Figure {
                standard_error: (count > 1).then(|| deviation / ((count - 1) as f64).sqrt()),
                ..figure
            }
        };
        self.quality().figures().into_iter().map(with_error).collect()
    }
}
