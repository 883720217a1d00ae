//! The structure behind each kind of retrieval.

use super::State;
use crate::boxes::{BoxTree, Trail};
use crate::paper::Clusters;
use crate::reuse::Ballot;
use crate::scan::{Filter, Group, Hit, Many, Probe};
use crate::space::{Encoded, Ruler, Space};
use crate::{Placement, Retrieval};

#[derive(Clone, Debug)]
pub(super) enum Index {
    Boxes(BoxTree),
    All(Group),
    Clusters(Clusters),
}

/// The memory that one query needs, kept for the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub(crate) point: Vec<f32>,
    /// The neighbours, nearest first.
    pub(crate) found: Vec<Hit>,
    pub(crate) ballots: Vec<Ballot>,
    /// The curves' estimates for the query.
    pub(crate) estimates: Vec<f64>,
    /// Other cases that are as near as the last neighbour.
    pub(super) equals: Vec<Hit>,
    pub(super) trail: Trail,
    centroids: Vec<Hit>,
}

impl Scratch {
    /// Starts a query for the cells `cell(column)`.
    #[inline]
    pub(crate) fn aim(&mut self, space: &Space, cell: impl Fn(usize) -> f64) {
        self.point.clear();
        self.found.clear();
        self.estimates.clear();
        space.encode(cell, &mut self.point);
    }
}

/// How a search went.
pub(crate) struct Search {
    pub(crate) cost: usize,
    pub(crate) placement: Option<Placement>,
    /// Whether another case may be as near as the last neighbour.
    pub(super) is_tied: bool,
}

impl Index {
    pub(super) fn new(state: &State, space: &Space, ruler: &Ruler) -> Self {
        let cases = &state.cases;
        let cloud = || space.cloud(cases, cases.slots());
        match state.settings.retrieval {
            Retrieval::Exact => {
                let mut slots = Vec::with_capacity(cases.count());
                slots.extend(cases.slots().map(|slot| slot as u32));
                Self::Boxes(BoxTree::new(&Encoded { space, cases }, slots, ruler))
            }
            Retrieval::Scan => Self::All(Group::of(ruler.weights.len(), cloud().iter())),
            retrieval => {
                Self::Clusters(Clusters::new(&cloud(), ruler, &state.centroids, retrieval))
            }
        }
    }

    /// Finds so many of the slots that pass a filter, for the query that `scratch` is aimed at.
    #[inline]
    pub(super) fn search(
        &self,
        ruler: &Ruler,
        (count, filter): (usize, Filter<'_>),
        scratch: &mut Scratch,
    ) -> Search {
        let Scratch { point, found, equals, trail, centroids, .. } = scratch;
        let (probe, wanted) = (Probe { ruler, point }, (count, filter));
        equals.clear();
        let (cost, placement) = match self {
            Self::Boxes(tree) => (tree.search(probe, wanted, trail, (found, equals)), None),
            Self::All(group) => (
                Many::collect(wanted, (found, equals), |nearest| group.search(probe, nearest)),
                None,
            ),
            Self::Clusters(clusters) => {
                let search = |nearest: &mut Many<'_>| clusters.search(probe, nearest, centroids);
                let (cost, placement) = Many::collect(wanted, (found, equals), search);
                (cost, Some(placement))
            }
        };
        Search { cost, placement, is_tied: !equals.is_empty() }
    }

    /// Notes that a case's solution has changed.
    pub(super) fn touch(&mut self, slot: u32, probe: Probe<'_>) {
        if let Self::Boxes(tree) = self {
            tree.touch(slot, probe);
        }
    }

    pub(super) fn insert(&mut self, slot: u32, probe: Probe<'_>) {
        match self {
            Self::Boxes(tree) => tree.insert(slot, probe),
            Self::All(group) => group.push(slot, probe.point),
            Self::Clusters(clusters) => clusters.home_mut(probe).push(slot, probe.point),
        }
    }

    pub(super) fn remove(&mut self, slot: u32, probe: Probe<'_>) {
        match self {
            Self::Boxes(tree) => tree.remove(slot, probe),
            Self::All(group) => group.remove(slot),
            Self::Clusters(clusters) => clusters.home_mut(probe).remove(slot),
        }
    }
}
