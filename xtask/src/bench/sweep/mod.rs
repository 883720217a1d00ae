//! `cargo xtask bench --sweep`: every feature of every model, through the library and the command
//! line, on generated tables of five shapes.

mod command;
mod library;
mod tables;

use std::path::Path;

use anyhow::Result;
use bn_em_hs::{BayesNet, EmHs};
use cbr_cluster::{Cbr, Retrieval};
use granular_ifcm::{Granular, Ifcm};
use spatial_dt::{Coordinates, Id3, Spatial};
use stream_dt::{C45, NumberStream, Sdt, Stream};

use self::library::{fixed, updating};
pub(super) use self::tables::Shape;
use crate::terminal;
use crate::timing::duration;

/// A model to time.
struct Subject {
    crate_name: &'static str,
    /// What follows `glassbox fit`, without the file.
    arguments: &'static str,
    library: fn(&Path) -> Result<Vec<Cost>>,
    /// Its rows and columns in the largest tables that it is given.
    most: (usize, usize),
}

const DEFAULT: (usize, usize) = (1_000_000, 500);
const VARIANT: (usize, usize) = (100_000, 500);

const fn subject(
    crate_name: &'static str,
    arguments: &'static str,
    most: (usize, usize),
    library: fn(&Path) -> Result<Vec<Cost>>,
) -> Subject {
    Subject { crate_name, arguments, library, most }
}

#[rustfmt::skip]
const SUBJECTS: &[Subject] = &[
    subject("cbr-cluster", "cbr --target class", DEFAULT, |file| updating(&Cbr::classifier("class"), file)),
    subject("cbr-cluster", "cbr --target value", DEFAULT, |file| updating(&Cbr::regressor("value"), file)),
    subject("cbr-cluster", "cbr --target class --variant dmc-cbr", VARIANT, |file| updating(&Cbr::classifier("class").paper(Retrieval::MERGED), file)),
    subject("stream-dt", "stream --target class", DEFAULT, |file| updating(&Stream::new("class"), file)),
    subject("stream-dt", "stream --target value", DEFAULT, |file| updating(&NumberStream::new("value"), file)),
    subject("stream-dt", "stream --target class --variant sdt", VARIANT, |file| updating(&Sdt::new("class"), file)),
    subject("stream-dt", "stream --target class --variant c45", VARIANT, |file| fixed(&C45::new("class"), file)),
    subject("granular-ifcm", "granular --target value", DEFAULT, |file| fixed(&Granular::new("value"), file)),
    subject("granular-ifcm", "granular --target value --variant case2", VARIANT, |file| fixed(&Ifcm::new("value"), file)),
    subject("spatial-dt", "spatial --target class --x x --y y", DEFAULT, |file| fixed(&Spatial::new("class", Coordinates::planar("x", "y")), file)),
    subject("spatial-dt", "spatial --target value --x x --y y", DEFAULT, |file| fixed(&Spatial::regressor("value", Coordinates::planar("x", "y")), file)),
    subject("spatial-dt", "spatial --target class --x x --y y --variant distribution", VARIANT, |file| fixed(&Id3::new("class", Coordinates::planar("x", "y")), file)),
    subject("bn-em-hs", "bn", (1_000_000, 50), |file| updating(&BayesNet::new(), file)),
    subject("bn-em-hs", "bn --variant em-hs", (10_000, 20), |file| fixed(&EmHs::new(), file)),
];

/// What one feature took on one table.
struct Cost {
    feature: String,
    seconds: f64,
    /// Known for commands, on Linux.
    peak_bytes: Option<f64>,
}

/// Prints a table for each model of one crate, or of all.
pub(super) fn run(crate_name: Option<&str>) -> Result<()> {
    let program = command::build()?;
    for subject in SUBJECTS.iter().filter(|s| crate_name.is_none_or(|name| name == s.crate_name)) {
        let shapes = Shape::all(subject.most);
        let measure = |shape: &Shape| {
            let file = shape.file()?;
            let mut costs = (subject.library)(&file)?;
            let has_update = costs.iter().any(|cost| cost.feature == "update");
            costs.extend(command::time(&program, subject.arguments, &file, has_update)?);
            Ok(costs)
        };
        let columns = shapes.iter().map(measure).collect::<Result<Vec<_>>>()?;
        println!("{}\n\n{}\n", subject.arguments, tabulate(&shapes, &columns));
    }
    Ok(())
}

fn tabulate(shapes: &[Shape], columns: &[Vec<Cost>]) -> comfy_table::Table {
    let names: Vec<String> = shapes.iter().map(Shape::to_string).collect();
    let mut header: Vec<&str> =
        ["Feature"].into_iter().chain(names.iter().map(String::as_str)).collect();
    let tenfold = shapes.windows(2).position(|pair| pair[1].rows == DEFAULT.0);
    header.extend(tenfold.map(|_| "Ten times the rows"));
    let row = |at: usize| {
        let cell = |column: &Vec<Cost>| {
            let memory = column[at].peak_bytes.map(|bytes| format!(", {:.0} MB", bytes / 1e6));
            duration(column[at].seconds) + &memory.unwrap_or_default()
        };
        let growth = tenfold.map(|small| {
            let (small, large) = (&columns[small][at], &columns[small + 1][at]);
            let memory =
                large.peak_bytes.zip(small.peak_bytes).map(|(a, b)| format!(", {:.1}x", a / b));
            format!("{:.1}x{}", large.seconds / small.seconds, memory.unwrap_or_default())
        });
        [columns[0][at].feature.clone()]
            .into_iter()
            .chain(columns.iter().map(cell))
            .chain(growth)
            .collect()
    };
    terminal::table(&header, (0..columns[0].len()).map(row))
}
