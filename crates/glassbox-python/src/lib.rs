//! `glassbox._core`, the native half of the Python package. `python/glassbox/_core.pyi` has its types.

// The modules. Each uses only those below it.
//
//   learner  a method with its options: reading a frame, fitting and validating
//   network  what only a network is asked
//   shards   scores and nearest cases that merge across machines
//   model    a fitted model
//   answers  answering a frame, a chunk at a time
//   record   one row, from a dict
//   table    tables, as NumPy's arrays
//   frame    Python's columns, as Arrow's batches
//   work     threads, the GIL, Ctrl-C and panics
//   wording  errors, notes and summaries in Python's words

mod answers;
mod frame;
mod learner;
mod model;
mod network;
mod record;
mod shards;
mod table;
mod wording;
mod work;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::frame::{Column, Frame};
    #[pymodule_export]
    use crate::learner::{Learner, blocked_folds};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::network::{detect, impute, query, sample};
    #[pymodule_export]
    use crate::shards::{
        candidates, merge_candidates, merge_scores, score_part, score_summary, with_cases,
    };
    #[pymodule_export]
    use crate::table::Table;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
