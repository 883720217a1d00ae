//! The fitted spatial trees.

use anyhow::Result;
use core_data::text::count;
use core_data::{Classification, Field, Model, Reader, Table};
use glassbox_report::Page;
use spatial_dt::{Coordinates, Id3Model, Mode, SpatialModel};

use super::pictures;
use crate::answers::Answers;
use crate::methods::Fitted;
use crate::summary::Summary;

const CHUNK_CELLS: usize = 1 << 20;

fn classes(model: &impl Model<Answer = Classification>, table: &Table) -> Result<Answers> {
    let labels = model.target().map(Field::labels).cloned().unwrap_or_default();
    Ok(Answers::of_classes(&labels, &model.predict(table)?))
}

/// Each row's coordinates.
pub(super) fn positions(model: &SpatialModel, table: &Table) -> Result<Vec<[f64; 2]>> {
    let fields = model.schema().fields();
    let (xs, ys) = (table.column_as(&fields[0])?, table.column_as(&fields[1])?);
    Ok((0..table.row_count()).map(|row| [xs.encoded(row), ys.encoded(row)]).collect())
}

impl Fitted for SpatialModel {
    fn answers(&self, table: &Table) -> Result<Answers> {
        let outside = positions(self, table)?.into_iter().map(|position| !self.covers(position));
        Ok(Answers { extrapolated: Some(outside.collect()), ..classes(self, table)? })
    }

    /// In a large batch, near rows share the parts of the model that they bring into cache.
    fn reader(&self, reader: Reader) -> Reader {
        let (fields, target) = (self.schema().fields(), self.target());
        let width = fields.len() + target.map_or(0, |target| target.labels().len());
        reader.fields(fields).chunk_rows(CHUNK_CELLS / width)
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

    fn dot(&self) -> Result<String> {
        Ok(self.trees().map(|tree| tree.to_dot()).collect())
    }

    fn place(&self) -> Option<Coordinates> {
        Some(self.coordinates())
    }
}

impl Fitted for Id3Model {
    fn answers(&self, table: &Table) -> Result<Answers> {
        classes(self, table)
    }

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

    fn dot(&self) -> Result<String> {
        Ok(self.tree().to_dot())
    }
}
