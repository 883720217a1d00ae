//! `spatial-dt` beside CART, a random forest and LightGBM, under random and blocked folds.

use anyhow::Result;
use core_data::internal::numeric::random;
use rand::RngExt;
use spatial_dt::{Column, Coordinates, Learner, Mode, Model, Spatial, Table, Task};

use super::{Comparison, Dataset, Measurement, PeerResult, Script, kriging};
use crate::reproduce::spatial::tables::{NUMBER_TABLE, Survey, TABLES};
use crate::timing::best_of;

const REPEATS: usize = 5;
const LARGE_ROWS: usize = 1_000_000;
const BOOSTED: &str = "lightgbm";
const ONE_TREE: &str = "lightgbm-one-tree";

pub(super) fn compare(tables: &[Dataset]) -> Result<Vec<Comparison>> {
    let (mut classes, mut numbers) = (Vec::new(), Vec::new());
    for dataset in Dataset::or_committed(tables, &[TABLES[0], TABLES[1], NUMBER_TABLE]) {
        let is_number = Survey::read(&dataset)?.task()? == Task::Regress;
        if is_number { numbers.push(dataset) } else { classes.push(dataset) }
    }
    let mut comparisons = if classes.is_empty() { Vec::new() } else { compare_classes(&classes)? };
    comparisons.extend(
        (!numbers.is_empty())
            .then(|| kriging::compare(&numbers))
            .transpose()?
            .into_iter()
            .flatten(),
    );
    let large = generated(LARGE_ROWS, ["class", "x", "y"])?;
    let (model, seconds) =
        best_of(1, || Spatial::regressor("number 1", Coordinates::planar("x", "y")).fit(&large));
    let mut growth = Comparison::new("time to fit a number, on a million rows", "RMSE");
    growth.add(
        "generated",
        model.map(|_| Measurement::new("ours", f64::NAN, seconds))?,
        Vec::new(),
    );
    Ok(comparisons.into_iter().chain([growth]).collect())
}

fn compare_classes(datasets: &[Dataset]) -> Result<Vec<Comparison>> {
    let mut comparisons = [
        "accuracy under random folds",
        "accuracy under blocked folds",
        "time to fit, on the first random fold",
        "time per answer",
        "time to fit with axis tests alone",
    ]
    .map(|title| Comparison::new(title, "Accuracy"));
    let [random, blocked, fitting, answering, axis] = &mut comparisons;
    for dataset in datasets {
        let survey = Survey::read(dataset)?;
        let split = survey.first_split()?;
        let [(_, default), _, (_, axis_rules), _] = survey.learners();
        time_default(dataset, &default, &split, [fitting, answering])?;
        axis.add_results(
            dataset.name(),
            time_fit(&axis_rules, &split[0])?,
            &timed_peer(dataset, &split, ONE_TREE)?,
            ["accuracy", "fit_s"],
        )?;
    }
    let ([target, x, y], mut large) = (
        datasets[0].columns(["TARGET", "X", "Y"])?,
        Comparison::new("the same at a million rows", "Accuracy"),
    );
    let split = [generated(LARGE_ROWS, [target, x, y])?, generated(1000, [target, x, y])?];
    let learner =
        Spatial::new(target, Coordinates::planar(x, y)).mode(Mode::Rules).axis_tests(true);
    large.add_results(
        "generated",
        time_fit(&learner, &split[0])?,
        &timed_peer(&datasets[0], &split, ONE_TREE)?,
        ["accuracy", "fit_s"],
    )?;
    for dataset in datasets {
        compare_accuracy(dataset, &Survey::read(dataset)?, [random, blocked])?;
    }
    Ok(comparisons.into_iter().chain([large]).collect())
}

pub(super) fn script(
    name: &'static str,
    dataset: &Dataset,
    [train, test]: &[Table; 2],
) -> Result<Script> {
    let [target, x, y] = dataset.columns(["TARGET", "X", "Y"])?;
    let script = Script::new(name).option("target", target).option("x", x).option("y", y);
    Ok(script
        .option("train", dataset.write("train", train)?)
        .option("test", dataset.write("test", test)?))
}

fn timed_peer(dataset: &Dataset, split: &[Table; 2], peer: &str) -> Result<Vec<PeerResult>> {
    script("spatial", dataset, split)?
        .option("peers", peer)
        .option("repeats", REPEATS.to_string())
        .run()
}

fn time_fit(learner: &Spatial, train: &Table) -> Result<Measurement> {
    let (model, seconds) = best_of(REPEATS, || learner.fit(train));
    Ok(model.map(|_| Measurement::new("ours", f64::NAN, seconds))?)
}

fn time_default(
    dataset: &Dataset,
    learner: &Spatial,
    split: &[Table; 2],
    [fitting, answering]: [&mut Comparison; 2],
) -> Result<()> {
    let (peers, [train, test]) = (timed_peer(dataset, split, BOOSTED)?, split);
    fitting.add_results(
        dataset.name(),
        time_fit(learner, train)?,
        &peers,
        ["accuracy", "fit_s"],
    )?;
    let model = learner.fit(train)?;
    let per_row =
        |name, seconds| Measurement::new(name, f64::NAN, seconds / test.row_count() as f64);
    let mut rows = vec![model.schema().row(); test.row_count()];
    rows.iter_mut().enumerate().try_for_each(|(index, row)| row.fill(test, index))?;
    let singly =
        best_of(REPEATS, || rows.iter().map(|row| model.predict_one(row)).collect::<Vec<_>>()).1;
    let others = vec![
        per_row(BOOSTED, peers[0].number("predict_s")?),
        per_row("ours, one row at a time", singly),
    ];
    answering.add(
        dataset.name(),
        per_row("ours", best_of(REPEATS, || model.predict(test)).1),
        others,
    );
    Ok(())
}

fn compare_accuracy(
    dataset: &Dataset,
    survey: &Survey,
    comparisons: [&mut Comparison; 2],
) -> Result<()> {
    for (comparison, folds) in comparisons.into_iter().zip(&survey.folds) {
        let mut pooled = Vec::new();
        for (name, learner) in survey.learners() {
            pooled.push((name.to_owned(), survey.accuracy(&learner, folds, usize::MAX)?));
        }
        for fold in folds {
            let split = [survey.table.take_rows(&fold.train)?, survey.table.take_rows(&fold.test)?];
            for peer in script("spatial", dataset, &split)?
                .args(["--peers", "sklearn-cart-tuned", "sklearn-forest", BOOSTED])
                .run()?
            {
                let part = peer.number("accuracy")? * fold.test.len() as f64
                    / survey.table.row_count() as f64;
                match pooled.iter_mut().find(|(name, _)| *name == peer.name) {
                    Some((_, sum)) => *sum += part,
                    None => pooled.push((peer.name, part)),
                }
            }
        }
        let mut all: Vec<_> = pooled
            .into_iter()
            .map(|(name, accuracy)| Measurement::new(name, accuracy, f64::NAN))
            .collect();
        comparison.add(dataset.name(), all.remove(0), all);
    }
    Ok(())
}

/// Two coordinates and ten more numbers, with a noisy class that depends on several of them.
fn generated(rows: usize, [target, x, y]: [&str; 3]) -> Result<Table> {
    let mut random = random::seeded(rows as u64);
    let mut draw = || (0..rows).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f64>>();
    let (noise, numbers) = (draw(), [(); 12].map(|()| draw()));
    let class = |row: usize| {
        let [x, y, a, b, c, ..] = numbers.each_ref().map(|column| column[row]);
        if x * x + y * y + a * b + 0.5 * c + 0.5 * noise[row] > 0.6 { "yes" } else { "no" }
    };
    let classes = Column::categories(target, (0..rows).map(class));
    let names =
        [x.to_owned(), y.to_owned()].into_iter().chain((1..).map(|at| format!("number {at}")));
    Ok(Table::new(
        names.zip(numbers).map(|(name, values)| Column::numbers(&name, values)).chain([classes]),
    )?)
}
