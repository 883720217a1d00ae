//! Grouped bars.

use maud::html;

use crate::axis::{Axis, FOOT};
use crate::colour::{self, FAINT};
use crate::figure::{Figure, WIDTH, frame, omission, px};
use crate::legend::legend;
use crate::text::{brief, exact, shorten, strings, widest};

const MAX_CATEGORIES: usize = 100;
const BAR: f64 = 15.0;
const GAP: f64 = 8.0;

/// A group of bars for each category, each with its value. They lie down, so that long names fit.
#[derive(Clone, Debug)]
#[must_use]
pub struct BarChart {
    title: String,
    value_name: String,
    categories: Vec<String>,
    series: Vec<(String, Vec<f64>)>,
}

impl BarChart {
    /// A chart with no bars yet. `value_name` names the axis along which they grow.
    pub fn new(
        title: impl Into<String>,
        value_name: impl Into<String>,
        categories: impl IntoIterator<Item: ToString>,
    ) -> Self {
        let (title, value_name) = (title.into(), value_name.into());
        Self { title, value_name, categories: strings(categories), series: Vec::new() }
    }

    /// Adds a bar to each category, in order. A series with an empty name stays out of the legend.
    pub fn series(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        let padded = values.into_iter().chain(std::iter::repeat(f64::NAN));
        self.series.push((name.into(), padded.take(self.categories.len()).collect()));
        self
    }
}

impl Figure for BarChart {
    fn title(&self) -> &str {
        &self.title
    }

    fn svg(&self) -> String {
        let shown = self.categories.len().min(MAX_CATEGORIES);
        let names: Vec<_> = self.categories[..shown].iter().map(|name| shorten(name, 36)).collect();
        let values = || self.series.iter().flat_map(|(_, values)| values[..shown].iter().copied());
        let axis = Axis::covering(values().chain([0.0]), false);
        let left = widest(&names).clamp(10.0, 300.0).ceil() + 16.0;
        let width = WIDTH - left - widest(values().map(brief)).ceil() - 20.0;
        let group = BAR * self.series.len().max(1) as f64 + GAP;
        let height = group * shown as f64;
        let zero = px(axis.share(0.0) * width);
        let swatches = self.series.iter().enumerate().map(|(index, (name, _))| {
            (name.as_str(), html! { path d="M0 -6h20v12h-20z" fill=(colour::series(index)) {} })
        });
        let (key, bottom) = legend(height + FOOT, swatches);
        let body = html! {
            g transform={ "translate(" (left) ")" } {
                (axis.draw_below(&self.value_name, (width, height)))
                @for (row, name) in names.iter().enumerate() {
                    @let top = group * row as f64;
                    text x="-8" y=(top + group / 2.0 + 4.0) text-anchor="end" { (name) }
                    @for (index, (_, values)) in self.series.iter().enumerate() {
                        @let end = px(axis.share(values[row]) * width);
                        @let y = top + GAP / 2.0 + BAR * index as f64;
                        @if end.is_finite() {
                            path d={ "M" (zero) " " (y) "H" (end) "v" (BAR - 1.0) "H" (zero) "z" }
                                fill=(colour::series(index)) {}
                            text x=(px(end.max(zero) + 4.0)) y=(y + 11.0) font-size="11" {
                                (brief(values[row]))
                            }
                        }
                    }
                }
                path d={ "M" (zero) " 0V" (height) } stroke=(FAINT) {}
            }
            (key)
        };
        let note = omission(shown, self.categories.len(), "categories");
        frame(&self.title, (WIDTH, bottom), note, body)
    }

    fn records(&self) -> Vec<Vec<String>> {
        let mut records = vec![strings(["series", "category", &self.value_name])];
        for (name, values) in &self.series {
            let bars = self.categories.iter().zip(values);
            records.extend(bars.map(|(category, &value)| strings([name, category, &exact(value)])));
        }
        records
    }
}
