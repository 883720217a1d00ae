//! The map and the tree of a report.

use core_data::{Field, Model, Table};
use glassbox_report::{Chart, Diagram, Page};
use spatial_dt::{Shapes, SpatialModel, TreeView};

use crate::error::Result;

/// More edges than this hide the map.
const DRAWN_TESTS: usize = 8;
/// Positions drawn of each layer.
const DRAWN_POSITIONS: usize = 4000;
const DRAWN_NODES: usize = 127;

pub(super) fn map(page: &mut Page, model: &SpatialModel, table: Option<&Table>) -> Result<()> {
    let boundaries = model.boundaries();
    let drawn: Vec<_> =
        boundaries.iter().filter(|test| !test.lines.is_empty()).take(DRAWN_TESTS).collect();
    let rows = table.map(|table| positions(model, table)).transpose()?.unwrap_or_default();
    let all = || rows.iter().chain(drawn.iter().flat_map(|test| test.lines.iter().flatten()));
    let Some(&[anchor, latitude]) = all().find(|position| !position[0].is_nan()) else {
        return Ok(());
    };
    let place = model.coordinates();
    // Longitudes run on past the antimeridian, so that the map stays in one piece.
    let turns = |x: f64| if place.are_degrees() { ((x - anchor) / 360.0).round() } else { 0.0 };
    let spot = |&[x, y]: &[f64; 2]| (x - 360.0 * turns(x), y);
    let [x, y] = place
        .names()
        .map(|name| if place.are_degrees() { format!("{name} (degrees)") } else { name.into() });
    let aspect = if place.are_degrees() { libm::cos(latitude.to_radians()) } else { 1.0 };
    let mut chart = Chart::new("Predicted classes and place tests", x, y).aspect(aspect);
    let answers = table.map(|table| model.predict(table)).transpose()?.unwrap_or_default();
    for (class, label) in
        (0..).zip(model.target().map(Field::labels).into_iter().flat_map(|labels| labels.iter()))
    {
        let own = answers.iter().zip(&rows).filter(|(answer, _)| answer.class() == class);
        let spots: Vec<_> = own.map(|(_, position)| spot(position)).collect();
        if !spots.is_empty() {
            chart = chart.points(label.as_str(), spots);
        }
    }
    let layers = model.layers().iter().map(|(name, shapes)| (name.as_str(), shapes));
    for (name, shapes) in layers.chain(model.barriers().map(|shapes| ("barriers", shapes))) {
        for line in thinned(shapes, |position| model.covers(position)) {
            let draw = if line.len() == 1 { Chart::points } else { Chart::line };
            chart = draw(chart, name, line.iter().map(spot).collect::<Vec<_>>());
        }
    }
    for (number, test) in (1..).zip(&drawn) {
        chart =
            test.lines.iter().fold(chart, |chart, line| chart.outline("", line.iter().map(spot)));
        if let Some(line) = test.lines.iter().max_by_key(|line| line.len()) {
            chart = chart.label(number.to_string(), spot(&line[line.len() / 2]));
        }
    }
    page.heading("The map").figure(&chart);
    if !drawn.is_empty() {
        page.paragraph(format!(
            "The edges of {} of the tree's {} place tests. Each applies only to the rows that reach it.",
            drawn.len(),
            boundaries.len()
        ));
        let lines = (1..).zip(drawn).map(|(number, test)| {
            [number.to_string(), test.condition.clone(), test.rows.to_string()]
        });
        page.table(["Edge", "Test", "Training rows"], lines);
    }
    Ok(())
}

/// Each row's coordinates.
fn positions(model: &SpatialModel, table: &Table) -> Result<Vec<[f64; 2]>> {
    let fields = model.schema().fields();
    let (xs, ys) = (table.column_as(&fields[0])?, table.column_as(&fields[1])?);
    Ok((0..table.row_count()).map(|row| [xs.encoded(row), ys.encoded(row)]).collect())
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

/// Draws the nodes that hold most rows, which are the top of the tree.
pub(super) fn tree(page: &mut Page, title: &str, TreeView { nodes, .. }: &TreeView) {
    let mut drawn: Vec<usize> = (0..nodes.len()).collect();
    drawn.sort_by_key(|&at| {
        std::cmp::Reverse(nodes[at].parent.map_or(usize::MAX, |parent| nodes[parent].rows))
    });
    drawn.truncate(DRAWN_NODES);
    drawn.sort_unstable();
    let mut diagram = Diagram::new(title);
    for (position, node) in drawn.iter().map(|&at| &nodes[at]).enumerate() {
        let add = if node.question.is_some() { Diagram::node } else { Diagram::highlighted_node };
        diagram = add(diagram, node.label());
        if let Some(parent) = node.parent.and_then(|parent| drawn.binary_search(&parent).ok()) {
            diagram = diagram.edge(parent, position, &node.reply);
        }
    }
    page.heading(title).figure(&diagram);
    if drawn.len() < nodes.len() {
        page.paragraph(format!("These are the top {} of its {} nodes.", drawn.len(), nodes.len()));
    }
}
