//! The reader's options.

use super::{DateOrder, DecimalMark, Header, Spellings};
use crate::Field;

/// Reads CSV, TSV and ARFF and, with the features of those names, xlsx, Arrow and Parquet. Any of
/// them may be gzipped.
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
    pub(super) encoding: Option<String>,
    #[cfg_attr(not(feature = "xlsx"), expect(dead_code))]
    pub(super) sheet: Option<String>,
    pub(super) separator: Option<char>,
    pub(super) header: Option<Header>,
    pub(super) pads_rows: bool,
    pub(super) missing: Vec<String>,
    pub(super) decimal: Option<DecimalMark>,
    pub(super) dates: Option<DateOrder>,
    pub(super) spellings: Option<Spellings>,
    pub(super) ignore: Vec<String>,
    pub(super) categorical: Vec<String>,
    pub(super) numeric: Vec<String>,
    pub(super) classes: Vec<String>,
    pub(super) include: Vec<String>,
    pub(super) keep: Vec<String>,
    pub(super) keeps_all: bool,
    keeps_every_row: Option<bool>,
    pub(super) is_lenient: bool,
    pub(super) chunk_rows: usize,
    pub(super) fields: Option<Vec<ModelField>>,
}

#[derive(Clone, Debug)]
pub(super) struct ModelField {
    pub(super) field: Field,
    pub(super) is_required: bool,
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

    /// What separates the cells. A space means any run of spaces and tabs [default: found out].
    pub fn separator(self, separator: char) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Where the names of the columns are [default: found out].
    pub fn header(self, header: Header) -> Self {
        Self { header: Some(header), ..self }
    }

    /// Whether a row with too few cells ends in gaps [default: it is an error].
    pub fn pad_rows(self, pads_rows: bool) -> Self {
        Self { pads_rows, ..self }
    }

    /// More texts that mean a missing cell, in any column. Numbers match by value, and a model
    /// remembers them.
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

    /// What to do with categories such as `Lyon` and `lyon` [default: they are merged, with a
    /// note, unless case plainly carries meaning].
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

    /// Columns to read as numbers, even if they look like codes or are typed as text.
    pub fn numeric(mut self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.numeric.extend(owned(columns));
        self
    }

    /// Columns that will be taken as classes, so that `1.1` and `1.10` must stay apart.
    pub fn classes(mut self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.classes.extend(owned(columns));
        self
    }

    /// Columns to learn from even if they look like identifiers, row numbers or dates.
    pub fn include(mut self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.include.extend(owned(columns));
        self
    }

    /// Columns that a [`Writer`](crate::Writer) is to write exactly as they were typed. Those that
    /// would not be read are carried along as text, out of learning.
    pub fn keep(mut self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.keep.extend(owned(columns));
        self
    }

    /// Like [`keep`](Self::keep), for every column.
    pub fn keep_all(self) -> Self {
        Self { keeps_all: true, ..self }
    }

    /// Whether a row of bare separators is a row of gaps, so that each row in gets a row out
    /// [default: only against a model's [`fields`](Self::fields)].
    pub fn every_row(self, keeps_every_row: bool) -> Self {
        Self { keeps_every_row: Some(keeps_every_row), ..self }
    }

    pub(super) fn has_every_row(&self) -> bool {
        self.keeps_every_row.unwrap_or(self.fields.is_some())
    }

    /// Reads on past faults, to show what can be shown. A bad cell becomes a gap, a bad row is
    /// skipped, and the table's notes hold a [`Note::Fault`](crate::Note::Fault) for each.
    pub fn lenient(self) -> Self {
        Self { is_lenient: true, ..self }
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

    fn with_fields<'a>(
        mut self,
        new: impl IntoIterator<Item = &'a Field>,
        is_required: bool,
    ) -> Self {
        self.fields
            .get_or_insert_default()
            .extend(new.into_iter().map(|field| ModelField { field: field.clone(), is_required }));
        self
    }
}
