//! The `DATA` argument, and the options for reading it.

use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use core_data::{DateOrder, DecimalMark, Reader, Spellings, Table};
use glassbox_models::spatial_dt::{self, Coordinates};

use crate::terminal;

const STANDARD_INPUT: &str = "standard input";

/// A table, and how to read it.
#[derive(clap::Args)]
pub(crate) struct Input {
    /// A CSV, TSV, ARFF or xlsx file, plain or gzipped; GeoJSON points; or - for standard input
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
    /// More text that means a missing cell; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Reading")]
    missing: Vec<String>,
    /// The decimal mark, where numbers such as 1,234 do not show it
    #[arg(long, value_name = "MARK", help_heading = "Reading",
        value_parser = one_of(&[("point", DecimalMark::Point), ("comma", DecimalMark::Comma)]))]
    decimal: Option<DecimalMark>,
    /// The order of dates such as 01/02/2024
    #[arg(long, value_name = "ORDER", help_heading = "Reading",
        value_parser = one_of(&[("day-first", DateOrder::DayFirst), ("month-first", DateOrder::MonthFirst)]))]
    dates: Option<DateOrder>,
    /// Whether spellings such as Lyon and lyon are one category or two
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

impl Data {
    /// A reader with the user's options.
    pub(crate) fn reader(&self) -> Reader {
        let Selection { ignore, categorical, include, .. } = &self.selection;
        self.input.reader().ignore(ignore).categorical(categorical).include(include)
    }

    pub(crate) fn includes(&self, name: &str) -> bool {
        self.selection.include.iter().any(|included| included.eq_ignore_ascii_case(name))
    }

    /// The table with the roles that the user gave its columns.
    pub(crate) fn with_roles(&self, table: &Table) -> Result<Table> {
        let Selection { key, group, time, .. } = &self.selection;
        let column = |name: &&str| *name != "none";
        let table = key.iter().try_fold(table.clone(), |table, key| table.with_key(key))?;
        let table = group
            .iter()
            .try_fold(table, |table, name| table.with_group(Some(&**name).filter(column)))?;
        Ok(time
            .iter()
            .try_fold(table, |table, name| table.with_time(Some(&**name).filter(column)))?)
    }
}

impl Input {
    /// A reader with the user's options.
    pub(crate) fn reader(&self) -> Reader {
        let Format { encoding, sheet, missing, decimal, dates, spellings } = &self.format;
        let reader = Reader::new().missing(missing);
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

    /// A GeoJSON file's points as CSV, and what errors call that.
    fn points(&self, place: Option<Coordinates>) -> Result<Option<(String, Cursor<String>)>> {
        let extension = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension != "geojson" && (extension != "json" || place.is_none()) {
            return Ok(None);
        }
        let names = place.as_ref().map_or(["lon", "lat"], Coordinates::names);
        let name = format!("{} (read as a table, with feature 1 on line 2)", self.path.display());
        Ok(Some((name, Cursor::new(spatial_dt::points_as_csv(&self.path, names)?))))
    }

    /// The whole table. The reader's notes are shown.
    pub(crate) fn table(&self, reader: &Reader) -> Result<Table> {
        self.table_at(reader, None)
    }

    /// Like [`table`](Self::table), where `place` names the coordinates of GeoJSON points.
    pub(crate) fn table_at(&self, reader: &Reader, place: Option<Coordinates>) -> Result<Table> {
        let table = match (self.points(place)?, self.file()) {
            (Some((name, csv)), _) => as_plain(reader).read_from(&name, csv)?,
            (None, Some(path)) => reader.read(path)?,
            (None, None) => reader.read_from(STANDARD_INPUT, io::stdin())?,
        };
        terminal::notes(table.notes());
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
        let chunks = match (self.points(place)?, self.file()) {
            (Some((name, csv)), _) => as_plain(reader).chunks_from(&name, csv)?,
            (None, Some(path)) => reader.chunks(path)?,
            (None, None) => reader.chunks_from(STANDARD_INPUT, io::stdin())?,
        };
        Ok(chunks.enumerate().map(|(index, chunk)| {
            let chunk = chunk?;
            terminal::notes(chunk.notes().iter().filter(|_| index == 0));
            Ok(chunk)
        }))
    }
}

/// JSON fixes the encoding and the decimal mark.
fn as_plain(reader: &Reader) -> Reader {
    reader.clone().encoding("utf-8").decimal(DecimalMark::Point)
}
