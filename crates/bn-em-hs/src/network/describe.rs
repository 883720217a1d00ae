//! The network in words and as a graph.

use std::fmt::{self, Display};

use core_data::text::{count, dot_string, number};
use serde::Serialize;

use super::regression::Regression;
use super::{Mechanism, Network, graph};

/// One node of a network.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodeSummary {
    /// Its column.
    pub name: String,
    /// The columns that it depends on.
    pub parents: Vec<String>,
    /// The form of its distribution, in words.
    pub form: String,
    /// Its components, in the table's units, if their weights are constant: the paper's nodes, and
    /// nodes of a single mixture with no parents or one component.
    pub regressions: Vec<Regression>,
}

impl Network {
    /// Every edge, as the parent's name and the child's.
    pub fn edges(&self) -> Vec<(&str, &str)> {
        let name = |node: usize| self.field(node).name();
        graph::edges(&self.parents).map(|(parent, child)| (name(parent), name(child))).collect()
    }

    /// The nodes, with parents first.
    pub fn summary(&self) -> Vec<NodeSummary> {
        let summary = |&node: &usize| NodeSummary {
            name: self.name(node),
            parents: self.parents[node].iter().map(|&parent| self.name(parent)).collect(),
            form: self.form(node),
            regressions: self.regressions(node),
        };
        self.order.iter().map(summary).collect()
    }

    /// The graph in Graphviz's DOT language. Discrete nodes are boxes.
    pub fn to_dot(&self) -> String {
        let nodes = self.order.iter().map(|&node| {
            let shape = if self.nodes[node].is_discrete() { "box" } else { "ellipse" };
            // Graphviz takes a name that begins with `%` for one of its own, but not a label.
            let name = dot_string(self.field(node).name());
            format!("  {name} [shape={shape}, label={name}];\n")
        });
        let edges = self.edges();
        let edges = edges
            .iter()
            .map(|(from, to)| format!("  {} -> {};\n", dot_string(from), dot_string(to)));
        format!("digraph network {{\n{}}}\n", nodes.chain(edges).collect::<String>())
    }

    fn form(&self, node: usize) -> String {
        let choices = self.nodes[node].choices();
        let (cases, members) = match &self.state.mechanisms[node] {
            Mechanism::Counts(_) => {
                return format!("the chances of {}", count(choices, "category"));
            }
            Mechanism::Regressions(_) => (0, 1),
            Mechanism::Mixtures(cases) => {
                (cases.special.len(), cases.values().map(|pool| pool.0.len()).fold(1, usize::max))
            }
        };
        let pooled =
            if members > 1 { format!(" pooled from {members} mixtures") } else { String::new() };
        let components = count(choices, "component") + &pooled;
        if cases == 0 {
            components
        } else {
            format!("{} of at most {components}", count(cases, "case"))
        }
    }

    fn regressions(&self, index: usize) -> Vec<Regression> {
        let (node, scales) = (&self.nodes[index], &self.state.scales);
        let is_plain = match &self.state.mechanisms[index] {
            Mechanism::Mixtures(cases) => cases.special.is_empty() && cases.general.0.len() == 1,
            other => matches!(other, Mechanism::Regressions(_)),
        };
        let origin: Vec<f64> = self.standardised(&vec![0.0; scales.len()]).collect();
        let super::Case::Numeric(conditional) = node.case(&origin) else { return Vec::new() };
        if !(is_plain && node.has_constant_weights() && node.family.discrete.is_empty()) {
            return Vec::new();
        }
        let mut outcomes = Vec::new();
        node.outcomes(&origin, &mut outcomes);
        let unit = scales[index].spread;
        let regressions = outcomes.iter().enumerate().map(|(component, outcome)| Regression {
            weight: outcome.weight,
            intercept: scales[index].invert(outcome.mean),
            slopes: (node.family.numeric.iter().enumerate())
                .map(|(at, &parent)| {
                    conditional.slope(component, at) * unit / scales[parent].spread
                })
                .collect(),
            sd: outcome.sd * unit,
        });
        regressions.collect()
    }
}

impl Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} and {}", count(self.nodes.len(), "node"), count(self.edges().len(), "edge"))?;
        for NodeSummary { name, parents, form, regressions } in self.summary() {
            let given = if parents.is_empty() {
                String::new()
            } else {
                format!(" given {}", parents.join(", "))
            };
            write!(f, "\n  {name}{given}: {form}")?;
            for Regression { weight, intercept, slopes, sd } in regressions {
                write!(f, "\n    weight {}: mean {}", number(weight), number(intercept))?;
                for (slope, parent) in slopes.iter().zip(&parents) {
                    write!(
                        f,
                        " {} {} × {parent}",
                        if *slope < 0.0 { '-' } else { '+' },
                        number(slope.abs())
                    )?;
                }
                write!(f, ", sd {}", number(sd))?;
            }
        }
        Ok(())
    }
}
