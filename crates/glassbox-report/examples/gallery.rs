//! Prints a page with every kind of figure, on made-up numbers.

use glassbox_report::{BarChart, Chart, Diagram, HeatMap, Page};

fn main() {
    let mut page = Page::new("Gallery");
    page.paragraph("Every kind of figure, on made-up numbers.");
    page.table(["Model", "Accuracy"], [["Rules", "0.91"], ["Majority class", "0.58"]]);
    page.preformatted("if x < 3\n  then red");
    charts(page.heading("Charts"));
    grids(page.heading("Bars and grids"));
    diagrams(page.heading("Diagrams"));
    println!("{}", page.html());
}

fn charts(page: &mut Page) {
    let sizes = [100.0, 300.0, 1000.0, 3000.0, 10_000.0_f64];
    page.figure(
        &Chart::new("Build time", "Rows", "Time (ms)")
            .line("Linear", sizes.map(|rows| (rows, rows / 500.0)))
            .error_bars("Linear", sizes.map(|rows| (rows, rows / 900.0, rows / 300.0)))
            .line("Quadratic", sizes.map(|rows| (rows, rows * rows / 1e5)))
            .band("Quadratic", sizes.map(|rows| (rows, rows * rows / 2e5, rows * rows / 5e4)))
            .horizontal("Budget", 100.0)
            .log_x()
            .log_y(),
    );

    let bell = |x: f64| (-x * x / 2.0).exp() / std::f64::consts::TAU.sqrt();
    let steps = |count: i32| (-count..count).map(move |at| 4.0 * f64::from(at) / f64::from(count));
    page.figure(
        &Chart::new("A density over its histogram", "Length (mm)", "Density")
            .histogram("Rows", steps(10).map(|x| (x, x + 0.4, bell(x + 0.2))))
            .line("Model", steps(100).map(|x| (x, bell(x))))
            .vertical("Mean", 0.0),
    );

    let ray = |radius: f64, angle: f64| (5e5 + radius * angle.cos(), 4.2e6 + radius * angle.sin());
    let spiral =
        |from: i32, to: i32| (from..to).map(f64::from).map(|at| ray(at.sqrt(), at * 2.399_963));
    page.figure(
        &Chart::new("A map of a million points", "Easting (m)", "Northing (m)")
            .points("Town", spiral(0, 300_000))
            .points("Country", spiral(300_000, 1_000_000))
            .outline("Place tests", (0..=63).map(|step| ray(550.0, f64::from(step) / 10.0)))
            .label("1", ray(550.0, 1.0))
            .aspect(1.0),
    );
    page.figure(
        &Chart::new("Predicted against actual", "Actual", "Predicted")
            .points("", steps(60).map(|x| (x, x + (x * 40.0).sin())))
            .diagonal("Perfect"),
    );
}

fn grids(page: &mut Page) {
    page.figure(
        &BarChart::new(
            "Gain",
            "Change in accuracy (points)",
            ["adult", "a table with a long name"],
        )
        .series("Learned weights", [1.52, 4.0])
        .series("Equal weights", [-0.4, 2.25]),
    );
    page.figure(&HeatMap::new(
        "Surface",
        "Index",
        ("Intervals", 2..=10),
        ("Clusters", 2..=10),
        |i, c| 0.7 - (i as f64 - 3.0).powi(2) / 90.0 + c as f64 / 130.0,
    ));
}

fn diagrams(page: &mut Page) {
    let graph = Diagram::new("A graph").node("Season").node("Rain").highlighted_node("Sprinkler");
    let graph = graph.node("Wet grass").node("Slippery").node("Unrelated");
    let edges = [(0, 1), (0, 2), (1, 3), (2, 3), (3, 4), (0, 4), (1, 4)];
    page.figure(&edges.into_iter().fold(graph, |graph, (from, to)| graph.edge(from, to, "")));

    for nodes in [7, 45] {
        let mut tree = Diagram::new("A tree").node("distance to the centre < 550 m");
        for node in 1..nodes {
            let answer = if node % 2 == 1 { "yes" } else { "no" };
            tree = tree.node(format!("Node {node}\n{} rows", 900 / node));
            tree = tree.edge((node - 1) / 2, node, answer);
        }
        page.figure(&tree);
    }
}
