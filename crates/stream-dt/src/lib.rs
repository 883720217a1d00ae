//! The `stream-dt` crate.
