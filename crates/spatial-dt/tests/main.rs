//! The crate as its users call it.

mod geography;
mod learning;
mod numbers;
mod paper;

use core_data::internal::numeric::random;
use rand::RngExt;
use spatial_dt::{Classification, Column, Coordinates, Model, Table};

fn plane() -> Coordinates {
    Coordinates::planar("x", "y")
}

fn located<'a>(points: &[[f64; 2]], classes: impl IntoIterator<Item = &'a str>) -> Table {
    let axis = |name, at: usize| Column::numbers(name, points.iter().map(|point| point[at]));
    Table::new([axis("x", 0), axis("y", 1), Column::categories("class", classes)]).unwrap()
}

/// Random points of the unit square, moved by `place`, of class `in` where `is_in` holds of them.
fn scattered(
    rows: usize,
    seed: u64,
    place: impl Fn([f64; 2]) -> [f64; 2],
    is_in: impl Fn([f64; 2]) -> bool,
) -> Table {
    let mut random = random::seeded(seed);
    let points: Vec<[f64; 2]> = (0..rows).map(|_| [random.random(), random.random()]).collect();
    let classes = points.iter().map(|&point| if is_in(point) { "in" } else { "out" });
    located(&points.iter().copied().map(place).collect::<Vec<_>>(), classes)
}

fn worked_example() -> Table {
    let points = [[0, 0], [2, 0], [0, 2], [2, 2], [4, 1], [10, 1], [7, 0], [7, 2]];
    let table = located(&points.map(|point| point.map(f64::from)), "A A A A B B B B".split(' '));
    let table = table.with(Column::categories("a", "0 0 0 1 0 1 1 1".split(' '))).unwrap();
    table.with(Column::categories("b", "0 0 0 1 1 0 1 1".split(' '))).unwrap()
}

fn accuracy(model: &impl Model<Answer = Classification>, table: &Table) -> f64 {
    let (answers, classes) = (model.predict(table).unwrap(), table.column("class").unwrap());
    let right = (0..answers.len()).filter(|&row| classes.cell(row) == answers[row].label().into());
    right.count() as f64 / answers.len() as f64
}
