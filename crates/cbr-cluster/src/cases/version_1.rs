//! The cases in a file of format version 1.

use core_data::{Error, Field, Schema};
use serde::Deserialize;

use super::{Cases, Store};

/// Case after case, with every cell a number.
#[derive(Debug, Deserialize)]
pub(crate) struct Listed {
    ids: Vec<u64>,
    cells: Vec<Optional>,
    solutions: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(from = "Option<f64>")]
struct Optional(f64);

impl From<Option<f64>> for Optional {
    fn from(cell: Option<f64>) -> Self {
        Self(cell.unwrap_or(f64::NAN))
    }
}

impl Listed {
    pub(crate) fn into_cases(self, schema: &Schema, target: &Field) -> Result<Cases, Error> {
        let Self { ids, cells, solutions } = self;
        let width = schema.fields().len();
        Error::check_invariant(cells.len() == ids.len() * width, "whole cases")?;
        let column = |(at, field): (usize, &Field)| {
            Store::of(field.kind(), cells.iter().skip(at).step_by(width).map(|cell| cell.0))
        };
        let columns = schema.fields().iter().enumerate().map(column).collect();
        Ok(Cases::of(
            columns,
            Store::of(target.kind(), solutions.into_iter()),
            ids.into_iter().collect(),
        ))
    }
}
