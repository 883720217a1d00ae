//! Writing tables as CSV or JSON Lines.

use std::io::{self, Write};
use std::ops::Range;

use csv::{ByteRecord, QuoteStyle, WriterBuilder};
use rayon::prelude::*;

use crate::table::Notation;
use crate::{Cell, Column, Table, text};

const CELLS_PER_TASK: usize = 1 << 14;
const TASKS_PER_WRITE: usize = 16;

/// Writes table after table as the rows of one file. Each is written at once, so that whoever reads
/// a pipe need not wait.
///
/// ```
/// use core_data::{Column, Table, Writer};
///
/// let table = Table::new([Column::categories("note", ["a, b", "=1+1"])])?;
/// let mut bytes = Vec::new();
/// Writer::csv(&mut bytes).write(&table)?;
/// assert_eq!(bytes, b"note\n\"a, b\"\n'=1+1\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Writer<W> {
    output: W,
    format: Format,
}

#[derive(Debug)]
enum Format {
    /// With the header, once it is written.
    Csv(Option<Vec<String>>),
    JsonLines,
}

impl<W: Write> Writer<W> {
    /// CSV with a header. Text that a spreadsheet would run as a formula is
    /// [guarded](text::guarded). The file cannot gain columns, so those that the first table lacked
    /// are left out.
    pub fn csv(output: W) -> Self {
        Self { output, format: Format::Csv(None) }
    }

    /// A JSON object on a line for each row.
    pub fn json_lines(output: W) -> Self {
        Self { output, format: Format::JsonLines }
    }

    /// Writes the rows of a table, and flushes.
    pub fn write(&mut self, table: &Table) -> io::Result<()> {
        let mut columns: Vec<&Column> = table.columns().iter().collect();
        let lines = match &mut self.format {
            Format::JsonLines => json_lines,
            Format::Csv(Some(header)) => {
                if header.len() != columns.len() {
                    columns.retain(|column| header.iter().any(|name| name == column.name()));
                }
                csv_lines
            }
            Format::Csv(header) => {
                let names = header.insert(columns.iter().map(|c| c.name().to_owned()).collect());
                let mut csv = csv_writer(names.iter().map(String::as_str));
                csv.write_record(names.iter().map(|name| text::guarded(name).into_owned()))?;
                self.output.write_all(&finish(csv)?)?;
                csv_lines
            }
        };
        let (rows, task_rows) = (table.row_count(), CELLS_PER_TASK.div_ceil(columns.len().max(1)));
        let task = |&first: &usize| lines(&columns, first..rows.min(first + task_rows));
        for firsts in (0..rows).step_by(task_rows).collect::<Vec<_>>().chunks(TASKS_PER_WRITE) {
            let parts: Vec<Vec<u8>> = firsts.par_iter().map(task).collect::<io::Result<_>>()?;
            parts.iter().try_for_each(|bytes| self.output.write_all(bytes))?;
        }
        self.output.flush()
    }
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

fn csv_lines(columns: &[&Column], rows: Range<usize>) -> io::Result<Vec<u8>> {
    let label = |cell| if let Cell::Label(label) = cell { Some(label) } else { None };
    let texts = columns.iter().filter(|column| column.as_codes().is_some());
    let texts = texts.flat_map(|column| rows.clone().filter_map(|row| label(column.cell(row))));
    let (mut csv, mut record) = (csv_writer(texts), ByteRecord::new());
    let mut digits = zmij::Buffer::new();
    for row in rows {
        record.clear();
        for column in columns {
            match column.cell(row) {
                // A line with nothing on it would be lost by whatever reads the file.
                Cell::Missing if columns.len() == 1 => record.push_field(b"?"),
                Cell::Missing => record.push_field(b""),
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

fn json_lines(columns: &[&Column], rows: Range<usize>) -> io::Result<Vec<u8>> {
    let (mut bytes, mut digits) = (Vec::new(), zmij::Buffer::new());
    for row in rows {
        bytes.push(b'{');
        for (at, column) in columns.iter().enumerate() {
            bytes.extend((at > 0).then_some(b','));
            serde_json::to_writer(&mut bytes, column.name())?;
            bytes.push(b':');
            match column.cell(row) {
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
