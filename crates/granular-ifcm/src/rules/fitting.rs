//! One fit, stage by stage: screen, fit the curves, seed the rules, tune, tidy.

use core_data::Table;
use core_data::internal::numeric::fearless_simd::SimdBase;
use core_data::internal::numeric::random::{Random, sample, seeded};
use core_data::internal::numeric::{exp_f32, ln_f32, quantile, sorted_known, vectorised};
use core_data::scaling::{Scale, Summary};
use rayon::prelude::*;

use super::additive::read;
use super::bank::{Bank, RULES, Rule};
use super::global::Global;
use super::gradient::Parameters;
use super::predictor::{Predictor, State, scaled};
use super::screening::screen;
use super::tuning::{Rows, tune};
use crate::feature::{Feature, Spread};
use crate::fuzzy::{Alternation, Members};
use crate::{Error, Partition};

const MAX_FEATURES: usize = 10_000;
const SEEDING_ROWS: usize = 2000;
const GRANULES: usize = 4;
const SEEDING: Alternation =
    Alternation { fuzzifier: 1.5, iterations: 20, ..Alternation::new(RULES / GRANULES) };
const FIRST_LOG_REACH: f32 = 0.4;
/// Scaled targets are cut off here. The loss sees only which side of its bounds a far one lies on.
const MAX_SCALED_TARGET: f64 = 1e6;

/// Fits curves and rules. `spread` sets the intervals' unit if these targets happen to be constant.
pub(super) fn fit(
    inputs: &Table,
    targets: &[f64],
    spread: f64,
    seed: u64,
) -> Result<Predictor, Error> {
    let random = &mut seeded(seed);
    let all = Feature::all(inputs, Spread::Deviation, MAX_FEATURES)?;
    let clipped = without_outliers(targets, random);
    let summary = Summary::of(&clipped);
    if summary.deviation == 0.0 {
        let rules = vec![first_rule(Vec::new(), 0.0)];
        let target = Scale::new(summary.mean, spread);
        return Ok(Predictor::new(State { target, curves: vec![], features: vec![], rules }));
    }
    let standard = summary.standard_scale();
    let clipped: Vec<f32> = clipped.iter().map(|&value| standard.apply(value) as f32).collect();
    let features = screen(&all, inputs, &clipped, random);
    let global = Global::fit(inputs, &all, &features, &clipped);

    // From here on the unit is the residuals' standard deviation.
    let residuals = global.residuals(&clipped);
    let unit = Summary::of(&residuals).deviation.max(1e-4);
    let mut target = Scale::new(standard.offset, standard.spread * unit);
    let Global { mut curves, tuned, design, mut values } = global;
    values.iter_mut().for_each(|value| *value /= unit as f32);
    let net = |(row, &value): (usize, &f64)| {
        target.apply(value).clamp(-MAX_SCALED_TARGET, MAX_SCALED_TARGET) as f32
            - read(&design.row(row)[tuned..], &values)
    };
    let targets: Vec<f32> = targets.iter().enumerate().map(net).collect();

    let (points, width) = (scaled_rows(inputs, &features), features.len());
    let probes = sample(targets.len(), SEEDING_ROWS, random);
    let residuals: Vec<f64> = probes.iter().map(|&row| residuals[row]).collect();
    let probes: Vec<&[f32]> = probes.iter().map(|row| &points[row * width..][..width]).collect();
    let rules = seed_rules(&probes, &residuals, random)?;

    let range = |feature: &Feature| scaled(feature, feature.min)..=scaled(feature, feature.max);
    let ranges: Vec<_> = features.iter().map(range).collect();
    let rows = Rows {
        features: &points,
        ranges: &ranges,
        design: &design,
        curves: tuned,
        targets: &targets,
    };
    let tuned_values = values[..design.size(tuned)].to_vec();
    let mut parameters = Parameters { rules: Bank::of(&rules, width), curves: tuned_values };
    tune(&mut parameters, &rows, random);
    values[..parameters.curves.len()].copy_from_slice(&parameters.curves);

    target.offset = target.invert(design.assign(&values, &mut curves));
    let rules = tidy(&parameters.rules, rules.len(), &probes);
    Ok(Predictor::new(State { target, curves, features, rules }))
}

/// The targets, cut off as far beyond their middle 95% as that is wide.
fn without_outliers(targets: &[f64], random: &mut Random) -> Vec<f64> {
    let some: Vec<f64> =
        sample(targets.len(), 8192, random).iter().map(|&row| targets[row]).collect();
    let sorted = sorted_known(&some);
    let (low, high) = (quantile(&sorted, 0.025), quantile(&sorted, 0.975));
    let margin = if low < high { high - low } else { f64::INFINITY };
    targets.iter().map(|target| target.clamp(low - margin, high + margin)).collect()
}

/// The scaled features, row after row.
fn scaled_rows(inputs: &Table, features: &[Feature]) -> Vec<f32> {
    let mut points = vec![0.0; inputs.row_count() * features.len()];
    let rows = points.par_chunks_mut(features.len().max(1)).enumerate().with_min_len(1024);
    rows.for_each(|(row, point)| {
        for (value, feature) in point.iter_mut().zip(features) {
            *value = scaled(feature, feature.value(inputs.columns()[feature.column].encoded(row)));
        }
    });
    points
}

fn first_rule(centre: Vec<f32>, sharpness: f32) -> Rule {
    let (sharpness, slopes) = (vec![sharpness; centre.len()], vec![0.0; centre.len()]);
    Rule {
        log_weight: 0.0,
        offset: 0.0,
        log_reach: [FIRST_LOG_REACH; 2],
        centre,
        sharpness,
        slopes,
    }
}

/// The paper's interval fuzzy c-means, case 2. The rules start broad, and add nothing.
fn seed_rules(
    points: &[&[f32]],
    residuals: &[f64],
    random: &mut Random,
) -> Result<Vec<Rule>, Error> {
    let (width, value) = (points[0].len(), |row: usize, axis: usize| f64::from(points[row][axis]));
    let squares = points.iter().flat_map(|point| *point).map(|&part| f64::from(part * part));
    let variance = squares.sum::<f64>() / points.len() as f64;
    let sharpness = (2.0 / variance.max(0.25).sqrt()) as f32;
    let mut rules = Vec::new();
    for context in Partition::EqualCounts.contexts(residuals, GRANULES)? {
        let members = Members::new(&context.degrees, width, SEEDING.fuzzifier, value);
        for centre in SEEDING.run(&members, random).centres {
            rules.push(first_rule(centre.iter().map(|&part| part as f32).collect(), sharpness));
        }
    }
    if rules.is_empty() {
        rules.push(first_rule(vec![0.0; width], 0.0));
    }
    Ok(rules)
}

/// Drops the rules that hardly ever fire, and merges those left with no condition. The rules that
/// fire most come first, and the one with no condition last.
fn tidy(bank: &Bank, count: usize, points: &[&[f32]]) -> Vec<Rule> {
    let (mut peaks, mut totals) = ([0.0f32; RULES], [0.0f32; RULES]);
    for point in points {
        let weights = vectorised!(simd => bank.fire(simd, |at| point[at]).weights.to_array());
        for lane in 0..RULES {
            (peaks[lane], totals[lane]) =
                (peaks[lane].max(weights[lane]), totals[lane] + weights[lane]);
        }
    }
    let mut lanes: Vec<usize> =
        (0..count).filter(|&lane| peaks[lane] >= 0.5 / count as f32).collect();
    lanes.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    let (mut rules, unconditional): (Vec<Rule>, Vec<Rule>) =
        (lanes.into_iter().map(|lane| without_traces(bank.rule(lane))))
            .partition(|rule| rule.sharpness.iter().any(|&sharpness| sharpness != 0.0));
    rules.extend(unconditional.into_iter().reduce(merged));
    rules
}

/// The rule without the conditions and slopes that the lasso left just short of zero.
fn without_traces(mut rule: Rule) -> Rule {
    for (numbers, least) in [(&mut rule.sharpness, 0.03), (&mut rule.slopes, 0.001)] {
        numbers.iter_mut().filter(|number| number.abs() < least).for_each(|number| *number = 0.0);
    }
    rule
}

/// The one rule that acts exactly as two unconditional ones do together.
fn merged(first: Rule, second: Rule) -> Rule {
    let odds = exp_f32((second.log_weight - first.log_weight).clamp(-80.0, 80.0));
    let mix = |a: f32, b: f32| a + odds / (1.0 + odds) * (b - a);
    let reach = |side: usize| mix(exp_f32(first.log_reach[side]), exp_f32(second.log_reach[side]));
    Rule {
        log_weight: first.log_weight + ln_f32(1.0 + odds),
        offset: mix(first.offset, second.offset),
        log_reach: [0, 1].map(|side| ln_f32(reach(side))),
        slopes: first.slopes.iter().zip(&second.slopes).map(|(&a, &b)| mix(a, b)).collect(),
        ..first
    }
}
