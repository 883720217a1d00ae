//! `stream-dt` beside MOA's Hoeffding tree and its best ensemble, and beside scikit-learn's entropy tree.

use anyhow::Result;
use stream_dt::metrics::{Metric, Quality};
use stream_dt::{C45, Cell, Kind, Learner, Model, Online, Stream, Table};

use super::{Comparison, Dataset, Measurement, Script};
use crate::reproduce::stream::STREAMS;
use crate::timing::best_of;

pub(super) fn compare(given: &[Dataset]) -> Result<Vec<Comparison>> {
    let mut streams = Comparison::new("Test, then train, row by row", "Accuracy");
    let mut ensembles = Comparison::new("The same, beside an ensemble of ten trees", "Accuracy");
    for dataset in Dataset::or_committed(given, &STREAMS) {
        let ours = row_by_row(&dataset)?;
        for (comparison, peer) in [(&mut streams, "moa-ht"), (&mut ensembles, "moa-srp")] {
            let peers = script(&dataset, peer)?.run()?;
            comparison.add_results(
                dataset.name(),
                ours.clone(),
                &peers,
                ["accuracy", "seconds"],
            )?;
        }
    }
    let mut trees = Comparison::new("Fitting a tree to the number columns", "Training accuracy");
    for dataset in Dataset::or_committed(given, &["stream/covertype.csv.gz:cover"]) {
        let (ours, peers) = (tree(&dataset)?, script(&dataset, "sklearn-tree")?.run()?);
        trees.add_results(dataset.name(), ours, &peers, ["accuracy", "seconds"])?;
    }
    Ok(vec![streams, ensembles, trees])
}

fn script(dataset: &Dataset, peer: &str) -> Result<Script> {
    let [target] = dataset.columns(["TARGET"])?;
    Ok(Script::new("stream")
        .option("data", &dataset.path)
        .option("target", target)
        .option("peers", peer))
}

/// Times what a program would do: set each cell of one row, with categories as text, and step.
fn row_by_row(dataset: &Dataset) -> Result<Measurement> {
    let (table, [target]) = (Table::read(&dataset.path)?, dataset.columns(["TARGET"])?);
    let (inputs, classes) = (table.without([target])?, table.column(target)?.to_categories());
    let record = |row| match classes.cell(row) {
        Cell::Label(label) => Some((inputs.columns().iter().map(|c| c.cell(row)).collect(), label)),
        _ => None,
    };
    let records: Vec<(Vec<Cell>, &str)> = (0..table.row_count()).filter_map(record).collect();
    let (correct, seconds) = best_of(10, || -> Result<u32> {
        let mut model = Stream::new(target).start(&inputs.schema())?;
        let (mut row, mut correct) = (model.schema().row(), 0);
        for (cells, label) in &records {
            for (column, &cell) in cells.iter().enumerate() {
                row.set(column, cell)?;
            }
            correct += u32::from(model.step(&row, label)?.is_some_and(|a| a.label() == *label));
        }
        Ok(correct)
    });
    Ok(Measurement::new("Stream", f64::from(correct?) / records.len() as f64, seconds))
}

fn tree(dataset: &Dataset) -> Result<Measurement> {
    let (table, [target]) = (Table::read(&dataset.path)?, dataset.columns(["TARGET"])?);
    let kept =
        table.columns().iter().filter(|c| c.field().kind() == Kind::Number || c.name() == target);
    let table = Table::new(kept.cloned())?;
    let (model, seconds) = best_of(3, || C45::new(target).fit(&table));
    Ok(Measurement::new("C45", Quality::of(&model?, &table)?.get(Metric::Accuracy), seconds))
}
