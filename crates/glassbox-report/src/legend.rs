//! The key to a figure's series. It stands below the plot, where it can cover no data.

use maud::{Markup, html};

use crate::figure::{WIDTH, px};
use crate::text::{shorten, width};

const MAX_ENTRIES: usize = 30;
const ROW_HEIGHT: f64 = 18.0;
const SWATCH_WIDTH: f64 = 25.0;

/// Lays out names beside their swatches from `top` down; returns the markup and where it ends.
///
/// A swatch is drawn from x = 0 to 20, around y = 0. Entries with no name are left out.
pub(crate) fn legend<'a>(
    top: f64,
    entries: impl IntoIterator<Item = (&'a str, Markup)>,
) -> (Markup, f64) {
    let named = entries.into_iter().filter(|(name, _)| !name.is_empty());
    let mut entries: Vec<_> = named.map(|(name, swatch)| (shorten(name, 60), swatch)).collect();
    if entries.len() > MAX_ENTRIES {
        let hidden = entries.split_off(MAX_ENTRIES).len();
        entries.push((format!("and {hidden} more"), html! {}));
    }
    let (mut x, mut bottom) = (WIDTH, top);
    let mut placed = Vec::new();
    for (name, swatch) in entries {
        let length = SWATCH_WIDTH + width(&name);
        if x + length > WIDTH {
            (x, bottom) = (12.0, bottom + ROW_HEIGHT);
        }
        placed.push(html! {
            g transform={ "translate(" (px(x)) " " (px(bottom - ROW_HEIGHT / 2.0)) ")" } {
                (swatch)
                text x=(SWATCH_WIDTH) y="4" { (name) }
            }
        });
        x += length + 14.0;
    }
    (html! { @for entry in placed { (entry) } }, bottom + 4.0)
}
