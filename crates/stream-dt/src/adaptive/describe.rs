//! The adaptive rule model and its answers, in the user's names and units.

use std::fmt::{self, Display};

use core_data::text::{count, number, number_beside, score, signed};
use core_data::{Classification, Label, Model, Novelties};
use serde::Serialize;

use super::StreamModel;
use super::scale::Scale;
use crate::condition::{Condition, premise};

/// A part of the score of every class.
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
}

/// A term with its weights in the set that answers.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WeightedTerm {
    /// What is weighted.
    #[serde(flatten)]
    pub term: Term,
    /// A weight for each class, in the order of the target's labels.
    pub weights: Vec<f64>,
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
    /// What it added for each class.
    pub scores: Vec<f64>,
}

/// Why a [`StreamModel`] gave an answer. The contributions add up to the scores, and the softmax of
/// the scores gives the probabilities, to single precision.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The answer: `None` before the first label.
    pub answer: Option<Classification>,
    /// The classes, in the order of every list of scores.
    pub classes: Vec<Label>,
    /// Each class's total.
    pub scores: Vec<f64>,
    /// The constant, the linear terms and the rules that fired.
    pub contributions: Vec<Contribution>,
    /// The cells that are unlike those learned from.
    pub novelties: Novelties,
}

impl StreamModel {
    /// The rules, the most useful first, then the linear terms and the constant.
    pub fn terms(&self) -> Vec<WeightedTerm> {
        let ensemble = &self.state.engine.ensemble;
        let utility = |rule: usize| ensemble.rules[rule].utility;
        let mut rules: Vec<usize> = (0..ensemble.rules.len()).collect();
        rules.sort_by(|&a, &b| utility(b).total_cmp(&utility(a)));
        let linear = ensemble.scales.iter().map(|scale| self.linear_term(scale));
        let rules = rules.into_iter().map(|rule| self.rule_term(rule));
        rules.chain(linear).chain([self.weighted(Term::Constant, 0)]).collect()
    }

    fn weighted(&self, term: Term, position: usize) -> WeightedTerm {
        let ensemble = &self.state.engine.ensemble;
        let weight = |class| ensemble.weights.get(position, class)[ensemble.leader()].into();
        WeightedTerm { term, weights: (0..ensemble.weights.classes()).map(weight).collect() }
    }

    fn linear_term(&self, scale: &Scale) -> WeightedTerm {
        let column = self.schema().fields()[scale.column].name().into();
        let term =
            Term::Linear { column, mean: scale.mean, deviation: scale.per_deviation.recip() };
        self.weighted(term, 1 + scale.column)
    }

    fn rule_term(&self, rule: usize) -> WeightedTerm {
        let ensemble = &self.state.engine.ensemble;
        let conditions = Condition::all(&ensemble.rules[rule].tests, self.schema());
        self.weighted(Term::Rule { conditions }, ensemble.first_rule() + rule)
    }

    pub(super) fn explain_cells(&self, cells: &[f64], novelties: Novelties) -> Explanation {
        let ensemble = &self.state.engine.ensemble;
        let linear =
            ensemble.scales.iter().map(|scale| (self.linear_term(scale), scale.term(cells)));
        let fires = |&rule: &usize| ensemble.rules[rule].tests.iter().all(|test| test.holds(cells));
        let rules = (0..ensemble.rules.len()).filter(fires).map(|rule| (self.rule_term(rule), 1.0));
        let terms =
            [(self.weighted(Term::Constant, 0), 1.0)].into_iter().chain(linear).chain(rules);
        let contribution = |(WeightedTerm { term, weights }, value): (WeightedTerm, f32)| {
            let scores = weights.iter().map(|weight| weight * f64::from(value)).collect();
            Contribution { term, value: value.into(), scores }
        };
        let contributions: Vec<_> = terms.map(contribution).collect();
        let classes = self.state.vocabulary.target.labels()[..ensemble.weights.classes()].to_vec();
        let total = |class: usize| contributions.iter().map(|part| part.scores[class]).sum();
        let scores = (0..classes.len()).map(total).collect();
        Explanation { answer: self.state.answer(cells), classes, scores, contributions, novelties }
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
        }
    }
}

impl Display for StreamModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ensemble, target) = (&self.state.engine.ensemble, &self.state.vocabulary.target);
        let (rules, rows) =
            (count(ensemble.rules.len(), "rule"), count(ensemble.rows as usize, "row"));
        let set = ["slow", "medium", "fast"][ensemble.leader()];
        write!(f, "{rules} for {} after {rows}, with the {set} weights", target.name())?;
        for WeightedTerm { term, weights } in self.terms().iter().filter(|t| !t.weights.is_empty())
        {
            // With two classes, one's weight is the other's negated.
            let most = if weights.len() > 2 { 3 } else { 1 };
            let size = |class: usize| if most == 1 { weights[class] } else { weights[class].abs() };
            let mut classes: Vec<usize> = (0..weights.len()).collect();
            classes.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
            let shown = classes.iter().take(most).enumerate();
            write!(f, "\n{term}")?;
            for (place, &class) in
                shown.filter(|&(place, &class)| place == 0 || size(class) >= 0.005)
            {
                let comma = if place == 0 { "" } else { "," };
                write!(f, "{comma} {} {}", target.labels()[class], signed(score(weights[class])))?;
            }
        }
        Ok(())
    }
}

/// Prints what each term adds to the answer's lead over the runner-up, the largest first.
impl Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(answer) = &self.answer else { return f.write_str(crate::online::NO_ANSWER) };
        let best = answer.class() as usize;
        let others = (0..self.scores.len()).rev().filter(|&class| class != best);
        let Some(second) = others.max_by(|&a, &b| self.scores[a].total_cmp(&self.scores[b])) else {
            return write!(f, "{answer}, the only class so far{}", self.novelties);
        };
        let lead = |scores: &[f64]| scores[best] - scores[second];
        write!(
            f,
            "{answer} leads {} by {} in log odds:",
            self.classes[second],
            score(lead(&self.scores))
        )?;
        let mut parts: Vec<_> =
            self.contributions.iter().filter(|part| part.value != 0.0).collect();
        parts.sort_by(|a, b| lead(&b.scores).abs().total_cmp(&lead(&a.scores).abs()));
        for Contribution { term, value, scores } in parts {
            write!(f, "\n  {:7}  ", signed(score(lead(scores))))?;
            match term {
                Term::Constant => f.write_str("the constant")?,
                Term::Linear { column, .. } => {
                    let side = if *value < 0.0 { "below" } else { "above" };
                    let or_more = if value.abs() >= super::scale::CLAMP { " or more" } else { "" };
                    write!(
                        f,
                        "{column} is {}{or_more} deviations {side} its mean",
                        score(value.abs())
                    )?;
                }
                Term::Rule { conditions } => f.write_str(&crate::condition::joined(conditions))?,
            }
        }
        self.novelties.fmt(f)
    }
}
