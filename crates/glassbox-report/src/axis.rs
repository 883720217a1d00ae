//! Axes: from values to positions, with round ticks.

use maud::{Markup, html};

use crate::colour::GRID;
use crate::figure::px;
use crate::text::{shorten, widest};

/// Larger magnitudes are drawn as this one, so that differences cannot overflow.
const LARGEST: f64 = 1e300;

/// The height that an axis's ticks and name take below a plot.
pub(crate) const FOOT: f64 = 42.0;

/// A range of values, never empty. Its ends are logarithms on a logarithmic axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    low: f64,
    high: f64,
    logarithmic: bool,
}

impl Axis {
    /// The shortest axis that holds those of `values` that it can show.
    pub(crate) fn covering(values: impl IntoIterator<Item = f64>, logarithmic: bool) -> Self {
        let mut axis = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, logarithmic };
        for value in values {
            let value = axis.transform(value);
            (axis.low, axis.high) = (axis.low.min(value), axis.high.max(value));
        }
        if axis.low > axis.high {
            (axis.low, axis.high) = (0.0, 1.0);
        }
        let size = axis.low.abs().max(axis.high.abs());
        if axis.span() > (size * 1e-12).max(1.0 / LARGEST) {
            axis
        } else if logarithmic || size < 1.0 / LARGEST {
            axis.with_span(2.0)
        } else {
            axis.with_span(size / 5.0)
        }
    }

    pub(crate) fn span(self) -> f64 {
        self.high - self.low
    }

    /// An axis with the same middle and another length.
    pub(crate) fn with_span(self, span: f64) -> Self {
        let middle = self.low.midpoint(self.high);
        let half = (span / 2.0).max(middle.abs() * 1e-13);
        Self { low: middle - half, high: middle + half, ..self }
    }

    /// The values at the two ends.
    pub(crate) fn ends(self) -> [f64; 2] {
        [self.low, self.high].map(|end| if self.logarithmic { 10f64.powf(end) } else { end })
    }

    /// How far along `value` lies, from 0 to 1; NaN if the axis cannot show it.
    pub(crate) fn share(self, value: f64) -> f64 {
        ((self.transform(value) - self.low) / self.span()).clamp(-1e4, 1e4)
    }

    fn transform(self, value: f64) -> f64 {
        let value = if self.logarithmic { value.log10() } else { value };
        if value.is_finite() { value.clamp(-LARGEST, LARGEST) } else { f64::NAN }
    }

    /// About `count` round values, as shares of the axis with their labels.
    pub(crate) fn ticks(self, count: f64) -> Vec<(f64, String)> {
        let mut ticks = if self.logarithmic { self.decade_ticks(count) } else { Vec::new() };
        if ticks.len() < 2 {
            ticks = even_ticks(self.ends(), count);
        }
        let placed = ticks.into_iter().map(|(value, label)| (self.share(value), label));
        placed.filter(|(share, _)| (-1e-9..=1.0 + 1e-9).contains(share)).collect()
    }

    fn decade_ticks(self, count: f64) -> Vec<(f64, String)> {
        let leads: &[u8] = if self.span() * 2.0 < count { &[1, 2, 5] } else { &[1] };
        let stride = (self.span() / count).ceil().max(1.0) as usize;
        let powers =
            (self.low.floor().max(-330.0) as i32..=self.high.min(310.0) as i32).step_by(stride);
        let tick = |lead: u8, power: i32| {
            let value = f64::from(lead) * 10f64.powi(power);
            let label = match power {
                -4..=6 => format!("{value:.*}", (-power).max(0) as usize),
                _ => format!("{lead}e{power}"),
            };
            (value, label)
        };
        let ticks = powers.flat_map(|power| leads.iter().map(move |&lead| tick(lead, power)));
        ticks.filter(|&(value, _)| (0.0..=1.0).contains(&self.share(value))).collect()
    }

    /// The grid lines, tick labels and name of an axis along the foot of a plot of this size.
    pub(crate) fn draw_below(self, name: &str, (width, height): (f64, f64)) -> Markup {
        let label_width = widest(self.ticks(7.0).iter().map(|(_, label)| label));
        let ticks = self.ticks((width / (1.5 * label_width + 20.0)).min(7.0));
        html! {
            g text-anchor="middle" {
                @for (share, label) in ticks {
                    path d={ "M" (px(share * width)) " 0V" (px(height)) } stroke=(GRID) {}
                    text x=(px(share * width)) y=(px(height + 16.0)) { (label) }
                }
                text x=(px(width / 2.0)) y=(px(height + 34.0)) { (shorten(name, 70)) }
            }
        }
    }
}

/// Multiples of 1, 2 or 5 times a power of ten, with just the digits that tell them apart.
fn even_ticks([low, high]: [f64; 2], count: f64) -> Vec<(f64, String)> {
    let rough = (high - low) / count.max(2.0);
    let power = (rough / 0.75).log10().floor();
    let unit = 10f64.powf(power);
    let step = unit * [1.0, 2.0].into_iter().find(|lead| rough < lead * 1.6 * unit).unwrap_or(5.0);
    let magnitude = low.abs().max(high.abs()).log10().floor();
    let digits = (magnitude - power).clamp(0.0, 16.0) as usize;
    let plain =
        (-4.0..7.0).contains(&magnitude) || ((7.0..12.0).contains(&magnitude) && digits > 2);
    let label = |value: f64| match value {
        0.0 => "0".to_owned(),
        _ if plain => format!("{value:.*}", (-power).clamp(0.0, 20.0) as usize),
        _ => format!("{value:.digits$e}"),
    };
    let values = (0..20).map(|index| ((low / step).floor() + f64::from(index)) * step);
    values.map(|value| (value, label(value))).collect()
}

/// The name of a vertical axis, turned to read upwards at the figure's left edge.
pub(crate) fn upright_name(name: &str, middle: f64) -> Markup {
    html! {
        text transform={ "translate(18 " (px(middle)) ")rotate(-90)" } text-anchor="middle" {
            (shorten(name, 50))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(low: f64, high: f64, logarithmic: bool) -> String {
        let ticks = Axis::covering([low, high], logarithmic).ticks(5.0);
        ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_distinct() {
        assert_eq!(labels(0.0, 1.0, false), "0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(labels(-12.0, 33.0, false), "-10 0 10 20 30");
        assert_eq!(labels(0.0, 4e150, false), "0 1e150 2e150 3e150 4e150");
        assert_eq!(labels(1e9, 1e9 + 10.0, false).split(' ').nth(1), Some("1000000002"));
        assert_eq!(labels(0.009, 2000.0, true), "0.1 10 1000");
        assert_eq!(labels(9.0, 110.0, true), "10 20 50 100");
    }
}
