//! The two clusterings.

use bn_em_hs::GmmModel;
use core_data::internal::numeric::argmax;
use core_data::metrics::Metric;
use core_data::text::{count, number};
use core_data::{Field, Model, Table};
use glassbox_report::BarChart;
use granular_ifcm::FcmModel;

use super::Described;
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::summary::Summary;

const CAVEAT: &str = "A clustering finds clusters in any rows, whether or not there are real ones.";
const SHOWN_COLUMNS: usize = 40;

fn outline(model: &impl Model, iterations: usize, centres: Vec<Vec<f64>>) -> Summary {
    let columns: Vec<&str> = model.schema().fields().iter().map(Field::name).collect();
    let (clusters, rounds) = (count(centres.len(), "cluster"), count(iterations, "iteration"));
    Summary::default()
        .text(format_args!("It has {clusters}, after {rounds}."))
        .detail("iterations", iterations)
        .detail("columns", columns)
        .detail("centres", centres)
}

/// The clusters' sizes in the given rows, and the centres of those that are no single row.
fn illustrate(
    draft: &mut Draft<'_>,
    model: &impl Model<Error: Into<Error>>,
    centres: &[Vec<f64>],
) -> Result<()> {
    let mut sizes = vec![0; centres.len()];
    for run in draft.table.iter().flat_map(|table| table.runs(centres.len())) {
        let memberships = model.answers(&run?).map_err(Into::into)?.memberships.unwrap_or_default();
        let known = memberships.rows().into_iter().filter(|shares| !shares[0].is_nan());
        known.for_each(|shares| sizes[argmax(&shares.to_vec())] += 1);
    }
    let name = |cluster: usize| format!("Cluster {}", cluster + 1);
    draft.page.heading("The clusters");
    if draft.table.is_some() {
        let chart = BarChart::new("The given rows, by cluster", "Rows", (0..sizes.len()).map(name));
        draft.page.figure(&chart.series("", sizes.iter().map(|&rows| rows as f64)));
    }
    let shown: Vec<usize> = (0..sizes.len()).filter(|&at| sizes[at] >= draft.min_rows()).collect();
    let fields = model.schema().fields().iter().take(SHOWN_COLUMNS);
    if !shown.is_empty() {
        let header = [""].into_iter().chain(fields.map(Field::name));
        let line = |&at: &usize| {
            [name(at)].into_iter().chain(centres[at].iter().take(SHOWN_COLUMNS).map(|&x| number(x)))
        };
        draft.page.titled_table("Their centres", header, shown.iter().map(line));
    }
    if shown.len() < sizes.len() {
        draft.page.paragraph(format!(
            "A centre can be a single row, so it is shown only if at least {} of the given rows belong to it.",
            draft.min_rows()
        ));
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

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        let centres: Vec<_> = self.centres().rows().into_iter().map(|row| row.to_vec()).collect();
        illustrate(draft, self, &centres)?;
        if let Some(table) = draft.table {
            self.score(table)?.add_to(draft.page.subheading("How they fit the given rows"));
        }
        Ok(())
    }

    fn caveat(&self) -> &'static str {
        CAVEAT
    }

    fn printing(&self, _: &Draft<'_>) -> String {
        self.summary().to_string()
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

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        illustrate(draft, self, &Vec::from_iter(self.clusters().into_iter().map(|one| one.mean)))
    }

    fn caveat(&self) -> &'static str {
        CAVEAT
    }

    fn printing(&self, _: &Draft<'_>) -> String {
        self.summary().to_string()
    }

    fn score(&self, table: &Table) -> Result<Summary> {
        let (rows, total) = (table.row_count(), self.log_densities(table)?.iter().sum::<f64>());
        let summary = Summary::default().figure("rows", "rows", rows);
        Ok(summary.figure("mean_loglik", Metric::MeanLoglik, total / rows as f64))
    }
}
