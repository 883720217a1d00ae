//! Where a change began, which way it went, and how far.

use std::ops::Range;

use core_data::Table;
use core_data::internal::numeric::{argmax, normal_cdf, quantile, sorted_known};
use core_data::scaling::Summary;

use super::changes::{Finding, Shift};
use super::persistence::persistence;
use super::reference::{Feature, Reference, SCORE_REACH, Scored};
use crate::network::{Network, Node};
use crate::rows::Rows;

/// A start, or an end, must explain so many times the noise's variance to be named.
const PRICE_PER_BREAK: f64 = 12.0;
/// Rows keep to a part of what was known if they leave this share of it empty. A number's scores must
/// also scatter less than that, and have fewer than this share past the usual reach: a shift does neither.
const PARTIAL_ABSENCE: f64 = 0.15;
const PARTIAL_SPREAD: f64 = 0.87;
const PARTIAL_OUTSIDE: f64 = 0.12;
/// A value is stuck once it repeats so many times as long as in training, and so many rows more.
const STUCK_MULTIPLE: usize = 3;
const STUCK_MARGIN: usize = 5;
const MIN_RUN_BEYOND: usize = 5;

/// A node, and the batch in which it changed.
pub(super) struct Inquiry<'a> {
    pub network: &'a Network,
    pub node: &'a Node,
    pub reference: &'a Reference,
    /// Aligned.
    pub table: &'a Table,
    pub data: &'a Rows,
    pub scored: &'a Scored,
}

/// The longest run of one value in a column, across any gaps: its rows, and how many have the value.
pub(super) fn longest_run(cells: &[f64]) -> (Range<usize>, usize) {
    let known: Vec<usize> = (0..cells.len()).filter(|&row| !cells[row].is_nan()).collect();
    let longest = known.chunk_by(|&a, &b| cells[a] == cells[b]).max_by_key(|run| run.len());
    longest.map_or((0..0, 0), |run| (run[0]..run[run.len() - 1] + 1, run.len()))
}

/// A stuck sensor need not move any mean, so it is looked for directly.
pub(super) fn stuck(cells: &[f64], longest_in_training: usize) -> Option<Finding> {
    let (rows, count) = longest_run(cells);
    let least = longest_in_training.saturating_mul(STUCK_MULTIPLE).saturating_add(STUCK_MARGIN);
    (count >= least).then(|| Finding {
        first_row: rows.start + 1,
        last_row: cells[rows.end..].iter().any(|cell| !cell.is_nan()).then_some(rows.end),
        among: None,
        shift: Shift::Stuck { at: cells[rows.start] },
        is_partial: false,
    })
}

/// Among correlated rows a few count for little, however far out, so these too are looked for directly:
/// the longest run of scored rows beyond all that the node allows, if it is no mere spike.
pub(super) fn run_beyond(scored: &Scored) -> Option<Range<usize>> {
    let places: Vec<usize> = (0..scored.rows.len()).filter(|&at| scored.are_beyond[at]).collect();
    let longest = places.chunk_by(|a, b| a + 1 == *b).max_by_key(|run| run.len())?;
    (longest.len() >= MIN_RUN_BEYOND).then(|| longest[0]..longest[0] + longest.len())
}

impl Inquiry<'_> {
    /// `suspect` is where, among the scored rows, the test saw most.
    pub(super) fn finding(&self, suspect: &Range<usize>) -> Finding {
        let feature = self.reference.plainest(&self.node.family, self.scored, suspect);
        let is_among = |&at: &usize| match feature {
            Feature::Case { parent, code } => {
                self.data.columns[parent][self.scored.rows[at]] == f64::from(code)
            }
            _ => true,
        };
        // Places among the scored rows.
        let mut places: Vec<usize> = (0..self.scored.rows.len()).filter(is_among).collect();
        let mut among = match feature {
            Feature::Case { parent, code } => Some(format!(
                "{} is {}",
                self.network.name(parent),
                self.network.field(parent).show(code.into())
            )),
            _ => None,
        };
        if !places.iter().any(|at| suspect.contains(at)) {
            (places, among) = ((0..self.scored.rows.len()).collect(), None);
        }
        let suspect = places.partition_point(|&at| at < suspect.start)
            ..places.partition_point(|&at| at < suspect.end);
        let (stretch, shift, is_partial) = if self.node.is_discrete() {
            self.of_category(&places, suspect)
        } else {
            self.of_number(&places, suspect, feature)
        };
        let row = |at: usize| self.data.origins[self.scored.rows[places[at]]] + 1;
        Finding {
            first_row: if stretch.start == 0 { 1 } else { row(stretch.start) },
            last_row: (stretch.end < places.len()).then(|| row(stretch.end - 1)),
            among,
            shift,
            is_partial,
        }
    }

    /// What `keep` makes of the node's distribution at each place, and the row in the table.
    fn map<T>(
        &self,
        places: &[usize],
        keep: impl Fn(&[crate::network::Normal], usize) -> T,
    ) -> Vec<T> {
        let (mut cells, mut outcomes) = (vec![0.0; self.data.columns.len()], Vec::new());
        let one = |&at: &usize| {
            self.data.copy_row(self.scored.rows[at], &mut cells);
            self.node.outcomes(&cells, &mut outcomes);
            keep(&outcomes, self.scored.rows[at])
        };
        places.iter().map(one).collect()
    }

    fn cell(&self, column: usize, row: usize) -> f64 {
        self.table.columns()[column].encoded(self.data.origins[row])
    }

    fn of_number(
        &self,
        places: &[usize],
        suspect: Range<usize>,
        feature: Feature,
    ) -> (Range<usize>, Shift, bool) {
        let child = self.node.family.child;
        let (coding, unit) =
            (self.network.coding(child), self.network.coding(child).scale().spread);
        // In standardised units, so that no square overflows.
        let both = self.map(places, |outcomes, row| {
            let mean = coding.mean(outcomes.iter().copied());
            let error = |number: f64| ((number - mean) / unit).clamp(-1e100, 1e100);
            (
                error(self.cell(child, row)),
                coding.average(outcomes.iter().copied(), |x| error(x) * error(x)),
            )
        });
        let (errors, variances): (Vec<f64>, Vec<f64>) = both.into_iter().unzip();
        let width = self.reference.width();
        let scores: Vec<f64> =
            places.iter().map(|&at| self.scored.scores[at * width].into()).collect();
        let mean =
            |series: &[f64], stretch: &Range<usize>| Summary::of(&series[stretch.clone()]).mean;

        let (stretch, shift) = match feature {
            Feature::Spread => {
                let stretch =
                    locate(&Vec::from_iter(scores.iter().map(|z| z * z - 1.0)), suspect, false).0;
                let found = unit * Summary::of(&errors[stretch.clone()]).deviation;
                let expected = unit * mean(&variances, &stretch).sqrt();
                (stretch, Shift::Spread { found, expected })
            }
            Feature::Slope { parent } => {
                let values: Vec<f64> =
                    places.iter().map(|&at| self.cell(parent, self.scored.rows[at])).collect();
                let scale = Summary::of(&values).standard_scale();
                let values: Vec<f64> = values.into_iter().map(|value| scale.apply(value)).collect();
                let products: Vec<f64> =
                    errors.iter().zip(&values).map(|(error, x)| error * x).collect();
                let stretch = locate(&products, suspect, false).0;
                let Summary { mean: centre, deviation, .. } = Summary::of(&values[stretch.clone()]);
                let covariance = mean(&products, &stretch) - centre * mean(&errors, &stretch);
                let by = covariance / (deviation * deviation).max(1e-12) * unit / scale.spread;
                (stretch, Shift::Slope { parent: self.network.name(parent), by })
            }
            Feature::Level | Feature::Case { .. } => match locate(&errors, suspect, true) {
                (stretch, Some(by)) => (stretch, Shift::Ramp { by: unit * by }),
                (stretch, None) => {
                    (stretch.clone(), Shift::Step { by: unit * mean(&errors, &stretch) })
                }
            },
        };
        // Scores bunch up in a heavy tail, so the errors themselves must be narrower too.
        let is_narrower = Summary::of(&errors[stretch.clone()]).deviation
            < PARTIAL_SPREAD * mean(&variances, &stretch).sqrt();
        let is_partial = is_narrower && keep_to_a_part(&scores[stretch.clone()]);
        (stretch, shift, is_partial)
    }

    fn of_category(&self, places: &[usize], suspect: Range<usize>) -> (Range<usize>, Shift, bool) {
        let (child, known) = (self.node.family.child, self.node.choices());
        // All new categories count as one more.
        let code = |row: usize| (self.data.columns[child][row] as usize).min(known);
        let shares = |stretch: &Range<usize>| {
            let (mut found, mut expected) = (vec![0.0; known + 1], vec![0.0; known + 1]);
            let (mut cells, mut outcomes, share) =
                (vec![0.0; self.data.columns.len()], Vec::new(), 1.0 / stretch.len() as f64);
            for row in places[stretch.clone()].iter().map(|&at| self.scored.rows[at]) {
                self.data.copy_row(row, &mut cells);
                self.node.outcomes(&cells, &mut outcomes);
                found[code(row)] += share;
                expected
                    .iter_mut()
                    .zip(&outcomes)
                    .for_each(|(sum, one)| *sum += share * one.weight);
            }
            (found, expected)
        };
        let (found, expected) = shares(&suspect);
        let rise = |(found, expected): (&f64, &f64)| found.sqrt() - expected.sqrt();
        let risen = argmax(&Vec::from_iter(found.iter().zip(&expected).map(rise)));
        let misses = self.map(places, |outcomes, row| {
            f64::from(code(row) == risen) - outcomes.get(risen).map_or(0.0, |one| one.weight)
        });
        let stretch = locate(&misses, suspect, false).0;
        let (found, expected) = shares(&stretch);
        let absent: f64 = found
            .iter()
            .zip(&expected)
            .filter(|(found, _)| **found == 0.0)
            .map(|pair| pair.1)
            .sum();
        let category = if risen < known {
            self.network.field(child).show(risen as f64)
        } else {
            "something new".into()
        };
        let shift = Shift::Share { category, found: found[risen], expected: expected[risen] };
        (stretch, shift, absent > PARTIAL_ABSENCE && found[known] == 0.0)
    }
}

fn keep_to_a_part(scores: &[f64]) -> bool {
    let sorted = sorted_known(scores);
    let covered = normal_cdf(quantile(&sorted, 0.99)) - normal_cdf(quantile(&sorted, 0.01));
    let outside = scores.iter().filter(|score| score.abs() >= SCORE_REACH).count();
    1.0 - covered > PARTIAL_ABSENCE
        && Summary::of(scores).deviation < PARTIAL_SPREAD
        && (outside as f64) < PARTIAL_OUTSIDE * scores.len() as f64
}

/// Where a series departs from zero, by least squares: all along, from some point on, or for a while.
/// If it `may_ramp` and does, this also gives where it ends up.
fn locate(series: &[f64], suspect: Range<usize>, may_ramp: bool) -> (Range<usize>, Option<f64>) {
    // A few wild values must not place the break.
    let (sorted, count) = (sorted_known(series), series.len());
    let tail = 2.0 / count.max(20) as f64;
    let series = Vec::from_iter(
        series.iter().map(|x| x.max(quantile(&sorted, tail)).min(quantile(&sorted, 1.0 - tail))),
    );
    let mut sums = vec![0.0];
    series.iter().for_each(|value| sums.push(sums[sums.len() - 1] + value));

    let step = |rows: Range<usize>| {
        let sum = sums[rows.end] - sums[rows.start];
        Curve {
            explained: sum * sum / rows.len() as f64,
            level: sum / rows.len() as f64,
            slope: 0.0,
            rows,
        }
    };
    let best = |curves: &mut dyn Iterator<Item = Curve>| {
        curves.max_by(|a, b| a.explained.total_cmp(&b.explained)).unwrap_or(step(0..count))
    };
    let end = best(&mut (suspect.start + 1..=count).map(|end| step(suspect.start..end))).rows.end;
    let mut moment = 0.0;
    let mut ramps = (0..count).rev().map(|start| {
        let rows = (count - start) as f64;
        moment += sums[count] - sums[start];
        let slope = moment / (rows * (rows + 1.0) * (2.0 * rows + 1.0) / 6.0);
        Curve { rows: start..count, explained: slope * moment, level: 0.0, slope }
    });
    let mut curves = vec![
        step(0..count),
        best(&mut (0..count).map(|start| step(start..count))),
        best(&mut (0..end).map(|start| step(start..end))),
    ];
    curves.extend(may_ramp.then(|| best(&mut ramps)));

    let closest = best(&mut curves.iter().cloned());
    let noise: Vec<f64> =
        series.iter().enumerate().map(|(row, value)| value - closest.at(row)).collect();
    // Noise may be far louder during the change, and then that is what an end must stand out from.
    let loudest = Summary::of(&noise).deviation.max(Summary::of(&noise[closest.rows]).deviation);
    let price = PRICE_PER_BREAK * loudest * loudest * persistence(&noise, loudest);
    let merit = |curve: &Curve| {
        let breaks = f64::from(curve.rows.start > 0 || curve.slope != 0.0)
            + f64::from(curve.rows.end < count);
        curve.explained - price * (breaks + if curve.slope != 0.0 { 0.25 } else { 0.0 })
    };
    let chosen = curves.swap_remove(argmax(&Vec::from_iter(curves.iter().map(merit))));
    (chosen.rows.clone(), (chosen.slope != 0.0).then(|| chosen.at(count - 1)))
}

/// Zero but in some rows.
#[derive(Clone)]
struct Curve {
    rows: Range<usize>,
    level: f64,
    slope: f64,
    /// Of the series' sum of squares.
    explained: f64,
}

impl Curve {
    fn at(&self, row: usize) -> f64 {
        if self.rows.contains(&row) {
            self.level + self.slope * (row + 1 - self.rows.start) as f64
        } else {
            0.0
        }
    }
}
