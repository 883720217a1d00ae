//! Square cells in rows and columns.

use core_data::text::{exact, number, short_between};
use core_data::{Error, Place};

use super::{Bounds, Point};

/// The most cells of a grid.
const MAX_CELLS: usize = 25_000_000;
/// Scattered points with rounded coordinates lie on a very fine grid, which nobody wants.
const MOST_CELLS_EACH: usize = 100;
/// A point may be this share of a cell away from the cell's centre, since files round coordinates.
const TOLERANCE: f64 = 0.1;

/// Square cells in the user's coordinates. They are numbered as a page is read, from the north-west.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Grid {
    /// The south-west corner.
    pub corner: [f64; 2],
    /// A cell's side.
    pub cell: f64,
    /// The cells from west to east.
    pub columns: usize,
    /// The cells from north to south.
    pub rows: usize,
}

impl Grid {
    fn new(corner: Point, cell: f64, [columns, rows]: Point) -> Result<Self, Error> {
        let what = format_args!("cells in a grid whose cell is {} wide", number(cell));
        Error::check_limit(what, (columns * rows) as usize, MAX_CELLS)?;
        Ok(Self { corner, cell, columns: columns as usize, rows: rows as usize })
    }

    /// The least grid that covers a box, and whose edges are whole multiples of `cell`.
    pub(crate) fn covering(area: Bounds, cell: f64) -> Result<Self, Error> {
        let side = area.longer_side();
        let allowed =
            "above 0, and less than the training area's side, in the coordinates' own unit";
        let given = format_args!("{}, where that side is {}", exact(cell), number(side));
        Error::check_parameter(cell > 0.0 && cell < side, "grid", given, allowed)?;
        let first = area.low.map(|low| (low / cell).floor());
        let size = [0, 1].map(|axis| (area.high[axis] / cell).floor() + 1.0 - first[axis]);
        Self::new(first.map(|steps| tidy(steps * cell, cell)), cell, size)
    }

    /// The grid whose cells have these points as centres. Cells may be left out, but not nearly all.
    pub fn of_centres(points: &[[f64; 2]]) -> Result<Self, Error> {
        let refusal = |problem: String| {
            Place::default().error(format_args!("the rows do not lie on a grid: {problem}"))
        };
        let area = Bounds::around(points.iter().copied());
        let steps = [0, 1].map(|axis| step(points.iter().map(|point| point[axis]).collect()));
        let longer = usize::from(area.sides()[1] > area.sides()[0]);
        let cell = steps[longer].ok_or_else(|| refusal("they are all at one place".into()))?;
        let size = area.sides().map(|side| (side / cell).round() + 1.0);
        if size[0] * size[1] > (MOST_CELLS_EACH * points.len()) as f64 {
            let cell = number(cell);
            return Err(refusal(format!("cells of side {cell} would be nearly all empty")));
        }
        let grid = Self::new(area.low.map(|low| tidy(low - cell / 2.0, cell)), cell, size)?;
        points.iter().find(|&&point| grid.position(point).is_none()).map_or(Ok(grid), |stray| {
            let ([x, y], cell) = (stray.map(exact), number(cell));
            Err(refusal(format!("({x}, {y}) is not the centre of a square cell of side {cell}")))
        })
    }

    /// How many cells it has.
    pub fn cell_count(&self) -> usize {
        self.columns * self.rows
    }

    /// The centre of the cell with this number.
    pub fn centre(&self, position: usize) -> [f64; 2] {
        let steps = [position % self.columns, self.rows - 1 - position / self.columns];
        [0, 1]
            .map(|axis| tidy(self.corner[axis] + (steps[axis] as f64 + 0.5) * self.cell, self.cell))
    }

    /// The number of the cell whose centre a point is.
    pub fn position(&self, point: [f64; 2]) -> Option<usize> {
        let [column, row] = [(0, self.columns), (1, self.rows)].map(|(axis, count)| {
            let steps = (point[axis] - self.corner[axis]) / self.cell - 0.5;
            let is_centre = (steps - steps.round()).abs() <= TOLERANCE;
            (is_centre && (0.0..count as f64).contains(&steps.round()))
                .then(|| steps.round() as usize)
        });
        Some((self.rows - 1 - row?) * self.columns + column?)
    }
}

/// Without the noise that arithmetic leaves in the last digits.
fn tidy(value: f64, cell: f64) -> f64 {
    super::rounded(value, cell * 1e-6)
}

/// The step between the lines that these values lie on, if there are two lines.
fn step(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let span = values.last()? - values.first()?;
    let gaps = values.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 1e-6 * span);
    let gaps: Vec<f64> = gaps.collect();
    let least = gaps.iter().copied().reduce(f64::min)?;
    // Rounding spoils each gap, but not the mean of those that are one step.
    let single: Vec<f64> = gaps.iter().copied().filter(|&gap| gap < 1.5 * least).collect();
    let rough = single.iter().sum::<f64>() / single.len() as f64;
    let step = span / gaps.iter().map(|gap| (gap / rough).round()).sum::<f64>();
    Some(short_between(step * (1.0 - 1e-9), step * (1.0 + 1e-9)))
}
