//! The `granular-ifcm` crate.
