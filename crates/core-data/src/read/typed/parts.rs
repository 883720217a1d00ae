//! A folder of Parquet files, as Spark, DuckDB and pyarrow write a large table.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::read::place;

/// Deeper folders are rather a loop of links.
const MAX_DEPTH: usize = 16;

pub(super) struct Part {
    pub(super) path: PathBuf,
    /// What folders such as `year=2024` say of all its rows.
    pub(super) partitions: Vec<Partition>,
}

#[derive(Clone)]
pub(super) struct Partition {
    pub(super) column: String,
    pub(super) value: Option<String>,
}

/// The file itself, or the files in a folder in the order of their names.
pub(super) fn find(path: &Path) -> Result<Vec<Part>, Error> {
    let mut parts = Vec::new();
    add(path, &[], 0, &mut parts)?;
    if parts.is_empty() {
        return Err(
            place(&path.display().to_string(), None).error("this folder holds no Parquet files")
        );
    }
    Ok(parts)
}

fn add(
    path: &Path,
    partitions: &[Partition],
    depth: usize,
    parts: &mut Vec<Part>,
) -> Result<(), Error> {
    if !path.is_dir() {
        parts.push(Part { path: path.to_owned(), partitions: partitions.to_vec() });
        return Ok(());
    }
    let name = path.display().to_string();
    Error::check_limit("folders within folders", depth, MAX_DEPTH)?;
    if path.join("_delta_log").exists() {
        let problem = "this is a Delta table, whose files include rows that were deleted; export it as Parquet";
        return Err(place(&name, None).error(problem));
    }
    let entries =
        path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut entries: Vec<_> = entries.map_err(|cause| Error::io(&name, cause))?;
    entries
        .sort_by_cached_key(|entry: &std::ffi::OsString| natural_order(&entry.to_string_lossy()));
    for entry in entries {
        let (inner, entry) = (path.join(&entry), entry.to_string_lossy());
        let partition =
            entry.split_once('=').filter(|_| inner.is_dir()).map(|(column, value)| Partition {
                column: unescaped(column),
                value: Some(unescaped(value))
                    .filter(|value| value != "__HIVE_DEFAULT_PARTITION__" && value != "NULL"),
            });
        // Marks and checksums, such as `_SUCCESS`, are named so.
        if partition.is_some() || !entry.starts_with(['_', '.']) {
            add(&inner, &[partitions, partition.as_slice()].concat(), depth + 1, parts)?;
        }
    }
    Ok(())
}

/// A key by which `part-2` comes before `part-10`.
fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec())).collect()
}

fn unescaped(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
