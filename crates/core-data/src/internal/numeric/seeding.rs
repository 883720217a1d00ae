//! k-means++ seeding (Arthur and Vassilvitskii 2007).

use rand::RngExt;

use super::random::Random;
use super::{LANES, Lanes, Points, Real, squared_distances, vectorised};

/// Picks up to `count` distinct rows as centres: fewer if fewer distinct rows have weight.
///
/// Each is drawn in proportion to its weight times its squared distance from the nearest centre so
/// far. Of `trials` such draws the one that leaves the least total is kept; 1 is plain k-means++.
pub fn seed_centres<T: Real>(
    points: &Points<T>,
    weight: impl Fn(usize) -> T,
    count: usize,
    trials: usize,
    random: &mut Random,
) -> Vec<usize> {
    let weights = Points::from_fn(points.rows(), 1, |row, _| weight(row));
    let mut masses: Vec<Lanes<T>> =
        (0..points.block_count()).map(|b| weights.block(b)[0]).collect();
    let (mut trial, mut best) = (masses.clone(), masses.clone());
    let mut centres = Vec::new();
    while centres.len() < count {
        let sums: Vec<f64> = vectorised!(block_sums(&masses));
        let mut chosen: Option<(f64, usize)> = None;
        for _ in 0..if centres.is_empty() { 1 } else { trials.max(1) } {
            let Some(row) = draw(&masses, &sums, random) else { return centres };
            let centre: Vec<T> = points.row(row).collect();
            let earlier = (!centres.is_empty()).then_some(&masses[..]);
            let total = vectorised!(weigh(points, &weights, &centre, earlier, &mut trial));
            if chosen.is_none_or(|(least, _)| total < least) {
                chosen = Some((total, row));
                std::mem::swap(&mut trial, &mut best);
            }
        }
        centres.extend(chosen.map(|(_, row)| row));
        std::mem::swap(&mut masses, &mut best);
    }
    centres
}

#[inline(always)]
fn block_sums<T: Real>(masses: &[Lanes<T>]) -> Vec<f64> {
    let mut sums = vec![0.0; masses.len()];
    for (sum, block) in sums.iter_mut().zip(masses) {
        *sum = block.sum().into();
    }
    sums
}

/// Writes each row's mass once `centre` is added, and returns the total.
#[inline(always)]
fn weigh<T: Real>(
    points: &Points<T>,
    weights: &Points<T>,
    centre: &[T],
    earlier: Option<&[Lanes<T>]>,
    masses: &mut [Lanes<T>],
) -> f64 {
    let unbounded = Lanes::splat(T::from_f64(f64::INFINITY));
    let mut total = 0.0;
    for (block, masses) in masses.iter_mut().enumerate() {
        let distances = squared_distances(points.block(block), centre);
        let (weights, earlier) =
            (&weights.block(block)[0], earlier.map_or(&unbounded, |e| &e[block]));
        for lane in 0..LANES {
            let mass = weights[lane] * distances[lane];
            masses[lane] = if mass < earlier[lane] { mass } else { earlier[lane] };
        }
        total += masses.sum().into();
    }
    total
}

fn draw<T: Real>(masses: &[Lanes<T>], sums: &[f64], random: &mut Random) -> Option<usize> {
    let mut rest = random.random::<f64>() * sums.iter().sum::<f64>();
    let block = spend(sums.iter().copied(), &mut rest)?;
    Some(block * LANES + spend(masses[block].iter().map(|&mass| mass.into()), &mut rest)?)
}

/// The position at which `rest` runs out; the last positive mass if rounding leaves some over.
fn spend(masses: impl Iterator<Item = f64>, rest: &mut f64) -> Option<usize> {
    let mut last = None;
    for (at, mass) in masses.enumerate().filter(|&(_, mass)| mass > 0.0) {
        last = Some(at);
        if *rest < mass {
            break;
        }
        *rest -= mass;
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::internal::numeric::random::seeded;

    #[test]
    fn centres_are_distinct_points_that_have_weight() {
        let points = Points::from_fn(200, 2, |row, _| (row % 4) as f64);
        for seed in 0..20 {
            let weight = |row: usize| f64::from(row % 4 != 3);
            let centres = seed_centres(&points, weight, 10, 2, &mut seeded(seed));
            let mut spots: Vec<usize> = centres.iter().map(|row| row % 4).collect();
            spots.sort_unstable();
            assert_eq!(spots, [0, 1, 2]);
        }
    }
}
