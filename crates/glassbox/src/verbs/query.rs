//! `glassbox query`.

use std::path::PathBuf;

use anyhow::Result;
use glassbox_models::Error;

use crate::evidence::Evidence;
use crate::files;
use crate::settings::{Settings, Usage};
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glassbox query my.model --given species=Gentoo body_mass_g=5200
  glassbox query my.model --given bill_length_mm=48 --target species --json
  glassbox query my.model --given 'body_mass_g>5000' --joint --target species sex
  glassbox query asia.bif --do smoke=no --given dysp=yes --likeliest")]
pub(crate) struct Arguments {
    /// A bn model file, or a BIF file
    model: PathBuf,
    #[command(flatten)]
    evidence: Evidence,
    /// The columns to infer [default: all that are not given]
    #[arg(long, value_name = "COL", num_args = 1..)]
    target: Vec<String>,
    /// Give the probability of each combination of the targets, which are categories
    #[arg(long, conflicts_with_all = ["likeliest", "density"])]
    joint: bool,
    /// Give their likeliest combination
    #[arg(long, conflicts_with = "density")]
    likeliest: bool,
    /// Also give each number's density, at this many points across its range
    #[arg(long, value_name = "POINTS", value_parser = clap::value_parser!(u16).range(2..=1000))]
    density: Option<u16>,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let model = files::load(&arguments.model)?;
    let network = model.network().ok_or_else(|| model.lacks("`query`"))?;
    let (schema, situation) = (network.schema(), arguments.evidence.situation(network)?);
    let is_joint = arguments.joint || arguments.likeliest;
    let named =
        arguments.target.iter().map(|name| Ok(schema.fields()[schema.column(name)?].name()));
    let targets: Vec<&str> = match (&arguments.target[..], is_joint) {
        ([], true) => situation.unknown_categories().collect(),
        ([], false) => situation.unknown().collect(),
        _ => named.collect::<Result<_>>()?,
    };
    if targets.is_empty() {
        let kind = if is_joint { "column of categories" } else { "column" };
        return Err(Usage(format!("every {kind} is given, so there is nothing to infer")).into());
    }
    let summary = if is_joint {
        let joint =
            if arguments.joint { situation.joint(&targets) } else { situation.likeliest(&targets) };
        glassbox_models::combinations(&joint.map_err(Error::from)?)
    } else {
        glassbox_models::query(&situation, &targets, arguments.density.map(usize::from))?
    };
    terminal::print(&summary, settings)
}
