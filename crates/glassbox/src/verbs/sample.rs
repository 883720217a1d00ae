//! `glassbox sample`.

use std::path::PathBuf;

use anyhow::Result;
use core_data::internal::numeric::random::sub_seed;
use glassbox_models::Error;

use crate::evidence::Evidence;
use crate::files;
use crate::rows::Destination;
use crate::settings::Settings;

const ROWS_PER_CHUNK: usize = 1 << 14;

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
    for first in (0..arguments.rows.max(1)).step_by(ROWS_PER_CHUNK) {
        let rows = ROWS_PER_CHUNK.min(arguments.rows - first);
        let drawn = situation.sample(rows, sub_seed(settings.seed, first as u64));
        writer.write(&drawn.map_err(Error::from)?)?;
    }
    writer.finish()
}
