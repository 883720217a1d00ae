//! Timing a model through its library.

use std::hint::black_box;
use std::path::Path;

use anyhow::Result;
use core_data::{Learner, Model, Stored, Table, Update};

use super::Cost;
use crate::timing::best_of;

const SINGLE_ROWS: usize = 500;

#[derive(Default)]
struct Stopwatch(Vec<Cost>);

impl Stopwatch {
    /// Times work that covers `items` rows, and records the time for each. Quick work is repeated.
    fn time<T>(&mut self, feature: &str, items: usize, mut work: impl FnMut() -> T) -> T {
        let (result, mut seconds) = best_of(1, &mut work);
        if seconds < 0.5 {
            seconds = seconds.min(best_of(2, work).1);
        }
        self.0.push(Cost {
            feature: feature.into(),
            seconds: seconds / items as f64,
            peak_bytes: None,
        });
        result
    }

    fn time_all<L: Learner>(&mut self, learner: &L, file: &Path) -> Result<(L::Model, Table)> {
        let table = self.time("read", 1, || Table::read(file))?;
        let model = self.time("fit", 1, || learner.fit(&table))?;
        self.time("predict", 1, || model.predict(&table))?;
        let mut rows = vec![model.schema().row(); SINGLE_ROWS];
        rows.iter_mut().enumerate().try_for_each(|(index, row)| row.fill(&table, index))?;
        self.time("predict one row", SINGLE_ROWS, || {
            rows.iter().try_for_each(|row| black_box(model.predict_one(row)).map(drop))
        })?;
        self.time("explain one row", SINGLE_ROWS, || {
            rows.iter().try_for_each(|row| black_box(model.explain_one(row)).map(drop))
        })?;
        let path = file.with_extension("model");
        self.time("save", 1, || model.save(&path))?;
        self.time("load", 1, || L::Model::load(&path))?;
        Ok((model, table))
    }
}

/// The costs of a model that does not go on learning.
pub(super) fn fixed(learner: &impl Learner, file: &Path) -> Result<Vec<Cost>> {
    let mut stopwatch = Stopwatch::default();
    stopwatch.time_all(learner, file)?;
    Ok(stopwatch.0)
}

/// The same, and the cost of learning as many rows again.
pub(super) fn updating(learner: &impl Learner<Model: Update>, file: &Path) -> Result<Vec<Cost>> {
    let mut stopwatch = Stopwatch::default();
    let (model, table) = stopwatch.time_all(learner, file)?;
    // A case base would pass over the very table that it was fitted on.
    let more = table.slice(1..table.row_count())?;
    stopwatch.time("update", 1, || model.clone().update(&more))?;
    Ok(stopwatch.0)
}
