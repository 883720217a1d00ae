//! Models saved by each format version still open, and answer as they did.
//!
//! A version's folder in `tests/stored/` has `rows.csv`, a model of each kind, and beside each model
//! its answers for those rows. These files are never rewritten.

use std::fs;
use std::path::{Path, PathBuf};

use core_data::{Cell, Reader, Table};

use crate::support::Folder;

fn answers(folder: &Folder) -> Table {
    assert!(!folder.run("show model").is_empty());
    Reader::new().read_from("answers", folder.run("predict model rows.csv").as_bytes()).unwrap()
}

fn stored(version: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stored/v{version}"))
}

fn assert_answers_as_stored(version: u32, kinds: usize) {
    let stored = stored(version);
    let files = fs::read_dir(&stored).unwrap().map(|entry| entry.unwrap().path());
    let models: Vec<_> = files.filter(|path| path.extension().unwrap() == "model").collect();
    assert_eq!(models.len(), kinds);
    for model in models {
        let folder = Folder::new();
        folder.write("model", fs::read(&model).unwrap());
        folder.write("rows.csv", fs::read(stored.join("rows.csv")).unwrap());
        let (found, expected) =
            (answers(&folder), Table::read(model.with_extension("csv")).unwrap());
        assert_eq!(found.row_count(), expected.row_count());
        for column in expected.columns() {
            for row in 0..expected.row_count() {
                let is_same =
                    match (found.column(column.name()).unwrap().cell(row), column.cell(row)) {
                        (Cell::Number(a), Cell::Number(b)) => {
                            (a - b).abs() <= 1e-4 * b.abs().max(1.0)
                        }
                        (a, b) => a == b,
                    };
                assert!(is_same, "{}: `{}`, row {row}", model.display(), column.name());
            }
        }
    }
}

#[test]
fn version_1_models_answer_as_they_did() {
    assert_answers_as_stored(1, 17);
}

#[test]
fn version_2_models_answer_as_they_did() {
    assert_answers_as_stored(2, 22);
}

#[test]
fn stored_streams_go_on_learning() {
    let names = ["stream", "stream-delayed", "stream-sdt"];
    for (stored, name) in [1, 2].into_iter().flat_map(|at| names.map(|name| (stored(at), name))) {
        let folder = Folder::new();
        folder.write("model", fs::read(stored.join(name).with_extension("model")).unwrap());
        folder.write("rows.csv", fs::read(stored.join("rows.csv")).unwrap());
        let accuracy = || folder.json("score model rows.csv")["accuracy"].as_f64().unwrap();
        let before = accuracy();
        for _ in 0..8 {
            assert_ne!(folder.json("update model rows.csv --relearn")["rows"], 0);
        }
        assert!(accuracy() >= before - 0.05, "{name}");
    }
}
