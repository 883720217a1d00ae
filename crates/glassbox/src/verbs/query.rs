//! `glassbox query`.

use std::path::PathBuf;

use anyhow::Result;
use core_data::text::quoted;
use core_data::{Cell, Row};
use glassbox_models::bn_em_hs::Network;

use crate::files;
use crate::settings::{Settings, Usage};
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glassbox query my.model --given species=Gentoo body_mass_g=5200
  glassbox query my.model --given bill_length_mm=48 --target species --json")]
pub(crate) struct Arguments {
    /// A bn model file
    model: PathBuf,
    /// What is known
    #[arg(long, value_name = "COL=VALUE", num_args = 1..)]
    given: Vec<String>,
    /// The columns to infer [default: all that are not given]
    #[arg(long, value_name = "COL", num_args = 1..)]
    target: Vec<String>,
    /// Also give each number's density, at this many points across its range
    #[arg(long, value_name = "POINTS", value_parser = clap::value_parser!(u16).range(2..=1000))]
    density: Option<u16>,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let model = files::load(&arguments.model)?;
    let network = model.network().ok_or_else(|| model.lacks("`query`"))?;
    let (schema, evidence) = (network.schema(), evidence(network, &arguments.given)?);
    let mut targets =
        arguments.target.iter().map(|name| schema.column(name)).collect::<Result<Vec<_>, _>>()?;
    if targets.is_empty() {
        targets.extend(
            (0..schema.fields().len()).filter(|&node| evidence.cell(node) == Cell::Missing),
        );
    }
    if targets.is_empty() {
        return Err(Usage("every column is given, so there is nothing to infer".into()).into());
    }

    let names: Vec<&str> = targets.iter().map(|&node| schema.fields()[node].name()).collect();
    let density = arguments.density.map(usize::from);
    terminal::print(&glassbox_models::query(network, &evidence, &names, density)?, settings)
}

fn evidence(network: &Network, given: &[String]) -> Result<Row> {
    let mut row = network.schema().row();
    for pair in given {
        // Either side may hold an equals sign, as the class `<=50K` does.
        let splits: Vec<(&str, &str)> =
            pair.match_indices('=').map(|(at, _)| (&pair[..at], &pair[at + 1..])).collect();
        let named = splits.iter().find(|(name, _)| network.schema().column(name).is_ok());
        let Some(&(name, value)) = named.or(splits.first()) else {
            return Err(Usage(format!("{} should be COL=VALUE", quoted(pair))).into());
        };
        let column = network.schema().column(name)?;
        if row.cell(column) != Cell::Missing {
            return Err(Usage(format!("{} is given twice", quoted(name))).into());
        }
        row.set(column, value)?;
    }
    Ok(row)
}
