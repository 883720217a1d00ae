//! `stream`: the adaptive rule model, SDT and C4.5.

use anyhow::{Result, ensure};
use glassbox_models::Spec;
use glassbox_models::stream_dt::{C45, Sdt, Stream};

use crate::follow::Following;
use crate::settings::Usage;

pub(super) const EXAMPLES: &[&str] = &[
    "prices.csv --target move",
    "- --target state --delay 48",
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
    /// The column of classes
    #[arg(long, value_name = "COL")]
    pub(crate) target: String,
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
    pub(super) fn check(&self, is_fitting: bool) -> Result<()> {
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

    pub(crate) fn variant_is_default(&self) -> bool {
        self.variant.is_none()
    }

    pub(super) fn is_online(&self) -> bool {
        self.variant != Some(Variant::C45)
    }

    pub(super) fn spec(&self) -> Spec {
        match self.variant {
            None => Spec::Stream(self.stream()),
            Some(Variant::Sdt) => Spec::Sdt(self.sdt()),
            Some(Variant::C45) => Spec::C45(C45::new(&self.target).pruning(!self.unpruned)),
        }
    }
}
