//! The libraries' errors, notes and summaries, with their remedies as Python's arguments.

use core_data::{DataError, LeftOut, Note, Remedy, Setting};
use glassbox_models::{Error, Summary};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(crate) fn argument(Remedy { option, value }: &Remedy) -> String {
    match (option.as_str(), value) {
        ("planar", _) => "`x=` and `y=`".into(),
        ("degrees", _) => "`lon=` and `lat=`".into(),
        ("id", _) => "`ids=`".into(),
        ("dot" | "bif", _) => format!("`to_{option}`"),
        ("standardised", _) => "`standardised=True`".into(),
        ("task", _) => "a classifier".into(),
        (_, Setting::Open) => format!("`{option}=`"),
        (_, Setting::Text(value) | Setting::Choice(value)) => format!("`{option}={value:?}`"),
    }
}

pub(crate) fn exception(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let text = error.message().worded(&argument);
    match error {
        // From the number, Python chooses the subclass, such as `FileNotFoundError`.
        Error::Data(DataError::Io { cause, path }) => match cause.raw_os_error() {
            Some(number) if cfg!(unix) => PyOSError::new_err((number, cause.to_string(), path)),
            _ => std::io::Error::new(cause.kind(), text).into(),
        },
        _ => PyValueError::new_err(text),
    }
}

/// Options from a JSON object. An error names the option at fault.
pub(crate) fn options<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    let refusal = |error: serde_json::Error| PyValueError::new_err(error.to_string());
    let all: Map<String, Value> = serde_json::from_str(json).map_err(refusal)?;
    for (name, value) in &all {
        let alone = Map::from_iter([(name.clone(), value.clone())]);
        if let Err(error) = serde_json::from_value::<T>(alone.into()) {
            let cause = error.to_string().replace("usize", "a whole number");
            return Err(PyValueError::new_err(format!("`{name}` cannot be {value}: {cause}")));
        }
    }
    serde_json::from_value(all.into()).map_err(refusal)
}

/// The fields of `glassbox.Note`.
#[derive(IntoPyObject)]
pub(crate) struct NoteFields {
    text: String,
    left_out: Option<String>,
    remedies: Vec<String>,
    matters: bool,
}

/// `key` is the column that names the rows, which nobody expects to be an input.
pub(crate) fn notes<'a>(
    notes: impl IntoIterator<Item = &'a Note>,
    key: Option<&str>,
) -> Vec<NoteFields> {
    let fields = |note: &Note| {
        let message = note.message();
        let remedies: Vec<String> = message.remedies().map(|one| one.option.clone()).collect();
        let (left_out, matters) = match note {
            Note::ColumnLeftOut { column, reason } => {
                let is_asked = matches!(reason, LeftOut::Key | LeftOut::Time | LeftOut::Ignored);
                (Some(column.clone()), !is_asked && key != Some(column))
            }
            // These tell of more care being taken, and of no loss.
            _ => (None, !matches!(remedies.concat().as_str(), "group" | "time" | "bounds")),
        };
        NoteFields { text: message.worded(&argument), left_out, remedies, matters }
    };
    notes.into_iter().map(fields).collect()
}

/// The arguments of `glassbox.Summary`.
#[derive(IntoPyObject)]
pub(crate) struct SummaryFields {
    text: String,
    data: String,
    notes: Vec<NoteFields>,
}

impl SummaryFields {
    pub(crate) fn new(text: String, data: String) -> Self {
        Self { text, data, notes: Vec::new() }
    }

    pub(crate) fn of(summary: &Summary, key: Option<&str>) -> Self {
        let data = Value::from(summary.json().clone()).to_string();
        Self { text: summary.worded(&argument), data, notes: notes(summary.notes(), key) }
    }
}
