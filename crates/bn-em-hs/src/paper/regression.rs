//! The paper's node, a mixture of linear regressions with constant weights, and its EM.

use std::f64::consts::TAU;

use core_data::internal::numeric::{
    LANES, Lanes, Points, exp, least_squares, ln, quantile, sorted_known, vectorised,
};
use core_data::scaling::Summary;

use crate::network::{Family, Regression};
use crate::rows::Rows;

/// No component is narrower than this share of its node's standard deviation.
pub(super) const MIN_SD_SHARE: f64 = 0.05;
const TOLERANCE: f64 = 1e-6;
pub(super) const MAX_PASSES: usize = 1000;

/// The complete rows of one family: the parents, and then the node.
pub(super) struct Observations {
    points: Points<f64>,
    /// Of each parent, and then of the node. A constant column has the deviation of its floor.
    pub summaries: Vec<Summary>,
}

impl Observations {
    pub(super) fn new(data: &Rows, family: &Family) -> Self {
        const FARTHEST: f64 = 1e12;
        let (columns, rows) = (family.coordinates(), data.complete(family.members()));
        let value = |row: usize, axis: usize| {
            data.columns[columns[axis]][rows[row]].clamp(-FARTHEST, FARTHEST)
        };
        let summary = |axis: usize| {
            let summary =
                Summary::of(&(0..rows.len()).map(|row| value(row, axis)).collect::<Vec<_>>());
            Summary {
                deviation: summary.deviation.max(data.floors[columns[axis]].sqrt()),
                ..summary
            }
        };
        let summaries = (0..columns.len()).map(summary).collect();
        Self { points: Points::from_fn(rows.len(), columns.len(), value), summaries }
    }

    pub(super) fn rows(&self) -> usize {
        self.points.rows()
    }

    fn parents(&self) -> usize {
        self.summaries.len() - 1
    }

    /// Equal weights and no slopes, with the means at evenly spaced quantiles.
    pub(super) fn starting_point(&self, components: usize) -> Vec<Regression> {
        let values: Vec<f64> =
            (0..self.rows()).filter_map(|row| self.points.row(row).last()).collect();
        let sorted = sorted_known(&values);
        let component = |index: usize| Regression {
            weight: 1.0 / components as f64,
            intercept: quantile(&sorted, (index as f64 + 0.5) / components as f64),
            slopes: vec![0.0; self.parents()],
            sd: self.summaries[self.parents()].deviation,
        };
        (0..components).map(component).collect()
    }

    /// Weights count in proportion to their sum.
    pub(super) fn log_likelihood(&self, node: &[Regression]) -> f64 {
        vectorised!(self.expect(node, |_, _| {}))
    }

    /// Gives `visit` each block's responsibilities, and returns the log-likelihood.
    #[inline(always)]
    fn expect(&self, node: &[Regression], mut visit: impl FnMut(usize, &[Lanes<f64>])) -> f64 {
        let total_weight: f64 = node.iter().map(|component| component.weight).sum();
        let mut shares = vec![Lanes::default(); node.len()];
        let mut log_likelihood = 0.0;
        for block in 0..self.points.block_count() {
            let columns = self.points.block(block);
            let mut best = Lanes::splat(f64::MIN);
            for (component, terms) in node.iter().zip(&mut shares) {
                let mut residuals = columns[self.parents()];
                for (slope, parent) in component.slopes.iter().zip(columns) {
                    for lane in 0..LANES {
                        residuals[lane] -= slope * parent[lane];
                    }
                }
                let log_peak = ln(component.weight / (total_weight * component.sd * TAU.sqrt()));
                let inverse_sd = 1.0 / component.sd;
                for lane in 0..LANES {
                    let distance = (residuals[lane] - component.intercept) * inverse_sd;
                    terms[lane] = log_peak - 0.5 * distance * distance;
                    best[lane] = if terms[lane] > best[lane] { terms[lane] } else { best[lane] };
                }
            }
            let mut totals = Lanes::splat(0.0);
            for terms in &mut shares {
                for lane in 0..LANES {
                    terms[lane] = exp(terms[lane] - best[lane]);
                    totals[lane] += terms[lane];
                }
            }
            let rows = self.points.rows_in(block);
            for lane in 0..LANES {
                best[lane] = if lane < rows { best[lane] + ln(totals[lane]) } else { 0.0 };
                totals[lane] = if lane < rows { 1.0 / totals[lane] } else { 0.0 };
            }
            for terms in &mut shares {
                for lane in 0..LANES {
                    terms[lane] *= totals[lane];
                }
            }
            log_likelihood += best.sum();
            visit(block, &shares);
        }
        log_likelihood
    }

    /// At most `passes` passes of EM from `node`.
    pub(super) fn em(&self, mut node: Vec<Regression>, passes: usize) -> Vec<Regression> {
        let mut before = f64::NEG_INFINITY;
        for _ in 0..passes {
            let (next, log_likelihood) = self.step(&node);
            if (log_likelihood - before).abs() < TOLERANCE * self.rows() as f64 {
                break;
            }
            (node, before) = (next, log_likelihood);
        }
        node
    }

    fn step(&self, node: &[Regression]) -> (Vec<Regression>, f64) {
        // Each component's weighted products of 1, the parents and the node, all standardised.
        let size = self.summaries.len() + 1;
        let mut products = vec![0.0; node.len() * size * size];
        let mut terms = vec![Lanes::splat(1.0); size];
        let log_likelihood = vectorised!(self.expect(
            node,
            #[inline(always)]
            |block, shares| {
                for ((term, column), summary) in
                    terms[1..].iter_mut().zip(self.points.block(block)).zip(&self.summaries)
                {
                    for lane in 0..LANES {
                        term[lane] = (column[lane] - summary.mean) / summary.deviation;
                    }
                }
                for (shares, products) in shares.iter().zip(products.chunks_mut(size * size)) {
                    for (row, column) in crate::mixture::entries(size) {
                        let mut weighted = *shares;
                        for lane in 0..LANES {
                            weighted[lane] *= terms[row][lane] * terms[column][lane];
                        }
                        products[row * size + column] += weighted.sum();
                        products[column * size + row] = products[row * size + column];
                    }
                }
            }
        ));
        let filled = products.chunks(size * size).filter(|products| products[0] > 1e-9);
        (filled.map(|products| self.regress(products, size)).collect(), log_likelihood)
    }

    fn regress(&self, products: &[f64], size: usize) -> Regression {
        let (inputs, own) = (size - 1, &self.summaries[size - 2]);
        let gram: Vec<f64> =
            products.chunks(size).take(inputs).flat_map(|line| &line[..inputs]).copied().collect();
        let with_node = &products[inputs * size..];
        let coefficients = least_squares(&gram, &with_node[..inputs]);
        let variance = (with_node[inputs]
            - core_data::internal::numeric::dot(&coefficients, with_node))
            / products[0];
        let parents = coefficients[1..].iter().zip(&self.summaries);
        let slopes: Vec<f64> =
            parents.map(|(slope, parent)| slope * own.deviation / parent.deviation).collect();
        let at_means: f64 =
            slopes.iter().zip(&self.summaries).map(|(slope, parent)| slope * parent.mean).sum();
        Regression {
            weight: products[0] / self.rows() as f64,
            intercept: own.mean + coefficients[0] * own.deviation - at_means,
            slopes,
            sd: variance.max(0.0).sqrt().max(MIN_SD_SHARE) * own.deviation,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_pass_matches_the_worked_example() {
        let data = Rows::of_columns(vec![vec![0.0, 1.0, 3.0, 5.0]], vec![0.0]);
        let rows =
            Observations::new(&data, &Family { child: 0, numeric: vec![], discrete: vec![] });
        let old = [0.0, 4.0].map(|intercept| Regression {
            weight: 0.5,
            intercept,
            slopes: vec![],
            sd: 1.0,
        });
        let new = rows.em(old.to_vec(), 1);
        for (found, expected) in [
            (rows.log_likelihood(&old), -7.911701449),
            (new[0].weight, 0.499917699),
            (new[1].weight, 0.500082301),
            (new[0].intercept, 0.518086849),
            (new[1].intercept, 3.981343087),
            (new[0].sd * new[0].sd, 0.303701831),
            (new[1].sd * new[1].sd, 1.074099631),
            (rows.log_likelihood(&new), -7.070706522),
        ] {
            assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
        }
    }
}
