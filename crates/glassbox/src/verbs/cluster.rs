//! `glassbox cluster`.

use anyhow::Result;
use glassbox_models::options::ClusterOptions;
use glassbox_models::{Spec, Summary};

use crate::input::Data;
use crate::rows::Destination;
use crate::settings::Settings;
use crate::terminal;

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
    /// Columns to copy into the output, such as an identifier; they are no inputs unless included
    #[arg(long, value_name = "COL", num_args = 1..)]
    keep: Vec<String>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    destination: Destination,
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

/// Writes each row's cluster and memberships as CSV or, with `--json`, a summary of the fit.
pub(super) fn run(method: &Method, settings: Settings) -> Result<()> {
    let (Method::Fcm { arguments, .. } | Method::Gmm(arguments)) = method;
    let Arguments { keep, data, destination, .. } = arguments;
    let writes_rows = !settings.json || destination.output.is_some();
    let writer =
        writes_rows.then(|| destination.rows(&[data.input.file()], settings)).transpose()?;
    let reader = data
        .reader()
        .ignore(keep.iter().filter(|name| !data.includes(name)))
        .keep(keep)
        .every_row(writes_rows);
    let (table, mut seconds) = (data.with_roles(&data.input.table(&reader)?)?, 0.0);
    let model = terminal::timed(&mut seconds, || method.spec(settings.seed).fit(&table))?;
    terminal::notes(model.notes());
    if let Some(mut writer) = writer {
        writer.write(&table.kept_beside(keep, &model.answers(&table)?.into_table()?)?)?;
        writer.finish()?;
    }
    if settings.json {
        let summary = Summary::default().detail("seconds", seconds).and(model.summary());
        terminal::print(&summary.and(model.score(&table)?), settings)?;
    }
    Ok(())
}

impl Method {
    fn spec(&self, seed: u64) -> Spec {
        let (Self::Fcm { arguments, .. } | Self::Gmm(arguments)) = self;
        let Arguments { clusters, iterations, tolerance, .. } = *arguments;
        let common = ClusterOptions { clusters, iterations, tolerance };
        match self {
            Self::Fcm { options, .. } => common.fcm(options.fuzzifier, options.standardise, seed),
            Self::Gmm(_) => common.gmm(seed),
        }
    }
}
