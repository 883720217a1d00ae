//! The streaming decision tree on encoded rows: blocks in, votes out.

use std::collections::BTreeMap;

use core_data::internal::numeric::argmax;
use core_data::{Error, Kind, Schema, UNSEEN, code_of};
use serde::{Deserialize, Serialize};

use super::c45::Settings;
use super::c45::tree::{Attribute, Training, heaviest, walk};
use super::store::{self, StoredRule};
use crate::condition::{Comparison, Test};
use crate::online::{Classifier, Engine, Verdict, Vocabulary};

/// Thresholds within this many of the block's standard deviations count as the same.
const NEARNESS: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Options {
    pub block_rows: Option<usize>,
    pub max_rules: Option<usize>,
    pub min_confidence: f64,
    pub voting: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { block_rows: Some(100), max_rules: None, min_confidence: 0.0, voting: true }
    }
}

impl Options {
    pub(super) fn check(&self) -> Result<(), Error> {
        Error::check_parameter(self.block_rows != Some(0), "block_rows", 0, "at least 1")?;
        let least = self.min_confidence;
        Error::check_parameter(
            (0.0..2.0).contains(&least),
            "min_confidence",
            least,
            "from 0 to below 2",
        )
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SdtEngine {
    pub options: Options,
    rows: u64,
    /// The oldest first.
    pub rules: Vec<StoredRule>,
    /// The open block's cells, row by row.
    cells: Vec<f64>,
    classes: Vec<u32>,
    /// How often each class came in the last closed block, or so far if there is none.
    fallback: Vec<u64>,
    #[serde(skip)]
    pub confidences: Vec<f64>,
    #[serde(skip)]
    kinds: Vec<Kind>,
}

impl SdtEngine {
    pub(super) fn new(options: Options, schema: &Schema) -> Self {
        Self {
            options,
            rows: 0,
            rules: Vec::new(),
            cells: Vec::new(),
            classes: Vec::new(),
            fallback: Vec::new(),
            confidences: Vec::new(),
            kinds: crate::online::kinds(schema),
        }
    }

    /// The rules that match a row and have a say in its answer.
    pub(super) fn voters(&self, cells: &[f64]) -> impl Iterator<Item = usize> {
        let mut matching = (0..self.rules.len()).filter(|&rule| {
            self.confidences[rule] > self.options.min_confidence
                && self.rules[rule].tests.iter().all(|test| test.holds(cells))
        });
        let surer =
            |best, rule| if self.confidences[rule] > self.confidences[best] { rule } else { best };
        let surest = if self.options.voting { None } else { matching.by_ref().reduce(surer) };
        surest.into_iter().chain(matching)
    }

    /// Fills each class's votes, from zero, and gives the winner if there is just one.
    pub(super) fn vote(&self, cells: &[f64], votes: &mut [f64]) -> Option<usize> {
        self.voters(cells).for_each(|rule| votes[self.rules[rule].class] += self.confidences[rule]);
        let most = votes.iter().copied().fold(0.0, f64::max);
        let is_clear = most > 0.0 && votes.iter().filter(|&&vote| vote == most).count() == 1;
        is_clear.then(|| argmax(votes))
    }

    /// Grows a tree on the open block, and merges its rules into the store.
    pub(super) fn close_block(&mut self) {
        if self.classes.is_empty() {
            return;
        }
        let columns: Vec<BlockColumn> = (0..self.kinds.len()).map(|at| self.column(at)).collect();
        let attributes = columns.iter().map(|column| Attribute {
            cells: &column.cells,
            categories: column.codes.as_ref().map(Vec::len),
        });
        let class_count = self.fallback.len();
        let training =
            Training { attributes: attributes.collect(), classes: &self.classes, class_count };
        let recode = |test: &Test| match (&columns[test.column].codes, test.comparison) {
            (Some(codes), Comparison::Is) => Test { value: codes[test.value as usize], ..*test },
            _ => *test,
        };
        let mut found = Vec::new();
        walk(&Settings::default().tree(&training), |node, path, _| {
            if node.split.is_none() && !node.is_empty() {
                let path: Vec<Test> = path.iter().map(recode).collect();
                found.push(StoredRule::new(&path, heaviest(&node.classes)));
            }
        });
        let tolerances: Vec<f64> = columns.iter().map(BlockColumn::tolerance).collect();
        store::merge(&mut self.rules, found, &tolerances);
        store::cap(&mut self.rules, self.options.max_rules.unwrap_or(usize::MAX));
        self.confidences = store::confidences(&self.rules);

        self.fallback.fill(0);
        self.classes.drain(..).for_each(|class| self.fallback[class as usize] += 1);
        self.cells.clear();
    }

    fn column(&self, at: usize) -> BlockColumn {
        let cells = self.cells.iter().skip(at).step_by(self.kinds.len()).copied();
        if self.kinds[at] == Kind::Number {
            return BlockColumn { cells: cells.collect(), codes: None };
        }
        let (mut codes, mut places) = (Vec::new(), BTreeMap::new());
        let place = |cell: f64| match code_of(cell) {
            UNSEEN.. => f64::NAN,
            code => *places.entry(code).or_insert_with(|| {
                codes.push(cell);
                codes.len() as f64 - 1.0
            }),
        };
        BlockColumn { cells: cells.map(place).collect(), codes: Some(codes) }
    }
}

/// One column of a block. Categories are numbered afresh, so a tree pays only for those present.
struct BlockColumn {
    cells: Vec<f64>,
    /// The stream's code for each of the block's categories.
    codes: Option<Vec<f64>>,
}

impl BlockColumn {
    fn tolerance(&self) -> f64 {
        let known = || self.cells.iter().filter(|cell| !cell.is_nan());
        let count = known().count() as f64;
        let mean = known().sum::<f64>() / count;
        let variance = known().map(|cell| (cell - mean) * (cell - mean)).sum::<f64>() / count;
        if self.codes.is_none() && variance.is_finite() { NEARNESS * variance.sqrt() } else { 0.0 }
    }
}

impl Classifier for SdtEngine {
    fn classes(&self) -> usize {
        self.fallback.len()
    }

    fn classify(&self, cells: &[f64], shares: &mut [f64]) -> Option<usize> {
        if self.vote(cells, shares).is_none() {
            shares.iter_mut().zip(&self.fallback).for_each(|(share, &rows)| *share = rows as f64);
        }
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        (total > 0.0).then(|| argmax(shares))
    }
}

impl Engine for SdtEngine {
    type Label = usize;

    fn answer(&self, cells: &[f64]) -> Option<Verdict> {
        self.verdict(cells)
    }

    fn learn(&mut self, cells: &[f64], class: usize) {
        if self.fallback.len() <= class {
            self.fallback.resize(class + 1, 0);
        }
        let is_first_block = self.rows == self.classes.len() as u64;
        self.fallback[class] += u64::from(is_first_block);
        self.rows += 1;
        self.cells.extend_from_slice(cells);
        self.classes.push(class as u32);
        if self.options.block_rows.is_some_and(|rows| self.classes.len() >= rows) {
            self.close_block();
        }
    }

    fn restarted(&self, schema: &Schema) -> Self {
        Self::new(self.options, schema)
    }

    fn rows(&self) -> u64 {
        self.rows
    }

    fn rule_count(&self) -> usize {
        self.rules.len()
    }

    fn restore(&mut self, vocabulary: &Vocabulary) -> Result<(), Error> {
        const LARGEST_COUNT: u64 = 1 << 60;
        self.options.check()?;
        let (check, classes) = (Error::check_invariant, self.fallback.len());
        check(classes <= vocabulary.class_count(), "a name for each class")?;
        check(vocabulary.fits(&self.cells, self.classes.len()), "whole rows in the block")?;
        check(self.classes.iter().all(|&class| (class as usize) < classes), "known classes")?;
        check(
            self.fallback.iter().chain([&self.rows]).all(|&n| n < LARGEST_COUNT),
            "counts in range",
        )?;
        for rule in &self.rules {
            let fits = rule.tests.iter().all(|test| test.fits(&vocabulary.schema));
            check(fits && rule.class < classes, "rules that fit the columns and classes")?;
            let is_counted = rule.appearances.max(rule.conflicts) < LARGEST_COUNT;
            check(is_counted && (0.0..1e18).contains(&rule.duration), "counts in range")?;
        }
        self.kinds = crate::online::kinds(&vocabulary.schema);
        self.confidences = store::confidences(&self.rules);
        Ok(())
    }
}
