//! What differs between models, beyond the library's [`Model`]. Each crate has a module.

mod bn;
mod cbr;
mod clusters;
mod granular;
mod spatial;
mod stream;

use core_data::internal::{LearnedRows, Provenance};
use core_data::metrics::Scorecard;
use core_data::{Field, Model, Row, Table};
use serde::{Deserialize, Serialize};

pub(crate) use self::bn::of_changes;
pub(crate) use self::cbr::forget;

use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::spec::Spec;
use crate::summary::Summary;

pub(crate) trait Described: Model<Error: Into<Error>> {
    /// A few lines on what was learned. They say if the model holds training rows.
    fn summary(&self) -> Summary;

    /// What the model prints, as data.
    fn structure(&self) -> Summary;

    /// Adds the pictures particular to this model to a report.
    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()>;

    /// What a reader of its report should keep in mind, however good the figures.
    fn caveat(&self) -> &'static str;

    /// The inputs that it leans on, the most telling first. A name may repeat.
    fn leading_inputs(&self) -> Vec<String> {
        Vec::new()
    }

    /// What it prints, less whatever would show a single row that the report may not.
    fn printing(&self, _: &Draft<'_>) -> String {
        self.to_string()
    }

    /// How it was fitted, for a model that is validated by folds.
    fn fitting(&self) -> Result<Fitting> {
        Ok(Fitting::default())
    }

    /// A row's explanation as text that still reads well with its lines joined.
    fn brief_explanation(&self, row: &Row) -> Result<String> {
        Ok(self.explain_one(row).map_err(Into::into)?.to_string())
    }

    /// The names of the key column and of the column of groups, where an update reads them.
    fn role_columns(&self) -> [Option<&str>; 2] {
        [None; 2]
    }

    /// The fewest rows that are worth answering together.
    fn chunk_rows(&self) -> usize {
        0
    }

    /// The model in Graphviz's DOT language.
    fn graph(&self) -> Option<String> {
        None
    }

    fn score(&self, table: &Table) -> Result<Summary> {
        let (answers, mut scorecard) =
            (self.answers(table).map_err(Into::into)?, Scorecard::default());
        scorecard.add(table, self.target(), &answers)?;
        Summary::of_scorecard(&scorecard, &answers.cautions)
    }

    fn learn_more(&mut self, _: &Table, _: &UpdateOptions) -> Result<Summary> {
        Err(Error::unsupported("`update`", Self::KIND))
    }
}

/// How a model was fitted, as far as its file tells.
#[derive(Default)]
pub(crate) struct Fitting {
    /// Its learner or, if the file lacks that, the nearest default.
    pub spec: Option<Spec>,
    pub rows: Option<LearnedRows>,
    /// Columns that fitting reads, and answering does not.
    pub places: Vec<Field>,
}

impl Fitting {
    /// `spec` makes a [`Spec`] of the model's learner, or else of `default`.
    fn of<L: Clone>(
        provenance: Option<&Provenance<L>>,
        default: L,
        spec: impl FnOnce(L) -> Spec,
    ) -> Self {
        let learner = provenance.map_or(default, |own| own.learner.clone());
        let rows = provenance.map(|own| own.rows.clone());
        Self { spec: Some(spec(learner)), rows, places: Vec::new() }
    }

    /// The columns that fitting again needs, beside the inputs and the target.
    pub(crate) fn columns(&self) -> impl Iterator<Item = Field> {
        let roles = self.rows.iter().flat_map(|rows| rows.group.iter().chain(&rows.time));
        self.places.iter().chain(roles).cloned()
    }
}

fn target_name(model: &impl Model) -> &str {
    model.target().map_or("", Field::name)
}

/// A tree's leaves as rules, less those of fewer rows than a report may show.
fn large_leaves(draft: &Draft<'_>, leaves: impl Iterator<Item = (f64, String)>) -> String {
    let (mut shown, hidden): (Vec<_>, Vec<_>) =
        leaves.partition(|(rows, _)| *rows >= draft.min_rows() as f64);
    shown.sort_by(|a, b| b.0.total_cmp(&a.0));
    let rules = |leaves: &[_]| core_data::text::count(leaves.len(), "rule");
    let heading = match hidden.len() {
        0 => format!("{}, the largest first", rules(&shown)),
        hidden => format!(
            "{}, the largest first. Not shown: {hidden} of under {} rows",
            rules(&shown),
            draft.min_rows()
        ),
    };
    shown.iter().fold(heading, |text, (_, rule)| text + "\n" + rule)
}

/// How the paper's network adapts. No other model takes options to an update.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UpdateOptions {
    /// The nodes that changed. By default, the one that gains most from EM.
    pub changed: Vec<String>,
    /// The iterations of Harmony Search.
    pub iterations: Option<usize>,
    /// The seed of that search.
    pub seed: u64,
}

impl UpdateOptions {
    pub(crate) fn are_plain(&self) -> bool {
        self.changed.is_empty() && self.iterations.is_none()
    }
}

/// An update by the library's trait, with what it reports.
fn update<M: core_data::Update<Error: Into<Error>>>(
    model: &mut M,
    table: &Table,
) -> Result<Summary> {
    let report = model.update(table).map_err(Into::into)?;
    Ok(Summary::default().text(&report).details(&report))
}
