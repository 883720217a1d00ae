//! `glassbox update`.

use std::path::PathBuf;

use anyhow::Result;
use core_data::{Table, Update};

use crate::Settings;
use crate::files::ModelLock;
use crate::input::Input;
use crate::methods::{self, Fitted, Following};
use crate::summary::Summary;
use crate::terminal::timed;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glassbox update my.model more.csv
  glassbox update network.model this-week.csv --dry-run")]
pub(crate) struct Arguments {
    /// The model file, which is replaced
    pub(crate) model: PathBuf,
    /// Say what would change, and leave the model file as it is
    #[arg(long)]
    pub(crate) dry_run: bool,
    #[command(flatten)]
    pub(crate) input: Input,
    #[command(flatten)]
    pub(crate) following: Following,
    #[command(flatten)]
    pub(crate) adapt: methods::bn::AdaptOptions,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let _lock = (!arguments.dry_run).then(|| ModelLock::acquire(&arguments.model)).transpose()?;
    let mut model = methods::load(&arguments.model)?;
    arguments.adapt.check(&*model)?;
    model.run_update(arguments, settings)
}

/// Updates a model that needs all its new rows at once.
pub(crate) fn whole_table(
    model: &mut (impl Update + Fitted),
    arguments: &Arguments,
    settings: Settings,
) -> Result<()> {
    whole_table_by(model, arguments, settings, |model, table| {
        let report = model.update(table)?;
        Ok(Summary::default().text(&report).details(&report))
    })
}

/// The same, where `update` learns from the rows and says what it did.
pub(crate) fn whole_table_by<M: Update + Fitted>(
    model: &mut M,
    arguments: &Arguments,
    settings: Settings,
    update: impl FnOnce(&mut M, &Table) -> Result<Summary>,
) -> Result<()> {
    arguments.following.refuse()?;
    let reader = model.reader(arguments.input.reader()).fields(model.target());
    let table = arguments.input.table(&reader)?;
    let mut seconds = 0.0;
    let report = timed(&mut seconds, || update(model, &table))?;
    let mut summary = Summary::default().detail("rows", table.row_count()).and(report);
    if arguments.dry_run {
        summary = summary.text("This was a dry run: the model file is as it was.");
    } else {
        model.save(&arguments.model)?;
    }
    summary.detail("update_s", seconds).print(settings)
}
