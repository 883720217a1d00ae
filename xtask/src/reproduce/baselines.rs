//! The recorded results in `xtask/baselines.toml`, and how a run differs from them.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::findings::{Content, Findings};
use crate::paths;

/// Runs are deterministic, so this only forgives a changed order of summing.
const RELATIVE_TOLERANCE: f64 = 1e-6;
/// For results that are zero but for rounding.
const ABSOLUTE_TOLERANCE: f64 = 1e-12;

const PREAMBLE: &str = "\
# What `cargo xtask reproduce --check` expects. Written by `cargo xtask reproduce --bless`.
# A list of three numbers is the mean, the least and the greatest over seeds.
";

/// Each paper's results by name.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Baselines(BTreeMap<String, Section>);

type Section = BTreeMap<String, Entry>;

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Entry {
    Number(f64),
    Spread([f64; 3]),
    Verdict(String),
}

impl Baselines {
    pub(super) fn of(results: &[(&str, Findings)]) -> Result<Self> {
        let sections = results.iter().map(|&(name, ref findings)| {
            let section = section(findings).with_context(|| format!("cannot record `{name}`"))?;
            Ok((name.to_owned(), section))
        });
        sections.collect::<Result<_>>().map(Self)
    }

    pub(super) fn read(file: &Path) -> Result<Self> {
        let parse = || anyhow::Ok(toml::from_str(&fs::read_to_string(file)?)?);
        parse().with_context(|| format!("cannot read {}", file.display()))
    }

    pub(super) fn write(&self, file: &Path) -> Result<()> {
        paths::write(file, format!("{PREAMBLE}\n{}", toml::to_string(self)?))
    }

    pub(super) fn count(&self) -> usize {
        self.0.values().map(Section::len).sum()
    }

    /// These baselines with the chosen papers' results taken from `found` instead.
    pub(super) fn replacing(mut self, found: Self, is_chosen: impl Fn(&str) -> bool) -> Self {
        self.0.retain(|paper, _| !is_chosen(paper));
        self.0.extend(found.0);
        self
    }

    /// A line for each result of the chosen papers that moved, appeared or vanished.
    pub(super) fn changes(&self, found: &Self, is_chosen: impl Fn(&str) -> bool) -> Vec<String> {
        let mut pairs: BTreeMap<_, [Option<&Entry>; 2]> = BTreeMap::new();
        for (side, baselines) in [self, found].into_iter().enumerate() {
            for (paper, section) in baselines.0.iter().filter(|(paper, _)| is_chosen(paper)) {
                for (name, entry) in section {
                    pairs.entry((paper, name)).or_default()[side] = Some(entry);
                }
            }
        }
        let changes = pairs.into_iter().filter_map(|((paper, name), pair)| {
            let change = match pair {
                [Some(old), Some(new)] if !old.matches(new) => format!("moved from {old} to {new}"),
                [Some(old), None] => format!("vanished (it was {old})"),
                [None, Some(new)] => format!("appeared as {new}"),
                _ => return None,
            };
            Some(format!("{paper}: `{name}` {change}"))
        });
        changes.collect()
    }
}

fn section(findings: &Findings) -> Result<Section> {
    let mut section = Section::new();
    let mut record = |name: String, entry: Entry| {
        ensure!(!entry.numbers().iter().any(|value| value.is_nan()), "`{name}` is not a number");
        ensure!(section.insert(name.clone(), entry).is_none(), "two results are named `{name}`");
        Ok(())
    };
    for table in &findings.tables {
        for (label, cells) in &table.rows {
            for (column, cell) in table.header[1..].iter().zip(cells) {
                let entry = match cell.0 {
                    Content::Number { value, .. } => Entry::Number(rounded(value)),
                    Content::Spread { spread, .. } => {
                        Entry::Spread([spread.mean, spread.least, spread.greatest].map(rounded))
                    }
                    Content::Text(_) | Content::Timing { .. } => continue,
                };
                record(format!("{} / {label} / {column}", table.title), entry)?;
            }
        }
    }
    for claim in &findings.claims {
        record(format!("Claim / {}", claim.statement), Entry::Verdict(claim.verdict.to_string()))?;
    }
    Ok(section)
}

/// Nine significant digits: well inside the tolerance, and short enough to read in a diff.
fn rounded(value: f64) -> f64 {
    format!("{value:.8e}").parse().unwrap_or(value)
}

impl Entry {
    fn numbers(&self) -> &[f64] {
        match self {
            Self::Number(value) => std::slice::from_ref(value),
            Self::Spread(values) => values,
            Self::Verdict(_) => &[],
        }
    }

    fn matches(&self, other: &Self) -> bool {
        if let (Self::Verdict(old), Self::Verdict(new)) = (self, other) {
            return old == new;
        }
        let close = |(a, b): (&f64, &f64)| {
            a == b
                || (a - b).abs() <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * a.abs().min(b.abs())
        };
        let (old, new) = (self.numbers(), other.numbers());
        old.len() == new.len() && old.iter().zip(new).all(close)
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value) => write!(f, "{value}"),
            Self::Spread([mean, least, greatest]) => write!(f, "{mean} ({least} to {greatest})"),
            Self::Verdict(verdict) => write!(f, "\"{verdict}\""),
        }
    }
}
