//! `cargo xtask`: the project's automation.

use std::process::ExitCode;

use clap::Parser;
use xtask::{bench, reproduce};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Run the papers' experiments, and write target/reproduce/index.html
    Reproduce(reproduce::Options),
    /// Time the crates' kernels, or the crates beside their peers
    Bench(bench::Options),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Reproduce(options) => reproduce::run(&options),
        Task::Bench(options) => bench::run(&options),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
