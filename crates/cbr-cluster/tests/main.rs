//! The crate's behaviour through its public interface.

mod cycle;
mod exactness;
mod explanations;
mod keys;
mod learning;
mod quality;
mod shards;
mod worked_example;

use cbr_cluster::{CbrModel, Cell, Model, Query, Row, Solution};

fn row<'a, S: Solution>(
    model: &CbrModel<S>,
    cells: impl IntoIterator<Item: Into<Cell<'a>>>,
) -> Row {
    let mut row = model.schema().row();
    cells.into_iter().enumerate().for_each(|(column, cell)| row.set(column, cell).unwrap());
    row
}

fn ids<S: Solution>(model: &CbrModel<S>, query: Query<'_>) -> Vec<u64> {
    model.retrieve(&query).unwrap().neighbours.iter().map(|found| found.id).collect()
}

fn reloaded<S: Solution>(model: &CbrModel<S>) -> CbrModel<S> {
    rmp_serde::from_slice(&rmp_serde::to_vec_named(model).unwrap()).unwrap()
}
