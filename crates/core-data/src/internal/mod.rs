//! What serves only the workspace. None of it is a promise to users.

mod calibration;
mod estimate;
mod faults;
pub mod numeric;
mod rows;
mod state;
mod support;
mod target;
mod wild;

pub use faults::Faults;
pub use serde;

pub use self::calibration::Calibration;
pub use self::estimate::Estimate;
pub use self::support::Support;
pub use self::target::NumberTarget;
pub use crate::domain::Extent;
pub use crate::provenance::{LearnedRows, Overlap, Provenance};
#[cfg(feature = "arrow")]
pub use crate::read::is_decoding;
pub use crate::read::{Grid, Typed, read_text};
pub use crate::roles::SETTLING_ROWS;
pub use crate::roles::leaks::note as leak_note;
pub use crate::serde_through_state;
pub use crate::training::na_class;
