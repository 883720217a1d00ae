//! The default: one small tree whose tests read the place, corrected by the nearest training rows.

mod boundary;
mod correction;
mod describe;
mod explanation;
mod grow;
mod model;
mod terrain;
mod test;
mod tree;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use core_data::internal::numeric::random;
use core_data::splits::Fold;
use core_data::text::quoted;
use core_data::{Domain, Learner, Probabilities, Progress, Table, Target, limits};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::boundary::Boundary;
use self::correction::Neighbours;
pub use self::explanation::{Explanation, Nearby};
use self::grow::{Data, Plan};
pub use self::model::SpatialModel;
use self::model::State;
use self::terrain::Terrain;
use self::tree::Tree;
use crate::located::Located;
use crate::map::Bounds;
use crate::{Coordinates, Error, Shapes, blocked_folds};

const FOREST_TREES: usize = 100;
const MAX_LEAVES: usize = 1024;

/// What answers a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// One tree with soft edges, corrected by the 20 nearest training rows. The model holds the
    /// training rows' places and classes.
    #[default]
    Corrected,
    /// One tree with hard tests: what is printed is the whole model.
    Rules,
    /// The mean of 100 large trees, each grown on a resample of the rows.
    Forest,
}

impl Mode {
    /// How many rows' worth of its parent's probabilities a node starts from.
    fn prior(self) -> f64 {
        if self == Self::Forest { 2.0 } else { 8.0 }
    }
}

/// A decision tree that knows where it is.
///
/// Besides numbers and categories, it tests half-planes, discs and ellipses about the classes'
/// centres, distances to layers, and short weighted sums. This goes beyond Jang and others (2006),
/// who name spatial predicates and obstacles as future work; their own trees are [`Id3`](crate::Id3).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "Spatial::defaults", deny_unknown_fields)]
#[must_use]
pub struct Spatial {
    target: String,
    coordinates: Coordinates,
    mode: Mode,
    leaves: usize,
    axis_tests: bool,
    layers: Vec<(String, Shapes)>,
    barriers: Option<Shapes>,
    seed: u64,
}

impl Spatial {
    /// What serde takes an option from, if it is not given.
    fn defaults() -> Self {
        Self::new("", Coordinates::planar("x", "y"))
    }

    /// A tree for the classes in column `target`.
    pub fn new(target: &str, coordinates: Coordinates) -> Self {
        Self {
            target: target.into(),
            coordinates,
            mode: Mode::default(),
            leaves: 64,
            axis_tests: false,
            layers: Vec::new(),
            barriers: None,
            seed: 0,
        }
    }

    /// The corrected tree, its rules alone, or a forest.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// The most leaves of a single tree, up to 1,024 [default: 64].
    pub fn leaves(self, leaves: usize) -> Self {
        Self { leaves, ..self }
    }

    /// Whether each test reads one column alone, a coordinate being one, as in CART [default: no].
    pub fn axis_tests(self, axis_tests: bool) -> Self {
        Self { axis_tests, ..self }
    }

    /// Adds shapes, such as roads, whose distance the tree may test. The model holds them.
    pub fn layer(mut self, name: &str, shapes: Shapes) -> Self {
        self.layers.push((name.into(), shapes));
        self
    }

    /// Adds lines or polygons, such as rivers, beyond which a row is no neighbour. They need
    /// [`Mode::Corrected`]. The model holds them.
    pub fn barriers(mut self, shapes: Shapes) -> Self {
        self.barriers = Some(self.barriers.unwrap_or_default().and(shapes));
        self
    }

    /// The seed of a forest's random choices [default: 0].
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    fn check(&self) -> Result<(), core_data::Error> {
        use core_data::Error;
        Error::check_parameter(
            (1..=MAX_LEAVES).contains(&self.leaves),
            "leaves",
            self.leaves,
            "from 1 to 1024",
        )?;
        let allowed = "left out of rules and forests, which consult no neighbours";
        Error::check_parameter(
            self.barriers.is_none() || self.mode == Mode::Corrected,
            "barriers",
            "given",
            allowed,
        )?;
        self.layers.iter().enumerate().try_for_each(|(at, (name, _))| {
            let is_new =
                !name.trim().is_empty() && self.layers[..at].iter().all(|other| other.0 != *name);
            Error::check_parameter(is_new, "layer", quoted(name), "a name that no other layer has")
        })
    }

    fn grow(
        &self,
        data: &Data<'_>,
        rows: Vec<u32>,
        progress: Progress<'_>,
    ) -> Result<Vec<Tree>, core_data::Error> {
        if self.mode != Mode::Forest {
            let plan = Plan::single(self.leaves, self.mode == Mode::Corrected);
            return Ok(vec![grow::tree(data, rows, &plan, progress)?]);
        }
        let done = AtomicUsize::new(0);
        let member = |number: usize| {
            let seed = random::sub_seed(self.seed, number as u64);
            let tree =
                grow::tree(data, grow::bootstrap(&rows, seed), &Plan::member(seed), &|_| Ok(()))?;
            progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / FOREST_TREES as f64)?;
            Ok(tree)
        };
        (0..FOREST_TREES).into_par_iter().map(member).collect()
    }
}

impl Learner for Spatial {
    type Model = SpatialModel;

    fn target(&self) -> Option<Target<'_>> {
        Some(Target::classes(&self.target))
    }

    fn named_columns(&self) -> Vec<&str> {
        self.coordinates.names().into()
    }

    fn blocked_folds(&self, table: &Table, folds: usize) -> Result<Option<Vec<Fold>>, Error> {
        blocked_folds(table, &self.coordinates, folds).map(Some)
    }

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<SpatialModel, Error> {
        self.check()?;
        let located = Located::new(table, &self.target, &self.coordinates)?;
        let (training, frame, classes) = (&located.training, located.frame, located.class_count());
        let area = Bounds::around(located.points.iter().copied());
        let terrain =
            Terrain { frame, area, layers: self.layers.clone(), barriers: self.barriers.clone() };
        let (indexes, schema) = (terrain.index()?, training.inputs.schema());
        terrain.check_layers_are_near(&indexes)?;
        let levels = schema.fields().iter().map(|field| field.labels().len());
        let most =
            levels.chain((self.mode == Mode::Corrected).then_some(located.points.len())).max();
        core_data::Error::check_limit(
            "rows or categories, times classes",
            most.unwrap_or(0) * classes,
            limits::CELLS,
        )?;

        let distances: Vec<Vec<f64>> = (indexes.layers.iter())
            .map(|layer| {
                located.points.par_iter().map(|&point| layer.distance(point, &frame)).collect()
            })
            .collect();
        let data = Data::new(&located, &distances, self.axis_tests);
        let mut trees = self.grow(&data, located.rows_by_class(), progress)?;
        let neighbours = if self.mode == Mode::Corrected {
            trees[0].restore(&terrain.fields(&schema), classes, &frame, self.mode.prior())?;
            let expected = expectations(&trees[0], &data);
            Some(Neighbours::new(&located.points, training.target_codes(), &expected))
        } else {
            None
        };
        let (target, notes) = (training.target.field().clone(), training.notes.clone());
        let has_gaps = |&at: &usize| training.inputs.columns()[at].missing_count() > 0;
        let gappy = (0..schema.fields().len()).filter(has_gaps).collect();
        let tests =
            trees.iter().flat_map(|tree| &tree.nodes).filter_map(|node| node.split.as_ref());
        let tested: BTreeSet<usize> = tests.flat_map(|(test, _)| test.columns()).collect();
        // The coordinates come first, and the terrain judges those.
        let domain = Some(
            Domain::of(&training.inputs).only(|column| column > 1 && tested.contains(&column)),
        );
        let state = State {
            schema,
            target,
            notes,
            gappy,
            mode: self.mode,
            terrain,
            trees,
            neighbours,
            domain,
        };
        progress(1.0)?;
        Ok(SpatialModel::new(state, indexes)?)
    }
}

/// The tree's probabilities for each training row.
fn expectations(tree: &Tree, data: &Data<'_>) -> Vec<f32> {
    let mut expected = vec![0.0; data.points.len() * data.class_count];
    let rows = expected.par_chunks_mut(data.class_count).with_min_len(1024).enumerate();
    rows.for_each(|(row, expected)| {
        let mut sums = Probabilities::from_elem(0.0, data.class_count);
        tree.blend(&data.site(row as u32), &data.frame, &mut sums);
        expected.iter_mut().zip(sums).for_each(|(expected, sum)| *expected = sum as f32);
    });
    expected
}
