//! The sweep's tables.

use std::fmt::{self, Display, Write};
use std::fs::File;
use std::path::PathBuf;

use anyhow::Result;
use core_data::internal::numeric::random::{self, Random};
use core_data::{Table, Writer};
use rand::RngExt;

use crate::paths;

const HIDDEN_CAUSES: usize = 4;
/// The rows that a model answers, and those that it explains or fills.
const NEW_ROWS: usize = 10_000;
const FEW_ROWS: usize = 1_000;
const VISITS: usize = 5;

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(super) rows: usize,
    columns: usize,
    categories: usize,
    classes: usize,
    /// Whether it has subjects, dates and gaps.
    is_untidy: bool,
}

impl Shape {
    pub(crate) fn plain(rows: usize) -> Self {
        Self { rows, columns: 10, categories: 5, classes: 2, is_untidy: false }
    }

    /// Three lengths, a wide table, one of many categories and an untidy one, within so many rows
    /// and columns.
    pub(super) fn all((rows, columns): (usize, usize)) -> Vec<Self> {
        let lengths = [1_000, 100_000, 1_000_000].into_iter().filter(|&length| length <= rows);
        let usual = Self::plain(rows.min(100_000));
        let others = [
            Self { columns, rows: 10_000, ..usual },
            Self { categories: 1_000, classes: 50, ..usual },
            Self { is_untidy: true, ..usual },
        ];
        lengths.map(Self::plain).chain(others).collect()
    }

    /// Writes `train.csv`, and beside it `new.csv` with later rows, `few.csv` with some of those,
    /// `gaps.csv` with a fifth of their cells missing, and `places.csv` with only the places and
    /// values of the first. Gives the folder.
    pub(crate) fn write(&self) -> Result<PathBuf> {
        let folder = paths::root().join("target/bench/sweep");
        let gaps = if self.is_untidy { 0.05 } else { 0.0 };
        let files = [
            ("train.csv", 0..self.rows, gaps),
            ("new.csv", self.rows..self.rows + NEW_ROWS, gaps),
            ("few.csv", self.rows..self.rows + FEW_ROWS, gaps),
            ("gaps.csv", self.rows..self.rows + FEW_ROWS, 0.2),
        ];
        for (name, rows, gaps) in files {
            let (mut text, mut random) = (self.header(), random::seeded(rows.start as u64));
            rows.into_iter().try_for_each(|row| self.row(row, gaps, &mut random, &mut text))?;
            paths::write(&folder.join(name), text)?;
        }
        let places = Table::read(folder.join("train.csv"))?.select(["x", "y", "value"])?;
        Writer::csv(File::create(folder.join("places.csv"))?).write(&places)?;
        Ok(folder)
    }

    fn header(&self) -> String {
        let numbers: String = (0..self.columns - 5).map(|at| format!("n{at},")).collect();
        let roles = if self.is_untidy { "subject_id,date," } else { "" };
        format!("{roles}{numbers}x,y,kind,value,class\n")
    }

    /// Numbers that share a few hidden causes, as real measurements do; a place; a `kind`; and a
    /// `value` and a `class`, which depend on all of these.
    fn row(&self, row: usize, gaps: f64, random: &mut Random, text: &mut String) -> fmt::Result {
        let noise = |random: &mut Random| random.random::<f64>() + random.random::<f64>() - 1.0;
        if self.is_untidy {
            let day = row / 100;
            let (year, month) = (2000 + day / (12 * 28), day / 28 % 12 + 1);
            write!(text, "S{},{year}-{month:02}-{:02},", row / VISITS, day % 28 + 1)?;
        }
        let kind = random.random_range(0..self.categories);
        let (causes, [x, y]) =
            ([(); HIDDEN_CAUSES].map(|()| noise(random)), [(); 2].map(|()| noise(random)));
        for at in 0..self.columns - 5 {
            let [first, second] = [at, at / HIDDEN_CAUSES].map(|at| causes[at % HIDDEN_CAUSES]);
            let number = first + 0.5 * second * second + 0.2 * noise(random);
            if random.random_bool(gaps) {
                text.push(',');
            } else {
                write!(text, "{number:.4},")?;
            }
        }
        let signal =
            causes[0] + causes[1] * causes[2] + 0.5 * (4.0 * x * y).sin() + 0.2 * (kind % 3) as f64;
        let [value, score] = [(); 2].map(|()| signal + 0.3 * noise(random));
        let class = ((0.4 + score / 2.0) * self.classes as f64) as usize;
        let (x, y, class) = (5e3 * x, 5e3 * y, class.min(self.classes - 1));
        writeln!(text, "{x:.1},{y:.1},k{kind},{value:.4},c{class}")
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { is_untidy: true, .. } => f.write_str("Untidy"),
            Self { classes: 3.., .. } => f.write_str("Many categories"),
            Self { rows, columns, .. } => write!(f, "{rows} x {columns}"),
        }
    }
}
