//! Reviews: while one concept holds, the rules are improved on a window of the latest rows.
//!
//! A block is too short to show a narrow rule, or the exact place of a threshold. So when the steady
//! weights have done as well as any for some time, a review scores the window with them, *revises*
//! some rules by changing one test each, and *seeds* new ones where rows are still answered wrongly.
//! `window` holds the rows, `cover` says which of them a rule covers, and `search` finds a test.

mod cover;
mod search;
mod window;

use std::collections::VecDeque;

use core_data::internal::numeric::fearless_simd::{f32x16, prelude::*};
use core_data::internal::numeric::random::sub_seed;
use core_data::internal::numeric::{ln_f32, vectorised};
use core_data::{Error, Kind};
use serde::{Deserialize, Serialize};

use self::cover::{Cover, RUNS};
use self::search::{Sample, Sums};
pub(super) use self::window::Kept;
use self::window::{Rows, Scored, errors, load, odds, store, total};
use super::bins::BLOCK_ROWS;
use super::ensemble::Ensemble;
use super::propose::{MAX_DEPTH, Proposal, extend};
use super::weights::{FAST, MEDIUM, STEADY, Sets};
use crate::condition::Test;
use crate::online::Vocabulary;

const MIN_BLOCKS: usize = 2;
const MAX_BLOCKS: usize = 16;
/// A wide table keeps fewer blocks.
const MAX_CELLS: usize = 1 << 18;
/// What is left of the running losses after a block.
const MEMORY: f32 = 0.8;
/// The steady weights count as good as the others up to this ratio of their losses.
const MAX_LOSS_RATIO: f32 = 1.05;
/// A test is sought among at most so many columns.
const MAX_COLUMNS: usize = 16;

/// From a window of so many blocks, a review is made only after every other block.
const LONG_WINDOW: usize = 10;
/// Each fruitless review in a row delays the next by so many blocks, up to a limit.
const REST_BLOCKS: u32 = 3;
const MAX_RESTS: u32 = 8;

const REVISED_RULES: usize = 32;
/// Steady weights lag behind what a better rule would earn, so a revision tries them enlarged.
const OPTIMISM: f32 = 1.5;
/// Rows whose log-likelihood the rule moves by less say nothing about it.
const MIN_EFFECT: f32 = 0.1;
const MIN_SAMPLE: usize = 16;
/// The log-likelihood that a revision must gain, unless it only moves a threshold.
const MIN_REVISION_GAIN: f32 = 3.0;

const SEEDS: usize = 4;
const MIN_TEST_GAIN: f32 = 2.0;
const MIN_SEED_GAIN: f32 = 8.0;
/// A lesser gain may be chance, so it does not show that reviews still pay.
const MIN_FRUITFUL_GAIN: f32 = 12.0;
/// Added to curvatures, so that few rows count for less.
const RIDGE: f32 = 3.0;
/// The share of a Newton step that a seeded rule starts with, and the most that this may be.
const FIRST_STEP: f32 = 0.7;
const MAX_FIRST_WEIGHT: f32 = 2.0;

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
    next_rule: usize,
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
        let rival = self.losses[MEDIUM].min(self.losses[FAST]);
        self.window.len() >= MIN_BLOCKS && self.losses[STEADY] <= MAX_LOSS_RATIO * rival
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
        for _ in 0..REVISED_RULES.min(self.rules.len()) {
            let rule = self.reviews.next_rule % self.rules.len();
            self.reviews.next_rule = rule + 1;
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
                let weight = self.weights.get(term, class)[STEADY];
                for run in 0..RUNS {
                    let before = load(simd, scores, run);
                    store(cover.mask(simd, run).select(before + weight, before), scores, run);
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

    /// The rule's tests with one of them dropped, changed or added, if that raises the likelihood.
    #[inline(always)]
    fn revised<'a, S: Simd>(
        &self,
        simd: S,
        scored: &Scored<'a>,
        rule: usize,
        weights: &[f32],
        sample: &mut Sample<'a>,
        dice: &mut Dice,
    ) -> Option<Vec<Test>> {
        let tests = &self.rules[rule].tests;
        let (mut rest, choice) = (tests.clone(), dice.below(MAX_DEPTH.min(tests.len() + 1)));
        let removed = (choice < tests.len()).then(|| rest.remove(choice));
        let influences: Vec<Influence> =
            weights.iter().map(|&weight| Influence::of(weight)).collect();
        sample.clear();
        for (block, classes) in &scored.blocks {
            let candidates = Cover::of(simd, block, &rest);
            let covered = candidates & Cover::of(simd, block, removed.as_slice());
            let effects = effects(simd, block, classes, covered, &influences);
            let chosen = candidates & Cover::beyond(simd, &effects, MIN_EFFECT);
            if !sample.add(block, chosen, &effects, &[0.0; BLOCK_ROWS]) {
                break;
            }
        }
        if sample.len() < MIN_SAMPLE {
            return None;
        }
        let (present, plain) = (sample.sums(removed.as_ref()).gain, sample.sums(None).gain);
        let is_better_without = !rest.is_empty() && plain > present;
        let merit = |column, comparison, sums: Sums| {
            let is_moved =
                removed.is_some_and(|old| (old.column, old.comparison) == (column, comparison));
            sums.gain - if is_moved { 0.0 } else { MIN_REVISION_GAIN }
        };
        match sample.best_test(simd, self.columns_to_try(tests, dice).into_iter(), merit) {
            Some((merit, test)) if merit > if is_better_without { plain } else { present } => {
                Some(extend(&rest, test))
            }
            _ => is_better_without.then_some(rest),
        }
    }

    /// The tests of a rule for the class of some row that is answered badly.
    #[inline(always)]
    fn seed<'a, S: Simd>(
        &self,
        simd: S,
        scored: &Scored<'a>,
        sample: &mut Sample<'a>,
        dice: &mut Dice,
    ) -> Vec<Test> {
        const DRAWS: usize = 32;
        let mut worst = (f32::MAX, 0);
        for _ in 0..DRAWS {
            let ((block, classes), row) =
                (&scored.blocks[dice.below(scored.blocks.len())], dice.below(BLOCK_ROWS));
            let class = usize::from(block.labels()[row]);
            if worst.0 >= 0.5 && classes[class][row] < worst.0 {
                worst = (classes[class][row], class);
            }
        }
        let (class, mut tests) = (worst.1, Vec::new());
        let merit = |Sums { gain, curvature }| gain * gain.abs() / (curvature + 2.0);
        for _ in 0..MAX_DEPTH {
            sample.clear();
            for (block, classes) in &scored.blocks {
                let mut curvatures = classes[class];
                for probability in &mut curvatures {
                    *probability *= 1.0 - *probability;
                }
                if !sample.add(
                    block,
                    Cover::of(simd, block, &tests),
                    &errors(block, class, &classes[class]),
                    &curvatures,
                ) {
                    break;
                }
            }
            let needed = (merit(sample.sums(None)) + MIN_TEST_GAIN).max(0.0);
            let columns = self.columns_to_try(&tests, dice).into_iter();
            match (sample.len() >= MIN_SAMPLE).then_some(columns) {
                Some(columns) => match sample.best_test(simd, columns, |_, _, sums| merit(sums)) {
                    Some((merit, test)) if merit > needed => tests = extend(&tests, test),
                    _ => break,
                },
                None => break,
            }
        }
        tests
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

/// What a rule does to one class.
struct Influence {
    /// Takes its present weight out of the odds.
    undoing: f32,
    /// The weight that a revision hopes for, and its factor on the odds.
    hoped: f32,
    hoped_odds: f32,
}

impl Influence {
    #[inline(always)]
    fn of(weight: f32) -> Self {
        let hoped_odds = odds(OPTIMISM * weight);
        Self { undoing: odds(-weight), hoped: ln_f32(hoped_odds), hoped_odds }
    }
}

/// How much greater each row's log-likelihood is with a rule than without. The probabilities of
/// the rows that are `covered` count it in already.
#[inline(always)]
fn effects<S: Simd>(
    simd: S,
    block: &Kept,
    classes: &[Rows<f32>],
    covered: Cover,
    influences: &[Influence],
) -> Rows<f32> {
    let (mut effects, mut ratios) = ([0.0; BLOCK_ROWS], [0.0; BLOCK_ROWS]);
    for run in 0..RUNS {
        let (mut without, mut with) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
        for (probabilities, influence) in classes.iter().zip(influences) {
            let present = load(simd, probabilities, run);
            let undone = covered.mask(simd, run).select(present * influence.undoing, present);
            (without, with) = (without + undone, with + undone * influence.hoped_odds);
        }
        store(with / without, &mut ratios, run);
    }
    for (class, influence) in influences.iter().enumerate() {
        for (effect, &label) in effects.iter_mut().zip(block.labels()) {
            *effect += if label == class as u8 { influence.hoped } else { 0.0 };
        }
    }
    for (effect, ratio) in effects.iter_mut().zip(ratios) {
        *effect -= ln_f32(ratio);
    }
    effects
}

/// The rule with its first weights, and its gain over the whole window, if that is enough.
#[inline(always)]
fn worthwhile<S: Simd>(simd: S, scored: &Scored<'_>, tests: Vec<Test>) -> Option<(Proposal, f32)> {
    let (classes, zero) = (scored.blocks.first()?.1.len(), f32x16::splat(simd, 0.0));
    let (mut gradients, mut squares, mut rows) = (vec![0.0; classes], zero, 0);
    for (block, classes) in &scored.blocks {
        let covered = Cover::of(simd, block, &tests);
        for (class, probabilities) in classes.iter().enumerate() {
            let (errors, mut sums) = (errors(block, class, probabilities), zero);
            for run in 0..RUNS {
                let (is_covered, probabilities) =
                    (covered.mask(simd, run), load(simd, probabilities, run));
                sums += is_covered.select(load(simd, &errors, run), zero);
                squares += is_covered.select(probabilities * probabilities, zero);
            }
            gradients[class] += total(&sums.to_array());
        }
        rows += covered.count();
    }
    let curvature = RIDGE + rows as f32 - total(&squares.to_array());
    let gain = gradients.iter().map(|gradient| gradient * gradient).sum::<f32>() / curvature;
    let weight = |gradient: &f32| {
        (FIRST_STEP * gradient / curvature).clamp(-MAX_FIRST_WEIGHT, MAX_FIRST_WEIGHT)
    };
    let coverage = f64::from(rows) / (scored.blocks.len() * BLOCK_ROWS) as f64;
    (gain >= MIN_SEED_GAIN).then(|| {
        (Proposal { tests, weights: gradients.iter().map(weight).collect(), coverage }, gain)
    })
}

/// Choices that look random, and depend only on how many rows have been learned.
struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = sub_seed(self.0, 1);
        (self.0 % count as u64) as usize
    }
}
