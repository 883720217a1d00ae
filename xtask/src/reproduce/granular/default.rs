//! The default model's intervals on the committed tables, beside the paper's model calibrated.

use anyhow::Result;
use granular_ifcm::metrics::{Metric, Quality};
use granular_ifcm::{Granular, Ifcm, Interval, Learner, Model, Table, splits};
use rayon::prelude::*;

use super::TABLES;
use super::protocol::actual;
use crate::paths;
use crate::reproduce::{Cell, Findings};

pub(crate) const COVERAGE: f64 = 0.9;

/// The least coverage in any fifth of the rows, taken in order of prediction. Each answer stands
/// beside the actual value.
fn worst_fifth(mut rows: Vec<(Interval, f64)>) -> f64 {
    rows.sort_by(|a, b| a.0.prediction.total_cmp(&b.0.prediction));
    let coverage = |fifth: &[(Interval, f64)]| {
        let covered = fifth.iter().filter(|(answer, actual)| answer.contains(*actual));
        covered.count() as f64 / fifth.len() as f64
    };
    rows.chunks(rows.len().div_ceil(5)).map(coverage).fold(1.0, f64::min)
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
         groups of rows, in order of prediction.",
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
    let models: Vec<_> = folds.par_iter().map(|(train, _)| learner.fit(train)).collect();
    let (mut quality, mut rows) = (Quality::default(), Vec::new());
    for (model, (_, test)) in models.into_iter().zip(folds) {
        let model = model?;
        quality.merge(&Quality::of(&model, test)?);
        rows.extend(model.predict(test)?.into_iter().zip(actual(test, target)?.iter().copied()));
    }
    Ok([
        Cell::number(quality.get(Metric::Coverage), 3),
        Cell::number(worst_fifth(rows), 3),
        Cell::number(quality.get(Metric::IntervalScore), 2),
        Cell::number(quality.get(Metric::MeanWidth), 2),
        Cell::number(quality.get(Metric::Rmse), 2),
    ])
}
