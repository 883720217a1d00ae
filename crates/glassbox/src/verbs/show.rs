//! `glassbox show`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use crate::files;
use crate::settings::Settings;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glassbox show my.model
  glassbox show my.model --dot | dot -Tsvg > my.svg")]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,
    /// Write a tree or a network in Graphviz's DOT language
    #[arg(long, conflicts_with = "json")]
    dot: bool,
    /// Write a network of categories in the Bayesian Interchange Format
    #[arg(long, conflicts_with_all = ["json", "dot"])]
    bif: bool,
    /// Print every detail, where a model leaves small ones out
    #[arg(long)]
    all: bool,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let model = files::load(&arguments.model)?;
    if settings.json {
        return terminal::print(&model.structure(), settings);
    }
    let text = match (arguments.dot, arguments.all) {
        _ if arguments.bif => model.to_bif()?,
        (true, _) => model.to_dot()?,
        (_, true) => format!("{model:#}"),
        _ => model.to_string(),
    };
    Ok(writeln!(io::stdout(), "{}", text.trim_end())?)
}
