//! Arrow IPC: files, which are also Feather, and streams.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};

use arrow_array::RecordBatch;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::ArrowError;

use super::Store;
use super::arrow::{self, Batch};
use crate::read::builder::Builder;
use crate::read::{Reader, Reading};
use crate::{Error, limits};

const FORMAT: &str = "Arrow";

pub(super) fn start_file(
    name: &str,
    store: Store<'_>,
    options: &Reader,
) -> Result<Reading<'static>, Error> {
    match store {
        Store::Path(path) => {
            let file = File::open(path).map_err(|cause| Error::io(name, cause))?;
            start_seekable(name, BufReader::new(file), options)
        }
        bytes @ Store::Bytes(_) => {
            start_seekable(name, Cursor::new(bytes.read_all(name, limits::FILE_BYTES)?), options)
        }
    }
}

fn start_seekable<'a>(
    name: &str,
    mut file: impl Read + Seek + Send + 'a,
    options: &Reader,
) -> Result<Reading<'a>, Error> {
    let schema = arrow::decode(name, FORMAT, || FileReader::try_new(&mut file, None))?.schema();
    let builder = Builder::new(options, arrow::layout(name, arrow::headings(&schema))?)?;
    let positions = builder.positions();
    let projected = Vec::from_iter(0..positions.len());
    let batches = arrow::decode(name, FORMAT, || FileReader::try_new(file, Some(positions)))?;
    Ok(arrow::reading(builder, decoded(name, batches, projected)))
}

pub(super) fn start_stream<'a>(
    name: &str,
    store: Store<'a>,
    options: &Reader,
) -> Result<Reading<'a>, Error> {
    let bytes = store.open(name)?;
    let batches = arrow::decode(name, FORMAT, || StreamReader::try_new_buffered(bytes, None))?;
    let builder = Builder::new(options, arrow::layout(name, arrow::headings(&batches.schema()))?)?;
    let positions = builder.positions();
    Ok(arrow::reading(builder, decoded(name, batches, positions)))
}

fn decoded<I: Iterator<Item = Result<RecordBatch, ArrowError>>>(
    name: &str,
    mut batches: I,
    positions: Vec<usize>,
) -> impl Iterator<Item = Result<Batch, Error>> + use<I> {
    let name = name.to_owned();
    std::iter::from_fn(move || {
        let batch = arrow::decode(&name, FORMAT, || batches.next().transpose()).transpose()?;
        Some(batch.map(|batch| Batch::of(&batch, &positions)))
    })
}
