//! `glassbox inspect`.

use anyhow::Result;

use crate::input::Data;
use crate::settings::Settings;
use crate::{terminal, wording};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glassbox inspect sales.xlsx
  glassbox inspect export.csv --encoding windows-1252 --missing -")]
pub(crate) struct Arguments {
    #[command(flatten)]
    data: Data,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let table = arguments.data.input.table(&arguments.data.reader())?;
    let profile = glassbox_models::profile(&arguments.data.with_roles(&table)?);
    let notes = wording::notes(table.notes().iter().chain(profile.notes()));
    terminal::print(&profile.detail("notes", notes), settings)
}
