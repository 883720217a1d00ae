//! Drawing a [`Chart`].

use std::collections::HashMap;

use maud::{Markup, html};

use super::thin::{self, is_drawable};
use super::{AxisOptions, Chart, Layer, Marks, Point};
use crate::axis::{Axis, FOOT, upright_name};
use crate::colour::{self, FAINT, GRID, INK};
use crate::figure::{WIDTH, frame, px};
use crate::legend::legend;
use crate::text::{shorten, widest};

const SCATTER_BUDGET: usize = 12_000;
/// The corners that all the other layers share.
const PATH_BUDGET: usize = 8_000;
const MAX_MARKED_POINTS: usize = 30;

/// The two axes, and the size in pixels of the area between them.
struct Plot {
    x: Axis,
    y: Axis,
    width: f64,
    height: f64,
}

pub(super) fn draw(chart: &Chart) -> String {
    let plot = Plot::fitting(chart);
    let left = WIDTH - plot.width - Plot::RIGHT;
    let mut layers = coloured(&chart.layers);
    let (key, bottom) = legend(plot.height + FOOT, swatches(&layers));
    layers.sort_by_key(|(layer, _)| depth(&layer.marks));
    let (under, over) =
        layers.split_at(layers.partition_point(|(layer, _)| depth(&layer.marks) == 0));
    let budget = (PATH_BUDGET / layers.len().max(1)).clamp(64, 2000);
    let (scatter, note) = plot.scatter(&layers);
    let body = html! {
        (upright_name(&chart.y.name, plot.height / 2.0))
        g transform={ "translate(" (left) ")" } {
            (plot.x.draw_below(&chart.x.name, (plot.width, plot.height)))
            @for (share, label) in plot.y.ticks(6.0) {
                @let y = (1.0 - share) * plot.height;
                path d={ "M0 " (px(y)) "H" (plot.width) } stroke=(GRID) {}
                text x="-6" y=(px(y + 4.0)) text-anchor="end" { (label) }
            }
            // An inner image clips what it holds.
            svg width=(plot.width) height=(plot.height) fill="none" stroke-linejoin="round" {
                @for (layer, colour) in under { (plot.layer(layer, colour, budget)) }
                (scatter)
                @for (layer, colour) in over { (plot.layer(layer, colour, budget)) }
            }
            rect width=(plot.width) height=(plot.height) fill="none" stroke=(FAINT) {}
        }
        (key)
    };
    frame(&chart.title, (WIDTH, bottom), note, body)
}

/// Areas lie under the scattered points, and lines and then labels over them.
fn depth(marks: &Marks) -> u8 {
    match marks {
        Marks::Band(_) | Marks::Histogram(_) | Marks::Cells(..) => 0,
        Marks::Label(_) => 2,
        _ => 1,
    }
}

fn coloured(layers: &[Layer]) -> Vec<(&Layer, &str)> {
    let mut order = HashMap::new();
    let mut colours = Vec::new();
    for layer in layers {
        let next = order.len();
        colours.push(match layer.marks {
            _ if let Some(own) = &layer.colour => own,
            Marks::Outline(_) | Marks::Label(_) | Marks::Diagonal => INK,
            Marks::Horizontal(_) | Marks::Vertical(_) if layer.name.is_empty() => FAINT,
            _ => colour::series(*order.entry(&layer.name).or_insert(next)),
        });
    }
    layers.iter().zip(colours).collect()
}

/// One swatch for each name, made of a sample of each kind of mark that bears it.
fn swatches<'a>(layers: &[(&'a Layer, &str)]) -> Vec<(&'a str, Markup)> {
    let mut entries: Vec<(&str, Markup)> = Vec::new();
    for &(Layer { name, marks, .. }, colour) in layers {
        let sample = match marks {
            Marks::Label(_) => continue,
            Marks::Points(_) => dots("M10 0h0", colour, 8.0),
            Marks::Band(_) | Marks::Histogram(_) | Marks::Cells(..) => {
                styled(marks, "M0 -6h20v12h-20z", colour)
            }
            Marks::ErrorBars(_) => styled(marks, &error_bar(10.0, -6.0, 6.0), colour),
            _ => styled(marks, "M0 0h20", colour),
        };
        match entries.iter_mut().find(|(known, _)| known == name) {
            Some((_, swatch)) if swatch.0.contains(&sample.0) => {}
            Some((_, swatch)) => swatch.0.push_str(&sample.0),
            None => entries.push((name, sample)),
        }
    }
    entries
}

fn styled(marks: &Marks, path: &str, colour: &str) -> Markup {
    html! {
        @match marks {
            Marks::Band(_) => path d=(path) fill=(colour) fill-opacity=".22" {},
            Marks::Cells(..) => path d=(path) fill=(colour) stroke=(colour) stroke-width=".6" {},
            Marks::Histogram(_) => {
                path d=(path) fill=(colour) fill-opacity=".45" stroke="#fff" stroke-width=".5" {}
            },
            Marks::Horizontal(_) | Marks::Vertical(_) | Marks::Diagonal => {
                path d=(path) stroke=(colour) stroke-width="1.5" stroke-dasharray="6 4" {}
            },
            Marks::Line(_) => path d=(path) stroke=(colour) stroke-width="2" {},
            _ => path d=(path) stroke=(colour) stroke-width="1.3" {},
        }
    }
}

/// Lines of no length with round caps: the shortest way to write many dots.
fn dots(path: &str, colour: &str, size: f64) -> Markup {
    html! { path d=(path) stroke=(colour) stroke-width=(size) stroke-linecap="round" {} }
}

fn dot((x, y): Point) -> String {
    format!("M{x} {y}h0")
}

fn error_bar(x: f64, low: f64, high: f64) -> String {
    format!("M{x} {low}m-3 0h6m-3 0V{high}m-3 0h6")
}

fn polyline(points: impl IntoIterator<Item = Point>) -> String {
    let corners: Vec<_> = points.into_iter().map(|(x, y)| format!("{x} {y}")).collect();
    if corners.is_empty() { String::new() } else { format!("M{}", corners.join(" ")) }
}

impl Plot {
    const RIGHT: f64 = 24.0;

    fn fitting(chart: &Chart) -> Self {
        let (mut xs, mut ys) = (Vec::new(), Vec::new());
        let is_overlay = |layer: &Layer| matches!(layer.marks, Marks::Outline(_) | Marks::Label(_));
        let only_overlays = chart.layers.iter().all(is_overlay);
        for layer in chart.layers.iter().filter(|layer| only_overlays || !is_overlay(layer)) {
            layer.marks.for_each(|[x, y, low, high]| {
                if let Marks::Histogram(_) = layer.marks {
                    xs.extend([low, high]);
                    ys.extend([0.0, y]);
                } else {
                    xs.push(x);
                    ys.extend([y, low, high].into_iter().filter(|value| !value.is_nan()));
                }
            });
        }
        let axis = |options: &AxisOptions, values: Vec<f64>| {
            let axis = Axis::covering(options.range.map_or(values, Vec::from), options.logarithmic);
            axis.with_span(axis.span() * 1.06)
        };
        let (mut x, mut y) = (axis(&chart.x, xs), axis(&chart.y, ys));
        let width_beside = |y: Axis| {
            let labels = widest(y.ticks(6.0).iter().map(|(_, label)| label));
            WIDTH - Self::RIGHT - 36.0 - labels.clamp(20.0, 160.0).ceil()
        };
        let (mut width, mut height) = (width_beside(y), 280.0);
        if let Some(ratio) = chart.aspect {
            let across = x.span() * ratio;
            height = (width * (y.span() / across)).clamp(200.0, 480.0).round();
            y = y.with_span(y.span().max(across * height / width));
            width = width_beside(y);
            let per_pixel = (across / width).max(y.span() / height);
            (x, y) = (x.with_span(per_pixel * width / ratio), y.with_span(per_pixel * height));
        }
        Self { x, y, width, height }
    }

    fn across(&self, x: f64) -> f64 {
        px(self.x.share(x) * self.width)
    }

    fn down(&self, y: f64) -> f64 {
        px((1.0 - self.y.share(y)) * self.height)
    }

    fn place(&self, &(x, y): &Point) -> Point {
        (self.across(x), self.down(y))
    }

    /// A path through `points`, broken where one cannot be shown.
    fn path(&self, points: &[Point], budget: usize) -> String {
        let placed: Vec<_> = points.iter().map(|point| self.place(point)).collect();
        let kept = thin::line(&placed, budget);
        kept.split(|point| !is_drawable(point)).map(|run| polyline(run.iter().copied())).collect()
    }

    fn layer(&self, Layer { name, marks, .. }: &Layer, colour: &str, budget: usize) -> Markup {
        let place_spans = |spans| -> Vec<_> {
            let kept = thin::spans(spans, budget).into_iter();
            kept.map(|(x, low, high)| (self.across(x), self.down(low), self.down(high))).collect()
        };
        let is_whole = |&(a, b, c): &(f64, f64, f64)| (a + b + c).is_finite();
        let ([left, right], [bottom, top]) = (self.x.ends(), self.y.ends());
        let path: String = match marks {
            Marks::Points(_) => return html! {},
            Marks::Label(at) => return self.label(name, at),
            Marks::Line(points) | Marks::Outline(points) => self.path(points, budget),
            Marks::Cells(centres, side) => {
                let (wide, tall) =
                    (side / self.x.span() * self.width, side / self.y.span() * self.height);
                let square = |&(x, y): &Point| {
                    let (x, y) = self.place(&(x - side / 2.0, y + side / 2.0));
                    format!("M{x} {y}h{wide:.1}v{tall:.1}h-{wide:.1}z")
                };
                centres.iter().map(square).collect()
            }
            &Marks::Horizontal(y) => self.path(&[(left, y), (right, y)], budget),
            &Marks::Vertical(x) => self.path(&[(x, bottom), (x, top)], budget),
            Marks::Diagonal => {
                // In steps, since it curves when just one axis is logarithmic.
                let (from, to) = (left.max(bottom), right.min(top));
                let values = (0..=32).map(|step| from + (to - from) * f64::from(step) / 32.0);
                self.path(&values.map(|value| (value, value)).collect::<Vec<_>>(), budget)
            }
            Marks::Band(spans) => (place_spans(spans).split(|span| !is_whole(span)))
                .map(|run| {
                    let lower = run.iter().map(|&(x, low, _)| (x, low));
                    polyline(lower.chain(run.iter().rev().map(|&(x, _, high)| (x, high))))
                })
                .collect(),
            Marks::ErrorBars(spans) => (place_spans(spans).into_iter().filter(is_whole))
                .map(|(x, low, high)| error_bar(x, low, high))
                .collect(),
            Marks::Histogram(bins) => {
                // Zero lies below every logarithmic axis.
                let base = self.down(0.0).min(self.height);
                (thin::bins(bins, budget).into_iter())
                    .map(|(left, right, y)| (self.across(left), self.across(right), self.down(y)))
                    .filter(is_whole)
                    .map(|(left, right, y)| format!("M{left} {base}V{y}H{right}V{base}z"))
                    .collect()
            }
        };
        html! {
            (styled(marks, &path, colour))
            @if let Marks::Line(points) = marks {
                @if points.len() <= MAX_MARKED_POINTS {
                    @let placed = points.iter().map(|point| self.place(point)).filter(is_drawable);
                    (dots(&placed.map(dot).collect::<String>(), colour, 6.0))
                }
            }
        }
    }

    fn label(&self, text: &str, at: &Point) -> Markup {
        let (x, y) = self.place(at);
        html! {
            @if is_drawable(&(x, y)) {
                text x=(x) y=(px(y + 4.0)) text-anchor="middle" font-weight="bold" fill=(INK)
                    stroke="#fff" stroke-width="3" paint-order="stroke" { (shorten(text, 40)) }
            }
        }
    }

    /// All the scattered points, and a note if they are only a sample.
    fn scatter(&self, layers: &[(&Layer, &str)]) -> (Markup, Option<String>) {
        // The series take turns, so that the last one does not bury the others.
        const TURNS: usize = 8;
        let inside =
            |&(x, y): &Point| (0.0..=self.width).contains(&x) && (0.0..=self.height).contains(&y);
        let mut series: Vec<(Vec<Point>, &str)> = Vec::new();
        for &(layer, colour) in layers {
            if let Marks::Points(points) = &layer.marks {
                series.push((
                    points.iter().map(|at| self.place(at)).filter(inside).collect(),
                    colour,
                ));
            }
        }
        let count =
            |series: &[(Vec<Point>, &str)]| series.iter().map(|(points, _)| points.len()).sum();
        let total: usize = count(&series);
        thin::scatter(&mut series, SCATTER_BUDGET as f64 / total as f64);
        let shown = count(&series);
        let size = px((110.0 / (shown as f64).sqrt()).clamp(3.0, 7.0));
        let turns = (shown / series.len().max(1) / 20).clamp(1, TURNS);
        let markup = html! {
            g stroke-opacity=".8" {
                @for turn in 0..turns {
                    @for (points, colour) in &series {
                        @let taken = points.iter().copied().skip(turn).step_by(turns);
                        (dots(&taken.map(dot).collect::<String>(), colour, size))
                    }
                }
            }
        };
        (markup, (shown < total).then(|| format!("Showing a sample of {shown} of {total} points.")))
    }
}
