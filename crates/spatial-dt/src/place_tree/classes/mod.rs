//! Classes on a map: the tree's probabilities, corrected by the nearest training rows.

mod correction;
mod explanation;
mod model;
mod neighbours;

use std::sync::atomic::{AtomicUsize, Ordering};

use core_data::internal::numeric::random;
use core_data::{Error, Progress, Table, Target};
use rayon::prelude::*;

pub use self::explanation::{Explanation, Nearby};
pub use self::model::SpatialModel;
use self::model::State;
use self::neighbours::Neighbours;
use super::ground::Ground;
use super::grow::{self, Data, Plan};
use super::tree::Tree;
use super::{Mode, Spatial, map};

const FOREST_TREES: usize = 100;

pub(super) fn learn(
    learner: &Spatial,
    table: &Table,
    progress: Progress<'_>,
) -> Result<SpatialModel, Error> {
    let ground = Ground::new(learner, table, Target::classes(&learner.target))?;
    let (data, training, mode) = (ground.data(), &ground.located.training, learner.mode);
    let mut trees = grow(learner, &data, ground.located.rows_by_class(), progress)?;
    let neighbours = if mode == Mode::Corrected {
        let fields = ground.terrain.fields(&ground.schema);
        trees[0].restore(&fields, data.class_count, &data.frame, mode.prior())?;
        Some(Neighbours::new(&data, &trees[0]))
    } else {
        None
    };
    let needed = map::needed(&ground.schema, trees.iter().flat_map(Tree::columns));
    let state = State {
        target: training.target.field().clone(),
        notes: training.notes.clone(),
        gappy: ground.gappy(1),
        domain: Some(ground.domain(&needed)),
        provenance: Some(learner.provenance(&training.inputs)),
        mode,
        trees,
        neighbours,
        schema: ground.schema,
        terrain: ground.terrain,
    };
    progress(1.0)?;
    SpatialModel::new(state, ground.indexes)
}

fn grow(
    learner: &Spatial,
    data: &Data<'_>,
    rows: Vec<u32>,
    progress: Progress<'_>,
) -> Result<Vec<Tree>, Error> {
    if learner.mode != Mode::Forest {
        let plan = Plan::single(learner.leaves, learner.mode == Mode::Corrected);
        return Ok(vec![grow::tree(data, rows, &plan, progress)?]);
    }
    let done = AtomicUsize::new(0);
    let member = |number: usize| {
        let seed = random::sub_seed(learner.seed, number as u64);
        let tree =
            grow::tree(data, grow::bootstrap(&rows, seed), &Plan::member(seed), &|_| Ok(()))?;
        progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / FOREST_TREES as f64)?;
        Ok(tree)
    };
    (0..FOREST_TREES).into_par_iter().map(member).collect()
}
