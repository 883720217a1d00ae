//! Parquet: only the columns that are read, a few thousand rows at a time.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, StringArray};
use arrow_schema::{DataType, Schema, TimeUnit};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type;
use parquet::errors::ParquetError;
use parquet::file::reader::ChunkReader;
use rayon::prelude::*;

use super::Store;
use super::arrow::{self, Batch};
use super::parts::{self, Partition};
use crate::read::builder::Builder;
use crate::read::rows::layout::Heading;
use crate::read::{Extent, Reader, Reading, place};
use crate::text::quoted;
use crate::{Error, limits};

const FORMAT: &str = "Parquet";

enum Home {
    Disk(PathBuf),
    Memory(Bytes),
}

struct Part {
    name: String,
    home: Home,
    partitions: Vec<Partition>,
}

pub(super) fn start(
    name: &str,
    store: Store<'_>,
    options: &Reader,
    extent: Extent,
) -> Result<Reading<'static>, Error> {
    let parts = match store {
        Store::Path(path) => {
            let on_disk = |parts::Part { path, partitions }| Part {
                name: path.display().to_string(),
                home: Home::Disk(path),
                partitions,
            };
            parts::find(&path)?.into_iter().map(on_disk).collect()
        }
        bytes @ Store::Bytes(_) => {
            let home = Home::Memory(bytes.read_all(name, limits::FILE_BYTES)?.into());
            vec![Part { name: name.to_owned(), home, partitions: Vec::new() }]
        }
    };
    let mut headings = arrow::headings(parts[0].metadata()?.schema());
    for Partition { column, .. } in &parts[0].partitions {
        if headings.iter().all(|heading| heading.name != *column) {
            headings.push(Heading::named(column));
        }
    }
    let all_names: Vec<String> = headings.iter().map(|heading| heading.name.clone()).collect();
    let mut builder = Builder::new(options, arrow::layout(name, headings)?)?;
    let columns: Vec<WantedColumn> = builder
        .positions()
        .into_iter()
        .map(|position| WantedColumn::new(&all_names[position], position, &parts))
        .collect();
    if extent != Extent::Chunk {
        let rows = parts.iter().try_fold(0usize, |rows, part| {
            Ok::<_, Error>(rows.saturating_add(rows_in(&part.metadata()?)))
        })?;
        Error::check_limit("rows in the file", rows, limits::LINES)?;
        Error::check_limit("cells", rows.saturating_mul(columns.len()), limits::CELLS)?;
        builder.expect_rows(rows);
    }
    let (mut parts, mut open) = (parts.into_iter(), None::<OpenPart>);
    let mut next = move || loop {
        if let Some(batch) = open.as_mut().map(OpenPart::next).transpose()?.flatten() {
            return Ok(Some(batch));
        }
        let Some(part) = parts.next() else { return Ok(None) };
        open = Some(part.open(&columns)?);
    };
    Ok(arrow::reading(builder, std::iter::from_fn(move || next().transpose())))
}

fn rows_in(metadata: &ArrowReaderMetadata) -> usize {
    let groups = metadata.metadata().row_groups().iter();
    groups.fold(0, |rows, group| rows.saturating_add(group.num_rows().max(0) as usize))
}

struct WantedColumn {
    name: String,
    /// Where the first part has it.
    position: usize,
    /// Whether folders give it, and it is a whole number in each.
    is_whole_partition: bool,
}

impl WantedColumn {
    fn new(name: &str, position: usize, parts: &[Part]) -> Self {
        let partitions = parts
            .iter()
            .flat_map(|part| &part.partitions)
            .filter(|partition| partition.column == name);
        let is_whole_partition = partitions
            .filter_map(|partition| partition.value.as_ref())
            .all(|value| value.parse::<i64>().is_ok_and(|whole| whole.to_string() == *value));
        Self { name: name.to_owned(), position, is_whole_partition }
    }
}

/// Where a part has a column.
enum Supply {
    /// Among the arrays of a decoder.
    Decoded { decoder: usize, array: usize },
    /// In the name of a folder, repeated for a whole batch.
    Constant(ArrayRef),
}

struct OpenPart {
    name: String,
    /// Each has some of the columns, so that they can work side by side.
    decoders: Vec<ParquetRecordBatchReader>,
    supplies: Vec<Supply>,
    rows_left: usize,
    batch_rows: usize,
}

impl Part {
    fn metadata(&self) -> Result<ArrowReaderMetadata, Error> {
        arrow::decode(&self.name, FORMAT, || match &self.home {
            Home::Disk(path) => {
                ArrowReaderMetadata::load(&File::open(path)?, ArrowReaderOptions::new())
            }
            Home::Memory(bytes) => ArrowReaderMetadata::load(bytes, ArrowReaderOptions::new()),
        })
    }

    fn open(self, columns: &[WantedColumn]) -> Result<OpenPart, Error> {
        let metadata = self.metadata()?;
        let metadata = with_quicker_types(&metadata).unwrap_or(metadata);
        let (fields, batch_rows) = (metadata.schema().fields(), arrow::block_rows(columns.len()));
        let root = |column: &WantedColumn| {
            let is_in_place =
                fields.get(column.position).is_some_and(|field| *field.name() == column.name);
            is_in_place
                .then_some(column.position)
                .or_else(|| fields.find(&column.name).map(|(root, _)| root))
        };
        let mut roots: Vec<usize> = columns.iter().filter_map(root).collect();
        roots.sort_unstable();
        let share = roots.len().div_ceil(2 * rayon::current_num_threads()).max(1);
        let supply = |column: &WantedColumn| match root(column)
            .and_then(|root| roots.binary_search(&root).ok())
        {
            Some(at) => Ok(Supply::Decoded { decoder: at / share, array: at % share }),
            None => self.constant(column, batch_rows).map(Supply::Constant),
        };
        let supplies = columns.iter().map(supply).collect::<Result<_, _>>()?;
        let decoder = |roots: &[usize]| {
            arrow::decode(&self.name, FORMAT, || match &self.home {
                Home::Disk(path) => decoder(File::open(path)?, &metadata, roots, batch_rows),
                Home::Memory(bytes) => decoder(bytes.clone(), &metadata, roots, batch_rows),
            })
        };
        let decoders = roots.chunks(share).map(decoder).collect::<Result<_, _>>()?;
        Ok(OpenPart {
            name: self.name,
            decoders,
            supplies,
            rows_left: rows_in(&metadata),
            batch_rows,
        })
    }

    fn constant(&self, column: &WantedColumn, rows: usize) -> Result<ArrayRef, Error> {
        let lacks = || {
            place(&self.name, None).error(format!(
                "this part lacks column {}, which the first part has",
                quoted(&column.name)
            ))
        };
        let partition = self
            .partitions
            .iter()
            .find(|partition| partition.column == column.name)
            .ok_or_else(lacks)?;
        let value = partition.value.as_deref();
        Ok(if column.is_whole_partition {
            Arc::new(Int64Array::from(vec![value.and_then(|value| value.parse().ok()); rows]))
        } else {
            Arc::new(StringArray::from(vec![value; rows]))
        })
    }
}

fn decoder(
    bytes: impl ChunkReader + 'static,
    metadata: &ArrowReaderMetadata,
    roots: &[usize],
    batch_rows: usize,
) -> Result<ParquetRecordBatchReader, ParquetError> {
    let columns = ProjectionMask::roots(metadata.parquet_schema(), roots.iter().copied());
    ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, metadata.clone())
        .with_projection(columns)
        .with_batch_size(batch_rows)
        .build()
}

/// Asks for text that is stored as a dictionary to stay one, and for Spark's old timestamps in
/// microseconds, since nanoseconds end in the year 2262.
fn with_quicker_types(metadata: &ArrowReaderMetadata) -> Option<ArrowReaderMetadata> {
    let mut fields = metadata.schema().fields().to_vec();
    for (leaf, chunk) in metadata.metadata().row_groups().first()?.columns().iter().enumerate() {
        let field = fields.get_mut(metadata.parquet_schema().get_column_root_idx(leaf))?;
        // Without a dictionary, each text would take four bytes for its length alone.
        let is_coded = chunk.uncompressed_size() / 4 < chunk.num_values();
        let kind = match field.data_type() {
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View if is_coded => {
                DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into())
            }
            DataType::Timestamp(_, zone) if chunk.column_type() == Type::INT96 => {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
            }
            _ => continue,
        };
        *field = field.as_ref().clone().with_data_type(kind).into();
    }
    let options = ArrowReaderOptions::new().with_schema(Schema::new(fields).into());
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), options).ok()
}

impl OpenPart {
    fn next(&mut self) -> Result<Option<Batch>, Error> {
        let rows = self.batch_rows.min(self.rows_left);
        if rows == 0 {
            return Ok(None);
        }
        self.rows_left -= rows;
        let decode = |decoder: &mut ParquetRecordBatchReader| {
            arrow::decode(&self.name, FORMAT, || match decoder.next().transpose() {
                Ok(batch) => batch
                    .filter(|batch| batch.num_rows() == rows)
                    .ok_or("its columns differ in length".into()),
                Err(cause) => Err(cause.to_string()),
            })
        };
        let batches: Vec<_> = self.decoders.par_iter_mut().map(decode).collect::<Result<_, _>>()?;
        let array = |supply: &Supply| match supply {
            Supply::Decoded { decoder, array } => batches[*decoder].column(*array).clone(),
            Supply::Constant(array) => array.slice(0, rows),
        };
        Ok(Some(Batch { rows, arrays: self.supplies.iter().map(array).collect() }))
    }
}
