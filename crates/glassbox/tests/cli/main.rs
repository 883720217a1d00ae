//! The `glassbox` command, run as a user runs it.

mod general;
#[path = "../support/mod.rs"]
mod support;
