//! The fitted spatial trees.

mod maps;
mod pictures;

use core_data::text::{count, percent};
use core_data::{Field, Model, Table};
use glassbox_report::Page;
use spatial_dt::{Id3Model, Map, Mode, NumberSpatialModel, SpatialModel};

use crate::error::Result;
use crate::kinds::Described;
use crate::summary::Summary;

const CHUNK_CELLS: usize = 1 << 20;

impl Described for SpatialModel {
    /// In a large batch, near rows share the parts of the model that they bring into cache.
    fn chunk_rows(&self) -> usize {
        let (fields, target) = (self.schema().fields(), self.target());
        let width = fields.len() + target.map_or(0, |target| target.labels().len());
        CHUNK_CELLS / width
    }

    fn summary(&self) -> Summary {
        let (trees, rules) = (count(self.trees().len(), "tree"), count(self.leaf_count(), "rule"));
        let holds_rows = self.mode() == Mode::Corrected;
        let warning = if holds_rows {
            " The model file holds the training rows' locations and classes."
        } else {
            ""
        };
        Summary::default()
            .text(format_args!("It has {rules} in {trees}.{warning}"))
            .detail("mode", self.mode())
            .detail("leaves", self.leaf_count())
            .detail("holds_training_rows", holds_rows)
    }

    fn structure(&self) -> Summary {
        self.summary().and(of_map(self.map())).detail("trees", self.trees().collect::<Vec<_>>())
    }

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        maps::classes(page, self, table)?;
        let title = if self.mode() == Mode::Forest { "The first tree" } else { "The tree" };
        self.trees().take(1).for_each(|tree| pictures::tree(page, title, &tree));
        Ok(())
    }

    fn graph(&self) -> Option<String> {
        Some(self.trees().map(|tree| tree.to_dot()).collect())
    }
}

impl Described for NumberSpatialModel {
    fn chunk_rows(&self) -> usize {
        CHUNK_CELLS / self.schema().fields().len()
    }

    fn summary(&self) -> Summary {
        let (rules, coverage) = (count(self.leaf_count(), "rule"), percent(self.coverage()));
        let holds_rows = self.mode() == Mode::Corrected;
        let warning = if holds_rows {
            " The model file holds the training rows' locations and residuals."
        } else {
            ""
        };
        Summary::default()
            .text(format_args!("It has {rules}, and intervals for {coverage} of rows.{warning}"))
            .detail("mode", self.mode())
            .detail("leaves", self.leaf_count())
            .detail("coverage", self.coverage())
            .detail("holds_training_rows", holds_rows)
    }

    fn structure(&self) -> Summary {
        (self.summary().and(of_map(self.map())))
            .detail("trees", [self.tree()])
            .detail("effects", self.effects())
            .detail("variogram", self.variogram())
    }

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        maps::numbers(page, self, table)?;
        pictures::variogram(page, self);
        if self.leaf_count() > 1 {
            pictures::tree(page, "The tree", &self.tree());
        }
        pictures::effects(page, self.target().map_or("", Field::name), self.effects());
        Ok(())
    }

    fn graph(&self) -> Option<String> {
        Some(self.tree().to_dot())
    }
}

fn of_map(map: Map<'_>) -> Summary {
    let place = map.coordinates();
    Summary::default()
        .detail("coordinates", place.names())
        .detail("degrees", place.are_degrees())
        .detail("layers", map.layers().iter().map(|layer| &layer.0).collect::<Vec<_>>())
}

impl Described for Id3Model {
    fn summary(&self) -> Summary {
        let rules = count(self.leaf_count(), "rule");
        Summary::default()
            .text(format_args!("It has {rules}, and reads no location when it answers."))
            .detail("leaves", self.leaf_count())
    }

    fn structure(&self) -> Summary {
        self.summary().detail("trees", [self.tree()])
    }

    fn illustrate(&self, page: &mut Page, _: Option<&Table>) -> Result<()> {
        pictures::tree(page, "The tree", &self.tree());
        Ok(())
    }

    fn graph(&self) -> Option<String> {
        Some(self.tree().to_dot())
    }
}
