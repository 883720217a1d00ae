//! The default: one small tree whose tests read the place, corrected by the nearest training rows.
//!
//! `classes` and `numbers` hold the two kinds of model. They share the rest: the `ground` that a fit
//! starts from, the `tree` with each `test` and how to `grow` it, and the `map` that answers read.

mod boundary;
mod classes;
mod describe;
mod ground;
mod grow;
mod map;
mod numbers;
mod selection;
mod terrain;
mod test;
mod tree;

use std::marker::PhantomData;

use core_data::internal::Support;
use core_data::internal::{LearnedRows, Provenance};
use core_data::splits::Fold;
use core_data::text::quoted;
use core_data::{Classification, Learner, Progress, Table, Target, UsableRows};
use serde::{Deserialize, Serialize};

pub use self::boundary::Boundary;
pub use self::classes::{Explanation, Nearby, SpatialModel};
pub use self::map::Map;
pub use self::numbers::{
    Contribution, Effect, Formula, Kriged, NumberExplanation, NumberSpatialModel,
};
use crate::{Coordinates, Error, Shapes, blocked_folds};

const MAX_LEAVES: usize = 1024;

/// What answers a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// One tree with soft edges, corrected by the nearest training rows. The model holds the
    /// training rows' places, with their classes or residuals.
    #[default]
    Corrected,
    /// One tree with hard tests: what is printed is the whole model.
    Rules,
    /// The mean of 100 large trees, each grown on a resample of the rows. For classes alone.
    Forest,
}

impl Mode {
    /// How many rows' worth of its parent's probabilities a node starts from.
    fn prior(self) -> f64 {
        if self == Self::Forest { 2.0 } else { 8.0 }
    }
}

/// A decision tree that knows where it is: for classes or, as `Spatial<f64>`, for a number.
///
/// Besides numbers and categories, it tests half-planes, discs and ellipses about the classes'
/// centres, distances to layers, and short weighted sums. This goes beyond Jang and others (2006),
/// who name spatial predicates and obstacles as future work; their own trees are [`Id3`](crate::Id3).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "", default = "Spatial::defaults", deny_unknown_fields)]
#[must_use]
pub struct Spatial<A = Classification> {
    target: String,
    coordinates: Coordinates,
    mode: Mode,
    leaves: usize,
    axis_tests: bool,
    layers: Vec<(String, Shapes)>,
    barriers: Option<Shapes>,
    seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bounds: Option<Support>,
    #[serde(skip)]
    answer: PhantomData<A>,
}

impl Spatial {
    /// A tree for the classes in column `target`.
    pub fn new(target: &str, coordinates: Coordinates) -> Self {
        Self::of(target, coordinates)
    }
}

impl Spatial<f64> {
    /// A tree for the numbers in column `target`, with a short linear model in each leaf, and
    /// kriging of what remains. Its answers have intervals.
    pub fn regressor(target: &str, coordinates: Coordinates) -> Self {
        Self::of(target, coordinates)
    }

    /// The share of rows that intervals should cover [default: 0.9].
    pub fn coverage(self, coverage: f64) -> Self {
        Self { coverage: Some(coverage), ..self }
    }

    /// The least and the greatest value that the target can take [default: its sign, and any end
    /// that rows pile up on].
    pub fn bounds(self, floor: Option<f64>, ceiling: Option<f64>) -> Self {
        Self { bounds: Some(Support { floor, ceiling }), ..self }
    }
}

impl<A> Spatial<A> {
    /// What serde takes an option from, if it is not given.
    fn defaults() -> Self {
        Self::of("", Coordinates::planar("x", "y"))
    }

    fn of(target: &str, coordinates: Coordinates) -> Self {
        Self {
            target: target.into(),
            coordinates,
            mode: Mode::default(),
            leaves: 64,
            axis_tests: false,
            layers: Vec::new(),
            barriers: None,
            seed: 0,
            coverage: None,
            bounds: None,
            answer: PhantomData,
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

    /// A model holds the shapes in its terrain, so they are left out here.
    fn provenance(&self, inputs: &Table) -> Provenance<Self> {
        let Self { mode, leaves, axis_tests, seed, coverage, bounds, .. } = *self;
        let plain = Self::of(&self.target, self.coordinates.clone());
        let learner = Self { mode, leaves, axis_tests, seed, coverage, bounds, ..plain };
        Provenance { learner, rows: LearnedRows::of(inputs) }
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
}

/// Implements [`Learner`] for one kind of answer.
macro_rules! learner {
    ($answer:ty, $model:ty, $target:path, $learn:path) => {
        impl Learner for Spatial<$answer> {
            type Model = $model;

            fn target(&self) -> Option<Target<'_>> {
                Some($target(&self.target))
            }

            fn named_columns(&self) -> Vec<&str> {
                self.coordinates.names().into()
            }

            fn usable_rows(&self, table: &Table) -> Result<Option<UsableRows>, Error> {
                Ok(self.coordinates.usable_rows(table)?)
            }

            fn blocked_folds(
                &self,
                table: &Table,
                folds: usize,
            ) -> Result<Option<Vec<Fold>>, Error> {
                blocked_folds(table, &self.coordinates, folds).map(Some)
            }

            fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<$model, Error> {
                Ok($learn(self, table, progress)?)
            }
        }
    };
}

learner!(Classification, SpatialModel, Target::classes, classes::learn);
learner!(f64, NumberSpatialModel, Target::number, numbers::learn);
