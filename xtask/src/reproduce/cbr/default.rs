//! The default model beside plain nearest neighbours, on the committed tables.

use anyhow::Result;
use cbr_cluster::metrics::{Metric, Quality};
use cbr_cluster::{
    Cbr, Column, Distance, Kind, Learner, Solution, Table, Task, Votes, Weights, splits,
};
use core_data::internal::numeric::random;
use rand::RngExt;

use super::protocol::mean;
use crate::paths;
use crate::reproduce::{Cell, Findings};

const SEEDS: u64 = 3;
const FOLDS: usize = 5;

/// What a case base is judged by, and its name in results.
pub(crate) fn measure<S: Solution>(learner: &Cbr<S>) -> (Metric, &'static str) {
    match learner.target().map(|target| target.task) {
        Some(Task::Regress) => (Metric::Rmse, "RMSE"),
        _ => (Metric::Accuracy, "accuracy"),
    }
}

/// The cases and the queries: every fifth row, from row `4 - fold`.
pub(crate) fn split(table: &Table, fold: usize) -> Result<(Table, Table)> {
    let fold = splits::split(table.row_count(), |row| (row + fold + 1).is_multiple_of(FOLDS));
    Ok((table.take_rows(&fold.train)?, table.take_rows(&fold.test)?))
}

/// Five neighbours with equal votes, by Euclidean distance on standardised numbers. A category
/// weighs 2, as two one-hot columns that differ would.
pub(crate) fn plain<S>(learner: Cbr<S>, cases: &Table, target: &str) -> Cbr<S> {
    let categories = cases.columns().iter().filter(|column| {
        column.field().kind() == Kind::Category
            && column.name() != target
            && column.left_out().is_none()
    });
    let weights =
        Weights::Given(categories.map(|column| (column.name().to_owned(), 2.0)).collect());
    learner
        .revise(false)
        .neighbours(5)
        .votes(Votes::Equal)
        .distance(Distance::Euclidean)
        .weights(weights)
}

pub(super) fn report(findings: &mut Findings) -> Result<()> {
    findings.note(
        "The default model is ours, not the paper's. Every fifth row is a query (on ctg, each fifth \
         in turn), and the range is over 3 seeds. Plain is 5 neighbours with equal votes, by Euclidean \
         distance on standardised numbers and one-hot categories.",
    );
    let read = |file: &str| Table::read(paths::data(&format!("cbr/{file}")));
    let classes = |table, target, folds| compare(Cbr::classifier(target), table, target, folds);
    let ctg = read("ctg.csv")?;
    let rows = [
        ("ctg", classes(ctg.clone(), "NSP", FOLDS)?),
        ("ctg with 20 columns of noise", classes(with_noise(ctg)?, "NSP", FOLDS)?),
        ("adult", classes(read("adult.csv.gz")?, "income", 1)?),
        ("letter", classes(read("letter.csv")?, "letter", 1)?),
        ("shuttle", classes(read("shuttle.csv.gz")?, "Class", 1)?),
        ("ccpp", compare(Cbr::regressor("PE"), read("ccpp.csv")?, "PE", 1)?),
    ];
    let table = findings.table("The default model", ["Table", "Measure", "Plain", "Default"]);
    for (name, cells) in rows {
        table.row(name, cells);
    }
    Ok(())
}

fn compare<S: Solution>(
    learner: Cbr<S>,
    table: Table,
    target: &str,
    folds: usize,
) -> Result<[Cell; 3]> {
    let splits = (0..folds).map(|fold| split(&table, fold)).collect::<Result<Vec<_>>>()?;
    let (metric, name) = measure(&learner);
    let score = |learner: Cbr<S>| {
        let scores = splits
            .iter()
            .map(|(cases, queries)| Ok(Quality::of(&learner.fit(cases)?, queries)?.get(metric)));
        Ok(mean(scores.collect::<Result<Vec<_>>>()?))
    };
    let scores =
        (0..SEEDS).map(|seed| score(learner.clone().seed(seed))).collect::<Result<Vec<_>>>()?;
    let plain = score(plain(learner, &table, target))?;
    Ok([Cell::text(name), Cell::number(plain, 4), Cell::spread(scores, 4)])
}

fn with_noise(table: Table) -> Result<Table> {
    let mut random = random::seeded(0);
    (0..20).try_fold(table, |table, at| {
        let noise = (0..table.row_count()).map(|_| random.random::<f64>());
        Ok(table.with(Column::numbers(&format!("noise {at}"), noise))?)
    })
}
