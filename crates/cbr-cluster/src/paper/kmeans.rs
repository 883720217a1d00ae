//! Lloyd's k-means, from distinct random cases.

use std::collections::BTreeSet;

use core_data::internal::numeric::random;
use core_data::{Error, Progress};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::boxes::{BoxTree, Trail};
use crate::scan::{Hit, Probe};
use crate::space::{Cloud, FARTHEST, Ruler};

const MAX_ROUNDS: usize = 500;

/// A cluster as it was fitted. Its members are the cases to which its centroid is nearest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Centroid {
    pub(super) point: Vec<f32>,
    /// The distance to its farthest member.
    pub(super) radius: f64,
}

impl Centroid {
    pub(crate) fn check(&self, width: usize) -> Result<(), Error> {
        let is_point = self.point.len() == width && self.point.iter().all(|x| x.abs() <= FARTHEST);
        Error::check_invariant(is_point && self.radius >= 0.0, "centroids among the cases")
    }
}

/// Up to `count` clusters: fewer if fewer cases are distinct, or if a cluster ends empty.
pub(crate) fn kmeans(
    cloud: &Cloud,
    ruler: &Ruler,
    count: usize,
    seed: u64,
    progress: Progress<'_>,
) -> Result<Vec<Centroid>, Error> {
    let mut seen = BTreeSet::<Vec<u32>>::new();
    let order = random::permutation(cloud.len(), &mut random::seeded(seed));
    let points = order.into_iter().map(|row| cloud.point(row));
    let distinct = points.filter(|point| seen.insert(point.iter().map(|x| x.to_bits()).collect()));
    let starts = distinct.take(count).map(|point| Centroid { point: point.to_vec(), radius: 0.0 });
    lloyd(cloud, ruler, starts.collect(), progress)
}

pub(super) fn lloyd(
    cloud: &Cloud,
    ruler: &Ruler,
    mut centroids: Vec<Centroid>,
    progress: Progress<'_>,
) -> Result<Vec<Centroid>, Error> {
    let mut homes = assign(cloud, ruler, &centroids);
    for round in 0..MAX_ROUNDS {
        progress(round as f64 / MAX_ROUNDS as f64)?;
        let clusters = members(&homes, centroids.len()).into_iter().filter(|rows| !rows.is_empty());
        centroids = clusters.map(|rows| centroid_of(cloud, ruler.numbers, &rows)).collect();
        let earlier = std::mem::replace(&mut homes, assign(cloud, ruler, &centroids));
        if earlier.iter().zip(&homes).all(|(before, now)| before.slot() == now.slot()) {
            break;
        }
    }
    for home in homes {
        let radius = &mut centroids[home.slot()].radius;
        *radius = radius.max(ruler.length(home.sum()));
    }
    Ok(centroids)
}

/// The centroids as points, whose slots are their positions.
pub(super) fn cloud_of(centroids: &[Centroid], width: usize) -> Cloud {
    let mut cloud = Cloud::with_capacity(width, centroids.len());
    (0..).zip(centroids).for_each(|(at, centroid)| cloud.push(at, centroid.point.iter().copied()));
    cloud
}

/// Each point's nearest centroid, the first on a tie.
pub(super) fn assign(cloud: &Cloud, ruler: &Ruler, centroids: &[Centroid]) -> Vec<Hit> {
    let rows = (0..centroids.len() as u32).collect();
    let tree = BoxTree::new(&cloud_of(centroids, cloud.width), rows, ruler);
    let nearest = |(trail, found, equals): &mut (Trail, Vec<Hit>, Vec<Hit>), row| {
        found.clear();
        equals.clear();
        tree.search(Probe { ruler, point: cloud.point(row) }, (1, None), trail, (found, equals));
        found[0]
    };
    let rows = (0..cloud.len()).into_par_iter().with_min_len(1024);
    rows.map_init(Default::default, nearest).collect()
}

fn members(homes: &[Hit], clusters: usize) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); clusters];
    homes.iter().enumerate().for_each(|(row, home)| members[home.slot()].push(row));
    members
}

/// The mean of each number, and the commonest of each category.
fn centroid_of(cloud: &Cloud, numbers: usize, rows: &[usize]) -> Centroid {
    let mut sums = vec![0.0; numbers];
    for &row in rows {
        sums.iter_mut().zip(cloud.point(row)).for_each(|(sum, &value)| *sum += f64::from(value));
    }
    let commonest = |axis: usize| {
        let mut codes: Vec<f32> = rows.iter().map(|&row| cloud.point(row)[axis]).collect();
        codes.sort_unstable_by(f32::total_cmp);
        codes.chunk_by(f32::eq).rev().max_by_key(|same| same.len()).map_or(0.0, |same| same[0])
    };
    let means = sums.iter().map(|sum| (sum / rows.len() as f64) as f32);
    Centroid { point: means.chain((numbers..cloud.width).map(commonest)).collect(), radius: 0.0 }
}
