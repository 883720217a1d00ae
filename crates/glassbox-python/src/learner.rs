//! A method with its options: reading a frame for it, fitting it and validating it.

use core_data::{CrossValidation, Field, Note, Target, Task};
use glassbox_models::options::{
    BnOptions, CbrOptions, ClusterOptions, GranularOptions, Roles, SpatialOptions, StreamOptions,
};
use glassbox_models::spatial_dt::{self, Coordinates, Shapes};
use glassbox_models::{Spec, Summary, UpdateOptions};
use numpy::{PyArray1, ToPyArray};
use pyo3::prelude::*;
use serde::Deserialize;

use crate::frame::Frame;
use crate::model::Model;
use crate::table::Table;
use crate::wording::{self, NoteFields, SummaryFields, exception, options};
use crate::work::{briefly, run};

/// The columns that locate a row, and the shapes on the map, as GeoJSON.
#[derive(FromPyObject)]
pub(crate) struct Map {
    names: [String; 2],
    are_degrees: bool,
    layers: Vec<(String, String)>,
    barriers: Vec<String>,
}

impl Map {
    fn coordinates(&self) -> Coordinates {
        let [east, north] = &self.names;
        (if self.are_degrees { Coordinates::degrees } else { Coordinates::planar })(east, north)
    }

    fn added_to(&self, options: SpatialOptions) -> Result<SpatialOptions, spatial_dt::Error> {
        let layer = |(name, text): &(String, String)| {
            let shapes = Shapes::from_geojson(&format!("layer `{name}`"), text.as_bytes());
            shapes.map(|shapes| (name.clone(), shapes))
        };
        let barrier = |text: &String| Shapes::from_geojson("the barriers", text.as_bytes());
        Ok(SpatialOptions {
            layers: self.layers.iter().map(layer).collect::<Result<_, _>>()?,
            barriers: self.barriers.iter().map(barrier).collect::<Result<_, _>>()?,
            ..options
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FcmOptions {
    fuzzifier: Option<f64>,
    standardised: bool,
}

/// Which columns to learn from, and as what.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Selection {
    ignore: Vec<String>,
    categorical: Vec<String>,
    numeric: Vec<String>,
    include: Vec<String>,
}

#[pyclass(frozen, module = "glassbox._core")]
pub(crate) struct Learner(Spec);

#[pymethods]
impl Learner {
    #[new]
    fn new(
        method: &str,
        given: &str,
        target: &str,
        classifies: bool,
        seed: u64,
        map: Option<Map>,
    ) -> PyResult<Self> {
        let task = if classifies { Task::Classify } else { Task::Regress };
        let target = Target { name: target, task };
        let spec = match (method, map) {
            (_, Some(map)) => {
                let all = map.added_to(options(given)?).map_err(exception)?;
                all.spec(target, map.coordinates(), seed)
            }
            ("cbr", _) => options::<CbrOptions>(given)?.spec(target, seed),
            ("stream", _) => options::<StreamOptions>(given)?.spec(target),
            ("granular", _) => options::<GranularOptions>(given)?.spec(target.name, seed),
            ("bn", _) => options::<BnOptions>(given)?.spec(seed),
            ("fcm", _) => {
                let FcmOptions { fuzzifier, standardised } = options(given)?;
                Ok(options::<ClusterOptions>(given)?.fcm(fuzzifier, standardised, seed))
            }
            _ => Ok(options::<ClusterOptions>(given)?.gmm(seed)),
        };
        Ok(Self(spec.map_err(exception)?))
    }

    /// A frame to learn from, with its roles settled. The columns that are `aside`, as an index is,
    /// may be its key, group or time, but are no inputs.
    fn read(
        &self,
        py: Python<'_>,
        frame: Frame,
        given: &str,
        aside: Vec<String>,
    ) -> PyResult<Table> {
        let Selection { ignore, categorical, numeric, include } = options(given)?;
        let (spec, roles) = (self.0.clone(), options::<Roles>(given)?);
        run(py, None, move |_| {
            let target = spec.target();
            let is_text =
                |own: &Target<'_>| own.task == Task::Classify && frame.holds_text(own.name);
            let (name, classes) = (target.map(|own| own.name), target.filter(is_text));
            let reader = (frame.reader.clone().ignore(ignore).numeric(numeric))
                .categorical(categorical)
                .categorical(classes.map(|own| own.name))
                .include(include)
                .include(spec.named_columns())
                .include(name);
            let table = roles.apply(&frame.read(&reader)?)?;
            let name =
                name.map(|name| table.column(name)).transpose()?.map(core_data::Column::name);
            let table = table.screened_for(name);
            let aside = aside.iter().filter(|name| table.column(name).is_ok());
            Ok(Table(table.without(aside)?))
        })
    }

    /// The model, and any notes beside its own. A stream that `goes_on` keeps the columns that are
    /// still empty.
    fn fit(
        &self,
        py: Python<'_>,
        table: &Table,
        goes_on: bool,
        progress: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<(Model, Vec<NoteFields>)> {
        let (spec, table) = (self.0.clone(), table.0.clone());
        let (model, notes) = run(py, progress, move |job| match spec.start(&table)? {
            Some(mut model) if goes_on => {
                model.update(&table, &UpdateOptions::default()).map(|_| (model, Vec::new()))
            }
            blank => {
                let model = spec.fit_with_progress(&table, &|share| job.report(share))?;
                // A stream's start tells what the order of the rows means for it.
                let told = blank.iter().flat_map(|blank| blank.notes());
                let notes: Vec<Note> =
                    told.filter(|one| !model.notes().contains(one)).cloned().collect();
                Ok((model, notes))
            }
        })?;
        Ok((Model::of(py, model), wording::notes(&notes, None)))
    }

    /// The findings and, if `folds` asks for them, the held-out predictions.
    fn validate(
        &self,
        py: Python<'_>,
        table: &Table,
        folds: &str,
        predicts: bool,
        progress: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<(SummaryFields, Option<Table>)> {
        let (spec, table) = (self.0.clone(), table.0.clone());
        let folds = options::<CrossValidation>(folds)?.predictions(predicts);
        run(py, progress, move |job| {
            let (key, report) =
                (table.key().map(core_data::Column::name), |share| job.report(share));
            if let Some(mut twin) = spec.start(&table)? {
                let summary = spec.validate(&table, &folds, &report)?;
                let answers = predicts.then(|| twin.steps(&table).0.into_table()).transpose()?;
                let beside = |answers| table.kept_beside(twin.target().map(Field::name), &answers);
                return Ok((
                    SummaryFields::of(&summary, key),
                    answers.map(beside).transpose()?.map(Table),
                ));
            }
            let validation = spec.cross_validate(&table, &folds, &report)?;
            let summary = SummaryFields::of(&Summary::of_validation(&validation)?, key);
            Ok((summary, validation.worst().predictions.clone().map(Table)))
        })
    }
}

/// For each fold, the rows to learn from and the rows to test on.
#[pyfunction]
pub(crate) fn blocked_folds(
    py: Python<'_>,
    frame: Frame,
    map: Map,
    folds: usize,
) -> PyResult<Vec<[Bound<'_, PyArray1<usize>>; 2]>> {
    let reader = frame.reader.clone().fields(&map.names.each_ref().map(|name| Field::number(name)));
    let folds = briefly(py, || {
        Ok(spatial_dt::blocked_folds(&frame.read(&reader)?, &map.coordinates(), folds)?)
    })?;
    Ok(folds.iter().map(|fold| [&fold.train, &fold.test].map(|rows| rows.to_pyarray(py))).collect())
}
