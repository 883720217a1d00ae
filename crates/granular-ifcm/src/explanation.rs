//! Why a row got its interval.

use std::fmt::{self, Display};
use std::sync::Arc;

use core_data::text::{count, number, number_beside, percent, rough, score};
use core_data::{Field, Novelties};
use serde::Serialize;

use crate::Interval;

const PRINTED_TERMS: usize = 5;
const PRINTED_RULES: usize = 3;
const PRINTED_FACTORS: usize = 3;
/// A printed term has at least this share of all the terms' sizes.
const MIN_PRINTED_SHARE: f64 = 0.02;
/// A printed factor widens or narrows the interval at least this many times.
const MIN_PRINTED_FACTOR: f64 = 1.05;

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
    /// What each input adds on its own, the largest first. In the default model that is its whole
    /// mean effect.
    pub terms: Vec<Term>,
    /// The rules that fired, the strongest first. They share out the interaction.
    pub rules: Vec<Firing>,
    /// What the inputs add together, beyond their terms: the sum of what the rules add.
    pub interaction: f64,
    /// Why the interval is as wide as it is. In the paper's models the rules alone say that.
    pub width: Option<Width>,
    /// The cells that make the row extrapolated.
    pub novelties: Novelties,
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

/// An interval's width, as the usual one times some factors.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Width {
    /// The geometric mean over the training rows, before any is cut off at a floor or ceiling.
    pub usual: f64,
    /// The furthest from 1 first.
    pub factors: Vec<Factor>,
}

/// One reason for an interval's [`Width`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Factor {
    /// What it comes from.
    pub cause: Cause,
    /// What it multiplies the width by.
    pub times: f64,
}

/// What widens or narrows an interval.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The rules that fired.
    Rules {
        /// The number of the strongest, from 1.
        strongest: usize,
    },
    /// One input.
    Input {
        /// The column's name.
        column: String,
        /// The row's value in it.
        value: String,
    },
    /// How high or low the prediction is.
    Prediction,
    /// Inputs that are missing or unseen, and that training always had.
    Gaps,
    /// The target's floor or ceiling, which cuts the interval off.
    Bounds,
}

impl Factor {
    /// How many times it widens, or narrows.
    fn size(&self) -> f64 {
        self.times.max(1.0 / self.times)
    }
}

impl Width {
    pub(crate) fn new(usual: f64, mut factors: Vec<Factor>) -> Self {
        factors.retain(|factor| factor.size() > 1.0 + 1e-6);
        factors.sort_by(|a, b| b.size().total_cmp(&a.size()));
        Self { usual, factors }
    }
}

impl Display for Factor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "×{} for ", score(self.times))?;
        match &self.cause {
            Cause::Rules { strongest } => write!(f, "the rules, led by rule {strongest}"),
            Cause::Input { column, value } => write!(f, "{column} = {value}"),
            Cause::Prediction => f.write_str("the size of the prediction"),
            Cause::Gaps => f.write_str("missing or unseen inputs"),
            Cause::Bounds => f.write_str("what the target can be"),
        }
    }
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
        let (target, interaction) = (target.into(), rules.iter().map(|rule| rule.adds).sum());
        let novelties = Novelties::default();
        Self { target, interval, baseline, terms, rules, interaction, width: None, novelties }
    }
}

/// A number with its sign.
pub(crate) fn signed(value: f64) -> String {
    core_data::text::signed(number(value))
}

impl Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_whole = f.alternate();
        let shown = |all: usize, telling: usize| if is_whole { all } else { telling.min(all) };
        let total: f64 = self.terms.iter().map(|term| term.adds.abs()).sum();
        let telling =
            self.terms.partition_point(|term| term.adds.abs() >= MIN_PRINTED_SHARE * total);
        // One input is as short to name as to count.
        let telling = Some(telling.min(PRINTED_TERMS)).filter(|&some| some + 1 != self.terms.len());
        let (terms, other_terms) =
            self.terms.split_at(shown(self.terms.len(), telling.unwrap_or(usize::MAX)));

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
        let named = |Firing { rule, condition, weight, .. }: &Firing| {
            format!("rule {rule} ({}): {condition}", percent(*weight))
        };
        match &self.rules[..] {
            [_] if self.width.is_some() && self.interaction.abs() <= 1e-6 * total => {}
            [only] if self.width.is_some() && &*only.condition == "otherwise" => {
                line(self.interaction, "interaction".into())?
            }
            [first, ..] if self.width.is_some() && !is_whole => {
                line(self.interaction, format!("interaction, led by {}", named(first)))?
            }
            all => {
                let (rules, others) = all.split_at(shown(all.len(), PRINTED_RULES));
                rules.iter().try_for_each(|rule| line(rule.adds, named(rule)))?;
                if !others.is_empty() {
                    line(
                        others.iter().map(|rule| rule.adds).sum(),
                        count(others.len(), "weaker rule"),
                    )?;
                }
            }
        }
        if let Some(Width { usual, factors }) = &self.width {
            let [own, usual] = [self.interval.width(), *usual].map(|width| rough(width, width));
            write!(f, "\nThe interval is {own} wide, where {usual} is usual")?;
            let telling = factors.partition_point(|factor| factor.size() >= MIN_PRINTED_FACTOR);
            for (at, factor) in
                factors[..shown(factors.len(), telling.min(PRINTED_FACTORS))].iter().enumerate()
            {
                write!(f, "{} {factor}", if at == 0 { ':' } else { ';' })?;
            }
        }
        write!(f, "{}", self.novelties)
    }
}
