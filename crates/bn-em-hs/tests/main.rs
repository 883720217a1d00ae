//! Tests through the public API.

mod categories;
mod change;
mod inference;
mod learning;
mod mixture;
mod paper;
mod values;

use bn_em_hs::{Column, Model, Table};
use core_data::internal::numeric::random::seeded;
use core_data::internal::numeric::standard_normal;

/// A table of numbers. `row` makes one from its position and a source of normal noise.
fn generated<const N: usize>(
    names: [&str; N],
    rows: usize,
    seed: u64,
    row: impl Fn(usize, &mut dyn FnMut() -> f64) -> [f64; N],
) -> Table {
    let mut random = seeded(seed);
    let rows: Vec<[f64; N]> =
        (0..rows).map(|at| row(at, &mut || standard_normal(&mut random))).collect();
    Table::new((0..N).map(|at| Column::numbers(names[at], rows.iter().map(|row| row[at])))).unwrap()
}

/// A chain of regressions.
fn plant(rows: usize, seed: u64) -> Table {
    generated(["load", "temp", "flow"], rows, seed, |_, noise| {
        let load = noise();
        let temp = load + noise();
        [load, temp, temp + 0.3 * noise()]
    })
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn numbers<'a>(table: &'a Table, name: &str) -> &'a [f64] {
    table.column(name).unwrap().as_numbers().unwrap()
}

fn mean_log_density(model: &impl Model<Answer = f64>, table: &Table) -> f64 {
    model.predict(table).unwrap().iter().sum::<f64>() / table.row_count() as f64
}

/// The table with one column's cells replaced by `edit(row, cell)`.
fn edited(table: &Table, name: &str, edit: impl Fn(usize, f64) -> f64) -> Table {
    let cells = numbers(table, name).iter().enumerate().map(|(row, &cell)| edit(row, cell));
    table.with(Column::numbers(name, cells)).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}
