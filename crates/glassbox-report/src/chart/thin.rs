//! Choosing which marks to draw when there are more than the eye can tell apart.

use std::collections::HashSet;

use super::{Point, Triple};

pub(super) fn is_drawable(&(x, y): &Point) -> bool {
    x.is_finite() && y.is_finite()
}

/// Samples scattered points evenly, so that density stays true, and keeps the stragglers too.
pub(super) struct Sampler {
    share: f64,
    seen: u64,
    occupied: HashSet<(i32, i32)>,
}

impl Sampler {
    /// The side in pixels of the squares in which at least one point is kept.
    const SQUARE: f64 = 6.0;

    pub(super) fn new(share: f64) -> Self {
        Self { share, seen: 0, occupied: HashSet::new() }
    }

    /// Whether to draw the point at these pixels.
    pub(super) fn keeps(&mut self, (x, y): Point) -> bool {
        // Multiples of the golden ratio spread evenly, and fall in step with no period of the data.
        let draw = self.seen.wrapping_mul(0x9e37_79b9_7f4a_7c15) as f64 / u64::MAX as f64;
        self.seen += 1;
        self.occupied.insert(((x / Self::SQUARE) as i32, (y / Self::SQUARE) as i32))
            || draw <= self.share
    }
}

/// At most about `budget` points of a line: the ends and the extremes of each stretch.
pub(super) fn line(points: &[Point], budget: usize) -> Vec<Point> {
    if points.len() <= budget {
        return points.to_vec();
    }
    let mut kept = Vec::new();
    for stretch in points.chunks(points.len().div_ceil(budget / 4)) {
        let drawable = || (0..stretch.len()).filter(|&at| is_drawable(&stretch[at]));
        let by_height = |&a: &usize, &b: &usize| stretch[a].1.total_cmp(&stretch[b].1);
        let ends = [drawable().next(), drawable().next_back()];
        let extremes = [drawable().min_by(by_height), drawable().max_by(by_height)];
        // A stretch with nothing to draw keeps its first point, which breaks the line.
        let mut chosen: Vec<_> =
            ends.into_iter().chain(extremes).map(|at| at.unwrap_or(0)).collect();
        chosen.sort_unstable();
        chosen.dedup();
        kept.extend(chosen.into_iter().map(|at| stretch[at]));
    }
    kept
}

/// At most `budget` spans `(x, low, high)`, each enclosing a stretch of the given ones.
pub(super) fn spans(spans: &[Triple], budget: usize) -> Vec<Triple> {
    let enclose = |a: Triple, b: Triple| (a.0.min(b.0), a.1.min(b.1), a.2.max(b.2));
    merge(spans, budget, enclose)
}

/// At most `budget` bins `(left, right, height)`, each as tall as the tallest that it replaces.
pub(super) fn bins(bins: &[Triple], budget: usize) -> Vec<Triple> {
    merge(bins, budget, |a, b| (a.0.min(b.0), a.1.max(b.1), a.2.max(b.2)))
}

fn merge(marks: &[Triple], budget: usize, join: fn(Triple, Triple) -> Triple) -> Vec<Triple> {
    let stretches = marks.chunks(marks.len().div_ceil(budget).max(1));
    stretches.filter_map(|stretch| stretch.iter().copied().reduce(join)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thinned_line_keeps_its_ends_and_spikes() {
        let mut points: Vec<_> = (0..100_000).map(|x| (f64::from(x), 0.0)).collect();
        points[54_321].1 = 9.0;
        let kept = line(&points, 400);
        assert!(kept.len() <= 400);
        assert!([0, 54_321, 99_999].iter().all(|&at| kept.contains(&points[at])));
    }

    #[test]
    fn a_sample_keeps_its_share_and_the_stragglers() {
        let mut sampler = Sampler::new(0.01);
        let kept = (0..100_000).filter(|_| sampler.keeps((1.0, 1.0))).count();
        assert!(kept.abs_diff(1000) < 10, "{kept}");
        assert!(sampler.keeps((300.0, 200.0)));
    }
}
