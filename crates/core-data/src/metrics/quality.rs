//! All the tallies that apply to a model's answers.

use std::iter::Sum;

use serde::{Deserialize, Serialize};

use super::numbers::Spread;
use super::probabilities::ProbabilityScores;
use super::{ClassFigures, Confusion, Figure, Intervals, Metric, Residuals, Tie};
use crate::text::count;
use crate::{Answers, Classes, Column, Error, Field, Labels, MISSING, Model, Note, Table, limits};

/// How good a model's answers are, tallied table by table. Classes are matched by name, so the
/// tables and the models may code them differently.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Quality {
    rows: usize,
    without_target: usize,
    /// Rows of a class that the model does not know.
    unknown_classes: usize,
    classes: Labels,
    confusion: Confusion,
    probabilities: ProbabilityScores,
    residuals: Residuals,
    spread: Spread,
    intervals: Intervals,
    coverage_asked: Option<f64>,
    log_likelihood: Option<f64>,
}

impl Quality {
    /// Answers the rows of a table, and compares the answers with its target column.
    pub fn of<M: Model>(model: &M, table: &Table) -> Result<Self, M::Error> {
        let mut quality = Self::default();
        quality.add(table, model.target(), &model.answers(table)?)?;
        Ok(quality)
    }

    /// Compares a model's `answers` for a table with the table's column for its `target`.
    pub fn add(
        &mut self,
        table: &Table,
        target: Option<&Field>,
        answers: &Answers,
    ) -> Result<(), Error> {
        let actual = Self::actual(table, target, answers)?;
        self.add_rows(0..table.row_count(), actual.as_ref(), answers);
        Ok(())
    }

    /// The table's target, checked against the answers.
    pub(super) fn actual(
        table: &Table,
        target: Option<&Field>,
        answers: &Answers,
    ) -> Result<Option<Column>, Error> {
        let (rows, holds) = (table.row_count(), answers.are_for(table.row_count()));
        Error::check_parameter(
            holds,
            "answers",
            "for other rows",
            format_args!("for these {rows}"),
        )?;
        let actual = target.map(|target| table.column_as(target)).transpose()?;
        actual.iter().try_for_each(|actual| table.check_classes(actual))?;
        Ok(actual)
    }

    pub(super) fn add_rows(
        &mut self,
        rows: impl Iterator<Item = usize>,
        actual: Option<&Column>,
        answers: &Answers,
    ) {
        let has_target = |&row: &usize| actual.is_none_or(|actual| !actual.encoded(row).is_nan());
        let (mut rows, skipped): (Vec<usize>, Vec<usize>) = rows.partition(has_target);
        self.without_target += skipped.len();
        if let Some((classes, actual)) = answers.classes.as_ref().zip(actual) {
            return self.add_classes(&rows, actual, classes);
        }
        // No class is a wrong one, but no number has no error to count.
        for all in answers.numbers.iter().chain(&answers.log_densities) {
            rows.retain(|&row| !all[row].is_nan());
        }
        self.rows += rows.len();
        if let Some(logs) = &answers.log_densities {
            let total: f64 = rows.iter().map(|&row| logs[row]).sum();
            *self.log_likelihood.get_or_insert(0.0) += total;
        }
        let Some(actual) = actual.and_then(Column::as_numbers) else { return };
        if let Some(numbers) = &answers.numbers {
            rows.iter().for_each(|&row| self.residuals.add(actual[row], numbers[row]));
            self.spread.add(&rows.iter().map(|&row| actual[row]).collect::<Vec<_>>());
        }
        if let Some(bounds) = &answers.bounds {
            for &row in &rows {
                self.intervals.add(actual[row], bounds.lower[row], bounds.upper[row]);
            }
            self.coverage_asked = bounds.coverage.or(self.coverage_asked);
        }
    }

    /// `actual` has the model's codes, and further ones for classes that the model lacks.
    fn add_classes(&mut self, rows: &[usize], actual: &Column, answers: &Classes) {
        let Some(codes) = actual.as_codes() else { return };
        let own: Vec<u32> = answers.labels.iter().map(|label| self.code(label)).collect();
        let mut probabilities = vec![0.0; self.classes.len()];
        for &row in rows {
            let class = own.get(codes[row] as usize).copied().unwrap_or_else(|| {
                self.unknown_classes += 1;
                self.code(&actual.labels()[codes[row] as usize])
            });
            for (&class, &probability) in own.iter().zip(answers.probabilities.row(row)) {
                probabilities[class as usize] = probability;
            }
            let answered = Some(answers.codes[row]).filter(|&code| code != MISSING);
            self.add_class(class, answered.map(|code| own[code as usize]), &probabilities);
        }
    }

    #[inline]
    pub(super) fn add_class(&mut self, actual: u32, answered: Option<u32>, probabilities: &[f64]) {
        self.rows += 1;
        self.confusion.add(actual, answered);
        if answered.is_some() {
            self.probabilities.add(actual as usize, probabilities);
        }
    }

    pub(super) fn name_classes(&mut self, classes: &Labels) {
        self.classes = classes.clone();
    }

    /// A class's code here. To bound the memory, classes far past any model's limit are one.
    fn code(&mut self, label: &str) -> u32 {
        let has_room = self.classes.len() < 2 * limits::CLASSES;
        let known = self.classes.find_exact(label);
        known.unwrap_or_else(|| self.classes.intern(if has_room { label } else { "?" }))
    }

    /// Counts the rows of another tally.
    pub fn merge(&mut self, other: &Self) {
        let own: Vec<u32> = other.classes.iter().map(|label| self.code(label)).collect();
        let recode = |class: u32| own.get(class as usize).copied().unwrap_or(class);
        self.rows += other.rows;
        self.without_target += other.without_target;
        self.unknown_classes += other.unknown_classes;
        self.confusion.merge_recoded(&other.confusion, recode);
        self.probabilities.merge_recoded(&other.probabilities, recode);
        self.residuals.merge(&other.residuals);
        self.spread.merge(&other.spread);
        self.intervals.merge(&other.intervals);
        self.coverage_asked = self.coverage_asked.or(other.coverage_asked);
        let totals = [self.log_likelihood, other.log_likelihood];
        self.log_likelihood = totals.into_iter().flatten().reduce(|own, more| own + more);
    }

    /// The rows that were scored.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The classes, in the order of the codes in [`confusion`](Self::confusion).
    pub fn classes(&self) -> &Labels {
        &self.classes
    }

    /// How often each class was answered for each true class.
    pub fn confusion(&self) -> &Confusion {
        &self.confusion
    }

    /// The rows by the probability that they got for one class, in rising order. ROC,
    /// precision-recall and calibration curves follow from it.
    pub fn ties(&self, class: u32) -> Vec<Tie> {
        self.probabilities.ties(class as usize)
    }

    /// The share of rows that the intervals were meant to cover.
    pub fn coverage_asked(&self) -> Option<f64> {
        self.coverage_asked
    }

    /// One measure: NaN if it does not apply to the answers.
    pub fn get(&self, metric: Metric) -> f64 {
        let figure = self.figures().into_iter().find(|figure| figure.metric == metric);
        figure.map_or(f64::NAN, |figure| figure.value)
    }

    /// Every measure that applies, the most telling first.
    pub fn figures(&self) -> Vec<Figure> {
        let Self { confusion, probabilities, residuals, spread, intervals, .. } = self;
        let mut figures = Vec::new();
        let mut add = |metric, value, baseline| {
            figures.push(Figure { metric, value, baseline, standard_error: None })
        };
        if confusion.rows() > 0 {
            let shares: Vec<f64> = confusion.shares().collect();
            let entropy = shares.iter().map(|share| share * libm::log(1.0 / share)).sum();
            let impurity = 1.0 - shares.iter().map(|share| share * share).sum::<f64>();
            let brier = |sum: f64| if self.classes.len() == 2 { sum / 2.0 } else { sum };
            add(Metric::Accuracy, confusion.accuracy(), Some(confusion.majority_share()));
            let chance = 1.0 / shares.len() as f64;
            add(Metric::BalancedAccuracy, confusion.balanced_accuracy(), Some(chance));
            probabilities.auc().into_iter().for_each(|auc| add(Metric::Auc, auc, Some(0.5)));
            add(Metric::LogLoss, probabilities.log_loss(), Some(entropy));
            add(Metric::Brier, brier(probabilities.mean_squared_error()), Some(brier(impurity)));
            add(Metric::Kappa, confusion.kappa(), Some(0.0));
        }
        if residuals.rows() > 0 {
            let ratio = residuals.rmse() / spread.rmse();
            add(Metric::Rmse, residuals.rmse(), Some(spread.rmse()));
            add(Metric::Mae, residuals.mae(), Some(spread.mae()));
            add(Metric::R2, 1.0 - ratio * ratio, Some(0.0));
            add(Metric::Bias, residuals.bias(), Some(0.0));
        }
        if intervals.rows() > 0 {
            add(Metric::Coverage, intervals.coverage(), None);
            add(Metric::MeanWidth, intervals.mean_width(), None);
            if let Some(asked) = self.coverage_asked {
                add(Metric::IntervalScore, intervals.interval_score(asked), None);
            }
        }
        if let Some(total) = self.log_likelihood {
            add(Metric::MeanLoglik, total / self.rows as f64, None);
        }
        figures
    }

    /// Each class's precision and recall.
    pub fn by_class(&self) -> Vec<ClassFigures> {
        let figures = |(class, code): (&crate::Label, u32)| ClassFigures {
            class: class.clone(),
            rows: self.confusion.rows_of(code),
            precision: self.confusion.precision(code),
            recall: self.confusion.recall(code),
        };
        self.classes.iter().zip(0..).map(figures).collect()
    }

    /// What was done with rows that could not be scored in the usual way.
    pub fn notes(&self) -> Vec<Note> {
        let unknown = count(self.unknown_classes, "row");
        let unknown = format!("counted as wrong: {unknown} of a class that the model has not seen");
        let notes = [
            (self.without_target, Note::RowsWithoutTarget(self.without_target)),
            (self.unknown_classes, Note::remark(unknown)),
        ];
        notes.into_iter().filter(|(rows, _)| *rows > 0).map(|(_, note)| note).collect()
    }
}

impl<'a> Sum<&'a Self> for Quality {
    fn sum<I: Iterator<Item = &'a Self>>(parts: I) -> Self {
        let mut all = Self::default();
        parts.for_each(|part| all.merge(part));
        all
    }
}
