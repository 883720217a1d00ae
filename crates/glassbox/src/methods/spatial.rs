//! `spatial`: decision trees for located data.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use core_data::{Table, Task};
use glassbox_models::spatial_dt::{Coordinates, Criterion, Id3, Mode, Shapes, Spatial};
use glassbox_models::{Error, Spec};

use super::granular::bounds;
use crate::input::{TASKS, one_of};
use crate::settings::Usage;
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

    fn paper(&self, criterion: Criterion) -> Result<Id3> {
        let is_plain = self.layer.is_empty() && self.leaves.is_none() && !self.axis_tests;
        ensure!(
            is_plain,
            Usage(
                "`--layer`, `--leaves` and `--axis-tests` do not apply to the paper's trees".into()
            )
        );
        Ok(Id3::new(&self.target, self.coordinates())
            .criterion(criterion)
            .gain_ratio(self.gain_ratio))
    }

    fn applied_to<A>(&self, learner: Spatial<A>, mode: Mode) -> Result<Spatial<A>> {
        ensure!(
            !self.gain_ratio,
            Usage("`--gain-ratio` needs `--variant id3`, `euclidean` or `distribution`".into())
        );
        ensure!(
            mode != Mode::Forest || self.leaves.is_none(),
            Usage("`--leaves` does not apply to a forest".into())
        );
        let learner = learner.mode(mode).axis_tests(self.axis_tests);
        let mut learner = self.leaves.into_iter().map(usize::from).fold(learner, Spatial::leaves);
        for (name, file) in self.layers() {
            learner = learner.layer(name, shapes(file)?);
        }
        self.barriers.iter().try_fold(learner, |learner, file| Ok(learner.barriers(shapes(file)?)))
    }

    fn regressor(&self, seed: u64) -> Result<Spatial<f64>> {
        let mode = match self.variant {
            None => Mode::Corrected,
            Some(Variant::Rules) => Mode::Rules,
            Some(_) => bail!(Usage(
                "that variant predicts only classes; leave it out, or pass `--task classify`"
                    .into()
            )),
        };
        let learner = Spatial::regressor(&self.target, self.coordinates()).seed(seed);
        let learner = self.coverage.into_iter().fold(learner, Spatial::coverage);
        let learner =
            self.bounds.into_iter().fold(learner, |own, [low, high]| own.bounds(low, high));
        self.applied_to(learner, mode)
    }

    pub(super) fn spec(&self, table: &Table, seed: u64) -> Result<Spec> {
        let target = table.column(&self.target)?;
        let (task, note) = self.task.map_or_else(|| Task::noted(target), |task| (task, None));
        terminal::notes(&note);
        if task == Task::Regress {
            return self.regressor(seed).map(Spec::NumberSpatial);
        }
        let problem =
            "`--coverage` and `--bounds` are for a number, and the target is taken as classes";
        ensure!(self.coverage.is_none() && self.bounds.is_none(), Usage(problem.into()));
        let learner = || Spatial::new(&self.target, self.coordinates()).seed(seed);
        let own = |mode| self.applied_to(learner(), mode).map(Spec::Spatial);
        let paper = |criterion| self.paper(criterion).map(Spec::Id3);
        match self.variant {
            None => own(Mode::Corrected),
            Some(Variant::Rules) => own(Mode::Rules),
            Some(Variant::Forest) => own(Mode::Forest),
            Some(Variant::Id3) => paper(Criterion::Shannon),
            Some(Variant::Euclidean) => paper(Criterion::Euclidean),
            Some(Variant::Distribution) => paper(Criterion::Distribution),
        }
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
