//! `glassbox impute`.

use std::path::PathBuf;

use anyhow::Result;
use core_data::text::count;

use crate::input::Input;
use crate::methods::{self, bn};
use crate::rows::RowWriter;
use crate::{Settings, terminal};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  glassbox impute my.model gaps.csv > filled.csv")]
pub(crate) struct Arguments {
    /// A bn model file
    model: PathBuf,
    #[command(flatten)]
    input: Input,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let model = methods::load(&arguments.model)?;
    let (network, mut writer) = (bn::network(&*model, "`impute`")?, RowWriter::new(settings));
    let (mut filled, mut unresolved) = (0, 0);
    for chunk in arguments.input.chunks(&model.reader(arguments.input.reader()).keep_all())? {
        let imputation = network.impute(&chunk?)?;
        writer.write_table(&imputation.table)?;
        filled += imputation.filled;
        unresolved += imputation.unresolved.len();
    }
    terminal::note(format_args!("filled {}", count(filled, "cell")));
    if unresolved > 0 {
        let rows = count(unresolved, "row");
        terminal::note(format_args!(
            "gaps remain in {rows} whose other cells are too unlikely for a sound answer"
        ));
    }
    Ok(())
}
