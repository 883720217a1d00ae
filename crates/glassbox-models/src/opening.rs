//! The first rows of a stream, which decide its columns' roles.

use core_data::text::count;
use core_data::{Field, Note, Table};

use crate::{AnyModel, Error};

/// A slow pipe's first rows are too few to show which columns are identifiers, yet they must be
/// answered at once. So they are kept, and learned again if later ones change the model's columns.
#[derive(Debug, Default)]
pub struct Opening {
    rows: Option<Table>,
    is_over: bool,
}

impl Opening {
    /// The rows that settle the roles.
    pub const ROWS: usize = core_data::internal::SETTLING_ROWS;

    /// Call this with each chunk before `model` learns it. `start` makes a model that has learned
    /// nothing, for a stream that begins with some rows. If the model is replaced, notes say so.
    pub fn revise<E: From<Error>>(
        &mut self,
        model: &mut AnyModel,
        chunk: &Table,
        start: impl FnOnce(&Table) -> Result<AnyModel, E>,
    ) -> Result<Vec<Note>, E> {
        if self.is_over {
            return Ok(Vec::new());
        }
        let (mut rows, mut notes) = (chunk.clone(), Vec::new());
        if let Some(earlier) = self.rows.take() {
            rows = Table::concat(&[earlier.clone(), rows]).map_err(Error::from)?;
            let mut fresh = start(&rows)?;
            if !inputs(&fresh).eq(inputs(model)) {
                fresh.steps(&earlier).1?;
                let seen = count(rows.row_count(), "row");
                notes.push(Note::remark(format!(
                    "the first {seen} change which columns are inputs, so they are learned afresh"
                )));
                notes.extend_from_slice(fresh.notes());
                *model = fresh;
            }
        }
        self.is_over = rows.row_count() >= Self::ROWS;
        self.rows = Some(rows).filter(|_| !self.is_over);
        Ok(notes)
    }
}

fn inputs(model: &AnyModel) -> impl Iterator<Item = Field> {
    model.schema().fields().iter().map(Field::without_labels)
}
