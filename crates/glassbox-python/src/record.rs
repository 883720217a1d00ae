//! One row, from a dict.

use core_data::{Cell, DataError, Field, Kind, Row, Schema};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyString};

use crate::wording::exception;

/// Ever new keys must not fill the memory.
const MAX_KEYS: usize = 100_000;

/// Finds the columns that a dict's keys name.
pub(crate) struct Keys {
    /// The position for each key met so far, or `None` if the model has no such column.
    positions: Py<PyDict>,
    /// The same for the first dict's keys, in their order. Later dicts mostly repeat those very objects.
    usual: PyOnceLock<Vec<(Py<PyAny>, Option<usize>)>>,
}

/// A dict's cells.
pub(crate) struct Record {
    pub(crate) row: Row,
    /// How many of its keys named a column.
    pub(crate) matched: usize,
}

impl Keys {
    pub(crate) fn new(py: Python<'_>) -> Self {
        Self { positions: PyDict::new(py).unbind(), usual: PyOnceLock::new() }
    }

    pub(crate) fn position(
        &self,
        schema: &Schema,
        key: &Bound<'_, PyAny>,
    ) -> PyResult<Option<usize>> {
        let positions = self.positions.bind(key.py());
        if let Some(position) = positions.get_item(key)? {
            return position.extract();
        }
        let name = key.str()?.to_string();
        // The columns of an array are `x0`, `x1` and so on.
        let by_number = || schema.column(&format!("x{}", key.extract::<usize>().ok()?)).ok();
        let position = schema.column(&name).ok().or_else(by_number);
        if positions.len() < MAX_KEYS {
            positions.set_item(key, position)?;
        }
        Ok(position)
    }

    /// A column that the dict lacks is a gap.
    #[inline]
    pub(crate) fn record(&self, schema: &Schema, cells: &Bound<'_, PyDict>) -> PyResult<Record> {
        let usual = self.usual.get_or_try_init(cells.py(), || {
            let entry =
                |key: Bound<'_, _>| Ok((key.clone().unbind(), self.position(schema, &key)?));
            cells.keys().into_iter().map(entry).collect::<PyResult<_>>()
        })?;
        let mut record = Record { row: schema.row(), matched: 0 };
        for (at, (key, value)) in cells.iter().enumerate() {
            let position = match usual.get(at) {
                Some((own, position)) if key.is(own) => *position,
                _ => self.position(schema, &key)?,
            };
            if let Some(column) = position {
                set(&mut record.row, &schema.fields()[column], column, &value)?;
                record.matched += 1;
            }
        }
        Ok(record)
    }

    /// An error for the first column that the dict lacks.
    pub(crate) fn check_whole(&self, schema: &Schema, cells: &Bound<'_, PyDict>) -> PyResult<()> {
        let named = cells.keys().into_iter().map(|key| self.position(schema, &key));
        let named = named.collect::<PyResult<Vec<_>>>()?;
        match (0..schema.fields().len()).find(|&column| !named.contains(&Some(column))) {
            Some(column) => Err(PyValueError::new_err(format!(
                "the row has no `{}`; give `None` for a gap",
                schema.fields()[column].name()
            ))),
            None => Ok(()),
        }
    }
}

/// Sets a cell to a Python value, read as a frame's would be.
#[inline]
pub(crate) fn set(
    row: &mut Row,
    field: &Field,
    column: usize,
    value: &Bound<'_, PyAny>,
) -> PyResult<()> {
    let mut set = |cell: Cell<'_>| -> Result<(), DataError> {
        row.set(column, if is_marked(field, cell) { Cell::Missing } else { cell })
    };
    let outcome = if let Ok(number) = value.cast_exact::<PyFloat>() {
        set(number.value().into())
    } else if let Ok(text) = value.cast::<PyString>() {
        set(text.to_str()?.into())
    } else if value.is_none() {
        set(Cell::Missing)
    } else if let (Ok(flag), Kind::Category) = (value.cast::<PyBool>(), field.kind()) {
        set(if flag.is_true() { "true" } else { "false" }.into())
    } else if value.is_instance_of::<PyInt>() && field.kind() == Kind::Category {
        // A float would round a long code.
        set(value.str()?.to_str()?.into())
    } else if value.is_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>() {
        set(value.extract::<f64>()?.into())
    } else {
        let plain = value.py().import("glassbox._columns")?.call_method1("plain", (value,))?;
        if plain.is(value) {
            let (name, found) = (field.name(), value.get_type().name()?);
            return Err(PyTypeError::new_err(format!("`{name}` cannot be a {found}")));
        }
        return self::set(row, field, column, &plain);
    };
    outcome.map_err(exception)
}

/// Whether the model was told that this marks a gap.
#[inline]
fn is_marked(field: &Field, cell: Cell<'_>) -> bool {
    field.gap_marks().iter().any(|mark| match cell {
        Cell::Label(text) => mark == text.trim(),
        Cell::Number(number) => mark.parse() == Ok(number),
        Cell::Missing => false,
    })
}
