//! The `core-data` crate.
