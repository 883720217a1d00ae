//! The default model as a page of text.

use std::fmt::{self, Formatter};

use core_data::text::{count, percent, rough, score, signed};

use super::describe::{Effect, FuzzyRule, Shape, Slope, View, Widths, value};
use super::outline::outline;

const PRINTED_CURVES: usize = 12;
const PRINTED_POINTS: usize = 12;
const PRINTED_CATEGORIES: usize = 8;
const PRINTED_WIDTHS: usize = 5;
/// A curve, or a turn in one, matters if it spans this share of the widest curve.
const MIN_SHARE: f64 = 0.03;
/// A turn matters if it also spans this share of its own curve.
const MIN_TURN_SHARE: f64 = 0.08;

struct Page<'a, 'b> {
    f: &'a mut Formatter<'b>,
    view: &'a View<'a>,
}

pub(super) fn model(f: &mut Formatter<'_>, view: &View<'_>, coverage: f64) -> fmt::Result {
    let (effects, rules) = (view.effects(), view.rules());
    let (target, bounds) = (view.columns.target.name(), view.predictor.state.bounds);
    let (curves, rule_count) = (count(effects.len(), "curve"), count(rules.len(), "rule"));
    writeln!(
        f,
        "Intervals for {target} at a coverage of {coverage}, from {curves} and {rule_count}."
    )?;
    if bounds != Default::default() {
        writeln!(f, "Every answer is held to what {target} can be: {bounds}.")?;
    }
    let mut page = Page { f, view };
    page.effects(&effects)?;
    page.rules(&rules)?;
    page.widths(&view.widths())
}

impl Page<'_, '_> {
    /// An amount of the target, to the digits that its noise leaves a meaning.
    fn amount(&self, amount: f64) -> String {
        rough(amount, self.view.in_units(if self.f.alternate() { 0.01 } else { 0.5 }))
    }

    fn shown(&self, all: usize, usual: usize) -> usize {
        if self.f.alternate() { all } else { all.min(usual) }
    }

    fn effects(&mut self, effects: &[Effect]) -> fmt::Result {
        let baseline =
            value(&self.view.columns.target, self.view.baseline(), self.view.in_units(0.5));
        let what = if self.view.averages.is_some() { "mean effect" } else { "own curve" };
        writeln!(self.f, "\nStart from {baseline}, and add each input's {what}:")?;
        let slight = MIN_SHARE * effects.first().map_or(0.0, Effect::span);
        let telling = effects.partition_point(|effect| effect.span() >= slight);
        let (some, rest) = effects.split_at(self.shown(effects.len(), telling.min(PRINTED_CURVES)));
        for Effect { column, shape, missing, through_rules, .. } in some {
            let missing = missing.map(|adds| format!("; {} if missing", signed(self.amount(adds))));
            let points = self.shape(column, shape, slight) + &missing.unwrap_or_default();
            writeln!(self.f, "  {column}: {points}")?;
            if let Some(part) = through_rules.as_ref().filter(|_| self.f.alternate()) {
                let missing =
                    part.missing.map(|adds| format!("; {} if missing", signed(self.amount(adds))));
                let points = self.shape(column, &part.shape, slight) + &missing.unwrap_or_default();
                writeln!(self.f, "    of which through the rules: {points}")?;
            }
        }
        match rest.first() {
            Some(next) => {
                let (curves, span) =
                    (count(rest.len(), "smaller curve"), rough(next.span(), next.span()));
                writeln!(self.f, "  and {curves}, spanning at most {span}")
            }
            None => Ok(()),
        }
    }

    fn shape(&self, column: &str, shape: &Shape, slight: f64) -> String {
        let parts: Vec<String> = match shape {
            Shape::Curve(all) => {
                let tolerance = (MIN_TURN_SHARE * shape.span()).max(slight / 2.0);
                let mut outlines = std::iter::successors(Some(tolerance), |last| Some(1.2 * last))
                    .take(30)
                    .map(|at| outline(all, at));
                let short = outlines
                    .find(|points| points.len() <= PRINTED_POINTS)
                    .filter(|_| !self.f.alternate());
                let points = short.unwrap_or_else(|| all.clone());
                let point = |at: usize| {
                    let place = self.place(column, points.iter().map(|point| point.0), at);
                    format!("{} at {place}", signed(self.amount(points[at].1)))
                };
                (0..points.len()).map(point).collect()
            }
            Shape::Categories(all) => {
                let (some, rest) = all.split_at(self.shown(all.len(), PRINTED_CATEGORIES));
                let some = some.iter().map(|(category, adds)| {
                    format!("{} for {category}", signed(self.amount(*adds)))
                });
                some.chain((!rest.is_empty()).then(|| format!("and {} more", rest.len()))).collect()
            }
        };
        parts.join(", ")
    }

    /// One of some rising values of a column, with the digits that tell it from its neighbours.
    fn place(&self, column: &str, all: impl Iterator<Item = f64>, at: usize) -> String {
        let all: Vec<f64> = all.collect();
        let others =
            all.iter().filter(|&&other| other != all[at]).chain((all[at] != 0.0).then_some(&0.0));
        let nearest = others.map(|other| (other - all[at]).abs()).fold(f64::INFINITY, f64::min);
        value(self.view.field_named(column), all[at], nearest / 2.0)
    }

    fn rules(&mut self, rules: &[FuzzyRule]) -> fmt::Result {
        writeln!(
            self.f,
            "\nThen blend the rules, each by its weight and by how well the row meets it."
        )?;
        if self.view.averages.is_some() {
            writeln!(
                self.f,
                "Their mean effects are counted above already; what they add beyond those is the interaction."
            )?;
        }
        for (rule, at) in rules.iter().zip(1..) {
            match rule.conditions.len() {
                0 if rules.len() == 1 => writeln!(self.f, "{at:>3}. ALWAYS")?,
                0 => writeln!(self.f, "{at:>3}. OTHERWISE")?,
                _ => writeln!(self.f, "{at:>3}. IF {}", rule.words)?,
            }
            write!(self.f, "     THEN add {}", self.amount(rule.adds))?;
            for term @ Slope { slope, .. } in &rule.slopes {
                let sign = if *slope < 0.0 { '-' } else { '+' };
                write!(self.f, " {sign} {} {}", rough(slope.abs(), slope.abs()), self.input(term))?;
            }
            let [below, above, weight] =
                [rule.below, rule.above, rule.weight].map(|one| rough(one, one));
            write!(self.f, "; interval -{below} to +{above}; weight {weight}")?;
            match rule.share {
                Some(share) => writeln!(self.f, "; {} of rows", percent(share))?,
                None => writeln!(self.f)?,
            }
        }
        Ok(())
    }

    /// What a slope multiplies.
    fn input(&self, Slope { column, category, from, spread, .. }: &Slope) -> String {
        match category {
            Some(category) => format!("[{column} is {category}]"),
            None => match value(self.view.field_named(column), from.abs(), *spread) {
                mean if mean == "0" => column.clone(),
                mean => format!("({column} {} {mean})", if *from < 0.0 { '+' } else { '-' }),
            },
        }
    }

    fn widths(&mut self, Widths { by_prediction, by_input }: &Widths) -> fmt::Result {
        if by_prediction.is_empty() && by_input.is_empty() {
            return Ok(());
        }
        writeln!(self.f, "\nLast, multiply the interval's reach:")?;
        let last = by_prediction.len().saturating_sub(1);
        let is_shown = |at: &usize| self.f.alternate() || [0, last / 2, last].contains(at);
        let points = (0..by_prediction.len()).filter(is_shown).map(|at| {
            let point = &by_prediction[at];
            let place = value(&self.view.columns.target, point.prediction, self.view.in_units(0.5));
            format!("×{} down and ×{} up at {place}", score(point.below), score(point.above))
        });
        let points: Vec<String> = points.collect();
        if !points.is_empty() {
            writeln!(self.f, "  by the prediction: {}", points.join(", "))?;
        }
        let (some, rest) = by_input.split_at(self.shown(by_input.len(), PRINTED_WIDTHS));
        for Slope { column, category, slope, spread, .. } in some {
            let times = score(core_data::internal::numeric::exp(slope * spread));
            match category {
                Some(category) => writeln!(self.f, "  ×{times} if {column} is {category}")?,
                None => writeln!(
                    self.f,
                    "  ×{times} for each {} more of {column}",
                    rough(*spread, *spread)
                )?,
            }
        }
        match rest.len() {
            0 => Ok(()),
            more => writeln!(self.f, "  and {}", count(more, "smaller factor")),
        }
    }
}
