//! The `glassbox` command: arguments in, tables and reports out.
//!
//! Whatever a program could want too is in `glassbox-models`.

// The modules. Each uses only those below it.
//
//   verbs      a module for each verb
//   methods    each method's options
//   follow     learning from a pipe: signals and saving
//   input      the options for reading
//   answering  the options that change a model's answers
//   files      locks, and outputs that must not be written
//   terminal   printing and progress bars
//   wording    remedies as flags
//   settings   the options of every verb

mod answering;
mod files;
mod follow;
mod input;
mod methods;
mod settings;
mod terminal;
mod verbs;
mod wording;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use glassbox_models::Error;

use crate::settings::{Settings, Usage};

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

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {}", wording::error(&error));
            let is_unsupported = matches!(error.downcast_ref(), Some(Error::Unsupported { .. }));
            ExitCode::from(if is_unsupported || error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

fn run(Arguments { verb, settings }: Arguments) -> Result<()> {
    let threads = settings.threads.map_or(0, usize::from);
    // As a member of the pool, this thread starts small jobs without waking another.
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
    verb.run(settings, Arguments::command)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
