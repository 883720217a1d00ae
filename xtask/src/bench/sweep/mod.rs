//! `cargo xtask bench --sweep`: every feature of every model, through the library, the command and
//! Python, on generated tables of six shapes.

mod command;
mod library;
mod subjects;
mod tables;

use std::path::Path;

use anyhow::Result;

use self::subjects::{SUBJECTS, Subject};
pub(super) use self::tables::Shape;
use super::Script;
use crate::terminal;
use crate::timing::duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Interface {
    Rust,
    Command,
    Python,
}

/// What one feature took on one table.
struct Cost {
    feature: String,
    interface: Interface,
    seconds: f64,
    /// Known for commands, on Linux.
    peak_bytes: Option<f64>,
}

impl Cost {
    fn new(feature: &str, interface: Interface, seconds: f64) -> Self {
        Self { feature: feature.into(), interface, seconds, peak_bytes: None }
    }
}

/// Prints a table for each model of one crate, or of all.
pub(super) fn run(crate_name: Option<&str>, has_python: bool) -> Result<()> {
    let program = command::build()?;
    for subject in SUBJECTS.iter().filter(|s| crate_name.is_none_or(|name| name == s.crate_name)) {
        let shapes = Shape::all(subject.most);
        let measure = |shape: &Shape| {
            let folder = shape.write()?;
            let mut costs = (subject.library)(&folder)?;
            costs.extend(command::time(&program, subject.arguments, &folder)?);
            if has_python {
                costs.extend(time_python(subject, &folder)?);
            }
            costs.sort_by(|a, b| (&a.feature, a.interface).cmp(&(&b.feature, b.interface)));
            Ok(costs)
        };
        let columns = shapes.iter().map(measure).collect::<Result<Vec<_>>>()?;
        println!("{}\n\n{}\n", subject.arguments, tabulate(&shapes, &columns));
    }
    Ok(())
}

fn time_python(subject: &Subject, folder: &Path) -> Result<Vec<Cost>> {
    let Some(estimator) = subject.estimator else { return Ok(Vec::new()) };
    let results = Script::new("sweep").option("folder", folder).option("model", estimator).run()?;
    let cost = |result: &super::PeerResult| {
        Ok(Cost::new(&result.name, Interface::Python, result.number("seconds")?))
    };
    results.iter().map(cost).collect()
}

fn tabulate(shapes: &[Shape], columns: &[Vec<Cost>]) -> comfy_table::Table {
    let names: Vec<String> = shapes.iter().map(Shape::to_string).collect();
    let header = ["Feature", "Through"].into_iter().chain(names.iter().map(String::as_str));
    let row = |Cost { feature, interface, .. }: &Cost| {
        let cell = |column: &Vec<Cost>| {
            let is_same = |cost: &&Cost| cost.feature == *feature && cost.interface == *interface;
            let Some(cost) = column.iter().find(is_same) else { return "failed".into() };
            let memory = cost.peak_bytes.map(|bytes| format!(", {:.0} MB", bytes / 1e6));
            duration(cost.seconds) + &memory.unwrap_or_default()
        };
        let labels = [feature.clone(), format!("{interface:?}")];
        labels.into_iter().chain(columns.iter().map(cell)).collect()
    };
    terminal::table(&Vec::from_iter(header), columns[0].iter().map(row))
}
