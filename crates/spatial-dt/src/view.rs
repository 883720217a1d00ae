//! Trees and rules in the user's own words.

use std::fmt::{self, Display};

use core_data::internal::numeric::argmax;
use core_data::text::{count, dot_string};
use core_data::{Classification, Field, Novelties, Probabilities};
use serde::Serialize;

use crate::map::METRES;

/// A tree for people to read. It prints as indented text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TreeView<A = Classification> {
    /// The root first, and each node before its children's subtrees.
    pub nodes: Vec<NodeView<A>>,
}

/// One node of a [`TreeView`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodeView<A = Classification> {
    /// The position of its parent.
    pub parent: Option<usize>,
    /// How the parent's question was answered, such as "yes".
    pub reply: String,
    /// The parent's question and that reply, as a statement.
    pub condition: String,
    /// What it asks, unless it is a leaf.
    pub question: Option<String>,
    /// The same as data.
    pub test: Option<TestView>,
    /// The training rows that reach it.
    pub rows: usize,
    /// What it would answer.
    pub answer: A,
}

/// What a node asks. Where the reply is yes or no, the first child is for yes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum TestView {
    /// Is the cell one of some categories?
    Among {
        /// The column's name.
        column: String,
        /// Those that pass.
        categories: Vec<String>,
        /// Whether a gap passes.
        missing_passes: bool,
    },
    /// Is the cell known?
    Known {
        /// The column's name.
        column: String,
    },
    /// Is a measure at most a threshold?
    AtMost {
        /// What is measured.
        measure: MeasureView,
        /// The greatest value that passes.
        threshold: f64,
        /// Within this of the threshold, a row goes both ways.
        softness: f64,
        /// Whether a row that lacks the measure passes.
        missing_passes: bool,
    },
    /// In the paper's trees: which level has the cell?
    Levels {
        /// The column's name.
        column: String,
        /// That of each child, in order.
        levels: Vec<LevelView>,
    },
}

/// The cells that lead to one child in the paper's trees.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum LevelView {
    /// Gaps.
    Missing,
    /// One category.
    Category {
        /// Its name.
        category: String,
    },
    /// The numbers in a range.
    Range {
        /// What they exceed, if anything.
        above: Option<f64>,
        /// What they do not exceed, if anything.
        at_most: Option<f64>,
    },
}

/// A number worked out from a row. Centres are in the user's coordinates, bearings in degrees
/// clockwise from north, and distances in metres or the unit of planar coordinates.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum MeasureView {
    /// A cell.
    Column {
        /// The column's name.
        column: String,
    },
    /// The distance to a layer.
    Layer {
        /// Its name.
        layer: String,
    },
    /// A weighted sum of cells.
    Sum {
        /// Its terms.
        terms: Vec<TermView>,
    },
    /// How far the place lies beyond a point, in one direction.
    Side {
        /// The point.
        centre: [f64; 2],
        /// The direction.
        bearing: f64,
    },
    /// The distance from a point.
    Disc {
        /// The point.
        centre: [f64; 2],
    },
    /// The same, with its part across the long axis multiplied.
    Ellipse {
        /// The point.
        centre: [f64; 2],
        /// The direction of the long axis.
        bearing: f64,
        /// The multiplier.
        stretch: f64,
    },
}

/// A column with a weight.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TermView {
    /// Its name.
    pub column: String,
    /// What its cell is multiplied by.
    pub weight: f64,
    /// A lower cell counts as this.
    pub low: f64,
    /// A missing cell counts as this.
    pub usual: f64,
    /// A higher cell counts as this.
    pub high: f64,
}

impl<A: Display> NodeView<A> {
    /// Its question or, in a leaf, its answer.
    pub fn label(&self) -> String {
        self.question
            .clone()
            .unwrap_or_else(|| format!("{}\n{}", self.answer, count(self.rows, "row")))
    }
}

impl<A: Display> TreeView<A> {
    /// The tree in Graphviz's DOT language.
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph tree {\n  node [shape=box];\n");
        for (at, node) in self.nodes.iter().enumerate() {
            let style = if node.question.is_none() { ", style=rounded" } else { "" };
            dot += &format!("  {at} [label={}{style}];\n", dot_string(&node.label()));
            if let Some(parent) = node.parent {
                dot += &format!("  {parent} -> {at} [label={}];\n", dot_string(&node.reply));
            }
        }
        dot + "}\n"
    }
}

impl<A: Display> Display for TreeView<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut depths: Vec<usize> = Vec::new();
        for node in &self.nodes {
            let depth =
                node.parent.and_then(|parent| depths.get(parent)).map_or(0, |depth| depth + 1);
            depths.push(depth);
            let indent = "|  ".repeat(depth.saturating_sub(1));
            match node.question {
                Some(_) if depth == 0 => {}
                Some(_) => writeln!(f, "{indent}{}", node.condition)?,
                None => writeln!(
                    f,
                    "{indent}{}: {}, {}",
                    node.condition,
                    node.answer,
                    count(node.rows, "row")
                )?,
            }
        }
        Ok(())
    }
}

/// The condition of a root.
pub(crate) const ALWAYS: &str = "always";

pub(crate) const OFF_THE_MAP: &str = "the place is missing, or outside the area learned from";

/// A distance in a frame's `unit`, with its digits as `show` has them. Long ones are in kilometres.
pub(crate) fn length(distance: f64, unit: &str, show: impl Fn(f64) -> String) -> String {
    if unit == METRES && distance.abs() >= 1e4 {
        show(distance / 1e3) + " km"
    } else {
        show(distance) + unit
    }
}

/// The path of one row through a tree.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rule {
    /// What holds of the row, from the root down.
    pub conditions: Vec<String>,
    /// The training rows of which all that holds.
    pub rows: usize,
    /// What the rule answers.
    pub answer: Classification,
    /// The cells that are unlike those learned from, where the rule is the whole explanation.
    #[serde(skip_serializing_if = "Novelties::is_empty")]
    pub novelties: Novelties,
}

impl Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_rule(f, &self.conditions, &self.answer, self.rows)?;
        self.novelties.fmt(f)
    }
}

pub(crate) fn write_rule(
    f: &mut fmt::Formatter<'_>,
    conditions: &[String],
    answer: impl Display,
    rows: usize,
) -> fmt::Result {
    for (at, condition) in conditions.iter().enumerate() {
        writeln!(f, "{} {condition}", if at == 0 { "if" } else { "and" })?;
    }
    let opening = if conditions.is_empty() { ALWAYS } else { "then" };
    write!(f, "{opening} {answer}, from {}", count(rows, "row"))
}

/// The rows in a node with these counts of each class.
pub(crate) fn total(counts: &[u32]) -> usize {
    counts.iter().map(|&count| count as usize).sum()
}

/// The commonest class, with each class's share.
pub(crate) fn majority(target: &Field, counts: &[u32]) -> Classification {
    let mut shares = Probabilities::from_elem(0.0, counts.len());
    Classification::new(target.labels(), share_out(counts, &mut shares) as u32, shares)
}

/// Fills each class's share, and gives the commonest.
pub(crate) fn share_out(counts: &[u32], shares: &mut [f64]) -> usize {
    let rows = total(counts) as f64;
    shares.iter_mut().zip(counts).for_each(|(share, &count)| *share = f64::from(count) / rows);
    argmax(counts)
}
