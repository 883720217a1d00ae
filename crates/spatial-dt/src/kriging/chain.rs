//! Vecchia's approximation (1988): each reading is estimated from the nearest of those before it,
//! and the errors are taken as independent. In shuffled order, the first links are long and the
//! last short, so they see every scale.

use core_data::internal::numeric::fearless_simd::{SimdBase, f32x16};
use core_data::internal::numeric::{exp_f32, vectorised};
use rayon::prelude::*;

use super::system::{Solution, Systems};
use super::{Covariance, Survey};
use crate::map::{SegmentIndex, Sight};

const EARLIER: usize = 7;
pub(super) const LANES: usize = 16;
/// Whitening keeps this share of what neighbours foretell, since what regions share is all there is
/// to go by far from the data.
const KEPT: f32 = 0.1;
/// On a smooth surface that would outweigh the errors, and pass for structure. So it is at most this
/// many times their usual deviation.
const KEPT_PER_ERROR: f32 = 0.3;

/// Some readings, each with its nearest earlier ones.
pub(super) struct Links {
    pub(super) systems: Systems<f32, { EARLIER + 1 }, LANES>,
    /// Those readings' positions.
    earlier: [[u32; LANES]; EARLIER],
}

impl Links {
    /// For up to `LANES` readings.
    pub(super) fn new(
        Survey { readings, index }: &Survey,
        own: impl Iterator<Item = usize>,
        unit: f64,
        barriers: Option<&SegmentIndex>,
    ) -> Self {
        let (mut systems, mut earlier) = (Systems::new(unit), [[0; LANES]; EARLIER]);
        for (lane, at) in own.enumerate() {
            let sight = Sight::from(readings[at].point, barriers);
            let near = index.nearest_before::<EARLIER>(readings[at].point, at as u32);
            let seen = near.filter(|&other| !sight.is_blocked(readings[other].point));
            let noted = seen.zip(&mut earlier).map(|(other, slot)| {
                slot[lane] = other as u32;
                readings[other]
            });
            systems.fill(lane, readings[at], noted);
        }
        Self { systems, earlier }
    }

    pub(super) fn solve(&self, covariance: &Covariance) -> Solution<f32, { EARLIER + 1 }, LANES> {
        vectorised!(simd => self.systems.solve::<_, f32x16<_>>(simd, covariance, exp_f32))
    }
}

/// Takes out of each reading's value what the earlier neighbours foretell. Least squares on what is
/// left is generalised least squares: a column is judged among rows that are near each other, and
/// not by what its regions happen to share.
pub(crate) struct Whitener(Vec<Link>);

struct Link {
    earlier: [u32; EARLIER],
    weights: [f32; EARLIER],
    /// One over the error's deviation, as a share of that of a row with no neighbours.
    precision: f32,
}

impl Whitener {
    pub(crate) const ABREAST: usize = 16;

    pub(crate) fn new(
        survey: &Survey,
        covariance: &Covariance,
        barriers: Option<&SegmentIndex>,
    ) -> Self {
        let (count, sill) = (survey.readings.len(), covariance.sill() as f32);
        let solved = |first: usize| {
            let own = first..count.min(first + LANES);
            let links = Links::new(survey, own.clone(), covariance.range, barriers);
            let Solution { weights, variances, .. } = links.solve(covariance);
            (0..own.len()).map(move |lane| {
                let earlier = links.earlier.map(|earlier| earlier[lane]);
                let weights = std::array::from_fn(|slot| weights[slot][lane]);
                (Link { earlier, weights, precision: 1.0 }, variances[lane] / sill)
            })
        };
        let firsts = (0..count).into_par_iter().step_by(LANES).with_min_len(32);
        let (mut links, variances): (Vec<Link>, Vec<f32>) = firsts.flat_map_iter(solved).unzip();
        let usual = variances.iter().map(|variance| variance.sqrt()).sum::<f32>() / count as f32;
        let kept = KEPT.min(KEPT_PER_ERROR * usual);
        for (link, variance) in links.iter_mut().zip(variances) {
            link.weights = link.weights.map(|weight| weight * (1.0 - kept));
            link.precision = 1.0 / (variance + kept * kept * (1.0 - variance)).sqrt();
        }
        Self(links)
    }

    /// Up to [`Self::ABREAST`] columns' values, by reading. Each vector lane is one column.
    pub(crate) fn whiten(&self, columns: &[&[f32]]) -> Vec<Vec<f32>> {
        let mut rows = vec![[0.0; Self::ABREAST]; self.0.len()];
        for (lane, column) in columns.iter().enumerate() {
            rows.iter_mut().zip(*column).for_each(|(row, &value)| row[lane] = value);
        }
        // From the last, so that the earlier rows are still as they were given.
        vectorised!(simd => for (at, link) in self.0.iter().enumerate().rev() {
            let mut own = f32x16::load_array(simd, rows[at]);
            for (&other, &weight) in link.earlier.iter().zip(&link.weights) {
                own -= f32x16::load_array(simd, rows[other as usize]) * weight;
            }
            rows[at] = (own * link.precision).to_array();
        });
        (0..columns.len()).map(|lane| rows.iter().map(|row| row[lane]).collect()).collect()
    }

    /// Keeps only a share of what each value's neighbours, earlier and later, foretell of it.
    pub(crate) fn discount(&self, values: &mut [f32], kept: f32) {
        let (mut pulls, mut stiffness) = (vec![0.0; values.len()], vec![0.0; values.len()]);
        for (at, (link, error)) in self.0.iter().zip(&self.whiten(&[values])[0]).enumerate() {
            let others = link.earlier.iter().zip(link.weights);
            for (at, weight) in
                others.map(|(&at, weight)| (at as usize, -weight)).chain([(at, 1.0)])
            {
                let entry = weight * link.precision;
                pulls[at] += entry * error;
                stiffness[at] += entry * entry;
            }
        }
        for ((value, pull), stiffness) in values.iter_mut().zip(pulls).zip(stiffness) {
            *value = kept * *value + (1.0 - kept) * pull / stiffness;
        }
    }
}
