// The modules. Each uses only those below it.
//
//   place_tree  the default: a small tree that tests the place, corrected by the nearest rows
//   paper       the paper's method: ID3, with a choice of entropy
//   kriging     what the nearest places say of a residual, and the variogram behind it
//   generate    landslide tables in the paper's four layouts
//   folds       folds of whole blocks of the map
//   view        trees and rules in the user's own words
//   located     the columns that hold a row's place, and training rows with their places
//   map         geometry: the plane, indexes of points and shapes, grids, and GeoJSON
//   error       this crate's error

#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod error;
mod folds;
pub mod generate;
mod kriging;
mod located;
mod map;
mod paper;
mod place_tree;
mod view;

pub use core_data::Interval;
pub use core_data::prelude::*;
pub use error::Error;
pub use folds::blocked_folds;
pub use kriging::{Lag, Variogram};
pub use located::Coordinates;
pub use map::{Grid, Shapes, read_points};
pub use paper::{Criterion, Id3, Id3Model};
pub use place_tree::{
    Boundary, Contribution, Effect, Explanation, Formula, Kriged, Map, Mode, Nearby,
    NumberExplanation, NumberSpatialModel, Spatial, SpatialModel,
};
pub use view::{LevelView, MeasureView, NodeView, Rule, TermView, TestView, TreeView};
