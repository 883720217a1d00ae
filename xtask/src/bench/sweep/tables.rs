//! The sweep's tables.

use std::fmt::{self, Display, Write};
use std::path::PathBuf;

use anyhow::Result;
use core_data::internal::numeric::random;
use rand::RngExt;

use crate::paths;

const HIDDEN_CAUSES: usize = 4;

pub(crate) struct Shape {
    pub(super) rows: usize,
    columns: usize,
    categories: usize,
}

impl Shape {
    pub(crate) fn plain(rows: usize) -> Self {
        Self { rows, columns: 10, categories: 5 }
    }

    /// Three lengths, a wide table and one of many categories, within so many rows and columns.
    pub(super) fn all((rows, columns): (usize, usize)) -> Vec<Self> {
        let plain = Self::plain;
        let lengths = [1_000, 100_000, 1_000_000].into_iter().filter(|&length| length <= rows);
        let others = [
            Self { columns, ..plain(10_000) },
            Self { categories: 1_000, ..plain(rows.min(100_000)) },
        ];
        lengths.map(plain).chain(others).collect()
    }

    /// Writes the table: a place `x`, `y`; numbers that share a few hidden causes, as real
    /// measurements do; a `group`; and `value` and `class`, which depend on all of these.
    pub(crate) fn file(&self) -> Result<PathBuf> {
        let numbers = self.columns - 5;
        let mut random = random::seeded(0);
        let mut text: String = (0..numbers).map(|at| format!("n{at},")).collect();
        text.push_str("x,y,group,value,class\n");
        for _ in 0..self.rows {
            let group = random.random_range(0..self.categories);
            let mut noise = || random.random::<f64>() + random.random::<f64>() - 1.0;
            let (causes, x, y) = ([(); HIDDEN_CAUSES].map(|()| noise()), noise(), noise());
            for at in 0..numbers {
                let [first, second] =
                    [at, at / HIDDEN_CAUSES].map(|cause| causes[cause % HIDDEN_CAUSES]);
                write!(text, "{:.4},", first + 0.5 * second * second + 0.2 * noise())?;
            }
            let signal = |noise: f64| {
                causes[0]
                    + causes[1] * causes[2]
                    + 0.5 * (4.0 * x * y).sin()
                    + 0.2 * (group % 3) as f64
                    + 0.3 * noise
            };
            let (value, class) =
                (signal(noise()), if signal(noise()) > 0.2 { "high" } else { "low" });
            writeln!(text, "{:.1},{:.1},g{group},{value:.4},{class}", 5e3 * x, 5e3 * y)?;
        }
        let path = paths::root().join("target/bench/sweep.csv");
        paths::write(&path, text)?;
        Ok(path)
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} x {}", self.rows, self.columns)?;
        if self.categories > 5 { write!(f, ", {} categories", self.categories) } else { Ok(()) }
    }
}
