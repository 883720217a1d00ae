//! The `cbr-cluster` crate.
