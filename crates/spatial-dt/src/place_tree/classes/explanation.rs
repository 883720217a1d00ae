//! Why a row got its answer: the rule, then the soft edges, then the neighbours.

use std::fmt::{self, Display};

use core_data::text::{count, number, score};
use core_data::{Classification, Labels, Novelties};
use serde::Serialize;

use super::SpatialModel;
use crate::Rule;
use crate::place_tree::terrain::Query;
use crate::place_tree::test::Site;
use crate::view::{OFF_THE_MAP, length, total};

/// The steps from a rule to an answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The answer.
    pub answer: Classification,
    /// The row's path by hard tests; in a forest, through the tree that is nearest to the answer.
    pub rule: Rule,
    /// The answer before the neighbours' correction: rules blended at soft edges, or the trees' mean.
    pub blended: Classification,
    /// How many trees were asked.
    pub trees: usize,
    /// The neighbours' correction, if there was one.
    pub nearby: Option<Nearby>,
    /// Whether the place is missing, or outside the area of the training rows, or there are
    /// [`novelties`](Self::novelties).
    pub extrapolated: bool,
    /// The cells that are unlike those learned from.
    pub novelties: Novelties,
    #[serde(skip)]
    is_off_the_map: bool,
}

/// The nearest training rows, and what they change. Each list has an entry for each class.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Nearby {
    /// The classes.
    pub classes: Labels,
    /// The neighbours of each class.
    pub counts: Vec<u32>,
    /// What each blended probability is multiplied by, before they are scaled to sum to 1.
    pub factors: Vec<f64>,
    /// The distance of the farthest neighbour: in metres, or in the unit of planar coordinates.
    pub radius: f64,
    /// Further neighbours that do not count, being behind a barrier.
    pub behind_barriers: usize,
    #[serde(skip)]
    unit: &'static str,
}

impl SpatialModel {
    pub(super) fn explanation(&self, query: &Query<'_>, novelties: Novelties) -> Explanation {
        let (state, frame) = (&self.state, &self.state.terrain.frame);
        let blended = self.blend_one(query);
        let (answer, blended) = (self.correct(query, blended.clone()), self.classify(blended));
        let gaps = state.trees.iter().map(|tree| {
            let leaf = tree.probabilities(tree.descend(query, frame, |_, _| {}));
            leaf.iter().zip(blended.probabilities()).map(|(own, mean)| (own - mean).abs()).sum()
        });
        let tree = &state.trees[core_data::internal::numeric::argmin(&gaps.collect::<Vec<f64>>())];
        let (leaf, conditions) = self.map().path(tree, query);
        let (rows, leaf) = (total(&tree.nodes[leaf].counts), tree.probabilities(leaf));
        let rule = Rule {
            conditions,
            rows,
            answer: self.classify(leaf.into()),
            novelties: Novelties::default(),
        };
        let is_off_the_map = !state.terrain.covers(query.point());
        Explanation {
            answer,
            rule,
            blended,
            trees: state.trees.len(),
            nearby: self.nearby(query),
            extrapolated: is_off_the_map || !novelties.is_empty(),
            novelties,
            is_off_the_map,
        }
    }

    fn nearby(&self, query: &Query<'_>) -> Option<Nearby> {
        let (tally, neighbours) = self.tally(query).zip(self.state.neighbours.as_ref())?;
        let (frame, classes) = (&self.state.terrain.frame, self.state.target.labels().clone());
        let (mut counts, mut radius) = (vec![0; classes.len()], 0f64);
        for &place in &tally.places {
            let seen = neighbours.list(place as usize).filter(|&(slot, _)| slot < classes.len());
            seen.for_each(|(class, rows)| {
                counts[class] = u32::saturating_add(counts[class], rows as u32)
            });
            radius = radius.max(frame.distance(query.point(), neighbours.points[place as usize]));
        }
        let factors = tally.factors().collect();
        Some(Nearby {
            classes,
            counts,
            factors,
            radius,
            behind_barriers: tally.hidden,
            unit: frame.unit(),
        })
    }
}

impl Display for Nearby {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let radius = length(self.radius, self.unit, number);
        write!(f, "{} within {radius}", count(total(&self.counts), "neighbour"))?;
        if self.behind_barriers > 0 {
            write!(f, ", and {} more behind a barrier", self.behind_barriers)?;
        }
        let classes = self.classes.iter().zip(&self.counts).zip(&self.factors);
        let telling = classes.filter(|&((_, &rows), &factor)| rows > 0 || factor < 0.9);
        for (at, ((class, rows), factor)) in telling.enumerate() {
            write!(f, "{} {rows} {class} (x{})", if at == 0 { ":" } else { "," }, score(*factor))?;
        }
        Ok(())
    }
}

impl Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.trees > 1 {
            writeln!(f, "the most typical of {} trees:", self.trees)?;
        }
        writeln!(f, "{}", self.rule)?;
        if self.trees == 1 && self.blended != self.rule.answer {
            writeln!(f, "blended with the rules across nearby edges: {}", self.blended)?;
        }
        if let Some(nearby) = &self.nearby {
            writeln!(f, "corrected by {nearby}")?;
        }
        if self.is_off_the_map {
            writeln!(f, "{OFF_THE_MAP}")?;
        }
        write!(f, "answer: {}{}", self.answer, self.novelties)
    }
}
