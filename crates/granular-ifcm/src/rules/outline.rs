//! The few points that tell a curve's story.

/// The ends of a curve, its peaks and troughs that rise or fall by more than `tolerance`, and then as
/// many more points as keep the lines between them near the curve.
pub(super) fn outline(points: &[(f64, f64)], tolerance: f64) -> Vec<(f64, f64)> {
    let mut kept = turns(points, tolerance);
    kept.extend([0, points.len() - 1]);
    kept.sort_unstable();
    kept.dedup();
    let mut piece = 0;
    while let [start, end, ..] = kept[piece..] {
        let ((x0, y0), (x1, y1)) = (points[start], points[end]);
        let miss = |at: &usize| {
            (points[*at].1 - y0 - (y1 - y0) * ((points[*at].0 - x0) / (x1 - x0))).abs()
        };
        match (start + 1..end).max_by(|a, b| miss(a).total_cmp(&miss(b))) {
            Some(worst) if miss(&worst) > 1.5 * tolerance => kept.insert(piece + 1, worst),
            _ => piece += 1,
        }
    }
    kept.into_iter().map(|at| points[at]).collect()
}

/// The extremes from which the curve turns back by more than `tolerance` on both sides.
fn turns(points: &[(f64, f64)], tolerance: f64) -> Vec<usize> {
    let is_turn = |at: usize, sign: f64| {
        let depth = |other: usize| sign * (points[at].1 - points[other].1);
        // Of level points, the first is the extreme.
        let before = (0..at).rev().map(depth).take_while(|&depth| depth > 0.0);
        let after = (at + 1..points.len()).map(depth).take_while(|&depth| depth >= 0.0);
        before.fold(0.0, f64::max).min(after.fold(0.0, f64::max)) > tolerance
    };
    (0..points.len()).filter(|&at| is_turn(at, 1.0) || is_turn(at, -1.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_rush_hours_are_kept_and_a_line_needs_only_its_ends() {
        let hires = [
            5., 3., 2., 1., 1., 2., 8., 21., 36., 22., 17., 21., 25., 25., 24., 25., 31., 46., 43.,
            31., 23., 17., 13., 9.,
        ];
        let day: Vec<(f64, f64)> = (0..).map(f64::from).zip(hires).collect();
        let hours: Vec<f64> = outline(&day, 3.6).into_iter().map(|point| point.0).collect();
        assert!([0., 3., 8., 10., 17., 23.].iter().all(|hour| hours.contains(hour)), "{hours:?}");
        assert!(hours.len() <= 10, "{hours:?}");
        let line: Vec<(f64, f64)> = day.iter().map(|&(hour, _)| (hour, 2.0 * hour)).collect();
        assert_eq!(outline(&line, 1.0), [(0.0, 0.0), (23.0, 46.0)]);
    }
}
