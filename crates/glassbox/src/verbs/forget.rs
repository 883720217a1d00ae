//! `glassbox forget`.

use std::path::PathBuf;

use anyhow::Result;

use super::update::DRY_RUN;
use crate::files::Overwriting;
use crate::settings::Settings;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "\
The model is fitted again on the other cases, so that nothing learned from these remains.

Examples:
  glassbox forget loans.model L-1042 L-1043
  glassbox forget my.model --id 17")]
pub(crate) struct Arguments {
    /// The model file, which is replaced
    model: PathBuf,
    /// The cases' values in the key column
    #[arg(value_name = "KEY", required_unless_present = "id", allow_negative_numbers = true)]
    keys: Vec<String>,
    /// Cases by the number that explanations give them where they have no key
    #[arg(long, value_name = "N", num_args = 1..)]
    id: Vec<u64>,
    /// Say what would change, and leave the model file as it is
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    overwriting: Overwriting,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let Arguments { model: path, keys, id, dry_run, overwriting } = arguments;
    let (mut model, output, _lock) = overwriting.change(path, &[], *dry_run)?;
    let summary = model.forget(keys, id)?;
    let Some(output) = output else { return terminal::print(&summary.text(DRY_RUN), settings) };
    output.save(&model)?;
    terminal::print(&summary, settings)
}
