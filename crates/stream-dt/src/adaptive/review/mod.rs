//! Reviews: while one concept holds, the rules are improved on a window of the latest rows.
//!
//! A block is too short to show a narrow rule, or the exact place of a threshold. So when the steady
//! weights have done as well as any for some time, a review scores the window with them, *revises*
//! each rule by changing one test, and *seeds* new ones where rows are still answered wrongly.
//! `window` holds the rows, `cover` says which of them a rule covers, and `search` finds a test.

mod cover;
mod revise;
mod search;
mod seed;
mod window;

use std::collections::VecDeque;

use core_data::internal::numeric::fearless_simd::{f32x16, prelude::*};
use core_data::internal::numeric::random::sub_seed;
use core_data::internal::numeric::vectorised;
use core_data::{Error, Kind};
use serde::{Deserialize, Serialize};

use self::cover::{Cover, RUNS};
use self::search::Sample;
use self::seed::worthwhile;
pub(super) use self::window::Kept;
use self::window::{Rows, Scored, load, store};
use super::bins::BLOCK_ROWS;
use super::ensemble::Ensemble;
use super::propose::Proposal;
use super::weights::{STEADY, Sets};
use crate::condition::Test;
use crate::online::Vocabulary;

const MIN_BLOCKS: usize = 2;
const MAX_BLOCKS: usize = 16;
/// A wide table keeps fewer blocks.
const MAX_CELLS: usize = 1 << 18;
/// What is left of the running losses after a block.
const MEMORY: f32 = 0.8;
/// A test is sought among at most so many columns.
const MAX_COLUMNS: usize = 16;
/// Fewer rows than this cannot show a test.
const MIN_SAMPLE: usize = 16;

/// From a window of so many blocks, a review is made only after every other block.
const LONG_WINDOW: usize = 10;
/// Each fruitless review in a row delays the next by so many blocks, up to a limit.
const REST_BLOCKS: u32 = 4;
const MAX_RESTS: u32 = 8;

/// How many new rules a review tries.
const SEEDS: usize = 4;
/// A new rule of lesser gain may be chance, so it does not show that reviews still pay.
const MIN_FRUITFUL_GAIN: f32 = 20.0;
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Reviews {
    window: VecDeque<Kept>,
    /// Running sums of each set's prompt losses.
    pub losses: Sets,
    /// The steady blocks still to pass before the next review.
    wait: u32,
    /// How many reviews in a row have found no clearly useful rule.
    fruitless: u32,
    /// Whether the latest review found that the steady weights do not fit the window.
    was_refused: bool,
}

impl Reviews {
    /// Takes in a block. After a change of concept, the earlier ones are forgotten.
    pub(super) fn keep(&mut self, block: Kept, has_changed: bool) {
        let room = (MAX_CELLS / block.cells.len().max(1)).clamp(MIN_BLOCKS, MAX_BLOCKS);
        if has_changed {
            self.window.clear();
            (self.wait, self.fruitless) = (0, 0);
        }
        self.window.drain(..(self.window.len() + 1).saturating_sub(room));
        self.losses = std::array::from_fn(|set| MEMORY * self.losses[set] + block.losses[set]);
        self.window.push_back(block);
    }

    /// Whether the steady weights have lately done as well as any.
    fn is_steady(&self) -> bool {
        let is_best = self.losses.iter().all(|&rival| self.losses[STEADY] <= rival);
        self.window.len() >= MIN_BLOCKS && is_best
    }

    /// Whether reviews, and not single blocks, should decide the rules.
    pub(super) fn are_in_charge(&self) -> bool {
        self.is_steady() && !self.was_refused
    }

    pub(super) fn check(&self, vocabulary: &Vocabulary, classes: usize) -> Result<(), Error> {
        let columns = vocabulary.schema.fields();
        let is_whole = |block: &Kept| {
            block.cells.len() == BLOCK_ROWS * columns.len()
                && (0..columns.len())
                    .all(|at| block.column(at).iter().all(|&cell| vocabulary.fits_column(at, cell)))
                && block.labels.len() == BLOCK_ROWS
                && block.labels.iter().all(|&label| usize::from(label) < classes)
                && block.pulls.iter().all(|pull| pull.abs() < 1e15)
        };
        Error::check_invariant(
            self.window.len() <= MAX_BLOCKS && self.window.iter().all(is_whole),
            "a window of whole blocks",
        )
    }
}

impl Ensemble {
    /// Reviews the rules if that is due, and gives those that it seeds.
    pub(super) fn review(&mut self) -> Vec<Proposal> {
        if !self.reviews.is_steady() {
            return Vec::new();
        }
        if self.reviews.wait > 0 {
            self.reviews.wait -= 1;
            return Vec::new();
        }
        let window = std::mem::take(&mut self.reviews.window);
        self.reviews.fruitless = self.reviews.fruitless.saturating_add(1);
        let seeded = vectorised!(simd => self.review_on(simd, &window));
        let reviews = &mut self.reviews;
        reviews.was_refused = seeded.is_none();
        let seeded = seeded.unwrap_or_default();
        let rests = reviews.fruitless.min(MAX_RESTS) * (1 + u32::from(reviews.was_refused));
        reviews.wait = u32::from(window.len() >= LONG_WINDOW) + rests * REST_BLOCKS;
        reviews.window = window;
        seeded
    }

    /// `None` if the steady weights fit the window worse than some set did at the time.
    #[inline(always)]
    fn review_on<S: Simd>(&mut self, simd: S, window: &VecDeque<Kept>) -> Option<Vec<Proposal>> {
        let mut scored = Scored::new(
            window,
            #[inline(always)]
            |block| self.steady_scores(simd, block),
        );
        let recorded = |set: usize| window.iter().map(|block| block.losses[set]).sum::<f32>();
        if scored.loss() > (0..=STEADY).map(recorded).fold(f32::MAX, f32::min) {
            return None;
        }
        let (mut dice, mut sample) = (Dice(self.rows), Sample::new());
        for rule in 0..self.rules.len() {
            let weights = self.steady_weights(self.first_rule() + rule);
            if let Some(tests) = self.revised(simd, &scored, rule, &weights, &mut sample, &mut dice)
                && self.rules.iter().all(|other| other.tests != tests)
            {
                scored.apply(simd, Some(&self.rules[rule].tests), &tests, &weights);
                self.rules[rule].tests = tests;
            }
        }
        let mut seeded = Vec::<Proposal>::new();
        for _ in 0..SEEDS {
            let tests = self.seed(simd, &scored, &mut sample, &mut dice);
            let known = self
                .rules
                .iter()
                .map(|rule| &rule.tests)
                .chain(seeded.iter().map(|one| &one.tests));
            if !tests.is_empty()
                && known.into_iter().all(|known| *known != tests)
                && let Some((proposal, gain)) = worthwhile(simd, &scored, tests)
            {
                if gain >= MIN_FRUITFUL_GAIN {
                    self.reviews.fruitless = 0;
                }
                scored.apply(simd, None, &proposal.tests, &proposal.weights);
                seeded.push(proposal);
            }
        }
        Some(seeded)
    }

    fn steady_weights(&self, term: usize) -> Vec<f32> {
        (0..self.weights.classes()).map(|class| self.weights.get(term, class)[STEADY]).collect()
    }

    #[inline(always)]
    fn steady_scores<S: Simd>(&self, simd: S, block: &Kept) -> Vec<Rows<f32>> {
        let mut classes = vec![[0.0; BLOCK_ROWS]; self.weights.classes()];
        classes
            .iter_mut()
            .zip(block.pulls.as_chunks().0)
            .for_each(|(scores, pulls)| *scores = *pulls);
        self.add_steady(0, &[1.0; BLOCK_ROWS], &mut classes);
        for scale in &self.scales {
            let mut values = [0.0; BLOCK_ROWS];
            for (value, &cell) in values.iter_mut().zip(block.column(scale.column)) {
                *value = scale.term_of(cell);
            }
            self.add_steady(1 + scale.column, &values, &mut classes);
        }
        for (term, rule) in (self.first_rule()..).zip(&self.rules) {
            let cover = Cover::of(simd, block, &rule.tests);
            for (class, scores) in classes.iter_mut().enumerate() {
                let weight = f32x16::splat(simd, self.weights.get(term, class)[STEADY]);
                for run in 0..RUNS {
                    let added = cover.mask(simd, run).select(weight, f32x16::splat(simd, 0.0));
                    store(load(simd, scores, run) + added, scores, run);
                }
            }
        }
        classes
    }

    #[inline(always)]
    fn add_steady(&self, term: usize, values: &Rows<f32>, classes: &mut [Rows<f32>]) {
        for (class, scores) in classes.iter_mut().enumerate() {
            let weight = self.weights.get(term, class)[STEADY];
            for (score, value) in scores.iter_mut().zip(values) {
                *score += weight * value;
            }
        }
    }

    /// All columns or, of many, those that a rule has and some at random.
    fn columns_to_try(&self, tests: &[Test], dice: &mut Dice) -> Vec<(usize, Kind)> {
        let count = self.kinds.len();
        let mut columns: Vec<usize> = if count <= MAX_COLUMNS {
            (0..count).collect()
        } else {
            let random = std::iter::repeat_with(|| dice.below(count));
            tests.iter().map(|test| test.column).chain(random).take(MAX_COLUMNS).collect()
        };
        columns.sort_unstable();
        columns.dedup();
        columns.into_iter().map(|column| (column, self.kinds[column])).collect()
    }
}

/// Choices that look random, and depend only on how many rows have been learned.
struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = sub_seed(self.0, 1);
        (self.0 % count as u64) as usize
    }
}
