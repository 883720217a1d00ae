//! `granular-ifcm` beside conformal LightGBM, the Explainable Boosting Machine and a quantile forest,
//! and beside the Python fuzzy c-means.

use anyhow::Result;
use core_data::scaling::Summary;
use granular_ifcm::metrics::{Metric, Quality};
use granular_ifcm::{Column, Fcm, Granular, Learner, Model, Table};

use super::{Comparison, Dataset, Measurement, PeerResult, Script};
use crate::reproduce::Spread;
use crate::reproduce::granular::TABLES;
use crate::reproduce::granular::default::{COVERAGE, folds};
use crate::timing::best_of;

const PEERS: [&str; 6] = [
    "mapie-linear",
    "mapie-lightgbm",
    "mapie-lightgbm-cv",
    "mapie-lightgbm-cqr",
    "mapie-ebm",
    "quantile-forest",
];
const CLUSTERS: usize = 10;
/// The usual one, which needs no powers, and one that does.
const FUZZIFIERS: [f64; 2] = [2.0, 1.5];
const ROUNDS: usize = 100;

pub(super) fn compare(tables: &[Dataset]) -> Result<Vec<Comparison>> {
    let mut fitting = Comparison::new("fitting intervals, mean of five folds", "Interval score");
    let mut predicting = Comparison::new("predicting a fold", "RMSE");
    let title = |m| format!("100 rounds of FCM with 10 clusters and a fuzzifier of {m}");
    let mut clusterings = FUZZIFIERS.map(|m| Comparison::new(title(m), "Objective"));
    let committed = TABLES.map(|[_, file, target]| format!("{file}:{target}"));
    for dataset in Dataset::or_committed(tables, &committed.each_ref().map(String::as_str)) {
        let table = Table::read(&dataset.path)?;
        intervals(&dataset, &table, &mut fitting, &mut predicting)?;
        for (clustering, fuzzifier) in clusterings.iter_mut().zip(FUZZIFIERS) {
            clusters(&dataset, &table, fuzzifier, clustering)?;
        }
    }
    Ok([fitting, predicting].into_iter().chain(clusterings).collect())
}

fn intervals(
    dataset: &Dataset,
    table: &Table,
    fitting: &mut Comparison,
    predicting: &mut Comparison,
) -> Result<()> {
    let [target] = dataset.columns(["TARGET"])?;
    let (mut scored, mut times, mut results) = (Quality::default(), Vec::new(), Vec::new());
    for (train, test) in folds(table)? {
        let (model, fit_seconds) =
            best_of(1, || Granular::new(target).coverage(COVERAGE).fit(&train));
        let model = model?;
        let (answers, predict_seconds) = best_of(1, || model.answers(&test));
        scored.add(&test, model.target(), &answers?)?;
        times.push([fit_seconds, predict_seconds]);
        let script = Script::new("granular")
            .args(["intervals", "--peers"])
            .args(PEERS)
            .option("target", target);
        let script = script.option("train", dataset.write("train", &train)?);
        results.extend(script.option("test", dataset.write("test", &test)?).run()?);
    }
    let mean = |peer: &str, field: &str| -> Result<f64> {
        let own = results.iter().filter(|result: &&PeerResult| result.name == peer);
        Ok(Spread::of(own.map(|result| result.number(field)).collect::<Result<Vec<_>>>()?).mean)
    };
    let tasks = [
        (fitting, scored.get(Metric::IntervalScore), ["interval_score", "fit_s"]),
        (predicting, scored.get(Metric::Rmse), ["rmse", "predict_s"]),
    ];
    for (at, (comparison, ours, [quality, seconds])) in tasks.into_iter().enumerate() {
        let peers = PEERS
            .iter()
            .map(|&peer| Ok(Measurement::new(peer, mean(peer, quality)?, mean(peer, seconds)?)));
        let ours =
            Measurement::new("ours", ours, Spread::of(times.iter().map(|both| both[at])).mean);
        comparison.add(dataset.name(), ours, peers.collect::<Result<_>>()?);
    }
    Ok(())
}

/// Clusters the complete columns of numbers, standardised.
fn clusters(
    dataset: &Dataset,
    table: &Table,
    fuzzifier: f64,
    comparison: &mut Comparison,
) -> Result<()> {
    let complete = table.columns().iter().filter(|column| column.missing_count() == 0);
    let table = Table::new(complete.filter_map(|column| {
        let numbers = column.as_numbers()?;
        let scale = Summary::of(numbers).standard_scale();
        Some(Column::numbers(column.name(), numbers.iter().map(|&number| scale.apply(number))))
    }))?;
    let learner = Fcm::new(CLUSTERS).fuzzifier(fuzzifier).iterations(ROUNDS).tolerance(0.0);
    let (model, seconds) = best_of(3, || learner.fit(&table));
    let ours = Measurement::new("ours", model?.validity(&table)?.objective, seconds);
    let script =
        Script::new("granular").args(["fcm"]).option("data", dataset.write("scaled", &table)?);
    let script =
        script.option("clusters", CLUSTERS.to_string()).option("iterations", ROUNDS.to_string());
    let results = script.option("fuzzifier", fuzzifier.to_string()).run()?;
    comparison.add_results(dataset.name(), ours, &results, ["objective", "seconds"])
}
