//! The `glassbox` command: arguments in, tables and reports out.
//!
//! Whatever a program could want too is in `glassbox-models`.

// The modules. Each uses only those below it.
//
//   verbs      a module for each verb
//   methods    each method's options
//   follow     learning from a pipe
//   saving     saving a stream's model as it learns
//   input      the options for reading
//   answering  the options that change a model's answers
//   evidence   what a network is told
//   rows       where rows are written
//   files      outputs, and those that must not be written
//   signals    stopping when asked to
//   terminal   printing and progress bars
//   wording    remedies as flags
//   settings   the options of every verb

mod answering;
mod evidence;
mod files;
mod follow;
mod input;
mod methods;
mod rows;
mod saving;
mod settings;
mod signals;
mod terminal;
mod verbs;
mod wording;

use std::panic;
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
    let outcome = run(Arguments::parse());
    signals::check().unwrap_or_else(|interrupted| interrupted.exit());
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if terminal::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::error(wording::error(&error));
            let is_misuse =
                matches!(error.downcast_ref(), Some(Error::Unsupported { .. } | Error::Usage(_)));
            ExitCode::from(if is_misuse || error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

fn run(Arguments { verb, settings }: Arguments) -> Result<()> {
    signals::watch()?;
    let tell = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !core_data::internal::is_decoding() {
            tell(panic);
        }
    }));
    let threads = settings.threads.map_or(0, usize::from);
    // As a member of the pool, this thread starts small jobs without waking another.
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
    verb.run(settings, Arguments::command)
}
