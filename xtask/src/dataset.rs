//! A table to benchmark or experiment on.

use std::fs;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};

use core_data::{Table, Writer};

use crate::paths;

/// A table's file and its special columns, written `FILE`, `FILE:TARGET` or `FILE:TARGET,X,Y`.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    /// The table's file.
    pub path: PathBuf,
    columns: Vec<String>,
}

impl Dataset {
    /// The user's tables or, if there are none, committed ones such as `cbr/ctg.csv:NSP`.
    pub fn or_committed(given: &[Self], committed: &[&str]) -> Vec<Self> {
        let in_data = |text: &&str| {
            let (file, columns) = split(text);
            Self { path: paths::data(file), columns }
        };
        if given.is_empty() { committed.iter().map(in_data).collect() } else { given.to_vec() }
    }

    /// The file's name without its extensions.
    pub fn name(&self) -> String {
        self.path.file_prefix().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The columns named after the colon, one for each of `roles`, such as `["TARGET"]`.
    pub fn columns<const N: usize>(&self, roles: [&str; N]) -> Result<[&str; N]> {
        let (path, roles) = (self.path.display(), roles.join(","));
        ensure!(self.columns.len() == N, "name the columns of {path}, as in {path}:{roles}");
        Ok(std::array::from_fn(|at| self.columns[at].as_str()))
    }

    /// A path under `target/bench/` for a `part` of this table, such as `train`, to hand to a peer.
    pub fn scratch(&self, part: &str) -> Result<PathBuf> {
        let folder = paths::root().join("target/bench");
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(folder.join(format!("{}-{part}.csv", self.name())))
    }

    /// Writes the columns that are learned from, as the clean CSV that the peers read.
    pub fn write(&self, part: &str, table: &Table) -> Result<PathBuf> {
        let path = self.scratch(part)?;
        Writer::csv(std::fs::File::create(&path)?).write(&table.learnable()?.0)?;
        Ok(path)
    }
}

fn split(text: &str) -> (&str, Vec<String>) {
    match text.rsplit_once(':') {
        // The colon of a Windows drive is followed by a path.
        Some((file, columns)) if !columns.starts_with(['/', '\\']) => {
            (file, columns.split(',').map(String::from).collect())
        }
        _ => (text, Vec::new()),
    }
}

impl FromStr for Dataset {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (file, columns) = split(text);
        let path = PathBuf::from(file);
        ensure!(path.is_file(), "there is no file {file}");
        Ok(Self { path, columns })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_follow_the_colon() {
        let tables = Dataset::or_committed(&[], &["cbr/adult.csv.gz:class,x,y"]);
        assert_eq!(tables[0].name(), "adult");
        assert_eq!(tables[0].columns(["TARGET", "X", "Y"]).unwrap(), ["class", "x", "y"]);
        assert!(tables[0].columns(["TARGET"]).unwrap_err().to_string().ends_with(".gz:TARGET"));
        assert_eq!(Dataset::or_committed(&tables, &["cbr/ctg.csv"]), tables);
        assert_eq!(split(r"C:\cases.csv"), (r"C:\cases.csv", vec![]));
        assert!("absent.csv:class".parse::<Dataset>().is_err());
    }
}
