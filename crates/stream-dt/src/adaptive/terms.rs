//! The parts of an adaptive model, in the user's names and units.

use std::fmt::{self, Display};

use core_data::Schema;
use core_data::text::{count, number, number_beside, signed};
use serde::Serialize;

use super::rule::Rule;
use super::scale::Scale;
use crate::condition::{Comparison, Condition, joined, premise};

/// An explanation prints so many parts, and the sum of the rest.
const SHOWN_PARTS: usize = 8;

/// A part of the score of every class, or of a predicted number.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Term {
    /// Always 1.
    Constant,
    /// A number's distance from its mean in standard deviations, cut off at 3; 0 if it is missing.
    Linear {
        /// The column's name.
        column: String,
        /// Its recent mean.
        mean: f64,
        /// Its recent standard deviation.
        deviation: f64,
    },
    /// 1 if every condition holds, and otherwise 0.
    Rule {
        /// One to four conditions.
        conditions: Vec<Condition>,
    },
    /// The share of a row that falls to this centre: near 1 where it is much the nearest.
    Centre {
        /// Its value in each column that distances use, the one that counts most first.
        position: Vec<(String, f64)>,
    },
    /// The latest value of a target of numbers.
    Latest,
}

/// A term with its weights in the set that answers.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WeightedTerm {
    /// What is weighted.
    #[serde(flatten)]
    pub term: Term,
    /// A weight for each class, in the order of the target's labels; or one, for a number.
    pub weights: Vec<f64>,
    /// How much it moves answers: its standard deviation over rows, times its largest weight.
    pub influence: f64,
}

/// What one term added to a row's scores.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Contribution {
    /// The term.
    #[serde(flatten)]
    pub term: Term,
    /// Its value in this row.
    pub value: f64,
    /// The row's own numbers in the columns that it reads, each with the column's name.
    pub cells: Vec<(String, f64)>,
    /// What it added for each class, or to the number.
    pub scores: Vec<f64>,
}

impl WeightedTerm {
    pub(super) fn new(term: Term, deviation: f64, weights: Vec<f64>) -> Self {
        let largest = weights.iter().fold(0.0, |largest, weight| weight.abs().max(largest));
        Self { term, weights, influence: deviation * largest }
    }

    pub(super) fn constant(weights: Vec<f64>) -> Self {
        Self::new(Term::Constant, 0.0, weights)
    }

    pub(super) fn linear(scale: &Scale, schema: &Schema, weights: Vec<f64>) -> Self {
        let column = schema.fields()[scale.column].name().into();
        Self::new(
            Term::Linear { column, mean: scale.mean, deviation: scale.per_deviation.recip() },
            1.0,
            weights,
        )
    }

    pub(super) fn rule(rule: &Rule, schema: &Schema, weights: Vec<f64>) -> Self {
        Self::new(
            Term::Rule { conditions: Condition::all(&rule.tests, schema) },
            rule.deviation(),
            weights,
        )
    }

    /// By falling influence, with the constant last.
    pub(super) fn ranked(mut terms: Vec<Self>) -> Vec<Self> {
        let is_constant = |one: &Self| one.term == Term::Constant;
        terms.sort_by(|a, b| {
            is_constant(a).cmp(&is_constant(b)).then(b.influence.total_cmp(&a.influence))
        });
        terms
    }

    /// The conditions of those that are rules.
    pub(super) fn rule_texts(terms: &[Self]) -> Vec<String> {
        let text = |one: &Self| {
            if let Term::Rule { conditions } = &one.term { Some(joined(conditions)) } else { None }
        };
        terms.iter().filter_map(text).collect()
    }
}

impl Contribution {
    /// `None` for a rule that did not fire, or a centre that has no share.
    pub(super) fn new(
        WeightedTerm { term, weights, .. }: WeightedTerm,
        value: f64,
        schema: &Schema,
        cells: &[f64],
    ) -> Option<Self> {
        let mut names: Vec<&String> = match &term {
            Term::Rule { .. } | Term::Centre { .. } if value == 0.0 => return None,
            Term::Linear { column, .. } => vec![column],
            Term::Rule { conditions } => {
                let on_numbers = conditions
                    .iter()
                    .filter(|one| matches!(one.comparison, Comparison::Above | Comparison::AtMost));
                on_numbers.map(|one| &one.column).collect()
            }
            _ => Vec::new(),
        };
        names.dedup();
        let cell = |name: &String| {
            Some((name.clone(), cells[schema.column(name).ok()?]))
                .filter(|(_, cell)| !cell.is_nan())
        };
        let (cells, scores) = (
            names.into_iter().filter_map(cell).collect(),
            weights.iter().map(|weight| weight * value).collect(),
        );
        Some(Self { term, value, cells, scores })
    }
}

/// Prints as the words that come before a weight.
impl Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant => f.write_str(&premise(&[])),
            Self::Linear { column, mean, deviation } => {
                write!(
                    f,
                    "PER {} OF {column} ABOVE {}:",
                    number(*deviation),
                    number_beside(*mean, *deviation)
                )
            }
            Self::Rule { conditions } => f.write_str(&premise(conditions)),
            Self::Centre { position } => write!(f, "NEAR ({}) THEN", listed(position)),
            Self::Latest => f.write_str("START FROM THE LATEST"),
        }
    }
}

/// Prints as what is true of the row.
impl Display for Contribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.term {
            Term::Constant => f.write_str("the constant"),
            Term::Latest => f.write_str("the latest value"),
            Term::Linear { mean, deviation, .. } => {
                let side = if self.value < 0.0 { "below" } else { "above" };
                self.cells.iter().try_for_each(|(column, cell)| {
                    let [cell, mean] = [*cell, *mean].map(|value| number_beside(value, *deviation));
                    write!(f, "{column} = {cell}, {side} its recent mean of {mean}")
                })
            }
            Term::Rule { conditions } if self.cells.is_empty() => f.write_str(&joined(conditions)),
            Term::Rule { conditions } => {
                write!(f, "{} (here {})", joined(conditions), listed(&self.cells))
            }
            Term::Centre { position } => write!(f, "near ({})", listed(position)),
        }
    }
}

fn listed(cells: &[(String, f64)]) -> String {
    const SHOWN_COLUMNS: usize = 4;
    let shown = cells
        .iter()
        .take(SHOWN_COLUMNS)
        .map(|(column, cell)| format!("{column} = {}", number(*cell)));
    shown.chain((cells.len() > SHOWN_COLUMNS).then(|| "…".into())).collect::<Vec<_>>().join(", ")
}

/// Writes a line for each of the largest parts, by their `size`, and one for the rest.
pub(super) fn write_parts(
    f: &mut fmt::Formatter<'_>,
    parts: &[Contribution],
    size: impl Fn(&[f64]) -> f64,
    show: impl Fn(f64) -> String,
) -> fmt::Result {
    let mut parts: Vec<(f64, &Contribution)> =
        parts.iter().map(|part| (size(&part.scores), part)).collect();
    parts.retain(|(size, _)| *size != 0.0);
    parts.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let rest = parts.split_off(SHOWN_PARTS.min(parts.len()));
    let mut line =
        |size: f64, what: &dyn Display| write!(f, "\n  {:7}  {what}", signed(show(size)));
    parts.iter().try_for_each(|(size, part)| line(*size, part))?;
    if rest.is_empty() {
        Ok(())
    } else {
        line(rest.iter().map(|(size, _)| size).sum(), &count(rest.len(), "smaller part"))
    }
}
