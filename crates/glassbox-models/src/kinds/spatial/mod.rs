//! The fitted spatial trees.

mod pictures;

use core_data::text::count;
use core_data::{Model, Table};
use glassbox_report::Page;
use spatial_dt::{Id3Model, Mode, SpatialModel};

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
        let place = self.coordinates();
        self.summary()
            .detail("coordinates", place.names())
            .detail("degrees", place.are_degrees())
            .detail("layers", self.layers().iter().map(|layer| &layer.0).collect::<Vec<_>>())
            .detail("trees", self.trees().collect::<Vec<_>>())
    }

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        pictures::map(page, self, table)?;
        let title = if self.mode() == Mode::Forest { "The first tree" } else { "The tree" };
        self.trees().take(1).for_each(|tree| pictures::tree(page, title, &tree));
        Ok(())
    }

    fn graph(&self) -> Option<String> {
        Some(self.trees().map(|tree| tree.to_dot()).collect())
    }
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
