//! The first rules, by the paper's interval fuzzy c-means, case 2.

use core_data::internal::numeric::random::Random;

use super::bank::{RULES, Rule};
use crate::fuzzy::{Alternation, Members};
use crate::{Error, Partition};

const GRANULES: usize = 4;
const SEEDING: Alternation =
    Alternation { fuzzifier: 1.5, iterations: 6, ..Alternation::new(RULES / GRANULES) };
const FIRST_LOG_REACH: f32 = 0.4;
/// Times the inverse of the rows' usual distance from their mean.
const FIRST_SHARPNESS: f64 = 2.6;

/// A rule that adds nothing, with a condition on every feature.
pub(super) fn first_rule(centre: Vec<f32>, sharpness: f32) -> Rule {
    let (sharpness, slopes) = (vec![sharpness; centre.len()], vec![0.0; centre.len()]);
    let log_reach = [FIRST_LOG_REACH; 2];
    Rule { log_weight: 0.0, offset: 0.0, log_reach, centre, sharpness, slopes }
}

/// Broad rules, centred among the `points` whose residuals are alike.
pub(super) fn seed_rules(
    points: &[Vec<f32>],
    residuals: &[f64],
    random: &mut Random,
) -> Result<Vec<Rule>, Error> {
    let (width, value) = (points[0].len(), |row: usize, axis: usize| f64::from(points[row][axis]));
    let squares = points.iter().flatten().map(|&part| f64::from(part * part));
    let variance = squares.sum::<f64>() / points.len() as f64;
    let sharpness = (FIRST_SHARPNESS / variance.max(0.25).sqrt()) as f32;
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
