//! Why a row got its interval.

use std::fmt::{self, Display};
use std::sync::Arc;

use core_data::Field;
use core_data::text::{count, number, number_beside, score};
use serde::Serialize;

use crate::Interval;

const PRINTED_TERMS: usize = 10;
const MIN_PRINTED_WEIGHT: f64 = 0.01;

/// The parts of a prediction: the baseline, the terms and the rules add up to it.
///
/// It prints the larger parts and the sum of the rest; `{:#}` prints them all.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The name of the column predicted.
    pub target: Arc<str>,
    /// The answer.
    pub interval: Interval,
    /// What every prediction starts from.
    pub baseline: f64,
    /// The global part: what each input adds on its own, the largest first.
    pub terms: Vec<Term>,
    /// The rules that fired, the strongest first.
    pub rules: Vec<Firing>,
}

/// What one input adds to a prediction.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Term {
    /// The column's name.
    pub column: String,
    /// The row's value in it, or `?` if that is missing or unseen.
    pub value: String,
    /// What it adds.
    pub adds: f64,
}

impl Term {
    pub(crate) fn new(field: &Field, cell: f64, adds: f64) -> Self {
        Self { column: field.name().to_owned(), value: field.show(cell), adds }
    }
}

/// What one rule adds to a prediction, and to its interval.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Firing {
    /// The rule's number in the printed model, from 1.
    pub rule: usize,
    /// When it applies, in words.
    pub condition: Arc<str>,
    /// How strongly it fired. The weights add up to 1.
    pub weight: f64,
    /// What it adds to the prediction, weight included.
    pub adds: f64,
    /// Its part of the distance down to the lower bound.
    pub below: f64,
    /// Its part of the distance up to the upper bound.
    pub above: f64,
}

impl Explanation {
    pub(crate) fn new(
        target: &str,
        interval: Interval,
        baseline: f64,
        mut terms: Vec<Term>,
        mut rules: Vec<Firing>,
    ) -> Self {
        terms.sort_by(|a, b| b.adds.abs().total_cmp(&a.adds.abs()));
        rules.retain(|rule| rule.weight > 0.0);
        rules.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Self { target: target.into(), interval, baseline, terms, rules }
    }
}

/// A number with its sign.
pub(crate) fn signed(value: f64) -> String {
    core_data::text::signed(number(value))
}

impl Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_strong = |rule: &Firing| rule.weight >= MIN_PRINTED_WEIGHT;
        let (terms, rules) = if f.alternate() {
            (self.terms.len(), self.rules.len())
        } else {
            (self.terms.len().min(PRINTED_TERMS), self.rules.partition_point(is_strong))
        };
        let (terms, other_terms) = self.terms.split_at(terms);
        let (rules, other_rules) = self.rules.split_at(rules);
        writeln!(f, "{} is {}", self.target, self.interval)?;
        write!(f, "{:>12}  baseline", number_beside(self.baseline, self.interval.width()))?;
        let mut line = |adds: f64, why: String| write!(f, "\n{:>12}  {why}", signed(adds));
        for Term { column, value, adds } in terms {
            line(*adds, format!("{column} = {value}"))?;
        }
        if !other_terms.is_empty() {
            let adds = other_terms.iter().map(|term| term.adds).sum();
            line(adds, count(other_terms.len(), "other input"))?;
        }
        for Firing { rule, condition, weight, adds, .. } in rules {
            line(*adds, format!("rule {rule}, weight {}: {condition}", score(*weight)))?;
        }
        if !other_rules.is_empty() {
            let adds = other_rules.iter().map(|rule| rule.adds).sum();
            line(adds, count(other_rules.len(), "faint rule"))?;
        }
        Ok(())
    }
}
