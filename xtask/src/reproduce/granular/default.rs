//! The default model's intervals on the committed tables, beside the paper's model calibrated.

use anyhow::Result;
use granular_ifcm::metrics::{Intervals, Residuals};
use granular_ifcm::{Granular, Ifcm, Interval, Learner, Model, Table, splits};
use rayon::prelude::*;

use super::TABLES;
use super::protocol::actual;
use crate::paths;
use crate::reproduce::{Cell, Findings};

pub(crate) const COVERAGE: f64 = 0.9;

/// Answers, each beside the actual value.
#[derive(Default)]
pub(crate) struct Answered(Vec<(Interval, f64)>);

impl Answered {
    pub(crate) fn add(&mut self, answers: Vec<Interval>, test: &Table, target: &str) -> Result<()> {
        self.0.extend(answers.into_iter().zip(actual(test, target)?.iter().copied()));
        Ok(())
    }

    pub(crate) fn intervals(&self) -> Intervals {
        tally(&self.0)
    }

    pub(crate) fn rmse(&self) -> f64 {
        let mut residuals = Residuals::default();
        self.0.iter().for_each(|(answer, actual)| residuals.add(*actual, answer.prediction));
        residuals.rmse()
    }

    /// The least coverage in any fifth of the rows, taken in order of prediction.
    fn worst_fifth(mut self) -> f64 {
        self.0.sort_by(|a, b| a.0.prediction.total_cmp(&b.0.prediction));
        let fifths = self.0.chunks(self.0.len().div_ceil(5));
        fifths.map(|fifth| tally(fifth).coverage()).fold(1.0, f64::min)
    }
}

fn tally(rows: &[(Interval, f64)]) -> Intervals {
    let mut intervals = Intervals::default();
    rows.iter().for_each(|(answer, actual)| intervals.add(*actual, answer.lower, answer.upper));
    intervals
}

/// The training and test rows of five folds, each of which tests every fifth row.
pub(crate) fn folds(table: &Table) -> Result<Vec<(Table, Table)>> {
    let folds = splits::interleaved_folds(table.row_count(), 5)?.into_iter();
    folds.map(|fold| Ok((table.take_rows(&fold.train)?, table.take_rows(&fold.test)?))).collect()
}

pub(super) fn add_to(findings: &mut Findings) -> Result<()> {
    findings.note(
        "The default model, and case 2 with calibration (I = 3, C = 6), are scored on all columns in \
         five folds, each of which tests every fifth row. The interval score is the width plus 20 \
         times any miss; lower is better. The worst fifth is the least coverage among five equal \
         groups of rows, in order of prediction. The default's settings were chosen on these tables.",
    );
    let results = findings.table(
        "Calibrated intervals at a coverage of 0.9",
        ["Table and model", "Coverage", "Worst fifth", "Interval score", "Mean width", "RMSE"],
    );
    for [name, file, target] in TABLES {
        let folds = folds(&Table::read(paths::data(file))?)?;
        let default = Granular::new(target).coverage(COVERAGE);
        results.row(format!("{name}, default"), cells(&default, &folds, target)?);
        let paper = Ifcm::new(target).coverage(COVERAGE);
        results.row(format!("{name}, case 2"), cells(&paper, &folds, target)?);
    }
    Ok(())
}

fn cells(
    learner: &(impl Learner<Model: Model<Answer = Interval>> + Sync),
    folds: &[(Table, Table)],
    target: &str,
) -> Result<[Cell; 5]> {
    let answers = folds.par_iter().map(|(train, test)| learner.fit(train)?.predict(test));
    let mut all = Answered::default();
    for (answers, (_, test)) in answers.collect::<Vec<_>>().into_iter().zip(folds) {
        all.add(answers?, test, target)?;
    }
    let (intervals, rmse) = (all.intervals(), all.rmse());
    Ok([
        Cell::number(intervals.coverage(), 3),
        Cell::number(all.worst_fifth(), 3),
        Cell::number(intervals.interval_score(COVERAGE), 2),
        Cell::number(intervals.mean_width(), 2),
        Cell::number(rmse, 2),
    ])
}
