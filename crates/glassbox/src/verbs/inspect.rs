//! `glassbox inspect`.

use anyhow::{Result, ensure};
use core_data::Note;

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
    let table = arguments.data.input.table(&arguments.data.reader().lenient())?;
    let profile = glassbox_models::profile(&arguments.data.with_roles(&table)?);
    let (faults, notes): (Vec<_>, Vec<_>) =
        table.notes().iter().partition(|note| matches!(note, Note::Fault(_)));
    let (faults, notes) =
        (wording::notes(faults), wording::notes(notes.into_iter().chain(profile.notes())));
    terminal::print(&profile.detail("notes", notes).detail("faults", &faults), settings)?;
    ensure!(faults.is_empty(), faults.join("\nerror: "));
    Ok(())
}
