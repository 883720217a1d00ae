//! The streaming decision tree (SDT), the paper's method.

use std::fmt::{self, Display};

use core_data::text::{count, score};
use core_data::{
    Classification, Label, Learner, Model, Novelties, Progress, Schema, Table, Target,
};
use serde::{Deserialize, Serialize};

use super::sdt_engine::{Options, SdtEngine};
use crate::condition::{Condition, joined, premise};
use crate::online::{Learning, NO_ANSWER, online_classifier};
use crate::{Error, Online};

/// The streaming decision tree of Yoon, Sim, Lee and Choi (2010), "Streaming Decision Tree for
/// Continuity Data with Changed Pattern".
///
/// Each block of rows gives a pruned [`C45`](crate::C45) tree, whose leaves are merged into one
/// store of rules by concurrence, inclusion and conflict. A rule's confidence is its share of the
/// most appearances, plus its share of the longest duration, less its conflicts.
///
/// Where the paper is silent: thresholds within half a standard deviation are the same; a rule's
/// duration starts at 0 and halves in each block that lacks it; both rules pay for a conflict;
/// matching rules vote with their confidence; and with no vote or a tie, the last block's
/// commonest class answers. It is far less accurate than [`Stream`](crate::Stream).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Sdt {
    target: String,
    #[serde(flatten)]
    options: Options,
}

impl Sdt {
    /// A learner of the classes in this column.
    pub fn new(target: &str) -> Self {
        Self { target: target.into(), options: Options::default() }
    }

    /// The rows in a block; the default is 100. With `None`, only
    /// [`close_block`](SdtModel::close_block) ends one, so that blocks can follow the clock.
    pub fn block_rows(mut self, rows: impl Into<Option<usize>>) -> Self {
        self.options.block_rows = rows.into();
        self
    }

    /// The most rules to keep; the least confident go. By default, as in the paper, there is no cap.
    pub fn max_rules(mut self, rules: usize) -> Self {
        self.options.max_rules = Some(rules);
        self
    }

    /// Only rules of higher confidence than this have a say. The default is 0.
    pub fn min_confidence(mut self, confidence: f64) -> Self {
        self.options.min_confidence = confidence;
        self
    }

    /// Whether all matching rules vote (the default), or the most confident answers alone.
    pub fn voting(mut self, voting: bool) -> Self {
        self.options.voting = voting;
        self
    }

    /// A model that has seen no row yet, for every column of `schema` but the target. Categories
    /// need not be declared.
    pub fn start(&self, schema: &Schema) -> Result<SdtModel, Error> {
        Ok(SdtModel { state: Learning::start(schema, &self.target, self.engine()?)? })
    }

    /// Like [`start`](Self::start), for a stream that begins with these rows, which it does not
    /// learn. They show which columns to leave out.
    pub fn start_from(&self, first: &Table) -> Result<SdtModel, Error> {
        Ok(SdtModel { state: Learning::start_from(first, &self.target, self.engine()?)? })
    }

    fn engine(&self) -> Result<impl FnOnce(&Schema) -> SdtEngine, Error> {
        self.options.check()?;
        Ok(|schema: &Schema| SdtEngine::new(self.options, schema))
    }
}

impl Learner for Sdt {
    type Model = SdtModel;

    fn target(&self) -> Option<Target<'_>> {
        Some(Target::classes(&self.target))
    }

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<SdtModel, Error> {
        Ok(SdtModel { state: Learning::fit(table, &self.target, self.engine()?, progress)? })
    }
}

/// The store of rules that [`Sdt`] learns. Its probabilities are shares of the vote.
#[derive(Clone, Debug)]
pub struct SdtModel {
    state: Learning<SdtEngine>,
}

/// A rule of an [`SdtModel`], with the paper's counters.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SdtRule {
    /// What must hold.
    pub conditions: Vec<Condition>,
    /// The class that it votes for.
    pub class: Label,
    /// The weight of its vote, at most 2.
    pub confidence: f64,
    /// The blocks that it came from.
    pub appearances: u64,
    /// Up by one for each further block that it came from, and halved for each other.
    pub duration: f64,
    /// How often the same tests came with another class.
    pub conflicts: u64,
}

/// Why an [`SdtModel`] gave an answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SdtExplanation {
    /// The answer: `None` before the first label.
    pub answer: Option<Classification>,
    /// The rules that voted.
    pub votes: Vec<SdtRule>,
    /// Whether the votes decided nothing, so that the last block's commonest class answered.
    pub by_majority: bool,
    /// The cells that are unlike those learned from.
    pub novelties: Novelties,
}

impl SdtModel {
    /// Ends the current block now and merges its rules. It does nothing if the block is empty.
    pub fn close_block(&mut self) {
        self.state.engine.close_block();
    }

    /// The rules, the most confident first.
    pub fn rules(&self) -> Vec<SdtRule> {
        self.describe(0..self.rule_count())
    }

    fn describe(&self, rules: impl Iterator<Item = usize>) -> Vec<SdtRule> {
        let Learning { engine, vocabulary, .. } = &self.state;
        let rules = rules.map(|index| (&engine.rules[index], engine.confidences[index]));
        let described = rules.map(|(rule, confidence)| SdtRule {
            conditions: Condition::all(&rule.tests, self.schema()),
            class: vocabulary.target.labels()[rule.class].clone(),
            confidence,
            appearances: rule.appearances,
            duration: rule.duration,
            conflicts: rule.conflicts,
        });
        let mut described: Vec<_> = described.collect();
        described.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        described
    }

    fn rule_texts(&self) -> Vec<String> {
        self.rules().iter().map(|rule| joined(&rule.conditions)).collect()
    }

    fn explain_cells(
        &self,
        engine: &SdtEngine,
        cells: &[f64],
        novelties: Novelties,
    ) -> SdtExplanation {
        let mut votes = vec![0.0; self.state.vocabulary.class_count()];
        SdtExplanation {
            answer: self.state.answer(engine, cells),
            votes: self.describe(engine.voters(cells)),
            by_majority: engine.vote(cells, &mut votes).is_none(),
            novelties,
        }
    }
}

online_classifier!(SdtModel, SdtEngine, SdtExplanation, "stream/sdt");

impl Display for SdtRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} (confidence {})",
            premise(&self.conditions),
            self.class,
            score(self.confidence)
        )
    }
}

impl Display for SdtModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rules, rows) =
            (count(self.rule_count(), "rule"), count(self.rows_learned() as usize, "row"));
        write!(f, "{rules} for {} after {rows}", self.state.vocabulary.target.name())?;
        self.rules().iter().try_for_each(|rule| write!(f, "\n{rule}"))
    }
}

impl Display for SdtExplanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(answer) = &self.answer else { return f.write_str(NO_ANSWER) };
        match (self.by_majority, self.votes.is_empty()) {
            (true, true) => {
                write!(f, "{answer}, the last block's commonest class, as no rule votes")
            }
            (true, false) => {
                write!(f, "{answer}, the last block's commonest class, as the votes tie:")
            }
            (false, _) => write!(f, "{answer}, by these votes:"),
        }?;
        self.votes.iter().try_for_each(|rule| write!(f, "\n  {rule}"))?;
        self.novelties.fmt(f)
    }
}
