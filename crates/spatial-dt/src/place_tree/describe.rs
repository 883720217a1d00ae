//! Tests and trees as a person would say them. Every number is printed in full.

use std::collections::BTreeMap;
use std::fmt;

use core_data::MISSING;
use core_data::text::{exact, rough};

use super::Map;
use super::terrain::Query;
use super::test::{ANY_VALUE, DIRECTIONS, Measure, Place, Shape, Term, Test, bearing_of};
use super::tree::Tree;
use crate::view::{self, ALWAYS, total};
use crate::{MeasureView, NodeView, TermView, TestView, TreeView};

#[rustfmt::skip]
const COMPASS: [&str; 2 * DIRECTIONS as usize] = [
    "east", "east-north-east", "north-east", "north-north-east",
    "north", "north-north-west", "north-west", "west-north-west",
    "west", "west-south-west", "south-west", "south-south-west",
    "south", "south-south-east", "south-east", "east-south-east",
];
/// Longer lists of categories are cut short in an explanation.
const EXPLAINED_LEVELS: usize = 12;

/// An axis with this bearing, by the nearest points of the compass: "south-west to north-east (40°)".
pub(super) fn course(bearing: f64) -> String {
    let ways = usize::from(DIRECTIONS);
    let way = ((90.0 - bearing).rem_euclid(180.0) / 180.0 * ways as f64).round() as usize % ways;
    format!("{} to {} ({}°)", COMPASS[way + ways], COMPASS[way], exact(bearing))
}

impl Map<'_> {
    /// A tree in words, with what `answer` says of each node.
    pub(super) fn view<A>(self, tree: &Tree, answer: impl Fn(usize) -> A) -> TreeView<A> {
        let (mut nodes, mut open) = (Vec::new(), vec![(0, None, "", ALWAYS.to_owned())]);
        while let Some((at, parent, reply, condition)) = open.pop() {
            let question = tree.nodes[at].split.as_ref().map(|(test, first)| {
                let [yes, no] = [true, false].map(|passes| self.condition(test, passes, None));
                let question = format!("{yes}?");
                open.extend([
                    (first + 1, Some(nodes.len()), "no", no),
                    (*first, Some(nodes.len()), "yes", yes),
                ]);
                question
            });
            nodes.push(NodeView {
                parent,
                reply: reply.into(),
                condition,
                question,
                test: tree.nodes[at].split.as_ref().map(|(test, _)| self.test_view(test)),
                rows: total(&tree.nodes[at].counts),
                answer: answer(at),
            });
        }
        TreeView { nodes }
    }

    /// The leaf that a row reaches by hard tests, and what holds of the row on the way. A limit on a
    /// column that a later one tightens is left out.
    pub(super) fn path(self, tree: &Tree, row: &Query<'_>) -> (usize, Vec<String>) {
        let mut steps: Vec<(Option<(usize, bool)>, String)> = Vec::new();
        let leaf = tree.descend(row, &self.terrain.frame, |test, passes| {
            let limit = match *test {
                Test::AtMost { measure: Measure::Number(column), .. } => Some((column, passes)),
                _ => None,
            };
            steps.retain(|(earlier, _)| limit.is_none() || *earlier != limit);
            steps.push((limit, self.condition(test, passes, Some(row))));
        });
        (leaf, steps.into_iter().map(|(_, condition)| condition).collect())
    }

    /// A test's outcome as a statement: about any row, or about one.
    pub(super) fn condition(self, test: &Test, passes: bool, row: Option<&Query<'_>>) -> String {
        match test {
            Test::Among { column, levels } => self.membership(
                *column,
                levels,
                passes,
                row.map_or(usize::MAX, |_| EXPLAINED_LEVELS),
            ),
            Test::AtMost { measure, threshold, gaps_pass, .. } => {
                let statement = self.comparison(measure, *threshold, passes);
                let may_be_missing = match (row, measure) {
                    (Some(row), _) => measure.of(row, &self.terrain.frame).is_nan(),
                    (None, Measure::Number(column)) => self.gappy.contains(column),
                    (None, _) => false,
                };
                let takes_gaps = may_be_missing && passes == *gaps_pass && *threshold != ANY_VALUE;
                if takes_gaps { statement + " (or missing)" } else { statement }
            }
        }
    }

    fn membership(self, column: usize, levels: &[u32], passes: bool, most: usize) -> String {
        let (field, not) = (&self.fields[column], if passes { "" } else { " not" });
        let name = |&level: &u32| {
            if level == MISSING { "missing".into() } else { field.show(level.into()) }
        };
        let mut names: Vec<String> = levels.iter().take(most).map(name).collect();
        names.extend((levels.len() > most).then(|| format!("and {} more", levels.len() - most)));
        match &names[..] {
            [only] => format!("{} is{not} {only}", field.name()),
            _ => format!("{} is{not} in {{{}}}", field.name(), names.join(", ")),
        }
    }

    fn comparison(self, measure: &Measure, threshold: f64, passes: bool) -> String {
        let pick = |yes, no| if passes { yes } else { no };
        let unit = self.terrain.frame.unit();
        let length = view::length(threshold.abs(), unit, exact);
        let near = |what: &str| {
            format!("{} {length} {} {what}", pick("within", "over"), pick("of", "from"))
        };
        match measure {
            Measure::Number(column) => {
                let field = &self.fields[*column];
                match self.layer(*column) {
                    Some(layer) => near(layer),
                    None if threshold == ANY_VALUE => {
                        format!("{} is {}", field.name(), pick("known", "missing"))
                    }
                    None => {
                        format!("{} {} {}", field.name(), pick("<=", ">"), field.show(threshold))
                    }
                }
            }
            Measure::Score(terms) => self.sum(terms, threshold, passes),
            Measure::Place(place) => {
                let Place { centre: [x, y], shape, .. } = **place;
                let centre = format!("({}, {})", exact(x), exact(y));
                match shape {
                    Shape::Disc => near(&centre),
                    Shape::Side(way) if threshold < 0.0 => {
                        let way = COMPASS[usize::from(way + DIRECTIONS)];
                        format!(
                            "{} {length} further {way} than {centre}",
                            pick("at least", "under")
                        )
                    }
                    Shape::Side(way) => {
                        format!(
                            "{} {length} further {} than {centre}",
                            pick("at most", "over"),
                            COMPASS[usize::from(way)]
                        )
                    }
                    Shape::Ellipse { bearing, stretch } => format!(
                        "{} an oval about {centre}, {} long from {} and {} wide",
                        pick("inside", "outside"),
                        view::length(2.0 * threshold, unit, exact),
                        course(bearing),
                        view::length(2.0 * threshold / stretch, unit, |width| rough(
                            width,
                            width / 10.0
                        ))
                    ),
                }
            }
        }
    }

    /// What a sum means, and then the limit that it sets on its first column, whose weight is 1.
    fn sum(self, terms: &[Term], threshold: f64, passes: bool) -> String {
        let name = |term: &Term| self.fields[term.column].name();
        let [with, against] = [true, false].map(|is_positive| {
            let side = terms.iter().filter(|term| (term.weight > 0.0) == is_positive);
            side.map(name).collect::<Vec<_>>()
        });
        let (level, sign) = if passes { ("low", "<=") } else { ("high", ">") };
        let mut meaning = match &with[..] {
            [only] => format!("{only} is {level}"),
            _ => format!("{} together are {level}", with.join(" and ")),
        };
        if !against.is_empty() {
            meaning += &format!(" for its {}", against.join(" and "));
        }
        let part = |term: &Term| {
            let sign = if term.weight < 0.0 { '+' } else { '-' };
            format!(" {sign} {} * {}", exact(term.weight.abs()), name(term))
        };
        let others: String = terms[1..].iter().map(part).collect();
        format!("{meaning} ({} {sign} {}{others})", name(&terms[0]), exact(threshold))
    }

    /// The name of the layer whose distance a column is, if it is one.
    pub(super) fn layer(&self, column: usize) -> Option<&str> {
        Some(&self.layers()[column.checked_sub(self.schema.fields().len())?].0)
    }

    fn test_view(self, test: &Test) -> TestView {
        let name = |column: usize| self.fields[column].name().to_owned();
        match *test {
            Test::Among { column, ref levels } => {
                let known = levels.iter().filter(|&&level| level != MISSING);
                TestView::Among {
                    column: name(column),
                    categories: known
                        .map(|&level| self.fields[column].show(level.into()))
                        .collect(),
                    missing_passes: levels.contains(&MISSING),
                }
            }
            Test::AtMost { measure: Measure::Number(column), threshold: ANY_VALUE, .. } => {
                TestView::Known { column: name(column) }
            }
            Test::AtMost { ref measure, threshold, softness, gaps_pass } => TestView::AtMost {
                measure: self.measure_view(measure),
                threshold,
                softness,
                missing_passes: gaps_pass,
            },
        }
    }

    pub(super) fn measure_view(self, measure: &Measure) -> MeasureView {
        let name = |column: usize| self.fields[column].name().to_owned();
        match measure {
            &Measure::Number(column) => match self.layer(column) {
                Some(layer) => MeasureView::Layer { layer: layer.into() },
                None => MeasureView::Column { column: name(column) },
            },
            Measure::Score(terms) => {
                MeasureView::Sum { terms: terms.iter().map(|term| self.term_view(term)).collect() }
            }
            Measure::Place(place) => {
                let centre = place.centre;
                match place.shape {
                    Shape::Side(way) => {
                        MeasureView::Side { centre, bearing: bearing_of(way).rem_euclid(360.0) }
                    }
                    Shape::Disc => MeasureView::Disc { centre },
                    Shape::Ellipse { bearing, stretch } => {
                        MeasureView::Ellipse { centre, bearing, stretch }
                    }
                }
            }
        }
    }

    pub(super) fn term_view(self, &Term { column, weight, range }: &Term) -> TermView {
        let [low, usual, high] = range;
        TermView { column: self.fields[column].name().into(), weight, low, usual, high }
    }

    /// Says how some terms read each of their columns.
    pub(super) fn write_ranges<'t>(
        self,
        f: &mut fmt::Formatter<'_>,
        of: &str,
        terms: impl Iterator<Item = &'t Term>,
    ) -> fmt::Result {
        let ranges: BTreeMap<_, _> = terms.map(|term| (term.column, term.range)).collect();
        if !ranges.is_empty() {
            writeln!(f, "\nIn {of}, each number is held within its usual range:")?;
        }
        ranges.into_iter().try_for_each(|(column, range)| {
            let [low, median, high] = range.map(exact);
            writeln!(
                f,
                "  {}: {low} to {high}, and {median} if missing",
                self.fields[column].name()
            )
        })
    }
}
