//! Growing a tree: always split the most impure leaf, by the test whose gain most exceeds its cost.
//!
//! `attributes`, `places` and `scores` each propose a test, `sweep` finds their cuts, and `finish`
//! prunes. A node's rows stay in order of class, so that counting never looks a class up.

mod attributes;
mod data;
mod finish;
mod places;
mod scores;
mod sweep;

use std::collections::BinaryHeap;
use std::ops::Range;

use core_data::numeric::random::{self, Random};
use core_data::{Error, Progress, vectorised};
use rand::RngExt;

use self::attributes::AttributeSearch;
pub(super) use self::data::Data;
use self::places::PlaceSearch;
use self::scores::ScoreSearch;
use self::sweep::{Best, Group};
use super::test::{ANY_VALUE, Test};
use super::tree::Tree;
use crate::located::class_counts;

/// In larger nodes, the three searches run side by side.
const PARALLEL_ROWS: usize = 4096;

/// How a tree is grown.
pub(super) struct Plan {
    grown_leaves: usize,
    /// The most leaves after pruning, if it is pruned.
    kept_leaves: Option<usize>,
    /// On each side of a test.
    fewest_rows: usize,
    /// A leaf no more impure than this is final.
    final_impurity: f64,
    has_soft_edges: bool,
    /// If there is one, a node tries only some of its candidates.
    seed: Option<u64>,
}

impl Plan {
    pub(super) fn single(leaves: usize, has_soft_edges: bool) -> Self {
        Self {
            grown_leaves: 4 * leaves.max(16),
            kept_leaves: Some(leaves),
            fewest_rows: 3,
            final_impurity: 2.0,
            has_soft_edges,
            seed: None,
        }
    }

    /// One of a forest.
    pub(super) fn member(seed: u64) -> Self {
        Self {
            grown_leaves: 1024,
            kept_leaves: None,
            fewest_rows: 2,
            final_impurity: 1.0,
            has_soft_edges: false,
            seed: Some(seed),
        }
    }
}

/// Decides which candidates a node tries.
struct Lottery(Option<(Random, f64)>);

impl Lottery {
    fn tries(&mut self) -> bool {
        self.0.as_mut().is_none_or(|(random, chance)| random.random_bool(*chance))
    }
}

/// A node of the growing tree.
#[derive(Default)]
struct Shoot {
    /// Where its rows lie among the tree's.
    range: Range<usize>,
    counts: Vec<u32>,
    impurity: f64,
    split: Option<Split>,
}

struct Split {
    test: Test,
    gain: f64,
    cost: f64,
    /// The measure's nearest values on either side of the threshold.
    gap: [f64; 2],
    children: usize,
}

/// The three searches, with their buffers.
#[derive(Default)]
struct Searches(AttributeSearch, PlaceSearch, ScoreSearch);

impl Searches {
    fn run(&mut self, group: &Group<'_>, [first, second, third]: &mut [Lottery; 3]) -> Best<Test> {
        let Self(attributes, places, scores) = self;
        let (mut attribute, mut place, mut score) = (
            || attributes.run(group, first),
            || places.run(group, second),
            || scores.run(group, third),
        );
        if group.rows.len() < PARALLEL_ROWS {
            return attribute().or(place()).or(score());
        }
        let (attribute, (place, score)) = rayon::join(attribute, || rayon::join(place, score));
        attribute.or(place).or(score)
    }
}

/// Grows a tree on rows that are in order of class.
pub(super) fn tree(
    data: &Data<'_>,
    mut rows: Vec<u32>,
    plan: &Plan,
    progress: Progress<'_>,
) -> Result<Tree, Error> {
    let mut lotteries = [(0, 0.35), (1, 0.35), (2, 0.5)].map(|(part, chance)| {
        Lottery(plan.seed.map(|seed| (random::seeded(random::sub_seed(seed, part)), chance)))
    });
    let shoot = |range: Range<usize>, rows: &[u32]| {
        let counts = class_counts(&rows[range.clone()], data.classes, data.class_count);
        Shoot { range, impurity: data.impurity(&counts), counts, split: None }
    };
    let (mut searches, mut divider) = (Searches::default(), Divider::default());
    let mut shoots = vec![shoot(0..rows.len(), &rows)];
    // The bits of positive numbers order as the numbers do.
    let entry = |shoots: &[Shoot], at: usize| {
        (shoots[at].impurity > plan.final_impurity)
            .then(|| (shoots[at].impurity.to_bits(), std::cmp::Reverse(at)))
    };
    let mut open = BinaryHeap::from_iter(entry(&shoots, 0));
    while shoots.len() / 2 + 1 < plan.grown_leaves
        && let Some((_, std::cmp::Reverse(at))) = open.pop()
    {
        let range = shoots[at].range.clone();
        let group = Group::new(data, &rows[range.clone()], &shoots[at].counts, plan.fewest_rows);
        let mut best = searches.run(&group, &mut lotteries);
        if best.choice.is_none() && plan.seed.is_some() {
            best = searches.run(&group, &mut [(); 3].map(|()| Lottery(None)));
        }
        drop(group);
        let Best { cost, choice: Some(mut test), .. } = best else { continue };
        let Some((passed, gap)) = divider.divide(data, &mut rows[range.clone()], &mut test) else {
            continue;
        };
        let (middle, children) = (range.start + passed, shoots.len());
        shoots.extend([shoot(range.start..middle, &rows), shoot(middle..range.end, &rows)]);
        let gain = shoots[at].impurity - shoots[children].impurity - shoots[children + 1].impurity;
        shoots[at].split = Some(Split { test, gain, cost, gap, children });
        open.extend([children, children + 1].into_iter().filter_map(|child| entry(&shoots, child)));
        progress(shoots.len() as f64 / (2 * plan.grown_leaves) as f64)?;
    }
    Ok(finish::finish(shoots, &rows, data, plan))
}

/// Parts a node's rows by the very test that the model will apply.
#[derive(Default)]
struct Divider {
    values: Vec<f64>,
    failed: Vec<u32>,
}

impl Divider {
    /// Moves the rows that pass to the front, stably, and gives their number and the gap between
    /// the sides, unless one is empty. Where the node has no gaps, they will go to the larger side.
    fn divide(
        &mut self,
        data: &Data<'_>,
        rows: &mut [u32],
        test: &mut Test,
    ) -> Option<(usize, [f64; 2])> {
        self.values.clear();
        let sites = rows.iter().map(|&row| data.site(row));
        let (limit, gaps_pass) = match &*test {
            Test::Among { .. } => {
                self.values.extend(sites.map(|site| 1.0 - test.apply(&site, &data.frame).1));
                (0.5, false)
            }
            Test::AtMost { measure, threshold, gaps_pass, .. } => {
                self.values.extend(sites.map(|site| measure.of(&site, &data.frame)));
                (*threshold, *gaps_pass)
            }
        };
        self.failed.resize(rows.len(), 0);
        let mut passed = 0;
        for (at, &value) in self.values.iter().enumerate() {
            let row = rows[at];
            (rows[passed], self.failed[at - passed]) = (row, row);
            passed += usize::from((value <= limit) | (value.is_nan() & gaps_pass));
        }
        let failed = rows.len() - passed;
        rows[passed..].copy_from_slice(&self.failed[..failed]);
        let gap = vectorised!(sweep::facing_values(&self.values, limit));
        let has_gaps = self.values.iter().fold(false, |found, value| found | value.is_nan());
        if let (Test::AtMost { gaps_pass, .. }, false) = (test, has_gaps) {
            *gaps_pass = passed > failed;
        }
        let is_sound = limit == ANY_VALUE || gap.iter().all(|value| value.is_finite());
        (passed > 0 && failed > 0 && is_sound).then_some((passed, gap))
    }
}

/// As many rows again, drawn with replacement, in their old order.
pub(super) fn resample(rows: &[u32], seed: u64) -> Vec<u32> {
    let (mut random, mut draws) = (random::seeded(seed), vec![0; rows.len()]);
    (0..rows.len()).for_each(|_| draws[random.random_range(0..rows.len() as u32) as usize] += 1);
    rows.iter().zip(draws).flat_map(|(&row, draws)| std::iter::repeat_n(row, draws)).collect()
}

/// At most `most` rising positions below `count`: one from each of that many equal stretches, at
/// a varying offset so that periodic data cannot hide.
pub(super) fn spaced(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let size = count.min(most);
    let stride = ((count as u64) << 16) / size.max(1) as u64;
    (0..size as u64).map(move |step| {
        let offset = (u64::from((step as u16).wrapping_mul(40_503)) * (stride >> 16)) >> 16;
        (((step * stride) >> 16) + offset) as usize
    })
}

/// Subtracts the mean, and gives it.
fn centre(values: &mut [f32]) -> f32 {
    let (runs, rest) = values.as_chunks::<16>();
    let sums = runs
        .iter()
        .fold([0.0; 16], |sums: [f32; 16], run| std::array::from_fn(|lane| sums[lane] + run[lane]));
    let mean = sums.iter().chain(rest).sum::<f32>() / values.len() as f32;
    values.iter_mut().for_each(|value| *value -= mean);
    mean
}

/// A value rounded to the greatest power of ten within `precision`, so that it prints short.
fn rounded(value: f64, precision: f64) -> f64 {
    let power = libm::log10(precision).floor();
    let ten = libm::pow(10.0, power.abs());
    let short = if power < 0.0 { (value * ten).round() / ten } else { (value / ten).round() * ten };
    if short.is_finite() { short } else { value }
}
