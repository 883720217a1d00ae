// The modules. Each uses only those below it.
//
//   learner      the learner
//   model        the fitted model
//   explanation  why a query got its answer
//   base         the cases with their distance and index: fitting, searching and editing them
//   paper        the paper's retrieval, from k-means clusters
//   boxes        the default index: nested bounding boxes, searched exactly
//   scan         comparing a query with sixteen cases or boxes at once
//   weights      learning the attributes' weights
//   groups       which cases tuning holds out together
//   space        cases as points, and the distance between them
//   reuse        from the neighbours' solutions to an answer
//   query        asking for cases, and what comes back
//   cases        the solved cases, in the user's own values
//   settings     the choices that a user can make
//   error        this crate's error

#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod base;
mod boxes;
mod cases;
mod error;
mod explanation;
mod groups;
mod learner;
mod model;
mod paper;
mod query;
mod reuse;
mod scan;
mod settings;
mod space;
mod weights;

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
