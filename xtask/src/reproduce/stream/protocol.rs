//! The paper's experiment: freeze each model at nine points, and test it on the rows that follow.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use stream_dt::generate::{Wave, drifting_wave};
use stream_dt::{C45, Cell, Classification, Learner, Model, Online, Sdt, Stream, Table};

use crate::reproduce::Spread;

pub(super) const CHECKPOINTS: [usize; 9] = [100, 500, 1000, 1500, 2000, 2500, 3000, 3500, 3800];
pub(super) const METHODS: [&str; 4] = ["DT1", "DT2", "SDT", "Default"];
const WINDOW: usize = 150;

/// One method at each checkpoint.
#[derive(Default)]
pub(super) struct Trace {
    /// In percent.
    pub errors: [f64; CHECKPOINTS.len()],
    pub rules: [f64; CHECKPOINTS.len()],
}

impl Trace {
    pub(super) fn mean_error(&self) -> f64 {
        Spread::of(self.errors).mean
    }

    pub(super) fn final_rules(&self) -> f64 {
        self.rules[CHECKPOINTS.len() - 1]
    }
}

/// One seed, in the order of [`METHODS`].
pub(super) type Run = [Trace; METHODS.len()];

pub(super) fn runs(wave: Wave, seeds: u64) -> Result<Vec<Run>> {
    (0..seeds).into_par_iter().map(|seed| run(&drifting_wave(4000, wave, seed))).collect()
}

fn run(stream: &Table) -> Result<Run> {
    let rows = |range: Range<usize>| stream.take_rows(&range.collect::<Vec<_>>());
    let mut sdt = Sdt::new("class").start(&stream.schema())?;
    let mut default = Stream::new("class").start(&stream.schema())?;
    let (mut run, mut learned) = (Run::default(), 0);
    for (point, end) in CHECKPOINTS.into_iter().enumerate() {
        let (fresh, test) = (rows(learned..end)?, rows(end..end + WINDOW)?);
        learned = end;
        let tree = |start| -> Result<_> {
            let model = C45::new("class").fit(&rows(start..end)?)?;
            Ok((model.predict(&test)?.into_iter().map(Some).collect(), model.leaf_count()))
        };
        let outcomes = [
            tree(0)?,
            tree(end.saturating_sub(WINDOW))?,
            advance(&mut sdt, &fresh, &test)?,
            advance(&mut default, &fresh, &test)?,
        ];
        let truth = test.column("class")?;
        for (trace, (answers, rules)) in run.iter_mut().zip(outcomes) {
            let answered =
                |row: usize| Cell::from(answers[row].as_ref().map(Classification::label));
            let wrong = (0..WINDOW).filter(|&row| answered(row) != truth.cell(row)).count();
            trace.errors[point] = 100.0 * wrong as f64 / WINDOW as f64;
            trace.rules[point] = rules as f64;
        }
    }
    Ok(run)
}

/// Learns the fresh rows; gives the answers to the test rows, and the number of rules.
fn advance(
    model: &mut impl Online,
    fresh: &Table,
    test: &Table,
) -> Result<(Vec<Option<Classification>>, usize)> {
    let rules = model.update(fresh)?.rules;
    Ok((model.predict(test)?, rules))
}
