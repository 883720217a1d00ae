//! Networks of categories beside pyAgrum, and linear ones beside PyBNesian.

use std::fs;

use anyhow::{Context, Result};
use bn_em_hs::{BayesNet, BayesNetModel, Column, Learner, Table};
use core_data::internal::numeric::random::{permutation, seeded};
use core_data::internal::numeric::standard_normal;
use rand::RngExt;
use serde_json::{Map, Value, json};

use crate::bench::{Comparison, Dataset, Measurement, Script};
use crate::paths;
use crate::reproduce::bn::default::mean_log_density;
use crate::timing::best_of;

const QUERIES: usize = 60;
/// A query has from one to so many cells of a test row as its evidence.
const MAX_EVIDENCE: usize = 6;

/// A table of categories and one of numbers, each of 40 columns that have up to three parents.
pub(super) fn generated() -> Result<[Dataset; 2]> {
    const ROWS: usize = 6250;
    let mut random = seeded(0);
    let (mut numbers, mut codes): (Vec<Vec<f64>>, Vec<Vec<u32>>) = Default::default();
    for column in 0..40 {
        let parents: Vec<usize> =
            permutation(column, &mut random).into_iter().take(1 + column % 3).collect();
        let slopes: Vec<f64> = parents.iter().map(|_| random.random_range(-1.0..1.0)).collect();
        let favourites: Vec<u32> = (0..27).map(|_| random.random_range(0..3)).collect();
        let (mut own_numbers, mut own_codes) = (Vec::new(), Vec::new());
        for row in 0..ROWS {
            let sloped =
                parents.iter().zip(&slopes).map(|(&parent, slope)| slope * numbers[parent][row]);
            own_numbers.push(sloped.sum::<f64>() + standard_normal(&mut random));
            let case =
                parents.iter().fold(0, |case, &parent| 3 * case + codes[parent][row] as usize);
            own_codes.push(if random.random_bool(0.6) {
                favourites[case]
            } else {
                random.random_range(0..3)
            });
        }
        numbers.push(own_numbers);
        codes.push(own_codes);
    }
    let names = || (0..).map(|column| format!("x{column}"));
    let numbers = names().zip(numbers).map(|(name, cells)| Ok(Column::numbers(&name, cells)));
    let codes =
        names().zip(codes).map(|(name, cells)| Column::coded(&name, ["a", "b", "c"], cells));
    let folder = paths::root().join("target/bench");
    fs::create_dir_all(&folder)?;
    let save = |name: &str, columns: Result<Vec<Column>, _>| -> Result<Dataset> {
        let path = folder.join(name);
        core_data::Writer::csv(fs::File::create(&path)?).write(&Table::new(columns?)?)?;
        path.display().to_string().parse()
    };
    Ok([save("categories.csv", codes.collect())?, save("linear.csv", numbers.collect())?])
}

pub(super) fn compare_linear(
    comparisons: &mut [Comparison; 2],
    dataset: &Dataset,
    [train, test]: &[Table; 2],
) -> Result<()> {
    let script = Script::new("bn").args(["network", "--peers", "pybnesian-linear"]);
    let peers = script
        .option("train", dataset.write("train", train)?)
        .option("test", dataset.write("test", test)?)
        .run()?;
    for (comparison, is_linear) in comparisons.iter_mut().zip([false, true]) {
        let (model, seconds) = best_of(3, || BayesNet::new().linear(is_linear).fit(train));
        let ours = Measurement::new("ours", mean_log_density(&model?, test)?, seconds);
        comparison.add_results(dataset.name(), ours, &peers, ["mean_loglik", "fit_s"])?;
    }
    Ok(())
}

/// Both programs answer the same queries on our network, which the peer reads as BIF.
pub(super) fn compare_categories(
    [learning, querying]: &mut [Comparison; 2],
    dataset: &Dataset,
    [train, test]: &[Table; 2],
) -> Result<()> {
    let (model, seconds) = best_of(3, || BayesNet::new().fit(train));
    let model = model?;
    let script =
        Script::new("bn").args(["categories"]).option("train", dataset.write("train", train)?);
    let peers = script.option("test", dataset.write("test", test)?).run()?;
    let ours = Measurement::new("ours", mean_log_density(&model, test)?, seconds);
    learning.add_results(dataset.name(), ours, &peers, ["mean_loglik", "fit_s"])?;

    let (fields, mut random) = (model.schema().fields(), seeded(0));
    let queries = (0..QUERIES).map(|at| {
        let columns = permutation(fields.len(), &mut random);
        let cell = |&column: &usize| {
            let cell = test.columns()[column].cell(at % test.row_count());
            (fields[column].name().to_owned(), json!(cell))
        };
        (
            fields[columns[0]].name(),
            Map::from_iter(columns[1..].iter().take(1 + at % MAX_EVIDENCE).map(cell)),
        )
    });
    let queries: Vec<(&str, Map<String, Value>)> = queries.collect();
    let (network_path, queries_path) = (
        dataset.scratch("network")?.with_extension("bif"),
        dataset.scratch("queries")?.with_extension("json"),
    );
    fs::write(&network_path, model.to_bif()?)?;
    fs::write(&queries_path, serde_json::to_string(&queries)?)?;
    let (total, seconds) = best_of(3, || {
        queries
            .iter()
            .map(|(target, given)| first_chance(&model, target, given))
            .sum::<Result<f64>>()
    });
    let ours = Measurement::new("ours", total? / QUERIES as f64, seconds / QUERIES as f64);
    let peers = Script::new("bn")
        .args(["query"])
        .option("network", network_path)
        .option("queries", queries_path)
        .run()?;
    querying.add_results(dataset.name(), ours, &peers, ["mean_chance", "seconds"])
}

fn first_chance(model: &BayesNetModel, target: &str, given: &Map<String, Value>) -> Result<f64> {
    let mut row = model.schema().row();
    for (name, label) in given {
        row.set(model.schema().column(name)?, label.as_str())?;
    }
    let posterior = model.query(target, &row)?;
    Ok(posterior
        .as_category()
        .and_then(|chances| chances.iter().next())
        .context("no categories")?
        .1)
}
