// The modules. Each uses only those below it.
//
//   learner      the learner
//   model        the fitted model
//   explanation  why a query got its answer
//   base         the cases with their distance and index: fitting, searching, editing and saving them
//   tuning       choosing the neighbours, their votes and the curves' part, from held-out cases
//   paper        the paper's retrieval, from k-means clusters
//   boxes        the default index: nested bounding boxes, searched exactly
//   scan         comparing a query with sixteen cases or boxes at once
//   reuse        from the neighbours' solutions to an answer
//   curves       the additive model that revises an answer
//   weights      learning the attributes' weights
//   space        cases as points, and the distance between them
//   measure      each column's scale and weight
//   query        asking for cases, and what comes back
//   cases        the solved cases, in the user's own values
//   groups       which cases tuning holds out together
//   wild         telling wild numbers from a long tail
//   blocks       saving long runs of numbers
//   settings     the choices that a user can make
//   error        this crate's error

#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod base;
mod blocks;
mod boxes;
mod cases;
mod curves;
mod error;
mod explanation;
mod groups;
mod learner;
mod measure;
mod model;
mod paper;
mod query;
mod reuse;
mod scan;
mod settings;
mod space;
mod tuning;
mod weights;
mod wild;

pub use base::{Candidates, Retained};
pub use cases::Case;
pub use core_data::prelude::*;
pub use error::Error;
pub use explanation::{Attribute, Contrast, Explanation, Match, Part, Share, Source, Tally, Value};
pub use learner::Cbr;
pub use model::CbrModel;
pub use query::{Neighbour, Placement, Query, Retrieved};
pub use reuse::Solution;
pub use settings::{Distance, Retrieval, Scaling, Votes, Weights};
