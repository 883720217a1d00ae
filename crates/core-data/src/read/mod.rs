//! Reading people's files.
//!
//! Bytes become text (`source`), text becomes blocks of records (`records`, `blocks`), the first
//! block shows the layout (`layout`, from `separator` and `header`, or from `arff`) and each
//! column's format (`format`), and `builder` turns records into tables.

mod arff;
mod blocks;
mod builder;
mod chunks;
mod column;
mod dates;
mod format;
mod header;
mod layout;
mod numbers;
mod plain_numbers;
mod recent;
mod records;
mod screening;
mod separator;
mod source;
mod spellings;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use self::blocks::Blocks;
use self::builder::Builder;
pub use self::chunks::Chunks;
pub use self::dates::DateOrder;
pub(crate) use self::dates::parse_iso;
pub use self::numbers::DecimalMark;
use self::records::Records;
use self::source::Bytes;
pub use self::spellings::Spellings;
use crate::{Error, Field, Place, Table};

impl Table {
    /// Reads a file with the defaults of [`Reader`].
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Reader::new().read(path)
    }
}

/// Reads CSV, TSV and dense ARFF, plain or gzipped, and xlsx with the feature of that name.
///
/// It finds the separator, the header, and each column's kind and format. What is broken or
/// ambiguous is an error that names the line, the column and the remedy.
///
/// ```
/// let file = "Sales by town\n\ntown;price\nLyon;1.234,5\nNice;-\n";
/// let table = core_data::Reader::new().missing(["-"]).read_from("sales", file.as_bytes())?;
/// assert_eq!(table.column("price")?.cell(0), 1234.5.into());
/// # Ok::<(), core_data::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reader {
    encoding: Option<String>,
    sheet: Option<String>,
    missing: Vec<String>,
    decimal: Option<DecimalMark>,
    dates: Option<DateOrder>,
    spellings: Option<Spellings>,
    ignore: Vec<String>,
    categorical: Vec<String>,
    include: Vec<String>,
    keep: Vec<String>,
    keeps_all: bool,
    chunk_rows: usize,
    /// A model's fields, each with whether the file must have it.
    fields: Option<Vec<(Field, bool)>>,
}

fn owned(texts: impl IntoIterator<Item = impl AsRef<str>>) -> impl Iterator<Item = String> {
    texts.into_iter().map(|text| text.as_ref().trim().to_owned())
}

impl Reader {
    /// A reader with the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The encoding of a file that has no byte-order mark, such as `euc-kr` [default: UTF-8].
    pub fn encoding(self, label: &str) -> Self {
        Self { encoding: Some(label.to_owned()), ..self }
    }

    /// The sheet of a workbook [default: the first visible one that holds anything].
    pub fn sheet(self, name: &str) -> Self {
        Self { sheet: Some(name.to_owned()), ..self }
    }

    /// More texts that mean a missing cell, in any column.
    pub fn missing(mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.missing.extend(owned(texts));
        self
    }

    /// The decimal mark of columns that do not show theirs, such as one of `1,234`.
    pub fn decimal(self, mark: DecimalMark) -> Self {
        Self { decimal: Some(mark), ..self }
    }

    /// The order of dates that do not show theirs, such as `01/02/2024`.
    pub fn dates(self, order: DateOrder) -> Self {
        Self { dates: Some(order), ..self }
    }

    /// What to do with categories such as `Lyon` and `lyon` [default: an error].
    pub fn spellings(self, spellings: Spellings) -> Self {
        Self { spellings: Some(spellings), ..self }
    }

    /// Columns not to read.
    pub fn ignore(mut self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.ignore.extend(owned(columns));
        self
    }

    /// Columns to read as categories, whatever they hold.
    pub fn categorical(mut self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.categorical.extend(owned(columns));
        self
    }

    /// Columns to learn from even if they look like identifiers, row numbers or dates.
    pub fn include(mut self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.include.extend(owned(columns));
        self
    }

    /// Columns to carry along as text, out of learning, where they would not be read.
    pub fn keep(mut self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.keep.extend(owned(columns));
        self
    }

    /// Like [`keep`](Self::keep), for every column.
    pub fn keep_all(self) -> Self {
        Self { keeps_all: true, ..self }
    }

    /// The fewest rows in each of a file's [`chunks`](Self::chunks) but the last. A pipe's chunks
    /// never wait for more.
    pub fn chunk_rows(self, rows: usize) -> Self {
        Self { chunk_rows: rows, ..self }
    }

    /// Reads only these columns, as these kinds: give it a model's `schema().fields()`.
    pub fn fields<'a>(self, fields: impl IntoIterator<Item = &'a Field>) -> Self {
        self.with_fields(fields, true)
    }

    /// Like [`fields`](Self::fields), for columns that the file may lack.
    pub fn optional_fields<'a>(self, fields: impl IntoIterator<Item = &'a Field>) -> Self {
        self.with_fields(fields, false)
    }

    fn with_fields<'a>(mut self, new: impl IntoIterator<Item = &'a Field>, required: bool) -> Self {
        self.fields.get_or_insert_default().extend(new.into_iter().map(|f| (f.clone(), required)));
        self
    }

    /// Reads a whole file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table, Error> {
        let (name, file) = open(path.as_ref())?;
        let length = file.metadata().map_or(0, |metadata| metadata.len());
        self.read_whole(&name, Box::new(file), length)
    }

    /// Reads a whole stream of bytes. Errors call it `name`.
    pub fn read_from(&self, name: &str, bytes: impl Read + Send) -> Result<Table, Error> {
        self.read_whole(name, Box::new(bytes), 0)
    }

    /// `length`, if not 0, is the number of bytes, from which the rows are estimated.
    fn read_whole(&self, name: &str, bytes: Bytes<'_>, length: u64) -> Result<Table, Error> {
        let (mut blocks, mut builder, mut records) = self.start(name, bytes)?;
        let blocks_expected = length as f64 / blocks.bytes_read() as f64;
        builder.expect_rows((1.02 * blocks_expected * records.len() as f64) as usize);
        loop {
            // The next block is inflated and split while this one is parsed.
            let (appended, next) = rayon::join(|| builder.append(&records), || blocks.next());
            appended?;
            blocks.check_length()?;
            match next.transpose()? {
                Some(next) => records = next,
                None => break,
            }
        }
        let (table, fault) = builder.take();
        fault.map_or(Ok(table), Err)
    }

    /// Reads a file a few thousand rows at a time, in memory that does not grow with its length.
    pub fn chunks(&self, path: impl AsRef<Path>) -> Result<Chunks, Error> {
        let (name, file) = open(path.as_ref())?;
        if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            Ok(Chunks::new(self.start(&name, Box::new(file))?, self.chunk_rows))
        } else {
            self.chunks_from(&name, file)
        }
    }

    /// Like [`chunks`](Self::chunks), for a pipe or socket: when it is slow, rows are handed over
    /// as they come. A thread of its own waits for the bytes.
    pub fn chunks_from(
        &self,
        name: &str,
        bytes: impl Read + Send + 'static,
    ) -> Result<Chunks, Error> {
        let (text, workbook) = source::open(name, Box::new(bytes), self)?;
        Ok(Chunks::new(self.start_from(Blocks::live(name, text), workbook)?, 0))
    }

    fn start<'a>(&self, name: &str, bytes: Bytes<'a>) -> Result<Started<'a>, Error> {
        let (text, workbook) = source::open(name, bytes, self)?;
        self.start_from(Blocks::new(name, text), workbook)
    }

    fn start_from<'a>(
        &self,
        mut blocks: Blocks<'a>,
        workbook: Option<source::Workbook>,
    ) -> Result<Started<'a>, Error> {
        let (layout, first) = layout::find(&mut blocks, workbook)?;
        Ok((blocks, Builder::new(self, layout, &first)?, first))
    }
}

/// The blocks still to come, the builder, and the first records of data.
type Started<'a> = (Blocks<'a>, Builder, Records);

fn open(path: &Path) -> Result<(String, File), Error> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|cause| Error::io(&name, cause))?;
    Ok((name, file))
}

fn place(file: &str, line: impl Into<Option<u64>>) -> Place {
    Place { file: Some(file.to_owned()), line: line.into(), ..Place::default() }
}
