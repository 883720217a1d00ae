//! How good a model's answers are, tallied chunk by chunk or fold by fold.

use anyhow::{Result, ensure};
use core_data::metrics::{Confusion, Intervals, Ranking, Residuals};
use core_data::{Field, MISSING, Note, Table};

use crate::answers::{Answers, Classes};
use crate::summary::Summary;
use crate::terminal;

#[derive(Default)]
pub(crate) struct Quality {
    rows: usize,
    without_target: usize,
    confusion: Option<Confusion>,
    /// Rows of a class that the model does not know.
    unknown_classes: usize,
    ranking: Ranking,
    residuals: Option<Residuals>,
    intervals: Option<Intervals>,
    coverage_asked: Option<f64>,
    log_likelihood: Option<f64>,
}

impl Quality {
    /// Compares the answers for a table with its target column.
    pub(crate) fn add(
        &mut self,
        table: &Table,
        target: Option<&Field>,
        answers: &Answers,
    ) -> Result<()> {
        let actual = target.map(|target| table.column_as(target)).transpose()?;
        let has_target =
            |row: &usize| actual.as_ref().is_none_or(|actual| !actual.encoded(*row).is_nan());
        let rows: Vec<usize> = (0..table.row_count()).filter(has_target).collect();
        self.rows += rows.len();
        self.without_target += table.row_count() - rows.len();
        if let Some(densities) = &answers.log_densities {
            *self.log_likelihood.get_or_insert(0.0) +=
                rows.iter().map(|&row| densities[row]).sum::<f64>();
        }
        let Some(actual) = &actual else { return Ok(()) };
        if let (Some(classes), Some(codes)) = (&answers.classes, actual.as_codes()) {
            table.check_classes(actual)?;
            rows.iter().for_each(|&row| self.add_class(classes, row, codes[row]));
        }
        let Some(actual) = actual.as_numbers() else { return Ok(()) };
        if let Some(numbers) = &answers.numbers {
            let residuals = self.residuals.get_or_insert_default();
            rows.iter().for_each(|&row| residuals.add(actual[row], numbers[row]));
        }
        if let Some(given) = &answers.intervals {
            let intervals = self.intervals.get_or_insert_default();
            rows.iter()
                .for_each(|&row| intervals.add(actual[row], given.lower[row], given.upper[row]));
            self.coverage_asked = given.coverage;
        }
        Ok(())
    }

    fn add_class(&mut self, classes: &Classes, row: usize, actual: u32) {
        let known = classes.labels.len() as u32;
        let answered = Some(classes.answered[row]).filter(|&class| class != MISSING);
        // Each chunk codes unknown classes in its own way, so they are counted as one.
        self.confusion.get_or_insert_default().add(actual.min(known), answered);
        self.unknown_classes += usize::from(actual >= known);
        if let ([_, second], Some(_), ..2) = (&classes.probabilities[..], answered, actual) {
            self.ranking.add(actual == 1, second[row]);
        }
    }

    pub(crate) fn confusion(&self) -> Option<&Confusion> {
        self.confusion.as_ref()
    }

    /// The metrics that apply. Notes on the rows are shown.
    pub(crate) fn summary(&self) -> Result<Summary> {
        ensure!(
            self.rows > 0,
            "no row has a target, so there is nothing to compare the answers with"
        );
        terminal::notes(
            (self.without_target > 0).then_some(Note::RowsWithoutTarget(self.without_target)),
        );
        if self.unknown_classes > 0 {
            let rows = core_data::text::count(self.unknown_classes, "row");
            terminal::note(format_args!(
                "counted as wrong: {rows} of a class that the model has not seen"
            ));
        }
        let mut summary = Summary::default().figure("rows", "rows", self.rows);
        if let Some(confusion) = &self.confusion {
            summary = summary
                .figure("accuracy", "accuracy", confusion.accuracy())
                .figure("majority", "share of the commonest class", confusion.majority_share())
                .figure("kappa", "kappa", confusion.kappa());
        }
        if let Some(auc) = self.ranking.auc() {
            summary = summary.figure("auc", "area under the ROC curve", auc);
        }
        if let Some(residuals) = &self.residuals {
            summary = summary.figure("rmse", "root mean squared error", residuals.rmse()).figure(
                "mae",
                "mean absolute error",
                residuals.mae(),
            );
        }
        if let Some(intervals) = &self.intervals {
            summary = summary.figure("coverage", "coverage", intervals.coverage()).figure(
                "mean_width",
                "mean width",
                intervals.mean_width(),
            );
            if let Some(asked) = self.coverage_asked {
                summary = summary.figure("coverage_asked", "coverage asked", asked).figure(
                    "interval_score",
                    "interval score",
                    intervals.interval_score(asked),
                );
            }
        }
        if let Some(total) = self.log_likelihood {
            summary =
                summary.figure("mean_loglik", "mean log-likelihood", total / self.rows as f64);
        }
        Ok(summary)
    }
}
