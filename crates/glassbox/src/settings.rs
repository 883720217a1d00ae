//! What every verb shares: the general options, and the error of bad usage.

/// The options of every verb.
#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "General")]
pub(crate) struct Settings {
    /// Threads to use; results do not depend on it [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub(crate) threads: Option<u16>,
    /// Seed of every random choice
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// Write JSON, or JSON Lines for rows
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

/// A mistake in the arguments that shows only once the model or the data is known.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Usage(pub(crate) String);
