//! `glassbox impute`.

use std::path::PathBuf;

use anyhow::Result;
use core_data::text::count;
use glassbox_models::Error;

use crate::files;
use crate::input::Input;
use crate::rows::Destination;
use crate::settings::Settings;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  glassbox impute my.model gaps.csv > filled.csv")]
pub(crate) struct Arguments {
    /// A bn model file, or a BIF file
    model: PathBuf,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    destination: Destination,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let model = files::load(&arguments.model)?;
    let network = model.network().ok_or_else(|| model.lacks("`impute`"))?;
    let mut writer =
        arguments.destination.rows(&[Some(&arguments.model), arguments.input.file()], settings)?;
    let (mut filled, mut unresolved) = (0, 0);
    for chunk in arguments.input.chunks(&model.reader(arguments.input.reader()).keep_all())? {
        let imputation = network.impute(&chunk?).map_err(Error::from)?;
        writer.write(&imputation.table)?;
        filled += imputation.filled;
        unresolved += imputation.unresolved.len();
    }
    writer.finish()?;
    terminal::note(format_args!("filled {}", count(filled, "cell")));
    if unresolved > 0 {
        let rows = count(unresolved, "row");
        terminal::note(format_args!(
            "gaps remain in {rows} whose other cells are too unlikely for a sound answer"
        ));
    }
    Ok(())
}
