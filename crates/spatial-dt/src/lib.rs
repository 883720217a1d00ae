#![doc = include_str!("../README.md")]

mod error;
pub mod generate;
mod located;
mod map;
mod paper;
mod place_tree;
mod view;

pub use core_data::prelude::*;
pub use error::Error;
pub use located::Coordinates;
pub use map::{Shapes, blocked_folds, points_as_csv};
pub use paper::{Criterion, Id3, Id3Model};
pub use place_tree::{Boundary, Explanation, Mode, Nearby, Spatial, SpatialModel};
pub use view::{NodeView, Rule, TreeView};
