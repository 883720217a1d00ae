//! `bn-em-hs` beside scikit-learn's mixtures and imputer, and beside linear networks.

use anyhow::Result;
use bn_em_hs::{BayesNet, Gmm, Kind, Learner, Model, Table, splits};

use super::{Comparison, Dataset, Measurement, Script};
use crate::reproduce::Spread;
use crate::reproduce::bn::default::{imputation_error, imputed_rows, mean_log_density, with_gaps};
use crate::timing::{best_of, on_threads};

const TABLES: [&str; 4] =
    ["bn/sachs-train.csv", "bn/weather-train.csv", "bn/wdbc-train.csv", "bn/penguins-train.csv"];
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
    let mut imputing = Comparison::new("imputing a fifth of the cells", "RMSE");
    for dataset in Dataset::or_committed(tables, &TABLES) {
        let (name, (train, test)) = (dataset.name(), split(&dataset)?);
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
        let peers = script("network").option("test", &test_path).run()?;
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

        let actual = imputed_rows(&test)?;
        let (gappy, filled_path) = (with_gaps(&actual)?, dataset.scratch("filled")?);
        let (imputed, seconds) = best_of(1, || model.impute(&gappy));
        let ours =
            Measurement::new("ours", imputation_error(&train, &actual, &imputed?.table)?, seconds);
        let peer = script("impute")
            .option("test", dataset.write("gaps", &gappy)?)
            .option("output", &filled_path)
            .run()?
            .remove(0);
        let error = imputation_error(&train, &actual, &Table::read(&filled_path)?)?;
        imputing.add(
            &name,
            ours,
            vec![Measurement::new(&peer.name, error, peer.number("seconds")?)],
        );
    }
    Ok(vec![em, fit, threads, scoring, imputing])
}

/// The number columns of `X-train.csv` and of the `X-test.csv` beside it; or else every fifth row
/// is held out.
fn split(dataset: &Dataset) -> Result<(Table, Table)> {
    let table = Table::read(&dataset.path)?.learnable()?.0;
    let numbers = table.columns().iter().filter(|column| column.field().kind() == Kind::Number);
    let table = table.select(numbers.map(|column| column.name()))?;
    let beside = |stem| dataset.path.with_file_name(format!("{stem}-test.csv"));
    if let Some(test) =
        dataset.name().strip_suffix("-train").map(beside).filter(|test| test.is_file())
    {
        let test = table.schema().align(&Table::read(test)?)?;
        return Ok((table, test));
    }
    let fold = splits::split(table.row_count(), |row| row % 5 == 4);
    Ok((table.take_rows(&fold.train)?, table.take_rows(&fold.test)?))
}
