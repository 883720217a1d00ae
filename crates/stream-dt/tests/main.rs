//! The public behaviour of the stream models.

mod adaptive;
mod numbers;
mod online;
mod paper;

use stream_dt::{Cell, Table};

fn rows(table: &Table, range: std::ops::Range<usize>) -> Table {
    table.take_rows(&range.collect::<Vec<_>>()).unwrap()
}

fn label(table: &Table, row: usize) -> &str {
    if let Cell::Label(label) = table.column("class").unwrap().cell(row) { label } else { "" }
}

fn bytes(model: &impl serde::Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(model).unwrap()
}

/// A drifting stream with categories, gaps, unlabelled rows, and classes that arrive late.
fn awkward(classes: usize) -> Table {
    use stream_dt::Column;
    let table = stream_dt::generate::agrawal(1500, 1);
    let ages = table.column("age").unwrap().as_numbers().unwrap();
    let gappy =
        ages.iter().enumerate().map(|(row, &age)| if row % 7 == 0 { f64::NAN } else { age });
    let class = |row: usize| match row {
        _ if row.is_multiple_of(11) => String::new(),
        700.. if classes > 2 => format!("c{}", (ages[row] as usize - 20) * (classes - 2) / 61),
        _ => label(&table, row).to_owned(),
    };
    let changed = table.with(Column::numbers("age", gappy)).unwrap();
    changed.with(Column::categories("class", (0..1500).map(class))).unwrap()
}
