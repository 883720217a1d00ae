//! Pooling a map's rows into squares, so that no mark is one row's place.

use std::collections::BTreeMap;

/// The squares along the map's longer side, at their finest.
const FINEST: f64 = 60.0;
/// They grow by this factor until this share of the rows are in squares that may be shown.
const GROWTH: f64 = 1.2;
const SHOWN_SHARE: f64 = 0.85;

type Spot = (f64, f64);

pub(super) struct Squares {
    pub(super) side: f64,
    /// The centre and the rows of each square that has enough.
    pub(super) filled: Vec<(Spot, Vec<usize>)>,
}

impl Squares {
    /// Of those `spots` that are known, on a map of this `length`.
    pub(super) fn of(spots: &[Spot], length: f64, min_rows: usize) -> Self {
        let is_known = |(x, y): &&Spot| !(x + y).is_nan();
        let (known, mut side) = (spots.iter().filter(is_known).count(), length / FINEST);
        loop {
            let mut squares: BTreeMap<[i64; 2], Vec<usize>> = BTreeMap::new();
            for (row, &(x, y)) in spots.iter().enumerate().filter(|(_, spot)| is_known(spot)) {
                squares.entry([x, y].map(|at| (at / side).floor() as i64)).or_default().push(row);
            }
            squares.retain(|_, rows| rows.len() >= min_rows);
            let shown: usize = squares.values().map(Vec::len).sum();
            if shown as f64 >= SHOWN_SHARE * known as f64 || !(side > 0.0 && side < length) {
                let centre = |at: i64| (at as f64 + 0.5) * side;
                let placed = |([x, y], rows): ([i64; 2], _)| ((centre(x), centre(y)), rows);
                return Self { side, filled: squares.into_iter().map(placed).collect() };
            }
            side *= GROWTH;
        }
    }
}
