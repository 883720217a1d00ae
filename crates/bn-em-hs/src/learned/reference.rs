//! What a node's errors look like when nothing has changed.

use std::cmp::Reverse;

use core_data::internal::numeric::{ln, normal_quantile, quantile, sorted_known};
use core_data::{Kind, Schema};
use serde::{Deserialize, Serialize};

use super::change_test::{Persistence, persistences};
use crate::network::{Family, Node, Normal, group_rows};
use crate::rows::Rows;

/// How many of a discrete column's commonest categories get a feature.
const WATCHED_CATEGORIES: usize = 5;
/// This share of the reference, where the parents are rarest, is too poorly fitted to test in.
const RARE_SHARE: f64 = 0.02;
/// Persistence is measured on this many consecutive rows.
const RUN_ROWS: usize = 1000;
const SCORE_REACH: f64 = 3.0;
const PARENT_REACH: f64 = 2.0;

/// Turns a row into numbers whose means move when a node's location, spread or slopes do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Features {
    /// The node's own watched categories: none if it is a number.
    own: Vec<u32>,
    /// Each discrete parent with a watched category.
    parents: Vec<(usize, u32)>,
}

/// The features of rows that the node was not fitted on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Reference {
    features: Features,
    /// Row after row.
    pub scores: Vec<f32>,
    /// The least log-density of the parents at which a row is tested.
    least_support: f64,
    /// Of each feature, through the training rows in their order.
    pub persistences: Vec<Persistence>,
    pub training_rows: usize,
}

impl Features {
    pub(super) fn choose(schema: &Schema, data: &Rows, family: &Family, rows: &[usize]) -> Self {
        let commonest = |column: usize| {
            let mut groups = group_rows(&data.columns, &[column], rows);
            groups.sort_by_key(|(_, rows)| Reverse(rows.len()));
            // The last category's feature would follow from the others'.
            let watched = (groups.len() - 1).clamp(1, WATCHED_CATEGORIES);
            groups.into_iter().take(watched).map(|(codes, _)| codes[0])
        };
        let is_discrete = schema.fields()[family.child].kind() == Kind::Category;
        let parents = family
            .discrete
            .iter()
            .flat_map(|&parent| commonest(parent).map(move |code| (parent, code)));
        Self {
            own: if is_discrete { commonest(family.child).collect() } else { vec![] },
            parents: parents.collect(),
        }
    }

    fn count(&self, family: &Family) -> usize {
        self.own.len().max(1) + 1 + family.numeric.len() + self.parents.len()
    }

    /// The features of `rows`, and how usual each row's parents are.
    fn score(&self, node: &Node, data: &Rows, rows: &[usize]) -> (Vec<f32>, Vec<f64>) {
        let (mut cells, mut outcomes) = (vec![0.0; data.columns.len()], Vec::new());
        let (mut scores, mut supports) = (Vec::new(), Vec::new());
        for &row in rows {
            data.copy_row(row, &mut cells);
            supports.push(node.outcomes(&cells, &mut outcomes));
            let (first, value) = (scores.len(), cells[node.family.child]);
            if node.is_discrete() {
                let miss = |&code: &u32| {
                    f64::from(value == f64::from(code)) - outcomes[code as usize].weight
                };
                let entropy: f64 = outcomes.iter().map(|one| -one.weight * ln(one.weight)).sum();
                scores
                    .extend(self.own.iter().map(miss).chain([-node.log_density(&cells) - entropy]));
            } else {
                let score = normal_score(&outcomes, value);
                scores.extend([score, score * score]);
            }
            let error = scores[first];
            let numeric =
                node.family.numeric.iter().map(|&at| cells[at].clamp(-PARENT_REACH, PARENT_REACH));
            let discrete =
                self.parents.iter().map(|&(at, code)| f64::from(cells[at] == f64::from(code)));
            scores.extend(numeric.chain(discrete).map(|parent| error * parent));
        }
        (scores.into_iter().map(|score| score as f32).collect(), supports)
    }
}

/// The standard normal value at the same quantile as `value`.
fn normal_score(outcomes: &[Normal], value: f64) -> f64 {
    let weighty = outcomes.iter().filter(|outcome| outcome.weight > 1e-7);
    let share: f64 = weighty.map(|outcome| outcome.weight * outcome.share_below(value)).sum();
    normal_quantile(share.clamp(1e-4, 1.0 - 1e-4)).clamp(-SCORE_REACH, SCORE_REACH)
}

fn supported(scores: &[f32], supports: &[f64], least: f64, width: usize) -> Vec<f32> {
    let kept = scores.chunks(width).zip(supports).filter(|(_, support)| **support >= least);
    kept.flat_map(|(scores, _)| scores).copied().collect()
}

impl Reference {
    /// `held_out` has other fits of `node`, each with those of `rows` that it did not see.
    pub(super) fn new<'a>(
        features: Features,
        data: &Rows,
        node: &Node,
        rows: &[usize],
        held_out: impl Iterator<Item = (Node, &'a [usize])>,
    ) -> Self {
        let (mut scores, mut supports) = (Vec::new(), Vec::new());
        for (fit, held) in held_out {
            let (more_scores, more_supports) = features.score(&fit, data, held);
            scores.extend(more_scores);
            supports.extend(more_supports);
        }
        let has_support = !node.family.numeric.is_empty() && !supports.is_empty();
        let least_support =
            if has_support { quantile(&sorted_known(&supports), RARE_SHARE) } else { f64::MIN };
        let width = features.count(&node.family);
        let run = &rows[rows.len().saturating_sub(RUN_ROWS)..];
        Self {
            scores: supported(&scores, &supports, least_support, width),
            least_support,
            persistences: persistences(&features.score(node, data, run).0, width),
            training_rows: rows.len(),
            features,
        }
    }

    pub(super) fn width(&self) -> usize {
        self.persistences.len()
    }

    /// The features of those of `rows` whose parents lie where the node can be tested.
    pub(super) fn score(&self, node: &Node, data: &Rows, rows: &[usize]) -> Vec<f32> {
        let (scores, supports) = self.features.score(node, data, rows);
        supported(&scores, &supports, self.least_support, self.width())
    }

    pub(super) fn suits(&self, node: &Node) -> bool {
        let Features { own, parents } = &self.features;
        own.is_empty() != node.is_discrete()
            && own.iter().all(|&code| (code as usize) < node.choices())
            && parents.iter().all(|(parent, _)| node.family.discrete.contains(parent))
            && self.width() == self.features.count(&node.family)
            && self.width() <= 256
            && self.scores.len().is_multiple_of(self.width())
            && self.scores.iter().all(|score| score.abs() < 1e6)
            && self.persistences.iter().all(|rows| (1.0..1e9).contains(rows))
            && self.training_rows > 0
    }
}
