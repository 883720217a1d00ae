//! A table with a plain pattern, and how well answers find it.

use core_data::internal::numeric::random;
use core_data::{Cell, Column, Table};
use rand::RngExt;

use crate::Reading;

pub(crate) const NUMBERS: [&str; 4] = ["x", "y", "a", "b"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Task {
    Classes,
    Numbers,
    /// The target is one more column of numbers.
    Clusters,
}

/// The target follows `a` closely, and `x` and `colour` a little.
pub(crate) fn table(task: Task, rows: usize, seed: u64) -> Table {
    let mut random = random::seeded(seed);
    let mut draw = || (0..rows).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f64>>();
    let [x, y, a, b, hue, noise] = [(); 6].map(|()| draw());
    let signal = (0..rows).map(|r| 3.0 * a[r] + 0.3 * x[r] + 0.2 * hue[r] + 0.2 * noise[r]);
    let target = match task {
        Task::Numbers | Task::Clusters => Column::numbers("target", signal),
        Task::Classes => {
            Column::categories("target", signal.map(|s| if s < 0.0 { "low" } else { "high" }))
        }
    };
    let colours = hue.iter().map(|hue| ["red", "green", "blue"][((hue + 1.0) * 1.5) as usize]);
    let colour = Column::categories("colour", colours);
    let numbers =
        NUMBERS.into_iter().zip([x, y, a, b]).map(|(name, values)| Column::numbers(name, values));
    Table::new(numbers.chain([colour, target])).unwrap()
}

pub(crate) fn training(task: Task) -> Table {
    table(task, 600, 1)
}

pub(crate) fn testing(task: Task) -> Table {
    table(task, 150, 2)
}

/// The table with `change(row, value)` in each of these columns that holds numbers.
pub(crate) fn changed(table: &Table, names: &[&str], change: impl Fn(usize, f64) -> f64) -> Table {
    names.iter().fold(table.clone(), |table, name| match table.column(name).unwrap().as_numbers() {
        Some(values) => {
            let values = values.iter().enumerate().map(|(row, &value)| change(row, value));
            table.with(Column::numbers(name, values)).unwrap()
        }
        None => table,
    })
}

/// 1 for perfect answers, and about 0 for those that ignore the inputs.
pub(crate) fn skill(answers: &[impl Reading], table: &Table) -> f64 {
    let target = table.column("target").unwrap();
    let spread =
        target.as_numbers().map(|values| core_data::scaling::Summary::of(values).deviation);
    let loss = |(row, answer): (usize, &_)| match (
        Reading::prediction(answer),
        target.cell(row),
        spread,
    ) {
        (Cell::Number(found), Cell::Number(actual), Some(spread)) => {
            ((found - actual) / spread).powi(2)
        }
        (found, actual, _) => 2.0 * f64::from(found != actual),
    };
    1.0 - answers.iter().enumerate().map(loss).sum::<f64>() / answers.len() as f64
}
