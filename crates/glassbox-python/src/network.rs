//! What only a network is asked.

use core_data::{Note, Row};
use glassbox_models::bn_em_hs::{Network, Situation};
use glassbox_models::{AnyModel, Question, Summary};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::frame::Frame;
use crate::model::{Model, shared};
use crate::record;
use crate::table::Table;
use crate::wording::{self, NoteFields, SummaryFields, exception};
use crate::work::{Outcome, run};

fn network(model: &AnyModel) -> Outcome<&Network> {
    model.network().ok_or_else(|| model.lacks("inference"))
}

/// What a network is told, as Python gives it.
#[derive(FromPyObject)]
pub(crate) struct Told<'py> {
    values: Vec<(String, Bound<'py, PyAny>)>,
    /// Those of the values' columns that are set from outside.
    forced: Vec<String>,
    /// Each with its least and its greatest value, or `None`.
    ranges: Vec<(String, [Bound<'py, PyAny>; 2])>,
}

struct Evidence {
    row: Row,
    forced: Vec<String>,
    ranges: Vec<(String, [f64; 2])>,
}

impl Evidence {
    fn new(model: &AnyModel, Told { values, forced, ranges }: Told<'_>) -> PyResult<Self> {
        let schema = model.schema();
        let set = |row: &mut Row, name: &str, value| {
            let column = schema.column(name).map_err(exception)?;
            record::set(row, &schema.fields()[column], column, value).map(|()| column)
        };
        let mut row = schema.row();
        values.iter().try_for_each(|(name, value)| set(&mut row, name, value).map(drop))?;
        let end = |name: &str, value, open: f64| {
            let mut reading = schema.row();
            let column = set(&mut reading, name, value)?;
            match reading.cell(column) {
                core_data::Cell::Number(end) => Ok(end),
                core_data::Cell::Missing => Ok(open),
                _ => Err(PyValueError::new_err(format!(
                    "`{name}` holds categories, so it has no range"
                ))),
            }
        };
        let mut read = Vec::new();
        for (name, [low, high]) in &ranges {
            let ends = [end(name, low, f64::NEG_INFINITY)?, end(name, high, f64::INFINITY)?];
            read.push((name.clone(), ends));
        }
        Ok(Self { row, forced, ranges: read })
    }

    fn situation<'a>(&self, model: &'a AnyModel) -> Outcome<Situation<'a>> {
        let situation = network(model)?.given(&self.row)?;
        let situation = self.forced.iter().try_fold(situation, |all, name| all.forced(name))?;
        let mut ranges = self.ranges.iter();
        Ok(ranges.try_fold(situation, |all, (name, [low, high])| all.within(name, *low..=*high))?)
    }
}

fn novelties(situation: &Situation<'_>) -> Vec<Note> {
    let text = situation.novelties().to_string();
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Note::remark).collect()
}

#[pyfunction]
pub(crate) fn query(
    model: &Bound<'_, Model>,
    told: Told<'_>,
    targets: Vec<String>,
    joint: bool,
    likeliest: bool,
    density: Option<usize>,
) -> PyResult<SummaryFields> {
    let question = match (joint, likeliest) {
        (_, true) => Question::Likeliest,
        (true, _) => Question::Joint,
        _ => Question::Each { density },
    };
    let own = shared(model)?;
    let evidence = Evidence::new(&own, told)?;
    run(model.py(), None, move |_| {
        let situation = evidence.situation(&own)?;
        let summary = question.ask(own.schema(), &situation, &targets)?;
        Ok(SummaryFields::of(&summary.noting(novelties(&situation)), None))
    })
}

#[pyfunction]
pub(crate) fn sample(
    model: &Bound<'_, Model>,
    told: Told<'_>,
    rows: usize,
    seed: u64,
) -> PyResult<(Table, Vec<NoteFields>)> {
    let own = shared(model)?;
    let evidence = Evidence::new(&own, told)?;
    let cells = rows.saturating_mul(own.schema().fields().len());
    core_data::Error::check_limit("cells", cells, core_data::limits::CELLS).map_err(exception)?;
    run(model.py(), None, move |_| {
        let situation = evidence.situation(&own)?;
        let parts =
            glassbox_models::samples(&situation, rows, seed).collect::<Outcome<Vec<_>>>()?;
        Ok((Table(core_data::Table::concat(&parts)?), wording::notes(&novelties(&situation), None)))
    })
}

/// The network's columns as they were read and with their gaps filled, and how many rows keep gaps.
#[pyfunction]
pub(crate) fn impute(model: &Bound<'_, Model>, frame: Frame) -> PyResult<(Table, Table, usize)> {
    let own = shared(model)?;
    run(model.py(), None, move |_| {
        let given = frame.read(&own.reader(frame.reader.clone()))?;
        let imputation = network(&own)?.impute(&given)?;
        Ok((Table(given), Table(imputation.table), imputation.unresolved.len()))
    })
}

#[pyfunction]
pub(crate) fn detect(model: &Bound<'_, Model>, table: &Table) -> PyResult<SummaryFields> {
    let (own, table) = (shared(model)?, table.0.clone());
    let summary: Summary = run(model.py(), None, move |_| own.detect(&table))?;
    Ok(SummaryFields::of(&summary, None))
}
