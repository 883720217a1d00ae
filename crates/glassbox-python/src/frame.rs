//! Python's columns, as Arrow's batches over the same memory.
#![allow(unsafe_code, reason = "borrowing memory from Python takes a pointer on trust")]

use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::types::{
    DurationMicrosecondType, Float32Type, Float64Type, Int32Type, Int64Type,
    TimestampMicrosecondType, UInt64Type,
};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, DictionaryArray, PrimitiveArray, RecordBatch,
    RecordBatchReader, StructArray, new_empty_array,
};
use arrow_buffer::{Buffer, NullBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field, Schema};
use core_data::{Chunks, DateOrder, DecimalMark, Reader, Spellings};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyFloat, PyString};
use serde::Deserialize;

use crate::wording::options;
use crate::work::Outcome;

/// What errors call the data.
const NAME: &str = "the data";
/// A batch of a row-major array stays in the cache while its columns are gathered.
const BATCH_ROWS: usize = 1 << 13;

fn refusal(cause: impl ToString) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

/// A column that gives any run of its rows as an array.
#[pyclass(frozen, from_py_object, module = "glassbox._core")]
#[derive(Clone)]
pub(crate) struct Column {
    /// Where its chunks end, of which there is at least one. No run crosses an end.
    ends: Vec<usize>,
    run: Arc<dyn Fn(Range<usize>) -> ArrayRef + Send + Sync>,
}

#[pymethods]
impl Column {
    /// The named columns of anything that has `__arrow_c_stream__`.
    #[staticmethod]
    fn of_stream(source: &Bound<'_, PyAny>) -> PyResult<Vec<(String, Self)>> {
        let capsule = source.call_method0("__arrow_c_stream__")?;
        let stream = capsule.cast::<PyCapsule>()?.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: by Arrow's PyCapsule interface, a capsule of this name holds a stream that its
        // receiver may move out.
        let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
        let reader = reader.map_err(refusal)?;
        let schema = reader.schema();
        let batches = source.py().detach(|| reader.collect::<Result<Vec<_>, _>>());
        let batches = batches.map_err(refusal)?;
        let column = |(at, field): (usize, &Arc<Field>)| {
            let chunks = batches.iter().map(|batch| batch.column(at).clone());
            let chunks = chunks.chain([new_empty_array(field.data_type())]).collect();
            (field.name().clone(), Self::of_chunks(chunks))
        };
        Ok(schema.fields().iter().enumerate().map(column).collect())
    }

    /// An aligned array whose stride is not negative. Dates and durations come as microseconds.
    #[staticmethod]
    fn of_array(
        values: &Bound<'_, PyAny>,
        kind: &str,
        gaps: Option<PyReadonlyArray1<'_, bool>>,
    ) -> PyResult<Self> {
        let known = gaps.map(|gaps| NullBuffer::from_iter(gaps.as_array().iter().map(|gap| !gap)));
        match kind {
            "float64" => Self::of_strided::<Float64Type>(values.cast()?, known),
            "float32" => Self::of_strided::<Float32Type>(values.cast()?, known),
            "int64" => Self::of_strided::<Int64Type>(values.cast()?, known),
            "int32" => Self::of_strided::<Int32Type>(values.cast()?, known),
            "uint64" => Self::of_strided::<UInt64Type>(values.cast()?, known),
            "date" => Self::of_strided::<TimestampMicrosecondType>(values.cast()?, known),
            "duration" => Self::of_strided::<DurationMicrosecondType>(values.cast()?, known),
            _ => {
                let flags = values.extract::<PyReadonlyArray1<'_, bool>>()?;
                let flags = flags.as_array().into_iter().copied().collect();
                Ok(Self::of_chunks(vec![Arc::new(BooleanArray::new(flags, known))]))
            }
        }
    }

    /// An array of objects, if each is text, `None` or NaN, and any is text.
    #[staticmethod]
    fn of_text(cells: PyReadonlyArray1<'_, Py<PyAny>>) -> PyResult<Option<Self>> {
        let (mut texts, mut has_text) = (LargeStringBuilder::new(), false);
        for cell in cells.as_array().iter().map(|cell| cell.bind(cells.py())) {
            if let Ok(text) = cell.cast::<PyString>() {
                texts.append_value(text.to_str()?);
                has_text = true;
            } else if cell.is_none() || cell.cast::<PyFloat>().is_ok_and(|n| n.value().is_nan()) {
                texts.append_null();
            } else {
                return Ok(None);
            }
        }
        Ok(has_text.then(|| Self::of_chunks(vec![Arc::new(texts.finish())])))
    }

    /// So many nested values, which no model reads.
    #[staticmethod]
    fn of_nested(rows: usize) -> Self {
        let run = |rows: Range<usize>| -> ArrayRef {
            Arc::new(StructArray::new_empty_fields(rows.len(), None))
        };
        Self { ends: vec![rows], run: Arc::new(run) }
    }

    /// Categories, where these 32-bit codes are positions among the `labels`.
    fn decoded(&self, labels: &Self) -> PyResult<Self> {
        let codes = self.whole().as_primitive_opt::<Int32Type>().cloned();
        let codes = codes.ok_or_else(|| refusal("codes must have 32 bits"))?;
        let coded = DictionaryArray::try_new(codes, labels.whole()).map_err(refusal)?;
        Ok(Self::of_chunks(vec![Arc::new(coded)]))
    }

    fn __len__(&self) -> usize {
        self.ends[self.ends.len() - 1]
    }
}

impl Column {
    fn whole(&self) -> ArrayRef {
        (self.run)(0..self.ends[0])
    }

    fn of_chunks(chunks: Vec<ArrayRef>) -> Self {
        let lengths = chunks.iter().map(|chunk| chunk.len());
        let ends: Vec<usize> = Vec::from_iter(lengths.scan(0, |end, rows| {
            *end += rows;
            Some(*end)
        }));
        let own = ends.clone();
        let run = move |rows: Range<usize>| {
            let at = own.partition_point(|&end| end < rows.end);
            chunks[at].slice(rows.start - (own[at] - chunks[at].len()), rows.len())
        };
        Self { ends, run: Arc::new(run) }
    }

    fn of_strided<T: ArrowPrimitiveType<Native: Element>>(
        array: &Bound<'_, PyArray1<T::Native>>,
        known: Option<NullBuffer>,
    ) -> PyResult<Self> {
        let (rows, size) = (array.len(), size_of::<T::Native>());
        if rows == 0 {
            return Ok(Self::of_chunks(vec![new_empty_array(&T::DATA_TYPE)]));
        }
        let stride = usize::try_from(array.strides()[0]).ok().filter(|bytes| bytes % size == 0);
        let start = NonNull::new(array.data()).filter(|start| start.is_aligned());
        let (Some(stride), Some(start)) = (stride.map(|bytes| bytes / size), start) else {
            return Err(refusal("an array must be aligned, and run forwards"));
        };
        let owner = Arc::new(AssertUnwindSafe(array.clone().unbind()));
        let bytes = ((rows - 1) * stride + 1) * size;
        // SAFETY: these bytes run from the array's first cell to its last, within one allocation,
        // which `owner` keeps alive. Any bits are a number.
        let memory = unsafe { Buffer::from_custom_allocation(start.cast(), bytes, owner) };
        let cells = ScalarBuffer::<T::Native>::from(memory);
        let run = move |rows: Range<usize>| -> ArrayRef {
            let known = known.as_ref().map(|known| known.slice(rows.start, rows.len()));
            let values = match stride {
                1 => cells.slice(rows.start, rows.len()),
                _ => Vec::from_iter(rows.map(|row| cells[row * stride])).into(),
            };
            Arc::new(PrimitiveArray::<T>::new(values, known))
        };
        Ok(Self { ends: vec![rows], run: Arc::new(run) })
    }
}

/// How a frame's text is to be read.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Format {
    missing: Vec<String>,
    dates: Option<DateOrder>,
    decimal: Option<DecimalMark>,
    spellings: Option<Spellings>,
}

/// Named columns of one length, and how to read them.
#[pyclass(frozen, from_py_object, module = "glassbox._core")]
#[derive(Clone)]
pub(crate) struct Frame {
    columns: Vec<Column>,
    schema: Arc<Schema>,
    pub(crate) rows: usize,
    /// With the options for its text.
    pub(crate) reader: Reader,
}

#[pymethods]
impl Frame {
    #[new]
    fn new(columns: Vec<(String, Column)>, format: &str) -> PyResult<Self> {
        let rows = columns.first().map_or(0, |(_, column)| column.__len__());
        if let Some((name, column)) = columns.iter().find(|(_, column)| column.__len__() != rows) {
            let found = core_data::text::count(column.__len__(), "row");
            return Err(refusal(format!(
                "`{name}` has {found}, but the other columns have {rows}"
            )));
        }
        let field = |(name, column): &(String, Column)| {
            Field::new(name, (column.run)(0..0).data_type().clone(), true)
        };
        let schema = Arc::new(Schema::new(Vec::from_iter(columns.iter().map(field))));
        let Format { missing, dates, decimal, spellings } = options(format)?;
        let reader = dates.into_iter().fold(Reader::new().missing(missing), Reader::dates);
        let reader = decimal.into_iter().fold(reader, Reader::decimal);
        let reader = spellings.into_iter().fold(reader, Reader::spellings);
        let columns = columns.into_iter().map(|(_, column)| column).collect();
        Ok(Self { columns, schema, rows, reader })
    }
}

impl Frame {
    pub(crate) fn holds_text(&self, name: &str) -> bool {
        self.schema.field_with_name(name).map(Field::data_type).is_ok_and(DataType::is_string)
    }

    fn batches(&self) -> impl Iterator<Item = RecordBatch> + Send + use<> {
        let ends = self.columns.iter().flat_map(|column| column.ends.iter().copied());
        let mut cuts = Vec::from_iter(ends.chain((0..self.rows).step_by(BATCH_ROWS)));
        cuts.sort_unstable();
        cuts.dedup();
        let (columns, schema) = (self.columns.clone(), self.schema.clone());
        (1..cuts.len()).map(move |at| {
            let arrays = columns.iter().map(|column| (column.run)(cuts[at - 1]..cuts[at]));
            RecordBatch::try_new(schema.clone(), arrays.collect())
                .expect("columns keep their types")
        })
    }

    pub(crate) fn read(&self, reader: &Reader) -> Outcome<core_data::Table> {
        Ok(reader.read_frame(NAME, self.rows, self.batches())?)
    }

    pub(crate) fn chunks(&self, reader: &Reader) -> Outcome<Chunks> {
        Ok(reader.frame_chunks(NAME, self.batches())?)
    }
}
