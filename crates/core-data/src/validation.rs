//! Measuring a learner on rows that it did not learn from.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::metrics::{Metric, Quality, Scorecard};
use crate::splits::Fold;
use crate::{
    Cautions, Column, Dependence, Error, Field, Learner, Model, Note, Progress, Reply, Schema,
    Table, Target, Task, Threshold, Training,
};

type ErrorOf<L> = <<L as Learner>::Model as Model>::Error;

/// Cross-validation: each row is answered by a model that was fitted without it, under every
/// [`Scheme`] that applies to the table and the learner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct CrossValidation {
    folds: usize,
    seed: u64,
    threshold: Option<Threshold>,
    predictions: bool,
}

/// A way to divide rows into folds. Copies of a row share a fold in all but the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scheme {
    /// At random, with the classes spread evenly: for more rows like these.
    Random,
    /// Whole groups at a time: for new groups.
    Grouped,
    /// From the past to what follows: for later rows.
    Forward,
    /// By parts of the map: for new places.
    Blocked,
}

/// What cross-validation found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Validation {
    /// The findings under each scheme. The [worst](Self::worst) comes first.
    pub trials: Vec<(Scheme, Trial)>,
    /// The columns' roles, the rows left out, and any column that may leak the target.
    pub notes: Vec<Note>,
    /// The column of groups.
    pub group: Option<Field>,
    /// The column of times.
    pub time: Option<Field>,
}

/// A learner's quality on one set of folds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trial {
    /// Over all folds together.
    pub quality: Quality,
    /// The same, fold by fold, for standard errors.
    pub scorecard: Scorecard,
    /// The rows that were extrapolated or left unanswered.
    pub cautions: Cautions,
    /// If they were [asked for](CrossValidation::predictions): for each row in order, its key, its
    /// target, the answer of the fold that held it out, and that `fold`, counted from 1. A row that
    /// no fold tested has gaps.
    pub predictions: Option<Table>,
    /// How many folds there were.
    pub folds: usize,
    /// The time spent fitting.
    pub fit_seconds: f64,
    /// The time spent answering.
    pub predict_seconds: f64,
}

impl Default for CrossValidation {
    fn default() -> Self {
        Self { folds: 5, seed: 0, threshold: None, predictions: false }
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

    /// Answers a class from a probability up.
    pub fn threshold(self, threshold: Threshold) -> Self {
        Self { threshold: Some(threshold), ..self }
    }

    /// Whether each trial keeps its [predictions](Trial::predictions) (no).
    pub fn predictions(self, predictions: bool) -> Self {
        Self { predictions, ..self }
    }

    /// Validates a learner under every scheme that applies.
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
        let table = settled(table, learner)?;
        let mut notes = match learner.target() {
            Some(target) => Training::of(&table, target)?.notes,
            None => table.learnable()?.1,
        };
        let target = learner.target().map(|target| table.column(target.name)).transpose()?;
        let mut rows = target.map_or_else(|| (0..table.row_count()).collect(), Column::known_rows);
        if let Some(usable) = learner.usable_rows(&table)? {
            rows.retain(|row| usable.rows.binary_search(row).is_ok());
            notes.push(usable.note);
        }
        let labelled =
            if rows.len() == table.row_count() { table.clone() } else { table.take_rows(&rows)? };
        let target = target.map(|target| labelled.column(target.name())).transpose()?;
        let dependence = Dependence::of(&labelled, target);
        notes.extend(dependence.note());

        let classes = target.and_then(Column::as_codes);
        let dealt = |rows: &Dependence| rows.stratified_folds(self.folds, self.seed, classes);
        let has_groups =
            table.group().is_some() && (0..rows.len()).any(|row| dependence.group(row) > 0);
        let schemes = [
            (Scheme::Random, Some(dealt(&dependence.without_groups())?)),
            (Scheme::Grouped, has_groups.then(|| dealt(&dependence)).transpose()?),
            (Scheme::Forward, dependence.forward_folds(self.folds)),
            (Scheme::Blocked, learner.blocked_folds(&labelled, self.folds)?),
        ];
        let schemes: Vec<_> =
            schemes.into_iter().filter_map(|(scheme, folds)| Some((scheme, folds?))).collect();
        let (count, mut trials) = (schemes.len() as f64, Vec::new());
        for (scheme, mut folds) in schemes {
            let places =
                folds.iter_mut().flat_map(|fold| fold.train.iter_mut().chain(&mut fold.test));
            places.for_each(|place| *place = rows[*place]);
            let progress = |share| callback((trials.len() as f64 + share) / count).into_result();
            let trial = self.trial(learner, &table, &folds, &progress)?;
            trials.push((scheme, trial));
        }
        // Blocked folds ask more than most users of a map will, so they never lead.
        let rank = |(scheme, trial): &(Scheme, Trial)| (*scheme != Scheme::Blocked, trial.losses());
        trials.sort_by(|a, b| rank(b).partial_cmp(&rank(a)).unwrap_or(std::cmp::Ordering::Equal));
        let [group, time] = [table.group(), table.time()]
            .map(|column| column.map(|own| own.field().without_labels()));
        Ok(Validation { trials, notes, group, time })
    }

    /// Validates a learner on folds of the caller's own.
    pub fn on_folds<L: Learner>(
        &self,
        learner: &L,
        table: &Table,
        folds: &[Fold],
    ) -> Result<Trial, ErrorOf<L>> {
        self.trial(learner, &settled(table, learner)?, folds, &|_| Ok(()))
    }

    fn trial<L: Learner>(
        &self,
        learner: &L,
        table: &Table,
        folds: &[Fold],
        progress: Progress<'_>,
    ) -> Result<Trial, ErrorOf<L>> {
        let mut trial = Trial { folds: folds.len(), ..Trial::default() };
        let (mut qualities, mut answered) = (Vec::new(), Vec::new());
        for (done, fold) in folds.iter().enumerate() {
            let (train, test) = (table.take_rows(&fold.train)?, table.take_rows(&fold.test)?);
            let progress = |share: f64| progress((done as f64 + share) / folds.len() as f64);
            let start = Instant::now();
            let model = learner.learn(&train, &progress)?;
            trial.fit_seconds += start.elapsed().as_secs_f64();
            let mut quality = Quality::default();
            for rows in test.runs(model.target().map_or(0, |target| target.labels().len())) {
                let (rows, start) = (rows?, Instant::now());
                let mut answers = model.answers(&rows)?;
                trial.predict_seconds += start.elapsed().as_secs_f64();
                self.threshold.iter().try_for_each(|threshold| threshold.apply(&mut answers))?;
                quality.add(&rows, model.target(), &answers)?;
                trial.cautions.merge(&answers.cautions);
                if self.predictions {
                    let number = Column::numbers("fold", vec![done as f64 + 1.0; rows.row_count()]);
                    answered.push(answers.into_table()?.with(number)?);
                }
            }
            qualities.push(quality);
        }
        trial.scorecard = Scorecard::of_folds(qualities);
        trial.quality = trial.scorecard.quality();
        if self.predictions {
            let key = table.key().map(Column::name).filter(|name| table.column(name).is_ok());
            let kept = key.into_iter().chain(learner.target().map(|target| target.name));
            let answers = in_order(&answered, folds, table.row_count())?;
            trial.predictions = Some(table.kept_beside(kept, &answers)?);
        }
        Ok(trial)
    }
}

impl Validation {
    /// The findings to go by: the worst of the random, grouped and forward folds.
    pub fn worst(&self) -> &Trial {
        &self.trials[0].1
    }

    /// The findings under one scheme, if it applied.
    pub fn get(&self, scheme: Scheme) -> Option<&Trial> {
        self.trials.iter().find(|(own, _)| *own == scheme).map(|(_, trial)| trial)
    }
}

impl Trial {
    /// What trials are compared by, in order: more is worse.
    fn losses(&self) -> Vec<f64> {
        use Metric::{Accuracy, IntervalScore, LogLoss, MeanLoglik, Rmse};
        let signed = [
            (Accuracy, -1.0),
            (LogLoss, 1.0),
            (IntervalScore, 1.0),
            (Rmse, 1.0),
            (MeanLoglik, -1.0),
        ];
        let losses = signed.map(|(metric, sign)| sign * self.quality.get(metric));
        losses.map(|loss| if loss.is_nan() { 0.0 } else { loss }).into()
    }
}

/// Decides once, for all folds, each column's role and what the classes are.
fn settled(table: &Table, learner: &impl Learner) -> Result<Table, Error> {
    let table = table.include(learner.named_columns())?;
    let Some(Target { name, task }) = learner.target() else { return Ok(table.screened()) };
    let target = table.column(name)?;
    let target = match task {
        Task::Classify => target.to_categories(),
        Task::Regress => table.column_as(&target.field().as_numbers())?,
    };
    Ok(table.with(target.clone())?.screened_for(Some(target.name())))
}

/// The folds' answers, in the order of so many rows.
fn in_order(answered: &[Table], folds: &[Fold], rows: usize) -> Result<Table, Error> {
    // A stream model knows only the classes that its own rows had.
    let mut columns: Vec<&Column> = Vec::new();
    for column in answered.iter().flat_map(Table::columns) {
        columns.extend(columns.iter().all(|own| own.name() != column.name()).then_some(column));
    }
    let blank = |column: &&Column| Column::missing(column.field().clone(), 1).marked_as(column);
    let schema = Schema::new(columns.iter().map(|column| column.field().clone()))?;
    let mut parts = vec![Table::new(columns.iter().map(blank))?];
    for part in answered {
        parts.push(schema.align_with_optional(part, |_| true)?);
    }
    let mut places = vec![0; rows];
    folds.iter().flat_map(|fold| &fold.test).zip(1..).for_each(|(&row, place)| places[row] = place);
    Table::concat(&parts)?.take_rows(&places)
}
