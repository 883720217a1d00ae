//! What a node's errors look like when nothing has changed.

use std::cmp::Reverse;
use std::ops::Range;

use core_data::internal::numeric::{argmax, ln, normal_quantile, quantile, sorted_known};
use core_data::scaling::Summary;
use core_data::{Kind, Schema};
use serde::{Deserialize, Serialize};

use super::persistence::{Persistence, group_correlations, persistences, usual_group_size};
use crate::network::{Case, Family, Node, Normal, group_rows};
use crate::rows::Rows;

/// How many of a discrete column's commonest categories get a feature.
const WATCHED_CATEGORIES: usize = 5;
/// This share of the reference, where the parents are rarest, is too poorly fitted to test in.
const RARE_SHARE: f64 = 0.02;
/// Persistence is measured on this many consecutive rows.
const RUN_ROWS: usize = 1000;
pub(super) const SCORE_REACH: f64 = 3.0;
/// Correlations within groups are measured on few groups, so they count so many times over.
const GROUP_CAUTION: f64 = 1.25;
/// A score past this is beyond all that a node allows.
const BEYOND: f64 = 6.0;
const PARENT_REACH: f64 = 2.0;
/// A change is told as one of level, the plainest kind, unless another is so many times as clear.
const LEVEL_PREFERENCE: f64 = 1.15;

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
    /// Of each feature, between rows of one group; none if the rows had no groups.
    #[serde(default)]
    group_correlations: Vec<f64>,
    /// The size of a usual training row's group.
    #[serde(default)]
    group_size: f64,
}

/// Some rows, and their features one row after another.
#[derive(Default)]
pub(super) struct Scored {
    pub rows: Vec<usize>,
    pub scores: Vec<f32>,
    /// Whether each row lies beyond all that the node allows.
    pub are_beyond: Vec<bool>,
    /// How usual each row's parents are.
    supports: Vec<f64>,
}

impl Scored {
    fn extend(&mut self, other: &Self, places: impl Iterator<Item = usize>) {
        let width = other.scores.len() / other.rows.len().max(1);
        for at in places {
            self.rows.push(other.rows[at]);
            self.scores.extend(&other.scores[at * width..][..width]);
            self.are_beyond.push(other.are_beyond[at]);
            self.supports.push(other.supports[at]);
        }
    }

    fn supported(&self, least: f64) -> Self {
        let mut kept = Self::default();
        kept.extend(self, (0..self.rows.len()).filter(|&at| self.supports[at] >= least));
        kept
    }
}

/// What a feature watches.
#[derive(Clone, Copy)]
pub(super) enum Feature {
    Level,
    Spread,
    Slope { parent: usize },
    Case { parent: usize, code: u32 },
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

    fn score(&self, node: &Node, data: &Rows, rows: &[usize]) -> Scored {
        let (mut cells, mut outcomes) = (vec![0.0; data.columns.len()], Vec::new());
        let (mut scores, mut supports) =
            (Vec::with_capacity(rows.len() * self.count(&node.family)), Vec::new());
        let mut are_beyond = vec![false; rows.len()];
        for (&row, is_beyond) in rows.iter().zip(&mut are_beyond) {
            node.family.members().for_each(|at| cells[at] = data.columns[at][row]);
            let (first, value) = (scores.len(), cells[node.family.child]);
            if let Case::Discrete(shares) = node.case(&cells) {
                let miss =
                    |&code: &u32| f64::from(value == f64::from(code)) - shares.known[code as usize];
                scores.extend(self.own.iter().map(miss));
                scores.push(-ln(shares.of(value)) - shares.entropy);
                supports.push(0.0);
            } else {
                supports.push(node.outcomes(&cells, &mut outcomes));
                let score = normal_score(&outcomes, value);
                *is_beyond = score.abs() > BEYOND;
                let score = score.clamp(-SCORE_REACH, SCORE_REACH);
                scores.extend([score, score * score]);
            }
            let error = scores[first];
            let numeric =
                node.family.numeric.iter().map(|&at| cells[at].clamp(-PARENT_REACH, PARENT_REACH));
            let discrete =
                self.parents.iter().map(|&(at, code)| f64::from(cells[at] == f64::from(code)));
            scores.extend(numeric.chain(discrete).map(|parent| error * parent));
        }
        Scored {
            rows: rows.to_vec(),
            scores: scores.into_iter().map(|score| score as f32).collect(),
            are_beyond,
            supports,
        }
    }
}

/// The standard normal value at the same quantile as `value`.
fn normal_score(outcomes: &[Normal], value: f64) -> f64 {
    if let [only] = outcomes {
        return (value - only.mean) / only.sd;
    }
    let weighty = outcomes.iter().filter(|outcome| outcome.weight > 1e-5);
    let add = |(below, all), one: &Normal| {
        (below + one.weight * one.share_below(value), all + one.weight)
    };
    let (below, all): (f64, f64) = weighty.fold((0.0, 0.0), add);
    normal_quantile((below / all.max(1e-12)).clamp(1e-12, 1.0 - 1e-12))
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
        let mut held = Scored::default();
        for (fit, rows) in held_out {
            let mut scored = features.score(&fit, data, rows);
            // A pool's gates sum to its number of members, which the other fits have fewer of.
            scored
                .supports
                .iter_mut()
                .for_each(|support| *support += ln(node.members() / fit.members()));
            held.extend(&scored, 0..rows.len());
        }
        let has_support = !node.family.numeric.is_empty() && !held.rows.is_empty();
        let least_support = if has_support {
            quantile(&sorted_known(&held.supports), RARE_SHARE)
        } else {
            f64::MIN
        };
        let width = features.count(&node.family);
        let run = &rows[rows.len().saturating_sub(RUN_ROWS)..];
        let run_scores = features.score(node, data, run).scores;
        // Held-out rows show what a new group brings, but may be too thinned to show a known one.
        let correlations = data.groups.as_ref().map(|groups| {
            let of_held = group_correlations(&held.scores, width, groups, &held.rows).into_iter();
            of_held
                .zip(group_correlations(&run_scores, width, groups, run))
                .map(|(a, b)| a.max(b))
                .collect()
        });
        Self {
            scores: held.supported(least_support).scores,
            least_support,
            persistences: persistences(&run_scores, width),
            group_correlations: correlations.unwrap_or_default(),
            group_size: data.groups.as_ref().map_or(1.0, |groups| usual_group_size(groups, rows)),
            training_rows: rows.len(),
            features,
        }
    }

    pub(super) fn width(&self) -> usize {
        self.persistences.len()
    }

    pub(super) fn rows(&self) -> usize {
        self.scores.len() / self.width()
    }

    /// Those of `rows` whose parents lie where the node can be tested.
    pub(super) fn score(&self, node: &Node, data: &Rows, rows: &[usize]) -> Scored {
        self.features.score(node, data, rows).supported(self.least_support)
    }

    /// How many of so many `rows` are worth one, in groups of this size, or else of training's (Kish, 1965).
    pub(super) fn design_effect(&self, feature: usize, group_size: Option<f64>, rows: f64) -> f64 {
        let size = group_size.unwrap_or(self.group_size).min(rows).max(1.0);
        1.0 + self
            .group_correlations
            .get(feature)
            .map_or(0.0, |correlation| GROUP_CAUTION * correlation * (size - 1.0))
    }

    /// The feature that best tells how a stretch of a batch differs.
    pub(super) fn plainest(
        &self,
        family: &Family,
        batch: &Scored,
        stretch: &Range<usize>,
    ) -> Feature {
        let width = self.width();
        let summary = |scores: &[f32], feature: usize| {
            Summary::of(&Vec::from_iter(
                scores[feature..].iter().step_by(width).map(|&x| f64::from(x)),
            ))
        };
        let within = &batch.scores[stretch.start * width..stretch.end * width];
        // Measured by the stretch's own scatter too, since a shift drags the other features along.
        let distance = |feature: usize| {
            let (old, new) = (summary(&self.scores, feature), summary(within, feature));
            let variance = old.deviation * old.deviation + new.deviation * new.deviation;
            (new.mean - old.mean).abs() / variance.max(1e-9).sqrt()
        };
        let mut distances: Vec<f64> = (0..width).map(distance).collect();
        let own = self.features.own.len().max(1);
        distances[..own].iter_mut().for_each(|distance| *distance *= LEVEL_PREFERENCE);
        // Scores that lie mostly to one side have shifted, whatever else they do.
        let (level, spread) = (summary(within, 0).mean, summary(within, 1).mean);
        if self.features.own.is_empty() && level * level > 0.5 * spread {
            return Feature::Level;
        }
        let slopes = family.numeric.iter().map(|&parent| Feature::Slope { parent });
        let cases =
            self.features.parents.iter().map(|&(parent, code)| Feature::Case { parent, code });
        let levels = std::iter::repeat_n(Feature::Level, own).chain([Feature::Spread]);
        levels.chain(slopes).chain(cases).nth(argmax(&distances)).unwrap_or(Feature::Level)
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
            && self.group_correlations.iter().all(|correlation| (0.0..=1.0).contains(correlation))
            && self.training_rows > 0
    }
}
