//! The project's automation: [`reproduce`] runs the papers' experiments, and [`mod@bench`] times the crates.

pub mod bench;
pub mod paths;
pub mod reproduce;
mod terminal;
pub mod timing;
