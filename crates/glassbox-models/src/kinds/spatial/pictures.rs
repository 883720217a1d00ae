//! The tree, the curves and the variogram of a report.

use std::fmt::Display;

use glassbox_report::{BarChart, Chart, Diagram, Page};
use spatial_dt::{Effect, NumberSpatialModel, TreeView};

use crate::draft::Draft;

const DRAWN_NODES: usize = 127;
const DRAWN_EFFECTS: usize = 6;
const CURVE_POINTS: u32 = 100;

/// Draws the nodes that hold most rows, which are the top of the tree.
pub(super) fn tree(
    draft: &mut Draft<'_>,
    title: &str,
    TreeView { nodes, .. }: &TreeView<impl Display>,
) {
    let mut drawn: Vec<usize> =
        (0..nodes.len()).filter(|&at| nodes[at].rows >= draft.min_rows()).collect();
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
    let page = &mut draft.page;
    page.heading(title).figure(&diagram);
    if drawn.len() < nodes.len() {
        page.paragraph(format!("These are the top {} of its {} nodes.", drawn.len(), nodes.len()));
    }
}

pub(super) fn strongest_first(mut effects: Vec<Effect>) -> Vec<Effect> {
    let span = |effect: &Effect| {
        let adds: Vec<f64> = match effect {
            Effect::Line { knots, .. } => knots.iter().map(|knot| knot[1]).collect(),
            Effect::Categories { amounts, .. } => amounts.iter().map(|amount| amount.1).collect(),
        };
        adds.iter().copied().fold(0.0, f64::max) - adds.iter().copied().fold(0.0, f64::min)
    };
    effects.sort_by(|a, b| span(b).total_cmp(&span(a)));
    effects
}

/// Draws what the strongest inputs add under every rule.
pub(super) fn effects(page: &mut Page, target: &str, effects: Vec<Effect>) {
    if !effects.is_empty() {
        page.heading("Under every rule");
        page.paragraph("The strongest inputs. The tree's rules may add more for the same input.");
    }
    for effect in strongest_first(effects).into_iter().take(DRAWN_EFFECTS) {
        let (name, axis) = (effect.name(), format!("Added to {target}"));
        let title = format!("What {name} adds");
        match effect {
            Effect::Line { knots, .. } => {
                let line = knots.into_iter().map(|[value, adds]| (value, adds));
                page.figure(&Chart::new(title, name, axis).horizontal("", 0.0).line("", line))
            }
            Effect::Categories { mut amounts, .. } => {
                amounts.sort_by(|a, b| b.1.total_cmp(&a.1));
                let (categories, adds): (Vec<_>, Vec<_>) = amounts.into_iter().unzip();
                page.figure(&BarChart::new(title, axis, categories).series("", adds))
            }
        };
    }
}

pub(super) fn variogram(page: &mut Page, model: &NumberSpatialModel) {
    let (Some(variogram), lags) = (model.variogram(), model.lags()) else { return };
    let Some(farthest) = lags.last().map(|lag| lag.distance) else { return };
    let distances =
        (0..=CURVE_POINTS).map(|step| farthest * f64::from(step) / f64::from(CURVE_POINTS));
    let axis = if model.map().coordinates().are_degrees() { "Distance (m)" } else { "Distance" };
    let chart = Chart::new("Variogram of what the rules leave over", axis, "Semivariance")
        .line("Fitted", distances.map(|distance| (distance, variogram.at(distance))))
        .points("Measured", lags.iter().map(|lag| (lag.distance, lag.semivariance)))
        .horizontal("", 0.0);
    page.heading("The variogram").figure(&chart).paragraph(
        "Half the mean squared difference between two rows' residuals, by their distance. It is \
         fitted by likelihood, which heeds near pairs most. Where it reaches further one way than \
         another, distances are evened out.",
    );
}
