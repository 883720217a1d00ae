//! Any file with a right checksum is a model or an error, and a model can be used and saved.

#![no_main]

mod start;

use std::sync::LazyLock;

use glassbox_models::{AnyModel, Form, Reader, Table, UpdateOptions};

/// The rows that the stored models, from which the search starts, can answer.
static ROWS: LazyLock<Table> = LazyLock::new(|| {
    let rows = include_bytes!("../crates/glassbox/tests/stored/v1/rows.csv");
    Reader::new().read_from("rows", &rows[..]).unwrap()
});

libfuzzer_sys::fuzz_target!(init: start::start(), |file: &[u8]| {
    let body = &file[..file.len().saturating_sub(4)];
    let sealed = [body, &crc32fast::hash(body).to_le_bytes()].concat();
    let Ok(mut model) = AnyModel::from_bytes(&sealed) else { return };
    let _ = (model.to_string(), model.summary(), model.answers(&ROWS));
    let _ = model.explanations(&ROWS, Form::Line);
    let _ = model.update(&ROWS, &UpdateOptions::default());
    model.to_bytes().unwrap();
});
