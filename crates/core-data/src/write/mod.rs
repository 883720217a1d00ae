//! Writing tables: as `text`, or with their types through `arrow`.

#[cfg(feature = "arrow")]
mod arrow;
mod text;

use std::io::{self, Write};

use crate::{Column, Table};

/// Writes table after table as the rows of one file. Text is written at once, so that whoever reads
/// a pipe need not wait. Only JSON Lines can gain columns: the other formats leave out those that
/// the first table lacked.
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
pub struct Writer<W> {
    output: W,
    format: Format,
    /// The columns of the first table, once it is written.
    names: Option<Vec<String>>,
}

enum Format {
    Csv,
    JsonLines,
    #[cfg(feature = "arrow")]
    Typed(arrow::Encoder),
}

impl<W: Write> Writer<W> {
    /// CSV with a header. Text that a spreadsheet would run as a formula is
    /// [guarded](crate::text::guarded).
    pub fn csv(output: W) -> Self {
        Self { output, format: Format::Csv, names: None }
    }

    /// A JSON object on a line for each row.
    pub fn json_lines(output: W) -> Self {
        Self { output, format: Format::JsonLines, names: None }
    }

    /// An Arrow IPC file, which is whole only after [`finish`](Self::finish).
    #[cfg(feature = "arrow")]
    pub fn arrow(output: W) -> Self {
        Self { output, format: Format::Typed(arrow::Encoder::Ipc(None)), names: None }
    }

    /// A Parquet file, which is whole only after [`finish`](Self::finish).
    #[cfg(feature = "parquet")]
    pub fn parquet(output: W) -> Self {
        Self { output, format: Format::Typed(arrow::Encoder::Parquet(None)), names: None }
    }

    /// Writes the rows of a table, and flushes.
    pub fn write(&mut self, table: &Table) -> io::Result<()> {
        let (mut columns, rows): (Vec<&Column>, _) =
            (table.columns().iter().collect(), table.row_count());
        let is_first = self.names.is_none();
        let names = self
            .names
            .get_or_insert_with(|| columns.iter().map(|column| column.name().to_owned()).collect());
        if names.len() != columns.len() && !matches!(self.format, Format::JsonLines) {
            columns.retain(|column| names.iter().any(|name| name == column.name()));
        }
        match &mut self.format {
            Format::Csv => {
                if is_first {
                    self.output.write_all(&text::csv_header(&columns)?)?;
                }
                text::write(&mut self.output, &columns, rows, text::csv_lines)?;
            }
            Format::JsonLines => text::write(&mut self.output, &columns, rows, text::json_lines)?,
            #[cfg(feature = "arrow")]
            Format::Typed(encoder) => self.output.write_all(&encoder.encode(&columns, rows)?)?,
        }
        self.output.flush()
    }

    /// Ends the file, and gives back what it was written to.
    pub fn finish(mut self) -> io::Result<W> {
        #[cfg(feature = "arrow")]
        if let Format::Typed(encoder) = self.format {
            self.output.write_all(&encoder.finish()?)?;
        }
        self.output.flush()?;
        Ok(self.output)
    }
}
