//! Measuring a learner on rows that it did not learn from.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::metrics::Quality;
use crate::splits::{self, Fold};
use crate::{Error, Learner, Model, Note, Progress, Reply, Table, Target, Task};

type ErrorOf<L> = <<L as Learner>::Model as Model>::Error;

/// Cross-validation: each row is answered by a model that was fitted without it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct CrossValidation {
    folds: usize,
    seed: u64,
}

/// A way to divide rows into folds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scheme {
    /// At random.
    Random,
    /// By parts of the map.
    Blocked,
}

/// What cross-validation found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Validation {
    /// The findings under each scheme that applies.
    pub trials: Vec<(Scheme, Trial)>,
    /// The columns and rows left out.
    pub notes: Vec<Note>,
}

/// A learner's quality on one set of folds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trial {
    /// Over all folds together.
    pub quality: Quality,
    /// How many folds there were.
    pub folds: usize,
    /// The time spent fitting.
    pub fit_seconds: f64,
    /// The time spent answering.
    pub predict_seconds: f64,
    /// What the first fit said of the columns that it left out.
    notes: Vec<Note>,
}

impl Default for CrossValidation {
    fn default() -> Self {
        Self { folds: 5, seed: 0 }
    }
}

impl CrossValidation {
    /// Five folds.
    pub fn new() -> Self {
        Self::default()
    }

    /// The folds of each scheme, from 2 to 1,000 (5).
    pub fn folds(self, folds: usize) -> Self {
        Self { folds, ..self }
    }

    /// The seed that deals the rows (0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Validates a learner under every scheme that applies to it.
    pub fn run<L: Learner>(&self, learner: &L, table: &Table) -> Result<Validation, ErrorOf<L>> {
        self.run_with_progress(learner, table, &|_| ())
    }

    /// Like [`run`](Self::run), and tells `callback` the share that is done.
    pub fn run_with_progress<L: Learner, R: Reply>(
        &self,
        learner: &L,
        table: &Table,
        callback: &(impl Fn(f64) -> R + Sync + ?Sized),
    ) -> Result<Validation, ErrorOf<L>> {
        let (table, mut notes) = labelled(settled(table, learner.target())?, learner.target())?;
        let random = splits::random_folds(table.row_count(), self.folds, self.seed)?;
        let blocked = learner.blocked_folds(&table, self.folds)?;
        let schemes = [(Scheme::Random, Some(random)), (Scheme::Blocked, blocked)];
        let schemes: Vec<_> =
            schemes.into_iter().filter_map(|(scheme, folds)| Some((scheme, folds?))).collect();
        let mut trials = Vec::new();
        for (done, (scheme, folds)) in schemes.iter().enumerate() {
            let progress =
                |share| callback((done as f64 + share) / schemes.len() as f64).into_result();
            trials.push((*scheme, Trial::run(learner, &table, folds, &progress)?));
        }
        notes.append(&mut trials[0].1.notes);
        Ok(Validation { trials, notes })
    }
}

impl Validation {
    /// The findings to go by.
    pub fn worst(&self) -> &Trial {
        &self.trials[0].1
    }
}

impl Trial {
    /// Validates a learner on folds of the caller's own.
    pub fn on_folds<L: Learner>(
        learner: &L,
        table: &Table,
        folds: &[Fold],
    ) -> Result<Self, ErrorOf<L>> {
        Self::run(learner, &settled(table, learner.target())?, folds, &|_| Ok(()))
    }

    fn run<L: Learner>(
        learner: &L,
        table: &Table,
        folds: &[Fold],
        progress: Progress<'_>,
    ) -> Result<Self, ErrorOf<L>> {
        let mut trial = Self { folds: folds.len(), ..Self::default() };
        for (done, fold) in folds.iter().enumerate() {
            let (train, test) = (table.take_rows(&fold.train)?, table.take_rows(&fold.test)?);
            let progress = |share: f64| progress((done as f64 + share) / folds.len() as f64);
            let start = Instant::now();
            let model = learner.learn(&train, &progress)?;
            let fitted = Instant::now();
            let answers = model.answers(&test)?;
            trial.fit_seconds += (fitted - start).as_secs_f64();
            trial.predict_seconds += fitted.elapsed().as_secs_f64();
            trial.quality.add(&test, model.target(), &answers)?;
            if done == 0 {
                trial.notes = model.notes().to_vec();
                trial.notes.retain(|note| matches!(note, Note::ColumnLeftOut { .. }));
            }
        }
        Ok(trial)
    }
}

/// Decides once, for all folds, each column's role and what the classes are.
fn settled(table: &Table, target: Option<Target<'_>>) -> Result<Table, Error> {
    match target {
        Some(Target { name, task: Task::Classify }) => {
            table.screened().with(table.column(name)?.to_categories())
        }
        _ => Ok(table.screened()),
    }
}

/// The rows that have a target.
fn labelled(table: Table, target: Option<Target<'_>>) -> Result<(Table, Vec<Note>), Error> {
    let Some(target) = target else { return Ok((table, Vec::new())) };
    let column = table.column(target.name)?;
    match column.missing_count() {
        0 => Ok((table, Vec::new())),
        skipped => {
            Ok((table.take_rows(&column.known_rows())?, vec![Note::RowsWithoutTarget(skipped)]))
        }
    }
}
