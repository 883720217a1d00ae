//! What stray points do to the two spatial trees.

use anyhow::Result;
use rayon::prelude::*;
use spatial_dt::generate::{Layout, landslides};
use spatial_dt::{Column, Criterion, Learner, Table};

use super::layouts::{ROWS, SEEDS, accuracy, halves};
use super::{TREES, landslide_tree};
use crate::reproduce::{Cell, Findings, Spread, Verdict};

/// One row in so many strays, as in case 2.
const STRAY_EVERY: usize = 20;

/// What the strays change for one tree.
struct Effect {
    /// In percent of the entropy without them.
    entropy: f64,
    /// In points.
    accuracy: f64,
}

fn with_strays(table: &Table, seed: u64) -> Result<Table> {
    let anywhere = landslides(Layout::Uniform, ROWS, SEEDS + seed);
    ["x", "y"].into_iter().try_fold(table.clone(), |table, axis| {
        let sources = [table.column(axis)?, anywhere.column(axis)?];
        let moved = (0..ROWS).map(|row| sources[usize::from(row % STRAY_EVERY == 0)].encoded(row));
        Ok(table.with(Column::numbers(axis, moved))?)
    })
}

fn effect(criterion: Criterion, seed: u64) -> Result<Effect> {
    let (tree, clean) = (landslide_tree(criterion), landslides(Layout::Ellipse, ROWS, seed));
    let measure = |table: &Table| -> Result<_> {
        let [train, test] = halves(table)?;
        Ok((tree.entropy(table)?, accuracy(&tree.fit(&train)?, &test)?))
    };
    let (before, after) = (measure(&clean)?, measure(&with_strays(&clean, seed)?)?);
    Ok(Effect { entropy: 100.0 * (after.0 / before.0 - 1.0), accuracy: after.1 - before.1 })
}

pub(super) fn report(findings: &mut Findings) -> Result<()> {
    findings.note(
        "The test of outliers is ours. It moves one row in 20 of case 3 to anywhere on the map, and \
         leaves its attributes and class. The paper's trees read places only to choose attributes, \
         so their accuracy has little to lose.",
    );
    let effects = |tree: usize| -> Result<Vec<Effect>> {
        (0..SEEDS).into_par_iter().map(|seed| effect(TREES[tree].1, seed)).collect()
    };
    let (euclidean, proposal) = (effects(1)?, effects(2)?);
    let header = ["Tree", "Change in entropy (%)", "Change in accuracy (points)"];
    let table = findings.table("With 5% outliers, in case 3", header);
    for ((name, _), effects) in TREES[1..].iter().zip([&euclidean, &proposal]) {
        let spread = |part: fn(&Effect) -> f64| Cell::spread(effects.iter().map(part), 1);
        table.row(name, [spread(|one| one.entropy), spread(|one| one.accuracy)]);
    }
    let rise = |effects: &[Effect]| Spread::of(effects.iter().map(|one| one.entropy)).mean;
    let pairs = proposal.iter().zip(&euclidean);
    findings.claim(
        "The proposal resists outliers: its entropy",
        "they move it by a smaller share than the Euclidean entropy",
        format!("it rises by {:.1}%, against {:.1}%", rise(&proposal), rise(&euclidean)),
        Verdict::over_seeds(pairs.map(|(own, other)| own.entropy.abs() < other.entropy.abs())),
    );
    findings.claim(
        "The proposal resists outliers: its accuracy",
        "they cost it under a point",
        format!("it changes by {:.1}", Spread::of(proposal.iter().map(|one| one.accuracy))),
        Verdict::over_seeds(proposal.iter().map(|one| one.accuracy > -1.0)),
    );
    Ok(())
}
