//! A fitted C4.5 tree: its answers, its explanations and its printed form.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use core_data::internal::Provenance;
use core_data::text::{count, percent};
use core_data::{
    Answers, Classification, DataError, Domain, Field, Label, Model, Note, Novelties,
    Probabilities, Row, Schema, Stored, Table,
};
use serde::{Deserialize, Serialize};

use super::tree::{Node, errors, heaviest, walk};
use crate::C45;
use crate::Error;
use crate::condition::{Condition, Test, premise};

/// The tree that [`C45`] learns. It prints as C4.5 does, with each leaf's training
/// rows and errors in brackets.
#[derive(Clone, Debug)]
pub struct C45Model {
    state: State,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct State {
    schema: Schema,
    target: Field,
    notes: Vec<Note>,
    /// In breadth-first order.
    nodes: Vec<Node>,
    #[serde(default)]
    domain: Option<Domain>,
    #[serde(default)]
    provenance: Option<Provenance<C45>>,
}

/// A leaf of a C4.5 tree, as a rule.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Leaf {
    /// The tests on the way to it.
    pub conditions: Vec<Condition>,
    /// The class that it answers.
    pub class: Label,
    /// The training rows that reached it; one with a missing value counts in part.
    pub rows: f64,
    /// Those of another class.
    pub errors: f64,
}

/// Why a [`C45Model`] gave an answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct C45Explanation {
    /// The answer.
    pub answer: Classification,
    /// Each leaf that the row reached, with the share of the row that went there. There are several
    /// if a tested value is missing.
    pub leaves: Vec<(Leaf, f64)>,
    /// The cells that are unlike those learned from.
    pub novelties: Novelties,
}

impl C45Model {
    pub(super) fn new(learner: &C45, training: core_data::Training, nodes: Vec<Node>) -> Self {
        let (schema, target) = (training.inputs.schema(), training.target.field().clone());
        let tested: BTreeSet<usize> =
            nodes.iter().filter_map(|node| Some(node.split.as_ref()?.column)).collect();
        let domain = Some(Domain::of(&training.inputs).only(|column| tested.contains(&column)));
        let provenance = Some(Provenance::new(learner, &training.inputs));
        Self { state: State { schema, target, notes: training.notes, nodes, domain, provenance } }
    }

    /// How it was fitted, unless an early release saved it.
    #[doc(hidden)]
    pub fn provenance(&self) -> Option<&Provenance<C45>> {
        self.state.provenance.as_ref()
    }

    fn from_state(state: State) -> Result<Self, DataError> {
        let (check, nodes) = (DataError::check_invariant, &state.nodes);
        check(nodes.first().is_some_and(|root| !root.is_empty()), "a root with rows")?;
        let mut next = 1;
        for (index, node) in nodes.iter().enumerate() {
            check(node.classes.len() == state.target.labels().len(), "a weight for each class")?;
            check(node.classes.iter().all(|w| (0.0..1e15).contains(w)), "weights in range")?;
            let children = node.children().iter().copied();
            let in_order = index < next && children.eq(next..next + node.children().len());
            next += node.children().len();
            check(in_order && next <= nodes.len(), "nodes that form a tree")?;
            if let Some(split) = &node.split {
                let branches = split.children.len();
                let whole = if split.threshold.is_some() { branches == 2 } else { branches > 0 };
                check(whole && split.test(branches - 1).fits(&state.schema), "tests that fit")?;
                check(split.children.iter().any(|&c| !nodes[c].is_empty()), "a branch with rows")?;
            }
        }
        Ok(Self { state })
    }

    /// How many leaves it has, counting those that no training row reached.
    pub fn leaf_count(&self) -> usize {
        self.state.nodes.iter().filter(|node| node.split.is_none()).count()
    }

    /// Its leaves as rules, left to right.
    pub fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        walk(&self.state.nodes, |node, path, answering| {
            leaves.extend(node.split.is_none().then(|| self.leaf(node, path, answering)));
        });
        leaves
    }

    fn leaf(&self, node: &Node, path: &[Test], answering: &Node) -> Leaf {
        Leaf {
            conditions: Condition::all(path, &self.state.schema),
            class: self.state.target.labels()[heaviest(&answering.classes)].clone(),
            rows: node.weight(),
            errors: errors(&node.classes),
        }
    }

    /// Visits each leaf that a row reaches, with the node that answers for it and the row's share.
    /// `extend` carries a trail of the caller's choosing down each branch.
    fn descend<T: Clone>(
        &self,
        cells: &[f64],
        start: T,
        extend: impl Fn(&mut T, Test),
        mut visit: impl FnMut(&Node, T, &Node, f64),
    ) {
        let nodes = &self.state.nodes;
        let mut forks = Vec::new();
        let mut next = Some((&nodes[0], start, 1.0));
        while let Some((mut node, mut trail, share)) = next.take().or_else(|| forks.pop()) {
            let mut parent = node;
            while let Some(split) = &node.split
                && let Some(branch) = split.branch(cells[split.column])
            {
                extend(&mut trail, split.test(branch));
                (parent, node) = (node, &nodes[split.children[branch]]);
            }
            let Some(split) = &node.split else {
                visit(node, trail, node.or(parent), share);
                continue;
            };
            let children = split.children.iter().map(|&child| &nodes[child]);
            let reached = children.enumerate().filter(|(_, child)| !child.is_empty());
            let total: f64 = reached.clone().map(|(_, child)| child.weight()).sum();
            for (branch, child) in reached.rev() {
                let mut trail = trail.clone();
                extend(&mut trail, split.test(branch));
                forks.push((child, trail, share * child.weight() / total));
            }
        }
    }

    fn answer(&self, cells: &[f64]) -> Classification {
        let labels = self.state.target.labels();
        let mut probabilities = Probabilities::from_elem(0.0, labels.len());
        let class = self.classify(cells, &mut probabilities);
        Classification::new(labels, class as u32, probabilities)
    }

    /// Fills each class's probability, from zero, and gives the likeliest.
    fn classify(&self, cells: &[f64], probabilities: &mut [f64]) -> usize {
        let add = |_: &Node, (), answering: &Node, share: f64| {
            let weight = answering.weight();
            for (probability, class) in probabilities.iter_mut().zip(&answering.classes) {
                *probability += share * class / weight;
            }
        };
        self.descend(cells, (), |(), _| {}, add);
        core_data::internal::numeric::argmax(probabilities)
    }
}

core_data::internal::serde_through_state!(C45Model);

impl Stored for C45Model {
    const KIND: &'static str = "stream/c45";
}

impl Model for C45Model {
    type Answer = Classification;
    type Explanation = C45Explanation;
    type Error = Error;

    fn schema(&self) -> &Schema {
        &self.state.schema
    }

    fn target(&self) -> Option<&Field> {
        Some(&self.state.target)
    }

    fn notes(&self) -> &[Note] {
        &self.state.notes
    }

    fn domain(&self) -> Option<&Domain> {
        self.state.domain.as_ref()
    }

    fn predict(&self, table: &Table) -> Result<Vec<Classification>, Error> {
        Ok(self.schema().align(table)?.map_rows(|| (), |(), cells| self.answer(cells)))
    }

    fn answers(&self, table: &Table) -> Result<Answers, Error> {
        let classify = |cells: &[f64], shares: &mut [f64]| Some(self.classify(cells, shares));
        let table = self.schema().align(table)?;
        Ok(Answers::from(table.classify_rows(self.state.target.labels(), classify))
            .marked(self.domain(), &table))
    }

    fn predict_one(&self, row: &Row) -> Result<Classification, Error> {
        Ok(self.answer(&self.schema().cells(row)?))
    }

    fn explain_one(&self, row: &Row) -> Result<C45Explanation, Error> {
        let (cells, mut leaves) = (self.schema().cells(row)?, Vec::new());
        self.descend(&cells, Vec::new(), Vec::push, |node, path, answering, share| {
            leaves.push((self.leaf(node, &path, answering), share));
        });
        Ok(C45Explanation {
            answer: self.answer(&cells),
            leaves,
            novelties: Novelties::of(self, row),
        })
    }
}

impl Leaf {
    /// `class (rows/errors)`.
    fn outcome(&self) -> String {
        let rounded = |weight: f64| (100.0 * weight).round() / 100.0;
        match (rounded(self.rows), rounded(self.errors)) {
            (rows, 0.0) => format!("{} ({rows})", self.class),
            (rows, errors) => format!("{} ({rows}/{errors})", self.class),
        }
    }
}

impl Display for Leaf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", premise(&self.conditions), self.outcome())
    }
}

impl Display for C45Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, because:", self.answer)?;
        self.leaves.iter().try_for_each(|(leaf, share)| match self.leaves.len() {
            1 => write!(f, "\n  {leaf}"),
            _ => write!(f, "\n  {} of the row: {leaf}", percent(*share)),
        })?;
        self.novelties.fmt(f)
    }
}

impl Display for C45Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let State { schema, target, nodes, .. } = &self.state;
        let leaves = count(self.leaf_count(), "leaf").replace("leafs", "leaves");
        let mut result = write!(f, "A C4.5 tree for {} with {leaves}", target.name());
        walk(nodes, |node, path, answering| {
            let outcome = node.split.is_none().then(|| self.leaf(node, &[], answering).outcome());
            let line = match (path.split_last(), outcome) {
                (None, None) => return,
                (None, Some(outcome)) => outcome,
                (Some((test, above)), outcome) => {
                    let outcome =
                        outcome.map_or_else(String::new, |outcome| format!(": {outcome}"));
                    format!(
                        "{}{}{outcome}",
                        "|   ".repeat(above.len()),
                        Condition::new(test, schema)
                    )
                }
            };
            result = result.and_then(|()| write!(f, "\n{line}"));
        });
        result
    }
}
