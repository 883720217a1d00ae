//! A network's answer to a query, as a summary, and its samples.

use bn_em_hs::{Joint, Posterior, Situation};
use core_data::internal::numeric::random::sub_seed;
use core_data::{Schema, Table, text};
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::summary::Summary;

pub(crate) const COVERAGE: f64 = 0.9;

/// What a network is asked about some of its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// Each on its own.
    Each {
        /// Also gives each number's density, at so many points across its range.
        density: Option<usize>,
    },
    /// The probability of each combination of categories.
    Joint,
    /// The likeliest combination.
    Likeliest,
}

impl Question {
    /// Asks about the `targets` among a network's columns or, with none, about all that are not given.
    pub fn ask(
        self,
        schema: &Schema,
        situation: &Situation<'_>,
        targets: &[String],
    ) -> Result<Summary> {
        let is_joint = !matches!(self, Self::Each { .. });
        let named = targets.iter().map(|name| Ok(schema.fields()[schema.column(name)?].name()));
        let targets: Vec<&str> = match (targets, is_joint) {
            ([], true) => situation.unknown_categories().collect(),
            ([], false) => situation.unknown().collect(),
            _ => named.collect::<Result<_>>()?,
        };
        if targets.is_empty() {
            let kind = if is_joint { "column of categories" } else { "column" };
            let problem = format!("every {kind} is given, so there is nothing to infer");
            return Err(Error::Usage(problem.into()));
        }
        match self {
            Self::Each { density } => each(situation, &targets, density),
            Self::Joint => Ok(combinations(&situation.joint(&targets)?)),
            Self::Likeliest => Ok(combinations(&situation.likeliest(&targets)?)),
        }
    }
}

/// Draws so many rows, in one or more tables of bounded size.
pub fn samples(
    situation: &Situation<'_>,
    rows: usize,
    seed: u64,
) -> impl Iterator<Item = Result<Table>> {
    const ROWS_AT_ONCE: usize = 1 << 14;
    (0..rows.max(1)).step_by(ROWS_AT_ONCE).map(move |first| {
        Ok(situation.sample(ROWS_AT_ONCE.min(rows - first), sub_seed(seed, first as u64))?)
    })
}

fn each(situation: &Situation<'_>, targets: &[&str], points: Option<usize>) -> Result<Summary> {
    let posteriors: Vec<_> = targets.par_iter().map(|name| situation.query(name)).collect();
    let (mut summary, mut answers) = (Summary::default(), Map::new());
    for (&name, posterior) in targets.iter().zip(posteriors) {
        let posterior = posterior?;
        let method = method(posterior.effective_size());
        summary = summary.text(format_args!("{name}: {posterior} ({method})"));
        let mut answer = structured(&posterior);
        if let Some((density, points)) =
            posterior.as_number().zip(points.filter(|&points| points > 1))
        {
            let (low, high) = density.interval(0.998);
            let grid: Vec<f64> = (0..points)
                .map(|at| low + (high - low) * at as f64 / (points - 1) as f64)
                .collect();
            let curve: Vec<(f64, f64)> =
                grid.iter().copied().zip(density.densities(&grid)).collect();
            for (value, height) in &curve {
                summary = summary.text(format_args!(
                    "  density at {}: {}",
                    text::number_beside(*value, density.sd()),
                    text::number(*height)
                ));
            }
            answer["density"] = json!(curve);
        }
        answers.insert(name.into(), answer);
    }
    Ok(summary.details(answers))
}

/// A table of combinations, or the likeliest alone.
fn combinations(joint: &Joint) -> Summary {
    const SHOWN: usize = 50;
    let (all, method) = (&joint.combinations, method(joint.effective_size));
    let summary = if let [only] = &all[..] {
        let pairs = joint.columns.iter().zip(&only.categories);
        Summary::default()
            .text(format_args!(
                "With a probability of {} ({method}):",
                text::number(only.probability)
            ))
            .table(pairs.map(|(column, category)| vec![column.clone(), category.clone()]))
    } else {
        let header = joint.columns.iter().cloned().chain([format!("probability ({method})")]);
        let lines = all.iter().take(SHOWN).map(|one| {
            one.categories.iter().cloned().chain([text::number(one.probability)]).collect()
        });
        Summary::default().table([header.collect()].into_iter().chain(lines))
    };
    let hidden = (all.len() > SHOWN)
        .then(|| format!("… and {}", text::count(all.len() - SHOWN, "less likely combination")));
    hidden.into_iter().fold(summary, Summary::text).details(joint)
}

fn method(effective_size: Option<f64>) -> String {
    effective_size.map_or("exact".into(), |size| format!("sampled, effective size {size:.0}"))
}

fn structured(posterior: &Posterior) -> Value {
    let mut answer = match posterior {
        Posterior::Number(density) => {
            let (lower, upper) = density.interval(COVERAGE);
            json!({ "mean": density.mean(), "median": density.quantile(0.5), "sd": density.sd(), "lower": lower, "upper": upper, "coverage": COVERAGE })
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
