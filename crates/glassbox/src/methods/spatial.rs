//! `spatial`: decision trees for located data.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use glassbox_models::spatial_dt::{Coordinates, Criterion, Id3, Mode, Shapes, Spatial};
use glassbox_models::{Error, Spec};

use crate::settings::Usage;

pub(super) const EXAMPLES: &[&str] = &[
    "plots.csv --target cover --lon lon --lat lat",
    "slopes.csv --target slide --x east --y north --layer roads.geojson --variant rules",
    "homes.geojson --target zone --lon lon --lat lat --barriers rivers.geojson",
];

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("place").args(["x", "lon"]).required(true))]
pub(crate) struct Options {
    /// The column of classes
    #[arg(long, value_name = "COL")]
    target: String,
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
    /// The mean of many large trees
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

    fn own(&self, mode: Mode) -> Result<Spatial> {
        ensure!(
            !self.gain_ratio,
            Usage("`--gain-ratio` needs `--variant id3`, `euclidean` or `distribution`".into())
        );
        ensure!(
            mode != Mode::Forest || self.leaves.is_none(),
            Usage("`--leaves` does not apply to a forest".into())
        );
        let learner =
            Spatial::new(&self.target, self.coordinates()).mode(mode).axis_tests(self.axis_tests);
        let mut learner = self.leaves.into_iter().map(usize::from).fold(learner, Spatial::leaves);
        for (name, file) in self.layers() {
            learner = learner.layer(name, shapes(file)?);
        }
        self.barriers.iter().try_fold(learner, |learner, file| Ok(learner.barriers(shapes(file)?)))
    }

    pub(super) fn spec(&self, seed: u64) -> Result<Spec> {
        let own = |mode| Ok(Spec::Spatial(self.own(mode)?.seed(seed)));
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
        Some(&self.target)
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
