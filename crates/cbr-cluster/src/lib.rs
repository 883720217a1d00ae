#![doc = include_str!("../README.md")]

mod base;
mod boxes;
mod cases;
mod error;
mod explanation;
mod learner;
mod model;
mod paper;
mod query;
mod reuse;
mod scan;
mod settings;
mod space;
mod tuning;

pub use base::Retained;
pub use cases::Case;
pub use core_data::prelude::*;
pub use error::Error;
pub use explanation::{Attribute, Explanation, Match, Value};
pub use learner::Cbr;
pub use model::CbrModel;
pub use query::{Neighbour, Placement, Query, Retrieved};
pub use reuse::Solution;
pub use settings::{Distance, Retrieval, Scaling, Votes, Weights};
