//! The Python package beside the Rust calls that it makes, and its streams beside river's.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Context, Result};
use bn_em_hs::BayesNet;
use cbr_cluster::Cbr;
use core_data::{Learner, Model, Table};
use granular_ifcm::Granular;
use spatial_dt::{Coordinates, Spatial};
use stream_dt::Stream;

use super::sweep::Shape;
use super::{Comparison, Dataset, Measurement, Script};
use crate::reproduce::stream::STREAMS;
use crate::timing::settled;

const ROWS: usize = 1_000_000;
const SINGLE_ROWS: usize = 2000;

/// The seconds of a fit, of answering all rows, and of answering one.
type Times = [f64; 3];

pub(super) fn compare(given: &[Dataset]) -> Result<Vec<Comparison>> {
    let mut comparisons = if given.is_empty() {
        frames(&Shape::plain(ROWS).write()?.join("train.csv"))?
    } else {
        Vec::new()
    };
    let mut streams = Comparison::new("Predict, then learn, each row as a dict", "Accuracy");
    for dataset in Dataset::or_committed(given, &STREAMS) {
        let [target] = dataset.columns(["TARGET"])?;
        let script = Script::new("stream").option("data", &dataset.path).option("target", target);
        let results = script.args(["--peers", "glassbox", "river-ht"]).run()?;
        let (ours, peers) = results.split_first().context("there is no result")?;
        let fields = ["accuracy", "seconds"];
        streams.add_results(
            dataset.name(),
            ours.measurement(fields[0], fields[1])?,
            peers,
            fields,
        )?;
    }
    comparisons.push(streams);
    Ok(comparisons)
}

fn frames(file: &Path) -> Result<Vec<Comparison>> {
    let table = Table::read(file)?;
    let (classes, numbers) = (table.without(["value"])?, table.without(["class"])?);
    let subjects: [(&str, &dyn Fn() -> Result<Times>); 5] = [
        ("cbr", &|| times(&Cbr::classifier("class"), &classes)),
        ("stream", &|| times(&Stream::new("class"), &classes)),
        ("granular", &|| times(&Granular::new("value"), &numbers)),
        ("spatial", &|| times(&Spatial::new("class", Coordinates::planar("x", "y")), &classes)),
        ("bn", &|| times(&BayesNet::new().linear(true), &numbers)),
    ];
    let titles = ["Fitting a million rows", "Predicting them", "Predicting one row"];
    let mut comparisons = titles.map(|title| Comparison::new(title, ""));
    for (name, measure) in subjects {
        let ours = measure()?;
        let script = Script::new("python").option("data", file).option("model", name);
        let peers = script.env("RAYON_NUM_THREADS", "1").run()?;
        let tasks = comparisons.iter_mut().zip(ours).zip(["fit_s", "predict_s", "one_s"]);
        for ((comparison, seconds), field) in tasks {
            let peers = peers.iter().map(|peer| Ok((&peer.name, peer.number(field)?)));
            let timed = (peers.collect::<Result<Vec<_>>>()?.into_iter())
                .filter(|(_, seconds)| !seconds.is_nan())
                .map(|(name, seconds)| Measurement::new(name, f64::NAN, seconds));
            comparison.add(name, Measurement::new("Rust", f64::NAN, seconds), timed.collect());
        }
    }
    Ok(comparisons.into())
}

fn times(learner: &impl Learner, table: &Table) -> Result<Times> {
    let (model, fit) = settled(|| learner.fit(table));
    let model = model?;
    let (answers, predict) = settled(|| model.answers(table));
    answers?;
    let mut rows = vec![model.schema().row(); SINGLE_ROWS];
    rows.iter_mut().enumerate().try_for_each(|(index, row)| row.fill(table, index))?;
    let (outcome, single) =
        settled(|| rows.iter().try_for_each(|row| black_box(model.predict_one(row)).map(drop)));
    outcome?;
    Ok([fit, predict, single / SINGLE_ROWS as f64])
}
