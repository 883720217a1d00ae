//! The `DATA` argument, and the options for reading it.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use core_data::{DateOrder, DecimalMark, Header, Note, Reader, Spellings, Table, Task};
use glassbox_models::options::Roles;
use glassbox_models::spatial_dt::{self, Coordinates};

use crate::terminal;

const STANDARD_INPUT: &str = "standard input";
pub(crate) const TASKS: &[(&str, Task)] =
    &[("classify", Task::Classify), ("regress", Task::Regress)];

/// A table, and how to read it.
#[derive(clap::Args)]
pub(crate) struct Input {
    /// A CSV, TSV, ARFF, xlsx, Parquet or Arrow file, plain or gzipped; a folder of Parquet files;
    /// GeoJSON points; or - for standard input
    #[arg(value_name = "DATA")]
    pub(crate) path: PathBuf,
    #[command(flatten)]
    pub(crate) format: Format,
}

/// How a file is written.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct Format {
    /// The file's encoding, such as windows-1252 or euc-kr [default: UTF-8]
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    encoding: Option<String>,
    /// The workbook's sheet [default: the first]
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    sheet: Option<String>,
    /// The line that names the columns, lines such as 1-2, or none [default: found out]
    #[arg(long, value_name = "N|none", value_parser = header, help_heading = "Reading")]
    header: Option<Header>,
    /// What separates the cells: a character, tab, or space for runs of spaces [default: found out]
    #[arg(long, value_name = "CHAR", value_parser = separator, help_heading = "Reading")]
    separator: Option<char>,
    /// Read a row with too few cells as ending in gaps
    #[arg(long, help_heading = "Reading")]
    pad_rows: bool,
    /// More text that means a missing cell, which a model remembers; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Reading")]
    missing: Vec<String>,
    /// The decimal mark, where numbers such as 1,234 do not show it
    #[arg(long, value_name = "MARK", help_heading = "Reading",
        value_parser = one_of(&[("point", DecimalMark::Point), ("comma", DecimalMark::Comma)]))]
    decimal: Option<DecimalMark>,
    /// The order of dates such as 01/02/2024
    #[arg(long, value_name = "ORDER", help_heading = "Reading",
        value_parser = one_of(&[("day-first", DateOrder::DayFirst), ("month-first", DateOrder::MonthFirst), ("year-first", DateOrder::YearFirst)]))]
    dates: Option<DateOrder>,
    /// Whether spellings such as Lyon and lyon are one category or two [default: one, unless case
    /// plainly carries meaning]
    #[arg(long, value_name = "CHOICE", help_heading = "Reading",
        value_parser = one_of(&[("merge", Spellings::Merge), ("keep", Spellings::Keep)]))]
    spellings: Option<Spellings>,
}

/// Which columns to learn from, where no model says.
#[derive(clap::Args)]
#[command(next_help_heading = "Columns")]
struct Selection {
    /// Columns not to read
    #[arg(long, value_name = "COL", num_args = 1..)]
    ignore: Vec<String>,
    /// Columns to read as categories
    #[arg(long, value_name = "COL", num_args = 1..)]
    categorical: Vec<String>,
    /// Columns to read as numbers although they look like codes, or are typed as text
    #[arg(long, value_name = "COL", num_args = 1..)]
    numeric: Vec<String>,
    /// Columns to learn from although they look like identifiers, groups or dates
    #[arg(long, value_name = "COL", num_args = 1..)]
    include: Vec<String>,
    /// The column that names each row [default: distinct values, named as an id]
    #[arg(long, value_name = "COL")]
    key: Option<String>,
    /// The column that marks rows which belong together, such as one patient's visits [default:
    /// values that repeat, named as an id]
    #[arg(long, value_name = "COL|none")]
    group: Option<String>,
    /// The column of dates or numbers that orders the rows in time [default: a column of dates]
    #[arg(long, value_name = "COL|none")]
    time: Option<String>,
}

/// A table to learn from.
#[derive(clap::Args)]
pub(crate) struct Data {
    #[command(flatten)]
    pub(crate) input: Input,
    #[command(flatten)]
    selection: Selection,
}

/// Parses an option into a library's value, by name.
pub(crate) fn one_of<T: Clone + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).try_map(|name| {
        choices
            .iter()
            .find(|choice| choice.0 == name)
            .map(|choice| choice.1.clone())
            .ok_or("unknown")
    })
}

fn header(text: &str) -> Result<Header, &'static str> {
    let line = |text: &str| text.parse().ok().filter(|&line| line > 0);
    let header = match text.split_once('-') {
        _ if text == "none" => Some(Header::None),
        Some((first, last)) => line(first)
            .zip(line(last))
            .filter(|(first, last)| first <= last)
            .map(|(first, last)| Header::Lines(first, last)),
        None => line(text).map(Header::Line),
    };
    header.ok_or("expected a line's number from 1, lines such as 1-2, or none")
}

fn separator(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        "comma" => Ok(','),
        "semicolon" => Ok(';'),
        _ => text.parse().map_err(|_| "expected one character, tab or space"),
    }
}

impl Data {
    /// A reader with the user's options.
    pub(crate) fn reader(&self) -> Reader {
        let Selection { ignore, categorical, numeric, include, .. } = &self.selection;
        self.input
            .reader()
            .ignore(ignore)
            .categorical(categorical)
            .numeric(numeric)
            .include(include)
    }

    pub(crate) fn key(&self) -> Option<&str> {
        self.selection.key.as_deref()
    }

    pub(crate) fn includes(&self, name: &str) -> bool {
        self.selection.include.iter().any(|included| included.eq_ignore_ascii_case(name))
    }

    /// The table with the roles that the user gave its columns.
    pub(crate) fn with_roles(&self, table: &Table) -> Result<Table> {
        let Selection { key, group, time, .. } = &self.selection;
        Ok(Roles { key: key.clone(), group: group.clone(), time: time.clone() }.apply(table)?)
    }
}

impl Input {
    /// A reader with the user's options.
    pub(crate) fn reader(&self) -> Reader {
        let Format {
            encoding,
            sheet,
            header,
            separator,
            pad_rows,
            missing,
            decimal,
            dates,
            spellings,
        } = &self.format;
        let reader = Reader::new().missing(missing).pad_rows(*pad_rows);
        let reader = header.iter().copied().fold(reader, Reader::header);
        let reader = separator.iter().copied().fold(reader, Reader::separator);
        let reader = encoding.as_deref().into_iter().fold(reader, Reader::encoding);
        let reader = sheet.as_deref().into_iter().fold(reader, Reader::sheet);
        let reader = decimal.iter().copied().fold(reader, Reader::decimal);
        let reader = dates.iter().copied().fold(reader, Reader::dates);
        spellings.iter().copied().fold(reader, Reader::spellings)
    }

    /// The file, unless it is standard input.
    pub(crate) fn file(&self) -> Option<&Path> {
        Some(self.path.as_path()).filter(|path| *path != "-")
    }

    /// The points, if it is a GeoJSON file.
    fn points(&self, reader: &Reader, place: Option<Coordinates>) -> Result<Option<Table>> {
        let extension = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension != "geojson" && (extension != "json" || place.is_none()) {
            return Ok(None);
        }
        let names = place.as_ref().map_or(["lon", "lat"], Coordinates::names);
        Ok(Some(spatial_dt::read_points(reader, &self.path, names)?))
    }

    /// The whole table. The reader's notes are shown.
    pub(crate) fn table(&self, reader: &Reader) -> Result<Table> {
        self.table_at(reader, None)
    }

    /// Like [`table`](Self::table), where `place` names the coordinates of GeoJSON points.
    pub(crate) fn table_at(&self, reader: &Reader, place: Option<Coordinates>) -> Result<Table> {
        let table = match (self.points(reader, place)?, self.file()) {
            (Some(points), _) => points,
            (None, Some(path)) => reader.read(path)?,
            (None, None) => reader.read_from(STANDARD_INPUT, io::stdin())?,
        };
        terminal::notes(table.notes().iter().filter(|note| !matches!(note, Note::Fault(_))));
        Ok(table)
    }

    /// The table in chunks, promptly from a slow pipe; good rows come before a bad one's error.
    pub(crate) fn chunks(
        &self,
        reader: &Reader,
    ) -> Result<impl Iterator<Item = Result<Table>> + Send + use<>> {
        self.chunks_at(reader, None)
    }

    /// Like [`chunks`](Self::chunks), where `place` names the coordinates of GeoJSON points.
    pub(crate) fn chunks_at(
        &self,
        reader: &Reader,
        place: Option<Coordinates>,
    ) -> Result<impl Iterator<Item = Result<Table>> + Send + use<>> {
        let chunks: Box<dyn Iterator<Item = _> + Send> =
            match (self.points(reader, place)?, self.file()) {
                (Some(points), _) => Box::new([Ok(points)].into_iter()),
                (None, Some(path)) => Box::new(reader.chunks(path)?),
                (None, None) => Box::new(reader.chunks_from(STANDARD_INPUT, io::stdin())?),
            };
        Ok(chunks.map(|chunk| Ok(chunk.inspect(|chunk| terminal::notes(chunk.notes()))?)))
    }
}
