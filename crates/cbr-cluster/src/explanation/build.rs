//! Gathering an explanation from a query's poll.

use core_data::internal::numeric::ln;
use core_data::scaling::Summary;
use core_data::{Field, Kind, Novelties};

use super::{
    Attribute, BRIEF_CASES, Contrast, Explanation, Match, Part, Share, Source, Tally, Value,
};
use crate::base::{CaseBase, Inquiry, Scratch};
use crate::reuse::{self, Means, Poll};
use crate::{Error, Neighbour, Query, Solution};

/// The cases from across the model that show what is typical.
const TYPICAL_CASES: usize = 256;
/// A contrast names columns until they make this share of its distance, or there are this many.
const CONTRAST_SHARE: f64 = 0.8;
const CONTRAST_COLUMNS: usize = 4;
/// Below this share of the parts' sizes, what they lack of the answer is rounding.
const ROUNDING: f64 = 1e-9;

/// How much of an explanation to gather.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    Full,
    /// Only what the one-line form shows.
    Brief,
}

/// A query that has found its neighbours.
struct Witness<'a> {
    base: &'a CaseBase,
    inquiry: &'a Inquiry,
    point: Vec<f32>,
    values: Vec<Value>,
}

impl<S: Solution> Explanation<S> {
    pub(crate) fn new(
        base: &CaseBase,
        query: &Query<'_>,
        detail: Detail,
        novelties: Novelties,
    ) -> Result<Self, Error> {
        let mut scratch = Scratch::default();
        let inquiry = &base.inquire(query, true, &mut scratch)?;
        let (neighbours, tied) = base.neighbours(&inquiry.ruler, &scratch);
        if neighbours.is_empty() {
            return Err(Error::NoMatch);
        }
        let fields = base.state().schema.fields().iter().enumerate();
        let values =
            fields.map(|(column, field)| Value::new(field, query.row.cell(column))).collect();
        let witness = Witness { base, inquiry, point: scratch.point.clone(), values };
        let poll = base.held(&inquiry.ruler, &scratch);
        let most = if detail == Detail::Brief { BRIEF_CASES } else { usize::MAX };
        let matches = scratch.found.iter().zip(&neighbours).take(most);
        let mut explanation = Self {
            target: base.target().name().into(),
            answer: S::reuse(&poll),
            query: witness.values.clone(),
            ranking: Vec::new(),
            neighbours: matches.map(|(hit, &found)| witness.case(hit.slot(), found)).collect(),
            tied,
            tally: tally(&poll),
            rival: None,
            parts: Vec::new(),
            contrast: None,
            novelties,
            odds: None,
        };
        let answer = match S::TARGET {
            Kind::Number => explanation.divide_number(&witness, &poll),
            Kind::Category => explanation.divide_odds(&witness, &poll),
        };
        if detail == Detail::Full {
            explanation.ranking = witness.ranking(&explanation.parts);
            explanation.contrast = witness.contrast(query, answer, &neighbours, &mut scratch);
        }
        Ok(explanation)
    }

    /// Fills the parts of a number, and gives the number.
    fn divide_number(&mut self, witness: &Witness<'_>, poll: &Poll<'_>) -> f64 {
        let (mean, answer) = (Means::of(poll.ballots).solution, poll.number());
        self.parts.push(Part::of(Source::Cases, mean));
        if let (Some(adjustment), Some(curves)) = (&poll.recipe.adjustment, &poll.recipe.curves) {
            let pull = (1.0 - adjustment.trust) * (curves.constants()[0] - mean);
            self.parts.extend((pull != 0.0).then_some(Part::of(Source::Base, pull)));
            witness.add_columns(
                &mut self.parts,
                |query, cases| adjustment.added(query[0], cases[0]),
                answer,
            );
        }
        answer
    }

    /// Fills the parts of the log odds of a class against its rival, and gives the class.
    fn divide_odds(&mut self, witness: &Witness<'_>, poll: &Poll<'_>) -> f64 {
        let labels = poll.target.labels();
        let mut shares = vec![0.0; labels.len()];
        let class = poll.classify(&mut shares) as usize;
        let others = (0..labels.len()).rev().filter(|&other| other != class && shares[other] > 0.0);
        let Some(rival) = others.max_by(|&a, &b| shares[a].total_cmp(&shares[b])) else {
            return class as f64;
        };
        let total = ln(shares[class] / shares[rival]);
        self.rival = Some(labels[rival].clone());
        self.odds = Some((labels[class].clone(), [shares[class], shares[rival]]));
        match (&poll.recipe.smoothing, poll.recipe.evidence, &poll.recipe.curves) {
            (Some(smoothing), Some(weights), Some(curves))
                if !poll.estimates.is_empty()
                    && smoothing.knows(class)
                    && smoothing.knows(rival) =>
            {
                shares.fill(0.0);
                poll.smoothed(smoothing, &mut shares);
                // The votes are measured against the base rates, so that those of a common class
                // speak for it only where it is commoner than usual.
                let rates = ln(smoothing.rate(class) / smoothing.rate(rival));
                let lead = |scores: &[f64]| weights.curves * (scores[class] - scores[rival]);
                self.parts.push(Part::of(
                    Source::Cases,
                    weights.votes * (ln(shares[class] / shares[rival]) - rates),
                ));
                self.parts.push(Part::of(
                    Source::Base,
                    (weights.votes + weights.rate) * rates + lead(curves.constants()),
                ));
                witness.add_columns(&mut self.parts, |query, _| lead(query), total);
            }
            _ => self.parts.push(Part::of(Source::Cases, total)),
        }
        class as f64
    }
}

impl Part {
    fn of(source: Source, amount: f64) -> Self {
        Self { source, column: None, value: None, amount }
    }
}

fn tally(poll: &Poll<'_>) -> Tally {
    let count = |passes: &dyn Fn(f64) -> bool| {
        poll.ballots
            .iter()
            .filter(|ballot| passes(ballot.solution))
            .map(|ballot| ballot.cases as usize)
            .sum()
    };
    if poll.target.kind() == Kind::Number {
        let Means { solution: mean, range: [low, high], .. } = Means::of(poll.ballots);
        let is_set_aside = |solution: f64| {
            !(low..=high).contains(&solution)
                && poll.recipe.tame.is_some_and(|tame| tame.excludes(solution))
        };
        let (all, set_aside): (usize, usize) = (count(&|_| true), count(&is_set_aside));
        return Tally::Numbers { cases: all - set_aside, mean, low, high, set_aside };
    }
    let (labels, total) = (poll.target.labels(), reuse::total(poll.ballots));
    let mut shares: Vec<Share> =
        labels.iter().map(|class| Share { class: class.clone(), cases: 0, vote: 0.0 }).collect();
    for ballot in poll.ballots {
        let share = &mut shares[ballot.solution as usize];
        (share.cases, share.vote) =
            (share.cases + ballot.cases as usize, share.vote + ballot.vote / total);
    }
    shares.retain(|share| share.cases > 0);
    shares.sort_by(|a, b| b.vote.total_cmp(&a.vote));
    Tally::Classes(shares)
}

impl Witness<'_> {
    fn fields(&self) -> &[Field] {
        self.base.state().schema.fields()
    }

    /// Adds each column's term of the distance to a case.
    fn add_terms(&self, slot: usize, terms: &mut [f64]) {
        let point = self.base.point(slot);
        for (axis, column) in self.base.space().columns().enumerate() {
            terms[column] += self.inquiry.ruler.term(axis, self.point[axis], point[axis]);
        }
    }

    fn case(&self, slot: usize, Neighbour { id, distance, vote }: Neighbour) -> Match {
        let (case, mut terms) = (self.base.case(slot), vec![0.0; self.fields().len()]);
        self.add_terms(slot, &mut terms);
        let total = terms.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let attribute = |(column, field): (usize, &Field)| Attribute {
            column: field.name().into(),
            value: Value::new(field, case.cell(column)),
            share: terms[column] / total,
        };
        let (key, solution) =
            (case.key().map(Into::into), Value::new(self.base.target(), case.solution()));
        Match {
            id,
            key,
            distance,
            vote,
            solution,
            attributes: self.fields().iter().enumerate().map(attribute).collect(),
        }
    }

    /// Adds a part for each curve, from its effects on the query and on the cases, and then one for
    /// whatever limit keeps the parts from their `total`.
    fn add_columns(
        &self,
        parts: &mut Vec<Part>,
        amount: impl Fn(&[f64], &[f64]) -> f64,
        total: f64,
    ) {
        let first = parts.len();
        parts.extend(self.inquiry.effects.iter().map(|effect| Part {
            column: Some(self.fields()[effect.column].name().into()),
            value: Some(self.values[effect.column].clone()),
            ..Part::of(Source::Column, amount(&effect.query, &effect.cases))
        }));
        parts[first..].sort_by(|a, b| b.amount.abs().total_cmp(&a.amount.abs()));
        let rest = total - parts.iter().map(|part| part.amount).sum::<f64>();
        let size: f64 = parts.iter().map(|part| part.amount.abs()).sum();
        parts.extend((rest.abs() > ROUNDING * size).then_some(Part::of(Source::Limit, rest)));
    }

    /// Orders the columns by their share of the distance to typical cases, plus half their share of
    /// what the curves added.
    fn ranking(&self, parts: &[Part]) -> Vec<usize> {
        let mut terms = vec![0.0; self.fields().len()];
        self.base
            .cases()
            .spread(TYPICAL_CASES / 8)
            .for_each(|slot| self.add_terms(slot, &mut terms));
        let added =
            || parts.iter().filter_map(|part| Some((part.column.as_ref()?, part.amount.abs())));
        let sizes: foldhash::HashMap<&str, f64> =
            added().map(|(column, size)| (column.as_str(), size)).collect();
        let [distance, size] = [terms.iter().sum::<f64>(), added().map(|(_, size)| size).sum()]
            .map(|total| total.max(f64::MIN_POSITIVE));
        let importance = |at: usize| {
            terms[at] / distance
                + sizes.get(self.fields()[at].name()).map_or(0.0, |own| own / size / 2.0)
        };
        let mut ranking: Vec<usize> = (0..terms.len()).collect();
        ranking.sort_by(|&a, &b| importance(b).total_cmp(&importance(a)));
        ranking
    }

    /// `answer` is a number or a class's code.
    fn contrast(
        &self,
        query: &Query<'_>,
        answer: f64,
        neighbours: &[Neighbour],
        scratch: &mut Scratch,
    ) -> Option<Contrast> {
        let (base, ruler) = (self.base, &self.inquiry.ruler);
        let is_tame =
            |&solution: &f64| base.state().recipe.tame.is_none_or(|tame| !tame.excludes(solution));
        let typical = base.cases().spread(TYPICAL_CASES).map(|slot| base.cases().solution(slot));
        let deviation = || Summary::of(&typical.filter(is_tame).collect::<Vec<_>>()).deviation;
        let margin = if base.has_target(Kind::Number) { deviation() / 2.0 } else { 0.0 };
        let differs = |slot: usize| {
            let solution = base.cases().solution(slot);
            (solution - answer).abs() > margin
                && is_tame(&solution)
                && query.filter.as_ref().is_none_or(|passes| passes(base.case(slot)))
        };
        let hit = base.nearest(ruler, &differs, scratch)?;
        let outsider = Neighbour {
            id: base.cases().id(hit.slot()),
            distance: ruler.reported(hit.sum()),
            vote: 0.0,
        };
        let found = neighbours.iter().find(|found| found.id == outsider.id).unwrap_or(&outsider);
        let case = self.case(hit.slot(), *found);
        let share = |at: usize| case.attributes[at].share;
        let mut columns: Vec<usize> =
            (0..case.attributes.len()).filter(|&at| share(at) > 0.0).collect();
        columns.sort_by(|&a, &b| share(b).total_cmp(&share(a)));
        let covered = |count: &usize| {
            columns[..*count].iter().map(|&at| share(at)).sum::<f64>() >= CONTRAST_SHARE
        };
        columns.truncate(
            (1..columns.len().min(CONTRAST_COLUMNS)).find(covered).unwrap_or(CONTRAST_COLUMNS),
        );
        Some(Contrast { case, columns })
    }
}
