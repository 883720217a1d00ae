//! What a cluster's machines hand each other: scores and nearest cases, as bytes that merge.

use glassbox_models::Score;
use glassbox_models::cbr_cluster::Candidates;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::frame::Frame;
use crate::model::{Model, shared};
use crate::wording::{SummaryFields, exception};
use crate::work::briefly;

pub(crate) fn decoded<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    rmp_serde::from_slice(bytes).map_err(|error| PyValueError::new_err(error.to_string()))
}

fn encoded(value: &impl Serialize) -> PyResult<Vec<u8>> {
    rmp_serde::to_vec_named(value).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// A model's score on some rows, which are answered from `candidates` if there are any.
#[pyfunction]
pub(crate) fn score_part(
    model: &Bound<'_, Model>,
    frame: Frame,
    candidates: Option<&[u8]>,
) -> PyResult<Vec<u8>> {
    let (own, mut score) = (shared(model)?, Score::default());
    let candidates: Option<Candidates> = candidates.map(decoded).transpose()?;
    briefly(model.py(), || {
        let table = frame.read(&own.reader(frame.reader.clone()).fields(own.target()))?;
        let answers = match &candidates {
            Some(candidates) => own.answers_from(&table, candidates)?,
            None => own.answers(&table)?,
        };
        score.add(&table, own.target(), &answers)
    })?;
    encoded(&score)
}

#[pyfunction]
pub(crate) fn merge_scores(one: &[u8], other: &[u8]) -> PyResult<Vec<u8>> {
    let mut score: Score = decoded(one)?;
    score.merge(&decoded(other)?);
    encoded(&score)
}

#[pyfunction]
pub(crate) fn score_summary(score: Option<&[u8]>) -> PyResult<SummaryFields> {
    let score: Score = score.map(decoded).transpose()?.unwrap_or_default();
    Ok(SummaryFields::of(&score.summary().map_err(exception)?, None))
}

/// A case base with all that `model` learned, and a frame's rows as its cases.
#[pyfunction]
pub(crate) fn with_cases(model: &Bound<'_, Model>, frame: Frame) -> PyResult<Model> {
    let (own, py) = (shared(model)?, model.py());
    let reader = own.reader(frame.reader.clone()).fields(own.target());
    Ok(Model::of(py, briefly(py, || own.with_cases(&frame.read(&reader)?))?))
}

#[pyfunction]
pub(crate) fn candidates(shard: &Bound<'_, Model>, number: u32, frame: Frame) -> PyResult<Vec<u8>> {
    let own = shared(shard)?;
    let reader = own.reader(frame.reader.clone());
    encoded(&briefly(shard.py(), || own.candidates(&frame.read(&reader)?, number))?)
}

#[pyfunction]
pub(crate) fn merge_candidates(py: Python<'_>, one: &[u8], other: &[u8]) -> PyResult<Vec<u8>> {
    let (one, other): (Candidates, _) = (decoded(one)?, decoded(other)?);
    encoded(&briefly(py, || Ok(one.merge(&other)?))?)
}
