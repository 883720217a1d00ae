//! What the verbs need of a method and of a fitted model. Each crate has a module that provides it.

pub(crate) mod bn;
mod cbr;
mod choice;
mod fitted;
mod granular;
mod spatial;
mod stream;

use std::path::Path;

use anyhow::{Result, bail};
use core_data::model_file::ModelFile;
use core_data::{Progress, Table};
use spatial_dt::Coordinates;

pub(crate) use self::choice::Choice;
use self::choice::Entry;
pub(crate) use self::fitted::{AnswerOptions, Fitted};
pub(crate) use self::stream::Following;
use crate::Settings;
use crate::summary::Summary;
use crate::verbs::{fit, validate};

#[rustfmt::skip]
const METHODS: &[Entry] = &[
    cbr::ENTRY,
    stream::ENTRY,
    granular::ENTRY,
    spatial::ENTRY,
    bn::ENTRY,
];

/// A method's options for `fit` and `validate`. The doc comment of its type is its line in `--help`.
pub(crate) trait Method: Sync {
    /// The columns that the options name, such as the target. None of them is left out.
    fn named_columns(&self) -> Vec<&str>;

    /// The columns that locate a row, if it needs any.
    fn place(&self) -> Option<Coordinates> {
        None
    }

    /// Settles, once for all folds, whatever depends on the whole table.
    fn prepare(&self, table: Table) -> Result<Table> {
        Ok(table)
    }

    /// Learns from a table.
    fn fit(&self, table: &Table, seed: u64, progress: Progress<'_>) -> Result<Box<dyn Fitted>>;

    /// The whole of `glassbox fit`.
    fn run_fit(&self, arguments: &fit::Arguments, settings: Settings) -> Result<()> {
        fit::whole_table(self, arguments, settings)
    }

    /// The findings of `glassbox validate`.
    fn validate(&self, arguments: &validate::Arguments, settings: Settings) -> Result<Summary> {
        validate::random_folds(self, arguments, settings)
    }
}

/// Opens a model file of any kind.
pub(crate) fn load(path: &Path) -> Result<Box<dyn Fitted>> {
    let file = ModelFile::open(path)?;
    let mut kinds = METHODS.iter().flat_map(|method| method.kinds);
    match kinds.find(|kind| kind.name == file.kind()) {
        Some(kind) => (kind.load)(file),
        None => bail!("{}: this release cannot open a `{}` model", path.display(), file.kind()),
    }
}
