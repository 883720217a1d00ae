//! Answering many rows.

use core_data::Table;
use rayon::prelude::*;

use super::{CaseBase, Index, Scratch};
use crate::boxes::CACHED_COORDINATES;
use crate::scan::Probe;

const MIN_ROWS_PER_TASK: usize = 64;

impl CaseBase {
    /// Answers each row of an aligned table from its cells and its own of the `extras`, in parallel.
    /// In a large index, rows that are near each other are taken together, so that each finds its
    /// cases in the cache.
    pub(crate) fn map_rows<E: Send, T: Send>(
        &self,
        rows: &Table,
        extras: impl IndexedParallelIterator<Item = E>,
        answer: impl Fn(&mut Scratch, &[f64], E) -> T + Send + Sync,
    ) -> Vec<T> {
        let width = rows.columns().len();
        let tree = match &self.index {
            Index::Boxes(tree) if self.cases().count() * width > CACHED_COORDINATES => tree,
            _ => return rows.map_rows_with(extras, Scratch::default, answer),
        };
        let routes = rows.map_rows(Scratch::default, |scratch, cells| {
            scratch.aim(&self.space, |column| cells[column]);
            tree.route(Probe { ruler: &self.ruler, point: &scratch.point })
        });
        let mut order: Vec<(u32, (usize, E))> =
            routes.into_par_iter().zip(extras.enumerate()).collect();
        order.par_sort_unstable_by_key(|&(route, _)| route);
        let buffers = || (Scratch::default(), vec![0.0; width]);
        let tasks = order.into_par_iter().with_min_len(MIN_ROWS_PER_TASK);
        let answers = tasks.map_init(buffers, |(scratch, cells), (_, (row, extra))| {
            rows.copy_row(row, cells);
            (row, answer(scratch, cells, extra))
        });
        let mut answers: Vec<(usize, T)> = answers.collect();
        // Each swap puts one answer in its own row.
        for at in 0..answers.len() {
            while answers[at].0 != at {
                let row = answers[at].0;
                answers.swap(at, row);
            }
        }
        answers.into_iter().map(|(_, answer)| answer).collect()
    }
}
