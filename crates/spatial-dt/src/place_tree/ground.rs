//! What a fit starts from, for classes or for a number.

use std::collections::BTreeSet;

use core_data::{Domain, Error, Schema, Table, Target, limits};
use rayon::prelude::*;

use super::Spatial;
use super::grow::Data;
use super::terrain::{Indexes, Terrain};
use crate::located::Located;
use crate::map::Bounds;

pub(super) struct Ground {
    pub(super) located: Located,
    pub(super) schema: Schema,
    pub(super) terrain: Terrain,
    pub(super) indexes: Indexes,
    /// By layer, then by row.
    distances: Vec<Vec<f64>>,
    axis_tests: bool,
}

impl Ground {
    pub(super) fn new<A>(
        learner: &Spatial<A>,
        table: &Table,
        target: Target<'_>,
    ) -> Result<Self, Error> {
        learner.check()?;
        let located = Located::new(table, target, &learner.coordinates)?;
        let terrain = Terrain {
            frame: located.frame,
            area: Bounds::around(located.points.iter().copied()),
            layers: learner.layers.clone(),
            barriers: learner.barriers.clone(),
        };
        let (indexes, schema) = (terrain.index()?, located.training.inputs.schema());
        terrain.check_layers_are_near(&indexes)?;
        let levels = schema.fields().iter().map(|field| field.labels().len()).max().unwrap_or(0);
        let cells = levels * located.class_count();
        Error::check_limit("categories times classes", cells, limits::CELLS)?;
        let distances = (indexes.layers.iter())
            .map(|layer| {
                located.points.par_iter().map(|&at| layer.distance(at, &located.frame)).collect()
            })
            .collect();
        Ok(Self { located, schema, terrain, indexes, distances, axis_tests: learner.axis_tests })
    }

    pub(super) fn data(&self) -> Data<'_> {
        Data::new(&self.located, &self.distances, self.axis_tests)
    }

    /// The columns that have at least so many gaps.
    pub(super) fn gappy(&self, least: usize) -> Vec<usize> {
        let columns = self.located.training.inputs.columns();
        (0..columns.len()).filter(|&at| columns[at].missing_count() >= least).collect()
    }

    /// What these columns held. The terrain judges the coordinates.
    pub(super) fn domain(&self, needed: &BTreeSet<usize>) -> Domain {
        Domain::of(&self.located.training.inputs).only(|column| needed.contains(&column))
    }
}
