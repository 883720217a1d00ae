//! The maps of a report.

use std::collections::BTreeMap;

use core_data::text::count;
use core_data::{Answers, Field, Model, Table};
use glassbox_report::{Chart, Page, Shading};
use spatial_dt::{Boundary, Grid, Map, NumberSpatialModel, Shapes, SpatialModel};

use super::squares::Squares;
use crate::draft::{Draft, Tested};
use crate::error::Result;

/// More edges than this hide the map.
const DRAWN_TESTS: usize = 8;
/// Positions drawn of each layer.
const DRAWN_POSITIONS: usize = 4000;
/// The cells along the longer side of a map that covers the whole area.
const DRAWN_CELLS: f64 = 90.0;

/// Predicted classes over the whole area if the model needs only places, and else at the rows.
pub(super) fn classes(draft: &mut Draft<'_>, model: &SpatialModel) -> Result<()> {
    let sheet = Sheet::new(model.map(), draft);
    let mut chart = sheet.blank("Predicted classes and place tests");
    let whole = sheet.whole()?.filter(|_| !draft.shows_cases || draft.table.is_none());
    let rows = whole.as_ref().map(|(_, cells)| cells).or(draft.table);
    if let Some((rows, target)) = rows.zip(model.target()) {
        let (spots, mut codes) = (sheet.spots(rows)?, Vec::new());
        for run in rows.runs(target.labels().len()) {
            codes.extend(model.answers(&run?)?.classes.into_iter().flat_map(|all| all.codes));
        }
        let commonest = |rows: &[usize]| {
            let mut counts: BTreeMap<u32, usize> = BTreeMap::new();
            rows.iter().for_each(|&row| *counts.entry(codes[row]).or_default() += 1);
            counts.into_iter().max_by_key(|(_, rows)| *rows).map_or(0, |(code, _)| code)
        };
        let grid = whole.as_ref().map(|(grid, _)| grid);
        let Marks { side, values } = sheet.marks(&spots, grid, commonest);
        for (class, label) in (0..).zip(target.labels().iter()) {
            let own = values.iter().filter(|(_, code)| *code == class).map(|(spot, _)| *spot);
            chart = match (own.collect::<Vec<_>>(), side) {
                (own, _) if own.is_empty() => chart,
                (own, Some(side)) => chart.cells(label.as_str(), own, side),
                (own, None) => chart.points(label.as_str(), own),
            };
        }
    } else if sheet.drawn().next().is_none() {
        return Ok(());
    }
    draft.page.heading("The map");
    sheet.explain_squares(&mut draft.page, whole.is_none() && draft.table.is_some());
    draft.page.figure(&sheet.with_tests(sheet.with_shapes(chart)));
    sheet.list_tests(&mut draft.page);
    Ok(())
}

/// Predictions and widths over the whole area if the model needs only places, and else at the rows.
/// Errors at the rows that were tested.
pub(super) fn numbers(draft: &mut Draft<'_>, model: &NumberSpatialModel) -> Result<()> {
    let sheet = Sheet::new(model.map(), draft);
    let whole = sheet.whole()?;
    let (grid, rows) = whole.as_ref().map(|(grid, cells)| (grid, cells)).unzip();
    let (Some(rows), Some(target)) = (rows.or(draft.table), model.target()) else { return Ok(()) };
    let Answers { numbers: Some(predictions), bounds: Some(bounds), .. } = model.answers(rows)?
    else {
        return Ok(());
    };
    let (name, page) = (target.name(), &mut draft.page);
    page.heading("The map");
    sheet.explain_squares(page, grid.is_none() || draft.tested.is_some());
    let chart =
        sheet.shaded(&format!("Predicted {name}"), rows, &predictions, grid, Shading::Rising)?;
    page.figure(&sheet.with_tests(chart));
    // At a training row, the model's own interval is far narrower than at a new place.
    let held_out = draft.tested.filter(|_| grid.is_none());
    let held_out = held_out.and_then(|tested| Some((&tested.rows, tested.bounds.as_ref()?)));
    if let Some((rows, bounds)) = grid.map(|_| (rows, &bounds)).or(held_out) {
        let widths: Vec<f64> = bounds.upper.iter().zip(&bounds.lower).map(|(a, b)| a - b).collect();
        let title = format!("Width of the interval for {name}");
        page.figure(&sheet.shaded(&title, rows, &widths, grid, Shading::Rising)?);
    }
    if let Some(Tested { rows, actual, predicted, .. }) = draft.tested {
        let errors: Vec<f64> =
            predicted.iter().zip(actual).map(|(own, actual)| own - actual).collect();
        let title = format!("Errors: predicted less actual {name}");
        page.figure(&sheet.shaded(&title, rows, &errors, None, Shading::Signed)?);
    }
    sheet.list_tests(page);
    Ok(())
}

/// Values at places: squares of one side, or else points.
struct Marks<T> {
    side: Option<f64>,
    values: Vec<((f64, f64), T)>,
}

/// What all the maps of one model share.
struct Sheet<'a> {
    map: Map<'a>,
    middle: [f64; 2],
    are_degrees: bool,
    boundaries: Vec<Boundary>,
    /// The fewest rows that a mark may stand for.
    min_rows: usize,
}

impl<'a> Sheet<'a> {
    fn new(map: Map<'a>, draft: &Draft<'_>) -> Self {
        let [low, high] = map.extent();
        let middle = [0, 1].map(|axis| low[axis].midpoint(high[axis]));
        Self {
            map,
            middle,
            are_degrees: map.coordinates().are_degrees(),
            boundaries: map.boundaries(),
            min_rows: draft.min_rows(),
        }
    }

    fn length(&self) -> f64 {
        let [low, high] = self.map.extent();
        (high[0] - low[0]).max(high[1] - low[1])
    }

    /// The whole area as cells, if the model needs only places.
    fn whole(&self) -> Result<Option<(Grid, Table)>> {
        let Ok(grid) = self.map.grid(self.length() / DRAWN_CELLS) else { return Ok(None) };
        Ok(Some((grid, self.map.cells(&grid, 0..grid.cell_count())?)))
    }

    /// A mark for each cell of a `grid`, for each row, or for each square of rows. `pooled` gives the
    /// value of some rows.
    fn marks<T>(
        &self,
        spots: &[(f64, f64)],
        grid: Option<&Grid>,
        pooled: impl Fn(&[usize]) -> T,
    ) -> Marks<T> {
        if grid.is_some() || self.min_rows <= 1 {
            let values = spots.iter().enumerate().map(|(row, &spot)| (spot, pooled(&[row])));
            return Marks { side: grid.map(|grid| grid.cell), values: values.collect() };
        }
        let Squares { side, filled } = Squares::of(spots, self.length(), self.min_rows);
        let values = filled.iter().map(|(centre, rows)| (*centre, pooled(rows)));
        Marks { side: Some(side), values: values.collect() }
    }

    fn explain_squares(&self, page: &mut Page, has_rows: bool) {
        if has_rows && self.min_rows > 1 {
            let least = self.min_rows;
            page.paragraph(format!(
                "The given rows are pooled in squares, and a square of under {least} rows is left blank."
            ));
        }
    }

    fn shaded(
        &self,
        title: &str,
        rows: &Table,
        values: &[f64],
        grid: Option<&Grid>,
        shading: Shading,
    ) -> Result<Chart> {
        let known = self.spots(rows)?.into_iter().zip(values.iter().copied());
        let (spots, values): (Vec<_>, Vec<_>) = known.filter(|(_, value)| !value.is_nan()).unzip();
        let mean = |rows: &[usize]| rows.iter().map(|&row| values[row] / rows.len() as f64).sum();
        let Marks { side, values } = self.marks(&spots, grid, mean);
        let values = values.into_iter().map(|((x, y), value)| (x, y, value));
        Ok(self.with_shapes(match side {
            Some(side) => self.blank(title).shaded_cells(values, side, shading),
            None => self.blank(title).shaded_points(values, shading),
        }))
    }

    fn blank(&self, title: &str) -> Chart {
        let (unit, aspect) = if self.are_degrees {
            (" (degrees)", libm::cos(self.middle[1].to_radians()))
        } else {
            ("", 1.0)
        };
        let [x, y] = self.map.coordinates().names().map(|name| format!("{name}{unit}"));
        Chart::new(title, x, y).aspect(aspect)
    }

    /// Longitudes run on past the antimeridian, so that the map stays in one piece.
    fn spot(&self, &[x, y]: &[f64; 2]) -> (f64, f64) {
        let turns = if self.are_degrees { ((x - self.middle[0]) / 360.0).round() } else { 0.0 };
        (x - 360.0 * turns, y)
    }

    fn spots(&self, table: &Table) -> Result<Vec<(f64, f64)>> {
        let [xs, ys] =
            self.map.coordinates().names().map(|name| table.column_as(&Field::number(name)));
        let (xs, ys) = (xs?, ys?);
        Ok((0..table.row_count())
            .map(|row| self.spot(&[xs.encoded(row), ys.encoded(row)]))
            .collect())
    }

    fn with_shapes(&self, mut chart: Chart) -> Chart {
        let layers = self.map.layers().iter().map(|(name, shapes)| (name.as_str(), shapes));
        for (name, shapes) in layers.chain(self.map.barriers().map(|shapes| ("barriers", shapes))) {
            for line in thinned(shapes, |position| self.map.covers(position)) {
                let draw = if line.len() == 1 { Chart::points } else { Chart::line };
                chart = draw(chart, name, line.iter().map(|at| self.spot(at)).collect::<Vec<_>>());
            }
        }
        chart
    }

    /// The place tests to draw, each with its number.
    fn drawn(&self) -> impl Iterator<Item = (usize, &Boundary)> {
        (1..=DRAWN_TESTS).zip(self.boundaries.iter().filter(|test| !test.lines.is_empty()))
    }

    fn with_tests(&self, mut chart: Chart) -> Chart {
        for (number, test) in self.drawn() {
            for line in &test.lines {
                chart = chart.outline("", line.iter().map(|at| self.spot(at)));
            }
            if let Some(line) = test.lines.iter().max_by_key(|line| line.len()) {
                chart = chart.label(number.to_string(), self.spot(&line[line.len() / 2]));
            }
        }
        chart
    }

    fn list_tests(&self, page: &mut Page) {
        let line = |(number, test): (usize, &Boundary)| {
            [number.to_string(), test.condition.clone(), test.rows.to_string()]
        };
        let lines: Vec<_> = self.drawn().map(line).collect();
        if !lines.is_empty() {
            let title = format!(
                "The edges of {} of the tree's {}. Each applies only to the rows that reach it",
                lines.len(),
                count(self.boundaries.len(), "place test")
            );
            page.titled_table(title, ["Edge", "Test", "Training rows"], lines);
        }
    }
}

/// The longest outlines that touch the map, with few enough positions for a page.
fn thinned(shapes: &Shapes, is_shown: impl Fn([f64; 2]) -> bool) -> Vec<Vec<[f64; 2]>> {
    let mut lines: Vec<_> = shapes
        .outlines()
        .filter(|line| line.len() == 2 || line.iter().any(|&at| is_shown(at)))
        .collect();
    lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
    lines.truncate(DRAWN_POSITIONS / 10);
    let step = lines.iter().map(|line| line.len()).sum::<usize>().div_ceil(DRAWN_POSITIONS);
    let thin = |line: &[[f64; 2]]| {
        line[..line.len() - 1].iter().step_by(step).chain(line.last()).copied().collect()
    };
    lines.into_iter().map(thin).collect()
}
