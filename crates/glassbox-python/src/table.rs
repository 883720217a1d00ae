//! Tables, as NumPy's arrays.

use core_data::{Column, LeftOut, Values};
use numpy::{PyArray1, ToPyArray};
use pyo3::prelude::*;

use crate::wording::{self, NoteFields, exception};

/// A table that was read, or that holds answers.
#[pyclass(frozen, module = "glassbox._core")]
pub(crate) struct Table(pub(crate) core_data::Table);

/// A column, for Python to make its own of.
#[derive(IntoPyObject)]
struct Parts<'py> {
    name: String,
    kind: &'static str,
    /// Numbers, days, or codes that are -1 for a gap.
    values: Bound<'py, PyAny>,
    labels: Vec<String>,
}

fn parts<'py>(py: Python<'py>, column: &Column) -> Parts<'py> {
    let (kind, values) = match column.values() {
        Values::Numbers(numbers) => (
            if column.field().is_date() { "date" } else { "number" },
            numbers.to_pyarray(py).into_any(),
        ),
        Values::Codes(codes) => (
            if column.is_boolean() { "flag" } else { "category" },
            PyArray1::from_iter(py, codes.iter().map(|code| code.cast_signed())).into_any(),
        ),
    };
    let labels = column.labels().iter().map(ToString::to_string).collect();
    Parts { name: column.name().into(), kind, values, labels }
}

#[pymethods]
impl Table {
    fn columns<'py>(&self, py: Python<'py>) -> Vec<Parts<'py>> {
        self.0.columns().iter().map(|column| parts(py, column)).collect()
    }

    fn __len__(&self) -> usize {
        self.0.row_count()
    }

    /// What reading it decided.
    fn notes(&self) -> Vec<NoteFields> {
        wording::notes(self.0.notes(), None)
    }

    /// The columns that only count the rows.
    fn row_numbers(&self) -> Vec<&str> {
        let is_count = |column: &&Column| column.left_out() == Some(LeftOut::RowNumber);
        self.0.columns().iter().filter(is_count).map(Column::name).collect()
    }

    /// Each class of a column, and the first row that has it.
    fn first_rows(&self, name: &str) -> PyResult<Vec<(String, usize)>> {
        let classes = self.0.column(name).map_err(exception)?.to_categories();
        let mut rows = vec![None; classes.labels().len()];
        for (row, &code) in classes.as_codes().unwrap_or_default().iter().enumerate() {
            rows.get_mut(code as usize).map(|first| first.get_or_insert(row));
        }
        let labels = classes.labels().iter().zip(rows);
        Ok(labels.filter_map(|(label, row)| Some((label.to_string(), row?))).collect())
    }
}
