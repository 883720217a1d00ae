//! Tables and the reader, through the public API.

mod chunks;
mod faults;
mod forms;
mod fuzz;
mod metrics;
mod roles;
mod tables;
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
