//! Careful starts, for a mixture whose components are themselves the answer.
//!
//! Standardising shrinks the very columns in which clusters lie apart, and k-means then cuts along
//! noise. So half of the starts stretch each column by how far it is from one bell, and a short run of
//! EM on some of the rows decides between them.

use core_data::internal::numeric::random::{Random, sample};
use core_data::internal::numeric::{
    LANES, Points, exp, ln, seed_centres, sorted_known, squared_distances, vectorised,
};
use core_data::scaling::Summary;

use super::em::{Fit, spheres};
use super::{Em, Mixture, Sample};

/// Each start stretches the columns so many times.
const STARTS: [usize; 4] = [1, 0, 2, 0];
const K_MEANS_PASSES: usize = 4;
const TRIAL_PASSES: usize = 3;
const ROWS_PER_COMPONENT: usize = 50;
const MIN_ROWS: usize = 500;
const MAX_STRETCH: f64 = 4.0;

impl Em<'_> {
    /// Like [`fit`](Self::fit), from the best of several runs of k-means.
    pub(super) fn fit_carefully(&self, components: usize, random: &mut Random) -> Fit {
        if components == 1 {
            return self.fit(1, random);
        }
        let all = self.sample();
        let few =
            all.take(&sample(all.rows(), MIN_ROWS.max(ROWS_PER_COMPONENT * components), random));
        let mut trial = Em::new(&few);
        trial.max_passes = TRIAL_PASSES;
        let stretches: Vec<f64> = (0..few.dimensions()).map(|axis| stretch(&few, axis)).collect();
        let starts = STARTS.into_iter().map(|times| {
            let stretches = Vec::from_iter(
                stretches.iter().map(|&once| std::iter::repeat_n(once, times).product()),
            );
            let centres = k_means(&few, &stretches, components, random);
            (trial.fit_from(&centres).log_likelihood, centres)
        });
        let best = starts.max_by(|a, b| a.0.total_cmp(&b.0));
        self.fit_from(&best.expect("there is a start").1)
    }
}

/// A column's variance over that of a bell of the same entropy (after Vasicek, 1976).
fn stretch(sample: &Sample, axis: usize) -> f64 {
    let value = |row: usize| f64::from(sample.points.block(row / LANES)[axis][row % LANES]);
    let sorted = sorted_known(&Vec::from_iter((0..sample.rows()).map(value)));
    let apart = sample.rows().isqrt();
    let least = (12.0 * sample.floors[axis]).sqrt();
    let spacings =
        sorted.windows(apart + 1).step_by(apart).map(|run| ln((run[apart] - run[0]).max(least)));
    let entropy =
        Summary::of(&Vec::from_iter(spacings)).mean + ln(sample.rows() as f64 / apart as f64);
    let bell = exp(2.0 * entropy - 1.0) / std::f64::consts::TAU;
    let deviation = Summary::of(&sorted).deviation;
    if bell > 0.0 { (deviation * deviation / bell).clamp(1.0, MAX_STRETCH) } else { 1.0 }
}

/// Lloyd's algorithm from greedy k-means++ seeds, with the columns stretched.
fn k_means(sample: &Sample, stretches: &[f64], count: usize, random: &mut Random) -> Mixture {
    let value = |row: usize, axis: usize| {
        sample.points.block(row / LANES)[axis][row % LANES] * stretches[axis] as f32
    };
    let points = Points::from_fn(sample.rows(), stretches.len(), value);
    let seeds =
        seed_centres(&points, |row| sample.weight(row), count, 2 + count.ilog2() as usize, random);
    let mut centres: Vec<Vec<f32>> =
        seeds.into_iter().map(|row| points.row(row).collect()).collect();
    for _ in 0..K_MEANS_PASSES {
        let mut weights = vec![1e-6; centres.len()];
        let mut sums: Vec<Vec<f32>> =
            centres.iter().map(|centre| centre.iter().map(|x| 1e-6 * x).collect()).collect();
        for block in 0..points.block_count() {
            let (mut least, mut nearest) = ([f32::INFINITY; LANES], [0u32; LANES]);
            vectorised!(for (centre, at) in centres.iter().zip(0..) {
                let distances = squared_distances(points.block(block), centre);
                for lane in 0..LANES {
                    nearest[lane] = if distances[lane] < least[lane] { at } else { nearest[lane] };
                    least[lane] = least[lane].min(distances[lane]);
                }
            });
            for (lane, &at) in nearest.iter().enumerate().take(points.rows_in(block)) {
                let weight = sample.weight(block * LANES + lane);
                weights[at as usize] += weight;
                let terms = sums[at as usize].iter_mut().zip(points.block(block));
                terms.for_each(|(sum, column)| *sum += weight * column[lane]);
            }
        }
        centres = sums
            .iter()
            .zip(weights)
            .map(|(sums, weight)| sums.iter().map(|sum| sum / weight).collect())
            .collect();
    }
    let unstretched = |centre: &Vec<f32>| {
        centre.iter().zip(stretches).map(|(&x, by)| f64::from(x) / by).collect()
    };
    spheres(centres.iter().map(unstretched).collect(), stretches)
}
