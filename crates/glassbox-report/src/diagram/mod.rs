//! Trees and acyclic graphs as boxes and arrows.

mod layout;

use maud::{Markup, html};

use self::layout::Layout;
use crate::colour::{FAINT, INK};
use crate::figure::{Figure, WIDTH, frame, omission, px};
use crate::text::{LINE_HEIGHT, shorten, strings, widest, width, wrap};

const MAX_NODES: usize = 256;
const MAX_EDGES: usize = 1024;
const MARGIN: f64 = 10.0;
const ARROW: f64 = 7.0;
/// A wider drawing makes a page scroll.
const PAGE_WIDTH: f64 = 2.0 * WIDTH;

/// Boxes joined by arrows, in layers: from the top down, or from the left if that fits a page better.
///
/// ```
/// # use glassbox_report::{Diagram, Figure};
/// let tree = Diagram::new("Tree").node("x < 3").node("red").highlighted_node("blue");
/// let tree = tree.edge(0, 1, "yes").edge(0, 2, "no");
/// assert_eq!(tree.records()[2], ["x < 3", "blue", "no"]);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Diagram {
    title: String,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

#[derive(Clone, Debug)]
struct Node {
    label: String,
    highlighted: bool,
}

#[derive(Clone, Debug)]
struct Edge {
    from: usize,
    to: usize,
    label: String,
}

impl Diagram {
    /// A diagram with no nodes yet.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), nodes: Vec::new(), edges: Vec::new() }
    }

    /// Adds a box, whose label may have several lines. Nodes are numbered from 0 as they are added.
    pub fn node(mut self, label: impl Into<String>) -> Self {
        self.nodes.push(Node { label: label.into(), highlighted: false });
        self
    }

    /// Adds a box that stands out.
    pub fn highlighted_node(mut self, label: impl Into<String>) -> Self {
        self.nodes.push(Node { label: label.into(), highlighted: true });
        self
    }

    /// Adds an arrow between two nodes, which may be added later; its label may be empty.
    /// An arrow that lacks a node or closes a cycle is not drawn.
    pub fn edge(mut self, from: usize, to: usize, label: impl Into<String>) -> Self {
        self.edges.push(Edge { from, to, label: label.into() });
        self
    }
}

impl Figure for Diagram {
    fn title(&self) -> &str {
        &self.title
    }

    fn svg(&self) -> String {
        let nodes = &self.nodes[..self.nodes.len().min(MAX_NODES)];
        let edges = self.edges.iter().filter(|edge| edge.from.max(edge.to) < nodes.len());
        let edges: Vec<_> = edges.take(MAX_EDGES).collect();
        let mut drawing = Drawing::new(nodes, &edges, false);
        if drawing.size().0 > PAGE_WIDTH {
            let sideways = Drawing::new(nodes, &edges, true);
            if sideways.size().0 < drawing.size().0 {
                drawing = sideways;
            }
        }
        let drawn = drawing.layout.routes.iter().filter(|route| !route.is_empty()).count();
        let note = omission(nodes.len(), self.nodes.len(), "nodes")
            .or_else(|| omission(drawn, self.edges.len(), "edges"));
        frame(&self.title, drawing.size(), note, drawing.markup())
    }

    fn records(&self) -> Vec<Vec<String>> {
        let edges = self.edges.iter().filter_map(|Edge { from, to, label }| {
            Some(strings([&self.nodes.get(*from)?.label, &self.nodes.get(*to)?.label, label]))
        });
        [strings(["from", "to", "label"])].into_iter().chain(edges).collect()
    }
}

/// A diagram laid out in one direction. *Breadth* runs along a layer, and *depth* across the layers.
struct Drawing<'a> {
    nodes: &'a [Node],
    edges: &'a [&'a Edge],
    sideways: bool,
    layout: Layout,
    /// The breadth and depth of each box.
    boxes: Vec<(f64, f64)>,
    /// The depths at which each layer starts and ends.
    layers: Vec<(f64, f64)>,
}

fn lines(node: &Node) -> Vec<String> {
    wrap(&node.label, 30)
}

fn caption(edge: &Edge) -> String {
    shorten(&edge.label, 28)
}

/// Turns breadth and depth into x and y, or back.
fn turn(sideways: bool, (a, b): (f64, f64)) -> (f64, f64) {
    if sideways { (px(b), px(a)) } else { (px(a), px(b)) }
}

impl<'a> Drawing<'a> {
    fn new(nodes: &'a [Node], edges: &'a [&'a Edge], sideways: bool) -> Self {
        let size =
            |lines: Vec<String>| (widest(&lines) + 16.0, LINE_HEIGHT * lines.len() as f64 + 10.0);
        let boxes: Vec<_> = nodes.iter().map(|node| turn(sideways, size(lines(node)))).collect();
        let caption_size = |edge: &Edge| turn(sideways, (width(&caption(edge)), LINE_HEIGHT));
        let mut breadths: Vec<_> = boxes.iter().map(|size| size.0).collect();
        for edge in edges {
            breadths[edge.to] = breadths[edge.to].max(caption_size(edge).0);
        }
        let ends: Vec<_> = edges.iter().map(|edge| (edge.from, edge.to)).collect();
        let layout = Layout::new(&breadths, &ends);

        let mut layers = Vec::new();
        let mut end = 0.0;
        for layer in 0..layout.layer.iter().max().map_or(0, |last| last + 1) {
            let is_here = |node: usize| layout.layer[node] == layer;
            let captions = edges.iter().filter(|edge| is_here(edge.to) && !edge.label.is_empty());
            let room = captions.map(|edge| caption_size(edge).1).fold(0.0, f64::max);
            let start = end + if layer == 0 { 0.0 } else { 40.0 + room };
            let depths = (0..nodes.len()).filter(|&node| is_here(node)).map(|node| boxes[node].1);
            end = start + depths.fold(0.0, f64::max);
            layers.push((start, end));
        }
        Self { nodes, edges, sideways, layout, boxes, layers }
    }

    fn size(&self) -> (f64, f64) {
        let depth = self.layers.last().map_or(0.0, |layer| layer.1);
        turn(self.sideways, (self.layout.extent + 2.0 * MARGIN, depth + 2.0 * MARGIN))
    }

    /// Where a node or waypoint lies along its layer, and the depths of that layer's two sides.
    fn place(&self, place: usize) -> (f64, f64, f64) {
        let (start, end) = self.layers[self.layout.layer[place]];
        (self.layout.position[place], start, end)
    }

    fn at(&self, breadth: f64, depth: f64) -> String {
        let (x, y) = turn(self.sideways, (breadth, depth));
        format!("{x} {y} ")
    }

    fn markup(&self) -> Markup {
        let routes = self.edges.iter().zip(&self.layout.routes);
        let arrows: Vec<_> = routes.filter_map(|(edge, route)| self.arrow(edge, route)).collect();
        let left = MARGIN + px((WIDTH - self.size().0).max(0.0) / 2.0);
        html! {
            g transform={ "translate(" (left) " " (MARGIN) ")" } text-anchor="middle" {
                @for (arrow, _) in &arrows { (arrow) }
                @for (_, caption) in &arrows { (caption) }
                @for index in 0..self.nodes.len() { (self.node(index)) }
            }
        }
    }

    fn node(&self, index: usize) -> Markup {
        let node = &self.nodes[index];
        let ((middle, start, _), size) = (self.place(index), self.boxes[index]);
        let (x, y) = turn(self.sideways, (middle - size.0 / 2.0, start));
        let (width, height) = turn(self.sideways, size);
        let (fill, stroke, weight) = if node.highlighted {
            ("#fbe3b3", "#d55e00", 2.5)
        } else {
            ("#e8f2f9", "#0072b2", 1.0)
        };
        html! {
            rect x=(x) y=(y) width=(width) height=(height) rx="5" fill=(fill) stroke=(stroke)
                stroke-width=(weight) {}
            @for (row, line) in lines(node).iter().enumerate() {
                text x=(px(x + width / 2.0)) y=(px(y + 16.5 + LINE_HEIGHT * row as f64)) { (line) }
            }
        }
    }

    /// The arrow along `route`, and its caption.
    fn arrow(&self, edge: &Edge, route: &[usize]) -> Option<(Markup, Markup)> {
        let (&first, onward) = route.split_first()?;
        let (mut along, start, mut depth) = self.place(first);
        let mut path =
            format!("M{}L{}", self.at(along, start + self.boxes[first].1), self.at(along, depth));
        let text = caption(edge);
        let room =
            if text.is_empty() { 0.0 } else { turn(self.sideways, (width(&text), LINE_HEIGHT)).1 };
        let shares_its_end = self.edges.iter().filter(|other| other.to == edge.to).count() > 1;
        let mut caption_at = (0.0, 0.0);
        for &place in onward {
            let (next, start, end) = self.place(place);
            // The curve straightens before the arrowhead, and before a caption that has it to itself.
            let lead = ARROW + if shares_its_end { 0.0 } else { room };
            let (reach, stop) =
                if place == edge.to { (start - lead, start - ARROW) } else { (start, end) };
            let bend = depth.midpoint(reach);
            path += &format!(
                "C{}{}{}",
                self.at(along, bend),
                self.at(next, bend),
                self.at(next, reach)
            );
            path += &format!("L{}", self.at(next, stop));
            caption_at = if shares_its_end {
                (along.midpoint(next), bend)
            } else {
                (next, reach + room / 2.0 - 2.0)
            };
            (along, depth) = (next, stop);
        }
        let head =
            [(-4.0, 0.0), (4.0, 0.0), (0.0, ARROW)].map(|(a, b)| self.at(along + a, depth + b));
        let (x, y) = turn(self.sideways, caption_at);
        let arrow = html! {
            path d=(path) fill="none" stroke=(FAINT) {}
            path d={ "M" (head.concat()) "z" } fill=(FAINT) {}
        };
        let caption = html! {
            @if !text.is_empty() {
                text x=(x) y=(px(y + 4.0)) fill=(INK) stroke="#fff" stroke-width="5" stroke-linejoin="round"
                    paint-order="stroke" { (text) }
            }
        };
        Some((arrow, caption))
    }
}
