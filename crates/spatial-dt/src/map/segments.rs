//! Shapes as indexed segments: how far the nearest is, and whether a path crosses one.

use core_data::Error;

use super::boxes::BoxTree;
use super::{Bounds, Frame, Point, Shapes, dot, offset, squared_distance};

const LEAF: usize = 8;
/// The most segments in a layer, once long ones are divided.
const MAX_SEGMENTS: usize = 5_000_000;
/// Lines that are straight in degrees curve in the plane, so they are followed in such steps.
const LONGEST_DEGREES: f64 = 0.05;

type Segment = [Point; 2];

/// Positive if `point` is to the left of the segment.
#[inline]
fn side([from, to]: Segment, point: Point) -> f64 {
    let (along, out) = (offset(from, to), offset(from, point));
    along[0] * out[1] - along[1] * out[0]
}

#[inline]
fn nearest_on([from, to]: Segment, point: Point) -> Point {
    let along = offset(from, to);
    let (reach, length) = (dot(offset(from, point), along), dot(along, along));
    let share = if length > 0.0 { (reach / length).clamp(0.0, 1.0) } else { 0.0 };
    [from[0] + share * along[0], from[1] + share * along[1]]
}

/// How an edge changes the times that a ring winds round a point.
#[inline]
fn winding(edge: Segment, point: Point) -> i32 {
    match edge.map(|end| end[1] > point[1]) {
        [false, true] if side(edge, point) > 0.0 => 1,
        [true, false] if side(edge, point) < 0.0 => -1,
        _ => 0,
    }
}

/// Whether a ring in degrees holds the point opposite the frame's centre.
fn holds_antipode(ring: &[Point], frame: &Frame) -> bool {
    let Frame::Globe { centre: [longitude, latitude], .. } = *frame else { return false };
    [longitude - 180.0, longitude + 180.0].into_iter().any(|longitude| {
        ring.array_windows().map(|&edge| winding(edge, [longitude, -latitude])).sum::<i32>() != 0
    })
}

/// A path of these shapes in the frame's plane.
fn follow(
    path: &[Point],
    shapes: &Shapes,
    frame: &Frame,
    earlier: usize,
) -> Result<Vec<Point>, Error> {
    let mut points = vec![frame.project(path[0])];
    for &[from, to] in path.array_windows() {
        if frame.is_globe() {
            let [east, north] = offset(from, to);
            let east = if shapes.is_geojson { east } else { east - 360.0 * (east / 360.0).round() };
            let steps = (east.abs().max(north.abs()) / LONGEST_DEGREES).ceil();
            let shares = (1..steps as usize).map(|step| step as f64 / steps);
            points.extend(
                shares
                    .map(|share| frame.project([from[0] + share * east, from[1] + share * north])),
            );
        }
        points.push(frame.project(to));
        Error::check_limit("segments in a layer", earlier + points.len() - 1, MAX_SEGMENTS)?;
    }
    Ok(points)
}

#[derive(Clone, Debug)]
pub(crate) struct SegmentIndex {
    tree: BoxTree<LEAF>,
    /// The first `edges` numbers are polygons' edges, with the inside on their left.
    segments: Vec<(Segment, u32)>,
    edges: u32,
    /// How many polygons hold the antipode, which lies beyond all else in the plane.
    outer_winding: i32,
}

impl SegmentIndex {
    pub(crate) fn new(shapes: &Shapes, frame: &Frame) -> Result<Self, Error> {
        let (mut edges, mut lines) = (Vec::<Segment>::new(), Vec::<Segment>::new());
        let mut outer_winding = 0;
        for rings in shapes.polygons() {
            for (at, ring) in rings.iter().enumerate() {
                // A ring round the antipode turns inside out in the plane.
                let is_inverted = shapes.is_geojson && holds_antipode(ring, frame);
                outer_winding += i32::from(is_inverted) * if at == 0 { 1 } else { -1 };
                let mut ring = follow(ring, shapes, frame, edges.len() + lines.len())?;
                let area: f64 = ring.array_windows().map(|&edge| side(edge, ring[0])).sum();
                if (area > 0.0) != ((at == 0) != is_inverted) {
                    ring.reverse();
                }
                // Without that test, a ring on the far side is safest as a line.
                let is_remote =
                    !shapes.is_geojson && ring.iter().all(|&point| frame.is_far_side(point));
                (if is_remote { &mut lines } else { &mut edges }).extend(ring.array_windows());
            }
        }
        for path in shapes.paths() {
            let path = follow(path, shapes, frame, edges.len() + lines.len())?;
            lines.extend((path.len() == 1).then_some([path[0]; 2]));
            lines.extend(path.array_windows());
        }
        let edge_count = edges.len() as u32;
        let mut segments: Vec<_> = edges.into_iter().chain(lines).zip(0..).collect();
        Ok(Self { tree: BoxTree::new(&mut segments), segments, edges: edge_count, outer_winding })
    }

    pub(crate) fn bounds(&self) -> &Bounds {
        self.tree.bounds()
    }

    fn leaf(&self, at: usize) -> impl Iterator<Item = &(Segment, u32)> {
        self.segments[at * LEAF..].iter().take(LEAF)
    }

    /// The nearest point of any segment; NaN for a missing place.
    pub(crate) fn nearest(&self, point: Point) -> Point {
        let mut nearest = [f64::NAN; 2];
        self.tree.search(
            f64::INFINITY,
            |node| node.bounds.squared_gap(point),
            |at, mut limit| {
                for candidate in self.leaf(at).map(|&(segment, _)| nearest_on(segment, point)) {
                    let squared = squared_distance(candidate, point);
                    if squared < limit {
                        (limit, nearest) = (squared, candidate);
                    }
                }
                limit
            },
        );
        nearest
    }

    /// The true distance to the nearest shape: 0 inside a polygon.
    pub(crate) fn distance(&self, point: Point, frame: &Frame) -> f64 {
        if point.iter().any(|value| value.is_nan()) {
            f64::NAN
        } else if self.encloses(point) {
            0.0
        } else {
            frame.distance(point, self.nearest(point))
        }
    }

    /// Calls `visit` on the segments of every leaf that meets an area.
    fn near(&self, area: Bounds, below: u32, mut visit: impl FnMut(Segment)) {
        self.tree.search(
            true,
            |node| !(node.least_item < below && node.bounds.meets(&area)),
            |at, limit| {
                self.leaf(at).filter(|item| item.1 < below).for_each(|item| visit(item.0));
                limit
            },
        );
    }

    /// By the winding number, so that overlapping polygons do not cancel.
    fn encloses(&self, point: Point) -> bool {
        let (ray, mut total) =
            (Bounds { low: point, high: [f64::INFINITY, point[1]] }, self.outer_winding);
        self.near(ray, self.edges, |edge| total += winding(edge, point));
        total > 0
    }

    /// Whether a straight path crosses a segment. One that only starts or ends on it does not.
    pub(crate) fn is_crossed_by(&self, path: Segment) -> bool {
        let mut is_crossed = false;
        self.near(Bounds::around(path), u32::MAX, |segment| {
            let [from, to] = path.map(|end| side(segment, end));
            let [first, last] = segment.map(|end| side(path, end));
            is_crossed |= from.min(to) < 0.0
                && from.max(to) > 0.0
                && first.min(last) <= 0.0
                && first.max(last) >= 0.0;
        });
        is_crossed
    }
}

/// What can be seen from a place, past any barriers.
pub(crate) struct Sight<'a> {
    point: Point,
    /// The barriers, and the squared distance within which there is none.
    clearing: Option<(&'a SegmentIndex, f64)>,
}

impl<'a> Sight<'a> {
    #[inline]
    pub(crate) fn from(point: Point, barriers: Option<&'a SegmentIndex>) -> Self {
        let barriers = barriers.filter(|_| !point[0].is_nan() && !point[1].is_nan());
        Self {
            point,
            clearing: barriers.map(|all| (all, squared_distance(point, all.nearest(point)))),
        }
    }

    #[inline]
    pub(crate) fn is_blocked(&self, other: Point) -> bool {
        self.clearing.is_some_and(|(barriers, clear)| {
            squared_distance(self.point, other) >= clear
                && barriers.is_crossed_by([self.point, other])
        })
    }
}

#[cfg(test)]
mod tests {
    use core_data::internal::numeric::random;
    use rand::RngExt;

    use super::*;

    fn square(low: f64, high: f64) -> Vec<Point> {
        vec![[low, low], [low, high], [high, high], [high, low]]
    }

    #[test]
    fn polygons_have_holes_and_may_overlap() {
        let shapes = Shapes::new()
            .polygon([square(0.0, 10.0), square(2.0, 4.0)])
            .polygon([square(8.0, 12.0)]);
        let index = SegmentIndex::new(&shapes, &Frame::Plane).unwrap();
        let places = [[1.0, 2.0], [3.0, 3.0], [9.0, 9.0], [-3.0, -4.0], [-1.0, 10.0]];
        assert_eq!(
            places.map(|place| index.distance(place, &Frame::Plane)),
            [0.0, 1.0, 0.0, 5.0, 1.0]
        );
        assert!(index.is_crossed_by([[-1.0, -1.0], [1.0, 1.0]]));
        assert!(!index.is_crossed_by([[5.0, 5.0], [6.0, 1.0]]));
    }

    #[test]
    fn the_index_agrees_with_a_scan() {
        let mut random = random::seeded(0);
        let mut draw = || [0, 1].map(|_| random.random_range(0.0..100.0));
        let segments: Vec<Segment> =
            (0..300).map(|_| draw()).map(|[x, y]| [[x, y], [x + y % 3.0, y - x % 2.0]]).collect();
        let index = |segments: &[Segment]| {
            let shapes = segments.iter().fold(Shapes::new(), |shapes, &line| shapes.line(line));
            SegmentIndex::new(&shapes, &Frame::Plane).unwrap()
        };
        let (whole, singles) =
            (index(&segments), segments.chunks(1).map(index).collect::<Vec<_>>());
        for path in (0..200).map(|_| [draw(), draw()]) {
            let distance = |index: &SegmentIndex| index.distance(path[0], &Frame::Plane);
            assert_eq!(distance(&whole), singles.iter().map(distance).fold(f64::MAX, f64::min));
            assert_eq!(
                whole.is_crossed_by(path),
                singles.iter().any(|one| one.is_crossed_by(path))
            );
        }
    }

    #[test]
    fn a_geojson_polygon_may_span_the_globe() {
        let frame = Frame::from(Some([10.0, 50.0]));
        for [east, north] in [[180.0, 90.0], [175.0, 80.0], [100.0, 80.0]] {
            let outline = vec![[-east, -north], [east, -north], [east, north], [-east, north]];
            let island = vec![[10.0, 50.0], [12.0, 50.0], [12.0, 52.0], [10.0, 52.0]];
            let sea = SegmentIndex::new(&Shapes::of_geojson().polygon([outline, island]), &frame)
                .unwrap();
            let metres = |place| sea.distance(frame.project(place), &frame).round();
            assert_eq!([[9.0, 51.0], [-60.0, 0.0], [11.0, 50.1]].map(metres), [0.0, 0.0, 11_120.0]);
        }
    }

    #[test]
    fn a_line_in_degrees_follows_its_parallel_across_the_antimeridian() {
        let frame = Frame::from(Some([170.0, 50.0]));
        let index = SegmentIndex::new(&Shapes::new().line([[160.0, 60.0], [-160.0, 60.0]]), &frame);
        let metres = index.unwrap().distance(frame.project([180.0, 59.9]), &frame);
        assert!((metres - 11_119.5).abs() < 2.0, "{metres}");
    }
}
