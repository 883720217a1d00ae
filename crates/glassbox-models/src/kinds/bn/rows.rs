//! What a network says of the given rows: which nodes changed, and which rows are oddest.

use bn_em_hs::{Changes, Surprises};
use core_data::Model;
use core_data::text::{self, listed};

use crate::draft::Draft;
use crate::error::{Error, Result};

const ODDEST_ROWS: usize = 10;
const ODDEST_CELLS: usize = 3;

pub(super) fn changes(draft: &mut Draft<'_>, changes: &Changes) {
    let changed = changes.changed();
    if changed.is_empty() {
        draft.page.paragraph("On the given rows, no node was found to have changed.");
        return;
    }
    draft.warnings.push(format!("in the given rows, {} changed", listed(&changed)).into());
    draft.page.heading("Which nodes changed").paragraph(
        "Each node is tested on the given rows for a change in how it depends on its parents. \
         Those that changed are highlighted in the graph.",
    );
    let rows = changes.nodes.iter().map(|node| {
        let p_value = node.p_value.map(text::score).unwrap_or_default();
        let finding = node.finding.iter().map(|finding| format!(" {finding}"));
        [node.node.clone(), node.verdict.to_string() + &String::from_iter(finding), p_value]
    });
    draft.page.table(["Node", "Finding", "Corrected p-value"], rows);
}

pub(super) fn oddest(
    draft: &mut Draft<'_>,
    model: &impl Model<Explanation = Surprises, Error: Into<Error>>,
) -> Result<()> {
    let Some(table) = draft.table else { return Ok(()) };
    let answers = model.answers(table).map_err(Into::into)?;
    let (Some(oddness), Some(logs)) = (answers.oddness, answers.log_densities) else {
        return Ok(());
    };
    let mut rows: Vec<usize> = (0..oddness.len()).filter(|&row| !logs[row].is_nan()).collect();
    rows.sort_by(|&a, &b| oddness[b].total_cmp(&oddness[a]).then(logs[a].total_cmp(&logs[b])));
    let line = |&row: &usize| {
        let surprises = model.explain(table, row).map_err(Into::into)?;
        let cells = surprises.nodes.iter().take(ODDEST_CELLS).map(|cell| match &cell.expected {
            _ if !draft.shows_cases => cell.node.clone(),
            Some(expected) => format!("{} = {} (expected {expected})", cell.node, cell.value),
            None => format!("{} = {}", cell.node, cell.value),
        });
        let cells = cells.collect::<Vec<_>>().join(", ");
        Ok([(row + 1).to_string(), text::percent(oddness[row]), text::score(logs[row]), cells])
    };
    let lines = rows.iter().take(ODDEST_ROWS).map(line).collect::<Result<Vec<_>>>()?;
    draft.page.heading("The oddest rows").paragraph(
        "A row's oddness is the share of the network's own rows that are less odd. Rows are counted from 1.",
    );
    draft.page.table(["Row", "Oddness", "Log-density", "Most surprising columns"], lines);
    Ok(())
}
