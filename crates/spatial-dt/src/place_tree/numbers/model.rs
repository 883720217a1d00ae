//! The fitted model of a number.

use std::collections::BTreeSet;

use core_data::internal::Provenance;
use core_data::internal::{Calibration, Faults};
use core_data::{
    Answers, Domain, Field, Interval, Model, Note, Novelties, Row, Schema, Stored, Table,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::NumberExplanation;
use super::intervals::Widths;
use super::predictor::{Guess, Predictor};
use crate::place_tree::map;
use crate::place_tree::terrain::{Indexes, Query, Terrain};
use crate::place_tree::test::Site;
use crate::{Error, Lag, Map, Mode, Spatial, Variogram};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    /// The two coordinates come first.
    pub(super) schema: Schema,
    pub(super) target: Field,
    pub(super) notes: Vec<Note>,
    /// The columns that had gaps in training.
    pub(super) gappy: Vec<usize>,
    pub(super) domain: Domain,
    pub(super) terrain: Terrain,
    pub(super) predictor: Predictor,
    pub(super) widths: Widths,
    pub(super) calibration: Calibration,
    #[serde(default)]
    pub(super) provenance: Option<Provenance<Spatial<f64>>>,
}

/// A model learned by [`Spatial::regressor`].
///
/// A row without coordinates is answered from its other columns. One whose coordinates are out of
/// range, or look swapped, cannot be answered.
#[derive(Clone, Debug)]
pub struct NumberSpatialModel {
    pub(super) state: State,
    fields: Vec<Field>,
    needed: BTreeSet<usize>,
    indexes: Indexes,
    stretch: f64,
}

core_data::internal::serde_through_state!(NumberSpatialModel);

impl Stored for NumberSpatialModel {
    const KIND: &'static str = "spatial/regression";
}

impl NumberSpatialModel {
    fn from_state(state: State) -> Result<Self, core_data::Error> {
        let indexes = state.terrain.index()?;
        Self::new(state, indexes)
    }

    pub(super) fn new(mut state: State, indexes: Indexes) -> Result<Self, core_data::Error> {
        let fields = state.terrain.fields(&state.schema);
        map::check_coordinates(&state.schema)?;
        state.predictor.restore(&fields, &state.terrain.frame)?;
        state.widths.check(fields.len())?;
        state.calibration.check()?;
        let needed = map::needed(&state.schema, state.predictor.columns());
        Ok(Self { stretch: state.calibration.stretch(), state, fields, needed, indexes })
    }

    /// How it was fitted, if its file tells. The learner lacks its shapes.
    #[doc(hidden)]
    pub fn provenance(&self) -> Option<&Provenance<Spatial<f64>>> {
        self.state.provenance.as_ref()
    }

    /// What it knows of the map.
    #[inline]
    pub fn map(&self) -> Map<'_> {
        let (Self { fields, needed, indexes, .. }, State { schema, gappy, terrain, predictor, .. }) =
            (self, &self.state);
        Map { schema, fields, gappy, needed, terrain, indexes, tree: &predictor.tree }
    }

    /// What answers a row.
    pub fn mode(&self) -> Mode {
        if self.state.predictor.kriging.is_some() { Mode::Corrected } else { Mode::Rules }
    }

    /// How many leaves its tree has.
    pub fn leaf_count(&self) -> usize {
        self.state.predictor.tree.leaf_count()
    }

    /// The share of rows that its intervals should cover.
    pub fn coverage(&self) -> f64 {
        self.state.calibration.coverage()
    }

    /// Changes that share, without fitting again.
    pub fn set_coverage(&mut self, coverage: f64) -> Result<(), Error> {
        self.state.calibration.set_coverage(coverage)?;
        self.stretch = self.state.calibration.stretch();
        Ok(())
    }

    /// The variogram that was fitted to what the tree leaves over. Rules have none.
    pub fn variogram(&self) -> Option<Variogram> {
        let Predictor { kriging, scale, .. } = &self.state.predictor;
        Some(kriging.as_ref()?.variogram(scale.spread))
    }

    /// The same as it is measured, on the pairs among up to 1,500 places, nearest first.
    pub fn lags(&self) -> Vec<Lag> {
        let Predictor { kriging, scale, .. } = &self.state.predictor;
        kriging.iter().flat_map(|kriging| kriging.lags(scale.spread)).collect()
    }

    #[inline]
    fn interval(&self, query: &Query<'_>, guess: Guess) -> Interval {
        let State { predictor, widths, domain, terrain, .. } = &self.state;
        let estimate = widths.estimate(predictor, guess, widths.gap_variance(query, &self.fields));
        let is_novel = domain.excludes(query.cells()) || !terrain.covers(query.point());
        estimate.stretched(self.stretch).interval(&predictor.bounds).marked(is_novel)
    }

    pub(super) fn answer(&self, query: &Query<'_>) -> (Guess, Interval) {
        let State { predictor, terrain, .. } = &self.state;
        let guess = predictor.guess(query, &terrain.frame, self.indexes.barriers.as_ref());
        (guess, self.interval(query, guess))
    }

    /// Answers every row of an aligned table.
    fn intervals(&self, table: &Table) -> (Vec<Interval>, Faults) {
        let (State { predictor, terrain, .. }, rows) = (&self.state, table.row_count());
        let answer = |queries: &[Query<'_>]| -> Vec<Interval> {
            let guesses =
                predictor.guesses(queries, None, &terrain.frame, self.indexes.barriers.as_ref());
            queries.iter().zip(guesses).map(|(query, guess)| self.interval(query, guess)).collect()
        };
        let size = map::chunk_rows(table);
        let (parts, faults): (Vec<_>, Vec<_>) = ((0..rows).into_par_iter().step_by(size))
            .map(|first| self.map().with_queries(table, first..rows.min(first + size), answer))
            .collect();
        (parts.concat(), faults.into_iter().collect())
    }
}

impl Model for NumberSpatialModel {
    type Answer = Interval;
    type Explanation = NumberExplanation;
    type Error = Error;

    fn schema(&self) -> &Schema {
        &self.state.schema
    }

    fn target(&self) -> Option<&Field> {
        Some(&self.state.target)
    }

    fn notes(&self) -> &[Note] {
        &self.state.notes
    }

    fn domain(&self) -> Option<&Domain> {
        Some(&self.state.domain)
    }

    fn predict(&self, table: &Table) -> Result<Vec<Interval>, Error> {
        let (intervals, faults) = self.intervals(&self.schema().align(table)?);
        faults.refuse()?;
        Ok(intervals)
    }

    fn answers(&self, table: &Table) -> Result<Answers, Error> {
        let table = self.schema().align(table)?;
        let (intervals, faults) = self.intervals(&table);
        let answers = Interval::by_column(&intervals, Some(self.coverage()));
        Ok(self.map().finish(answers.marked(self.domain(), &table), &table, faults))
    }

    fn predict_one(&self, row: &Row) -> Result<Interval, Error> {
        self.map().with_query(row, |query| self.answer(query).1)
    }

    fn explain_one(&self, row: &Row) -> Result<NumberExplanation, Error> {
        self.map().with_query(row, |query| self.explanation(query, Novelties::of(self, row)))
    }
}
