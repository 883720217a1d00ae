//! `glassbox cluster`.

use anyhow::Result;
use bn_em_hs::Gmm;
use core_data::ndarray::Array2;
use core_data::numeric::argmax;
use core_data::{Column, Table};

use crate::answers::Output;
use crate::input::{Input, Selection};
use crate::rows::RowWriter;
use crate::summary::Summary;
use crate::{Settings, terminal};

#[derive(clap::Subcommand)]
pub(crate) enum Method {
    /// A Gaussian mixture, fitted by EM
    #[command(
        after_help = "Example:\n  glassbox cluster gmm cells.csv --clusters 3 --keep id > clusters.csv"
    )]
    Gmm(Arguments),
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// How many clusters
    #[arg(long, value_name = "K")]
    clusters: usize,
    /// The most iterations
    #[arg(long, value_name = "N")]
    iterations: Option<usize>,
    /// Stop when an iteration changes the fit by less; 0 runs every iteration
    #[arg(long, value_name = "T")]
    tolerance: Option<f64>,
    /// Columns to copy into the output, such as an identifier
    #[arg(long, value_name = "COL", num_args = 1..)]
    keep: Vec<String>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    selection: Selection,
}

/// What a method found.
struct Clustering {
    /// Rows down, clusters across.
    memberships: Array2<f64>,
    summary: Summary,
}

/// Writes each row's cluster and memberships as CSV or, with `--json`, a summary of the fit.
pub(super) fn run(method: &Method, settings: Settings) -> Result<()> {
    let (arguments, cluster) = match method {
        Method::Gmm(arguments) => (arguments, gmm),
    };
    let table = arguments
        .input
        .table(&arguments.selection.apply(arguments.input.reader()).keep(&arguments.keep))?;
    let Clustering { memberships, summary } = cluster(&table, arguments, settings.seed)?;
    if settings.json {
        return summary.detail("rows", table.row_count()).print(settings);
    }
    let nearest = memberships.rows().into_iter().map(|row| (argmax(&row.to_vec()) + 1) as f64);
    let shares = memberships.columns().into_iter().enumerate();
    let shares = shares.map(|(at, shares)| {
        Column::numbers(&format!("membership_{}", at + 1), shares.iter().copied())
    });
    let columns = std::iter::once(Column::numbers("cluster", nearest)).chain(shares);
    RowWriter::new(settings).write(&table, &arguments.keep, columns.map(Output::Column).collect())
}

fn gmm(table: &Table, arguments: &Arguments, seed: u64) -> Result<Clustering> {
    let learner = Gmm::new().components(arguments.clusters).seed(seed);
    let learner = arguments.iterations.into_iter().fold(learner, Gmm::iterations);
    let learner = arguments.tolerance.into_iter().fold(learner, Gmm::tolerance);
    let mut seconds = 0.0;
    let model = terminal::timed(&mut seconds, || learner.fit(table))?;
    terminal::notes(model.notes());
    let (clusters, total) = (model.clusters(), model.log_densities(table)?.iter().sum::<f64>());
    let summary = Summary::default()
        .detail("seconds", seconds)
        .detail("iterations", model.iterations())
        .detail("mean_loglik", total / table.row_count() as f64)
        .detail(
            "columns",
            model.schema().fields().iter().map(|field| field.name()).collect::<Vec<_>>(),
        )
        .detail("weights", clusters.iter().map(|cluster| cluster.weight).collect::<Vec<_>>())
        .detail("centres", clusters.iter().map(|cluster| &cluster.mean).collect::<Vec<_>>());
    Ok(Clustering { memberships: model.memberships(table)?, summary })
}
