//! A node's best test, of any kind.

use core_data::internal::numeric::random::{seeded, sub_seed};

use super::attributes::AttributeSearch;
use super::places::PlaceSearch;
use super::sampling::Candidates;
use super::scores::ScoreSearch;
use super::sweep::{Best, Group};
use crate::place_tree::test::Test;

/// In larger nodes, the three searches run side by side.
const PARALLEL_ROWS: usize = 4096;

/// The share of each kind of candidate that a node of a forest tries.
const ATTRIBUTE_SHARE: f64 = 0.35;
const PLACE_SHARE: f64 = 0.35;
const SCORE_SHARE: f64 = 0.5;

/// The three searches of one tree, with their buffers.
#[derive(Default)]
pub(super) struct Search {
    attributes: AttributeSearch,
    places: PlaceSearch,
    scores: ScoreSearch,
}

/// The candidates of each search. They draw apart, so that threads cannot change the tree.
pub(super) struct Subsets {
    attributes: Candidates,
    places: Candidates,
    scores: Candidates,
}

impl Subsets {
    const ALL: Self =
        Self { attributes: Candidates::All, places: Candidates::All, scores: Candidates::All };

    pub(super) fn new(seed: u64) -> Self {
        let subset =
            |part, share| Candidates::Subset { share, random: seeded(sub_seed(seed, part)) };
        Self {
            attributes: subset(0, ATTRIBUTE_SHARE),
            places: subset(1, PLACE_SHARE),
            scores: subset(2, SCORE_SHARE),
        }
    }
}

impl Search {
    /// The best test in the `subsets` or, if they hold none, the best of all.
    pub(super) fn best(&mut self, group: &Group<'_>, subsets: Option<&mut Subsets>) -> Best<Test> {
        let in_subsets = subsets.map(|subsets| self.best_among(group, subsets));
        let mut all = Subsets::ALL;
        in_subsets
            .filter(|best| best.choice.is_some())
            .unwrap_or_else(|| self.best_among(group, &mut all))
    }

    fn best_among(&mut self, group: &Group<'_>, subsets: &mut Subsets) -> Best<Test> {
        let mut attribute = || self.attributes.run(group, &mut subsets.attributes);
        let mut place = || self.places.run(group, &mut subsets.places);
        let mut score = || self.scores.run(group, &mut subsets.scores);
        if group.rows.len() < PARALLEL_ROWS {
            return attribute().or(place()).or(score());
        }
        let (attribute, (place, score)) = rayon::join(attribute, || rayon::join(place, score));
        attribute.or(place).or(score)
    }
}
