//! A network's part of a report: its graph, what changed, and each node's distribution.

use bn_em_hs::{Changes, Density, Network, Posterior, Verdict};
use core_data::internal::numeric::{quantile, sorted_known};
use core_data::{Column, Table, text};
use glassbox_report::{BarChart, Chart, Diagram, Page};
use rayon::prelude::*;

use crate::error::Result;

const NODES_SHOWN: usize = 40;
const CATEGORIES_SHOWN: usize = 20;
const BINS: usize = 40;
const CURVE_POINTS: usize = 160;
/// This share at each end of a distribution is left off its plot.
const TAIL: f64 = 0.002;

pub(super) fn add(
    page: &mut Page,
    network: &Network,
    table: Option<&Table>,
    changes: Option<&Changes>,
) -> Result<()> {
    page.heading("The graph").figure(&graph(network, changes)?);
    if let Some(changes) = changes {
        page.heading("Which nodes changed");
        page.paragraph("Each node is tested on the given rows for a change in how it depends on its parents. Those that changed are highlighted in the graph.");
        let rows = changes.nodes.iter().map(|node| {
            let p_value = node.p_value.map(text::score).unwrap_or_default();
            let finding = node.finding.iter().map(|finding| format!(" {finding}"));
            [node.node.clone(), node.verdict.to_string() + &String::from_iter(finding), p_value]
        });
        page.table(["Node", "Finding", "Corrected p-value"], rows);
    }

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

fn graph(network: &Network, changes: Option<&Changes>) -> Result<Diagram> {
    let mut diagram =
        Diagram::new("Edges lead from parents to children, with their strengths from 0 to 1");
    for (node, field) in network.schema().fields().iter().enumerate() {
        let has_changed =
            changes.is_some_and(|changes| changes.nodes[node].verdict == Verdict::Changed);
        diagram = if has_changed {
            diagram.highlighted_node(field.name())
        } else {
            diagram.node(field.name())
        };
    }
    for ((from, to), strength) in network.edges().into_iter().zip(network.strengths()) {
        let (from, to) = (network.schema().column(from)?, network.schema().column(to)?);
        diagram = diagram.edge(from, to, format!("{strength:.2}"));
    }
    Ok(diagram)
}

fn density_chart(name: &str, density: &Density, column: Option<&Column>) -> Chart {
    let values = sorted_known(column.and_then(Column::as_numbers).unwrap_or_default());
    let low = density.quantile(TAIL).min(quantile(&values, TAIL));
    let high = density.quantile(1.0 - TAIL).max(quantile(&values, 1.0 - TAIL));
    let steps = |count: usize| -> Vec<f64> {
        (0..=count).map(|step| low + (high - low) * step as f64 / count as f64).collect()
    };
    let mut chart = Chart::new(name, name, "Density");
    if !values.is_empty() && high > low {
        let share_below =
            |edge: f64| values.partition_point(|&value| value < edge) as f64 / values.len() as f64;
        let bar = |bin: &[f64]| {
            (bin[0], bin[1], (share_below(bin[1]) - share_below(bin[0])) / (bin[1] - bin[0]))
        };
        chart = chart.histogram("Given rows", steps(BINS).windows(2).map(bar));
    }
    let grid = steps(CURVE_POINTS);
    chart.line("Model", grid.iter().copied().zip(density.densities(&grid)))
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
