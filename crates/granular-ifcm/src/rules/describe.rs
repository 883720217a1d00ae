//! The curves and the rules in the user's own names and units.

use std::f64::consts::LN_2;
use std::fmt::{self, Display};

use core_data::Model;
use core_data::internal::numeric::exp;
use core_data::text::{count, number, number_beside, score};
use serde::Serialize;

use super::GranularModel;
use super::bank::{Reaches, Rule};
use super::curve::Curve;
use crate::explanation::signed;
use crate::feature::Feature;

const PRINTED_CURVES: usize = 20;
const PRINTED_KNOTS: usize = 5;
const PRINTED_CATEGORIES: usize = 8;
const PRINTED_SLOPES: usize = 3;

/// What one column adds to a prediction on its own. It averages zero over the training rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The column's name.
    pub column: String,
    /// What each of its values adds.
    pub shape: Shape,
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

/// One rule. A row gives it a strength: its weight, times a factor from each condition. The rules'
/// outputs and reaches are averaged in proportion to their strengths.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FuzzyRule {
    /// The sharpest first. A rule with none applies wherever the others are weak.
    pub conditions: Vec<Condition>,
    /// Its strength when every condition is fully met.
    pub weight: f64,
    /// What it adds to the curves, before its slopes.
    pub adds: f64,
    /// How that changes with the inputs, the most telling first.
    pub slopes: Vec<Slope>,
    /// How far its interval reaches down, at the model's coverage.
    pub below: f64,
    /// How far its interval reaches up.
    pub above: f64,
}

/// A condition of a [`FuzzyRule`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Condition {
    /// A number is about some value. The factor falls as a bell curve from 1 at the centre.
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
        /// The category.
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
    /// If there is one, the input is 1 in this category and 0 in any other.
    pub category: Option<String>,
    /// What each unit of the input adds.
    pub slope: f64,
    /// The input's training mean; 0 for a category.
    pub from: f64,
}

impl GranularModel {
    /// The global part, the column with the widest range of effects first. A column that was found
    /// to say nothing has none.
    pub fn effects(&self) -> Vec<Effect> {
        let span = |curve: &Curve| {
            let values = || curve.values.iter().copied();
            values().fold(0.0, f32::max) - values().fold(0.0, f32::min)
        };
        let mut curves: Vec<&Curve> = self.predictor.state.curves.iter().collect();
        curves.sort_by(|a, b| span(b).total_cmp(&span(a)));
        curves.into_iter().map(|curve| self.effect(curve)).collect()
    }

    fn effect(&self, curve: &Curve) -> Effect {
        let field = &self.schema().fields()[curve.column];
        let adds =
            curve.values.iter().map(|&value| f64::from(value) * self.predictor.state.target.spread);
        let shape = if curve.knots.is_empty() {
            let known = adds.enumerate().filter(|(_, adds)| *adds != 0.0);
            let mut all: Vec<_> =
                known.map(|(code, adds)| (field.show(code as f64), adds)).collect();
            all.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            Shape::Categories(all)
        } else {
            Shape::Curve(curve.knots.iter().copied().zip(adds).collect())
        };
        Effect { column: field.name().to_owned(), shape }
    }

    /// The rules, those that fire most first. Any rule without conditions comes last.
    pub fn rules(&self) -> Vec<FuzzyRule> {
        self.predictor
            .state
            .rules
            .iter()
            .enumerate()
            .map(|(at, rule)| self.rule(at, rule))
            .collect()
    }

    fn rule(&self, index: usize, rule: &Rule) -> FuzzyRule {
        let (features, unit) = (&self.predictor.state.features, self.predictor.state.target.spread);
        let (mut log_weight, mut adds) =
            (f64::from(rule.log_weight), f64::from(rule.offset) * unit);
        let mut conditions = Vec::new();
        for (at, sharpness) in largest_first(&rule.sharpness) {
            let ((column, category), scale) = (self.names(&features[at]), features[at].scale);
            let (centre, sharpness) = (scale.invert(rule.centre[at].into()), sharpness.abs());
            conditions.push(match category {
                None => Condition::About {
                    column,
                    centre,
                    reach: LN_2.sqrt() / sharpness * scale.spread,
                },
                Some(category) => {
                    let cost = |distance: f64| sharpness * sharpness * distance * distance;
                    let (with, without) = (cost(1.0 - centre), cost(centre));
                    log_weight -= with.min(without);
                    let otherwise = exp(-(with - without).abs());
                    Condition::Is { column, category, negated: with > without, otherwise }
                }
            });
        }
        let mut slopes = Vec::new();
        for (at, slope) in largest_first(&rule.slopes) {
            let ((column, category), scale) = (self.names(&features[at]), features[at].scale);
            let slope = slope * unit / scale.spread;
            let from = if category.is_some() { 0.0 } else { scale.offset };
            adds -= slope * (scale.offset - from);
            slopes.push(Slope { column, category, slope, from });
        }
        let Reaches { below, above } = self.predictor.reaches;
        let [below, above] = [below, above].map(|all| f64::from(all[index]) * unit * self.stretch);
        FuzzyRule { conditions, weight: exp(log_weight), adds, slopes, below, above }
    }

    fn names(&self, feature: &Feature) -> (String, Option<String>) {
        let field = &self.schema().fields()[feature.column];
        (field.name().to_owned(), feature.category.map(|code| field.show(code.into())))
    }

    /// A value of a column, with enough digits to show differences of `spread`.
    fn value(&self, column: &str, value: f64, spread: f64) -> String {
        match self.schema().fields().iter().find(|field| field.is_date() && field.name() == column)
        {
            Some(date) => date.show(value.round()),
            None => number_beside(value, spread),
        }
    }

    /// A rule's conditions in words.
    pub(super) fn words(&self, rule: &FuzzyRule) -> String {
        let words = rule.conditions.iter().map(|condition| match condition {
            Condition::About { column, centre, reach } => {
                let centre = self.value(column, *centre, *reach);
                format!("{column} is about {centre} (±{})", number(*reach))
            }
            Condition::Is { column, category, negated, otherwise } => {
                let not = if *negated { "not " } else { "" };
                format!("{column} is {not}{category} (else ×{})", score(*otherwise))
            }
        });
        let words = words.collect::<Vec<_>>().join(" AND ");
        if words.is_empty() { "otherwise".into() } else { words }
    }

    fn write_effect(
        &self,
        f: &mut fmt::Formatter<'_>,
        Effect { column, shape }: &Effect,
    ) -> fmt::Result {
        let parts: Vec<String> = match shape {
            Shape::Curve(points) => {
                let (last, shown) = (points.len() - 1, shown(f, points.len(), PRINTED_KNOTS));
                let spread = (points[last].0 - points[0].0) / last as f64;
                let points = (0..shown).map(|at| points[at * last / (shown - 1)]);
                points
                    .map(|(x, adds)| {
                        format!("{} at {}", signed(adds), self.value(column, x, spread))
                    })
                    .collect()
            }
            Shape::Categories(all) => {
                let (some, rest) = all.split_at(shown(f, all.len(), PRINTED_CATEGORIES));
                let some =
                    some.iter().map(|(category, adds)| format!("{} for {category}", signed(*adds)));
                some.chain((!rest.is_empty()).then(|| format!("and {} more", rest.len()))).collect()
            }
        };
        writeln!(f, "  {column}: {}", parts.join(", "))
    }

    fn write_consequent(&self, f: &mut fmt::Formatter<'_>, rule: &FuzzyRule) -> fmt::Result {
        write!(f, "     THEN add {}", number(rule.adds))?;
        let (some, rest) = rule.slopes.split_at(shown(f, rule.slopes.len(), PRINTED_SLOPES));
        for Slope { column, category, slope, from } in some {
            write!(f, " {} {}", if *slope < 0.0 { '-' } else { '+' }, number(slope.abs()))?;
            let sign = if *from < 0.0 { '+' } else { '-' };
            match category {
                Some(category) => write!(f, " [{column} is {category}]")?,
                None => {
                    let spread = self.predictor.state.target.spread / slope.abs();
                    write!(f, " ({column} {sign} {})", self.value(column, from.abs(), spread))?
                }
            }
        }
        if !rest.is_empty() {
            write!(f, " + {}", count(rest.len(), "smaller term"))?;
        }
        let (below, above, weight) = (number(rule.below), number(rule.above), score(rule.weight));
        writeln!(f, "; interval -{below} to +{above}; weight {weight}")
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

/// How many of `all` things to print.
fn shown(f: &fmt::Formatter<'_>, all: usize, usual: usize) -> usize {
    if f.alternate() { all } else { all.min(usual) }
}

impl Display for GranularModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (effects, rules) = (self.effects(), self.rules());
        let (target, coverage) = (self.target_name(), self.coverage());
        let (curves, rule_count) = (count(effects.len(), "curve"), count(rules.len(), "rule"));
        writeln!(
            f,
            "Intervals for {target} at a coverage of {coverage}, from {curves} and {rule_count}."
        )?;
        let baseline = number_beside(self.baseline(), self.predictor.state.target.spread);
        writeln!(f, "\nStart from {baseline}, and add for each input:")?;
        let (some, rest) = effects.split_at(shown(f, effects.len(), PRINTED_CURVES));
        some.iter().try_for_each(|effect| self.write_effect(f, effect))?;
        if !rest.is_empty() {
            writeln!(f, "  and {}", count(rest.len(), "smaller curve"))?;
        }
        writeln!(
            f,
            "\nThen blend the rules, each by its weight and by how well the row meets it:"
        )?;
        for ((rule, words), at) in rules.iter().zip(self.conditions()).zip(1..) {
            match rule.conditions.len() {
                0 => writeln!(f, "{at:>3}. OTHERWISE")?,
                _ => writeln!(f, "{at:>3}. IF {words}")?,
            }
            self.write_consequent(f, rule)?;
        }
        Ok(())
    }
}
