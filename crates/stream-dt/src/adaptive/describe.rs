//! The adaptive rule model for classes, and its answers, in words.

use core_data::internal::numeric::vectorised;
use std::fmt::{self, Display};

use core_data::text::{count, score, signed};
use core_data::{Classification, Label, Model, Novelties};
use serde::Serialize;

use super::StreamModel;
use super::centres::Centre;
use super::delay::Delayed;
use super::ensemble::Ensemble;
use super::terms::{Contribution, Term, WeightedTerm, write_parts};
use super::weights::SET_NAMES;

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
    /// The constant, the linear terms, the rules that fired and the centres that have a share.
    pub contributions: Vec<Contribution>,
    /// The cells that are unlike those learned from.
    pub novelties: Novelties,
}

impl StreamModel {
    /// Its terms: those that move answers most first, and last the constant.
    pub fn terms(&self) -> Vec<WeightedTerm> {
        WeightedTerm::ranked(self.terms_of(&self.state.engine.ensemble))
    }

    /// How many centres add to its answers: none, unless they help.
    pub fn centre_count(&self) -> usize {
        self.state.engine.ensemble.centres_in_use().len()
    }

    pub(super) fn rule_texts(&self) -> Vec<String> {
        WeightedTerm::rule_texts(&self.terms())
    }

    /// The constant, the linear terms, the rules and the centres.
    fn terms_of(&self, ensemble: &Ensemble) -> Vec<WeightedTerm> {
        let (schema, leader, classes) =
            (self.schema(), ensemble.leader(), ensemble.weights.classes());
        let weights = |term| {
            (0..classes).map(|class| ensemble.weights.get(term, class)[leader].into()).collect()
        };
        let mut terms = vec![WeightedTerm::constant(weights(0))];
        terms.extend(
            ensemble
                .scales
                .iter()
                .map(|scale| WeightedTerm::linear(scale, schema, weights(1 + scale.column))),
        );
        let rules = (ensemble.first_rule()..).zip(&ensemble.rules);
        terms.extend(rules.map(|(term, rule)| WeightedTerm::rule(rule, schema, weights(term))));

        let (centres, mut axes) = (ensemble.centres_in_use(), ensemble.centres.axes.clone());
        axes.sort_by(|a, b| b.stretch.total_cmp(&a.stretch));
        let scales: Vec<_> =
            axes.iter().filter_map(|axis| ensemble.scale_of(axis.column)).collect();
        let rows: f64 = centres.iter().map(|centre| f64::from(centre.rows)).sum();
        let centre = |centre: &Centre| {
            let position = scales.iter().map(|scale| {
                let name = schema.fields()[scale.column].name().into();
                (name, scale.mean + f64::from(centre.position[scale.column]) / scale.per_deviation)
            });
            let weight = |class| {
                f64::from(class == usize::from(centre.class))
                    * f64::from(ensemble.centres.weights[leader])
            };
            let share = f64::from(centre.rows) / rows;
            WeightedTerm::new(
                Term::Centre { position: position.collect() },
                (share * (1.0 - share)).sqrt(),
                (0..classes).map(weight).collect(),
            )
        };
        terms.extend(centres.iter().map(centre));
        terms
    }

    pub(super) fn explain_cells(
        &self,
        engine: &Delayed<Ensemble>,
        cells: &[f64],
        novelties: Novelties,
    ) -> Explanation {
        let ensemble = &engine.ensemble;
        let linear = ensemble.scales.iter().map(|scale| scale.term(cells));
        let rules = ensemble
            .rules
            .iter()
            .map(|rule| f32::from(rule.tests.iter().all(|test| test.holds(cells))));
        let shares = if ensemble.centres.have_a_say() {
            vectorised!(simd => ensemble.nearness(simd, cells)).shares
        } else {
            Default::default()
        };
        let values =
            [1.0].into_iter().chain(linear).chain(rules).chain(shares.into_iter().flatten());
        let parts = self.terms_of(ensemble).into_iter().zip(values);
        let contributions: Vec<_> = parts
            .filter_map(|(term, value)| Contribution::new(term, value.into(), self.schema(), cells))
            .collect();
        let classes = self.state.vocabulary.target.labels()[..ensemble.weights.classes()].to_vec();
        let total = |class: usize| contributions.iter().map(|part| part.scores[class]).sum();
        let scores = (0..classes.len()).map(total).collect();
        Explanation {
            answer: self.state.answer(engine, cells),
            classes,
            scores,
            contributions,
            novelties,
        }
    }

    /// One of its terms in a line, with the classes that it weighs most.
    pub fn line(&self, WeightedTerm { term, weights, .. }: &WeightedTerm) -> String {
        const SHOWN_CLASSES: usize = 3;
        const MIN_SHOWN_WEIGHT: f64 = 0.005;
        // With two classes, one's weight is the other's negated.
        let most = if weights.len() > 2 { SHOWN_CLASSES } else { 1 };
        let size = |class: usize| if most == 1 { weights[class] } else { weights[class].abs() };
        let target = &self.state.vocabulary.target;
        let mut classes: Vec<usize> = (0..weights.len().min(target.labels().len())).collect();
        classes.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
        let shown = classes
            .iter()
            .take(most)
            .enumerate()
            .filter(|&(place, &class)| place == 0 || size(class) >= MIN_SHOWN_WEIGHT);
        let shown: Vec<String> = shown
            .map(|(_, &class)| {
                format!("{} ({})", target.labels()[class], signed(score(weights[class])))
            })
            .collect();
        format!("{term} {} = {}", target.name(), shown.join(", "))
    }
}

impl Display for StreamModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ensemble, target) = (&self.state.engine.ensemble, self.state.vocabulary.target.name());
        write!(f, "{}", count(ensemble.rules.len(), "rule"))?;
        if self.centre_count() > 0 {
            write!(f, " and {}", count(self.centre_count(), "centre"))?;
        }
        let (rows, set) = (count(ensemble.rows as usize, "row"), SET_NAMES[ensemble.leader()]);
        write!(f, " for {target} after {rows}, with the {set} weights")?;
        let terms = self.terms();
        terms
            .iter()
            .filter(|term| !term.weights.is_empty())
            .try_for_each(|term| write!(f, "\n{}", self.line(term)))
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
        write_parts(f, &self.contributions, lead, score)?;
        self.novelties.fmt(f)
    }
}
