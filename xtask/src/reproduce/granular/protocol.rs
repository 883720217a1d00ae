//! The paper's protocol: every model at every size, on random halves of a table.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use core_data::internal::numeric::{argmax, exp};
use core_data::scaling::Summary;
use granular_ifcm::{Ifcm, Kind, Learner, Model, Partition, Table, Trial, splits};
use rayon::prelude::*;

use crate::paths;

pub(super) const SEEDS: u64 = 10;
pub(super) const SIZES: RangeInclusive<usize> = 2..=10;
pub(super) const GM: usize = 0;
pub(super) const CASE_1: usize = 1;
pub(super) const CASE_2: usize = 2;
pub(super) const CASE_3: usize = 3;

/// Everything tried on one random split.
pub(super) struct Split {
    pub(super) train: Table,
    pub(super) test: Table,
    /// By model.
    pub(super) searches: Vec<Vec<Trial>>,
    /// The training and test index of least squares with the best constant width.
    pub(super) control: [f64; 2],
}

impl Split {
    /// A model's trial with the best test index, which is how the paper seems to choose.
    pub(super) fn best(&self, model: usize) -> Trial {
        self.best_by(model, |trial| trial.test.index())
    }

    pub(super) fn best_by(&self, model: usize, merit: fn(&Trial) -> f64) -> Trial {
        let trials = &self.searches[model];
        trials[argmax(&trials.iter().map(merit).collect::<Vec<_>>())]
    }

    pub(super) fn at(&self, model: usize, granules: usize, clusters: usize) -> Trial {
        let (first, count) = (SIZES.start(), SIZES.count());
        self.searches[model][(granules - first) * count + clusters - first]
    }
}

pub(super) fn run(file: &str, target: &str) -> Result<Vec<Split>> {
    let table = Table::read(paths::data(file))?;
    let numbers = table.columns().iter().filter(|column| column.field().kind() == Kind::Number);
    let table = table.select(numbers.map(|column| column.name()))?;
    let split = |seed: u64| {
        let fold = splits::holdout(table.row_count(), table.row_count() / 2, seed);
        let (train, test) = (table.take_rows(&fold.train)?, table.take_rows(&fold.test)?);
        let cases = [Partition::EqualWidths, Partition::EqualCounts, Partition::OVERLAPPING];
        let learners = cases.map(|partition| Ifcm::new(target).partition(partition));
        let learners = [Ifcm::baseline(target)].into_iter().chain(learners);
        let searches = learners.map(|one| one.seed(seed).search(&train, &test, SIZES, SIZES));
        let (searches, control) =
            (searches.collect::<Result<_, _>>()?, control(&train, &test, target)?);
        Ok(Split { train, test, searches, control })
    };
    (0..SEEDS).into_par_iter().map(split).collect()
}

pub(super) fn actual<'a>(table: &'a Table, target: &str) -> Result<&'a [f64]> {
    table.column(target)?.as_numbers().with_context(|| format!("`{target}` does not hold numbers"))
}

fn control(train: &Table, test: &Table, target: &str) -> Result<[f64; 2]> {
    // One rule adds the same everywhere and the bias takes it away, which leaves least squares.
    let line = Ifcm::new(target).granules(1).clusters(1).fit(train)?;
    let errors = |table: &Table| -> Result<Vec<f64>> {
        let rows = line.predict(table)?.into_iter().zip(actual(table, target)?);
        let mut errors: Vec<f64> =
            rows.map(|(one, value)| (one.prediction - value).abs()).collect();
        errors.sort_by(f64::total_cmp);
        Ok(errors)
    };
    let range = Summary::of(actual(train, target)?).range_scale().spread;
    let index = |errors: &[f64], reach: f64| {
        let covered = errors.partition_point(|&error| error <= reach);
        covered as f64 / errors.len() as f64 * exp(-2.0 * reach / range)
    };
    let (train, test) = (errors(train)?, errors(test)?);
    let reach = train[argmax(&train.iter().map(|&reach| index(&train, reach)).collect::<Vec<_>>())];
    Ok([index(&train, reach), index(&test, reach)])
}
