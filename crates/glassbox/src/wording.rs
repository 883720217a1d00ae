//! The libraries' errors and notes, with their remedies as options of the command.

use core_data::{DataError, Note, Remedy, Setting};

pub(crate) fn note(note: &Note) -> String {
    note.message().worded(&flag)
}

/// An error and its causes.
pub(crate) fn error(error: &anyhow::Error) -> String {
    match error.downcast_ref::<DataError>() {
        Some(error) => error.message().worded(&flag),
        None => format!("{error:#}"),
    }
}

fn flag(Remedy { option, value }: &Remedy) -> String {
    let flag = option.replace('_', "-");
    match (option.as_str(), value) {
        ("planar", _) => "`--x` and `--y`".into(),
        ("degrees", _) => "`--lon` and `--lat`".into(),
        ("standardised", _) => "`--standardise`".into(),
        (_, Setting::Open) => format!("`--{flag}`"),
        (_, Setting::Text(value) | Setting::Choice(value)) => format!("`--{flag} {value}`"),
    }
}
