//! The fitted model of classes.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::ops::Range;

use core_data::internal::Faults;
use core_data::internal::Provenance;
use core_data::internal::numeric::argmax;
use core_data::text::count;
use core_data::{
    Answers, Classes, Classification, Domain, Field, Model, Note, Novelties, Probabilities, Row,
    Schema, Stored, Table,
};
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize};

use super::Explanation;
use super::correction::{Correction, Tally};
use super::neighbours::{Neighbours, Rows};
use crate::map::z_order;
use crate::place_tree::terrain::{Indexes, Query, Terrain};
use crate::place_tree::test::Site;
use crate::place_tree::tree::Tree;
use crate::place_tree::{Mode, map};
use crate::{Boundary, Coordinates, Error, Map, Shapes, Spatial, TreeView};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State<N = Neighbours> {
    /// The two coordinates come first.
    pub(super) schema: Schema,
    pub(super) target: Field,
    pub(super) notes: Vec<Note>,
    /// The columns that had gaps in training, whose tests say where gaps go.
    pub(super) gappy: Vec<usize>,
    pub(super) mode: Mode,
    pub(super) terrain: Terrain,
    pub(super) trees: Vec<Tree>,
    pub(super) neighbours: Option<N>,
    #[serde(default)]
    pub(super) domain: Option<Domain>,
    #[serde(default)]
    pub(super) provenance: Option<Provenance<Spatial>>,
}

/// A model learned by [`Spatial`].
///
/// A row without coordinates is answered from its other columns. One whose coordinates are out of
/// range, or look swapped, cannot be answered.
#[derive(Clone, Debug)]
pub struct SpatialModel {
    pub(super) state: State,
    /// The columns that tests read.
    fields: Vec<Field>,
    needed: BTreeSet<usize>,
    indexes: Indexes,
    correction: Option<Correction>,
}

core_data::internal::serde_through_state!(SpatialModel);

impl Stored for SpatialModel {
    const KIND: &'static str = "spatial";

    fn migrate<'de, D: Deserializer<'de>>(_: u32, body: D) -> Result<Self, D::Error> {
        let State::<Rows> {
            schema,
            target,
            notes,
            gappy,
            mode,
            terrain,
            trees,
            neighbours,
            domain,
            provenance,
        } = State::deserialize(body)?;
        let neighbours = neighbours.map(Neighbours::from);
        let state = State {
            schema,
            target,
            notes,
            gappy,
            mode,
            terrain,
            trees,
            neighbours,
            domain,
            provenance,
        };
        Self::from_state(state).map_err(serde::de::Error::custom)
    }
}

impl SpatialModel {
    fn from_state(state: State) -> Result<Self, core_data::Error> {
        let indexes = state.terrain.index()?;
        Self::new(state, indexes)
    }

    pub(super) fn new(mut state: State, indexes: Indexes) -> Result<Self, core_data::Error> {
        let (fields, classes) = (state.terrain.fields(&state.schema), state.target.labels().len());
        map::check_coordinates(&state.schema)?;
        core_data::Error::check_invariant(!state.trees.is_empty(), "a tree")?;
        for tree in &mut state.trees {
            tree.restore(&fields, classes, &state.terrain.frame, state.mode.prior())?;
        }
        state.neighbours.iter().try_for_each(|places| places.check(classes, &state.trees[0]))?;
        let correction = state.neighbours.as_ref().map(Correction::new);
        let needed = map::needed(&state.schema, state.trees.iter().flat_map(Tree::columns));
        Ok(Self { state, fields, needed, indexes, correction })
    }

    /// How it was fitted, unless an early release saved it. The learner lacks its shapes.
    #[doc(hidden)]
    pub fn provenance(&self) -> Option<&Provenance<Spatial>> {
        self.state.provenance.as_ref()
    }

    /// What it knows of the map.
    #[inline]
    pub fn map(&self) -> Map<'_> {
        let (Self { fields, needed, indexes, .. }, State { schema, gappy, terrain, trees, .. }) =
            (self, &self.state);
        Map { schema, fields, gappy, needed, terrain, indexes, tree: &trees[0] }
    }

    /// The tree in words, or each tree of a forest.
    pub fn trees(&self) -> impl ExactSizeIterator<Item = TreeView> {
        let view =
            |tree: &Tree| self.map().view(tree, |at| self.classify(tree.probabilities(at).into()));
        self.state.trees.iter().map(view)
    }

    /// The place tests of the tree, or of a forest's first, those that divide most rows first.
    pub fn boundaries(&self) -> Vec<Boundary> {
        self.map().boundaries()
    }

    /// What answers a row.
    pub fn mode(&self) -> Mode {
        self.state.mode
    }

    /// The columns that locate a row.
    pub fn coordinates(&self) -> Coordinates {
        self.map().coordinates()
    }

    /// How many leaves its trees have together.
    pub fn leaf_count(&self) -> usize {
        self.state.trees.iter().map(Tree::leaf_count).sum()
    }

    /// Its layers, each with its name.
    pub fn layers(&self) -> &[(String, Shapes)] {
        self.map().layers()
    }

    /// Its barriers.
    pub fn barriers(&self) -> Option<&Shapes> {
        self.map().barriers()
    }

    /// Whether a place lies in the training area, as [`Map::covers`] has it.
    pub fn covers(&self, position: [f64; 2]) -> bool {
        self.map().covers(position)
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
        correction.tally(
            neighbours,
            &self.state.trees[0],
            query.point(),
            self.indexes.barriers.as_ref(),
        )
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
        let classes = self.state.target.labels().len();
        self.map().with_queries(table, rows, |queries| {
            self.blend(queries, all);
            if self.correction.is_some() {
                // Searches for near places in turn find their part of the index in the cache.
                for at in z_order(&queries.iter().map(Site::point).collect::<Vec<_>>()) {
                    let probabilities = &mut all[at * classes..][..classes];
                    self.tally(&queries[at]).iter().for_each(|tally| tally.correct(probabilities));
                }
            }
            all.chunks_exact(classes).map(|probabilities| argmax(probabilities) as u32).collect()
        })
    }

    /// Answers every row of an aligned table.
    fn classes(&self, table: &Table) -> (Classes, Faults) {
        let (labels, rows) = (self.state.target.labels(), table.row_count());
        let size = map::chunk_rows(table);
        let mut all = vec![0.0; rows * labels.len()];
        let chunks = all.par_chunks_mut(size * labels.len()).enumerate();
        let (codes, faults): (Vec<_>, Vec<_>) = chunks
            .map(|(at, all)| self.answer_rows(table, at * size..rows.min((at + 1) * size), all))
            .collect();
        (Classes::of_cells(labels, codes.concat(), all), faults.into_iter().collect())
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
        Ok(self.map().finish(Answers::from(classes).marked(self.domain(), &table), &table, faults))
    }

    fn predict_one(&self, row: &Row) -> Result<Classification, Error> {
        self.map().with_query(row, |query| self.correct(query, self.blend_one(query)))
    }

    fn explain_one(&self, row: &Row) -> Result<Explanation, Error> {
        self.map().with_query(row, |query| self.explanation(query, Novelties::of(self, row)))
    }
}

/// A forest prints its first tree, or with `{:#}` all of them.
impl Display for SpatialModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, rules) = (self.state.target.name(), count(self.leaf_count(), "rule"));
        match self.mode() {
            Mode::Corrected => writeln!(
                f,
                "A tree of {rules} for {name}, with soft edges, corrected by the nearest training rows"
            )?,
            Mode::Rules => writeln!(f, "A tree of {rules} for {name}")?,
            Mode::Forest => writeln!(
                f,
                "A forest of {} and {rules} for {name}",
                count(self.trees().len(), "tree")
            )?,
        }
        for (number, tree) in
            (1..).zip(self.trees().take(if f.alternate() { usize::MAX } else { 1 }))
        {
            if self.mode() == Mode::Forest {
                writeln!(f, "\nTree {number}")?;
            }
            write!(f, "\n{tree}")?;
        }
        let splits =
            self.state.trees.iter().flat_map(|tree| &tree.nodes).flat_map(|node| &node.split);
        self.map().write_ranges(f, "sums", splits.flat_map(|(test, _)| test.terms()))
    }
}
