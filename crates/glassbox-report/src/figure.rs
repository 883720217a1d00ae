//! What all figures share: the trait, and the titled frame around a drawing.

use maud::{Markup, html};

use crate::colour::{FAINT, INK};
use crate::text::{LINE_HEIGHT, wrap};

/// The usual width of a figure in pixels: two stand side by side on a page.
pub(crate) const WIDTH: f64 = 570.0;

/// A picture of some data.
pub trait Figure {
    /// The title drawn above the picture.
    fn title(&self) -> &str;

    /// The picture as a stand-alone SVG image.
    fn svg(&self) -> String;

    /// All the data, drawn or not, as a header and then rows of the same length.
    fn records(&self) -> Vec<Vec<String>>;
}

/// Rounds a coordinate to a tenth of a pixel, which keeps the markup short.
pub(crate) fn px(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}

/// The note for a figure that draws only the first `shown` of its `total` things.
pub(crate) fn omission(shown: usize, total: usize, things: &str) -> Option<String> {
    (shown < total).then(|| format!("Showing the first {shown} of {total} {things}."))
}

/// Puts `title` above a drawing of the given size, and `note` below it.
pub(crate) fn frame(title: &str, size: (f64, f64), note: Option<String>, body: Markup) -> String {
    let width = size.0.max(WIDTH).ceil();
    let lines = wrap(title, (width / 8.2) as usize);
    let top = 12.0 + 18.0 * lines.len() as f64;
    let height = (top + size.1 + if note.is_some() { LINE_HEIGHT + 4.0 } else { 0.0 }).ceil();
    html! {
        svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label=(lines.join(" "))
            width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            font-family="Helvetica, Arial, sans-serif" font-size="12" fill=(INK) {
            rect width="100%" height="100%" fill="#fff" {}
            @for (index, line) in lines.iter().enumerate() {
                text x="8" y=(20 + 18 * index) font-size="14" font-weight="bold" { (line) }
            }
            g transform={ "translate(0 " (top) ")" } { (body) }
            @if let Some(note) = note {
                text x="8" y=(height - 6.0) fill=(FAINT) { (note) }
            }
        }
    }
    .into_string()
}
