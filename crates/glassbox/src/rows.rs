//! Writing rows to standard output, as CSV or JSON Lines.

use std::io::{self, Write};

use anyhow::Result;
use core_data::{Cell, Column, Table, text};
use rayon::prelude::*;
use serde_json::Value;

use crate::Settings;
use crate::answers::Output;

/// Writes chunk after chunk, each at once, so that whoever reads the pipe need not wait.
pub(crate) struct RowWriter {
    is_json: bool,
    /// The CSV header, once it is written.
    header: Option<Vec<String>>,
}

impl RowWriter {
    pub(crate) fn new(settings: Settings) -> Self {
        Self { is_json: settings.json, header: None }
    }

    pub(crate) fn write_table(&mut self, table: &Table) -> Result<()> {
        self.write(table, table.columns().iter().map(Column::name), Vec::new())
    }

    /// Writes the `kept` columns of `table`, then `outputs`. A CSV file cannot gain columns, so
    /// those that the first chunk lacked, such as a new class's probability, are left out of it.
    pub(crate) fn write(
        &mut self,
        table: &Table,
        kept: impl IntoIterator<Item = impl AsRef<str>>,
        outputs: Vec<Output>,
    ) -> Result<()> {
        const CELLS_PER_TASK: usize = 1 << 14;
        const TASKS_PER_WRITE: usize = 16;
        let mut columns = named(table, kept, outputs)?;
        let mut stdout = io::stdout().lock();
        if !self.is_json {
            if let Some(header) =
                self.header.as_ref().filter(|header| header.len() != columns.len())
            {
                columns.retain(|(name, _)| header.contains(name));
            } else if self.header.is_none() {
                let header =
                    self.header.insert(columns.iter().map(|(name, _)| name.clone()).collect());
                let names: Vec<_> = header.iter().map(|name| csv_text(name)).collect();
                writeln!(stdout, "{}", names.join(","))?;
            }
        }
        let (rows, task_rows) = (table.row_count(), CELLS_PER_TASK.div_ceil(columns.len().max(1)));
        let format = |&first: &usize| {
            let mut bytes = Vec::new();
            let line = if self.is_json { json_line } else { csv_line };
            (first..rows.min(first + task_rows))
                .try_for_each(|row| line(&mut bytes, &columns, row))?;
            Ok(bytes)
        };
        for firsts in (0..rows).step_by(task_rows).collect::<Vec<_>>().chunks(TASKS_PER_WRITE) {
            let parts: Vec<Vec<u8>> = firsts.par_iter().map(format).collect::<Result<_>>()?;
            parts.iter().try_for_each(|bytes| stdout.write_all(bytes))?;
        }
        Ok(stdout.flush()?)
    }
}

/// The `kept` columns of `table`, then `outputs`, each with the name to write.
pub(crate) fn named(
    table: &Table,
    kept: impl IntoIterator<Item = impl AsRef<str>>,
    outputs: Vec<Output>,
) -> Result<Vec<(String, Output)>> {
    let kept = table.select(kept)?;
    // A kept column must not pass for one of ours.
    let kept_name = |name: &str| {
        let is_taken = outputs.iter().any(|output| output.name() == name);
        if is_taken { format!("{name}_given") } else { name.to_owned() }
    };
    let kept = kept.columns().iter().map(|c| (kept_name(c.name()), Output::Column(c.clone())));
    let mut columns: Vec<(String, Output)> = kept.collect();
    columns.extend(outputs.into_iter().map(|output| (output.name().to_owned(), output)));
    Ok(columns)
}

impl Output {
    fn name(&self) -> &str {
        match self {
            Self::Column(column) => column.name(),
            Self::Flags(name, _) | Self::Values(name, _) => name,
        }
    }
}

fn csv_line(bytes: &mut Vec<u8>, columns: &[(String, Output)], row: usize) -> Result<()> {
    for (at, (_, output)) in columns.iter().enumerate() {
        bytes.extend((at > 0).then_some(b','));
        match output {
            Output::Column(column) => match column.cell(row) {
                // A line with nothing on it would be lost by whatever reads the file.
                Cell::Missing if columns.len() == 1 => bytes.push(b'?'),
                Cell::Missing => {}
                Cell::Number(days) if column.field().is_date() => {
                    bytes.extend(column.field().show(days).bytes())
                }
                Cell::Number(number) => push_number(bytes, number),
                Cell::Label(label) => bytes.extend_from_slice(csv_text(label).as_bytes()),
            },
            Output::Flags(_, flags) => write!(bytes, "{}", flags[row])?,
            Output::Values(_, values) => bytes.extend(csv_text(&values[row]).bytes()),
        }
    }
    bytes.push(b'\n');
    Ok(())
}

fn csv_text(text: &str) -> std::borrow::Cow<'_, str> {
    let text = text::guarded(text);
    // Some spreadsheets split at semicolons and tabs too, which would start a new, unguarded cell.
    let needs_quotes = text.contains([',', ';', '\t', '"', '\n', '\r']);
    if needs_quotes { format!("\"{}\"", text.replace('"', "\"\"")).into() } else { text }
}

fn push_number(bytes: &mut Vec<u8>, number: f64) {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format(number);
    bytes.extend_from_slice(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
}

pub(crate) fn json_line(
    bytes: &mut Vec<u8>,
    columns: &[(String, Output)],
    row: usize,
) -> Result<()> {
    bytes.push(b'{');
    for (at, (name, output)) in columns.iter().enumerate() {
        bytes.extend((at > 0).then_some(b','));
        serde_json::to_writer(&mut *bytes, name)?;
        bytes.push(b':');
        match output {
            Output::Column(column) => match column.cell(row) {
                Cell::Number(days) if column.field().is_date() => {
                    serde_json::to_writer(&mut *bytes, &Value::from(column.field().show(days)))?;
                }
                Cell::Number(number) if number.is_finite() => push_number(bytes, number),
                cell => serde_json::to_writer(&mut *bytes, &cell)?,
            },
            Output::Flags(_, flags) => write!(bytes, "{}", flags[row])?,
            Output::Values(_, values) => bytes.extend_from_slice(values[row].as_bytes()),
        }
    }
    bytes.extend(b"}\n");
    Ok(())
}
