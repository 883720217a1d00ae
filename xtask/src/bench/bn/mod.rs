//! `bn-em-hs` beside scikit-learn's mixtures and imputers, and beside classical networks.

mod classical;
mod imputing;

use anyhow::Result;
use bn_em_hs::{BayesNet, Gmm, Kind, Learner, Model, Table, splits};

use super::{Comparison, Dataset, Measurement, Script};
use crate::reproduce::Spread;
use crate::reproduce::bn::default::mean_log_density;
use crate::timing::{best_of, on_threads};

const TABLES: [&str; 4] =
    ["bn/sachs-train.csv", "bn/weather-train.csv", "bn/wdbc-train.csv", "bn/penguins-train.csv"];
/// On a wider table, the peers of mixtures and imputation take minutes.
const MAX_COLUMNS_FOR_ALL: usize = 20;
const COMPONENTS: usize = 8;
const PASSES: usize = 100;

pub(super) fn compare(tables: &[Dataset]) -> Result<Vec<Comparison>> {
    let [mut em, mut fit, mut threads, mut scoring] = [
        "100 passes of EM with 8 components",
        "the whole default fit",
        "the whole default fit, by threads",
        "time to score a row",
    ]
    .map(|title| Comparison::new(title, "Log-likelihood"));
    let mut imputing =
        ["imputing a fifth of the cells", "learning from those gaps, and filling them"]
            .map(|title| Comparison::new(title, "RMSE"));
    let mut linear = ["the default fit, beside a linear network", "a fit with linear nodes"]
        .map(|title| Comparison::new(title, "Log-likelihood"));
    let mut categories = [
        Comparison::new("learning a network of categories", "Log-likelihood"),
        Comparison::new("a query on it", "Mean answer"),
    ];
    let generated = if tables.is_empty() { Vec::from(classical::generated()?) } else { Vec::new() };
    for dataset in Dataset::or_committed(tables, &TABLES).into_iter().chain(generated) {
        let parts = split(&dataset)?;
        if parts[0].columns()[0].field().kind() == Kind::Category {
            classical::compare_categories(&mut categories, &dataset, &parts)?;
            continue;
        }
        classical::compare_linear(&mut linear, &dataset, &parts)?;
        let (name, [train, test]) = (dataset.name(), parts);
        if train.columns().len() > MAX_COLUMNS_FOR_ALL {
            continue;
        }
        let (train_path, test_path) =
            (dataset.write("train", &train)?, dataset.write("test", &test)?);

        let learner = Gmm::new().components(COMPONENTS).iterations(PASSES).tolerance(0.0);
        let (mixture, seconds) = best_of(5, || learner.fit(&train));
        let ours =
            Measurement::new("ours", Spread::of(mixture?.log_densities(&train)?).mean, seconds);
        let peers =
            Script::new("bn").args(["gmm", "--peers", "sklearn"]).option("data", &train_path);
        let peers = peers
            .option("components", COMPONENTS.to_string())
            .option("iterations", PASSES.to_string());
        em.add_results(&name, ours, &peers.run()?, ["mean_loglik", "seconds"])?;

        let fitting = || best_of(3, || BayesNet::new().fit(&train));
        let (model, seconds) = fitting();
        let model = model?;
        let quality = mean_log_density(&model, &test)?;
        let timed = |name, seconds| Measurement::new(name, quality, seconds);
        let script = |task| Script::new("bn").args([task]).option("train", &train_path);
        let peers = script("network")
            .args(["--peers", "sklearn-gmm", "pgmpy-linear"])
            .option("test", &test_path)
            .run()?;
        fit.add_results(&name, timed("ours", seconds), &peers, ["mean_loglik", "fit_s"])?;
        threads.add(
            &name,
            timed("two threads", on_threads(2, fitting).1),
            vec![timed("one thread", seconds)],
        );

        let mut row = model.schema().row();
        let singly = || {
            (0..test.row_count())
                .filter(|&at| row.fill(&test, at).is_ok() && model.predict_one(&row).is_ok())
                .count()
        };
        let per_row = |name, seconds| timed(name, seconds / test.row_count() as f64);
        scoring.add(
            &name,
            per_row("batch", best_of(5, || model.predict(&test)).1),
            vec![per_row("one row at a time", best_of(5, singly).1)],
        );

        imputing::compare(&mut imputing, &dataset, &model, &train, &test)?;
    }
    let all = [em, fit, threads, scoring]
        .into_iter()
        .chain([imputing, linear, categories].into_iter().flatten());
    Ok(all.filter(|comparison| !comparison.is_empty()).collect())
}

/// The number columns of `X-train.csv` and of the `X-test.csv` beside it; or else every fifth row
/// is held out. A table without numbers is taken whole.
fn split(dataset: &Dataset) -> Result<[Table; 2]> {
    let table = Table::read(&dataset.path)?.learnable()?.0;
    let numbers = table.columns().iter().filter(|column| column.field().kind() == Kind::Number);
    let numbers: Vec<&str> = numbers.map(|column| column.name()).collect();
    let table = if numbers.is_empty() { table.clone() } else { table.select(numbers)? };
    let beside = |stem| dataset.path.with_file_name(format!("{stem}-test.csv"));
    if let Some(test) =
        dataset.name().strip_suffix("-train").map(beside).filter(|test| test.is_file())
    {
        let test = table.schema().align(&Table::read(test)?)?;
        return Ok([table, test]);
    }
    let fold = splits::split(table.row_count(), |row| row % 5 == 4);
    Ok([table.take_rows(&fold.train)?, table.take_rows(&fold.test)?])
}
