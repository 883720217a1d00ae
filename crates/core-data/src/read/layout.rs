//! What a file says before its rows: its dialect, and the names of its columns.

use super::blocks::Blocks;
use super::header::{self, Top};
use super::records::{Dialect, Records, Rest};
use super::source::Workbook;
use super::{arff, place, separator};
use crate::table::labels::tidy;
use crate::{Error, Field, Message, Note, Remedy, text};

pub(super) struct Layout {
    pub(super) file: String,
    pub(super) dialect: Dialect,
    pub(super) header_line: Option<u64>,
    pub(super) names: Vec<String>,
    /// For each column, its kind and categories if the file declares them.
    pub(super) declared: Vec<Option<Field>>,
    pub(super) notes: Vec<Note>,
}

/// What the start of a file shows.
enum Start {
    /// The layout, the first rows of data, and where those end.
    Rows(Layout, Records, Rest),
    /// No row of data yet, in the whole records that end here.
    NoRows(Rest),
    /// An ARFF header that has not ended.
    OpenHeader,
}

/// Reads as far as the first rows of data, and returns them with the layout.
pub(super) fn find(
    blocks: &mut Blocks<'_>,
    workbook: Option<Workbook>,
) -> Result<(Layout, Records), Error> {
    loop {
        blocks.extend_prefix();
        let (text, is_last) = blocks.prefix();
        if text.as_bytes().iter().take(4).any(|&byte| byte == 0) {
            let problem = Message::from("this is not UTF-8 text; for UTF-16, pass ")
                + Remedy::text("encoding", "utf-16le");
            return Err(place(&blocks.name, 1).error(problem));
        }
        let start = match workbook {
            None if arff::is_arff(text) => start_of_arff(&blocks.name, text, is_last)?,
            _ => start_of_delimited(&blocks.name, text, is_last, workbook.is_some())?,
        };
        match start {
            Start::Rows(mut layout, records, rest) => {
                layout.notes.extend(workbook.and_then(|workbook| workbook.note));
                blocks.dialect = layout.dialect;
                blocks.advance(rest);
                return Ok((layout, records));
            }
            Start::NoRows(rest) if is_last && rest.offset < text.len() => {
                return Err(blocks.open_quote(rest.line));
            }
            Start::NoRows(_) | Start::OpenHeader => blocks.obstacle().map_or(Ok(()), Err)?,
        }
        if blocks.has_ended() {
            let problem = "there are no rows of data; a file needs a header and at least one row";
            return Err(place(&blocks.name, None).error(problem));
        }
    }
}

fn start_of_arff(file: &str, text: &str, is_last: bool) -> Result<Start, Error> {
    let Some(arff::Header { names, declared, end }) = arff::header(file, text)? else {
        return Ok(Start::OpenHeader);
    };
    let (records, rest) = Records::split(&text[end.offset..], end.line, Dialect::Arff, is_last);
    let rest = Rest { offset: end.offset + rest.offset, ..rest };
    if records.len() == 0 {
        return Ok(Start::NoRows(rest));
    }
    if records.cell(0, 0).starts_with('{') {
        let problem = "sparse ARFF cannot be read; save the file as dense ARFF or CSV";
        return Err(place(file, records.line(0)).error(problem));
    }
    let (file, dialect) = (file.to_owned(), Dialect::Arff);
    let layout = Layout { file, dialect, header_line: None, names, declared, notes: Vec::new() };
    Ok(Start::Rows(layout, records, rest))
}

fn start_of_delimited(
    file: &str,
    text: &str,
    is_last: bool,
    is_sheet: bool,
) -> Result<Start, Error> {
    let declared_separator = separator::declared(text);
    let dialect = if is_sheet {
        Dialect::Sheet
    } else {
        Dialect::Csv(declared_separator.unwrap_or_else(|| separator::likeliest(text)))
    };
    let (mut records, rest) = Records::split(text, 1, dialect, is_last);
    if declared_separator.is_some() {
        records.drop_first(records.len().min(1));
    }
    if records.len() < 2 {
        return Ok(Start::NoRows(rest));
    }
    let header = match header::find(&records) {
        Top::Names(record) => record,
        Top::Data(record) => {
            let problem = "this row holds data, not names; add a header row above it";
            return Err(place(file, records.line(record)).error(problem));
        }
    };
    let (names, line) = (names(&records, header), records.line(header));
    let skipped = format!("the header is on line {line}; the text above it is skipped");
    let layout = Layout {
        file: file.to_owned(),
        dialect,
        header_line: Some(line),
        declared: vec![None; names.len()],
        names,
        notes: (header > 0).then_some(Note::remark(skipped)).into_iter().collect(),
    };
    records.drop_first(header + 1);
    Ok(if records.len() == 0 { Start::NoRows(rest) } else { Start::Rows(layout, records, rest) })
}

/// The names in a header. A column without one is named for its position.
fn names(records: &Records, header: usize) -> Vec<String> {
    let name = |(at, cell): (usize, &str)| match tidy(text::unguarded(cell)) {
        name if name.is_empty() => format!("column_{}", at + 1),
        name => name.into_owned(),
    };
    records.cells(header).take(records.extent(header)).enumerate().map(name).collect()
}
