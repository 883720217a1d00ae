//! `cbr-cluster` beside exact and approximate nearest-neighbour indexes, at equal work, and its
//! default model beside gradient boosting.

use anyhow::Result;
use cbr_cluster::metrics::{Metric, Quality};
use cbr_cluster::{Cbr, Learner, Model, Solution, Table};

use super::{Comparison, Dataset, Measurement, PeerResult, Script};
use crate::reproduce::cbr::default::{self, plain, split};
use crate::timing::{best_of, on_threads};

const TABLES: [&str; 5] = [
    "cbr/ctg.csv:NSP",
    "cbr/adult.csv.gz:income",
    "cbr/letter.csv:letter",
    "cbr/shuttle.csv.gz:Class",
    "cbr/ccpp.csv:PE",
];
const APPROXIMATE: [&str; 2] = ["faiss-ivf", "hnswlib"];
/// A target of more distinct numbers than this is a regression.
const MAX_CLASSES: usize = 20;
const REPEATS: usize = 15;

pub(super) fn compare(tables: &[Dataset]) -> Result<Vec<Comparison>> {
    let mut comparisons = [
        "time per query against the exact indexes (5 neighbours, Euclidean, equal weights)",
        "time per query against the approximate indexes at recall 0.99",
        "time to build",
        "time per query in our other modes",
        "time to fit the default model",
        "time of the default model to answer all queries",
    ]
    .map(|title| Comparison::new(title, "Accuracy or RMSE"));
    for dataset in Dataset::or_committed(tables, &TABLES) {
        let ([target], table) = (dataset.columns(["TARGET"])?, Table::read(&dataset.path)?);
        let column = table.column(target)?;
        if column.as_numbers().is_some() && column.to_categories().labels().len() > MAX_CLASSES {
            measure(Cbr::regressor(target), &dataset, &table, &mut comparisons)?;
        } else {
            measure(Cbr::classifier(target), &dataset, &table, &mut comparisons)?;
        }
    }
    Ok(comparisons.into())
}

fn measure<S: Solution>(
    default: Cbr<S>,
    dataset: &Dataset,
    table: &Table,
    [exact, approximate, build, modes, fit, answer]: &mut [Comparison; 6],
) -> Result<()> {
    let ([target], (cases, queries)) = (dataset.columns(["TARGET"])?, split(table, 0)?);
    let (metric, name) = default::measure(&default);
    let peers = run_peers(dataset, (&cases, &queries), metric == Metric::Rmse)?;
    let learner = plain(default.clone(), &cases, target);
    let (model, build_seconds) = best_of(5, || learner.fit(&cases));
    let (tuned, fit_seconds) = best_of(2, || default.fit(&cases));
    let (model, tuned) = (model?, tuned?);
    let score = Quality::of(&model, &queries)?.get(metric);
    let timed =
        |name, score, seconds| Measurement::new(name, score, seconds / queries.row_count() as f64);
    let batch = || best_of(REPEATS, || model.predict(&queries)).1;
    let ours = timed("ours", score, batch());

    let field = name.to_lowercase();
    for (comparison, is_approximate) in [(exact, false), (approximate, true)] {
        let peers =
            peers.iter().filter(|peer| APPROXIMATE.contains(&peer.name.as_str()) == is_approximate);
        let peers = peers.map(|peer| {
            Ok(Measurement::new(
                &peer.name,
                peer.number(&field)?,
                peer.number("us_per_query")? / 1e6,
            ))
        });
        comparison.add(dataset.name(), ours.clone(), peers.collect::<Result<_>>()?);
    }
    build.add_results(
        dataset.name(),
        Measurement::new("ours", score, build_seconds),
        &peers,
        [&field, "build_s"],
    )?;

    let mut rows = vec![model.schema().row(); queries.row_count()];
    rows.iter_mut().enumerate().try_for_each(|(index, row)| row.fill(&queries, index))?;
    let singly = || {
        rows.iter().filter_map(|row| model.predict_one(row).ok()).map(std::hint::black_box).count()
    };
    let others = vec![
        timed("one row at a time", score, best_of(REPEATS, singly).1),
        timed("two threads", score, on_threads(2, batch)),
    ];
    modes.add(dataset.name(), ours, others);

    let script = Script::new("boosting").option("train", dataset.write("cases", &cases)?);
    let script =
        script.option("test", dataset.write("queries", &queries)?).option("target", target);
    let peers = script.args((metric == Metric::Rmse).then_some("--regression")).run()?;
    let score = Quality::of(&tuned, &queries)?.get(metric);
    let ours = |seconds| Measurement::new("ours", score, seconds);
    fit.add_results(dataset.name(), ours(fit_seconds), &peers, [&field, "fit_s"])?;
    let answer_seconds = best_of(REPEATS, || tuned.predict(&queries)).1;
    answer.add_results(dataset.name(), ours(answer_seconds), &peers, [&field, "predict_s"])?;
    Ok(())
}

/// Each peer's result. faiss is also run with OpenBLAS told the processor, and keeps its better time.
fn run_peers(
    dataset: &Dataset,
    (cases, queries): (&Table, &Table),
    is_regression: bool,
) -> Result<Vec<PeerResult>> {
    let ([target], cases_path, queries_path) = (
        dataset.columns(["TARGET"])?,
        dataset.write("cases", cases)?,
        dataset.write("queries", queries)?,
    );

    let script = || {
        let script =
            Script::new("cbr").option("cases", &cases_path).option("queries", &queries_path);
        script.option("target", target).args(is_regression.then_some("--regression"))
    };
    let mut peers = script().run()?;
    if cfg!(target_arch = "x86_64") {
        for again in script()
            .args(["--peers", "faiss-flat", "faiss-ivf"])
            .env("OPENBLAS_CORETYPE", "Haswell")
            .run()?
        {
            if let Some(peer) = peers.iter_mut().find(|peer| peer.name == again.name)
                && again.number("query_s")? < peer.number("query_s")?
            {
                *peer = again;
            }
        }
    }
    Ok(peers)
}
