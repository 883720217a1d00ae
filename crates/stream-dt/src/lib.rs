// The modules. Each uses only those below it.
//
//   adaptive   the default: a bounded set of rules whose weights follow the stream
//   paper      the published methods: C4.5, and the streaming decision tree built on it
//   online     what the stream models share: learning row by row, and test-then-train evaluation
//   condition  a test on one cell
//   generate   seeded streams whose concept drifts
//   error      this crate's error

#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod adaptive;
mod condition;
mod error;
pub mod generate;
mod online;
mod paper;

pub use adaptive::{
    Contribution, Explanation, NumberExplanation, NumberStream, NumberStreamModel, Stream,
    StreamModel, Term, WeightedTerm,
};
pub use condition::{Comparison, Condition, Operand};
pub use core_data::prelude::*;
pub use error::Error;
pub use online::{Estimate, Evaluation, Feed, Learned, Live, Online, Period, Status};
pub use paper::{C45, C45Explanation, C45Model, Leaf, Sdt, SdtExplanation, SdtModel, SdtRule};
