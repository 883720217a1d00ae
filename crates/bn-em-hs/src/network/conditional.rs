//! The density of one number given its numeric parents: a mixture of linear regressions.
//!
//! With `y` the number, `x` its parents and `k` a component:
//!
//! ```text
//! p(y | x)  = Σ gate_k(x) · Normal(y; mean_k(x), sd_k) / Σ gate_k(x)
//! gate_k(x) = weight_k · det W_k · exp(−½ |W_k (x − centre_k)|²)
//! mean_k(x) = intercept_k + slopes_k · x
//! ```
//!
//! `W_k` whitens the parents: it is the inverse Cholesky factor of their covariance in component
//! `k`. The gates of the paper's nodes are just their weights. Each row of `W_k (x − centre_k)`,
//! and each mean, is held as a *linear form*: an offset, and then a coefficient for each variable.
//!
//! Each vector lane is one component, so a single row is as fast as a row of a batch.

use std::f64::consts::TAU;

use core_data::internal::numeric::vectorised;
use core_data::internal::numeric::{exp, ln, normal_cdf};

use super::regression::Regression;
use crate::mixture::Pool;

pub(crate) const LANES: usize = 16;
pub(crate) type Lanes = [f64; LANES];

/// The log-weight of the lanes that pad the last block.
const NEVER: f64 = -1e300;

/// The deviation that stands in for the spread of a parent, where the gates say nothing of it.
const BROAD_SD: f64 = 4.0;

/// One component of a mixture over a single number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Normal {
    pub weight: f64,
    pub mean: f64,
    pub sd: f64,
}

impl Normal {
    /// The share of this component at or below `value`; a zero deviation is a point mass.
    pub(crate) fn share_below(&self, value: f64) -> f64 {
        if self.sd > 0.0 {
            normal_cdf((value - self.mean) / self.sd)
        } else {
            f64::from(value >= self.mean)
        }
    }

    pub(crate) fn log_density(&self, value: f64) -> f64 {
        let distance = (value - self.mean) / self.sd;
        -0.5 * (distance * distance + ln(TAU)) - ln(self.sd)
    }
}

/// One of a node's numeric parents, or the node itself, in a partly observed row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Coordinate {
    Known(f64),
    /// Its position among the unknowns.
    Unknown(usize),
}

/// Sixteen components.
#[derive(Clone, Debug)]
struct Block {
    /// ln(weight · det W)
    log_weight: Lanes,
    /// The forms that whiten the parents, of one parent, then two, and so on. Empty where the
    /// weights are constant.
    gate: Vec<Lanes>,
    /// A form of all the parents.
    mean: Vec<Lanes>,
    inverse_sd: Lanes,
    /// ln Normal(mean; mean, sd)
    log_peak: Lanes,
}

/// The components' log-densities as functions of a few unknowns `u`:
///
/// ```text
/// ln p_k(u) = log_peak_k − ½ Σ form(u)²
/// ```
pub(crate) struct Quadratics {
    pub unknowns: usize,
    pub log_peaks: Vec<Lanes>,
    /// For each block: every form's offset, then every form's coefficient for each unknown in turn.
    pub forms: Vec<Lanes>,
}

/// A node's mixture, laid out for evaluation.
#[derive(Clone, Debug)]
pub(crate) struct Conditional {
    blocks: Vec<Block>,
    components: usize,
}

impl Conditional {
    /// Conditions joint mixtures on all of their coordinates but the last.
    pub(crate) fn from_joint(pool: &Pool) -> Self {
        let mut conditional = Self { blocks: Vec::new(), components: 0 };
        for (weight, component) in pool.components() {
            let parents = component.mean.len() - 1;
            let (forms, log_diagonal) = component.whitening_forms();
            let (gate, own) = forms.split_at(forms.len() - (parents + 2));
            let log_gate_peak: f64 = log_diagonal[..parents].iter().sum();
            // The last form is (y − mean(x)) / sd, so its coefficient of y is 1 / sd.
            let sd = 1.0 / own[parents + 1];
            let mean: Vec<f64> = own[..=parents].iter().map(|term| -term * sd).collect();
            conditional.push(ln(weight) + log_gate_peak, gate, &mean, sd);
        }
        conditional
    }

    /// A mixture whose weights do not depend on the parents.
    pub(crate) fn from_regressions(regressions: &[Regression]) -> Self {
        let mut conditional = Self { blocks: Vec::new(), components: 0 };
        for regression in regressions {
            let mean = [&[regression.intercept], &regression.slopes[..]].concat();
            conditional.push(ln(regression.weight), &[], &mean, regression.sd);
        }
        conditional
    }

    fn push(&mut self, log_weight: f64, gate: &[f64], mean: &[f64], sd: f64) {
        let (index, lane) = (self.components / LANES, self.components % LANES);
        if lane == 0 {
            self.blocks.push(Block {
                log_weight: [NEVER; LANES],
                gate: vec![[0.0; LANES]; gate.len()],
                mean: vec![[0.0; LANES]; mean.len()],
                inverse_sd: [1.0; LANES],
                log_peak: [0.0; LANES],
            });
        }
        let block = &mut self.blocks[index];
        block.log_weight[lane] = log_weight;
        block.gate.iter_mut().zip(gate).for_each(|(lanes, value)| lanes[lane] = *value);
        block.mean.iter_mut().zip(mean).for_each(|(lanes, value)| lanes[lane] = *value);
        block.inverse_sd[lane] = 1.0 / sd;
        block.log_peak[lane] = -ln(sd) - 0.5 * ln(TAU);
        self.components += 1;
    }

    pub(crate) fn components(&self) -> usize {
        self.components
    }

    pub(crate) fn has_constant_weights(&self) -> bool {
        self.components == 1 || self.blocks[0].gate.is_empty()
    }

    pub(crate) fn slope(&self, component: usize, parent: usize) -> f64 {
        self.blocks[component / LANES].mean[parent + 1][component % LANES]
    }

    /// ln p(y | x)
    pub(crate) fn log_density(&self, value: f64, parents: &[f64]) -> f64 {
        vectorised!({
            let (mut gates, mut joint) = (LogSum::EMPTY, LogSum::EMPTY);
            for block in &self.blocks {
                let mut terms = block.log_gates(parents);
                gates.add(&terms);
                let means = linear(&block.mean, parents);
                for lane in 0..LANES {
                    let distance = (value - means[lane]) * block.inverse_sd[lane];
                    terms[lane] += block.log_peak[lane] - 0.5 * distance * distance;
                }
                joint.add(&terms);
            }
            joint.peak - gates.peak + ln(joint.scaled() / gates.scaled())
        })
    }

    /// The joint mixture of the parents and, if `coordinates` has one more, the node, with the
    /// known ones put in. The ratio of the two mixtures is the node's density.
    pub(crate) fn quadratics(&self, coordinates: &[Coordinate]) -> Quadratics {
        let unknowns =
            coordinates.iter().filter(|one| matches!(one, Coordinate::Unknown(_))).count();
        let form_count = coordinates.len().max(1);
        let block_size = form_count * (unknowns + 1);
        let mut forms = vec![[0.0; LANES]; self.blocks.len() * block_size];
        let mut log_peaks: Vec<Lanes> = self.blocks.iter().map(|block| block.log_weight).collect();
        vectorised!({
            let parts = forms.chunks_mut(block_size).zip(&mut log_peaks);
            for (block, (terms, log_peak)) in self.blocks.iter().zip(parts) {
                let mut forms = FormsOfUnknowns { terms, form_count };
                block.put_parents(coordinates, &mut forms);
                if coordinates.len() > block.parents() {
                    block.put_node(coordinates, &mut forms);
                    log_peak.iter_mut().zip(block.log_peak).for_each(|(sum, own)| *sum += own);
                }
            }
        });
        Quadratics { unknowns, log_peaks, forms }
    }

    /// Fills `normals` with the mixture at `parents`. Returns the parents' log-density, up to a
    /// constant, under the joint mixture.
    pub(crate) fn normals(&self, parents: &[f64], normals: &mut Vec<Normal>) -> f64 {
        normals.resize(self.blocks.len() * LANES, Normal { weight: 0.0, mean: 0.0, sd: 0.0 });
        let log_total = vectorised!({
            let mut gates = LogSum::EMPTY;
            for (block, normals) in self.blocks.iter().zip(normals.as_chunks_mut::<LANES>().0) {
                let (terms, means) = (block.log_gates(parents), linear(&block.mean, parents));
                gates.add(&terms);
                for lane in 0..LANES {
                    let sd = 1.0 / block.inverse_sd[lane];
                    normals[lane] = Normal { weight: terms[lane], mean: means[lane], sd };
                }
            }
            let share = 1.0 / gates.scaled();
            for normal in normals.iter_mut() {
                normal.weight = exp(normal.weight - gates.peak) * share;
            }
            gates.peak - ln(share)
        });
        normals.truncate(self.components);
        log_total
    }
}

impl Block {
    #[inline(always)]
    fn parents(&self) -> usize {
        self.mean.len() - 1
    }

    /// Writes a form for each parent: its row of `W (x − centre)`.
    #[inline(always)]
    fn put_parents(&self, coordinates: &[Coordinate], forms: &mut FormsOfUnknowns<'_>) {
        let mut gate = &self.gate[..];
        for parent in 0..self.parents() {
            if let Some((whitening, rest)) = gate.split_at_checked(parent + 2) {
                forms.add(parent, whitening, &[1.0; LANES], coordinates);
                gate = rest;
            } else if let Coordinate::Unknown(unknown) = coordinates[parent] {
                // Constant weights imply no mixture of the parents; any shared one cancels.
                *forms.coefficient(parent, unknown) = [1.0 / BROAD_SD; LANES];
            }
        }
    }

    /// Writes the node's form, `(mean(x) − y) / sd`, which follows those of the parents.
    #[inline(always)]
    fn put_node(&self, coordinates: &[Coordinate], forms: &mut FormsOfUnknowns<'_>) {
        const MINUS_NODE: [Lanes; 2] = [[0.0; LANES], [-1.0; LANES]];
        let node = self.parents();
        forms.add(node, &self.mean, &self.inverse_sd, coordinates);
        forms.add(node, &MINUS_NODE, &self.inverse_sd, &coordinates[node..]);
    }

    /// ln gate(x)
    #[inline(always)]
    fn log_gates(&self, parents: &[f64]) -> Lanes {
        let mut terms = self.log_weight;
        let (mut forms, mut length) = (&self.gate[..], 2);
        while let Some((form, rest)) = forms.split_at_checked(length) {
            let whitened = linear(form, parents);
            for lane in 0..LANES {
                terms[lane] -= 0.5 * whitened[lane] * whitened[lane];
            }
            (forms, length) = (rest, length + 1);
        }
        terms
    }
}

/// The value of a linear form.
#[inline(always)]
fn linear(form: &[Lanes], parents: &[f64]) -> Lanes {
    let mut sums = form[0];
    for (coefficients, parent) in form[1..].iter().zip(parents) {
        for lane in 0..LANES {
            sums[lane] += coefficients[lane] * parent;
        }
    }
    sums
}

/// One block of [`Quadratics::forms`].
struct FormsOfUnknowns<'a> {
    terms: &'a mut [Lanes],
    form_count: usize,
}

impl FormsOfUnknowns<'_> {
    #[inline(always)]
    fn offset(&mut self, form: usize) -> &mut Lanes {
        &mut self.terms[form]
    }

    #[inline(always)]
    fn coefficient(&mut self, form: usize, unknown: usize) -> &mut Lanes {
        &mut self.terms[(unknown + 1) * self.form_count + form]
    }

    /// Adds `scale` times `source`, a form of the `coordinates`. Known ones go into the offset.
    #[inline(always)]
    fn add(&mut self, form: usize, source: &[Lanes], scale: &Lanes, coordinates: &[Coordinate]) {
        add_product(self.offset(form), &source[0], scale, 1.0);
        for (term, coordinate) in source[1..].iter().zip(coordinates) {
            match *coordinate {
                Coordinate::Known(value) => add_product(self.offset(form), term, scale, value),
                Coordinate::Unknown(at) => {
                    add_product(self.coefficient(form, at), term, scale, 1.0)
                }
            }
        }
    }
}

#[inline(always)]
fn add_product(sums: &mut Lanes, term: &Lanes, scale: &Lanes, factor: f64) {
    // A local copy cannot overlap the inputs, so the loop is vectorised.
    let mut copy = *sums;
    for lane in 0..LANES {
        copy[lane] += term[lane] * scale[lane] * factor;
    }
    *sums = copy;
}

/// A running sum of exponentials, `exp(peak) · Σ sums`, where `peak` is the largest exponent so far.
struct LogSum {
    peak: f64,
    sums: Lanes,
}

impl LogSum {
    const EMPTY: Self = Self { peak: NEVER, sums: [0.0; LANES] };

    #[inline(always)]
    fn add(&mut self, terms: &Lanes) {
        if terms.iter().fold(false, |above, term| above | (*term > self.peak)) {
            let peak = terms.iter().fold(NEVER, |peak, term| peak.max(*term));
            let shrink = exp(self.peak - peak);
            for sum in &mut self.sums {
                *sum *= shrink;
            }
            self.peak = peak;
        }
        for (sum, term) in self.sums.iter_mut().zip(terms) {
            *sum += exp(term - self.peak);
        }
    }

    #[inline(always)]
    fn scaled(&self) -> f64 {
        self.sums.iter().sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mixture::{Component, Mixture};

    #[test]
    fn conditioning_matches_the_worked_example() {
        let conditional = Conditional::from_joint(&Pool(vec![Mixture::of(vec![
            Component { weight: 0.5, mean: vec![0.0, 0.0], covariance: vec![1.0, 0.5, 1.0] },
            Component { weight: 0.5, mean: vec![2.0, 4.0], covariance: vec![1.0, -1.0, 2.0] },
        ])]));
        let mut normals = Vec::new();
        conditional.normals(&[0.0], &mut normals);
        let total = |part: fn(&Normal) -> f64| normals.iter().map(|n| n.weight * part(n)).sum();
        for (found, expected) in [
            (normals[0].weight, 0.880797078),
            (normals[1].mean, 6.0),
            (normals[0].sd * normals[0].sd, 0.75),
            (normals[1].sd, 1.0),
            (total(|normal| normal.mean), 0.715217532),
            (total(|normal| normal.share_below(1.0)), 0.771484435),
            (conditional.log_density(1.0, &[0.0]), -1.568691324),
            (conditional.log_density(0.0, &[100.0]), -1865.441764164),
        ] {
            assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
        }
    }
}
