//! Queries: one column's distribution given any others.

use std::fmt::{self, Display};

use core_data::internal::numeric::random::seeded;
use core_data::internal::numeric::{argmax, exp, ln};
use core_data::scaling::Scale;
use core_data::text::{number, number_beside, percent, quoted};
use core_data::{Field, Place, Row};

use super::{Effort, Group};
use crate::Error;
use crate::network::{Network, Normal};

/// What is likely for one column, given the evidence.
#[derive(Clone, Debug, PartialEq)]
pub enum Posterior {
    /// Of a number.
    Number(Density),
    /// Of a category.
    Category(Chances),
}

/// The distribution of a number; of a date, in days since 1970-01-01.
#[derive(Clone, Debug, PartialEq)]
pub struct Density {
    /// Standardised; a particle has no deviation.
    parts: Vec<Normal>,
    scale: Scale,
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

impl Network {
    /// The distribution of the column `target`, given the cells that are set in `evidence`, a row
    /// made by `self.schema().row()`.
    ///
    /// The answer is exact where that is cheap. Otherwise it is sampled, the same way every time,
    /// and evidence that leaves an effective sample under 30 is an [`Error::UnlikelyEvidence`].
    pub fn query(&self, target: &str, evidence: &Row) -> Result<Posterior, Error> {
        let target = self.schema().column(target)?;
        let row: Vec<f64> = self.standardised(&self.schema().cells(evidence)?).collect();
        let fault = |node: usize, problem: String| {
            Place::default().column(self.field(node).name()).error(problem)
        };
        if let Some((node, label)) =
            evidence.unseen().find(|(node, _)| row[*node] as u32 == core_data::UNSEEN)
        {
            let known: Vec<String> =
                self.field(node).labels().iter().take(10).map(|label| quoted(label)).collect();
            let problem = format!(
                "the model has never seen {}; it knows {}",
                quoted(label),
                known.join(", ")
            );
            return Err(fault(node, problem).into());
        }
        let mut groups = Group::all(self, &row, [target].into_iter()).into_iter();
        let Some(group) = groups.find(|group| group.missing().any(|node| node == target)) else {
            return Err(fault(target, "it is given, so there is nothing to infer".into()).into());
        };
        let belief = group.solve(self, &row, Effort::QUERY, &mut seeded(0));
        let belief = belief.map_err(|unsound| unsound.at(self, Place::default()))?;
        let effective_size = belief.effective_size;
        Ok(if self.nodes()[target].is_discrete() {
            let labels: Vec<String> =
                self.field(target).labels().iter().map(|label| label.to_string()).collect();
            Posterior::Category(Chances {
                chances: belief.chances(target, labels.len()),
                labels,
                effective_size,
            })
        } else {
            let parts = belief.marginal(target).filter(|part| part.weight > 0.0).collect();
            let (scale, field) = (self.state().scales[target], self.field(target).clone());
            let has_whole_days = self.state().whole_days.contains(&target);
            Posterior::Number(Density { parts, scale, field, has_whole_days, effective_size })
        })
    }
}

impl Posterior {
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

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.scale.invert(self.average(|part| part.mean))
    }

    /// The standard deviation.
    pub fn sd(&self) -> f64 {
        let mean = self.average(|part| part.mean);
        let variance =
            self.average(|part| (part.mean - mean) * (part.mean - mean) + part.sd * part.sd);
        variance.sqrt() * self.scale.spread
    }

    /// The chance of `value` or less.
    pub fn cdf(&self, value: f64) -> f64 {
        self.average(|part| part.share_below(self.scale.apply(value))).min(1.0)
    }

    /// The value with this share of the distribution below it; `share` is held between 0 and 1.
    pub fn quantile(&self, share: f64) -> f64 {
        let ends = |side: f64| self.parts.iter().map(move |part| part.mean + side * 10.0 * part.sd);
        let (mut low, mut high) =
            (ends(-1.0).fold(f64::MAX, f64::min), ends(1.0).fold(f64::MIN, f64::max));
        for _ in 0..64 {
            let middle = (low + high) / 2.0;
            *if self.average(|part| part.share_below(middle)) < share {
                &mut low
            } else {
                &mut high
            } = middle;
        }
        self.scale.invert(high)
    }

    /// The central interval that holds this share of the distribution.
    pub fn interval(&self, coverage: f64) -> (f64, f64) {
        (self.quantile(0.5 - coverage / 2.0), self.quantile(0.5 + coverage / 2.0))
    }

    /// The density at each of `values`. Particles are smoothed with a narrow Gaussian kernel.
    pub fn densities(&self, values: &[f64]) -> Vec<f64> {
        let bandwidth = self.effective_size.map_or(0.0, |size| {
            let (low, high) = self.interval(0.5);
            0.3 * (high - low) / self.scale.spread * exp(-0.2 * ln(size))
        });
        let density = |&value: &f64| {
            let smoothed =
                |part: &Normal| Normal { sd: part.sd.max(bandwidth).max(1e-12), ..*part };
            let value = crate::rows::standardise(self.scale, value);
            self.average(|part| exp(smoothed(part).log_density(value))) / self.scale.spread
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
