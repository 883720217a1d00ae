//! The fitted default model.

use std::sync::{Arc, OnceLock};

use core_data::{Answers, DataError, Field, Model, Note, Row, Schema, Stored, Table};
use serde::{Deserialize, Serialize};

use super::bank::PerRule;
use super::predictor::{self, Predictor};
use crate::calibration::{Calibration, Estimator};
use crate::domain::Domain;
use crate::{Error, Explanation, Firing, Interval, Term};

/// A fitted [`Granular`](super::Granular). It holds no training rows.
///
/// It prints its curves at a few points and each rule's largest slopes; `{:#}` prints everything.
#[derive(Clone, Debug)]
pub struct GranularModel {
    state: State,
    pub(super) predictor: Predictor,
    /// What calibration multiplies each reach by.
    pub(super) stretch: f64,
    conditions: OnceLock<Vec<Arc<str>>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct State {
    domain: Domain,
    predictor: predictor::State,
    calibration: Calibration,
}

core_data::internal::serde_through_state!(GranularModel);

impl Stored for GranularModel {
    const KIND: &'static str = "granular";
}

impl GranularModel {
    pub(super) fn new(
        domain: Domain,
        predictor: Predictor,
        calibration: Calibration,
    ) -> Result<Self, DataError> {
        Self::from_state(State { domain, predictor: predictor.state, calibration })
    }

    fn from_state(state: State) -> Result<Self, DataError> {
        state.domain.check()?;
        state.predictor.check(&state.domain.schema)?;
        state.calibration.check()?;
        let (predictor, stretch) =
            (Predictor::new(state.predictor.clone()), state.calibration.stretch());
        Ok(Self { state, predictor, stretch, conditions: OnceLock::new() })
    }

    /// The share of new rows that its intervals should cover.
    pub fn coverage(&self) -> f64 {
        self.state.calibration.coverage()
    }

    /// Changes the coverage, without fitting again. It fails, and says how many rows it would
    /// take, if the model was calibrated on too few.
    pub fn set_coverage(&mut self, coverage: f64) -> Result<(), Error> {
        self.state.calibration.set_coverage(coverage)?;
        self.stretch = self.state.calibration.stretch();
        Ok(())
    }

    /// What every prediction starts from, before the curves and the rules add to it.
    pub fn baseline(&self) -> f64 {
        self.state.predictor.target.offset
    }

    pub(super) fn target_name(&self) -> &str {
        self.state.domain.target.name()
    }

    /// Each rule's conditions in words.
    pub(super) fn conditions(&self) -> &[Arc<str>] {
        self.conditions
            .get_or_init(|| self.rules().iter().map(|rule| self.words(rule).into()).collect())
    }

    #[inline]
    fn answer(&self, cells: &[f64]) -> Interval {
        self.predictor.estimate(cells).interval(self.stretch, self.state.domain.excludes(cells))
    }
}

impl Model for GranularModel {
    type Answer = Interval;
    type Explanation = Explanation;
    type Error = Error;

    fn schema(&self) -> &Schema {
        &self.state.domain.schema
    }

    fn target(&self) -> Option<&Field> {
        Some(&self.state.domain.target)
    }

    fn notes(&self) -> &[Note] {
        &self.state.domain.notes
    }

    fn predict(&self, table: &Table) -> Result<Vec<Interval>, Error> {
        Ok(self.schema().align(table)?.map_rows(|| (), |(), cells| self.answer(cells)))
    }

    fn answers(&self, table: &Table) -> Result<Answers, Error> {
        Ok(Interval::by_column(&self.predict(table)?, Some(self.coverage())))
    }

    fn predict_one(&self, row: &Row) -> Result<Interval, Error> {
        Ok(self.answer(&self.schema().cells(row)?))
    }

    fn explain_one(&self, row: &Row) -> Result<Explanation, Error> {
        let predictor::State { target, curves, .. } = &self.state.predictor;
        let (cells, in_units) =
            (self.schema().cells(row)?, |part: f32| f64::from(part) * target.spread);
        let terms = curves.iter().map(|curve| {
            let cell = cells[curve.column];
            Term::new(&self.schema().fields()[curve.column], cell, in_units(curve.at(cell)))
        });
        let [weights, adds] = self.predictor.firings(&cells);
        let firings = self.conditions().iter().enumerate().map(|(at, condition)| {
            let reach = |all: &PerRule| self.stretch * in_units(weights[at] * all[at]);
            Firing {
                rule: at + 1,
                condition: condition.clone(),
                weight: weights[at].into(),
                adds: in_units(adds[at]),
                below: reach(&self.predictor.reaches.below),
                above: reach(&self.predictor.reaches.above),
            }
        });
        let (name, interval) = (self.target_name(), self.answer(&cells));
        Ok(Explanation::new(name, interval, self.baseline(), terms.collect(), firings.collect()))
    }
}
