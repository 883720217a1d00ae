//! `cargo xtask bench`: the crates' criterion benchmarks, the crates beside their peers, or the
//! sweep over every feature.
//!
//! Each crate is a module with one function, listed in `CRATES`, that measures the crate, runs its
//! script in `xtask/peers/` through [`Script`], and returns [`Comparison`]s.

mod bn;
mod cbr;
mod comparison;
mod granular;
mod kriging;
mod python;
mod read;
mod script;
mod spatial;
mod stream;
mod sweep;

use std::process::Command;

use anyhow::{Context, Result, ensure};

pub use self::comparison::{Comparison, Measurement};
pub use self::script::{PeerResult, Script};
use crate::dataset::Dataset;
use crate::{paths, timing};

/// A crate's name, and the function that compares it with its peers. The function runs on one
/// thread, and is given the user's tables, or none: see [`Dataset::or_committed`].
type Crate = (&'static str, fn(&[Dataset]) -> Result<Vec<Comparison>>);

/// It has no kernels of its own.
const PYTHON: &str = "glassbox-python";

#[rustfmt::skip]
const CRATES: &[Crate] = &[
    ("core-data", read::compare),
    ("cbr-cluster", cbr::compare),
    ("stream-dt", stream::compare),
    ("granular-ifcm", granular::compare),
    ("spatial-dt", spatial::compare),
    ("bn-em-hs", bn::compare),
    (PYTHON, python::compare),
];

/// What to time.
#[derive(clap::Args, Debug)]
pub struct Options {
    /// One crate [default: all]
    #[arg(value_name = "CRATE", value_parser = CRATES.iter().map(|entry| entry.0).collect::<Vec<_>>())]
    name: Option<String>,
    /// Compare with the Python peers on one thread; see xtask/peers/README.md
    #[arg(long)]
    peers: bool,
    /// Time every feature of every model, on generated tables of up to a million rows; with
    /// --peers, also through the Python package
    #[arg(long, conflicts_with = "tables")]
    sweep: bool,
    /// Tables to use instead of the committed ones, as FILE:TARGET (spatial-dt: FILE:TARGET,X,Y)
    #[arg(requires = "peers")]
    tables: Vec<Dataset>,
}

/// Runs the benchmarks and prints their results.
pub fn run(options: &Options) -> Result<()> {
    if options.sweep {
        return sweep::run(options.name.as_deref(), options.peers);
    }
    let chosen =
        CRATES.iter().filter(|entry| options.name.as_deref().is_none_or(|name| name == entry.0));
    for (name, compare) in chosen {
        if options.peers || options.name.as_deref() == Some(PYTHON) {
            let comparisons = timing::on_threads(1, || compare(&options.tables));
            for comparison in comparisons.with_context(|| format!("cannot compare `{name}`"))? {
                println!("{name}: {comparison}\n");
            }
        } else if *name != PYTHON {
            run_criterion(name)?;
        }
    }
    Ok(())
}

/// The cargo that started this program, at the workspace's root.
fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(paths::root());
    command
}

fn run_criterion(name: &str) -> Result<()> {
    let status = cargo()
        .args(["bench", "--package", name, "--bench", "kernels"])
        .status()
        .context("cannot start cargo")?;
    ensure!(status.success(), "the benchmarks of `{name}` failed");
    Ok(())
}
