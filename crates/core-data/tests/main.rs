//! Tables and the reader, through the public API.

#[cfg(feature = "parquet")]
mod arrow;
mod chunks;
mod faults;
mod forms;
mod fuzz;
mod metrics;
mod published;
mod roles;
mod tables;
#[cfg(feature = "xlsx")]
mod workbooks;
mod writing;

use core_data::{Reader, Table};

fn read_with(reader: &Reader, file: impl AsRef<[u8]>) -> Result<Table, String> {
    reader.read_from("t.csv", file.as_ref()).map_err(|error| error.to_string())
}

#[track_caller]
fn read(file: impl AsRef<[u8]>) -> Table {
    read_with(&Reader::new(), file).unwrap()
}

/// A header, and a row made from each number below `rows`.
fn file(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    [header.to_owned()].into_iter().chain((0..rows).map(row)).map(|line| line + "\n").collect()
}

fn notes(table: &Table) -> String {
    table.notes().iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

#[cfg(any(feature = "parquet", feature = "xlsx"))]
fn sample(name: &str) -> std::path::PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "files", name].iter().collect()
}
