//! Retrieval from k-means clusters: C-CBR and DMC-CBR (Park 2014), and the adaptive rule that the
//! paper leaves as future work.
//!
//! The paper does not define a cluster's radius; here it is the distance to the farthest member.
//! Centroids and radii stay as fitted when cases are retained or forgotten.

mod kmeans;

pub(crate) use kmeans::{Centroid, kmeans};

use crate::scan::{Group, Hit, Many, Probe};
use crate::space::{Cloud, Ruler};
use crate::{Placement, Retrieval};

#[derive(Clone, Debug)]
pub(crate) struct Clusters {
    retrieval: Retrieval,
    centroids: Group,
    clusters: Vec<Cluster>,
}

#[derive(Clone, Debug)]
struct Cluster {
    radius: f64,
    centre: Group,
    boundary: Group,
}

impl Clusters {
    pub(crate) fn new(
        cloud: &Cloud,
        ruler: &Ruler,
        centroids: &[Centroid],
        retrieval: Retrieval,
    ) -> Self {
        let empty = || Group::with_capacity(cloud.width, 0);
        let cluster = |centroid: &Centroid| Cluster {
            radius: centroid.radius,
            centre: empty(),
            boundary: empty(),
        };
        let mut clusters = Self {
            retrieval,
            centroids: Group::of(cloud.width, kmeans::cloud_of(centroids, cloud.width).iter()),
            clusters: centroids.iter().map(cluster).collect(),
        };
        for ((slot, point), home) in cloud.iter().zip(kmeans::assign(cloud, ruler, centroids)) {
            clusters.group_mut(ruler, home).push(slot, point);
        }
        clusters
    }

    fn placement(&self, ruler: &Ruler, home: Hit) -> Placement {
        let radius = self.clusters[home.slot()].radius;
        let offset = if radius > 0.0 { ruler.length(home.sum()) / radius } else { 1.0 };
        Placement { cluster: home.slot(), offset }
    }

    fn is_in_boundary(&self, placement: Placement) -> bool {
        matches!(self.retrieval, Retrieval::Merged { centre, .. } if centre < 1.0 && placement.offset >= centre)
    }

    fn group_mut(&mut self, ruler: &Ruler, home: Hit) -> &mut Group {
        let is_in_boundary = self.is_in_boundary(self.placement(ruler, home));
        let cluster = &mut self.clusters[home.slot()];
        if is_in_boundary { &mut cluster.boundary } else { &mut cluster.centre }
    }

    /// The group in which a case at this point belongs.
    pub(crate) fn home_mut(&mut self, probe: Probe<'_>) -> &mut Group {
        let mut centroids = Vec::new();
        self.centroids.measure(probe, &mut centroids);
        self.group_mut(probe.ruler, centroids.into_iter().fold(Hit::NONE, Hit::min))
    }

    /// Offers the query's pool, and gives the number of distances computed. `order` is scratch.
    pub(crate) fn search(
        &self,
        probe: Probe<'_>,
        nearest: &mut Many<'_>,
        order: &mut Vec<Hit>,
    ) -> (usize, Placement) {
        self.centroids.measure(probe, order);
        // Most queries need only the first two in order.
        if order.len() > 2 {
            order.select_nth_unstable(1);
        } else {
            order.sort_unstable();
        }
        let (best, placement) = (order[0], self.placement(probe.ruler, order[0]));
        let length = |hit: Hit| probe.ruler.length(hit.sum());
        // With one cluster there is no centroid to choose, and the method is plain CBR.
        let mut cost = if order.len() > 1 { order.len() } else { 0 };
        for rank in 0..order.len() {
            if rank == 2 {
                order[2..].sort_unstable();
            }
            let cluster = &self.clusters[order[rank].slot()];
            let is_merged = rank == 1 && self.is_in_boundary(placement);
            if is_merged {
                cost += cluster.boundary.search(probe, nearest);
            }
            let is_wanted = match (nearest.last(), self.retrieval) {
                (None, _) => true,
                (_, Retrieval::Merged { whole, .. }) => whole && is_merged,
                (Some(last), Retrieval::Adaptive { reach }) => {
                    length(order[rank]) - length(best) <= reach * length(last)
                }
                _ => false,
            };
            if !is_wanted {
                break;
            }
            cost += cluster.centre.search(probe, nearest);
            if !is_merged {
                cost += cluster.boundary.search(probe, nearest);
            }
        }
        (cost, placement)
    }
}
