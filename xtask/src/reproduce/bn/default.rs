//! The default model's density and imputation on the committed tables.

use anyhow::{Context, Result};
use bn_em_hs::{BayesNet, Column, EmHs, Gmm, Learner, Model, Structure, Table};
use core_data::internal::numeric::random::seeded;
use core_data::scaling::Summary;
use rand::RngExt;

use crate::paths;
use crate::reproduce::{Cell, Findings, Spread};

const TABLES: [&str; 4] = ["sachs", "weather", "wdbc", "penguins"];
const HIDDEN_SHARE: f64 = 0.2;
const IMPUTED_ROWS: usize = 300;

pub(super) fn add_to(findings: &mut Findings) -> Result<()> {
    findings.note(format!(
        "The default model learns from each table's training file and is scored on its test file. \
         For imputation, a fifth of the cells in {IMPUTED_ROWS} test rows are hidden at random, and \
         errors are in each column's standard deviations."
    ));
    let results = findings.table(
        "The default model: held-out log-likelihood per row",
        [
            "Table",
            "Default",
            "Edges",
            "A fifth of training cells missing",
            "The paper's nodes",
            "One mixture",
            "Imputation RMSE",
        ],
    );
    for name in TABLES {
        let read = |part: &str| Table::read(paths::data(&format!("bn/{name}-{part}.csv")));
        let (train, test) = (read("train")?, read("test")?);
        let model = BayesNet::new().fit(&train)?;
        let published = EmHs::new().structure(Structure::given(model.edges())).fit(&train)?;
        let rows = imputed_rows(&test)?;
        results.row(
            name,
            [
                Cell::number(mean_log_density(&model, &test)?, 2),
                Cell::number(model.edges().len() as f64, 0),
                Cell::number(
                    mean_log_density(&BayesNet::new().fit(&with_gaps(&train)?)?, &test)?,
                    2,
                ),
                Cell::number(mean_log_density(&published, &test)?, 2),
                Cell::number(Spread::of(Gmm::new().fit(&train)?.log_densities(&test)?).mean, 2),
                Cell::number(
                    imputation_error(&train, &rows, &model.impute(&with_gaps(&rows)?)?.table)?,
                    3,
                ),
            ],
        );
    }
    Ok(())
}

pub(crate) fn mean_log_density(model: &impl Model<Answer = f64>, table: &Table) -> Result<f64> {
    Ok(Spread::of(model.predict(table)?).mean)
}

pub(super) fn numbers<'a>(table: &'a Table, name: &str) -> Result<&'a [f64]> {
    table.column(name)?.as_numbers().with_context(|| format!("`{name}` does not hold numbers"))
}

/// Evenly spaced rows of a test table.
pub(crate) fn imputed_rows(test: &Table) -> Result<Table> {
    let count = test.row_count().min(IMPUTED_ROWS);
    Ok(test.take_rows(&(0..count).map(|at| at * test.row_count() / count).collect::<Vec<_>>())?)
}

/// The table with cells hidden, the same ones every time.
pub(crate) fn with_gaps(table: &Table) -> Result<Table> {
    let mut random = seeded(0);
    let columns = table.columns().iter().map(|column| {
        let hide =
            |row| if random.random_bool(HIDDEN_SHARE) { f64::NAN } else { column.encoded(row) };
        Column::numbers(column.name(), (0..table.row_count()).map(hide))
    });
    Ok(Table::new(columns)?)
}

/// The error in the cells that [`with_gaps`] hides. A cell left unfilled counts as the mean.
pub(crate) fn imputation_error(train: &Table, actual: &Table, filled: &Table) -> Result<f64> {
    let mut squares = Vec::new();
    for gappy in with_gaps(actual)?.columns() {
        let scale = Summary::of(numbers(train, gappy.name())?).standard_scale();
        let (actual, filled) = (numbers(actual, gappy.name())?, numbers(filled, gappy.name())?);
        for row in
            (0..actual.len()).filter(|&row| gappy.encoded(row).is_nan() && !actual[row].is_nan())
        {
            let guess = if filled[row].is_nan() { 0.0 } else { scale.apply(filled[row]) };
            let error = guess - scale.apply(actual[row]);
            squares.push(error * error);
        }
    }
    Ok(Spread::of(squares).mean.sqrt())
}
