//! Colours that colour-blind readers can tell apart.

pub(crate) const INK: &str = "#222";
pub(crate) const FAINT: &str = "#666";
pub(crate) const GRID: &str = "#e4e4e4";

/// The Okabe-Ito palette, then colours from Paul Tol's muted one.
const SERIES: [&str; 14] = [
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000", "#f0e442",
    "#332288", "#999933", "#882255", "#44aa99", "#aa4499", "#999999",
];

/// From blue through grey to red, after Cynthia Brewer's scheme.
pub(crate) const DIVERGING: [&str; 7] =
    ["#2166ac", "#4393c3", "#92c5de", "#d9d9d9", "#f4a582", "#d6604d", "#b2182b"];

pub(crate) fn series(index: usize) -> &'static str {
    SERIES[index % SERIES.len()]
}

/// The viridis colour at `share` of the way from dark (0) to light (1).
pub(crate) fn viridis(share: f64) -> String {
    const STOPS: [u32; 9] =
        [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725];
    let position = share.clamp(0.0, 1.0) * (STOPS.len() - 1) as f64;
    let below = (position as usize).min(STOPS.len() - 2);
    let [red, green, blue] = [1, 2, 3].map(|channel| {
        let [from, to] = [below, below + 1].map(|at| f64::from(STOPS[at].to_be_bytes()[channel]));
        (from + (to - from) * (position - below as f64)).round() as u8
    });
    format!("#{red:02x}{green:02x}{blue:02x}")
}
