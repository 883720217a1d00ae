//! The `bn-em-hs` crate.
