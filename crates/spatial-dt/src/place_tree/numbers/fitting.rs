//! Learning a predictor from some of the training rows.

use core_data::internal::Support;
use core_data::scaling::Scale;
use core_data::{Error, Field, Progress};
use rayon::prelude::*;

use super::curves::{self, Pieces};
use super::leaves::Offers;
use super::predictor::Predictor;
use super::regression::{self, Solution};
use crate::kriging::{Covariance, Kriging, Reading, Search, Survey, Whitener, shuffling_key};
use crate::map::{SegmentIndex, rounded};
use crate::place_tree::ground::Ground;
use crate::place_tree::grow::{self, Data, Plan, spaced};
use crate::place_tree::test::Site;
use crate::place_tree::{Mode, Spatial};

/// The curves and the tree learn from at most this many rows, and this many cells of regressors. The
/// kriging has all the rows.
const MAX_ROWS: usize = 1 << 16;
const MAX_CELLS: usize = 1 << 25;
/// The tree sees this share of what the neighbours foretell: enough to find a district's edge.
const KEPT_OF_FIELD: f32 = 0.25;
/// A split is counted as this many fitted numbers, since it was searched for.
const SPLIT_SIZE: usize = 2;

pub(super) struct Fitter<'a> {
    learner: &'a Spatial<f64>,
    pub(super) ground: &'a Ground,
    pub(super) data: Data<'a>,
    fields: Vec<Field>,
    scale: Scale,
    bounds: Support,
}

impl<'a> Fitter<'a> {
    pub(super) fn new(
        learner: &'a Spatial<f64>,
        ground: &'a Ground,
        scale: Scale,
        bounds: Support,
    ) -> Self {
        let fields = ground.terrain.fields(&ground.schema);
        Self { learner, ground, data: ground.data(), fields, scale, bounds }
    }

    pub(super) fn barriers(&self) -> Option<&'a SegmentIndex> {
        self.ground.indexes.barriers.as_ref()
    }

    /// A row's target, standardised.
    pub(super) fn target(&self, row: usize) -> f64 {
        self.scale.apply(self.ground.located.training.target_numbers()[row])
    }

    /// Grows a tree, weighs its parts together with those of the curves, and kriges the rest. The
    /// tree is grown on the target itself: what curves leave of an interaction is hard to split.
    pub(super) fn fit(
        &mut self,
        all: &[usize],
        progress: Progress<'_>,
    ) -> Result<Predictor, Error> {
        let (rows, is_kriged) = (self.sample(all), self.learner.mode == Mode::Corrected);
        let targets: Vec<f32> = rows.iter().map(|&row| self.target(row as usize) as f32).collect();
        let (pieces, mut regressors) = Pieces::new(&self.data, &self.fields, &rows, self.centre());
        // With kriging, the curves and the tree are to learn what the neighbours cannot tell.
        let (covariance, whitener) = is_kriged
            .then(|| {
                self.whitener(&rows, &regression::solve(&regressors, &targets, None).residuals)
            })
            .unzip();
        let mut numbers = targets.clone();
        whitener.iter().for_each(|whitener| whitener.discount(&mut numbers, KEPT_OF_FIELD));
        progress(0.3)?;

        self.data.numbers.resize(self.data.points.len(), 0.0);
        rows.iter()
            .zip(numbers)
            .for_each(|(&row, number)| self.data.numbers[row as usize] = number);
        let (data, mut rising) = (&self.data, rows.clone());
        rising.sort_by(|&a, &b| data.numbers[a as usize].total_cmp(&data.numbers[b as usize]));
        let plan = Plan::linear(self.learner.leaves, rows.len(), is_kriged);
        let tree = grow::tree(data, rising, &plan, &|share| progress(0.3 + 0.3 * share))?;
        let (offers, of_tree) = Offers::new(&tree, data, &rows);
        let of_curves = regressors.len();
        regressors.extend(of_tree);
        let Solution { weights, base, .. } =
            regression::solve(&regressors, &targets, whitener.as_ref());
        drop(regressors);
        let (tree, leaves) = offers.settle(tree, &weights[of_curves..], base);
        let weighed = weights.iter().filter(|&&weight| weight != 0.0).count();
        let mut predictor = Predictor {
            scale: self.scale,
            bounds: self.bounds,
            curves: pieces.curves(&weights),
            size: weighed + SPLIT_SIZE * (tree.leaf_count() - 1) + 1,
            tree,
            leaves,
            kriging: None,
        };
        progress(0.7)?;

        predictor.kriging = covariance.map(|guess| {
            let reading = |&row: &usize| {
                let trend = predictor.trend(&data.site(row as u32), &data.frame);
                self.reading(row, self.target(row) - trend)
            };
            Kriging::fit(
                all.par_iter().with_min_len(2048).map(reading).collect(),
                guess,
                self.barriers(),
            )
        });
        progress(1.0)?;
        Ok(predictor)
    }

    /// A rough covariance of some rows' residuals, and what takes it out of them.
    fn whitener(&self, rows: &[u32], residuals: &[f32]) -> (Covariance, Whitener) {
        let reading = |(&row, &residual): (&u32, &f32)| self.reading(row as usize, residual.into());
        let survey = Survey::new(rows.iter().zip(residuals).map(reading).collect());
        let rough =
            Search::ROUGH.run(&survey, Covariance::guess(&survey.readings), self.barriers());
        (rough, Whitener::new(&survey, &rough, self.barriers()))
    }

    fn reading(&self, row: usize, residual: f64) -> Reading {
        Reading { point: self.data.points[row], residual, rows: 1 }
    }

    /// The rows that the curves and the tree learn from, shuffled.
    pub(super) fn sample(&self, rows: &[usize]) -> Vec<u32> {
        let keyed = |&row: &usize| {
            let site = self.data.site(row as u32);
            let cells = (0..self.fields.len()).map(|column| site.cell(column));
            let cells =
                cells.enumerate().filter(|&(column, _)| self.fields[column].labels().is_empty());
            let target = self.ground.located.training.target_numbers()[row];
            shuffling_key(cells.map(|(_, cell)| cell).chain([target])) & !u64::from(u32::MAX)
                | row as u64
        };
        let mut keys: Vec<u64> = rows.iter().map(keyed).collect();
        keys.sort_unstable();
        let most = (MAX_CELLS / (curves::most_pieces(&self.fields) + 4 * self.learner.leaves))
            .clamp(1024, MAX_ROWS);
        spaced(keys.len(), most).map(|at| keys[at] as u32).collect()
    }

    /// The middle of the training area, in the user's coordinates, and short.
    fn centre(&self) -> [f64; 2] {
        let (area, frame) = (&self.ground.terrain.area, &self.data.frame);
        let middle = frame.unproject([0, 1].map(|axis| area.low[axis].midpoint(area.high[axis])));
        middle.map(|value| rounded(value, frame.given_length(area.unit() / 20.0)))
    }
}
