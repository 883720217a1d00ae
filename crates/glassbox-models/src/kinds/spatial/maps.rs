//! The maps of a report.

use core_data::{Answers, Field, Model, Table};
use glassbox_report::{Chart, Page, Shading};
use spatial_dt::{Boundary, Map, NumberSpatialModel, Shapes, SpatialModel};

use crate::error::Result;

/// More edges than this hide the map.
const DRAWN_TESTS: usize = 8;
/// Positions drawn of each layer.
const DRAWN_POSITIONS: usize = 4000;
/// The cells along the longer side of a map that covers the whole area.
const DRAWN_CELLS: f64 = 90.0;

pub(super) fn classes(page: &mut Page, model: &SpatialModel, table: Option<&Table>) -> Result<()> {
    let sheet = Sheet::new(model.map());
    let mut chart = sheet.blank("Predicted classes and place tests");
    if let Some(table) = table {
        let (spots, answers) = (sheet.spots(table)?, model.answers(table)?);
        let Some(classes) = answers.classes else { return Ok(()) };
        for (class, label) in (0..).zip(classes.labels.iter()) {
            let own = classes.codes.iter().zip(&spots).filter(|(code, _)| **code == class);
            let spots: Vec<_> = own.map(|(_, spot)| *spot).collect();
            if !spots.is_empty() {
                chart = chart.points(label.as_str(), spots);
            }
        }
    } else if sheet.drawn().next().is_none() {
        return Ok(());
    }
    page.heading("The map").figure(&sheet.with_tests(sheet.with_shapes(chart)));
    sheet.list_tests(page);
    Ok(())
}

/// Predictions and widths over the whole area if the model needs only places, and else at the rows.
/// Errors at the rows.
pub(super) fn numbers(
    page: &mut Page,
    model: &NumberSpatialModel,
    table: Option<&Table>,
) -> Result<()> {
    let (map, sheet) = (model.map(), Sheet::new(model.map()));
    let [low, high] = map.extent();
    let grid = map.grid((high[0] - low[0]).max(high[1] - low[1]) / DRAWN_CELLS).ok();
    let cells = grid.map(|grid| map.cells(&grid, 0..grid.cell_count())).transpose()?;
    let (Some(rows), Some(target)) = (cells.as_ref().or(table), model.target()) else {
        return Ok(());
    };
    let Answers { numbers: Some(predictions), bounds: Some(bounds), .. } = model.answers(rows)?
    else {
        return Ok(());
    };
    let shaded = |title: String, values: Vec<f64>| -> Result<Chart> {
        let (chart, values) = (sheet.blank(&title), sheet.with_values(rows, values)?);
        Ok(sheet.with_shapes(match grid {
            Some(grid) => chart.shaded_cells(values, grid.cell),
            None => chart.shaded_points(values, Shading::Rising),
        }))
    };
    let name = target.name();
    page.heading("The map")
        .figure(&sheet.with_tests(shaded(format!("Predicted {name}"), predictions)?));
    sheet.list_tests(page);
    let widths = bounds.upper.iter().zip(&bounds.lower).map(|(upper, lower)| upper - lower);
    page.figure(&shaded(format!("Width of the interval for {name}"), widths.collect())?);

    let Some(table) = table.filter(|table| table.column(name).is_ok()) else { return Ok(()) };
    let (actual, predicted) = (table.column_as(target)?, model.answers(table)?.numbers);
    let errors = predicted.iter().flatten().enumerate().map(|(row, own)| own - actual.encoded(row));
    let errors = sheet.with_values(table, errors.collect())?;
    let chart = sheet.blank(&format!("Errors: predicted less actual {name}"));
    page.figure(&sheet.with_shapes(chart.shaded_points(errors, Shading::Signed)));
    Ok(())
}

/// What all the maps of one model share.
struct Sheet<'a> {
    map: Map<'a>,
    middle: [f64; 2],
    are_degrees: bool,
    boundaries: Vec<Boundary>,
}

impl<'a> Sheet<'a> {
    fn new(map: Map<'a>) -> Self {
        let [low, high] = map.extent();
        let middle = [0, 1].map(|axis| low[axis].midpoint(high[axis]));
        Self {
            map,
            middle,
            are_degrees: map.coordinates().are_degrees(),
            boundaries: map.boundaries(),
        }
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

    fn with_values(&self, table: &Table, values: Vec<f64>) -> Result<Vec<(f64, f64, f64)>> {
        Ok(self
            .spots(table)?
            .into_iter()
            .zip(values)
            .map(|((x, y), value)| (x, y, value))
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
            page.paragraph(format!(
                "The edges of {} of the tree's {}. Each applies only to the rows that reach it.",
                lines.len(),
                core_data::text::count(self.boundaries.len(), "place test")
            ));
            page.table(["Edge", "Test", "Training rows"], lines);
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
