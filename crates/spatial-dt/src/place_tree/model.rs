//! The fitted default model.

use std::ops::Range;

use core_data::internal::Faults;
use core_data::internal::numeric::argmax;
use core_data::{
    Answers, Classes, Classification, Domain, Field, Kind, Model, Note, Novelties, Place,
    Probabilities, Row, Schema, Stored, Table,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::correction::{Correction, Neighbours, Tally};
use super::terrain::{Indexes, Query, Terrain};
use super::test::Site;
use super::tree::Tree;
use super::{Explanation, Mode};
use crate::map::z_order;
use crate::{Coordinates, Error, Shapes};

/// The most rows that one task answers, and the most cells that it holds.
const CHUNK_ROWS: usize = 1 << 16;
const CHUNK_CELLS: usize = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    /// The two coordinates come first.
    pub(super) schema: Schema,
    pub(super) target: Field,
    pub(super) notes: Vec<Note>,
    /// The columns that had gaps in training, whose tests say where gaps go.
    pub(super) gappy: Vec<usize>,
    pub(super) mode: Mode,
    pub(super) terrain: Terrain,
    pub(super) trees: Vec<Tree>,
    pub(super) neighbours: Option<Neighbours>,
    #[serde(default)]
    pub(super) domain: Option<Domain>,
}

/// A model learned by [`Spatial`](crate::Spatial).
///
/// A row without coordinates is answered from its other columns. One whose coordinates are out of
/// range, or look swapped, cannot be answered.
#[derive(Clone, Debug)]
pub struct SpatialModel {
    pub(super) state: State,
    /// The columns that tests read.
    pub(super) fields: Vec<Field>,
    indexes: Indexes,
    correction: Option<Correction>,
}

core_data::internal::serde_through_state!(SpatialModel);

impl Stored for SpatialModel {
    const KIND: &'static str = "spatial";
}

impl SpatialModel {
    fn from_state(state: State) -> Result<Self, core_data::Error> {
        let indexes = state.terrain.index()?;
        Self::new(state, indexes)
    }

    pub(super) fn new(mut state: State, indexes: Indexes) -> Result<Self, core_data::Error> {
        let (fields, classes) = (state.terrain.fields(&state.schema), state.target.labels().len());
        let numbers = state.schema.fields().iter().take_while(|field| field.kind() == Kind::Number);
        core_data::Error::check_invariant(numbers.count() >= 2, "two coordinates")?;
        core_data::Error::check_invariant(!state.trees.is_empty(), "a tree")?;
        for tree in &mut state.trees {
            tree.restore(&fields, classes, &state.terrain.frame, state.mode.prior())?;
        }
        let correction =
            state.neighbours.as_ref().map(|rows| Correction::new(rows, classes)).transpose()?;
        Ok(Self { state, fields, indexes, correction })
    }

    /// What answers a row.
    pub fn mode(&self) -> Mode {
        self.state.mode
    }

    /// The columns that locate a row.
    pub fn coordinates(&self) -> Coordinates {
        let declare = if self.state.terrain.frame.is_globe() {
            Coordinates::degrees
        } else {
            Coordinates::planar
        };
        declare(self.fields[0].name(), self.fields[1].name())
    }

    /// How many leaves its trees have together.
    pub fn leaf_count(&self) -> usize {
        self.state.trees.iter().map(Tree::leaf_count).sum()
    }

    /// Its layers, each with its name.
    pub fn layers(&self) -> &[(String, Shapes)] {
        &self.state.terrain.layers
    }

    /// Its barriers.
    pub fn barriers(&self) -> Option<&Shapes> {
        self.state.terrain.barriers.as_ref()
    }

    /// Whether a place lies in the training rows' bounding box, widened by a twentieth. Answers
    /// elsewhere are extrapolated.
    pub fn covers(&self, position: [f64; 2]) -> bool {
        self.state.terrain.covers(self.state.terrain.frame.project(position))
    }

    /// Fills the trees' probabilities, before the correction, from zero and row after row. A tree
    /// answers all the rows while it is in the cache.
    #[inline]
    fn blend(&self, queries: &[Query<'_>], all: &mut [f64]) {
        let State { trees, terrain, target, .. } = &self.state;
        for tree in trees {
            let rows = queries.iter().zip(all.chunks_exact_mut(target.labels().len()));
            rows.for_each(|(query, sums)| tree.blend(query, &terrain.frame, sums));
        }
        all.iter_mut().for_each(|sum| *sum /= trees.len() as f64);
    }

    pub(super) fn blend_one(&self, query: &Query<'_>) -> Probabilities {
        let mut probabilities = Probabilities::from_elem(0.0, self.state.target.labels().len());
        self.blend(std::slice::from_ref(query), &mut probabilities);
        probabilities
    }

    #[inline]
    pub(super) fn tally(&self, query: &Query<'_>) -> Option<Tally> {
        let (correction, neighbours) =
            self.correction.as_ref().zip(self.state.neighbours.as_ref())?;
        correction.tally(neighbours, query.point(), self.indexes.barriers.as_ref())
    }

    pub(super) fn classify(&self, probabilities: Probabilities) -> Classification {
        Classification::likeliest(self.state.target.labels(), probabilities)
    }

    pub(super) fn correct(
        &self,
        query: &Query<'_>,
        mut probabilities: Probabilities,
    ) -> Classification {
        if let Some(tally) = &self.tally(query) {
            tally.correct(&mut probabilities);
        }
        self.classify(probabilities)
    }

    /// Fills the probabilities of some rows of an aligned table, and gives their classes.
    fn answer_rows(
        &self,
        table: &Table,
        rows: Range<usize>,
        all: &mut [f64],
    ) -> (Vec<u32>, Faults) {
        let (width, classes) = (table.columns().len(), self.state.target.labels().len());
        let (mut cells, mut queries) =
            (vec![0.0; width * rows.len()], Vec::with_capacity(rows.len()));
        let mut faults = Faults::default();
        for (row, cells) in rows.zip(cells.chunks_exact_mut(width)) {
            table.copy_row(row, cells);
            let (query, fault) = self.state.terrain.query(&self.indexes, cells);
            if let Some((axis, problem)) = fault {
                faults.add(row, || table.error_at(row, self.fields[axis].name(), problem));
            }
            queries.push(query);
        }
        self.blend(&queries, all);
        if self.correction.is_some() {
            // Searches for near places in turn find their part of the index in the cache.
            for at in z_order(&queries.iter().map(Site::point).collect::<Vec<_>>()) {
                let probabilities = &mut all[at * classes..][..classes];
                self.tally(&queries[at]).iter().for_each(|tally| tally.correct(probabilities));
            }
        }
        (
            all.chunks_exact(classes).map(|probabilities| argmax(probabilities) as u32).collect(),
            faults,
        )
    }

    /// Answers every row of an aligned table.
    fn classes(&self, table: &Table) -> (Classes, Faults) {
        let (labels, rows) = (self.state.target.labels(), table.row_count());
        let most = CHUNK_ROWS.min(CHUNK_CELLS / table.columns().len());
        let size = rows.div_ceil(rayon::current_num_threads()).min(most).max(64);
        let mut all = vec![0.0; rows * labels.len()];
        let chunks = all.par_chunks_mut(size * labels.len()).enumerate();
        let (codes, faults): (Vec<_>, Vec<_>) = chunks
            .map(|(at, all)| self.answer_rows(table, at * size..rows.min((at + 1) * size), all))
            .collect();
        (Classes::of_cells(labels, codes.concat(), all), faults.into_iter().collect())
    }

    fn with_query<T>(&self, row: &Row, work: impl FnOnce(&Query<'_>) -> T) -> Result<T, Error> {
        match self.state.terrain.query(&self.indexes, &self.schema().cells(row)?) {
            (query, None) => Ok(work(&query)),
            (_, Some((axis, problem))) => {
                Err(Place::default().column(self.fields[axis].name()).error(problem).into())
            }
        }
    }
}

impl Model for SpatialModel {
    type Answer = Classification;
    type Explanation = Explanation;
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
        self.state.domain.as_ref()
    }

    fn predict(&self, table: &Table) -> Result<Vec<Classification>, Error> {
        let (classes, faults) = self.classes(&self.schema().align(table)?);
        faults.refuse()?;
        Ok((0..table.row_count()).into_par_iter().filter_map(|row| classes.get(row)).collect())
    }

    fn answers(&self, table: &Table) -> Result<Answers, Error> {
        let table = self.schema().align(table)?;
        let (classes, faults) = self.classes(&table);
        let mut answers = Answers::from(classes).marked(self.domain(), &table);
        let is_outside =
            |&row: &usize| !self.covers([0, 1].map(|axis| table.columns()[axis].encoded(row)));
        answers.mark(
            &self.coordinates().names().join(", "),
            (0..table.row_count()).filter(is_outside),
        );
        Ok(faults.leave_unanswered(answers, core_data::Error::message))
    }

    fn predict_one(&self, row: &Row) -> Result<Classification, Error> {
        self.with_query(row, |query| self.correct(query, self.blend_one(query)))
    }

    fn explain_one(&self, row: &Row) -> Result<Explanation, Error> {
        self.with_query(row, |query| self.explanation(query, Novelties::of(self, row)))
    }
}
