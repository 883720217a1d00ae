//! A fitted model of any kind.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use core_data::files::{Readers, Replacement};
use core_data::{Cell, Field, Kind, Reader};
use glassbox_models::{AnyModel, Form, OneAnswer, ReportOptions, UpdateOptions};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};

use crate::answers::{Matrix, Part, each_chunk};
use crate::frame::Frame;
use crate::record::{Keys, Record};
use crate::shards;
use crate::table::Table;
use crate::wording::{self, NoteFields, SummaryFields, exception};
use crate::work::{Outcome, briefly, guarded, run};

/// From so many rows, an update works on a copy of the model, so that Ctrl-C can abandon it.
const LONG_UPDATE_ROWS: usize = 2000;

#[pyclass(module = "glassbox._core")]
pub(crate) struct Model {
    /// Jobs share it. A change meanwhile goes to a copy.
    inner: Arc<AnyModel>,
    keys: Keys,
}

/// The model as it now is, for a job that must not keep it from changing.
pub(crate) fn shared(model: &Bound<'_, Model>) -> PyResult<Arc<AnyModel>> {
    Ok(model.try_borrow()?.inner.clone())
}

/// Each row's distances and ids, row after row.
type Neighbours<'py> = (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<i64>>);

impl Model {
    pub(crate) fn of(py: Python<'_>, model: AnyModel) -> Self {
        Self { inner: Arc::new(model), keys: Keys::new(py) }
    }

    /// A stream's rows may lack columns, as river's do. Elsewhere that is a slip.
    #[inline]
    fn record(&self, cells: &Bound<'_, PyDict>) -> PyResult<Record> {
        let schema = self.inner.schema();
        let record = self.keys.record(schema, cells)?;
        if record.matched < schema.fields().len() && !self.inner.is_online() {
            self.keys.check_whole(schema, cells)?;
        }
        Ok(record)
    }

    #[inline]
    fn answer_one(&self, cells: &Bound<'_, PyDict>) -> PyResult<OneAnswer> {
        let row = self.record(cells)?.row;
        guarded(|| self.inner.answer_one(&row))
    }

    /// Changes a copy, which then takes the model's place.
    fn change(
        this: &Bound<'_, Self>,
        work: impl FnOnce(&mut AnyModel) -> Outcome<SummaryFields> + Send + 'static,
    ) -> PyResult<SummaryFields> {
        let model = shared(this)?;
        let (model, summary) = run(this.py(), None, move |_| {
            let mut model = AnyModel::clone(&model);
            work(&mut model).map(|summary| (model, summary))
        })?;
        this.try_borrow_mut()?.inner = Arc::new(model);
        Ok(summary)
    }
}

#[pymethods]
impl Model {
    /// From the bytes of a model file. Pickles call this, so its name and argument must stay.
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        Ok(Self::of(py, briefly(py, || AnyModel::from_bytes(bytes))?))
    }

    fn __reduce__<'py>(
        this: &Bound<'py, Self>,
    ) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        Ok((this.get_type(), (this.try_borrow()?.to_bytes(this.py())?,)))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(Self::of(py, briefly(py, || AnyModel::load(path))?))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        briefly(py, || self.inner.save(path))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &briefly(py, || self.inner.to_bytes())?))
    }

    #[getter]
    fn kind(&self) -> &'static str {
        self.inner.kind()
    }

    /// The names of the columns that it reads.
    #[getter]
    fn inputs(&self) -> Vec<&str> {
        self.inner.schema().fields().iter().map(Field::name).collect()
    }

    #[getter]
    fn target(&self) -> Option<&str> {
        self.inner.target().map(Field::name)
    }

    #[getter]
    fn classes(&self) -> Vec<&str> {
        let labels = self.inner.target().into_iter().flat_map(|target| target.labels().iter());
        labels.map(|label| label.as_str()).collect()
    }

    /// The position of the class that this text names.
    fn class_of(&self, text: &str) -> Option<u32> {
        self.inner.target()?.labels().find(text)
    }

    /// The names of the coordinates, and whether they are degrees.
    #[getter]
    fn coordinates(&self) -> Option<([String; 2], bool)> {
        self.inner.coordinates().map(|own| (own.names().map(String::from), own.are_degrees()))
    }

    fn notes(&self, table: Option<&Table>) -> Vec<NoteFields> {
        let key = table.and_then(|table| table.0.key());
        wording::notes(self.inner.notes(), key.map(core_data::Column::name))
    }

    /// What the model prints, and the same as data.
    fn describe(&self, py: Python<'_>) -> PyResult<SummaryFields> {
        briefly(py, || {
            let data =
                serde_json::to_string(self.inner.summary().and(self.inner.structure()).json());
            Ok(SummaryFields::new(self.inner.to_string(), data?))
        })
    }

    fn to_dot(&self, py: Python<'_>) -> PyResult<String> {
        briefly(py, || self.inner.to_dot())
    }

    fn to_bif(&self, py: Python<'_>) -> PyResult<String> {
        briefly(py, || self.inner.to_bif())
    }

    /// A copy whose intervals cover this share of rows.
    fn with_coverage(&self, py: Python<'_>, coverage: f64) -> PyResult<Self> {
        let mut model = AnyModel::clone(&self.inner);
        briefly(py, || model.set_coverage(coverage))?;
        Ok(Self::of(py, model))
    }

    /// One part of every row's answer. `places` has each class's column, of `width` in all.
    fn matrix<'py>(
        this: &Bound<'py, Self>,
        frame: Frame,
        part: &str,
        places: Vec<usize>,
        width: usize,
    ) -> PyResult<(Bound<'py, PyArray2<f64>>, Vec<NoteFields>)> {
        let (model, part): (_, Part) =
            (shared(this)?, serde_json::from_value(part.into()).map_err(exception)?);
        let (matrix, notes) = run(this.py(), None, move |job| {
            let mut matrix = Matrix::new(part, places, width, frame.rows);
            let notes = each_chunk(
                (&model, &frame, &model.reader(frame.reader.clone())),
                job,
                |chunk| part.answers(&model, chunk),
                |_, answers| matrix.add(&model, answers),
            )?;
            Ok((matrix.finish()?, notes))
        })?;
        Ok((matrix.into_pyarray(this.py()), wording::notes(&notes, None)))
    }

    /// All of every row's answer: for a network's `target` if one is named, and from the
    /// `candidates` of a case base's shards if there are any.
    #[pyo3(signature = (frame, explain=false, target=None, coverage=None, candidates=None))]
    fn answers(
        this: &Bound<'_, Self>,
        frame: Frame,
        explain: bool,
        target: Option<String>,
        coverage: Option<f64>,
        candidates: Option<&[u8]>,
    ) -> PyResult<(Table, Vec<NoteFields>)> {
        let (model, candidates) = (shared(this)?, candidates.map(shards::decoded).transpose()?);
        run(this.py(), None, move |job| {
            let reader = match &target {
                Some(target) => model.reader_for(frame.reader.clone(), target)?,
                None => model.reader(frame.reader.clone()),
            };
            let answer = |chunk: &_| match (&target, &candidates) {
                (Some(target), _) => model.answers_for(chunk, target, coverage),
                (_, Some(candidates)) => model.answers_from(chunk, candidates),
                _ => model.answers(chunk),
            };
            let mut parts = Vec::new();
            let notes = each_chunk((&model, &frame, &reader), job, answer, |chunk, answers| {
                let why = explain.then(|| model.explanations(chunk, Form::Line)).transpose()?;
                parts.push(
                    why.into_iter().try_fold(answers.into_table()?, |all, why| all.with(why))?,
                );
                Ok(())
            })?;
            Ok((Table(core_data::Table::concat(&parts)?), wording::notes(&notes, None)))
        })
    }

    /// A class's position, a number, or `None`.
    fn predict_one<'py>(&self, cells: &Bound<'py, PyDict>) -> PyResult<Option<Bound<'py, PyAny>>> {
        Ok(match self.answer_one(cells)? {
            OneAnswer::Class(class) => Some(class.class().into_pyobject(cells.py())?.into_any()),
            OneAnswer::Number(number) => Some(number.into_pyobject(cells.py())?.into_any()),
            OneAnswer::Unknown => None,
        })
    }

    /// The probability of each class, under the key that `classes` has at its position.
    fn predict_proba_one<'py>(
        &self,
        cells: &Bound<'py, PyDict>,
        classes: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let all = PyDict::new(cells.py());
        if let OneAnswer::Class(answer) = self.answer_one(cells)? {
            for (position, probability) in answer.probabilities().iter().enumerate() {
                all.set_item(classes.get_item(position)?, probability)?;
            }
        }
        Ok(all)
    }

    /// Learns a row with its class's text or its number. Gives how many of its keys it did not read.
    fn learn_one(
        &mut self,
        cells: &Bound<'_, PyDict>,
        label: &Bound<'_, PyAny>,
    ) -> PyResult<usize> {
        let Record { row, matched } = self.record(cells)?;
        let label: Cell<'_> = match self.inner.target().map(Field::kind) {
            Some(Kind::Category) => label.extract::<&str>()?.into(),
            _ => label.extract::<Option<f64>>()?.into(),
        };
        guarded(|| Arc::make_mut(&mut self.inner).learn_one(&row, label))?;
        Ok(cells.len() - matched)
    }

    /// The input that a dict's key or a frame's column names, if it names one.
    fn input_of(&self, key: &Bound<'_, PyAny>) -> PyResult<Option<&str>> {
        let schema = self.inner.schema();
        Ok(self.keys.position(schema, key)?.map(|column| schema.fields()[column].name()))
    }

    /// Why the one row of a frame, or a dict, gets its answer.
    fn explain(&self, given: &Bound<'_, PyAny>) -> PyResult<SummaryFields> {
        let model = &self.inner;
        let row = match given.cast::<PyDict>() {
            Ok(cells) => self.record(cells)?.row,
            Err(_) => {
                let (frame, mut row) = (given.extract::<Frame>()?, model.schema().row());
                briefly(given.py(), || {
                    Ok(row.fill(&frame.read(&model.reader(frame.reader.clone()))?, 0)?)
                })?;
                row
            }
        };
        briefly(given.py(), || {
            Ok(SummaryFields::new(
                model.explain(&row, Form::Text)?,
                model.explain(&row, Form::Json)?,
            ))
        })
    }

    fn neighbours<'py>(
        this: &Bound<'py, Self>,
        frame: Frame,
        count: Option<usize>,
    ) -> PyResult<Neighbours<'py>> {
        let (model, py) = (shared(this)?, this.py());
        let (distances, ids): (Vec<f64>, Vec<i64>) = run(py, None, move |_| {
            let found =
                model.neighbours(&frame.read(&model.reader(frame.reader.clone()))?, count)?;
            Ok(found.iter().flatten().map(|one| (one.distance, one.id.cast_signed())).unzip())
        })?;
        Ok((distances.into_pyarray(py), ids.into_pyarray(py)))
    }

    fn score(this: &Bound<'_, Self>, frame: Frame) -> PyResult<SummaryFields> {
        let model = shared(this)?;
        run(this.py(), None, move |_| {
            let table = frame.read(&model.reader(frame.reader.clone()).fields(model.target()))?;
            Ok(SummaryFields::of(&model.score(&table)?, None))
        })
    }

    /// A frame as `update` takes it.
    fn read_update(&self, py: Python<'_>, frame: Frame) -> PyResult<Table> {
        // Rows come with their labels here, so a stream's key joins nothing.
        let reader = |model: &AnyModel, plain: Reader| match model.is_online() {
            true => model.reader(plain).fields(model.target()),
            false => model.update_reader(plain),
        };
        briefly(py, || Ok(Table(frame.read(&reader(&self.inner, frame.reader.clone()))?)))
    }

    fn update(this: &Bound<'_, Self>, table: &Table, options: &str) -> PyResult<SummaryFields> {
        let (table, options) = (table.0.clone(), wording::options::<UpdateOptions>(options)?);
        let is_long = table.row_count() >= LONG_UPDATE_ROWS;
        let update = move |model: &mut AnyModel| {
            Ok(SummaryFields::of(&model.update(&table, &options)?, None))
        };
        if is_long {
            return Self::change(this, update);
        }
        let inner = &mut this.try_borrow_mut()?.inner;
        briefly(this.py(), || update(Arc::make_mut(inner)))
    }

    fn forget(this: &Bound<'_, Self>, keys: Vec<String>, ids: Vec<u64>) -> PyResult<SummaryFields> {
        if keys.is_empty() && ids.is_empty() {
            return Err(PyValueError::new_err("name the cases to forget, by key or with `ids=`"));
        }
        Self::change(this, move |model| Ok(SummaryFields::of(&model.forget(&keys, &ids)?, None)))
    }

    fn report(this: &Bound<'_, Self>, frame: Option<Frame>, options: &str) -> PyResult<String> {
        let (model, options) = (shared(this)?, wording::options::<ReportOptions>(options)?);
        run(this.py(), None, move |job| {
            let table = match frame {
                Some(frame) => Some(frame.read(&model.report_reader(frame.reader.clone())?)?),
                None => None,
            };
            let (table, progress) = (table.as_ref(), |share| job.report(share));
            Ok(model.report_with_progress(table, &options, &wording::argument, &progress)?.html())
        })
    }

    /// Replaces a file in one step, as a model's is.
    #[staticmethod]
    fn save_page(path: PathBuf, html: &str) -> PyResult<()> {
        let mut file = Replacement::new(path, Readers::Anyone)?;
        file.write_all(html.as_bytes())?;
        Ok(file.commit()?)
    }
}
