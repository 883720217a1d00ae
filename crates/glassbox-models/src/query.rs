//! A network's answer to a query, as a summary.

use bn_em_hs::{Network, Posterior};
use core_data::{Row, text};
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use crate::error::Result;
use crate::summary::Summary;

const COVERAGE: f64 = 0.9;

/// Infers each of the `targets` from the known cells of a row. With `points`, each number's density
/// is also given at so many points across its range.
pub fn query(
    network: &Network,
    evidence: &Row,
    targets: &[&str],
    points: Option<usize>,
) -> Result<Summary> {
    let posteriors: Vec<_> = targets.par_iter().map(|name| network.query(name, evidence)).collect();
    let (mut summary, mut answers) = (Summary::default(), Map::new());
    for (&name, posterior) in targets.iter().zip(posteriors) {
        let posterior = posterior?;
        let method = posterior
            .effective_size()
            .map_or("exact".into(), |size| format!("sampled, effective size {size:.0}"));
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
