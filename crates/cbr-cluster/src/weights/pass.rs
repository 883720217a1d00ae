//! An anchor's loss under some weights, and its slopes.

use core_data::Kind;
use core_data::internal::numeric::{LANES, Lanes, Points, exp, exp_f32, ln_f32, random};

use super::moves::DROPPED;
use crate::Distance;
use crate::space::{Cloud, Ruler};

pub(super) const REFERENCES: usize = 2048;
/// Over the number of cases, the pull of each log weight towards their mean. Without it, small
/// tables overfit.
const SHRINKAGE: f64 = 5.0;
/// The cost of a number's weight, up to 1. It drives useless columns towards 0, where they no longer
/// keep the boxes from pruning. Categories pay none: a sample understates the worth of rare ones.
const L1_PENALTY: f64 = 0.002;
/// Limits the pull of an anchor that has no case of its class near.
const CLASS_FLOOR: f32 = 0.05;
/// A reference whose sum exceeds the nearest one's by this much is never picked.
const OUT_OF_REACH: f32 = 30.0;

pub(super) struct References {
    /// Padded to whole blocks.
    groups: Vec<u32>,
    points: Points<f32>,
    solutions: Points<f32>,
}

impl References {
    pub(super) fn draw(
        cloud: &Cloud,
        solution: impl Fn(usize) -> f32,
        group: impl Fn(usize) -> u32,
        random: &mut random::Random,
    ) -> Self {
        let rows = random::sample(cloud.len(), REFERENCES, random);
        let coordinate = |at: usize, axis: usize| cloud.coordinates[rows[at] * cloud.width + axis];
        let points = Points::from_fn(rows.len(), cloud.width, coordinate);
        let solutions = Points::from_fn(rows.len(), 1, |at, _| solution(rows[at]));
        let mut groups: Vec<u32> = rows.into_iter().map(group).collect();
        groups.resize(points.block_count() * LANES, 0);
        Self { groups, points, solutions }
    }
}

/// What the anchors of one step share.
pub(super) struct Pass<'a> {
    pub(super) references: &'a References,
    pub(super) ruler: &'a Ruler,
    pub(super) weights: &'a [f32],
    pub(super) target: Kind,
}

impl Pass<'_> {
    /// The gradient in the log weights: `gain` times that of the anchors' mean loss, with those of
    /// the penalty and the shrinkage.
    pub(super) fn gradient(
        &self,
        logs: &[f64],
        slopes: &[Vec<f32>],
        gain: f64,
        cases: usize,
    ) -> Vec<f64> {
        let kept = || logs.iter().filter(|&&log| log != DROPPED);
        let mean_log = kept().sum::<f64>() / kept().count() as f64;
        let gradient = |axis: usize| {
            if logs[axis] == DROPPED {
                return 0.0;
            }
            let slope = slopes.iter().map(|slopes| f64::from(slopes[axis])).sum::<f64>()
                / slopes.len() as f64;
            let is_number = axis < self.ruler.numbers;
            let penalty = if is_number { L1_PENALTY * exp(logs[axis]).min(1.0) } else { 0.0 };
            penalty
                + gain * f64::from(self.weights[axis]) * slope
                + SHRINKAGE / cases as f64 * (logs[axis] - mean_log)
        };
        (0..logs.len()).map(gradient).collect()
    }

    /// Writes how much an anchor picks each reference. Gives their total and the outcome that it
    /// expects, unless all are of its own group.
    #[inline(always)]
    fn pick(
        &self,
        group: u32,
        anchor: &[f32],
        solution: f32,
        picks: &mut Vec<Lanes<f32>>,
    ) -> Option<(f32, f32)> {
        let nearest = self.sums(group, anchor, picks);
        let (mut totals, mut outcomes) = (Lanes::<f32>::default(), Lanes::<f32>::default());
        for (block, picks) in picks.iter_mut().enumerate() {
            let others = &self.references.solutions.block(block)[0];
            for lane in 0..LANES {
                let excess = picks[lane] - nearest;
                let pick = exp_f32(-if excess < OUT_OF_REACH { excess } else { OUT_OF_REACH });
                picks[lane] = if excess < OUT_OF_REACH { pick } else { 0.0 };
                totals[lane] += picks[lane];
                outcomes[lane] += picks[lane] * self.outcome(others[lane], solution);
            }
        }
        (nearest < f32::MAX).then_some((totals.sum(), outcomes.sum() / totals.sum()))
    }

    /// One anchor's loss. `picks` is scratch.
    #[inline(always)]
    pub(super) fn loss(
        &self,
        group: u32,
        anchor: &[f32],
        solution: f32,
        picks: &mut Vec<Lanes<f32>>,
    ) -> f32 {
        match (self.pick(group, anchor, solution, picks), self.target) {
            (None, _) => 0.0,
            (Some((_, expected)), Kind::Number) => {
                0.5 * (solution - expected) * (solution - expected)
            }
            (Some((_, expected)), Kind::Category) => -ln_f32(expected + CLASS_FLOOR),
        }
    }

    /// One anchor's error if it has a number, and the slope of its loss in each weight. `picks` is scratch.
    #[inline(always)]
    pub(super) fn slopes(
        &self,
        group: u32,
        anchor: &[f32],
        solution: f32,
        picks: &mut Vec<Lanes<f32>>,
    ) -> (f32, Vec<f32>) {
        let References { points, solutions, .. } = self.references;
        let Some((total, expected)) = self.pick(group, anchor, solution, picks) else {
            return (0.0, vec![0.0; anchor.len()]);
        };
        for (block, picks) in picks.iter_mut().enumerate() {
            let others = &solutions.block(block)[0];
            for lane in 0..LANES {
                picks[lane] *= self.outcome(others[lane], solution) - expected;
            }
        }
        let pull = match self.target {
            Kind::Category => 1.0 / (expected + CLASS_FLOOR),
            Kind::Number => solution - expected,
        };
        let mut slopes = vec![0.0; anchor.len()];
        for (axis, slope) in slopes.iter_mut().enumerate() {
            if self.weights[axis] == 0.0 {
                continue;
            }
            let mut sums = Lanes::<f32>::default();
            for (block, picks) in picks.iter().enumerate() {
                let differences = self.differences(axis, &points.block(block)[axis], anchor[axis]);
                for lane in 0..LANES {
                    sums[lane] += picks[lane] * differences[lane];
                }
            }
            *slope = pull * sums.sum() / total;
        }
        (solution - expected, slopes)
    }

    /// Writes the sum of terms to each reference outside the anchor's group, and gives the least.
    #[inline(always)]
    fn sums(&self, group: u32, anchor: &[f32], all: &mut Vec<Lanes<f32>>) -> f32 {
        let References { groups, points, .. } = self.references;
        let mut least = Lanes::splat(f32::MAX);
        all.resize(points.block_count(), Lanes::default());
        for (block, kept) in all.iter_mut().enumerate() {
            let mut sums = Lanes::<f32>::default();
            for (axis, column) in points.block(block).iter().enumerate() {
                if self.weights[axis] == 0.0 {
                    continue;
                }
                let differences = self.differences(axis, column, anchor[axis]);
                for lane in 0..LANES {
                    sums[lane] += self.weights[axis] * differences[lane];
                }
            }
            let groups = &groups.as_chunks::<LANES>().0[block];
            for lane in 0..LANES {
                kept[lane] = if groups[lane] == group { f32::MAX } else { sums[lane] };
            }
            kept[points.rows_in(block)..].fill(f32::MAX);
            for lane in 0..LANES {
                least[lane] = least[lane].min(kept[lane]);
            }
        }
        // The bits of floats that are not negative order as the floats do.
        f32::from_bits(least.iter().fold(u32::MAX, |least, sum| least.min(sum.to_bits())))
    }

    /// One coordinate's unweighted terms.
    #[inline(always)]
    fn differences(&self, axis: usize, column: &Lanes<f32>, value: f32) -> Lanes<f32> {
        let mut terms = *column;
        match self.ruler.distance {
            _ if axis >= self.ruler.numbers => {
                terms.iter_mut().for_each(|x| *x = f32::from(*x != value))
            }
            Distance::Manhattan => terms.iter_mut().for_each(|x| *x = (*x - value).abs()),
            Distance::Euclidean => terms.iter_mut().for_each(|x| *x = (*x - value) * (*x - value)),
        }
        terms
    }

    /// What picking a reference gives an anchor: its number, or 1 if it has the anchor's class.
    #[inline(always)]
    fn outcome(&self, other: f32, own: f32) -> f32 {
        if self.target == Kind::Number { other } else { f32::from(other == own) }
    }
}

#[cfg(test)]
mod tests {
    use core_data::internal::numeric::ln;
    use core_data::{Field, Schema};
    use rand::RngExt;

    use super::*;
    use crate::measure::Measure;
    use crate::space::Space;

    /// Two full blocks of references, and part of a third.
    const CASES: usize = 2 * LANES + 5;
    const GAIN: f64 = 1.7;

    /// What the weights minimise, straight from its definition, with every case as an anchor.
    fn objective(
        cloud: &Cloud,
        ruler: &Ruler,
        solutions: &[f32],
        target: Kind,
        logs: &[f64],
    ) -> f64 {
        let loss = |anchor: usize| {
            let (mut total, mut expected) = (0.0, 0.0);
            for other in (0..CASES).filter(|&other| other != anchor) {
                let term = |axis: usize| {
                    ruler.term(axis, cloud.point(anchor)[axis], cloud.point(other)[axis])
                };
                let pick =
                    exp(-(0..logs.len()).map(|axis| exp(logs[axis]) * term(axis)).sum::<f64>());
                total += pick;
                expected += pick
                    * match target {
                        Kind::Number => f64::from(solutions[other]),
                        Kind::Category => f64::from(solutions[other] == solutions[anchor]),
                    };
            }
            match target {
                Kind::Number => 0.5 * (f64::from(solutions[anchor]) - expected / total).powi(2),
                Kind::Category => -ln(expected / total + f64::from(CLASS_FLOOR)),
            }
        };
        let size = |&log: &f64| if log < 0.0 { exp(log) } else { 1.0 + log };
        let penalty = L1_PENALTY * logs[..ruler.numbers].iter().map(size).sum::<f64>();
        let mean = logs.iter().sum::<f64>() / logs.len() as f64;
        let shrinkage = 0.5 * SHRINKAGE * logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>();
        (GAIN * (0..CASES).map(loss).sum::<f64>() + shrinkage) / CASES as f64 + penalty
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let fields =
            [Field::number("x"), Field::number("y"), Field::category("z", ["a", "b", "c"])];
        let space = Space::new(&Schema::new(fields).unwrap(), &[Measure::PLAIN; 3]);
        let mut random = random::seeded(0);
        let mut cloud = Cloud::with_capacity(3, CASES);
        for slot in 0..CASES as u32 {
            let [x, y] = [(); 2].map(|()| random.random_range(-2.0..2.0));
            cloud.push(slot, [x, y, (slot % 3) as f32]);
        }
        let logs = [0.4, -0.9, -0.2];
        let weights = logs.map(|log: f64| exp(log) as f32);
        for distance in [Distance::Manhattan, Distance::Euclidean] {
            for target in [Kind::Number, Kind::Category] {
                let ruler = &space.ruler(distance, &[Measure::PLAIN; 3]);
                let solution = |row: usize| {
                    let number = cloud.point(row)[0] + cloud.point(row)[2];
                    if target == Kind::Number { number } else { f32::from(number > 1.0) }
                };
                let solutions: Vec<f32> = (0..CASES).map(solution).collect();
                let references = &References::draw(&cloud, solution, |row| row as u32, &mut random);
                let pass = Pass { references, ruler, weights: &weights, target };
                let slopes =
                    |row| pass.slopes(row as u32, cloud.point(row), solution(row), &mut vec![]).1;
                let slopes: Vec<_> = (0..CASES).map(slopes).collect();
                for (axis, found) in
                    pass.gradient(&logs, &slopes, GAIN, CASES).into_iter().enumerate()
                {
                    let moved = |step: f64| {
                        let mut logs = logs;
                        logs[axis] += step;
                        objective(&cloud, ruler, &solutions, target, &logs)
                    };
                    let expected = (moved(1e-5) - moved(-1e-5)) / 2e-5;
                    assert!(
                        (found - expected).abs() < 1e-5,
                        "{distance:?}, {target:?}, axis {axis}: {found} is not {expected}"
                    );
                }
            }
        }
    }
}
