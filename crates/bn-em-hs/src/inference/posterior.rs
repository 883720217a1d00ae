//! Queries: one column's distribution given any others.

use std::fmt::{self, Display};

use core_data::Field;
use core_data::internal::numeric::{argmax, exp, ln};
use core_data::text::{number, number_beside, percent};

use super::Solution;
use crate::coding::Coding;
use crate::network::{Network, Normal};

/// What is likely for one column, given the evidence.
#[derive(Clone, Debug, PartialEq)]
pub enum Posterior {
    /// Of a number.
    Number(Density),
    /// Of a category, a flag or a small code.
    Category(Chances),
}

/// The distribution of a number; of a date, in days since 1970-01-01.
#[derive(Clone, Debug, PartialEq)]
pub struct Density {
    /// In the node's values; a particle has no deviation.
    parts: Vec<Normal>,
    coding: Box<Coding>,
    field: Field,
    has_whole_days: bool,
    effective_size: Option<f64>,
}

/// The distribution of a category.
#[derive(Clone, Debug, PartialEq)]
pub struct Chances {
    labels: Vec<String>,
    chances: Vec<f64>,
    effective_size: Option<f64>,
}

impl Posterior {
    pub(super) fn new(network: &Network, node: usize, solution: &Solution) -> Self {
        let (field, effective_size) = (network.field(node), solution.effective_size());
        match solution {
            Solution::Weighted(belief) if field.labels().is_empty() => Self::Number(Density {
                parts: belief.marginal(node).filter(|part| part.weight > 1e-15).collect(),
                coding: network.coding(node).clone().into(),
                field: field.clone(),
                has_whole_days: network.state().whole_days.contains(&node),
                effective_size,
            }),
            _ => Self::Category(Chances {
                labels: field.labels().iter().map(|label| label.to_string()).collect(),
                chances: solution.chances(node, field.labels().len()),
                effective_size,
            }),
        }
    }

    /// The distribution, if the column holds numbers.
    pub fn as_number(&self) -> Option<&Density> {
        if let Self::Number(density) = self { Some(density) } else { None }
    }

    /// The distribution, if the column holds categories.
    pub fn as_category(&self) -> Option<&Chances> {
        if let Self::Category(chances) = self { Some(chances) } else { None }
    }

    /// How many independent draws the answer is worth: `None` if it is exact.
    pub fn effective_size(&self) -> Option<f64> {
        match self {
            Self::Number(density) => density.effective_size,
            Self::Category(chances) => chances.effective_size,
        }
    }
}

impl Density {
    fn average(&self, term: impl Fn(&Normal) -> f64) -> f64 {
        self.parts.iter().map(|part| part.weight * term(part)).sum()
    }

    /// The mean, which need not be a value that the column can hold.
    pub fn mean(&self) -> f64 {
        self.coding.mean(self.parts.iter().copied())
    }

    /// The standard deviation.
    pub fn sd(&self) -> f64 {
        let (mean, unit) = (self.mean(), self.coding.scale().spread);
        let square = |number: f64| (number - mean) / unit * ((number - mean) / unit);
        self.coding.average(self.parts.iter().copied(), square).sqrt() * unit
    }

    /// The chance of `value` or less.
    pub fn cdf(&self, value: f64) -> f64 {
        let threshold = self.coding.threshold(|cell| cell > value);
        self.average(|part| part.share_below(threshold)).min(1.0)
    }

    /// The possible value with this share of the distribution below it; `share` is held between 0 and 1.
    pub fn quantile(&self, share: f64) -> f64 {
        self.coding.cell(self.node_quantile(share))
    }

    fn node_quantile(&self, share: f64) -> f64 {
        let ends = |side: f64| self.parts.iter().map(move |part| part.mean + side * 10.0 * part.sd);
        let (mut low, mut high) =
            (ends(-1.0).fold(f64::MAX, f64::min), ends(1.0).fold(f64::MIN, f64::max));
        let mut value = low.midpoint(high);
        for _ in 0..48 {
            let excess = self.average(|part| part.share_below(value)) - share;
            *if excess < 0.0 { &mut low } else { &mut high } = value;
            // Newton's step, where it stays in the bracket. Particles have no density.
            let slope =
                |part: &Normal| if part.sd > 0.0 { exp(part.log_density(value)) } else { 0.0 };
            let next = value - excess / self.average(slope);
            if (next - value).abs() < 1e-10 {
                return next;
            }
            value = if low < next && next < high { next } else { low.midpoint(high) };
        }
        high
    }

    /// The central interval that holds this share of the distribution.
    pub fn interval(&self, coverage: f64) -> (f64, f64) {
        (self.quantile(0.5 - coverage / 2.0), self.quantile(0.5 + coverage / 2.0))
    }

    /// The density at each of `values`. Particles are smoothed with a narrow Gaussian kernel.
    pub fn densities(&self, values: &[f64]) -> Vec<f64> {
        let bandwidth = self.effective_size.map_or(0.0, |size| {
            0.3 * (self.node_quantile(0.75) - self.node_quantile(0.25)) * exp(-0.2 * ln(size))
        });
        let density = |&value: &f64| {
            let smoothed =
                |part: &Normal| Normal { sd: part.sd.max(bandwidth).max(1e-12), ..*part };
            let value = self.coding.encode(value);
            self.average(|part| exp(smoothed(part).log_density(value)))
                * exp(-self.coding.log_unit(value))
        };
        values.iter().map(density).collect()
    }
}

impl Chances {
    /// The likeliest category.
    pub fn likeliest(&self) -> &str {
        &self.labels[argmax(&self.chances)]
    }

    /// Each category with its chance, in the schema's order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.labels.iter().map(String::as_str).zip(self.chances.iter().copied())
    }
}

impl Display for Posterior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CATEGORIES_SHOWN: usize = 5;
        match self {
            Self::Number(density) => {
                let ((low, high), mean, sd) = (density.interval(0.9), density.mean(), density.sd());
                let is_date = density.field.is_date();
                let [mean, low, high] = [mean, low, high].map(|value| match is_date {
                    true if density.has_whole_days => density.field.show(value.round()),
                    true => density.field.show(value),
                    false => number_beside(value, sd),
                });
                let unit = if is_date { " days" } else { "" };
                write!(f, "mean {mean}, sd {}{unit}, 90% between {low} and {high}", number(sd))
            }
            Self::Category(chances) => {
                let mut ranked: Vec<(&str, f64)> = chances.iter().collect();
                ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
                let shown = ranked.iter().take(CATEGORIES_SHOWN);
                let shown: Vec<String> =
                    shown.map(|(label, chance)| format!("{label} {}", percent(*chance))).collect();
                write!(
                    f,
                    "{}{}",
                    shown.join(", "),
                    if ranked.len() > shown.len() { ", …" } else { "" }
                )
            }
        }
    }
}
