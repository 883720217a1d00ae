//! The `glassbox` command: arguments in, tables and reports out.
//!
//! Each verb is one code path in [`verbs`], over the two traits in [`methods`]. Nothing here learns.

mod answers;
mod features;
mod files;
mod input;
mod methods;
mod pictures;
mod quality;
mod rows;
mod summary;
mod terminal;
mod verbs;
mod wording;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Five fast learners for tables, each of which can show why it answered as it did
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  glassbox inspect patients.xlsx
  glassbox validate cbr patients.xlsx --target outcome
  glassbox fit cbr patients.xlsx --target outcome -o patients.model
  glassbox predict patients.model new.csv --explain"
)]
struct Arguments {
    #[command(subcommand)]
    verb: verbs::Verb,
    #[command(flatten)]
    settings: Settings,
}

/// The options of every verb.
#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "General")]
struct Settings {
    /// Threads to use; results do not depend on it [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Seed of every random choice
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write JSON, or JSON Lines for rows
    #[arg(long, global = true)]
    json: bool,
}

/// A mistake in the arguments that shows only once the model or the data is known.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {}", wording::error(&error));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

fn run(Arguments { verb, settings }: Arguments) -> Result<()> {
    let threads = settings.threads.map_or(0, usize::from);
    // As a member of the pool, this thread starts small jobs without waking another.
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
    verb.run(settings)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
