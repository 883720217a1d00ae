//! The `spatial-dt` crate.
