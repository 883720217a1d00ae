//! The reader beside pandas.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::Result;
use core_data::Table;
use core_data::internal::numeric::random::{self, Random};
use rand::RngExt;

use super::{Comparison, Dataset, Measurement, Script};
use crate::timing::{best_of, on_threads};

const ROWS: usize = 1_000_000;

/// A generated file's name and width, and the text of a cell by row and column.
type Shape = (&'static str, usize, fn(usize, usize, &mut Random) -> String);

const SHAPES: [Shape; 4] = [
    ("mixed", 10, mixed),
    ("integers", 16, |_, _, random| random.random_range(0..16).to_string()),
    ("17-digits", 8, |_, _, random| random.random_range(-3.0..3.0f64).to_string()),
    ("identifiers", 11, |row, column, random| match column {
        10 => format!("ID{:07}", row * 7919 % 1_000_003),
        _ => mixed(row, column, random),
    }),
];

fn mixed(_: usize, column: usize, random: &mut Random) -> String {
    match column {
        ..7 => format!("{:.4}", random.random_range(-3.0..3.0) * 10f64.powi(column as i32 % 4)),
        7 => random.random_range(0..1000).to_string(),
        8 => format!("town_{}", random.random_range(0..50)),
        _ => if random.random() { "yes" } else { "no" }.into(),
    }
}

pub(super) fn compare(tables: &[Dataset]) -> Result<Vec<Comparison>> {
    let generated = SHAPES.iter().filter(|_| tables.is_empty()).map(generate);
    let tables = [tables, &generated.collect::<Result<Vec<_>>>()?].concat();
    let compare = |(format, threads): (&str, usize)| {
        let title =
            format!("time to read {format}, on {}", core_data::text::count(threads, "thread"));
        let mut comparison = Comparison::new(title, "Rows");
        for dataset in &tables {
            let mut script = Script::new("read").option("data", &dataset.path);
            let mut path = dataset.path.clone();
            if format != "csv" {
                // The peer writes the file, so that it is as users have it.
                path = dataset.scratch("copy")?.with_extension(format);
                script = script.option("copy", &path);
            }
            let peers = script.option("threads", threads.to_string()).run()?;
            let (table, seconds) = on_threads(threads, || best_of(5, || Table::read(&path)));
            let ours = Measurement::new("ours", table?.row_count() as f64, seconds);
            comparison.add_results(dataset.name(), ours, &peers, ["rows", "seconds"])?;
        }
        Ok(comparison)
    };
    let typed = [("parquet", 1), ("parquet", 2), ("arrow", 1), ("xlsx", 1)];
    let typed = typed.into_iter().filter(|_| cfg!(feature = "formats"));
    [("csv", 1), ("csv", 2), ("csv.gz", 1)].into_iter().chain(typed).map(compare).collect()
}

fn generate(&(name, width, cell): &Shape) -> Result<Dataset> {
    let mut dataset = Dataset::or_committed(&[], &[name]).remove(0);
    dataset.path = dataset.scratch("generated")?;
    let (mut file, mut random) = (BufWriter::new(File::create(&dataset.path)?), random::seeded(0));
    writeln!(file, "{}", (0..width).map(|at| format!("c{at}")).collect::<Vec<_>>().join(","))?;
    for row in 0..ROWS {
        let cells: Vec<String> = (0..width).map(|column| cell(row, column, &mut random)).collect();
        writeln!(file, "{}", cells.join(","))?;
    }
    file.flush()?;
    Ok(dataset)
}
