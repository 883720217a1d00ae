//! The `glassbox` command, run as a user runs it.

mod bn;
mod cbr;
mod general;
mod granular;
mod live;
#[cfg(unix)]
mod manual;
mod reading;
mod report;
mod safety;
mod spatial;
mod stored;
mod stream;
#[path = "../support/mod.rs"]
mod support;
mod validation;
