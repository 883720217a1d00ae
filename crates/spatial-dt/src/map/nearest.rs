//! The nearest training points to a place.

use core_data::internal::numeric::vectorised;

use super::boxes::BoxTree;
use super::{Bounds, Point, offset, squared_distance};

const LEAF: usize = 32;
/// Candidates are thinned once there are more than this.
const PATIENCE: usize = 32;
/// A key beyond every point's.
const VACANT: i64 = i64::MAX;

/// A squared distance in single precision and a row in one word, which orders by both in turn.
#[inline(always)]
fn key(squared: f64, row: u32) -> i64 {
    i64::from((squared as f32).to_bits() & 0x7fff_ffff) << 32 | i64::from(row)
}

#[derive(Clone, Debug)]
struct Leaf {
    xs: [f64; LEAF],
    ys: [f64; LEAF],
    rows: [u32; LEAF],
}

/// Points in leaves that are measured as vectors.
#[derive(Clone, Debug)]
pub(crate) struct PointIndex {
    tree: BoxTree<LEAF>,
    leaves: Vec<Leaf>,
    count: usize,
    /// Brings squared distances into the range of single precision.
    shrink: f64,
}

/// The candidates of one search.
struct Found<const MOST: usize> {
    keys: [i64; PATIENCE + LEAF],
    count: usize,
}

impl<const MOST: usize> Found<MOST> {
    /// Sorts the keys and keeps the nearest. Counting each key's rank has no branch to mispredict.
    #[inline(always)]
    fn thin(&mut self) {
        const RUN: usize = 16;
        let keys = self.keys;
        for (run, first) in keys.as_chunks::<RUN>().0.iter().zip((0..self.count).step_by(RUN)) {
            let mut ranks = [0i64; RUN];
            for &other in &keys[..self.count] {
                for lane in 0..RUN {
                    ranks[lane] += i64::from(other < run[lane]);
                }
            }
            for (&rank, &key) in ranks.iter().zip(run).take(self.count - first) {
                self.keys[rank as usize % (PATIENCE + LEAF)] = key;
            }
        }
        self.count = self.count.min(MOST);
    }
}

impl PointIndex {
    pub(crate) fn new(points: impl Iterator<Item = Point>) -> Self {
        let mut items: Vec<_> = points.map(|point| [point]).zip(0..).collect();
        let tree = BoxTree::new(&mut items);
        let leaf = |items: &[([Point; 1], u32)]| {
            let mut leaf = Leaf { xs: [0.0; LEAF], ys: [0.0; LEAF], rows: [0; LEAF] };
            for (lane, &([[x, y]], row)) in items.iter().enumerate() {
                (leaf.xs[lane], leaf.ys[lane], leaf.rows[lane]) = (x, y, row);
            }
            leaf
        };
        let (leaves, unit) = (items.chunks(LEAF).map(leaf).collect(), tree.bounds().unit());
        Self { tree, leaves, count: items.len(), shrink: 1.0 / (unit * unit) }
    }

    /// The `MOST` nearest points, nearest first, and the lower number first among equals. A missing
    /// place has none.
    #[inline]
    pub(crate) fn nearest<const MOST: usize>(
        &self,
        point: Point,
    ) -> impl Iterator<Item = usize> + use<MOST> {
        self.nearest_before::<MOST>(point, u32::MAX)
    }

    /// The same, among the points whose number is below `end`.
    #[inline]
    pub(crate) fn nearest_before<const MOST: usize>(
        &self,
        point: Point,
        end: u32,
    ) -> impl Iterator<Item = usize> + use<MOST> {
        const { assert!(MOST <= PATIENCE) };
        let end = if point[0].is_nan() || point[1].is_nan() { 0 } else { end };
        let Found::<MOST> { keys, count } = vectorised!(self.search(point, end));
        (0..count).map(move |at| keys[at] as u32 as usize)
    }

    #[inline(always)]
    fn search<const MOST: usize>(&self, point: Point, end: u32) -> Found<MOST> {
        let key =
            |squared: f64, row| if row < end { key(squared * self.shrink, row) } else { VACANT };
        let mut found = Found { keys: [VACANT; PATIENCE + LEAF], count: 0 };
        self.tree.search(
            VACANT,
            #[inline(always)]
            |node| key(node.bounds.squared_gap(point), node.least_item),
            #[inline(always)]
            |at, limit| {
                let (Leaf { xs, ys, rows }, mut keys) = (&self.leaves[at], [0; LEAF]);
                for lane in 0..LEAF {
                    let squared = squared_distance(point, [xs[lane], ys[lane]]);
                    keys[lane] = key(squared, rows[lane]);
                }
                let mut count = found.count;
                for &key in &keys[..LEAF.min(self.count - at * LEAF)] {
                    found.keys[count % (PATIENCE + LEAF)] = key;
                    count += usize::from(key < limit);
                }
                found.count = count;
                if count <= PATIENCE && (limit < VACANT || count < MOST) {
                    return limit;
                }
                found.thin();
                found.keys[MOST - 1]
            },
        );
        found.thin();
        found
    }
}

/// The points' positions in Morton's order, which keeps most near points together, and equal
/// points side by side.
pub(crate) fn z_order(points: &[Point]) -> Vec<usize> {
    const SPREADS: [(u32, u64); 4] =
        [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)];
    let bounds = Bounds::around(points.iter().copied());
    let scale = f64::from(u16::MAX) / bounds.unit();
    let key = |(&point, at): (&Point, u64)| {
        let cell = offset(bounds.low, point).map(|length| u64::from((length * scale) as u16));
        let [x, y] = cell.map(|bits| {
            SPREADS.iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
        });
        (x << 1 | y) << 32 | at
    };
    let mut keys: Vec<u64> = points.iter().zip(0..).map(key).collect();
    keys.sort_unstable();
    for cell in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|cell| cell.len() > 1) {
        cell.sort_by_key(|&key| points[key as u32 as usize].map(|value| (value + 0.0).to_bits()));
    }
    keys.into_iter().map(|key| key as u32 as usize).collect()
}

#[cfg(test)]
mod tests {
    use core_data::internal::numeric::random;
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_search_agrees_with_sorting_even_among_ties() {
        let mut random = random::seeded(0);
        for (count, side) in [(1, 5), (19, 5), (33, 50), (700, 2), (3000, 60)] {
            let mut draw = || [0, 1].map(|_| 9e6 + f64::from(random.random_range(0..side)));
            let points: Vec<Point> = (0..count).map(|_| draw()).collect();
            let index = PointIndex::new(points.iter().copied());
            for query in (0..50).map(|step| draw().map(|value| value + f64::from(step % 9))) {
                let mut rows: Vec<usize> = (0..count).collect();
                rows.sort_by_key(|&row| squared_distance(points[row], query) as u64);
                assert!(index.nearest::<20>(query).eq(rows.iter().copied().take(20)));
                rows.retain(|&row| row < count / 7);
                let earlier = index.nearest_before::<8>(query, count as u32 / 7);
                assert!(earlier.eq(rows.into_iter().take(8)));
            }
        }
    }
}
