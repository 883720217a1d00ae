//! The `glassbox-report` crate.
