//! `glassbox sample`.

use std::path::PathBuf;

use anyhow::Result;

use crate::evidence::Evidence;
use crate::files;
use crate::rows::Destination;
use crate::settings::Settings;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glassbox sample my.model --rows 1000 > synthetic.csv
  glassbox sample my.model --rows 100 --given species=Gentoo 'body_mass_g>5000'")]
pub(crate) struct Arguments {
    /// A bn model file, or a BIF file
    model: PathBuf,
    /// How many rows to draw
    #[arg(long, value_name = "N")]
    rows: usize,
    #[command(flatten)]
    evidence: Evidence,
    #[command(flatten)]
    destination: Destination,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let model = files::load(&arguments.model)?;
    let network = model.network().ok_or_else(|| model.lacks("`sample`"))?;
    let situation = arguments.evidence.situation(network)?;
    let mut writer = arguments.destination.rows(&[Some(&arguments.model)], settings)?;
    for drawn in glassbox_models::samples(&situation, arguments.rows, settings.seed) {
        writer.write(&drawn?)?;
    }
    writer.finish()
}
