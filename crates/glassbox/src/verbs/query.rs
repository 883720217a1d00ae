//! `glassbox query`.

use std::path::PathBuf;

use anyhow::Result;
use bn_em_hs::{Network, Posterior};
use core_data::text::{self, quoted};
use core_data::{Cell, Row};
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use crate::methods::{self, bn};
use crate::summary::Summary;
use crate::{Settings, Usage};

const COVERAGE: f64 = 0.9;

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
    let model = methods::load(&arguments.model)?;
    let network = bn::network(&*model, "`query`")?;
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
    let posteriors: Vec<_> = names.par_iter().map(|name| network.query(name, &evidence)).collect();
    let (mut summary, mut answers) = (Summary::default(), Map::new());
    for (name, posterior) in names.into_iter().zip(posteriors) {
        let posterior = posterior?;
        let method = posterior
            .effective_size()
            .map_or("exact".into(), |size| format!("sampled, effective size {size:.0}"));
        summary = summary.text(format_args!("{name}: {posterior} ({method})"));
        let mut answer = structured(&posterior);
        if let Some((density, points)) = posterior.as_number().zip(arguments.density) {
            let (low, high) = density.interval(0.998);
            let grid: Vec<f64> = (0..points)
                .map(|at| low + (high - low) * f64::from(at) / f64::from(points - 1))
                .collect();
            let curve: Vec<(f64, f64)> =
                grid.iter().copied().zip(density.densities(&grid)).collect();
            for (value, height) in &curve {
                summary = summary.text(format_args!(
                    "  density at {}: {}",
                    text::significant(*value, 6),
                    text::number(*height)
                ));
            }
            answer["density"] = json!(curve);
        }
        answers.insert(name.into(), answer);
    }
    summary.details(answers).print(settings)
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

fn structured(posterior: &Posterior) -> Value {
    let mut answer = match posterior {
        Posterior::Number(density) => {
            let (lower, upper) = density.interval(COVERAGE);
            json!({ "mean": density.mean(), "sd": density.sd(), "lower": lower, "upper": upper, "coverage": COVERAGE })
        }
        Posterior::Category(chances) => {
            let all: Map<String, Value> =
                chances.iter().map(|(label, chance)| (label.into(), chance.into())).collect();
            json!({ "likeliest": chances.likeliest(), "probabilities": all })
        }
    };
    answer["effective_size"] = json!(posterior.effective_size());
    answer
}
