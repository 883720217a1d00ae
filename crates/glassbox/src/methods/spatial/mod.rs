//! `spatial`: decision trees for located data.

mod models;
mod pictures;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use core_data::{Learner, Progress, Table, splits};
use spatial_dt::{
    Coordinates, Criterion, Id3, Id3Model, Mode, Shapes, Spatial, SpatialModel, blocked_folds,
};

use super::choice::{Entry, Kind};
use super::{Fitted, Method};
use crate::summary::{Summary, columns};
use crate::verbs::{fit, validate};
use crate::{Settings, Usage, files, terminal};

pub(super) const ENTRY: Entry = Entry::new::<Options>(
    "spatial",
    &[
        "plots.csv --target cover --lon lon --lat lat",
        "slopes.csv --target slide --x east --y north --layer roads.geojson --variant rules",
        "homes.geojson --target zone --lon lon --lat lat --barriers rivers.geojson",
    ],
    &[Kind::of::<SpatialModel>(), Kind::of::<Id3Model>()],
);

/// What class is this place, and why?
#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("place").args(["x", "lon"]).required(true))]
struct Options {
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
    fn coordinates(&self) -> Coordinates {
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
            learner = learner.layer(name, Shapes::read(file)?);
        }
        self.barriers
            .iter()
            .try_fold(learner, |learner, file| Ok(learner.barriers(Shapes::read(file)?)))
    }
}

impl Method for Options {
    fn named_columns(&self) -> Vec<&str> {
        let coordinates = [&self.x, &self.y, &self.lon, &self.lat].into_iter().flatten();
        coordinates.chain([&self.target]).map(String::as_str).collect()
    }

    fn place(&self) -> Option<Coordinates> {
        Some(self.coordinates())
    }

    fn fit(&self, table: &Table, seed: u64, progress: Progress<'_>) -> Result<Box<dyn Fitted>> {
        let own = |mode| Ok(Box::new(self.own(mode)?.seed(seed).learn(table, progress)?) as _);
        let paper = |criterion| Ok(Box::new(self.paper(criterion)?.learn(table, progress)?) as _);
        match self.variant {
            None => own(Mode::Corrected),
            Some(Variant::Rules) => own(Mode::Rules),
            Some(Variant::Forest) => own(Mode::Forest),
            Some(Variant::Id3) => paper(Criterion::Shannon),
            Some(Variant::Euclidean) => paper(Criterion::Euclidean),
            Some(Variant::Distribution) => paper(Criterion::Distribution),
        }
    }

    fn run_fit(&self, arguments: &fit::Arguments, settings: Settings) -> Result<()> {
        for file in
            self.layers().map(|layer| layer.1).chain(self.barriers.iter().map(PathBuf::as_path))
        {
            files::refuse_overwriting(&arguments.output, Some(file))?;
        }
        fit::whole_table(self, arguments, settings)
    }

    /// The plain keys hold the figures of the random folds, as for any method.
    fn validate(&self, arguments: &validate::Arguments, settings: Settings) -> Result<Summary> {
        let (table, count) = (arguments.data.table(self)?, usize::from(arguments.folds));
        let target = table.column(&self.target)?;
        let labelled: Vec<usize> =
            (0..table.row_count()).filter(|&row| !target.encoded(row).is_nan()).collect();
        let skipped = table.row_count() - labelled.len();
        terminal::notes((skipped > 0).then_some(core_data::Note::RowsWithoutTarget(skipped)));
        // Every fold must know every class, or their probabilities could not be pooled.
        let table = table.with(target.to_categories())?.take_rows(&labelled)?;
        let blocks = blocked_folds(&table, &self.coordinates(), count)?;
        let dealt = splits::random_folds(table.row_count(), count, settings.seed)?;
        let (random, notes) = validate::on_folds(self, &table, &dealt, settings)?;
        let (blocked, _) = validate::on_folds(self, &table, &blocks, settings)?;
        terminal::notes(notes);
        let pairs = random.figures().iter().zip(blocked.figures());
        let lines = pairs
            .map(|([label, random], [_, blocked])| [label, random, blocked].map(String::clone));
        Ok(Summary::default()
            .text(format_args!(
                "{count} folds of each kind. Random folds show the quality among the training rows;\n\
                 blocked folds hold out parts of the map, and show it in new places."
            ))
            .text(columns([["", "random", "blocked"].map(String::from)].into_iter().chain(lines)))
            .details(random.json())
            .detail("random", random.json())
            .detail("blocked", blocked.json()))
    }
}
