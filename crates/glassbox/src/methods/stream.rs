//! `stream`: the adaptive rule model, SDT and C4.5.

use anyhow::{Context, Result, ensure};
use core_data::text::quoted;
use core_data::{Column, Field, Note, Reader, Table, Target, Task};
use glassbox_models::{AnyModel, Spec, options};

use super::name_of;
use crate::files;
use crate::follow::Following;
use crate::input::{Data, TASKS, one_of};
use crate::settings::Usage;

pub(super) const EXAMPLES: &[&str] = &[
    "prices.csv --target move",
    "- --target state --delay 48",
    "meter.csv --target demand --task regress",
    "loans.csv --target risk --variant c45",
];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Variant {
    /// The paper's streaming decision tree
    Sdt,
    /// One C4.5 tree on the whole table
    C45,
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The column to predict
    #[arg(long, value_name = "COL")]
    pub(crate) target: String,
    /// Classes or a number [default: classes for text, and for up to 20 distinct whole numbers]
    #[arg(long, value_parser = one_of(TASKS))]
    task: Option<Task>,
    /// For a number: the share of rows that intervals should cover [default: 0.9]
    #[arg(long, value_name = "SHARE", conflicts_with = "variant")]
    coverage: Option<f64>,
    /// A published method in place of the default
    #[arg(long, value_name = "NAME")]
    variant: Option<Variant>,
    /// The most rules to keep [default: 32; for sdt, no limit]
    #[arg(long, value_name = "N")]
    max_rules: Option<usize>,
    /// How many rows late the labels come
    #[arg(long, value_name = "ROWS", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=100_000))]
    pub(crate) delay: u32,
    /// Use rules alone, with no linear term for each number
    #[arg(long, conflicts_with = "variant")]
    no_linear_terms: bool,
    /// Use no moving centres
    #[arg(long, conflicts_with = "variant")]
    no_centres: bool,
    /// Always answer from the slow weights, for a model used long after its last label
    #[arg(long, conflicts_with = "variant")]
    slow_weights: bool,
    /// For sdt: the rows in a block [default: 100]
    #[arg(long, value_name = "ROWS")]
    block_rows: Option<usize>,
    /// For c45: keep the whole tree
    #[arg(long)]
    unpruned: bool,
    #[command(flatten)]
    pub(crate) following: Following,
}

impl Options {
    fn for_learner(&self) -> options::StreamOptions {
        options::StreamOptions {
            variant: name_of(self.variant),
            coverage: self.coverage,
            max_rules: self.max_rules,
            // Validation can hold back the labels of sdt, which has no such option.
            delay: if self.variant == Some(Variant::Sdt) { 0 } else { self.delay as usize },
            linear_terms: self.no_linear_terms.then_some(false),
            centres: self.no_centres.then_some(false),
            slow_weights: self.slow_weights,
            block_rows: self.block_rows,
            pruning: self.unpruned.then_some(false),
        }
    }

    /// Refuses an option that would otherwise do nothing.
    pub(super) fn check(&self, is_fitting: bool) -> Result<()> {
        self.for_learner().check()?;
        let is_idle = self.delay > 0 && self.variant == Some(Variant::Sdt) && is_fitting;
        ensure!(!is_idle, Usage("`--delay` does not apply here".into()));
        if self.is_online() && is_fitting { Ok(()) } else { self.following.refuse() }
    }

    pub(crate) fn variant_is_default(&self) -> bool {
        self.variant.is_none()
    }

    pub(super) fn is_online(&self) -> bool {
        self.variant != Some(Variant::C45)
    }

    /// The target, if it is to be classes whatever it holds.
    pub(super) fn classes(&self) -> Option<&str> {
        (self.task == Some(Task::Classify)).then_some(&self.target)
    }

    /// The target is read as text unless it is known to be a number, since any later row may bring
    /// a class that is none. The key is read as it was typed.
    pub(super) fn stream_reader(&self, reader: Reader, data: &Data) -> Reader {
        let peek = || {
            let file = data.input.file().filter(|file| files::is_stored(Some(file)))?;
            Some(self.task(&reader.chunks(file).ok()?.next()?.ok()?).ok()?.0)
        };
        let reader = match self.task.or_else(peek) {
            Some(Task::Regress) => reader.numeric([&self.target]),
            _ => reader.categorical([&self.target]),
        };
        let reader = reader.ignore(data.key().filter(|key| !data.includes(key))).keep(data.key());
        reader.keep(&self.following.keep).every_row(self.following.predict)
    }

    /// The task for a stream that begins with these rows, and a note if it could have been the other.
    pub(super) fn task(&self, rows: &Table) -> Result<(Task, Option<Note>)> {
        let given = rows.column(&self.target)?;
        let numbers = rows.column_as(&Field::number(given.name())).ok();
        let target =
            numbers.as_ref().filter(|_| given.missing_count() < rows.row_count()).unwrap_or(given);
        Ok(match self.task {
            None if self.coverage.is_some() => (Task::Regress, None),
            None => Task::noted(target),
            Some(task) => (task, None),
        })
    }

    /// Refuses rows which show that a target was wrongly guessed to be classes.
    pub(crate) fn check_classes(&self, model: &AnyModel, rows: &Table) -> Result<()> {
        let Some(target) = model.target().filter(|_| self.task.is_none()) else { return Ok(()) };
        let classes = rows.column_as(target)?;
        let numbers: Option<Vec<f64>> =
            classes.labels().iter().map(|label| label.replace(',', ".").parse().ok()).collect();
        ensure!(
            numbers.is_none_or(|numbers| Task::of(&Column::numbers("", numbers)) == Task::Classify),
            "{} was taken as classes, but it goes on like a number; pass `--task regress` or `--task classify`",
            quoted(target.name())
        );
        Ok(())
    }

    /// A model that has learned nothing, for a stream that begins with these rows.
    pub(crate) fn blank_model(&self, rows: &Table, data: &Data) -> Result<AnyModel> {
        self.spec(rows)?.start(&data.with_roles(rows)?)?.context("it cannot learn row by row")
    }

    pub(super) fn spec(&self, rows: &Table) -> Result<Spec> {
        Ok(self.for_learner().spec(Target { name: &self.target, task: self.task(rows)?.0 })?)
    }
}
