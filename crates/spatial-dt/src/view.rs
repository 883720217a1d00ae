//! Trees and rules in the user's own words.

use std::fmt::{self, Display};

use core_data::internal::numeric::argmax;
use core_data::text::{count, dot_string};
use core_data::{Classification, Field, Novelties, Probabilities};
use serde::Serialize;

/// A tree for people to read. It prints as indented text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TreeView {
    /// The root first, and each node before its children's subtrees.
    pub nodes: Vec<NodeView>,
}

/// One node of a [`TreeView`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodeView {
    /// The position of its parent.
    pub parent: Option<usize>,
    /// How the parent's question was answered, such as "yes".
    pub reply: String,
    /// The parent's question and that reply, as a statement.
    pub condition: String,
    /// What it asks, unless it is a leaf.
    pub question: Option<String>,
    /// The training rows that reach it.
    pub rows: usize,
    /// What it would answer.
    pub answer: Classification,
}

impl NodeView {
    /// Its question or, in a leaf, its answer.
    pub fn label(&self) -> String {
        self.question
            .clone()
            .unwrap_or_else(|| format!("{}\n{}", self.answer, count(self.rows, "row")))
    }
}

impl TreeView {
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

impl Display for TreeView {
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
        for (at, condition) in self.conditions.iter().enumerate() {
            writeln!(f, "{} {condition}", if at == 0 { "if" } else { "and" })?;
        }
        let opening = if self.conditions.is_empty() { ALWAYS } else { "then" };
        write!(f, "{opening} {}, from {}{}", self.answer, count(self.rows, "row"), self.novelties)
    }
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
