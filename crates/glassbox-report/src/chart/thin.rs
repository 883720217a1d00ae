//! Choosing which marks to draw when there are more than the eye can tell apart.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::{Point, Triple};

pub(super) fn is_drawable(&(x, y): &Point) -> bool {
    x.is_finite() && y.is_finite()
}

/// Keeps a random `share` of each series of pixels, so that density stays true, and then the
/// stragglers: a point in every small square that the sample left empty.
pub(super) fn scatter<T>(series: &mut [(Vec<Point>, T)], share: f64) {
    const SQUARE: f64 = 8.0;
    let square = |&(x, y): &Point| ((x / SQUARE) as i32, (y / SQUARE) as i32);
    let is_sampled = |at: usize| {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(at);
        hash as f64 / u64::MAX as f64 <= share
    };
    let points = series.iter().flat_map(|(points, _)| points).enumerate();
    let sample = points.filter(|&(at, _)| is_sampled(at));
    let mut occupied: HashSet<_> = sample.map(|(_, point)| square(point)).collect();
    let mut at = 0;
    for (points, _) in series {
        points.retain(|point| {
            at += 1;
            is_sampled(at - 1) || occupied.insert(square(point))
        });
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
        let mut series = [(vec![(1.0, 1.0); 100_000], ()), (vec![(300.0, 200.0)], ())];
        scatter(&mut series, 0.01);
        assert!(series[0].0.len().abs_diff(1000) < 150);
        assert_eq!(series[1].0.len(), 1);
    }
}
