//! The network in words and as a graph.

use std::fmt::{self, Display};

use core_data::internal::numeric::{quantile, sorted_known};
use core_data::text::{count, dot_string, number, percent, rough, score};
use rayon::prelude::*;
use serde::Serialize;

use super::regression::Regression;
use super::{Case, Influence, Mechanism, Network, graph};

/// Of a larger table of probabilities, the rest shows with `{:#}`.
const LINES_SHOWN: usize = 12;
const CATEGORIES_SHOWN: usize = 8;

/// One node of a network.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodeSummary {
    /// Its column.
    pub name: String,
    /// The columns that it depends on.
    pub parents: Vec<String>,
    /// Its distribution, in a few words.
    pub form: String,
    /// What each of those parents does to it.
    pub influences: Vec<Influence>,
    /// Its categories, if it is a category, a flag or a code.
    pub categories: Vec<String>,
    /// Their probabilities, for each combination of its parents.
    pub table: Vec<TableLine>,
    /// Its components, in the table's units, if their weights are constant: the paper's nodes, and
    /// nodes of a single mixture with no parents or one component.
    pub regressions: Vec<Regression>,
}

/// One line of a table of probabilities.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TableLine {
    /// A category of each parent. The last line may have none: it serves all other combinations.
    pub given: Vec<String>,
    /// Of each of the node's categories.
    pub probabilities: Vec<f64>,
    /// The rows that it was learned from, if it was.
    pub rows: Option<f64>,
}

impl Network {
    /// Every edge, as the parent's name and the child's.
    pub fn edges(&self) -> Vec<(&str, &str)> {
        let name = |node: usize| self.field(node).name();
        graph::edges(&self.parents).map(|(parent, child)| (name(parent), name(child))).collect()
    }

    /// The [strength](Influence::strength) of each of those edges.
    pub fn strengths(&self) -> Vec<f64> {
        let edges: Vec<(usize, usize)> = graph::edges(&self.parents).collect();
        self.drawn();
        edges
            .into_par_iter()
            .map(|(parent, child)| self.influence(parent, child).strength)
            .collect()
    }

    /// The nodes, with parents first.
    pub fn summary(&self) -> Vec<NodeSummary> {
        let summary = |&node: &usize| NodeSummary {
            name: self.name(node),
            parents: self.parents[node].iter().map(|&parent| self.name(parent)).collect(),
            form: self.form(node),
            influences: self.parents[node]
                .iter()
                .map(|&parent| self.influence(parent, node))
                .collect(),
            categories: self.field(node).labels().iter().map(|label| label.to_string()).collect(),
            table: self.table(node),
            regressions: self.regressions(node),
        };
        self.drawn();
        self.order.par_iter().map(summary).collect()
    }

    /// The graph in Graphviz's DOT language. Discrete nodes are boxes, and strong edges are thick.
    pub fn to_dot(&self) -> String {
        let nodes = self.order.iter().map(|&node| {
            let shape = if self.nodes[node].is_discrete() { "box" } else { "ellipse" };
            // Graphviz takes a name that begins with `%` for one of its own, but not a label.
            let name = dot_string(self.field(node).name());
            format!("  {name} [shape={shape}, label={name}];\n")
        });
        let edges = self.edges();
        let edges = edges.iter().zip(self.strengths()).map(|((from, to), strength)| {
            let (from, to, width) = (dot_string(from), dot_string(to), 0.5 + 4.0 * strength);
            format!("  edge [penwidth={width:.1}, label=\"{strength:.2}\"]; {from} -> {to};\n")
        });
        format!("digraph network {{\n{}}}\n", nodes.chain(edges).collect::<String>())
    }

    fn form(&self, node: usize) -> String {
        let choices = self.nodes[node].choices();
        match &self.state.mechanisms[node] {
            Mechanism::Counts(_) | Mechanism::Probabilities(_) => count(choices, "category"),
            Mechanism::Regressions(_) => count(choices, "component"),
            Mechanism::Mixtures(_) => self.form_of_number(node),
        }
    }

    fn form_of_number(&self, node: usize) -> String {
        /// A value is named if this share of the rows have it.
        const COMMON: f64 = 0.2;
        let (coding, field) = (self.coding(node), self.field(node));
        let values = self.drawn().iter().skip(node).step_by(self.nodes.len());
        let cells = sorted_known(&Vec::from_iter(
            values.map(|&value| self.nearest(node, coding.decode(value))),
        ));
        let [low, middle, high] =
            [0.05, 0.5, 0.95].map(|share| self.nearest(node, quantile(&cells, share)));
        let show = |cell: f64| {
            if field.is_date() { field.show(cell) } else { rough(cell, (high - low) / 10.0) }
        };
        let mut parts =
            vec![format!("median {}, 90% between {} and {}", show(middle), show(low), show(high))];
        let share = |run: &[f64]| run.len() as f64 / cells.len() as f64;
        let commonest = cells.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
        parts.extend(commonest.filter(|run| share(run) >= COMMON).map(|run| {
            format!("exactly {} in {:.0}% of rows", field.show(run[0]), 100.0 * share(run))
        }));
        if !self.parents[node].is_empty() {
            let share = 100.0 * self.explained(node);
            let share = if share < 1.0 { "under 1".into() } else { format!("{share:.0}") };
            parts.push(format!("its parents explain {share}% of its variation"));
        }
        parts.join("; ")
    }

    fn table(&self, index: usize) -> Vec<TableLine> {
        let (node, parents) = (&self.nodes[index], &self.parents[index]);
        let (cases, are_counts) = match &self.state.mechanisms[index] {
            Mechanism::Counts(cases) => (cases, true),
            Mechanism::Probabilities(cases) => (cases, false),
            _ => return Vec::new(),
        };
        let line = |codes: &[u32], counts: &[f64]| {
            let mut row = vec![f64::from(core_data::UNSEEN); self.nodes.len()];
            parents.iter().zip(codes).for_each(|(&parent, &code)| row[parent] = code.into());
            let given =
                parents.iter().take(codes.len()).map(|&at| self.field(at).show(row[at])).collect();
            let Case::Discrete(shares) = node.case(&row) else { return None };
            let rows = (are_counts && codes.len() == parents.len()).then(|| counts.iter().sum());
            Some(TableLine { given, probabilities: shares.known.clone(), rows })
        };
        let sizes = parents.iter().map(|&parent| self.nodes[parent].choices());
        let is_whole = cases.special.len() >= sizes.fold(1, usize::saturating_mul);
        let others = line(&[], &cases.general).filter(|_| !is_whole);
        cases
            .special
            .iter()
            .filter_map(|(codes, counts)| line(codes, counts))
            .chain(others)
            .collect()
    }

    fn regressions(&self, index: usize) -> Vec<Regression> {
        let (node, scale) = (&self.nodes[index], |node: usize| self.coding(node).scale());
        let is_plain = match &self.state.mechanisms[index] {
            Mechanism::Mixtures(cases) => cases.general.0.len() == 1,
            other => matches!(other, Mechanism::Regressions(_)),
        };
        let is_warped = node.family.members().any(|member| self.coding(member).is_warped());
        if !is_plain
            || is_warped
            || !node.has_constant_weights()
            || !node.family.discrete.is_empty()
        {
            return Vec::new();
        }
        let origin: Vec<f64> = self.encoded(&vec![0.0; self.nodes.len()]).collect();
        let Case::Numeric(conditional) = node.case(&origin) else { return Vec::new() };
        let mut outcomes = Vec::new();
        node.outcomes(&origin, &mut outcomes);
        let unit = scale(index).spread;
        let regressions = outcomes.iter().enumerate().map(|(component, outcome)| Regression {
            weight: outcome.weight,
            intercept: scale(index).invert(outcome.mean),
            slopes: (node.family.numeric.iter().enumerate())
                .map(|(at, &parent)| conditional.slope(component, at) * unit / scale(parent).spread)
                .collect(),
            sd: outcome.sd * unit,
        });
        regressions.collect()
    }
}

impl Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, true)
    }
}

impl Network {
    /// What it prints, less the tables of probabilities.
    pub fn outline(&self) -> String {
        fmt::from_fn(|f| self.write(f, false)).to_string()
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, has_tables: bool) -> fmt::Result {
        write!(f, "{} and {}", count(self.nodes.len(), "node"), count(self.edges().len(), "edge"))?;
        for node in self.summary() {
            let given = Vec::from_iter(
                node.influences
                    .iter()
                    .map(|one| format!("{} ({})", one.parent, score(one.strength))),
            );
            let joint = if given.is_empty() { "" } else { " given " };
            write!(f, "\n  {}{joint}{}: {}", node.name, given.join(", "), node.form)?;
            if has_tables {
                node.write_table(f)?;
            }
            node.regressions.iter().try_for_each(|one| node.write_regression(f, one))?;
            if node.regressions.is_empty() && node.table.is_empty() {
                let is_date =
                    self.schema().column(&node.name).is_ok_and(|at| self.field(at).is_date());
                node.influences.iter().try_for_each(|one| write_influence(f, one, is_date))?;
            }
        }
        if self.parents.iter().any(|parents| !parents.is_empty()) {
            write!(f, "\nAfter each parent stands the strength of its edge, from 0 to 1.")?;
        }
        Ok(())
    }
}

fn write_influence(
    f: &mut fmt::Formatter<'_>,
    influence: &Influence,
    is_date: bool,
) -> fmt::Result {
    let parent = &influence.parent;
    match (influence.slope, &influence.means[..]) {
        (Some(slope), _) => {
            let side = if slope > 0.0 { "higher" } else { "lower" };
            write!(
                f,
                "\n    about {} {side} for each unit more of {parent}",
                rough(slope.abs(), slope)
            )
        }
        (_, [(least, low), .., (most, high)]) if !is_date => {
            let [low, high] = [low, high].map(|&mean| rough(mean, mean.abs().min(high - low)));
            write!(
                f,
                "\n    on average from {low} where {parent} is {least} to {high} where it is {most}"
            )
        }
        (_, []) => write!(f, "\n    neither rises nor falls steadily with {parent}"),
        _ => Ok(()),
    }
}

impl NodeSummary {
    fn write_regression(&self, f: &mut fmt::Formatter<'_>, regression: &Regression) -> fmt::Result {
        let Regression { weight, intercept, slopes, sd } = regression;
        let weight = if self.regressions.len() > 1 {
            format!("weight {}: ", number(*weight))
        } else {
            String::new()
        };
        write!(f, "\n    {weight}mean {}", number(*intercept))?;
        for (slope, parent) in slopes.iter().zip(&self.parents) {
            write!(
                f,
                " {} {} × {parent}",
                if *slope < 0.0 { '-' } else { '+' },
                number(slope.abs())
            )?;
        }
        write!(f, ", sd {}", number(*sd))
    }

    /// Of a large table, the commonest lines and categories.
    fn write_table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(first) = self.table.first() else { return Ok(()) };
        let greatest = |count: usize, most: usize, size: &dyn Fn(usize) -> f64| {
            let mut sized: Vec<(f64, usize)> = (0..count).map(|at| (size(at), at)).collect();
            sized.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut kept =
                Vec::from_iter(sized.into_iter().map(|(_, at)| at).take(if f.alternate() {
                    count
                } else {
                    most
                }));
            kept.sort_unstable();
            kept
        };
        let rows = |line: &TableLine| line.rows.unwrap_or(0.5);
        let lines = greatest(self.table.len(), LINES_SHOWN, &|at| rows(&self.table[at]));
        let total =
            |code: usize| self.table.iter().map(|line| rows(line) * line.probabilities[code]).sum();
        let codes = greatest(self.categories.len(), CATEGORIES_SHOWN, &total);

        let header =
            self.parents.iter().chain(codes.iter().map(|&code| &self.categories[code])).cloned();
        let mut cells = vec![Vec::from_iter(header.chain(first.rows.map(|_| "(rows)".into())))];
        for line in lines.iter().map(|&at| &self.table[at]) {
            let given = (0..self.parents.len())
                .map(|at| line.given.get(at).map_or("(other)", |label| label).into());
            let shares = codes.iter().map(|&code| percent(line.probabilities[code]));
            cells.push(
                given.chain(shares).chain(line.rows.map(|rows| format!("{rows:.0}"))).collect(),
            );
        }
        let width = |at: usize| {
            cells.iter().flat_map(|line| line.get(at)).map(|cell| cell.chars().count()).max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        for line in &cells {
            write!(f, "\n  ")?;
            for (at, (cell, &width)) in line.iter().zip(&widths).enumerate() {
                if at < self.parents.len() {
                    write!(f, "  {cell:width$}")?
                } else {
                    write!(f, "  {cell:>width$}")?
                }
            }
        }
        let hidden = [
            (self.table.len() - lines.len(), "more line"),
            (self.categories.len() - codes.len(), "more category"),
        ];
        let hidden = Vec::from_iter(
            hidden.into_iter().filter(|one| one.0 > 0).map(|(hidden, noun)| count(hidden, noun)),
        );
        if hidden.is_empty() {
            Ok(())
        } else {
            write!(f, "\n    … and {}", hidden.join(", and "))
        }
    }
}
