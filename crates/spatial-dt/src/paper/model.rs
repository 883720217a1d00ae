//! A fitted ID3 tree.

use std::fmt::{self, Display};
use std::ops::Range;

use core_data::internal::Provenance;
use core_data::text::count;
use core_data::{
    Answers, Classification, Domain, Field, Kind, Model, Note, Novelties, Row, Schema, Stored,
    Table,
};
use serde::{Deserialize, Serialize};

use super::Criterion;
use crate::Id3;
use crate::view::{ALWAYS, majority, share_out, total};
use crate::{Error, LevelView, NodeView, Rule, TestView, TreeView};

/// A cell's level: 0 if it is missing, else one more than its category or its quartile's bin.
pub(super) fn level(edges: &[f64], cell: f64) -> u32 {
    match edges {
        _ if cell.is_nan() => 0,
        [] => (cell as u32).saturating_add(1),
        _ => 1 + edges.partition_point(|&edge| edge < cell) as u32,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Node {
    /// The level of the parent's column that leads here.
    pub(super) level: u32,
    pub(super) counts: Vec<u32>,
    pub(super) column: usize,
    /// In order of level; none in a leaf.
    pub(super) children: Range<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) schema: Schema,
    pub(super) target: Field,
    pub(super) notes: Vec<Note>,
    pub(super) criterion: Criterion,
    /// Each column's quartiles; none for a category.
    pub(super) edges: Vec<Vec<f64>>,
    pub(super) nodes: Vec<Node>,
    #[serde(default)]
    pub(super) domain: Option<Domain>,
    #[serde(default)]
    pub(super) provenance: Option<Provenance<Id3>>,
}

/// A tree grown by [`Id3`]. It needs no coordinates to answer, and holds none.
#[derive(Clone, Debug)]
pub struct Id3Model {
    state: State,
}

core_data::internal::serde_through_state!(Id3Model);

impl Stored for Id3Model {
    const KIND: &'static str = "spatial/id3";
}

impl Id3Model {
    pub(super) fn from_state(state: State) -> Result<Self, core_data::Error> {
        let State { schema, target, edges, nodes, .. } = &state;
        let check = core_data::Error::check_invariant;
        let suits = |(field, edges): (&Field, &Vec<f64>)| {
            edges.is_empty() == (field.kind() == Kind::Category)
                && edges.iter().all(|edge| edge.is_finite())
        };
        check(
            edges.len() == schema.fields().len() && schema.fields().iter().zip(edges).all(suits),
            "quartiles for each number",
        )?;
        check(!nodes.is_empty(), "a root")?;
        let mut has_parent = vec![false; nodes.len()];
        for (at, Node { counts, column, children, .. }) in nodes.iter().enumerate() {
            check(
                counts.len() == target.labels().len() && total(counts) > 0,
                "a count for each class",
            )?;
            check(
                children.start <= children.end && children.end <= nodes.len(),
                "children among the nodes",
            )?;
            for child in children.clone() {
                let is_shared = std::mem::replace(&mut has_parent[child], true);
                check(
                    child > at && !is_shared && *column < edges.len(),
                    "a tree over the columns",
                )?;
            }
        }
        Ok(Self { state })
    }

    /// How many leaves it has.
    pub fn leaf_count(&self) -> usize {
        self.state.nodes.iter().filter(|node| node.children.is_empty()).count()
    }

    /// How it was fitted, unless an early release saved it.
    #[doc(hidden)]
    pub fn provenance(&self) -> Option<&Provenance<Id3>> {
        self.state.provenance.as_ref()
    }

    /// The tree in words.
    pub fn tree(&self) -> TreeView {
        let (mut nodes, mut open) = (Vec::new(), vec![(None, &self.state.nodes[0])]);
        while let Some((parent, node)) = open.pop() {
            let [reply, condition] = match parent {
                Some((_, column)) => self.describe(column, node.level),
                None => [String::new(), ALWAYS.into()],
            };
            let children = &self.state.nodes[node.children.clone()];
            open.extend(
                children.iter().rev().map(|child| (Some((nodes.len(), node.column)), child)),
            );
            nodes.push(NodeView {
                parent: parent.map(|(at, _)| at),
                reply,
                condition,
                question: children
                    .first()
                    .map(|_| self.schema().fields()[node.column].name().into()),
                test: children.first().map(|_| TestView::Levels {
                    column: self.schema().fields()[node.column].name().into(),
                    levels: children
                        .iter()
                        .map(|child| self.level_view(node.column, child.level))
                        .collect(),
                }),
                rows: total(&node.counts),
                answer: majority(&self.state.target, &node.counts),
            });
        }
        TreeView { nodes }
    }

    fn level_view(&self, column: usize, level: u32) -> LevelView {
        let (field, edges) = (&self.schema().fields()[column], &self.state.edges[column]);
        let edge = |back: usize| edges.get((level as usize).checked_sub(back)?).copied();
        match (edge(2), edge(1)) {
            _ if level == 0 => LevelView::Missing,
            (None, None) => LevelView::Category { category: field.show(f64::from(level - 1)) },
            (above, at_most) => LevelView::Range { above, at_most },
        }
    }

    /// A level in words: alone, and with its column's name.
    fn describe(&self, column: usize, level: u32) -> [String; 2] {
        let field = &self.schema().fields()[column];
        let reply = match self.level_view(column, level) {
            LevelView::Missing => "is missing".into(),
            LevelView::Category { category } => format!("= {category}"),
            LevelView::Range { above, at_most } => {
                match [above, at_most].map(|edge| edge.map(|edge| field.show(edge))) {
                    [Some(low), Some(high)] => format!("in ({low}, {high}]"),
                    [Some(low), None] => format!("> {low}"),
                    [None, high] => format!("<= {}", high.unwrap_or_default()),
                }
            }
        };
        [reply.clone(), format!("{} {reply}", field.name())]
    }

    /// The node that answers. `step` hears each column and level on the way.
    fn descend(&self, cells: &[f64], mut step: impl FnMut(usize, u32)) -> &Node {
        let mut node = &self.state.nodes[0];
        while let children @ [_, ..] = &self.state.nodes[node.children.clone()] {
            let level = level(&self.state.edges[node.column], cells[node.column]);
            let Ok(at) = children.binary_search_by_key(&level, |child| child.level) else { break };
            step(node.column, level);
            node = &children[at];
        }
        node
    }

    fn answer(&self, cells: &[f64]) -> Classification {
        majority(&self.state.target, &self.descend(cells, |_, _| {}).counts)
    }
}

impl Model for Id3Model {
    type Answer = Classification;
    type Explanation = Rule;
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
        let classify = |cells: &[f64], shares: &mut [f64]| {
            Some(share_out(&self.descend(cells, |_, _| {}).counts, shares))
        };
        let table = self.schema().align(table)?;
        Ok(Answers::from(table.classify_rows(self.state.target.labels(), classify))
            .marked(self.domain(), &table))
    }

    fn predict_one(&self, row: &Row) -> Result<Classification, Error> {
        Ok(self.answer(&self.schema().cells(row)?))
    }

    fn explain_one(&self, row: &Row) -> Result<Rule, Error> {
        let mut conditions = Vec::new();
        let node = self.descend(&self.schema().cells(row)?, |column, level| {
            let [_, condition] = self.describe(column, level);
            conditions.push(condition);
        });
        Ok(Rule {
            conditions,
            rows: total(&node.counts),
            answer: majority(&self.state.target, &node.counts),
            novelties: Novelties::of(self, row),
        })
    }
}

impl Display for Id3Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entropy = match self.state.criterion {
            Criterion::Shannon => "Shannon",
            Criterion::Euclidean => "Euclidean",
            _ => "distribution",
        };
        let (name, rules) = (self.state.target.name(), count(self.leaf_count(), "rule"));
        write!(f, "An ID3 tree of {rules} for {name}, by {entropy} entropy\n\n{}", self.tree())
    }
}
