//! Timing a model through its library.

use std::hint::black_box;
use std::path::Path;

use anyhow::Result;
use bn_em_hs::BayesNet;
use core_data::{Learner, Model, Row, Stored, Table, Update};

use super::{Cost, Interface};
use crate::timing::settled;

const SINGLE_ROWS: usize = 200;

struct Stopwatch<'a> {
    folder: &'a Path,
    costs: Vec<Cost>,
}

impl<'a> Stopwatch<'a> {
    fn new(folder: &'a Path) -> Self {
        Self { folder, costs: Vec::new() }
    }

    fn table(&self, name: &str) -> Result<Table> {
        Ok(Table::read(self.folder.join(name))?)
    }

    /// Times work that covers `items` rows, and records the time for each.
    fn time<T>(&mut self, feature: &str, items: usize, work: impl FnMut() -> T) -> T {
        let (result, seconds) = settled(work);
        self.costs.push(Cost::new(feature, Interface::Rust, seconds / items as f64));
        result
    }

    fn time_all<L: Learner>(&mut self, learner: &L) -> Result<L::Model> {
        let (train, new) = (self.table("train.csv")?, self.table("new.csv")?);
        let model = self.time("fit", 1, || learner.fit(&train))?;
        self.time("predict", 1, || model.answers(&new))?;
        let mut rows: Vec<Row> = vec![model.schema().row(); SINGLE_ROWS];
        rows.iter_mut().enumerate().try_for_each(|(index, row)| row.fill(&new, index))?;
        self.time("predict one row", SINGLE_ROWS, || {
            rows.iter().try_for_each(|row| black_box(model.predict_one(row)).map(drop))
        })?;
        self.time("explain one row", SINGLE_ROWS, || {
            rows.iter().try_for_each(|row| black_box(model.explain_one(row)).map(drop))
        })?;
        let path = self.folder.join("library.model");
        self.time("save", 1, || model.save(&path))?;
        self.time("load", 1, || L::Model::load(&path))?;
        Ok(model)
    }

    fn time_update(&mut self, model: &impl Update) -> Result<()> {
        let new = self.table("new.csv")?;
        self.time("update", 1, || model.clone().update(&new))?;
        Ok(())
    }
}

/// The costs of a model that does not go on learning.
pub(super) fn fixed(learner: &impl Learner, folder: &Path) -> Result<Vec<Cost>> {
    let mut stopwatch = Stopwatch::new(folder);
    stopwatch.time_all(learner)?;
    Ok(stopwatch.costs)
}

/// The same, and the cost of learning the new rows.
pub(super) fn updating(learner: &impl Learner<Model: Update>, folder: &Path) -> Result<Vec<Cost>> {
    let mut stopwatch = Stopwatch::new(folder);
    let model = stopwatch.time_all(learner)?;
    stopwatch.time_update(&model)?;
    Ok(stopwatch.costs)
}

/// The same, and the costs of inference.
pub(super) fn network(folder: &Path) -> Result<Vec<Cost>> {
    let mut stopwatch = Stopwatch::new(folder);
    let model = stopwatch.time_all(&BayesNet::new())?;
    stopwatch.time_update(&model)?;
    let (few, gaps) = (stopwatch.table("few.csv")?, stopwatch.table("gaps.csv")?);
    let mut evidence = model.schema().row();
    evidence.set(model.schema().column("n0")?, 0.5)?;
    evidence.set(model.schema().column("value")?, 1.0)?;
    stopwatch.time("query", 1, || model.query("n1", &evidence))?;
    stopwatch.time("sample", 1, || model.sample(10_000, 0))?;
    stopwatch.time("impute", 1, || model.impute(&gaps))?;
    stopwatch.time("predict a column", 1, || model.predict_column(&few, "value", 0.9))?;
    Ok(stopwatch.costs)
}
