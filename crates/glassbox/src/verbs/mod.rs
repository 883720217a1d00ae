//! The verbs, a module each.

mod cluster;
mod explain;
mod fit;
mod forget;
mod impute;
mod inspect;
mod predict;
mod query;
mod report;
mod sample;
mod score;
mod show;
mod update;
mod validate;

use std::io::{self, Write};

use anyhow::Result;

use crate::methods::Choice;
use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub(crate) enum Verb {
    /// Show how a file is read: kinds, ranges, gaps and notes
    Inspect(inspect::Arguments),
    /// Learn a model, and save it
    #[command(subcommand)]
    Fit(Choice<fit::Arguments>),
    /// Measure a method's quality on rows that it did not learn from
    #[command(subcommand)]
    Validate(Choice<validate::Arguments>),
    /// Answer each row of a file
    Predict(predict::Arguments),
    /// Lay out why one row gets its answer
    Explain(explain::Arguments),
    /// Measure a model's quality on labelled rows
    Score(score::Arguments),
    /// Let a cbr, stream or bn model learn from more rows
    Update(update::Arguments),
    /// Remove cases from a cbr model, without a trace
    Forget(forget::Arguments),
    /// Print a model's rules, tree, weights or graph
    Show(show::Arguments),
    /// Write one self-contained page about a model, with plots
    Report(report::Arguments),
    /// Infer columns from what is known, with a bn model
    Query(query::Arguments),
    /// Draw new rows from a bn model
    Sample(sample::Arguments),
    /// Fill a file's missing cells, with a bn model
    Impute(impute::Arguments),
    /// Find soft clusters of the number columns
    #[command(subcommand)]
    Cluster(cluster::Method),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(glassbox completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Verb {
    /// `command` makes the whole command line, for its completion script.
    pub(crate) fn run(self, settings: Settings, command: fn() -> clap::Command) -> Result<()> {
        match self {
            Self::Inspect(arguments) => inspect::run(&arguments, settings),
            Self::Fit(choice) => fit::run(choice.split(), settings),
            Self::Validate(choice) => validate::run(choice.split(), settings),
            Self::Predict(arguments) => predict::run(&arguments, settings),
            Self::Explain(arguments) => explain::run(&arguments, settings),
            Self::Score(arguments) => score::run(&arguments, settings),
            Self::Update(arguments) => update::run(&arguments, settings),
            Self::Forget(arguments) => forget::run(&arguments, settings),
            Self::Show(arguments) => show::run(&arguments, settings),
            Self::Report(arguments) => report::run(arguments),
            Self::Query(arguments) => query::run(&arguments, settings),
            Self::Sample(arguments) => sample::run(&arguments, settings),
            Self::Impute(arguments) => impute::run(&arguments, settings),
            Self::Cluster(method) => cluster::run(&method, settings),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command(), "glassbox", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
        }
    }
}
