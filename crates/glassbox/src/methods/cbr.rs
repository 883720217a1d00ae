//! `cbr`: case-based reasoning.

use anyhow::Result;
use core_data::text::quoted;
use core_data::{Table, Target, Task};
use glassbox_models::Spec;
use glassbox_models::cbr_cluster::{Distance, Scaling, Votes, Weights};
use glassbox_models::options::CbrOptions;

use super::name_of;
use crate::input::{TASKS, one_of};
use crate::terminal;

pub(super) const EXAMPLES: &[&str] = &[
    "patients.csv --target outcome",
    "sales.csv --target price --k 5 --weights area=3,age=0.5",
    "patients.csv --target outcome --variant dmc-cbr",
];

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The column to predict
    #[arg(long, value_name = "COL")]
    target: String,
    /// Classes or a number [default: classes for text, and for up to 20 distinct whole numbers]
    #[arg(long, value_parser = one_of(TASKS))]
    task: Option<Task>,
    /// Cases that answer a query [default: chosen by leave-one-out]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    k: Option<usize>,
    /// How a neighbour's vote falls with its distance [default: chosen by leave-one-out]
    #[arg(long, value_parser = one_of(&[
        ("equal", Votes::Equal), ("inverse", Votes::Inverse), ("inverse-square", Votes::InverseSquare),
        ("gentle", Votes::Gentle), ("exponential", Votes::Exponential), ("steep", Votes::Steep)]))]
    votes: Option<Votes>,
    /// Give the cases' answer alone, which curves otherwise revise
    #[arg(long)]
    no_revise: bool,
    /// How differences add up [default: manhattan]
    #[arg(long, value_parser = one_of(&[("euclidean", Distance::Euclidean), ("manhattan", Distance::Manhattan)]))]
    distance: Option<Distance>,
    /// The unit of a number's differences [default: standard]
    #[arg(long, value_parser = one_of(&[
        ("standard", Scaling::Standard), ("range", Scaling::Range), ("none", Scaling::None)]))]
    scaling: Option<Scaling>,
    /// The columns' weights; a column that is not named gets 1 [default: learned]
    #[arg(long, value_name = "equal|learned|COL=W,...", value_parser = parse_weights)]
    weights: Option<Weights>,
    /// Another retrieval. The paper's three default to its setting: 3 neighbours with equal votes,
    /// and Euclidean distance with equal weights, scaled by range
    #[arg(long, value_enum, value_name = "NAME")]
    variant: Option<Variant>,
    /// Clusters of c-cbr, dmc-cbr and adaptive [default: the square root of the rows]
    #[arg(long, value_name = "K", value_parser = at_least_one)]
    clusters: Option<usize>,
    /// For dmc-cbr: the share of a cluster's radius that is its centre [default: 0.6]
    #[arg(long, value_name = "SHARE")]
    centre: Option<f64>,
    /// For dmc-cbr: search all of the second cluster, not its boundary alone
    #[arg(long)]
    whole: bool,
    /// For adaptive: how far to go on, from 0 (one cluster) to 2 (exact) [default: 0.5]
    #[arg(long, value_name = "FACTOR")]
    reach: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Variant {
    /// The paper's full scan
    Cbr,
    /// The paper's search of the nearest cluster
    CCbr,
    /// The paper's search of the nearest cluster and the boundary of the second
    DmcCbr,
    /// The default model, searching as many clusters as each query needs
    Adaptive,
}

fn at_least_one(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("it must be a whole number of at least 1")
}

fn parse_weights(text: &str) -> Result<Weights, String> {
    let pair = |pair: &str| {
        let parsed = pair
            .rsplit_once('=')
            .and_then(|(name, weight)| Some((name.trim().to_owned(), weight.trim().parse().ok()?)));
        parsed.ok_or_else(|| format!("{} is not `equal`, `learned` or COL=WEIGHT", quoted(pair)))
    };
    match text {
        "equal" => Ok(Weights::Equal),
        "learned" => Ok(Weights::Learned),
        _ => text.split(',').map(pair).collect::<Result<_, _>>().map(Weights::Given),
    }
}

impl Options {
    /// The target, if it is to be classes whatever it holds.
    pub(super) fn classes(&self) -> Option<&str> {
        (self.task == Some(Task::Classify)).then_some(&self.target)
    }

    pub(super) fn named_columns(&self) -> Vec<&str> {
        let weighted =
            if let Some(Weights::Given(given)) = &self.weights { &given[..] } else { &[] };
        weighted.iter().map(|(name, _)| name.as_str()).chain([self.target.as_str()]).collect()
    }

    pub(super) fn spec(&self, table: &Table, seed: u64) -> Result<Spec> {
        let target = table.column(&self.target)?;
        let (task, note) = self.task.map_or_else(|| Task::noted(target), |task| (task, None));
        terminal::notes(&note);
        let options = CbrOptions {
            variant: name_of(self.variant),
            neighbours: self.k,
            votes: self.votes,
            revise: self.no_revise.then_some(false),
            distance: self.distance,
            scaling: self.scaling,
            weights: self.weights.clone(),
            clusters: self.clusters,
            centre: self.centre,
            whole: self.whole,
            reach: self.reach,
        };
        Ok(options.spec(Target { name: &self.target, task }, seed)?)
    }
}
