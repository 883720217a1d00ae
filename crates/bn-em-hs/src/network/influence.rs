//! What a parent does to its child, measured on the network's own rows: each row's parent is given
//! the next row's value, and all else stays.

use core_data::internal::numeric::exp;
use serde::Serialize;

use super::{Case, Network, Node, Normal};

const ROWS: usize = 500;
/// A category's mean is taken over so many rows, and only so many categories are tried.
const ROWS_PER_CATEGORY: usize = 100;
const CATEGORIES: usize = 50;
/// A slope is named if rises outweigh falls, or the reverse, by this share of both.
const MIN_AGREEMENT: f64 = 0.5;

/// The edge from one parent.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Influence {
    /// The parent.
    pub parent: String,
    /// From 0 to 1: how far the child's distribution moves when the parent takes another row's value.
    /// It is the root mean square of the Hellinger distance.
    pub strength: f64,
    /// Between numbers: the child's average rise for each unit of the parent, unless it both rises
    /// and falls.
    pub slope: Option<f64>,
    /// From a category to a number: the child's mean with the parent set to each category, in rising order.
    pub means: Vec<(String, f64)>,
}

impl Network {
    pub(super) fn influence(&self, parent: usize, child: usize) -> Influence {
        let (node, width) = (&self.nodes[child], self.nodes.len());
        let rows = || self.drawn().chunks(width);
        let with = |row: &[f64], value: f64| {
            let mut row = row.to_vec();
            row[parent] = value;
            row
        };
        let [own, of_parent] = [child, parent].map(|node| self.coding(node));
        let mean = |bell: Normal| own.scale().apply(own.mean([bell].into_iter()));
        let (mut squares, mut products, mut sizes, mut moves) = (0.0, 0.0, 0.0, 0.0);
        for (row, next) in rows().zip(rows().skip(1)).take(ROWS) {
            let moved = with(row, next[parent]);
            let overlap = match (node.case(row), node.case(&moved)) {
                (Case::Discrete(one), Case::Discrete(other)) => {
                    one.known.iter().zip(&other.known).map(|(a, b)| (a * b).sqrt()).sum()
                }
                _ => {
                    let [one, other] = [row, &moved].map(|row| node.bell(row));
                    let [from, to] = [row, next]
                        .map(|row| of_parent.scale().apply(of_parent.decode(row[parent])));
                    let product = (mean(other) - mean(one)) * (to - from);
                    (products, sizes) = (products + product, sizes + product.abs());
                    moves += (to - from) * (to - from);
                    overlap(one, other)
                }
            };
            squares += 1.0 - overlap;
        }

        let is_category = self.nodes[parent].is_discrete();
        let has_slope = !is_category && products.abs() > MIN_AGREEMENT * sizes;
        let labels = self.field(parent).labels().iter().take(if node.is_discrete() {
            0
        } else {
            CATEGORIES
        });
        let means = labels.zip(0..).map(|(label, code)| {
            let bells =
                rows().take(ROWS_PER_CATEGORY).map(|row| node.bell(&with(row, code.into())));
            (
                label.to_string(),
                own.scale().invert(bells.map(mean).sum::<f64>() / ROWS_PER_CATEGORY as f64),
            )
        });
        let mut means: Vec<(String, f64)> = means.collect();
        means.sort_by(|a, b| a.1.total_cmp(&b.1));
        Influence {
            parent: self.name(parent),
            strength: (squares / ROWS as f64).max(0.0).sqrt(),
            slope: has_slope
                .then(|| products / moves * own.scale().spread / of_parent.scale().spread),
            means,
        }
    }

    /// The share of a number's variance that its parents explain, on the node's own scale.
    pub(super) fn explained(&self, child: usize) -> f64 {
        let (mut sum, mut squares, mut errors) = (0.0, 0.0, 0.0);
        for row in self.drawn().chunks(self.nodes.len()).take(ROWS) {
            let (value, mean) = (row[child], self.nodes[child].bell(row).mean);
            (sum, squares) = (sum + value, squares + value * value);
            errors += (value - mean) * (value - mean);
        }
        (1.0 - errors / (squares - sum * sum / ROWS as f64)).max(0.0)
    }
}

impl Node {
    /// The normal distribution with the mean and variance of a number's, given its parents in `row`.
    fn bell(&self, row: &[f64]) -> Normal {
        let mut outcomes = Vec::new();
        self.outcomes(row, &mut outcomes);
        let mean: f64 = outcomes.iter().map(|one| one.weight * one.mean).sum();
        let variance =
            |one: &Normal| one.weight * (one.sd * one.sd + (one.mean - mean) * (one.mean - mean));
        Normal { weight: 1.0, mean, sd: outcomes.iter().map(variance).sum::<f64>().sqrt() }
    }
}

/// Bhattacharyya's coefficient.
fn overlap(one: Normal, other: Normal) -> f64 {
    let (variance, apart) = (one.sd * one.sd + other.sd * other.sd, one.mean - other.mean);
    (2.0 * one.sd * other.sd / variance).sqrt() * exp(-apart * apart / (4.0 * variance))
}
