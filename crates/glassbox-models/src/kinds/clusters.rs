//! The two clusterings.

use bn_em_hs::GmmModel;
use core_data::metrics::Metric;
use core_data::ndarray::Array2;
use core_data::text::count;
use core_data::{Field, Model, Table};
use glassbox_report::{BarChart, Page};
use granular_ifcm::FcmModel;

use super::Described;
use crate::error::{Error, Result};
use crate::summary::Summary;

fn outline(model: &impl Model, iterations: usize, centres: Vec<Vec<f64>>) -> Summary {
    let columns: Vec<&str> = model.schema().fields().iter().map(Field::name).collect();
    let (clusters, rounds) = (count(centres.len(), "cluster"), count(iterations, "iteration"));
    Summary::default()
        .text(format_args!("It has {clusters}, after {rounds}."))
        .detail("iterations", iterations)
        .detail("columns", columns)
        .detail("centres", centres)
}

fn sizes(
    page: &mut Page,
    memberships: Option<Result<Array2<f64>, impl Into<Error>>>,
) -> Result<()> {
    if let Some(memberships) = memberships.transpose().map_err(Into::into)? {
        let names = (1..=memberships.ncols()).map(|cluster| format!("Cluster {cluster}"));
        let chart = BarChart::new("The given rows' memberships, summed", "Rows", names);
        let sums = memberships.columns().into_iter().map(|shares| shares.sum());
        page.heading("The clusters").figure(&chart.series("", sums));
    }
    Ok(())
}

impl Described for FcmModel {
    fn summary(&self) -> Summary {
        let centres = self.centres().rows().into_iter().map(|row| row.to_vec()).collect();
        outline(self, self.iterations(), centres).detail("fuzzifier", self.fuzzifier())
    }

    fn structure(&self) -> Summary {
        self.summary()
    }

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        sizes(page, table.map(|table| self.memberships(table)))
    }

    fn score(&self, table: &Table) -> Result<Summary> {
        let validity = self.validity(table)?;
        Ok(Summary::default()
            .figure("rows", "rows", table.row_count())
            .figure("objective", "objective", validity.objective)
            .figure(
                "partition_coefficient",
                "partition coefficient",
                validity.partition_coefficient,
            )
            .figure("xie_beni", "Xie-Beni index", validity.xie_beni))
    }
}

impl Described for GmmModel {
    fn summary(&self) -> Summary {
        let clusters = self.clusters().into_iter().map(|cluster| (cluster.weight, cluster.mean));
        let (weights, centres): (Vec<f64>, _) = clusters.unzip();
        outline(self, self.iterations(), centres).detail("weights", weights)
    }

    fn structure(&self) -> Summary {
        self.summary()
    }

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        sizes(page, table.map(|table| self.memberships(table)))
    }

    fn score(&self, table: &Table) -> Result<Summary> {
        let (rows, total) = (table.row_count(), self.log_densities(table)?.iter().sum::<f64>());
        let summary = Summary::default().figure("rows", "rows", rows);
        Ok(summary.figure("mean_loglik", Metric::MeanLoglik, total / rows as f64))
    }
}
