//! `glassbox sample`.

use std::path::PathBuf;

use anyhow::Result;
use core_data::internal::numeric::random::sub_seed;
use glassbox_models::Error;

use crate::files;
use crate::rows::Destination;
use crate::settings::Settings;

const ROWS_PER_CHUNK: usize = 1 << 14;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  glassbox sample my.model --rows 1000 > synthetic.csv")]
pub(crate) struct Arguments {
    /// A bn model file
    model: PathBuf,
    /// How many rows to draw
    #[arg(long, value_name = "N")]
    rows: usize,
    #[command(flatten)]
    destination: Destination,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let model = files::load(&arguments.model)?;
    let network = model.network().ok_or_else(|| model.lacks("`sample`"))?;
    let mut writer = arguments.destination.rows(&[Some(&arguments.model)], settings)?;
    for first in (0..arguments.rows.max(1)).step_by(ROWS_PER_CHUNK) {
        let rows = ROWS_PER_CHUNK.min(arguments.rows - first);
        let drawn = network.sample(rows, sub_seed(settings.seed, first as u64));
        writer.write(&drawn.map_err(Error::from)?)?;
    }
    writer.finish()
}
