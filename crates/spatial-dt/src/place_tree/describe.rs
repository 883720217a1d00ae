//! Tests and trees as a person would say them. Every number is printed in full.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use core_data::MISSING;
use core_data::text::{count, exact};

use super::terrain::Query;
use super::test::{ANY_VALUE, DIRECTIONS, Measure, Place, Shape, Term, Test};
use super::tree::Tree;
use super::{Mode, SpatialModel};
use crate::view::{ALWAYS, total};
use crate::{NodeView, TreeView};

#[rustfmt::skip]
const COMPASS: [&str; 2 * DIRECTIONS as usize] = [
    "east", "east-north-east", "north-east", "north-north-east",
    "north", "north-north-west", "north-west", "west-north-west",
    "west", "west-south-west", "south-west", "south-south-west",
    "south", "south-south-east", "south-east", "east-south-east",
];
/// Longer lists of categories are cut short in an explanation.
const EXPLAINED_LEVELS: usize = 12;

impl SpatialModel {
    /// The tree in words, or each tree of a forest.
    pub fn trees(&self) -> impl ExactSizeIterator<Item = TreeView> {
        self.state.trees.iter().map(|tree| self.view(tree))
    }

    fn view(&self, tree: &Tree) -> TreeView {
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
            let (rows, answer) =
                (total(&tree.nodes[at].counts), self.classify(tree.probabilities(at).into()));
            nodes.push(NodeView { parent, reply: reply.into(), condition, question, rows, answer });
        }
        TreeView { nodes }
    }

    /// A test's outcome as a statement: about any row, or about one.
    pub(super) fn condition(&self, test: &Test, passes: bool, row: Option<&Query<'_>>) -> String {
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
                    (Some(row), _) => measure.of(row, &self.state.terrain.frame).is_nan(),
                    (None, Measure::Number(column)) => self.state.gappy.contains(column),
                    (None, _) => false,
                };
                let takes_gaps = may_be_missing && passes == *gaps_pass && *threshold != ANY_VALUE;
                if takes_gaps { statement + " (or missing)" } else { statement }
            }
        }
    }

    fn membership(&self, column: usize, levels: &[u32], passes: bool, most: usize) -> String {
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

    fn comparison(&self, measure: &Measure, threshold: f64, passes: bool) -> String {
        let pick = |yes, no| if passes { yes } else { no };
        let unit = self.state.terrain.frame.unit();
        let length = format!("{}{unit}", exact(threshold.abs()));
        let near = |what: &str| {
            format!("{} {length} {} {what}", pick("within", "over"), pick("of", "from"))
        };
        match measure {
            Measure::Number(column) => {
                let field = &self.fields[*column];
                let layer = column.checked_sub(self.state.schema.fields().len());
                match layer.map(|layer| &self.layers()[layer].0) {
                    Some(layer) => near(layer),
                    None if threshold == ANY_VALUE => {
                        format!("{} is {}", field.name(), pick("known", "missing"))
                    }
                    None => {
                        format!("{} {} {}", field.name(), pick("<=", ">"), field.show(threshold))
                    }
                }
            }
            Measure::Score(terms) => {
                format!("{} {} {}", self.sum(terms), pick("<=", ">"), exact(threshold))
            }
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
                        "{} the {}:1 ellipse reaching {length} from {centre} on bearing {}°",
                        pick("inside", "outside"),
                        exact(stretch),
                        exact(bearing)
                    ),
                }
            }
        }
    }

    fn sum(&self, terms: &[Term]) -> String {
        let term = |Term { column, weight, .. }: &Term| {
            let factor =
                if weight.abs() == 1.0 { String::new() } else { exact(weight.abs()) + " * " };
            format!(
                " {} {factor}{}",
                if *weight < 0.0 { '-' } else { '+' },
                self.fields[*column].name()
            )
        };
        terms.iter().map(term).collect::<String>().trim_start_matches(" + ").into()
    }

    /// Says how sums read each of their columns.
    fn write_ranges(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut ranges = BTreeMap::new();
        for node in self.state.trees.iter().flat_map(|tree| &tree.nodes) {
            if let Some((Test::AtMost { measure: Measure::Score(terms), .. }, _)) = &node.split {
                ranges.extend(terms.iter().map(|term| (term.column, term.range)));
            }
        }
        if !ranges.is_empty() {
            writeln!(f, "\nIn sums, each number is held within its usual range:")?;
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

/// A forest prints its first tree, or with `{:#}` all of them.
impl Display for SpatialModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, rules) = (self.state.target.name(), count(self.leaf_count(), "rule"));
        match self.mode() {
            Mode::Corrected => writeln!(
                f,
                "A tree of {rules} for {name}, with soft edges, corrected by the nearest training rows"
            )?,
            Mode::Rules => writeln!(f, "A tree of {rules} for {name}")?,
            Mode::Forest => writeln!(
                f,
                "A forest of {} and {rules} for {name}",
                count(self.trees().len(), "tree")
            )?,
        }
        for (number, tree) in
            (1..).zip(self.trees().take(if f.alternate() { usize::MAX } else { 1 }))
        {
            if self.mode() == Mode::Forest {
                writeln!(f, "\nTree {number}")?;
            }
            write!(f, "\n{tree}")?;
        }
        self.write_ranges(f)
    }
}
