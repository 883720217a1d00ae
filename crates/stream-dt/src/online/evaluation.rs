//! Test-then-train (prequential) evaluation, beside the two baselines that a stream model must beat.

use std::collections::VecDeque;
use std::fmt::{self, Display};

use core_data::metrics::{Metric, Scorecard, skill};
use core_data::text::{count, number, percent};
use core_data::{Labels, Note};
use serde::Serialize;

use super::engine::{Classifier, Verdict};
use super::vocabulary::Vocabulary;

/// When there are this many periods, neighbours are joined.
const MAX_PERIODS: usize = 128;
const FIRST_PERIOD_ROWS: u64 = 50;

/// The tally that [`Online::evaluate`](crate::Online::evaluate) keeps, in bounded memory. Every
/// labelled row counts, and no answer is a wrong one. With no rows, its figures are NaN.
///
/// ```
/// use stream_dt::{Evaluation, Online, Stream, generate};
///
/// let table = generate::sea(10_000, 0);
/// let mut model = Stream::new("class").start(&table.schema())?;
/// let mut evaluation = Evaluation::new();
/// model.evaluate(&table, &mut evaluation)?;
/// assert!(evaluation.accuracy() > evaluation.majority_accuracy() + 0.15);
/// # Ok::<(), stream_dt::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Evaluation {
    delay: usize,
    /// The rows that were tested and whose labels are still on their way.
    waiting: VecDeque<(Vec<f64>, usize)>,
    scorecard: Scorecard,
    /// How often the label has differed from the one before.
    label_changes: u64,
    /// How often each class has been revealed.
    seen: Vec<u64>,
    latest: Option<usize>,
    majority: Option<usize>,
    periods: Vec<Hits>,
    doublings: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Hits {
    rows: u64,
    model: u64,
    no_change: u64,
    majority: u64,
}

impl Hits {
    fn join(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            model: self.model + other.model,
            no_change: self.no_change + other.no_change,
            majority: self.majority + other.majority,
        }
    }

    fn ending_at(self, end: u64) -> Period {
        let share = |hits: u64| hits as f64 / self.rows as f64;
        Period {
            end,
            accuracy: share(self.model),
            no_change_accuracy: share(self.no_change),
            majority_accuracy: share(self.majority),
        }
    }
}

/// Accuracy over one stretch of a stream.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Period {
    /// How many rows had been tested when it ended.
    pub end: u64,
    /// The model's accuracy.
    pub accuracy: f64,
    /// The accuracy of repeating the latest label.
    pub no_change_accuracy: f64,
    /// The accuracy of answering the commonest label so far.
    pub majority_accuracy: f64,
}

impl Evaluation {
    /// An empty tally, in which each label is revealed before the next row.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reveals each label, to the model and the baselines alike, only after this many further rows
    /// have been tested. The first rows, which can have no answer, are not counted, and the last
    /// are never learned.
    pub fn delay(self, rows: usize) -> Self {
        Self { delay: rows, ..self }
    }

    pub(crate) fn check_waiting(&self, vocabulary: &Vocabulary) -> Result<(), core_data::Error> {
        let fits = |(cells, class): &(Vec<f64>, usize)| {
            vocabulary.fits(cells, 1) && *class < vocabulary.class_count()
        };
        let (found, allowed) = ("one begun on another model", "new, or begun on this model");
        core_data::Error::check_parameter(
            self.waiting.iter().all(fits),
            "evaluation",
            found,
            allowed,
        )
    }

    #[inline]
    pub(crate) fn test_then_train(
        &mut self,
        engine: &mut impl Classifier,
        cells: &[f64],
        class: usize,
    ) {
        if self.delay == 0 {
            self.count(class, engine.step(cells, class).as_ref());
            return self.reveal(class);
        }
        // Until the first label arrives, no model could have an answer.
        if self.latest.is_some() {
            self.count(class, engine.answer(cells).as_ref());
        }
        self.waiting.push_back((cells.to_vec(), class));
        if self.waiting.len() > self.delay
            && let Some((cells, class)) = self.waiting.pop_front()
        {
            engine.learn(&cells, class);
            self.reveal(class);
        }
    }

    #[inline]
    fn count(&mut self, class: usize, verdict: Option<&Verdict>) {
        let answer = verdict.map(|verdict| verdict.class);
        let probabilities = verdict.map_or(&[][..], |verdict| &verdict.probabilities);
        self.scorecard.add_class(class as u32, answer.map(|class| class as u32), probabilities);
        let hit = |answer| u64::from(answer == Some(class));
        let hits = Hits {
            rows: 1,
            model: hit(answer),
            no_change: hit(self.latest),
            majority: hit(self.majority),
        };
        match self.periods.last_mut() {
            Some(last) if last.rows < FIRST_PERIOD_ROWS << self.doublings => {
                *last = last.join(hits)
            }
            _ => {
                if self.periods.len() == MAX_PERIODS {
                    self.periods = self.periods.chunks(2).map(|two| two[0].join(two[1])).collect();
                    self.doublings += 1;
                }
                self.periods.push(hits);
            }
        }
    }

    #[inline]
    fn reveal(&mut self, class: usize) {
        if self.seen.len() <= class {
            self.seen.resize(class + 1, 0);
        }
        self.seen[class] += 1;
        self.label_changes += u64::from(self.latest.is_some_and(|latest| latest != class));
        self.latest = Some(class);
        if self.majority.is_none_or(|best| (self.seen[class], best) > (self.seen[best], class)) {
            self.majority = Some(class);
        }
    }

    fn whole(&self) -> Period {
        self.periods.iter().copied().fold(Hits::default(), Hits::join).ending_at(self.rows())
    }

    /// The rows tested.
    pub fn rows(&self) -> u64 {
        self.periods.iter().map(|period| period.rows).sum()
    }

    /// The share of rows answered correctly.
    pub fn accuracy(&self) -> f64 {
        self.whole().accuracy
    }

    /// Cohen's kappa: the gain over chance, as a share of the gain possible.
    pub fn kappa(&self) -> f64 {
        self.scorecard.quality().get(Metric::Kappa)
    }

    /// The gain over repeating the latest label, as a share of the gain possible.
    pub fn kappa_temporal(&self) -> f64 {
        skill(self.accuracy(), self.no_change_accuracy())
    }

    /// The accuracy of repeating the latest label.
    pub fn no_change_accuracy(&self) -> f64 {
        self.whole().no_change_accuracy
    }

    /// The accuracy of answering the commonest label so far.
    pub fn majority_accuracy(&self) -> f64 {
        self.whole().majority_accuracy
    }

    /// Every metric, with its standard error.
    pub fn scorecard(&self) -> &Scorecard {
        &self.scorecard
    }

    /// A note if the labels came in so few runs that the rows must have been sorted by class.
    pub fn sorting_note(&self) -> Option<Note> {
        const MAX_RUNS_PER_CLASS: u64 = 3;
        const MIN_ROWS_PER_RUN: u64 = 10;
        let (classes, runs) = (self.seen.len() as u64, self.label_changes + 1);
        let is_sorted = classes > 1
            && runs <= MAX_RUNS_PER_CLASS * classes
            && self.rows() >= MIN_ROWS_PER_RUN * runs;
        is_sorted.then(|| Note::remark(format!(
            "the rows look sorted by class (the label changes only {}), so these figures are meaningless: \
             repeating the latest label is nearly always right; put the rows in order of time, or shuffle them",
            count(self.label_changes as usize, "time")
        )))
    }

    pub(crate) fn name_classes(&mut self, classes: &Labels) {
        self.scorecard.name_classes(classes);
    }

    /// Accuracy over time, in at most 128 periods. All but the last have the same length.
    pub fn periods(&self) -> Vec<Period> {
        let mut end = 0;
        let period = |hits: &Hits| {
            end += hits.rows;
            hits.ending_at(end)
        };
        self.periods.iter().map(period).collect()
    }
}

impl Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "accuracy {} over {} (no change {}, majority {}); kappa {}, kappa-temporal {}",
            percent(self.accuracy()),
            count(self.rows() as usize, "row"),
            percent(self.no_change_accuracy()),
            percent(self.majority_accuracy()),
            number(self.kappa()),
            number(self.kappa_temporal()),
        )
    }
}
