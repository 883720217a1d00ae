//! The short linear model of each leaf.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::regression::Regressor;
use crate::place_tree::grow::{Data, spaced};
use crate::place_tree::selection::{Chosen, Selection};
use crate::place_tree::test::{Site, Term, tamed};
use crate::place_tree::tree::Tree;

/// A node's slopes are chosen on at most this many of its rows.
const SAMPLE: usize = 1024;
const OFFERED_SLOPES: usize = 2;
/// Ridge penalties, in rows.
const AMOUNT_PENALTY: f64 = 10.0;
const SLOPE_PENALTY: f64 = 0.3;
/// What a node adds must explain this many rows' worth of the residual, since it was searched for.
const HURDLE: f64 = 16.0;

/// What a node answers, before the curves.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Leaf {
    pub(super) value: f64,
    /// Each is measured from its column's median.
    pub(super) slopes: Vec<Term>,
}

impl Leaf {
    #[inline]
    pub(super) fn at(&self, site: &impl Site) -> f64 {
        self.slopes.iter().fold(self.value, |sum, slope| sum + rise(slope, site))
    }

    /// Adds a multiple of another.
    fn add(&mut self, other: &Self, times: f64) {
        self.value += times * other.value;
        for slope in &other.slopes {
            match self.slopes.iter_mut().find(|own| own.column == slope.column) {
                Some(own) => own.weight += times * slope.weight,
                None => self.slopes.push(Term { weight: times * slope.weight, ..*slope }),
            }
        }
    }
}

/// What one slope adds.
#[inline]
pub(super) fn rise(slope: &Term, site: &impl Site) -> f64 {
    slope.weight * (tamed(site.cell(slope.column), slope.range) - slope.range[1])
}

/// Something that a node may add to the rows that reach it: an amount, or a slope.
struct Offer {
    node: usize,
    adds: Leaf,
    /// Over all the rows.
    mean: f64,
}

/// All that the nodes of a grown tree may add.
pub(super) struct Offers(Vec<Offer>);

impl Offers {
    /// With their values on some rows. A node offers the slopes that best suit the data's numbers.
    pub(super) fn new(tree: &Tree, data: &Data<'_>, rows: &[u32]) -> (Self, Vec<Regressor>) {
        let mut visits = vec![Vec::new(); tree.nodes.len()];
        for (at, &row) in (0..).zip(rows) {
            let visit =
                |node: usize, share: f64| visits[node].push(Visit { at, row, share: share as f32 });
            tree.pass(&data.site(row), &data.frame, visit);
        }
        let of_node = |node: usize| {
            let visits = &visits[node];
            let offer = move |adds: Leaf, penalty| {
                let mut values = vec![0.0; rows.len()];
                for &Visit { at, row, share } in visits {
                    values[at as usize] = share * adds.at(&data.site(row)) as f32;
                }
                let regressor = Regressor::new(values, penalty, HURDLE);
                (Offer { node, adds, mean: regressor.mean }, regressor)
            };
            let amount = offer(Leaf { value: 1.0, slopes: Vec::new() }, AMOUNT_PENALTY);
            let slopes = slopes(data, visits).into_iter();
            [amount].into_iter().chain(slopes.map(move |slope| offer(slope, SLOPE_PENALTY)))
        };
        let (offers, regressors) = (1..visits.len()).into_par_iter().flat_map_iter(of_node).unzip();
        (Self(offers), regressors)
    }

    /// The tree without the splits below which no offer got a weight, and each node's model.
    pub(super) fn settle(self, tree: Tree, weights: &[f64], base: f64) -> (Tree, Vec<Leaf>) {
        let mut leaves = vec![Leaf::default(); tree.nodes.len()];
        let mut is_wanted = vec![false; tree.nodes.len()];
        leaves[0].value = base;
        for (Offer { node, adds, mean }, &weight) in
            self.0.iter().zip(weights).filter(|one| *one.1 != 0.0)
        {
            leaves[0].value -= weight * mean;
            leaves[*node].add(adds, weight);
            is_wanted[*node] = true;
        }
        for (node, first) in tree.splits() {
            let inherited = leaves[node].clone();
            leaves[first..first + 2].iter_mut().for_each(|child| child.add(&inherited, 1.0));
        }
        let (tree, kept) = tree.reaching(is_wanted);
        (tree, kept.into_iter().map(|node| leaves[node].clone()).collect())
    }
}

/// The share of a row that reaches a node.
#[derive(Clone, Copy)]
struct Visit {
    /// The row's position among those learned from.
    at: u32,
    row: u32,
    share: f32,
}

/// A node's best slopes. Each rises by 1 over its column's usual range, and is 0 at the node's mean.
fn slopes(data: &Data<'_>, visits: &[Visit]) -> Vec<Leaf> {
    let members =
        spaced(visits.len(), SAMPLE).map(|at| visits[at]).filter(|visit| visit.share >= 0.5);
    let members: Vec<u32> = members.map(|visit| visit.row).collect();
    let (columns, means): (Vec<_>, Vec<f32>) =
        data.summands.iter().map(|summand| summand.centred(&members)).unzip();
    let mut selection = Selection::new(columns, |_, squares| squares + SLOPE_PENALTY);
    let slope = |Chosen { column: at, .. }| {
        let (column, range) = (data.summands[at].column, data.summands[at].range);
        let slope = Term { column, weight: 1.0 / (range[2] - range[0]), range };
        Leaf { value: -f64::from(means[at]), slopes: vec![slope] }
    };
    let chosen = selection.fit(&data.centred(&members), OFFERED_SLOPES, |_| HURDLE / 4.0);
    chosen.into_iter().map(slope).collect()
}
