//! `glassbox sample`.

use std::path::PathBuf;

use anyhow::Result;
use core_data::internal::numeric::random::sub_seed;
use glassbox_models::{AnyModel, Error};

use crate::settings::Settings;
use crate::terminal;

const ROWS_PER_CHUNK: usize = 1 << 14;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  glassbox sample my.model --rows 1000 > synthetic.csv")]
pub(crate) struct Arguments {
    /// A bn model file
    model: PathBuf,
    /// How many rows to draw
    #[arg(long, value_name = "N")]
    rows: usize,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let model = AnyModel::load(&arguments.model)?;
    let network = model.network().ok_or_else(|| model.lacks("`sample`"))?;
    let mut writer = terminal::rows(settings);
    for first in (0..arguments.rows.max(1)).step_by(ROWS_PER_CHUNK) {
        let rows = ROWS_PER_CHUNK.min(arguments.rows - first);
        let drawn = network.sample(rows, sub_seed(settings.seed, first as u64));
        writer.write(&drawn.map_err(Error::from)?)?;
    }
    Ok(())
}
