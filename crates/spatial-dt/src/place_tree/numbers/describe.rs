//! A model of a number, in the user's own words and units.

use std::fmt::{self, Display};

use core_data::internal::Support;
use core_data::text::{count, exact, number, number_beside, percent, rough, signed};
use serde::Serialize;

use super::NumberSpatialModel;
use super::curves::Curve;
use super::leaves::Leaf;
use crate::place_tree::describe::course;
use crate::place_tree::test::Term;
use crate::view::length;
use crate::{MeasureView, Mode, TermView, TreeView, Variogram};

/// Below this stretch, a variogram is said to be the same every way.
const MIN_STRETCH: f64 = 1.25;

/// What a rule answers before the [effects](NumberSpatialModel::effects) are added: its value, plus
/// each slope's `weight · (cell − usual)`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Formula {
    /// Where each of its columns has its usual value.
    pub value: f64,
    /// The few columns whose effect differs under this rule.
    pub slopes: Vec<TermView>,
    /// The target's deviation, which sets the digits that are printed.
    #[serde(skip)]
    spread: f64,
}

/// What one input adds under every rule. Over the training rows, it adds nothing on average.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Effect {
    /// A broken line, which is level beyond its ends.
    Line {
        /// What it is a function of.
        measure: MeasureView,
        /// Values of that measure in rising order, each with what it adds.
        knots: Vec<[f64; 2]>,
        /// What a gap adds.
        missing: f64,
    },
    /// An amount for each category. One that was not seen adds nothing.
    Categories {
        /// The column's name.
        column: String,
        /// Each category, with what it adds.
        amounts: Vec<(String, f64)>,
        /// What a gap adds.
        missing: f64,
    },
}

/// An amount, to about a thousandth of `spread`.
pub(super) fn amount(value: f64, spread: f64) -> String {
    rough(value, spread / 100.0)
}

impl NumberSpatialModel {
    /// The tree in words.
    pub fn tree(&self) -> TreeView<Formula> {
        let (map, predictor) = (self.map(), &self.state.predictor);
        let spread = predictor.scale.spread;
        map.view(&predictor.tree, |at| {
            let Leaf { value, slopes } = &predictor.leaves[at];
            let slope =
                |term: &Term| map.term_view(&Term { weight: spread * term.weight, ..*term });
            let value = predictor.scale.invert(*value);
            Formula { value, slopes: slopes.iter().map(slope).collect(), spread }
        })
    }

    /// What the inputs add under every rule.
    pub fn effects(&self) -> Vec<Effect> {
        let (map, predictor) = (self.map(), &self.state.predictor);
        let spread = predictor.scale.spread;
        let effect = |curve: &Curve| match curve {
            Curve::Line { measure, knots, gap } => Effect::Line {
                measure: map.measure_view(measure),
                knots: knots.iter().map(|&[value, adds]| [value, spread * adds]).collect(),
                missing: spread * gap,
            },
            Curve::Levels { column, amounts } => {
                let labels = map.fields[*column].labels().iter().map(ToString::to_string);
                Effect::Categories {
                    column: map.fields[*column].name().into(),
                    amounts: labels.zip(amounts.iter().map(|adds| spread * adds)).collect(),
                    missing: spread * amounts[amounts.len() - 1],
                }
            }
        };
        predictor.curves.iter().map(effect).collect()
    }

    fn write_effect(
        &self,
        f: &mut fmt::Formatter<'_>,
        curve: &Curve,
        effect: Effect,
    ) -> fmt::Result {
        let (map, spread) = (self.map(), self.state.predictor.scale.spread);
        let adds = |adds: f64| signed(amount(adds, spread));
        let (name, mut parts, missing): (_, Vec<String>, _) = match effect {
            Effect::Line { measure, knots, missing } => {
                let field = curve.column().map(|column| &map.fields[column]);
                let unit = map.terrain.frame.unit();
                let show = |value: f64| match (&measure, field) {
                    (MeasureView::Column { .. }, Some(field)) => field.show(value),
                    _ => length(value, unit, exact),
                };
                let parts = match knots[..] {
                    [[_, first], [_, last]] if first == last => {
                        vec![format!("{} if known", adds(first))]
                    }
                    _ => knots
                        .iter()
                        .map(|knot| format!("{} at {}", adds(knot[1]), show(knot[0])))
                        .collect(),
                };
                (effect_name(&measure), parts, missing)
            }
            Effect::Categories { column, mut amounts, missing } => {
                amounts.sort_by(|a, b| b.1.total_cmp(&a.1));
                let part = |alike: &[(String, f64)]| {
                    let names = Vec::from_iter(alike.iter().map(|one| one.0.as_str()));
                    match names[..] {
                        [only] => format!("{} for {only}", adds(alike[0].1)),
                        _ => format!("{} for {{{}}}", adds(alike[0].1), names.join(", ")),
                    }
                };
                (column, amounts.chunk_by(|a, b| a.1 == b.1).map(part).collect(), missing)
            }
        };
        let takes_gaps = curve.column().is_some_and(|column| map.gappy.contains(&column));
        parts.extend(takes_gaps.then(|| format!("{} if missing", adds(missing))));
        writeln!(f, "  {name}: {}", parts.join(", "))
    }

    fn write_variogram(&self, f: &mut fmt::Formatter<'_>, variogram: &Variogram) -> fmt::Result {
        let &Variogram { noise, nugget, sills, ranges, smoothness, bearing, stretch } = variogram;
        let (sill, unit) = (noise + nugget + sills[0] + sills[1], self.map().terrain.frame.unit());
        writeln!(
            f,
            "\nLast, the nearest places add what the rules miss there, by kriging. \
             That residual has a deviation of {}. Of its variance:",
            amount(sill.sqrt(), sill.sqrt() * 10.0)
        )?;
        writeln!(f, "  {} is each row's own", percent(noise / sill))?;
        if nugget > 0.0 {
            writeln!(f, "  {} is shared by the rows at one place", percent(nugget / sill))?;
        }
        for (part, range) in sills.into_iter().zip(ranges) {
            // There, a correlation of about 5% is left.
            let reach = length((3.0 + 1.75 * smoothness) * range, unit, |far| rough(far, far));
            writeln!(
                f,
                "  {} is shared by near places, and fades out by {reach}",
                percent(part / sill)
            )?;
        }
        if stretch >= MIN_STRETCH {
            let (times, course) = (rough(stretch, stretch), course(bearing.round()));
            writeln!(f, "  It reaches {times} times as far from {course} as across.")?;
        }
        Ok(())
    }
}

impl Effect {
    /// The name of what it reads.
    pub fn name(&self) -> String {
        match self {
            Self::Line { measure, .. } => effect_name(measure),
            Self::Categories { column, .. } => column.clone(),
        }
    }
}

fn effect_name(measure: &MeasureView) -> String {
    match measure {
        MeasureView::Column { column } => column.clone(),
        MeasureView::Layer { layer } => format!("distance to {layer}"),
        &MeasureView::Side { centre: [x, y], bearing } => {
            let way = if bearing == 0.0 { "north" } else { "east" };
            format!("distance {way} of ({}, {})", exact(x), exact(y))
        }
        _ => "the place".into(),
    }
}

impl Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&number_beside(self.value, self.spread))?;
        let sign = |value: f64| if value < 0.0 { '-' } else { '+' };
        self.slopes.iter().try_for_each(|TermView { column, weight, usual, .. }| {
            let (factor, offset) = (number(weight.abs()), exact(usual.abs()));
            write!(f, " {} {factor} * ({column} {} {offset})", sign(*weight), sign(-usual))
        })
    }
}

impl Display for NumberSpatialModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (predictor, tree) = (&self.state.predictor, self.tree());
        let (name, rules) = (self.state.target.name(), count(self.leaf_count(), "rule"));
        let manner = if self.mode() == Mode::Rules { "" } else { ", with soft edges and kriging" };
        write!(f, "A tree of {rules} for {name}{manner}\n\n{tree}")?;
        if !predictor.curves.is_empty() {
            writeln!(
                f,
                "\nUnder every rule, add (straight between the values given, and level beyond them):"
            )?;
        }
        for (curve, effect) in predictor.curves.iter().zip(self.effects()) {
            self.write_effect(f, curve, effect)?;
        }
        let slopes = predictor.leaves.iter().flat_map(|leaf| &leaf.slopes);
        self.map().write_ranges(f, "a rule's own terms", slopes)?;
        self.variogram().iter().try_for_each(|variogram| self.write_variogram(f, variogram))?;
        write!(f, "\nIntervals are meant to cover {} of rows.", percent(self.coverage()))?;
        if predictor.bounds != Support::default() {
            write!(f, " Answers are {}.", predictor.bounds)?;
        }
        writeln!(f)
    }
}
