//! A grid of coloured values.

use maud::{Markup, html};

use crate::axis::{Axis, upright_name};
use crate::colour::{GRID, viridis};
use crate::figure::{Figure, WIDTH, frame, omission, px};
use crate::text::{brief, exact, shorten, strings, widest, width};

const MAX_SIDE: usize = 40;
const CELL_HEIGHT: f64 = 26.0;

/// A grid that shows each value as a colour and a number, such as a confusion matrix.
#[derive(Clone, Debug)]
#[must_use]
pub struct HeatMap {
    title: String,
    value_name: String,
    rows: (String, Vec<String>),
    columns: (String, Vec<String>),
    values: Vec<f64>,
}

impl HeatMap {
    /// A grid whose cells hold `value(row, column)`. `rows` and `columns` each give the name of
    /// their axis and its labels; the first row is drawn at the top.
    pub fn new(
        title: impl Into<String>,
        value_name: impl Into<String>,
        rows: (&str, impl IntoIterator<Item: ToString>),
        columns: (&str, impl IntoIterator<Item: ToString>),
        mut value: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let rows = (rows.0.to_owned(), strings(rows.1));
        let columns = (columns.0.to_owned(), strings(columns.1));
        let values = cells(rows.1.len(), columns.1.len()).map(|(row, column)| value(row, column));
        let values = values.collect();
        Self { title: title.into(), value_name: value_name.into(), rows, columns, values }
    }

    fn value(&self, (row, column): (usize, usize)) -> f64 {
        self.values[row * self.columns.1.len() + column]
    }

    /// The colours from the least value to the greatest.
    fn colour_bar(&self, axis: Axis) -> Markup {
        let [least, greatest] = axis.ends().map(brief);
        let caption = format!("{}: {least}", shorten(&self.value_name, 36));
        let left = width(&caption).ceil() + 18.0;
        html! {
            text x=(left - 6.0) y="10" text-anchor="end" { (caption) }
            @for step in (0..25).map(f64::from) {
                rect x=(left + 6.0 * step) width="6" height="12" fill=(viridis(step / 24.0)) {}
            }
            text x=(left + 156.0) y="10" { (greatest) }
        }
    }
}

fn cells(rows: usize, columns: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)))
}

impl Figure for HeatMap {
    fn title(&self) -> &str {
        &self.title
    }

    fn svg(&self) -> String {
        let [rows, columns] = [&self.rows.1, &self.columns.1].map(|labels| {
            labels.iter().take(MAX_SIDE).map(|label| shorten(label, 24)).collect::<Vec<_>>()
        });
        let shown = || cells(rows.len(), columns.len());
        let axis = Axis::covering(shown().map(|cell| self.value(cell)), false);
        let left = widest(&rows).ceil() + 36.0;
        let roomy = ((WIDTH - left - 12.0) / columns.len() as f64).min(110.0);
        let cell_width =
            roomy.max(widest(shown().map(|cell| brief(self.value(cell)))) + 6.0).floor();
        // A few rows grow tall enough for the name that stands beside them.
        let name_length = width(&shorten(&self.rows.0, 44));
        let cell_height = CELL_HEIGHT.max((name_length / rows.len().max(1) as f64).ceil());
        let baseline = px(cell_height / 2.0 + 4.0);
        let (grid_width, grid_height) =
            (cell_width * columns.len() as f64, cell_height * rows.len() as f64);
        let upright = widest(&columns) > cell_width - 2.0;
        let foot = grid_height + if upright { widest(&columns).ceil() + 24.0 } else { 34.0 };
        let body = html! {
            (upright_name(&self.rows.0, grid_height / 2.0))
            g transform={ "translate(" (left) ")" } text-anchor="middle" {
                @for (row, column) in shown() {
                    @let (x, y) = (cell_width * column as f64, cell_height * row as f64);
                    @let value = self.value((row, column));
                    @let share = axis.share(value);
                    rect x=(x) y=(y) width=(cell_width - 1.0) height=(cell_height - 1.0)
                        fill=(if share.is_nan() { GRID.to_owned() } else { viridis(share) }) {}
                    text x=(x + cell_width / 2.0) y=(y + baseline) fill=(if share < 0.5 { "#fff" } else { "#000" }) {
                        (brief(value))
                    }
                }
                @for (row, label) in rows.iter().enumerate() {
                    text x="-6" y=(cell_height * row as f64 + baseline) text-anchor="end" { (label) }
                }
                @for (column, label) in columns.iter().enumerate() {
                    @let x = px(cell_width * (column as f64 + 0.5));
                    @if upright {
                        text transform={ "translate(" (x + 4.0) " " (grid_height + 5.0) ")rotate(-90)" }
                            text-anchor="end" { (label) }
                    } @else {
                        text x=(x) y=(grid_height + 15.0) { (label) }
                    }
                }
                text x=(grid_width / 2.0) y=(foot) { (shorten(&self.columns.0, 70)) }
            }
            g transform={ "translate(0 " (foot + 12.0) ")" } { (self.colour_bar(axis)) }
        };
        let note = omission(shown().count(), self.values.len(), "cells");
        frame(&self.title, (left + grid_width + 12.0, foot + 32.0), note, body)
    }

    fn records(&self) -> Vec<Vec<String>> {
        let header = strings([&self.rows.0, &self.columns.0, &self.value_name]);
        let body = cells(self.rows.1.len(), self.columns.1.len()).map(|(row, column)| {
            strings([&self.rows.1[row], &self.columns.1[column], &exact(self.value((row, column)))])
        });
        [header].into_iter().chain(body).collect()
    }
}
