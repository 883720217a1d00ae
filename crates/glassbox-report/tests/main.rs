//! Figures and pages on awkward data.

use glassbox_report::{BarChart, Chart, Diagram, Figure, HeatMap, Page};

fn every_layer(name: &str, values: &[f64]) -> Chart {
    let points = || values.iter().copied().zip(values.iter().rev().copied());
    let triples = || points().map(|(a, b)| (a, b, a));
    let first = values.first().copied().unwrap_or(f64::NAN);
    Chart::new(name, name, name)
        .line(name, points())
        .points(name, points())
        .outline(name, points())
        .band(name, triples())
        .error_bars(name, triples())
        .histogram(name, triples())
        .horizontal(name, first)
        .vertical(name, first)
        .diagonal(name)
        .label(name, (first, first))
}

fn every_figure(name: &str, values: &[f64]) -> Vec<Box<dyn Figure>> {
    let chart = every_layer(name, values);
    let labels = vec![name; values.len()];
    vec![
        Box::new(chart.clone().log_x().log_y()),
        Box::new(chart.clone().log_x().aspect(1.0)),
        Box::new(chart.clone().aspect(1.0)),
        Box::new(chart.clone().y_range(3.0, 3.0)),
        Box::new(chart),
        Box::new(BarChart::new(name, name, &labels).series(name, values.to_vec()).series(name, [])),
        Box::new(HeatMap::new(name, name, (name, &labels), (name, &labels), |row, _| values[row])),
        Box::new(Diagram::new(name).node(name).highlighted_node(name).edge(0, 1, name)),
    ]
}

#[test]
fn awkward_numbers_never_reach_the_picture() {
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    let awkward = [
        nan,
        infinity,
        -infinity,
        0.0,
        7.0,
        1e9,
        1e9 + 1e-6,
        1e-9,
        5e-324,
        1e150,
        f64::MIN,
        f64::MAX,
    ];
    let pairs = awkward.iter().flat_map(|&a| awkward.map(|b| vec![a, b]));
    for values in pairs.chain([vec![], vec![1.0], awkward.to_vec()]) {
        for figure in every_figure("name", &values) {
            let svg = figure.svg();
            assert!(!svg.contains("NaN") && !svg.contains("inf"), "{values:?}: {svg}");
            let records = figure.records();
            assert!(records.iter().all(|record| record.len() == records[0].len()));
        }
    }
}

#[test]
fn labels_stay_text() {
    let label = "\"><script>\u{1}";
    let mut page = Page::new(label);
    page.heading(label).subheading(label).paragraph(label).preformatted(label);
    page.table([label], [[label]]);
    for figure in every_figure(label, &[1.0, 2.0]) {
        assert!(figure.svg().contains("&lt;script&gt;") && !figure.svg().contains('\u{1}'));
        page.figure(figure.as_ref());
    }
    assert!(!page.html().contains("<script"));
}

#[test]
fn a_million_points_make_a_small_figure() {
    let values: Vec<_> = (0..1_000_000).map(|at| (f64::from(at).powi(2) * 0.618).fract()).collect();
    let svg = every_layer("name", &values).svg();
    assert!(svg.len() < 400_000, "{} bytes", svg.len());
    assert!(svg.contains("of 1000000 points"));
}

#[test]
fn figures_say_what_they_leave_out() {
    let bars = BarChart::new("", "", 0..1000).series("", [1.0; 1000]);
    assert!(bars.svg().contains("first 100 of 1000 categories"));
    assert_eq!(bars.records().len(), 1001);
    let grid = HeatMap::new("", "", ("", 0..50), ("", 0..50), |_, _| 1.0);
    assert!(grid.svg().contains("1600 of 2500 cells"));
    let cycle = Diagram::new("").node("a").node("b").edge(0, 1, "").edge(1, 0, "").edge(1, 9, "");
    assert!(cycle.svg().contains("1 of 3 edges"));
    assert!(Diagram::new("").svg().starts_with("<svg"));
}

#[test]
fn points_land_where_the_axes_say() {
    // The axes run 3% past the data on each side of a plot 280 pixels high.
    let svg =
        Chart::new("", "", "").line("", [(0.0, 1.0), (1.0, 10.0), (2.0, 100.0)]).log_y().svg();
    assert!(svg.contains(" 272.1h0") && svg.contains(" 140h0") && svg.contains(" 7.9h0"), "{svg}");
}

#[test]
fn records_hold_the_numbers_in_full() {
    let grid = HeatMap::new("", "n", ("row", ["a", "b"]), ("column", [1, 2, 3]), |row, column| {
        (10 * row + column) as f64 + 0.123_456_789
    });
    assert_eq!(grid.records()[4], ["b", "1", "10.123456789"]);
    let chart = Chart::new("", "x", "y").band("range", [(1.0, 2.0, 3.0)]);
    assert_eq!(chart.records()[1], ["range", "1.0", "", "2.0", "3.0"]);
}
