//! The structure behind each kind of retrieval.

use super::State;
use crate::boxes::{BoxTree, Trail};
use crate::paper::Clusters;
use crate::reuse::Ballot;
use crate::scan::{Group, Hit, Many, Probe};
use crate::space::{Cloud, Ruler, Space};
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
    trail: Trail,
    centroids: Vec<Hit>,
}

impl Scratch {
    /// Starts a query for the cells `cell(column)`.
    #[inline]
    pub(crate) fn aim(&mut self, space: &Space, cell: impl Fn(usize) -> f64) {
        self.point.clear();
        self.found.clear();
        space.encode(cell, &mut self.point);
    }
}

/// How a search went.
pub(crate) struct Search {
    pub(crate) cost: usize,
    pub(crate) placement: Option<Placement>,
}

impl Index {
    pub(super) fn new(state: &State, cloud: &Cloud, ruler: &Ruler) -> Self {
        match state.settings.retrieval {
            Retrieval::Exact => Self::Boxes(BoxTree::new(cloud, ruler)),
            Retrieval::Scan => Self::All(Group::of(cloud.width, cloud.iter())),
            retrieval => Self::Clusters(Clusters::new(cloud, ruler, &state.centroids, retrieval)),
        }
    }

    /// Finds so many of the slots that pass a filter, for the query that `scratch` is aimed at.
    #[inline]
    pub(super) fn search(
        &self,
        ruler: &Ruler,
        (count, filter): (usize, Option<&dyn Fn(usize) -> bool>),
        scratch: &mut Scratch,
    ) -> Search {
        let Scratch { point, found, trail, centroids, .. } = scratch;
        let probe = Probe { ruler, point };
        let (cost, placement) = match self {
            Self::Boxes(tree) => (tree.search(probe, (count, filter), trail, found), None),
            Self::All(group) => {
                (Many::collect(count, filter, found, |nearest| group.search(probe, nearest)), None)
            }
            Self::Clusters(clusters) => {
                let search = |nearest: &mut Many<'_>| clusters.search(probe, nearest, centroids);
                let (cost, placement) = Many::collect(count, filter, found, search);
                (cost, Some(placement))
            }
        };
        Search { cost, placement }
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
            Self::Boxes(tree) => tree.remove(slot),
            Self::All(group) => group.remove(slot),
            Self::Clusters(clusters) => clusters.home_mut(probe).remove(slot),
        }
    }
}
