//! The curves and the rules in the user's own names and units.

use std::f64::consts::LN_2;

use core_data::Field;
use core_data::internal::numeric::exp;
use core_data::text::{rough, score};
use serde::Serialize;

use super::averages::Averages;
use super::bank::Rule;
use super::curve::Curve;
use super::predictor::Predictor;
use super::tidy::{Axis, End};
use crate::columns::Columns;
use crate::feature::Feature;

/// A condition that leaves less than this where it is not met is put without its factor.
const MIN_SPOKEN_FACTOR: f64 = 0.001;

/// One input's whole mean effect: how the mean prediction moves when every training row is given
/// that value. It averages zero over those rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The column's name.
    pub column: String,
    /// What each of its values adds.
    pub shape: Shape,
    /// What a missing number adds, if training had gaps to learn that from. If not, the median
    /// stands in.
    pub missing: Option<f64>,
    /// The part of all this that comes through the rules and the target's bounds. It is taken from
    /// the rules' blend to leave the interaction.
    pub through_rules: Option<Box<Effect>>,
}

impl Effect {
    /// From the least that it adds to the most.
    pub fn span(&self) -> f64 {
        self.shape.span().max(self.missing.map_or(0.0, f64::abs))
    }
}

/// The form of an [`Effect`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// Rising values, each with what it adds. The curve is straight between them and flat beyond.
    Curve(Vec<(f64, f64)>),
    /// Categories, each with what it adds, the largest effect first. `?` is a missing one, and any
    /// other adds nothing.
    Categories(Vec<(String, f64)>),
}

impl Shape {
    pub(super) fn span(&self) -> f64 {
        let adds: Vec<f64> = match self {
            Self::Curve(points) => points.iter().map(|point| point.1).collect(),
            Self::Categories(all) => all.iter().map(|one| one.1).collect(),
        };
        adds.iter().copied().fold(0.0, f64::max) - adds.iter().copied().fold(0.0, f64::min)
    }
}

/// One rule. A row gives it a strength: its weight, times a factor from each condition. The rules'
/// outputs and reaches are averaged in proportion to their strengths.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FuzzyRule {
    /// The sharpest first. A rule with none applies wherever the others are weak.
    pub conditions: Vec<Condition>,
    /// The same, in words.
    pub words: String,
    /// Its mean weight over the training rows.
    pub share: Option<f64>,
    /// Its strength when every condition is fully met.
    pub weight: f64,
    /// What it adds, before its slopes.
    pub adds: f64,
    /// How that changes with the inputs, the most telling first.
    pub slopes: Vec<Slope>,
    /// How far its interval reaches down, at the model's coverage and before [`Widths`].
    pub below: f64,
    /// How far its interval reaches up.
    pub above: f64,
}

/// A condition of a [`FuzzyRule`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Condition {
    /// A number is about some value. The factor falls as a bell curve from 1 at the centre. Numbers
    /// are held within their usual range, so a centre at its end means "high" or "low".
    About {
        /// The column's name.
        column: String,
        /// Where the condition is fully met.
        centre: f64,
        /// The distance from the centre at which the factor is a half.
        reach: f64,
    },
    /// A column has, or has not, a category.
    Is {
        /// The column's name.
        column: String,
        /// The category; or the greater value of a column that has only two; or `missing`.
        category: String,
        /// Whether the condition is that it has not.
        negated: bool,
        /// The factor when the condition is not met.
        otherwise: f64,
    },
}

/// A linear term of a [`FuzzyRule`]: `slope * (input - from)`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Slope {
    /// The column's name.
    pub column: String,
    /// If there is one, the input is 1 where the column is this, as in [`Condition::Is`], and else 0.
    pub category: Option<String>,
    /// What each unit of the input adds.
    pub slope: f64,
    /// The input's training mean; 0 for a category.
    pub from: f64,
    /// The input's standard deviation; 1 for a category.
    pub spread: f64,
    /// The input is held within this range.
    pub within: [f64; 2],
}

/// What multiplies the reach that the rules give an interval.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Widths {
    /// At some rising predictions. The factors' logarithms are straight between them, and flat beyond.
    pub by_prediction: Vec<Reach>,
    /// Terms of the logarithm of a factor on both sides, the most telling first.
    pub by_input: Vec<Slope>,
}

/// The factors on an interval's reach at one prediction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reach {
    /// The prediction, before it is held to a floor or ceiling.
    pub prediction: f64,
    /// The factor on the reach down.
    pub below: f64,
    /// The factor on the reach up.
    pub above: f64,
}

/// A fitted model's parts, to be put in the user's terms.
pub(super) struct View<'a> {
    pub(super) columns: &'a Columns,
    pub(super) predictor: &'a Predictor,
    pub(super) averages: Option<&'a Averages>,
    pub(super) stretch: f64,
}

/// A value of a column, with the digits that matter beside `spread`.
pub(super) fn value(field: &Field, value: f64, spread: f64) -> String {
    if field.is_date() { field.show(value.round()) } else { rough(value, spread) }
}

impl View<'_> {
    pub(super) fn field(&self, column: usize) -> &Field {
        &self.columns.schema.fields()[column]
    }

    pub(super) fn field_named(&self, name: &str) -> &Field {
        let mut fields = self.columns.schema.fields().iter();
        fields.find(|field| field.name() == name).unwrap_or(&self.columns.target)
    }

    pub(super) fn in_units(&self, amount: f32) -> f64 {
        f64::from(amount) * self.predictor.state.target.spread
    }

    fn level(&self) -> f32 {
        self.averages.map_or(0.0, |averages| averages.level)
    }

    pub(super) fn baseline(&self) -> f64 {
        self.predictor.state.target.invert(self.level().into())
    }

    pub(super) fn through_rules(&self, curve: usize) -> Option<&Curve> {
        self.averages.map(|averages| &averages.through_rules[curve])
    }

    pub(super) fn mean_rule_width(&self) -> f32 {
        let (reaches, count) = (&self.predictor.reaches, self.predictor.state.rules.len());
        (0..count).map(|at| reaches.below[at] + reaches.above[at]).sum::<f32>() / count as f32
    }

    pub(super) fn effects(&self) -> Vec<Effect> {
        let whole = |(at, own): (usize, &Curve)| match self.through_rules(at) {
            Some(more) => Effect {
                through_rules: Some(Box::new(self.effect(more))),
                ..self.effect(&own.plus(more))
            },
            None => self.effect(own),
        };
        let mut effects: Vec<Effect> =
            self.predictor.state.curves.iter().enumerate().map(whole).collect();
        effects.sort_by(|a, b| b.span().total_cmp(&a.span()));
        effects
    }

    fn effect(&self, curve: &Curve) -> Effect {
        let field = self.field(curve.column);
        let adds = curve.values.iter().map(|&value| self.in_units(value));
        let shape = if curve.knots.is_empty() {
            let known = adds.enumerate().filter(|(_, adds)| *adds != 0.0);
            let mut all: Vec<_> =
                known.map(|(at, adds)| (field.show(curve.cell(at)), adds)).collect();
            all.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            Shape::Categories(all)
        } else {
            Shape::Curve(curve.knots.iter().copied().zip(adds).collect())
        };
        let missing = curve.has_gap_value().then(|| self.in_units(curve.at(f64::NAN)));
        Effect { column: field.name().to_owned(), shape, missing, through_rules: None }
    }

    pub(super) fn rules(&self) -> Vec<FuzzyRule> {
        let rules = self.predictor.state.rules.iter().enumerate();
        let mut rules: Vec<FuzzyRule> = rules.map(|(at, rule)| self.rule(at, rule)).collect();
        // Only the weights' ratios count. So far they are logarithms.
        let first = rules[0].weight;
        rules.iter_mut().for_each(|rule| rule.weight = exp(rule.weight - first));
        rules
    }

    fn rule(&self, index: usize, rule: &Rule) -> FuzzyRule {
        let (mut log_weight, mut conditions, mut words) =
            (f64::from(rule.log_weight), Vec::new(), Vec::new());
        for (at, sharpness) in largest_first(&rule.sharpness) {
            let (feature, centre) = (&self.predictor.state.features[at], rule.centre[at]);
            let end = Axis::of(feature).end_at(centre, sharpness as f32);
            let (field, centre) = (self.field(feature.column), feature.scale.invert(centre.into()));
            let (column, sharpness) =
                (field.name().to_owned(), sharpness.abs() / feature.scale.spread);
            let condition = match self.category(feature) {
                None => Condition::About { column, centre, reach: LN_2.sqrt() / sharpness },
                Some(category) => {
                    let cost = |value: f64| {
                        (sharpness * (value - centre)) * (sharpness * (value - centre))
                    };
                    let (with, without) = (cost(feature.max), cost(feature.min));
                    log_weight -= with.min(without);
                    let otherwise = exp(-(with - without).abs());
                    Condition::Is { column, category, negated: with > without, otherwise }
                }
            };
            words.push(in_words(&condition, field, feature, end));
            conditions.push(condition);
        }
        let (slopes, shift) = self.slopes(&rule.slopes, self.in_units(1.0));
        let reaches = &self.predictor.reaches;
        let [below, above] = [reaches.below[index], reaches.above[index]]
            .map(|reach| self.in_units(reach) * self.stretch * exp(self.width_slopes().1));
        FuzzyRule {
            conditions,
            words: if words.is_empty() { "otherwise".into() } else { words.join(" AND ") },
            share: self.averages.map(|averages| averages.shares[index].into()),
            weight: log_weight,
            adds: self.in_units(rule.offset - self.level()) + shift,
            slopes,
            below,
            above,
        }
    }

    /// What a feature of two values stands for.
    fn category(&self, feature: &Feature) -> Option<String> {
        let field = self.field(feature.column);
        match feature.category {
            _ if feature.is_gap => Some("missing".into()),
            Some(code) => Some(field.show(code.into())),
            None => feature.is_flag().then(|| field.show(feature.max)),
        }
    }

    /// Slopes on the scaled features in the user's units, and the constant that is left when those
    /// of flags count from 0 and not from their means.
    fn slopes(&self, slopes: &[f32], unit: f64) -> (Vec<Slope>, f64) {
        let mut constant = 0.0;
        let slope = |(at, slope): (usize, f64)| {
            let feature @ Feature { min, max, scale, .. } = &self.predictor.state.features[at];
            let (column, category) =
                (self.field(feature.column).name().to_owned(), self.category(feature));
            if category.is_some() {
                constant += slope * unit * scale.apply(*min);
                return Slope {
                    column,
                    category,
                    slope: slope * unit,
                    from: 0.0,
                    spread: 1.0,
                    within: [0.0, 1.0],
                };
            }
            let (slope, within) = (slope * unit / scale.spread, [*min, *max]);
            Slope { column, category, slope, from: scale.offset, spread: scale.spread, within }
        };
        (largest_first(slopes).into_iter().map(slope).collect(), constant)
    }

    fn width_slopes(&self) -> (Vec<Slope>, f64) {
        self.slopes(&self.predictor.state.widening.by_feature, 1.0)
    }

    pub(super) fn widths(&self) -> Widths {
        let state = &self.predictor.state;
        let reach = |&knot: &f32| {
            let logs = state.widening.by_prediction(knot);
            let prediction = state.target.invert(knot.into());
            Reach { prediction, below: exp(logs.below.into()), above: exp(logs.above.into()) }
        };
        let mut by_prediction: Vec<Reach> = state.widening.knots.iter().map(reach).collect();
        if by_prediction.iter().all(|reach| reach.below == 1.0 && reach.above == 1.0) {
            by_prediction.clear();
        }
        Widths { by_prediction, by_input: self.width_slopes().0 }
    }
}

fn in_words(condition: &Condition, field: &Field, feature: &Feature, end: Option<End>) -> String {
    match *condition {
        Condition::About { ref column, centre, reach } => {
            let [least, low, middle, high, greatest] =
                [feature.min, centre - reach, centre, centre + reach, feature.max]
                    .map(|at| value(field, at, reach));
            match end {
                Some(End::High) => format!("{column} is high (from {greatest}, half at {low})"),
                Some(End::Low) => format!("{column} is low (up to {least}, half at {high})"),
                None => format!("{column} is about {middle} (±{})", rough(reach, reach)),
            }
        }
        Condition::Is { ref column, ref category, negated, otherwise } => {
            let fact = match feature.category {
                // "Is yes" reads better than "is not no".
                Some(code @ 0..2) if negated && field.labels().len() == 2 => {
                    format!("{column} is {}", field.show((1 - code).into()))
                }
                _ => format!("{column} is {}{category}", if negated { "not " } else { "" }),
            };
            if otherwise < MIN_SPOKEN_FACTOR {
                fact
            } else {
                format!("{fact} (else ×{})", score(otherwise))
            }
        }
    }
}

/// The numbers that are not zero, each with its position.
fn largest_first(numbers: &[f32]) -> Vec<(usize, f64)> {
    let mut all: Vec<(usize, f64)> =
        numbers.iter().map(|&one| f64::from(one)).enumerate().collect();
    all.retain(|(_, number)| *number != 0.0);
    all.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    all
}
