//! Going through a table row by row, as models read it.

use rayon::prelude::*;

use crate::{Classes, Labels, MISSING, Table};

#[doc(hidden)]
impl Table {
    /// Copies a row as models read it: numbers, category codes, and NaN where missing.
    #[inline]
    pub fn copy_row(&self, row: usize, cells: &mut [f64]) {
        for (cell, column) in cells.iter_mut().zip(self.columns()) {
            *cell = column.encoded(row);
        }
    }

    /// Answers every row from its cells (see [`copy_row`](Self::copy_row)), in parallel and in
    /// order. Each task reuses one value from `scratch`.
    pub fn map_rows<S, T: Send>(
        &self,
        scratch: impl Fn() -> S + Send + Sync,
        answer: impl Fn(&mut S, &[f64]) -> T + Send + Sync,
    ) -> Vec<T> {
        let nothing = rayon::iter::repeat_n((), self.row_count());
        self.map_rows_with(nothing, scratch, |scratch, cells, ()| answer(scratch, cells))
    }

    /// Like [`map_rows`](Self::map_rows), where each row also gets its own of the `extras`, such
    /// as a place to write in.
    pub fn map_rows_with<E: Send, S, T: Send>(
        &self,
        extras: impl IndexedParallelIterator<Item = E>,
        scratch: impl Fn() -> S + Send + Sync,
        answer: impl Fn(&mut S, &[f64], E) -> T + Send + Sync,
    ) -> Vec<T> {
        const MIN_ROWS_PER_TASK: usize = 64;
        let buffers = || (scratch(), vec![0.0; self.columns().len()]);
        let rows = extras.enumerate().with_min_len(MIN_ROWS_PER_TASK);
        rows.map_init(buffers, |(scratch, cells), (row, extra)| {
            self.copy_row(row, cells);
            answer(scratch, cells, extra)
        })
        .collect()
    }

    /// Classifies every row from its cells. `answer` fills the row's probabilities, which start at
    /// zero, and gives its class.
    pub fn classify_rows(
        &self,
        classes: &Labels,
        answer: impl Fn(&[f64], &mut [f64]) -> Option<usize> + Send + Sync,
    ) -> Classes {
        let code = |(): &mut (), cells: &[f64], probabilities: &mut [f64]| {
            answer(cells, probabilities).map_or(MISSING, |class| class as u32)
        };
        Classes::filled(classes, self.row_count(), |rows| self.map_rows_with(rows, || (), code))
    }
}
