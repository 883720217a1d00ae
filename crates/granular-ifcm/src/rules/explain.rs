//! Taking one answer of the default model apart.

use std::sync::Arc;

use core_data::Novelties;
use core_data::internal::numeric::{argmax, exp};

use super::bank::PerRule;
use super::describe::View;
use super::predictor::{Parts, scaled};
use super::width::Sides;
use crate::{Cause, Explanation, Factor, Firing, Interval, Term, Width};

/// A row, and what the model said of it.
pub(super) struct Answered<'a> {
    pub(super) cells: &'a [f64],
    pub(super) interval: Interval,
    pub(super) reach_for_gaps: Option<f64>,
    pub(super) novelties: Novelties,
}

pub(super) fn explanation(
    view: &View<'_>,
    conditions: &[Arc<str>],
    row: Answered<'_>,
) -> Explanation {
    let Answered { cells, interval, .. } = row;
    let (state, parts) = (&view.predictor.state, view.predictor.parts(cells));
    let terms = state.curves.iter().enumerate().map(|(at, curve)| {
        let cell = cells[curve.column];
        let through_rules = view.through_rules(at).map_or(0.0, |more| more.at(cell));
        let adds = view.in_units(curve.at(cell)) + view.in_units(through_rules);
        Term::new(view.field(curve.column), cell, adds)
    });
    let terms: Vec<Term> = terms.collect();
    let interaction =
        interval.prediction - view.baseline() - terms.iter().map(|term| term.adds).sum::<f64>();

    // A rule's part is its weight in the interaction, and in how far its output leads the blend.
    let rules = 0..conditions.len();
    let total: f64 = rules.clone().map(|at| f64::from(parts.weights[at])).sum();
    let weight = |at: usize| f64::from(parts.weights[at]) / total;
    let blend: f64 = rules.clone().map(|at| weight(at) * view.in_units(parts.outputs[at])).sum();
    let Sides { below, above } = &view.predictor.reaches;
    let share = |reaches: &PerRule, at: usize| {
        let part = |at: usize| weight(at) * f64::from(reaches[at]);
        part(at) / rules.clone().map(part).sum::<f64>()
    };
    let firings = rules.clone().map(|at| Firing {
        rule: at + 1,
        condition: conditions[at].clone(),
        weight: weight(at),
        adds: weight(at) * (interaction + view.in_units(parts.outputs[at]) - blend),
        below: share(below, at) * (interval.prediction - interval.lower),
        above: share(above, at) * (interval.upper - interval.prediction),
    });
    let (target, width) = (view.columns.target.name(), Some(width(view, &parts, &row)));
    let explanation = Explanation::new(target, interval, view.baseline(), terms, firings.collect());
    Explanation { width, novelties: row.novelties, ..explanation }
}

fn width(view: &View<'_>, parts: &Parts, row: &Answered<'_>) -> Width {
    let state = &view.predictor.state;
    let own_rules = parts.blends.width();
    let (usual_rules, usual) = match view.averages {
        Some(averages) => (averages.rules_width, averages.width),
        None => (view.mean_rule_width(), view.mean_rule_width()),
    };
    let rule = argmax(&parts.weights) + 1;
    let mut factors = vec![Factor {
        cause: Cause::Rules { strongest: rule },
        times: (own_rules / usual_rules).into(),
    }];
    let features: Vec<_> = state.features.iter().zip(&state.widening.by_feature).collect();
    for own in features.chunk_by(|a, b| a.0.column == b.0.column) {
        let (field, cell) = (view.field(own[0].0.column), row.cells[own[0].0.column]);
        let log: f32 =
            own.iter().map(|(feature, slope)| *slope * scaled(feature, feature.value(cell))).sum();
        let cause = Cause::Input { column: field.name().to_owned(), value: field.show(cell) };
        factors.push(Factor { cause, times: exp(log.into()) });
    }
    let so_far: f64 = factors.iter().map(|factor| factor.times).product();
    factors.push(Factor {
        cause: Cause::Prediction,
        times: f64::from(parts.reaches.width() / usual) / so_far,
    });

    let plain = view.predictor.estimate(row.cells).stretched(view.stretch);
    let widened = row.reach_for_gaps.map_or(plain, |extra| plain.widened(extra));
    let [plain, widened] = [plain, widened].map(|estimate| estimate.below + estimate.above);
    factors.push(Factor { cause: Cause::Gaps, times: widened / plain });
    factors.push(Factor { cause: Cause::Bounds, times: row.interval.width() / widened });
    Width::new(view.stretch * view.in_units(usual), factors)
}
