//! Folds of whole blocks of the map.

use core_data::Table;
use core_data::splits::{self, Fold};
use core_data::text::count;

use crate::map::{Bounds, Frame, Point, offset};
use crate::{Coordinates, Error};

/// Cells along each side of the grid.
const SIDE: usize = 8;

/// Folds that test whole blocks of the map, and so show how a model does away from its training
/// rows. Each row is tested once, no fold is empty, and rows at one place stay together. A row
/// that lacks a coordinate is in no fold.
///
/// The bounding box is cut into 8 by 8 cells, and cell (i, j) goes to fold (i + 2j) mod `folds`.
/// If that would leave a fold empty or with most of the rows, blocks hold equally many places.
pub fn blocked_folds(
    table: &Table,
    coordinates: &Coordinates,
    folds: usize,
) -> Result<Vec<Fold>, Error> {
    core_data::Error::check_parameter(
        (2..=1000).contains(&folds),
        "folds",
        folds,
        "from 2 to 1000",
    )?;
    let placed = coordinates.read(table)?.into_iter().enumerate();
    let (placed, mut points): (Vec<usize>, Vec<Point>) =
        placed.filter(|(_, point)| point.iter().all(|value| !value.is_nan())).unzip();
    let rows = points.len();
    // Across the antimeridian or round a pole, a box of degrees is not where the points are.
    if Bounds::around(points.iter().copied()).sides()[0] > 180.0 {
        Frame::fit(coordinates.are_degrees(), &mut points);
    }
    let mut assigned = on_grid(&points, folds);
    let mut sizes = vec![0; folds];
    assigned.iter().for_each(|&fold| sizes[fold] += 1);
    if sizes.iter().any(|&size| size == 0 || 2 * size > rows + rows / folds) {
        assigned = by_rank(&points, folds).map_err(|places| {
            let places = count(places, "distinct place");
            table.place().error(format_args!("{folds} blocked folds cannot be made from {places}"))
        })?;
    }
    let fold = |fold: usize| {
        let mut fold = splits::split(rows, |row| assigned[row] == fold);
        fold.train.iter_mut().chain(&mut fold.test).for_each(|row| *row = placed[*row]);
        fold
    };
    Ok((0..folds).map(fold).collect())
}

fn on_grid(points: &[Point], folds: usize) -> Vec<usize> {
    let bounds = Bounds::around(points.iter().copied());
    let fold = |&point: &Point| {
        let share = |axis: usize| offset(bounds.low, point)[axis] / bounds.sides()[axis];
        let [i, j] = [0, 1].map(|axis| ((share(axis) * SIDE as f64) as usize).min(SIDE - 1));
        (i + 2 * j) % folds
    };
    points.iter().map(fold).collect()
}

/// Cuts the places into strips and the strips into blocks. The error is the number of places.
fn by_rank(points: &[Point], folds: usize) -> Result<Vec<usize>, usize> {
    let mut rows: Vec<usize> = (0..points.len()).collect();
    rows.sort_by(|&a, &b| points[a].partial_cmp(&points[b]).unwrap_or(std::cmp::Ordering::Equal));
    let mut places: Vec<&[usize]> = rows.chunk_by(|&a, &b| points[a] == points[b]).collect();
    let count = places.len();
    if count < folds {
        return Err(count);
    }
    let blocks = (SIDE * SIDE).next_multiple_of(folds).min(count);
    for strip in places.chunks_mut(count.div_ceil(blocks.isqrt())) {
        strip.sort_by(|a, b| points[a[0]][1].total_cmp(&points[b[0]][1]));
    }
    let mut assigned = vec![0; points.len()];
    for (rank, place) in places.iter().enumerate() {
        place.iter().for_each(|&row| assigned[row] = rank * blocks / count % folds);
    }
    Ok(assigned)
}
