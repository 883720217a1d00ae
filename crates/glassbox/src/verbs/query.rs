//! `glassbox query`.

use std::path::PathBuf;

use anyhow::Result;
use glassbox_models::Question;

use crate::evidence::Evidence;
use crate::files;
use crate::settings::Settings;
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
    let question = match (arguments.joint, arguments.likeliest) {
        (true, _) => Question::Joint,
        (_, true) => Question::Likeliest,
        _ => Question::Each { density: arguments.density.map(usize::from) },
    };
    let situation = arguments.evidence.situation(network)?;
    terminal::print(&question.ask(network.schema(), &situation, &arguments.target)?, settings)
}
