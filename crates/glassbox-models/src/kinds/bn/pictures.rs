//! A network's part of a report: its graph, and each node's distribution.

use bn_em_hs::{Changes, Density, Network, Posterior, Verdict};
use core_data::internal::numeric::{quantile, sorted_known};
use core_data::{Column, Table};
use glassbox_report::{BarChart, Chart, Diagram, Page};
use rayon::prelude::*;

use crate::error::Result;

const NODES_SHOWN: usize = 40;
const CATEGORIES_SHOWN: usize = 20;
const EDGES_SHOWN: usize = 20;
const BINS: usize = 40;
/// This share at each end of a distribution is left off its plot.
const TAIL: f64 = 0.002;

pub(super) fn graph(page: &mut Page, network: &Network, changes: Option<&Changes>) -> Result<()> {
    page.heading("The graph").figure(&diagram(network, changes)?);
    if !network.edges().is_empty() {
        page.figure(&strength_chart(network));
    }
    Ok(())
}

pub(super) fn distributions(
    page: &mut Page,
    network: &Network,
    table: Option<&Table>,
) -> Result<()> {
    page.heading("Each node's distribution");
    let fields = network.schema().fields();
    let table = table.map(|table| network.schema().align(table)).transpose()?;
    let posteriors = fields
        .par_iter()
        .take(NODES_SHOWN)
        .map(|field| network.query(field.name(), &network.schema().row()));
    for (node, posterior) in posteriors.collect::<Result<Vec<_>, _>>()?.iter().enumerate() {
        let (name, column) =
            (fields[node].name(), table.as_ref().map(|table| &table.columns()[node]));
        match posterior {
            Posterior::Number(density) => page.figure(&density_chart(name, density, column)),
            Posterior::Category(chances) => {
                page.figure(&category_chart(name, chances.iter(), column))
            }
        };
    }
    if fields.len() > NODES_SHOWN {
        page.paragraph(format!("These are the first {NODES_SHOWN} of {} nodes.", fields.len()));
    }
    Ok(())
}

fn diagram(network: &Network, changes: Option<&Changes>) -> Result<Diagram> {
    let mut diagram = Diagram::new("Edges lead from parents to children");
    for (node, field) in network.schema().fields().iter().enumerate() {
        let has_changed =
            changes.is_some_and(|changes| changes.nodes[node].verdict == Verdict::Changed);
        diagram = if has_changed {
            diagram.highlighted_node(field.name())
        } else {
            diagram.node(field.name())
        };
    }
    for (from, to) in network.edges() {
        diagram = diagram.edge(network.schema().column(from)?, network.schema().column(to)?, "");
    }
    Ok(diagram)
}

fn strength_chart(network: &Network) -> BarChart {
    let mut ranked: Vec<_> = network.edges().into_iter().zip(network.strengths()).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(EDGES_SHOWN);
    let names = ranked.iter().map(|((from, to), _)| format!("{from} → {to}"));
    let strengths = ranked.iter().map(|(_, strength)| (100.0 * strength).round() / 100.0);
    BarChart::new("The strongest edges", "Strength, from 0 to 1", names)
        .series("Strength", strengths)
}

/// The model is averaged over the same bins as the rows, since a heap has no density to draw.
fn density_chart(name: &str, density: &Density, column: Option<&Column>) -> Chart {
    let values = sorted_known(column.and_then(Column::as_numbers).unwrap_or_default());
    let low = density.quantile(TAIL).min(quantile(&values, TAIL));
    let high = density.quantile(1.0 - TAIL).max(quantile(&values, 1.0 - TAIL));
    let width = if high > low { (high - low) / (BINS - 1) as f64 } else { 1.0 };
    // Whole numbers get whole bins, or some bins would hold more of them than others.
    let is_whole = |at: usize| density.quantile(at as f64 / 10.0).fract() == 0.0;
    let width = if (1..10).all(is_whole) { width.ceil() } else { width };
    let centres = (0..).map(|bin| low + width * f64::from(bin));
    let centres: Vec<f64> =
        centres.take(BINS).take_while(|&centre| centre - width / 2.0 <= high).collect();
    let height = |share_up_to: &dyn Fn(f64) -> f64, centre: f64| {
        (share_up_to(centre + width / 2.0) - share_up_to(centre - width / 2.0)) / width
    };
    let mut chart = Chart::new(name, name, "Density");
    if !values.is_empty() {
        let share =
            |edge: f64| values.partition_point(|&value| value <= edge) as f64 / values.len() as f64;
        let bar =
            |&centre: &f64| (centre - width / 2.0, centre + width / 2.0, height(&share, centre));
        chart = chart.histogram("Given rows", centres.iter().map(bar));
    }
    chart.line(
        "Model",
        centres.iter().map(|&centre| (centre, height(&|edge| density.cdf(edge), centre))),
    )
}

fn category_chart<'a>(
    name: &str,
    chances: impl Iterator<Item = (&'a str, f64)>,
    column: Option<&Column>,
) -> BarChart {
    let mut ranked: Vec<(&str, f64)> = chances.collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(CATEGORIES_SHOWN);
    let chart = BarChart::new(name, "Share of rows", ranked.iter().map(|(label, _)| *label));
    let chart = chart.series("Model", ranked.iter().map(|(_, chance)| *chance));
    let Some(column) = column else { return chart };
    // A flag or a code is a column of numbers.
    let column = column.to_categories();
    let (codes, known) =
        (column.as_codes().unwrap_or_default(), column.row_count() - column.missing_count());
    let share = |label: &str| {
        let wanted = column.labels().find(label);
        codes.iter().filter(|&&code| Some(code) == wanted).count() as f64 / known.max(1) as f64
    };
    chart.series("Given rows", ranked.iter().map(|(label, _)| share(label)))
}
