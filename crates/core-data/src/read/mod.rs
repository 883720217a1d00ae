//! Reading tables from files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::table::origin::{Lines, Origin};
use crate::{Column, Error, Place, Table};

impl Table {
    /// Reads a CSV file with a header row, plain or gzipped.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let file = File::open(&path).map_err(|cause| Error::io(&name, cause))?;
        let is_gzip = name.ends_with(".gz");
        let bytes: Box<dyn Read> = if is_gzip {
            Box::new(flate2::read::MultiGzDecoder::new(file))
        } else {
            Box::new(file)
        };
        let mut reader = csv::Reader::from_reader(bytes);
        let broken = |cause| Place { file: Some(name.clone()), ..Place::default() }.error(cause);
        let header = reader.headers().map_err(broken)?.clone();
        let records: Vec<_> = reader.records().collect::<Result<_, _>>().map_err(broken)?;
        let columns = header.iter().enumerate().map(|(at, name)| {
            let cells = records.iter().map(|record| &record[at]);
            let number = |cell: &str| if cell.is_empty() { Ok(f64::NAN) } else { cell.parse() };
            match cells.clone().map(number).collect::<Result<Vec<f64>, _>>() {
                Ok(numbers) => Column::numbers(name, numbers),
                Err(_) => Column::categories(name, cells),
            }
        });
        let columns = Self::new(columns)?.columns().to_vec();
        let mut lines = Lines::default();
        records.iter().filter_map(|record| record.position()).for_each(|at| lines.push(at.line()));
        Ok(Self::of_checked(columns, records.len(), Origin::file(name, lines), Vec::new()))
    }
}
