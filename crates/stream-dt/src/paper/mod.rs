//! The published methods: C4.5, and the streaming decision tree that is built on it.

mod c45;
mod sdt;
mod sdt_engine;
mod store;

pub use c45::{C45, C45Explanation, C45Model, Leaf};
pub use sdt::{Sdt, SdtExplanation, SdtModel, SdtRule};
