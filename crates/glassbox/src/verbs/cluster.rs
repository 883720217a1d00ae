//! `glassbox cluster`.

use anyhow::Result;
use bn_em_hs::Gmm;
use core_data::ndarray::Array2;
use core_data::numeric::argmax;
use core_data::{Column, Schema, Table};
use granular_ifcm::Fcm;

use crate::answers::Output;
use crate::input::{Input, Selection};
use crate::rows::RowWriter;
use crate::summary::Summary;
use crate::{Settings, terminal};

#[derive(clap::Subcommand)]
pub(crate) enum Method {
    /// Fuzzy c-means
    #[command(
        after_help = "Example:\n  glassbox cluster fcm cells.csv --clusters 3 --standardise > clusters.csv"
    )]
    Fcm {
        #[command(flatten)]
        arguments: Arguments,
        #[command(flatten)]
        options: FcmOptions,
    },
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

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
pub(crate) struct FcmOptions {
    /// How soft the clusters are, above 1 [default: 2, or less where the centres would collapse]
    #[arg(long, value_name = "M")]
    fuzzifier: Option<f64>,
    /// Measure each column in its standard deviations, not in its own units
    #[arg(long)]
    standardise: bool,
}

/// What a method found.
struct Clustering {
    /// Rows down, clusters across.
    memberships: Array2<f64>,
    summary: Summary,
}

/// Writes each row's cluster and memberships as CSV or, with `--json`, a summary of the fit.
pub(super) fn run(method: &Method, settings: Settings) -> Result<()> {
    let (Method::Fcm { arguments, .. } | Method::Gmm(arguments)) = method;
    let table = arguments
        .input
        .table(&arguments.selection.apply(arguments.input.reader()).keep(&arguments.keep))?;
    let Clustering { memberships, summary } = match method {
        Method::Fcm { options, .. } => fcm(&table, arguments, options, settings.seed)?,
        Method::Gmm(_) => gmm(&table, arguments, settings.seed)?,
    };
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

fn names(schema: &Schema) -> Vec<&str> {
    schema.fields().iter().map(|field| field.name()).collect()
}

fn fcm(
    table: &Table,
    arguments: &Arguments,
    options: &FcmOptions,
    seed: u64,
) -> Result<Clustering> {
    let learner = Fcm::new(arguments.clusters).standardised(options.standardise).seed(seed);
    let learner = arguments.iterations.into_iter().fold(learner, Fcm::iterations);
    let learner = arguments.tolerance.into_iter().fold(learner, Fcm::tolerance);
    let learner = options.fuzzifier.into_iter().fold(learner, Fcm::fuzzifier);
    let mut seconds = 0.0;
    let model = terminal::timed(&mut seconds, || learner.fit(table))?;
    terminal::notes(model.notes());
    let centres: Vec<Vec<f64>> =
        model.centres().rows().into_iter().map(|row| row.to_vec()).collect();
    let summary = Summary::default()
        .detail("seconds", seconds)
        .detail("iterations", model.iterations())
        .details(model.validity(table)?)
        .detail("fuzzifier", model.fuzzifier())
        .detail("columns", names(model.schema()))
        .detail("centres", centres);
    Ok(Clustering { memberships: model.memberships(table)?, summary })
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
        .detail("columns", names(model.schema()))
        .detail("weights", clusters.iter().map(|cluster| cluster.weight).collect::<Vec<_>>())
        .detail("centres", clusters.iter().map(|cluster| &cluster.mean).collect::<Vec<_>>());
    Ok(Clustering { memberships: model.memberships(table)?, summary })
}
