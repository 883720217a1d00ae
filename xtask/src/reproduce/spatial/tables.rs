//! The paper's trees and ours on real tables, under random and blocked folds.

use anyhow::Result;
use rayon::prelude::*;
use spatial_dt::metrics::{Metric, Quality};
use spatial_dt::splits::{Fold, interleaved_folds};
use spatial_dt::{
    Coordinates, CrossValidation, Id3, Learner, Mode, Spatial, Table, Task, blocked_folds,
};

use super::TREES;
use crate::dataset::Dataset;
use crate::reproduce::{Cell, Findings};

pub(crate) const TABLES: [&str; 2] =
    ["spatial/ames_zoning.csv:zoning,lon,lat", "spatial/lucas_houses.csv.gz:price_band,x,y"];
pub(crate) const NUMBER_TABLE: &str = "spatial/ames_zoning.csv:sale_price,lon,lat";
const FOLDS: usize = 5;
/// The Euclidean criterion is quadratic, so the paper's trees learn from this many rows.
const PAPER_ROWS: usize = 2000;
/// The forest is the slowest of our models, and this keeps the run short.
const FOREST_ROWS: usize = 4000;

/// A located table and its folds.
pub(crate) struct Survey {
    pub(crate) table: Table,
    target: String,
    pub(crate) coordinates: Coordinates,
    /// Random, then blocked.
    pub(crate) folds: [Vec<Fold>; 2],
}

impl Survey {
    /// An eastward column called `lon` or `longitude` holds degrees.
    pub(crate) fn read(dataset: &Dataset) -> Result<Self> {
        let ([target, x, y], table) =
            (dataset.columns(["TARGET", "X", "Y"])?, Table::read(&dataset.path)?);
        let declare = if matches!(x, "lon" | "longitude") {
            Coordinates::degrees
        } else {
            Coordinates::planar
        };
        let coordinates = declare(x, y);
        let folds = [
            interleaved_folds(table.row_count(), FOLDS)?,
            blocked_folds(&table, &coordinates, FOLDS)?,
        ];
        Ok(Self { table, target: target.into(), coordinates, folds })
    }

    pub(crate) fn task(&self) -> Result<Task> {
        Ok(Task::of(self.table.column(&self.target)?))
    }

    /// The rows that the first random fold learns from, and those that it tests.
    pub(crate) fn first_split(&self) -> Result<[Table; 2]> {
        let first = &self.folds[0][0];
        Ok([self.table.take_rows(&first.train)?, self.table.take_rows(&first.test)?])
    }

    pub(crate) fn regressor(&self) -> Spatial<f64> {
        Spatial::regressor(&self.target, self.coordinates.clone())
    }

    /// The default model, and its other modes.
    pub(crate) fn learners(&self) -> [(&'static str, Spatial); 4] {
        let default = Spatial::new(&self.target, self.coordinates.clone());
        let rules = default.clone().mode(Mode::Rules);
        [
            ("default", default.clone()),
            ("rules", rules.clone()),
            ("axis rules", rules.axis_tests(true)),
            ("forest", default.mode(Mode::Forest)),
        ]
    }

    /// The accuracy over all folds together, learning from at most `most_rows` of each.
    pub(crate) fn accuracy(
        &self,
        learner: &(impl Learner + Sync),
        folds: &[Fold],
        most_rows: usize,
    ) -> Result<f64> {
        let trial = |Fold { train, test }: &Fold| {
            let fold =
                Fold { train: train[..most_rows.min(train.len())].into(), test: test.clone() };
            Ok(CrossValidation::new().on_folds(learner, &self.table, &[fold])?.quality)
        };
        let qualities = folds.par_iter().map(trial).collect::<Result<Vec<_>>>()?;
        Ok(qualities.iter().sum::<Quality>().get(Metric::Accuracy))
    }
}

pub(super) fn report(findings: &mut Findings) -> Result<()> {
    findings.note(
        "On the real tables, accuracy is pooled over five folds. Random folds deal the shuffled rows \
         in turn; blocked folds hold out cells of an 8 by 8 grid. The paper's trees learn from the \
         first 2,000 training rows. The default model and its modes are ours, and learn from all, \
         but for the forest, which takes the first 4,000; \
         axis rules test one column at a time.",
    );
    let datasets = Dataset::or_committed(&[], &TABLES);
    let (mut header, mut rows) = (vec!["Model".to_owned()], Vec::<(&str, Vec<Cell>)>::new());
    for dataset in &datasets {
        let survey = Survey::read(dataset)?;
        for (kind, folds) in ["random", "blocked"].into_iter().zip(&survey.folds) {
            header.push(format!("{}, {kind}", dataset.name()));
            let tree = Id3::new(&survey.target, survey.coordinates.clone());
            let papers = TREES.map(|(name, criterion)| {
                (name, survey.accuracy(&tree.clone().criterion(criterion), folds, PAPER_ROWS))
            });
            let most_rows = |name| if name == "forest" { FOREST_ROWS } else { usize::MAX };
            let ours = survey.learners().into_iter();
            let ours = ours
                .map(|(name, learner)| (name, survey.accuracy(&learner, folds, most_rows(name))));
            for (at, (name, accuracy)) in papers.into_iter().chain(ours).enumerate() {
                rows.extend((at == rows.len()).then_some((name, Vec::new())));
                rows[at].1.push(Cell::number(100.0 * accuracy?, 1));
            }
        }
    }
    let table = findings.table("Accuracy on real tables (%)", header);
    for (name, cells) in rows {
        table.row(name, cells);
    }
    Ok(())
}

pub(super) fn report_number(findings: &mut Findings) -> Result<()> {
    findings.note(
        "The model of a number is ours too. It predicts the houses' sale prices in Ames, in dollars, \
         on the same folds, with intervals that are meant to cover 90% of them.",
    );
    let survey = Survey::read(&Dataset::or_committed(&[], &[NUMBER_TABLE])[0])?;
    let table =
        findings.table("Sale prices", ["Model and folds", "RMSE", "Coverage (%)", "Mean width"]);
    for (name, mode) in [("default", Mode::Corrected), ("rules", Mode::Rules)] {
        for (kind, folds) in ["random", "blocked"].into_iter().zip(&survey.folds) {
            let trial = CrossValidation::new().on_folds(
                &survey.regressor().mode(mode),
                &survey.table,
                folds,
            )?;
            let [rmse, coverage, width] = [Metric::Rmse, Metric::Coverage, Metric::MeanWidth]
                .map(|metric| trial.quality.get(metric));
            let cells =
                [Cell::number(rmse, 0), Cell::number(100.0 * coverage, 1), Cell::number(width, 0)];
            table.row(format!("{name}, {kind}"), cells);
        }
    }
    Ok(())
}
