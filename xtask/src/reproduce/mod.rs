//! `cargo xtask reproduce`: the papers' experiments.
//!
//! Each paper is a module with one function that returns its [`Findings`], listed in `PAPERS`.
//! `baselines` checks the findings, and `output` writes them as pages.

mod baselines;
pub(crate) mod bn;
pub(crate) mod cbr;
mod findings;
pub(crate) mod granular;
mod output;
pub(crate) mod spatial;
pub(crate) mod stream;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use self::baselines::Baselines;
pub use self::findings::{Cell, Claim, Findings, ResultTable, Spread, Verdict};
use crate::paths;

/// A paper's name, and the function that runs its experiments.
type Paper = (&'static str, fn() -> Result<Findings>);

#[rustfmt::skip]
const PAPERS: &[Paper] = &[
    ("cbr-cluster", cbr::run),
    ("stream-dt", stream::run),
    ("granular-ifcm", granular::run),
    ("spatial-dt", spatial::run),
    ("bn-em-hs", bn::run),
];

/// What to reproduce, and what to do with the results.
#[derive(clap::Args, Debug, Default)]
pub struct Options {
    /// One paper [default: all]
    #[arg(value_parser = PAPERS.iter().map(|paper| paper.0).collect::<Vec<_>>())]
    paper: Option<String>,
    /// Fail if a result differs from xtask/baselines.toml or docs/results/
    #[arg(long, conflicts_with = "bless")]
    check: bool,
    /// Accept the results: rewrite xtask/baselines.toml and docs/results/
    #[arg(long)]
    bless: bool,
}

/// Runs the experiments, prints a summary and writes `target/reproduce/`.
pub fn run(options: &Options) -> Result<()> {
    reproduce(options, PAPERS, paths::root())
}

fn reproduce(options: &Options, papers: &[Paper], root: &Path) -> Result<()> {
    let start = Instant::now();
    let is_chosen = |name: &str| options.paper.as_deref().is_none_or(|chosen| chosen == name);
    let chosen: Vec<_> = papers.iter().filter(|paper| is_chosen(paper.0)).collect();
    let results = run_papers(&chosen)?;
    for (name, findings) in &results {
        println!("{}\n", output::summary(name, findings));
    }
    let index = output::write_site(&root.join("target/reproduce"), &results)?;
    println!("Wrote {} in {:.1} s.", index.display(), start.elapsed().as_secs_f64());

    let found = Baselines::of(&results)?;
    let file = root.join("xtask/baselines.toml");
    let mut pages = results.iter().map(|(name, findings)| {
        (format!("docs/results/{name}.md"), output::markdown(name, findings))
    });
    if options.bless {
        Baselines::read(&file)?.replacing(found, is_chosen).write(&file)?;
        pages.try_for_each(|(page, text)| paths::write(&root.join(page), text))?;
        println!("Rewrote xtask/baselines.toml and docs/results/.");
    } else if options.check {
        let mut changes = Baselines::read(&file)?.changes(&found, is_chosen);
        for (page, text) in pages {
            if !fs::read_to_string(root.join(&page))
                .is_ok_and(|saved| saved.lines().eq(text.lines()))
            {
                changes.push(format!("{page} is out of date"));
            }
        }
        ensure!(
            changes.is_empty(),
            "the results have changed:\n  {}\nIf that is intended, run `cargo xtask reproduce --bless`.",
            changes.join("\n  ")
        );
        println!("All {} results match the baselines.", found.count());
    }
    Ok(())
}

fn run_papers(papers: &[&Paper]) -> Result<Vec<(&'static str, Findings)>> {
    let style =
        ProgressStyle::with_template("{spinner} {bar:20} {pos}/{len} papers, {elapsed} {msg}")?;
    let progress = ProgressBar::new(papers.len() as u64).with_style(style);
    progress.enable_steady_tick(Duration::from_millis(200));
    let results = papers.par_iter().map(|&&(name, run)| {
        let findings = run().with_context(|| format!("cannot reproduce `{name}`"))?;
        progress.set_message(format!("({name} is done)"));
        progress.inc(1);
        Ok((name, findings))
    });
    let results = results.collect();
    progress.finish_and_clear();
    results
}

#[cfg(test)]
mod tests;
