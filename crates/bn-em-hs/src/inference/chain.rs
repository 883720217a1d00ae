//! A node's mixture with a row's known cells put in: a mixture over the few unknown numbers, which
//! can be drawn and scored one at a time. Each vector lane is a component.
//!
//! All that depends on the known cells is worked out once, in double precision. A particle then
//! costs a few single-precision products for each component.

use std::f64::consts::TAU;

use core_data::internal::numeric::fearless_simd::{Simd, SimdBase, f32x16};
use core_data::internal::numeric::random::Random;
use core_data::internal::numeric::{exp, exp_f32, ln, ln_f32, standard_normal, vectorised};
use rand::RngExt;

use crate::network::{LANES, Lanes, Quadratics};

type Narrow = [f32; LANES];

/// Gaps below the best component are held here, where they are negligible and still quick.
const NEGLIGIBLE: f32 = -30.0;

pub(super) struct Chain {
    /// The log-density to which the stages are relative.
    log_unit: f64,
    links: Vec<Link>,
    /// The components' weights before any unknown is set, and after each.
    stages: Vec<Stage>,
}

/// One unknown given the earlier ones.
struct Link {
    /// For each block: the log of the peak density, and then the form that whitens the unknown,
    /// as an offset and a coefficient for each unknown up to this one.
    forms: Vec<Narrow>,
    /// The typical peak density.
    sharpness: f64,
}

#[derive(Clone)]
struct Stage {
    log_weights: Vec<Narrow>,
    /// Relative to the greatest.
    weights: Vec<Narrow>,
    lane_sums: Narrow,
    log_total: f32,
}

impl Chain {
    pub(super) fn new(mut quadratics: Quadratics) -> Self {
        let (unknowns, blocks) = (quadratics.unknowns, quadratics.log_peaks.len());
        let link = |level| Link { forms: Vec::with_capacity(blocks * (level + 3)), sharpness: 0.0 };
        let mut links: Vec<Link> = (0..unknowns).map(link).collect();
        let zeros = vec![[0.0; LANES]; blocks];
        let mut first = Stage {
            log_weights: zeros.clone(),
            weights: zeros,
            lane_sums: [0.0; LANES],
            log_total: 0.0,
        };
        let log_unit = vectorised!({
            let size = quadratics.forms.len() / blocks;
            for (block, log_peaks) in quadratics.log_peaks.iter_mut().enumerate() {
                triangulate(&mut quadratics.forms[block * size..][..size], log_peaks, &mut links);
            }
            let log_weights = quadratics.log_peaks.as_flattened();
            let log_unit = log_weights.iter().copied().fold(f64::MIN, f64::max);
            for (narrow, wide) in first.log_weights.as_flattened_mut().iter_mut().zip(log_weights) {
                *narrow = (wide - log_unit).max(-1e30) as f32;
            }
            first.total(0.0);
            log_unit
        });
        for (level, link) in links.iter_mut().enumerate() {
            let log_peaks = link.forms.iter().step_by(level + 3).flatten();
            let terms = log_peaks.zip(first.weights.as_flattened()).map(|(a, b)| f64::from(a * b));
            link.sharpness = exp(terms.sum::<f64>() / exp(first.log_total.into()));
        }
        Self { log_unit, links, stages: vec![first; unknowns + 1] }
    }

    pub(super) fn sharpness(&self, level: usize) -> f64 {
        self.links[level].sharpness
    }

    /// The log-density of the known cells and the first `count` unknowns.
    pub(super) fn log_density(&self, count: usize) -> f64 {
        self.log_unit + f64::from(self.stages[count].log_total)
    }

    /// Draws the unknown that follows `earlier`, which have been set.
    pub(super) fn draw(&self, earlier: &[f32], random: &mut Random) -> f32 {
        let (level, stage) = (earlier.len(), &self.stages[earlier.len()]);
        let mut left = random.random::<f32>() * stage.lane_sums.iter().sum::<f32>();
        let mut is_reached = |weight: f32| {
            let is_reached = left < weight;
            left -= if is_reached { 0.0 } else { weight };
            is_reached
        };
        let lane = stage.lane_sums.iter().position(|&sum| is_reached(sum)).unwrap_or(0);
        let block = stage.weights.iter().position(|block| is_reached(block[lane])).unwrap_or(0);
        let form = &self.links[level].forms[block * (level + 3) + 1..];
        let sloped: f32 = form[1..].iter().zip(earlier).map(|(terms, x)| terms[lane] * x).sum();
        (standard_normal(random) as f32 - form[0][lane] - sloped) / form[level + 1][lane]
    }

    /// Sets the last of `values`; the others have been set. Returns its log-density given them.
    pub(super) fn set(&mut self, values: &[f32]) -> f64 {
        let (before, after) = self.stages.split_at_mut(values.len());
        let (before, after) = (&before[values.len() - 1], &mut after[0]);
        let forms = &self.links[values.len() - 1].forms;
        vectorised!(simd => after.follow(simd, before, forms, values));
        f64::from(after.log_total - before.log_total)
    }
}

/// Rewrites one block's sum of squared forms, by Gram-Schmidt, so that each unknown has one form,
/// in which no later unknown stands. `log_peaks` become the weights with the unknowns integrated out.
#[inline(always)]
fn triangulate(forms: &mut [Lanes], log_peaks: &mut Lanes, links: &mut [Link]) {
    let count = forms.len() / (links.len() + 1);
    for (level, link) in links.iter_mut().enumerate().rev() {
        let (others, own) = forms[..(level + 2) * count].split_at_mut((level + 1) * count);
        let (mut length, mut log_peak) = (products(own, own), [0.0; LANES]);
        for lane in 0..LANES {
            // The lanes that pad the last block are all zero.
            length[lane] = (length[lane] + 1e-60).sqrt();
            log_peak[lane] = ln(length[lane]) - 0.5 * ln(TAU);
            log_peaks[lane] -= log_peak[lane];
        }
        link.forms.push(narrow(&log_peak));
        for other in others.chunks_mut(count) {
            let (mut along, mut share) = (products(own, other), [0.0; LANES]);
            for lane in 0..LANES {
                along[lane] /= length[lane];
                share[lane] = along[lane] / length[lane];
            }
            for (terms, own) in other.iter_mut().zip(&*own) {
                for lane in 0..LANES {
                    terms[lane] -= share[lane] * own[lane];
                }
            }
            link.forms.push(narrow(&along));
        }
        link.forms.push(narrow(&length));
    }
    let unexplained = products(&forms[..count], &forms[..count]);
    for lane in 0..LANES {
        log_peaks[lane] -= 0.5 * unexplained[lane];
    }
}

#[inline(always)]
fn products(one: &[Lanes], other: &[Lanes]) -> Lanes {
    let mut sums = [0.0; LANES];
    for (one, other) in one.iter().zip(other) {
        for lane in 0..LANES {
            sums[lane] += one[lane] * other[lane];
        }
    }
    sums
}

#[inline(always)]
fn narrow(lanes: &Lanes) -> Narrow {
    std::array::from_fn(|lane| lanes[lane] as f32)
}

/// Combines the lanes by halves: an order that suits every vector width.
#[inline(always)]
fn fold(mut lanes: Narrow, combine: impl Fn(f32, f32) -> f32) -> f32 {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = combine(lanes[lane], lanes[lane + half]);
        }
    }
    lanes[0]
}

impl Stage {
    #[inline(always)]
    fn follow<S: Simd>(&mut self, simd: S, before: &Self, forms: &[Narrow], values: &[f32]) {
        let (mut peaks, mut forms) = (f32x16::splat(simd, f32::MIN), forms);
        for (after, before) in self.log_weights.iter_mut().zip(&before.log_weights) {
            let (form, rest) = forms.split_at(values.len() + 2);
            let mut whitened = f32x16::from_slice(simd, &form[1]);
            for (terms, &value) in form[2..].iter().zip(values) {
                whitened += f32x16::from_slice(simd, terms) * value;
            }
            let terms = f32x16::from_slice(simd, before) + f32x16::from_slice(simd, &form[0])
                - whitened * whitened * 0.5;
            terms.store_slice(after);
            (peaks, forms) = (peaks.max(terms), rest);
        }
        let mut lanes = [0.0; LANES];
        peaks.store_slice(&mut lanes);
        self.total(fold(lanes, |one, other| if one > other { one } else { other }));
    }

    #[inline(always)]
    fn total(&mut self, peak: f32) {
        let mut sums = [0.0; LANES];
        for (weights, log_weights) in self.weights.iter_mut().zip(&self.log_weights) {
            let mut terms = *log_weights;
            for lane in 0..LANES {
                let gap = terms[lane] - peak;
                terms[lane] = exp_f32(if gap < NEGLIGIBLE { NEGLIGIBLE } else { gap });
                sums[lane] += terms[lane];
            }
            *weights = terms;
        }
        self.lane_sums = sums;
        self.log_total = peak + ln_f32(fold(sums, |one, other| one + other));
    }
}
