//! The libraries' errors and notes, with their remedies as options of the command.

use core_data::{DataError, Note, Remedy, Setting};
use glassbox_models::Error;

pub(crate) fn notes<'a>(notes: impl IntoIterator<Item = &'a Note>) -> Vec<String> {
    notes.into_iter().map(|note| note.message().worded(&flag)).collect()
}

/// An error and its causes.
pub(crate) fn error(error: &anyhow::Error) -> String {
    let message = (error.downcast_ref().map(Error::message))
        .or_else(|| error.downcast_ref().map(DataError::message));
    message.map_or_else(|| format!("{error:#}"), |message| message.worded(&flag))
}

pub(crate) fn flag(Remedy { option, value }: &Remedy) -> String {
    let flag = option.replace('_', "-");
    match (option.as_str(), value) {
        ("planar", _) => "`--x` and `--y`".into(),
        ("degrees", _) => "`--lon` and `--lat`".into(),
        ("layers", _) => "`--layer`".into(),
        ("pruning", _) => "`--unpruned`".into(),
        ("standardised", _) => "`--standardise`".into(),
        (_, Setting::Open) => format!("`--{flag}`"),
        (_, Setting::Text(value) | Setting::Choice(value)) => format!("`--{flag} {value}`"),
    }
}
