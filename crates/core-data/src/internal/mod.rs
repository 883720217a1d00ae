//! What serves only the workspace. None of it is a promise to users.

pub mod numeric;
mod rows;
mod state;

pub use serde;

pub use crate::serde_through_state;
pub use crate::training::na_class;
