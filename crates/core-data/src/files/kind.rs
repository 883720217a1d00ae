//! What kind of file a path holds, or is named for.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The kinds of file that glassbox writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A model.
    Model,
    /// An HTML page.
    Page,
    /// CSV, or any other plain text.
    Csv,
    /// JSON Lines.
    JsonLines,
    /// GeoJSON.
    GeoJson,
    /// An ESRI ASCII grid.
    Grid,
    /// Parquet.
    Parquet,
    /// Arrow IPC.
    Arrow,
    /// None of these.
    Other,
}

impl FileKind {
    /// The kind that a name's extension asks for rows to be written as.
    pub fn for_rows(path: &Path) -> Option<Self> {
        Some(match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "csv" => Self::Csv,
            "jsonl" | "ndjson" => Self::JsonLines,
            "geojson" => Self::GeoJson,
            "asc" => Self::Grid,
            "parquet" => Self::Parquet,
            "arrow" | "feather" => Self::Arrow,
            _ => return None,
        })
    }

    /// The kind of a file, by its first bytes; `None` if it is empty.
    pub fn of_file(path: &Path) -> io::Result<Option<Self>> {
        let mut start = Vec::new();
        File::open(path)?.take(256).read_to_end(&mut start)?;
        let text = String::from_utf8_lossy(&start).to_lowercase();
        let text = text.trim_start_matches(['\u{feff}', ' ', '\n', '\r']);
        Ok(Some(match &start[..] {
            [] => return Ok(None),
            bytes if bytes.starts_with(crate::model_file::MAGIC) => Self::Model,
            [b'P', b'A', b'R', b'1', ..0x20, ..] => Self::Parquet,
            bytes if bytes.starts_with(b"ARROW1\0") => Self::Arrow,
            bytes if bytes.iter().any(|byte| matches!(byte, ..b'\t')) => Self::Other,
            _ if text.starts_with("<!doctype html") || text.starts_with("<html") => Self::Page,
            _ if text.starts_with("ncols ") => Self::Grid,
            _ if text.starts_with('{') && text.contains("\"featurecollection\"") => Self::GeoJson,
            _ if text.starts_with('{') => Self::JsonLines,
            _ => Self::Csv,
        }))
    }
}

impl Display for FileKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Model => "a model",
            Self::Page => "a web page",
            Self::Csv => "CSV or other text",
            Self::JsonLines => "JSON",
            Self::GeoJson => "GeoJSON",
            Self::Grid => "a grid",
            Self::Parquet => "Parquet",
            Self::Arrow => "Arrow",
            Self::Other => "another kind of data",
        })
    }
}
