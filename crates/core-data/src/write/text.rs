//! Rows as CSV or JSON Lines.

use std::io::{self, Write};
use std::ops::Range;

use csv::{ByteRecord, QuoteStyle, WriterBuilder};
use rayon::prelude::*;

use crate::table::Notation;
use crate::{Cell, Column, text};

const CELLS_PER_TASK: usize = 1 << 14;
const TASKS_PER_WRITE: usize = 16;

type Lines = fn(&[&Column], Range<usize>) -> io::Result<Vec<u8>>;

/// Writes all the rows, whose `lines` are made in parallel.
pub(super) fn write(
    output: &mut impl Write,
    columns: &[&Column],
    rows: usize,
    lines: Lines,
) -> io::Result<()> {
    let task_rows = CELLS_PER_TASK.div_ceil(columns.len().max(1));
    let task = |&first: &usize| lines(columns, first..rows.min(first + task_rows));
    for firsts in (0..rows).step_by(task_rows).collect::<Vec<_>>().chunks(TASKS_PER_WRITE) {
        let parts: Vec<Vec<u8>> = firsts.par_iter().map(task).collect::<io::Result<_>>()?;
        parts.iter().try_for_each(|bytes| output.write_all(bytes))?;
    }
    Ok(())
}

pub(super) fn csv_header(columns: &[&Column]) -> io::Result<Vec<u8>> {
    let mut csv = csv_writer(columns.iter().map(|column| column.name()));
    csv.write_record(columns.iter().map(|column| text::guarded(column.name()).into_owned()))?;
    finish(csv)
}

/// A writer for cells with these texts. Some spreadsheets split at semicolons and tabs too, which
/// would start a new, unguarded cell, so those are quoted as commas are.
fn csv_writer<'a>(mut texts: impl Iterator<Item = &'a str>) -> csv::Writer<Vec<u8>> {
    let has_tab = texts.any(|text| text.contains('\t'));
    let style = if has_tab { QuoteStyle::NonNumeric } else { QuoteStyle::Necessary };
    // A cell that holds the comment mark is quoted.
    WriterBuilder::new().quote_style(style).comment(Some(b';')).from_writer(Vec::new())
}

fn finish(csv: csv::Writer<Vec<u8>>) -> io::Result<Vec<u8>> {
    csv.into_inner().map_err(csv::IntoInnerError::into_error)
}

pub(super) fn csv_lines(columns: &[&Column], rows: Range<usize>) -> io::Result<Vec<u8>> {
    let label = |cell| if let Cell::Label(label) = cell { Some(label) } else { None };
    let texts =
        columns.iter().filter(|column| column.as_codes().is_some() || column.as_typed.is_some());
    let texts =
        texts.flat_map(|column| rows.clone().filter_map(|row| label(column.typed_cell(row))));
    let (mut csv, mut record) = (csv_writer(texts), ByteRecord::new());
    let mut digits = zmij::Buffer::new();
    for row in rows {
        record.clear();
        for column in columns {
            match column.typed_cell(row) {
                // A line with nothing on it would be lost by whatever reads the file.
                Cell::Missing if columns.len() == 1 => record.push_field(b"?"),
                Cell::Missing => record.push_field(b""),
                Cell::Number(number) if let Some(typed) = &column.as_typed => {
                    record.push_field(text::guarded(&typed.styled(number)).as_bytes())
                }
                Cell::Number(days) if column.field().is_date() => {
                    record.push_field(column.field().show(days).as_bytes())
                }
                Cell::Number(number) => record.push_field(shortest(&mut digits, number)),
                Cell::Label(label) => record.push_field(text::guarded(label).as_bytes()),
            }
        }
        csv.write_byte_record(&record)?;
    }
    finish(csv)
}

pub(super) fn json_lines(columns: &[&Column], rows: Range<usize>) -> io::Result<Vec<u8>> {
    let (mut bytes, mut digits) = (Vec::new(), zmij::Buffer::new());
    for row in rows {
        bytes.push(b'{');
        for (at, column) in columns.iter().enumerate() {
            bytes.extend((at > 0).then_some(b','));
            serde_json::to_writer(&mut bytes, column.name())?;
            bytes.push(b':');
            match column.valued_cell(row) {
                Cell::Number(days) if column.field().is_date() => {
                    serde_json::to_writer(&mut bytes, &column.field().show(days))?
                }
                Cell::Number(number) if number.is_finite() => {
                    bytes.extend_from_slice(shortest(&mut digits, number))
                }
                Cell::Label(json) if column.notation != Notation::Plain => {
                    bytes.extend_from_slice(json.as_bytes())
                }
                cell => serde_json::to_writer(&mut bytes, &cell)?,
            }
        }
        bytes.extend(b"}\n");
    }
    Ok(bytes)
}

fn shortest(buffer: &mut zmij::Buffer, number: f64) -> &[u8] {
    let digits = buffer.format(number);
    digits.strip_suffix(".0").unwrap_or(digits).as_bytes()
}
