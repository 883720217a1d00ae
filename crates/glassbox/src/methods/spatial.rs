//! `spatial`: decision trees for located data.

use std::path::{Path, PathBuf};

use anyhow::Result;
use core_data::{Table, Target, Task};
use glassbox_models::options::SpatialOptions;
use glassbox_models::spatial_dt::{Coordinates, Shapes};
use glassbox_models::{Error, Spec};

use super::granular::bounds;
use super::name_of;
use crate::input::{TASKS, one_of};
use crate::terminal;

pub(super) const EXAMPLES: &[&str] = &[
    "plots.csv --target cover --lon lon --lat lat",
    "soil.csv --target zinc --x east --y north --coverage 0.95",
    "slopes.csv --target slide --x east --y north --layer roads.geojson --variant rules",
    "homes.geojson --target zone --lon lon --lat lat --barriers rivers.geojson",
];

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("place").args(["x", "lon"]).required(true))]
pub(crate) struct Options {
    /// The column to predict
    #[arg(long, value_name = "COL")]
    target: String,
    /// Classes or a number [default: classes for text, and for up to 20 distinct whole numbers]
    #[arg(long, value_parser = one_of(TASKS))]
    task: Option<Task>,
    /// The eastward column of planar coordinates
    #[arg(long, value_name = "COL", requires = "y")]
    x: Option<String>,
    /// The northward column of planar coordinates
    #[arg(long, value_name = "COL", conflicts_with = "lon")]
    y: Option<String>,
    /// The column of longitudes, in degrees. The points of a GeoJSON file take the names given
    #[arg(long, value_name = "COL", requires = "lat")]
    lon: Option<String>,
    /// The column of latitudes, in degrees
    #[arg(long, value_name = "COL", conflicts_with = "x")]
    lat: Option<String>,
    /// GeoJSON shapes whose distance the tree may test, named after the file; may be repeated
    #[arg(long, value_name = "[NAME=]FILE")]
    layer: Vec<String>,
    /// GeoJSON lines or polygons beyond which a row is no neighbour; may be repeated
    #[arg(long, value_name = "FILE", conflicts_with = "variant")]
    barriers: Vec<PathBuf>,
    /// The most leaves of a single tree [default: 64]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    leaves: Option<u16>,
    /// Test one column at a time, a coordinate being one: no shapes and no sums
    #[arg(long)]
    axis_tests: bool,
    /// For a number: the share of rows that intervals should cover [default: 0.9]
    #[arg(long, value_name = "SHARE")]
    coverage: Option<f64>,
    /// What a number can be: `0,100`, `0,`, `,100` or `none` [default: its sign, and any end that rows pile up on]
    #[arg(long, value_name = "LOW,HIGH", value_parser = bounds, allow_hyphen_values = true)]
    bounds: Option<[Option<f64>; 2]>,
    /// Another model than the corrected tree
    #[arg(long, value_enum, value_name = "NAME")]
    variant: Option<Variant>,
    /// For the paper's trees: choose attributes by gain ratio
    #[arg(long)]
    gain_ratio: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Variant {
    /// The tree alone, with hard tests; it holds no training rows
    Rules,
    /// The mean of many large trees, for classes
    Forest,
    /// The paper's plain ID3
    Id3,
    /// The paper's baseline: ID3 with Euclidean entropy
    Euclidean,
    /// The paper's proposal: ID3 with distribution entropy
    Distribution,
}

impl Options {
    pub(super) fn coordinates(&self) -> Coordinates {
        match [&self.x, &self.y, &self.lon, &self.lat].map(Option::as_deref) {
            [Some(x), Some(y), ..] => Coordinates::planar(x, y),
            [.., lon, lat] => {
                Coordinates::degrees(lon.unwrap_or_default(), lat.unwrap_or_default())
            }
        }
    }

    fn layers(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.layer.iter().map(|given| match given.split_once('=') {
            Some((name, file)) if !Path::new(given).exists() => (name, Path::new(file)),
            _ => (
                Path::new(given).file_stem().and_then(|stem| stem.to_str()).unwrap_or(given),
                Path::new(given),
            ),
        })
    }

    pub(super) fn spec(&self, table: &Table, seed: u64) -> Result<Spec> {
        let target = table.column(&self.target)?;
        let (task, note) = self.task.map_or_else(|| Task::noted(target), |task| (task, None));
        terminal::notes(&note);
        let layers = self.layers().map(|(name, file)| Ok((name.to_owned(), shapes(file)?)));
        let options = SpatialOptions {
            variant: name_of(self.variant),
            layers: layers.collect::<Result<_>>()?,
            barriers: self.barriers.iter().map(|file| shapes(file)).collect::<Result<_, _>>()?,
            leaves: self.leaves.map(usize::from),
            axis_tests: self.axis_tests,
            coverage: self.coverage,
            bounds: self.bounds,
            gain_ratio: self.gain_ratio,
        };
        Ok(options.spec(Target { name: &self.target, task }, self.coordinates(), seed)?)
    }

    /// The target, if it is to be classes whatever it holds.
    pub(super) fn classes(&self) -> Option<&str> {
        (self.task == Some(Task::Classify)).then_some(&self.target)
    }

    pub(super) fn named_columns(&self) -> Vec<&str> {
        let coordinates = [&self.x, &self.y, &self.lon, &self.lat].into_iter().flatten();
        coordinates.chain([&self.target]).map(String::as_str).collect()
    }

    pub(super) fn files(&self) -> Vec<&Path> {
        self.layers()
            .map(|layer| layer.1)
            .chain(self.barriers.iter().map(PathBuf::as_path))
            .collect()
    }
}

fn shapes(file: &Path) -> Result<Shapes, Error> {
    Ok(Shapes::read(file)?)
}
