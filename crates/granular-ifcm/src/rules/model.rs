//! The fitted default model.

use std::sync::{Arc, OnceLock};

use core_data::internal::{Calibration, Provenance};
use core_data::{Answers, DataError, Domain, Field, Model, Note, Row, Schema, Stored, Table};
use serde::{Deserialize, Serialize};

use super::averages::Averages;
use super::describe::{Effect, FuzzyRule, View, Widths};
use super::gaps::{Gaps, Known};
use super::predictor::{self, Predictor};
use super::{explain, print};
use crate::calibration;
use crate::columns::Columns;
use crate::{Error, Explanation, Granular, Interval};

/// A fitted [`Granular`]. It holds no training rows.
///
/// It prints the turning points of its larger curves, and every rule; `{:#}` prints all the curves whole.
#[derive(Clone, Debug)]
pub struct GranularModel {
    state: State,
    predictor: Predictor,
    /// What calibration multiplies each reach by.
    stretch: f64,
    known: Known,
    conditions: OnceLock<Vec<Arc<str>>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    #[serde(alias = "domain")]
    pub(super) columns: Columns,
    pub(super) predictor: predictor::State,
    pub(super) calibration: Calibration,
    #[serde(default)]
    pub(super) gaps: Gaps,
    #[serde(default)]
    pub(super) averages: Option<Averages>,
    #[serde(default)]
    pub(super) provenance: Option<Provenance<Granular>>,
}

core_data::internal::serde_through_state!(GranularModel);

impl Stored for GranularModel {
    const KIND: &'static str = "granular";
}

impl GranularModel {
    pub(super) fn from_state(state: State) -> Result<Self, DataError> {
        let State { columns, predictor, calibration, gaps, averages, .. } = &state;
        columns.check()?;
        predictor.check(&columns.schema)?;
        calibration.check()?;
        let holds = gaps.fit(&columns.schema) && averages.iter().all(|all| all.fit(predictor));
        DataError::check_invariant(holds, "gaps and averages that fit the columns")?;
        let (predictor, stretch) = (Predictor::new(predictor.clone()), calibration.stretch());
        let known = Known::of(&columns.schema);
        Ok(Self { state, predictor, stretch, known, conditions: OnceLock::new() })
    }

    /// The share of new rows that its intervals should cover.
    pub fn coverage(&self) -> f64 {
        self.state.calibration.coverage()
    }

    /// Changes the coverage, without fitting again. It fails, and says how many rows it would
    /// take, if the model was calibrated on too few.
    pub fn set_coverage(&mut self, coverage: f64) -> Result<(), Error> {
        calibration::set_coverage(&mut self.state.calibration, coverage)?;
        self.stretch = self.state.calibration.stretch();
        Ok(())
    }

    /// How it was fitted, unless an early release saved it.
    #[doc(hidden)]
    pub fn provenance(&self) -> Option<&Provenance<Granular>> {
        self.state.provenance.as_ref()
    }

    /// The least value that it answers, if there is one.
    pub fn floor(&self) -> Option<f64> {
        self.state.predictor.bounds.floor
    }

    /// The greatest value that it answers, if there is one.
    pub fn ceiling(&self) -> Option<f64> {
        self.state.predictor.bounds.ceiling
    }

    /// The mean prediction over the training rows. The effects and the interaction add to it.
    pub fn baseline(&self) -> f64 {
        self.view().baseline()
    }

    /// Each input's whole mean effect, the widest first. A column that was found to say nothing has
    /// none.
    pub fn effects(&self) -> Vec<Effect> {
        self.view().effects()
    }

    /// The rules, those that fire most first. Any rule without conditions comes last.
    pub fn rules(&self) -> Vec<FuzzyRule> {
        self.view().rules()
    }

    /// What multiplies the reach that the rules give an interval.
    pub fn widths(&self) -> Widths {
        self.view().widths()
    }

    fn view(&self) -> View<'_> {
        let State { columns, averages, .. } = &self.state;
        View {
            columns,
            predictor: &self.predictor,
            averages: averages.as_ref(),
            stretch: self.stretch,
        }
    }

    /// The interval, but for its mark.
    #[inline]
    fn interval(&self, cells: &[f64]) -> Interval {
        let mut estimate = self.predictor.estimate(cells).stretched(self.stretch);
        if let Some(extra) = self.reach_for_gaps(cells) {
            estimate = estimate.widened(extra);
        }
        estimate.interval(&self.state.predictor.bounds)
    }

    #[inline]
    fn reach_for_gaps(&self, cells: &[f64]) -> Option<f64> {
        let Self { state: State { predictor, gaps, .. }, known, .. } = self;
        let extra = (!known.has_all(cells)).then(|| gaps.extra(known, cells, self.coverage()));
        extra.filter(|&extra| extra > 0.0).map(|extra| extra * predictor.target.spread)
    }

    #[inline]
    fn answer(&self, cells: &[f64]) -> Interval {
        self.interval(cells).marked(self.state.columns.domain.excludes(cells))
    }
}

impl Model for GranularModel {
    type Answer = Interval;
    type Explanation = Explanation;
    type Error = Error;

    fn schema(&self) -> &Schema {
        &self.state.columns.schema
    }

    fn target(&self) -> Option<&Field> {
        Some(&self.state.columns.target)
    }

    fn notes(&self) -> &[Note] {
        &self.state.columns.notes
    }

    fn domain(&self) -> Option<&Domain> {
        Some(&self.state.columns.domain)
    }

    fn predict(&self, table: &Table) -> Result<Vec<Interval>, Error> {
        Ok(self.schema().align(table)?.map_rows(|| (), |(), cells| self.answer(cells)))
    }

    fn answers(&self, table: &Table) -> Result<Answers, Error> {
        let aligned = self.schema().align(table)?;
        let intervals = aligned.map_rows(|| (), |(), cells| self.interval(cells));
        Ok(Interval::by_column(&intervals, Some(self.coverage())).marked(self.domain(), &aligned))
    }

    fn predict_one(&self, row: &Row) -> Result<Interval, Error> {
        Ok(self.answer(&self.schema().cells(row)?))
    }

    fn explain_one(&self, row: &Row) -> Result<Explanation, Error> {
        let (view, cells) = (self.view(), self.schema().cells(row)?);
        let words = |rule: FuzzyRule| rule.words.into();
        let conditions =
            self.conditions.get_or_init(|| view.rules().into_iter().map(words).collect());
        let answered = explain::Answered {
            cells: &cells,
            interval: self.answer(&cells),
            reach_for_gaps: self.reach_for_gaps(&cells),
            novelties: core_data::Novelties::of(self, row),
        };
        Ok(explain::explanation(&view, conditions, answered))
    }
}

impl std::fmt::Display for GranularModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        print::model(f, &self.view(), self.coverage())
    }
}
