//! `stream`: the adaptive rule model, SDT and C4.5.

mod follow;
mod models;

use anyhow::{Result, ensure};
use core_data::{Column, Learner, LeftOut, Note, Progress, Schema, Table};
use stream_dt::{C45, C45Model, Evaluation, Online, Sdt, SdtModel, Stream, StreamModel};

pub(crate) use self::follow::Following;
use super::choice::{Entry, Kind};
use super::{Fitted, Method};
use crate::summary::Summary;
use crate::terminal::{self, Meter, timed};
use crate::verbs::{fit, validate};
use crate::{Settings, Usage};

pub(super) const ENTRY: Entry = Entry::new::<Options>(
    "stream",
    &[
        "prices.csv --target move",
        "- --target state --delay 48",
        "loans.csv --target risk --variant c45",
    ],
    &[Kind::of::<StreamModel>(), Kind::of::<SdtModel>(), Kind::of::<C45Model>()],
);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Variant {
    /// The paper's streaming decision tree
    Sdt,
    /// One C4.5 tree on the whole table
    C45,
}

/// A few readable rules that follow a drifting stream
#[derive(clap::Args)]
struct Options {
    /// The column of classes
    #[arg(long, value_name = "COL")]
    target: String,
    /// A published method in place of the default
    #[arg(long, value_name = "NAME")]
    variant: Option<Variant>,
    /// The most rules to keep [default: 32; for sdt, no limit]
    #[arg(long, value_name = "N")]
    max_rules: Option<usize>,
    /// How many rows late the labels come
    #[arg(long, value_name = "ROWS", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=100_000))]
    delay: u32,
    /// Use rules alone, with no linear term for each number
    #[arg(long, conflicts_with = "variant")]
    no_linear_terms: bool,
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
    following: Following,
}

impl Options {
    fn stream(&self) -> Stream {
        let learner = Stream::new(&self.target).delay(self.delay as usize);
        let learner = learner.linear_terms(!self.no_linear_terms).slow_weights(self.slow_weights);
        self.max_rules.into_iter().fold(learner, Stream::max_rules)
    }

    fn sdt(&self) -> Sdt {
        let learner = self.block_rows.into_iter().fold(Sdt::new(&self.target), Sdt::block_rows);
        self.max_rules.into_iter().fold(learner, Sdt::max_rules)
    }

    /// Refuses an option that would otherwise do nothing.
    fn check(&self, is_fitting: bool) -> Result<()> {
        let is_tree = self.variant == Some(Variant::C45);
        let is_sdt = self.variant == Some(Variant::Sdt);
        for (is_misplaced, problem) in [
            (self.block_rows.is_some() && !is_sdt, "`--block-rows` needs `--variant sdt`"),
            (self.unpruned && !is_tree, "`--unpruned` needs `--variant c45`"),
            (self.max_rules.is_some() && is_tree, "`--max-rules` does not apply to c45"),
            (self.delay > 0 && (is_tree || is_sdt && is_fitting), "`--delay` does not apply here"),
        ] {
            ensure!(!is_misplaced, Usage(problem.into()));
        }
        if is_tree || !is_fitting { self.following.refuse() } else { Ok(()) }
    }

    /// The columns to learn from, as the first chunk shows them, and all the chunks.
    fn open(
        &self,
        data: &fit::Data,
    ) -> Result<(Schema, impl Iterator<Item = Result<Table>> + Send + use<>)> {
        let reader = data.reader(self).categorical([&self.target]).keep(&self.following.keep);
        let mut chunks = data.input.chunks(&reader)?;
        let first =
            chunks.next().ok_or_else(|| anyhow::anyhow!("there are no rows to learn from"))??;
        first.column(&self.target)?;
        let is_learned = |column: &&Column| match column.left_out() {
            // A column that starts empty may fill up later.
            None | Some(LeftOut::Empty) => true,
            Some(LeftOut::Ignored) => false,
            Some(reason) => {
                terminal::notes([Note::ColumnLeftOut { column: column.name().into(), reason }]);
                false
            }
        };
        let schema = Schema::new(
            first.columns().iter().filter(is_learned).map(|c| c.field().without_labels()),
        )?;
        Ok((schema, [Ok(first)].into_iter().chain(chunks)))
    }

    fn fit_online<M: Online + Fitted>(
        &self,
        start: impl FnOnce(&Schema) -> Result<M, stream_dt::Error>,
        arguments: &fit::Arguments,
        settings: Settings,
    ) -> Result<()> {
        let (schema, chunks) = self.open(&arguments.data)?;
        let mut model = start(&schema)?;
        let followed = self.following.run(&mut model, chunks, Some(&arguments.output), settings)?;
        ensure!(followed.rows > 0, "no row has a `{}`, so nothing was learned", self.target);
        self.following
            .print(fit::summary(&model, arguments, followed.rows, followed.seconds), settings)
    }

    fn test_then_train<M: Online>(
        &self,
        start: impl FnOnce(&Schema) -> Result<M, stream_dt::Error>,
        data: &fit::Data,
    ) -> Result<Summary> {
        let (schema, chunks) = self.open(data)?;
        let (mut model, mut evaluation) =
            (start(&schema)?, Evaluation::new().delay(self.delay as usize));
        let (meter, mut rows, mut seconds) = (Meter::of_rows(), 0, 0.0);
        for chunk in chunks {
            let chunk = chunk?;
            timed(&mut seconds, || model.evaluate(&chunk, &mut evaluation))?;
            rows += chunk.row_count();
            meter.reach(rows);
        }
        ensure!(
            evaluation.rows() > 0,
            "no row has a `{}`, so there is nothing to test on",
            self.target
        );
        note_unlabelled(rows - evaluation.rows() as usize);
        Ok(Summary::default()
            .text(models::protocol(self.delay as usize))
            .and(models::quality(&evaluation))
            .figure("rules", "rules", model.rule_count())
            .figure("rows_per_s", "rows a second", (evaluation.rows() as f64 / seconds).round())
            .detail("delay", self.delay)
            .detail("periods", evaluation.periods()))
    }
}

fn note_unlabelled(rows: usize) {
    terminal::notes((rows > 0).then_some(Note::RowsWithoutTarget(rows)));
}

impl Method for Options {
    fn named_columns(&self) -> Vec<&str> {
        vec![&self.target]
    }

    fn fit(&self, table: &Table, _: u64, progress: Progress<'_>) -> Result<Box<dyn Fitted>> {
        let tree = C45::new(&self.target).pruning(!self.unpruned);
        Ok(match self.variant {
            None => Box::new(self.stream().learn(table, progress)?),
            Some(Variant::Sdt) => Box::new(self.sdt().learn(table, progress)?),
            Some(Variant::C45) => Box::new(tree.learn(table, progress)?),
        })
    }

    fn run_fit(&self, arguments: &fit::Arguments, settings: Settings) -> Result<()> {
        self.check(true)?;
        match self.variant {
            None => self.fit_online(|schema| self.stream().start(schema), arguments, settings),
            Some(Variant::Sdt) => {
                self.fit_online(|schema| self.sdt().start(schema), arguments, settings)
            }
            Some(Variant::C45) => fit::whole_table(self, arguments, settings),
        }
    }

    fn validate(&self, arguments: &validate::Arguments, settings: Settings) -> Result<Summary> {
        self.check(false)?;
        match self.variant {
            None => self.test_then_train(|schema| self.stream().start(schema), &arguments.data),
            Some(Variant::Sdt) => {
                self.test_then_train(|schema| self.sdt().start(schema), &arguments.data)
            }
            Some(Variant::C45) => validate::random_folds(self, arguments, settings),
        }
    }
}
