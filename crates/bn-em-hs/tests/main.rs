//! Tests through the public API.

mod change;
mod inference;
mod learning;
mod mixture;
mod paper;

use bn_em_hs::{Column, Model, Table};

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
