//! A network's tables of probabilities, in a report.

use bn_em_hs::{Network, NodeSummary, TableLine};
use core_data::text::{count, percent};

use crate::draft::Draft;

const TABLES_SHOWN: usize = 60;
const LINES_SHOWN: usize = 16;
const CATEGORIES_SHOWN: usize = 8;

pub(super) fn add(draft: &mut Draft<'_>, network: &Network) {
    let mut nodes = network.summary();
    nodes.retain(|node| !node.table.is_empty());
    if nodes.is_empty() {
        return;
    }
    draft.page.heading("The probability tables").paragraph(
        "Each line is a combination of a node's parents, with the probability of each of its \
         categories. The commonest lines come first.",
    );
    nodes.iter().take(TABLES_SHOWN).for_each(|node| table(draft, node));
    if nodes.len() > TABLES_SHOWN {
        let more = count(nodes.len() - TABLES_SHOWN, "more table");
        draft.page.paragraph(format!("Not shown: {more}."));
    }
}

fn table(
    draft: &mut Draft<'_>,
    NodeSummary { name, parents, categories, table, .. }: &NodeSummary,
) {
    let rows = |line: &TableLine| line.rows.unwrap_or(0.5);
    let is_shown = |line: &&TableLine| line.rows.is_none_or(|rows| rows >= draft.min_rows() as f64);
    let mut lines: Vec<&TableLine> = table.iter().filter(is_shown).collect();
    lines.sort_by(|a, b| rows(b).total_cmp(&rows(a)));
    lines.truncate(LINES_SHOWN);
    let weight = |code: usize| table.iter().map(|line| rows(line) * line.probabilities[code]).sum();
    let mut codes: Vec<(f64, usize)> = (0..categories.len()).map(|at| (weight(at), at)).collect();
    codes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut codes: Vec<usize> = codes.iter().take(CATEGORIES_SHOWN).map(|code| code.1).collect();
    codes.sort_unstable();

    let mut title = name.clone();
    if lines.len() < table.len() {
        title += &format!(", {} of {} lines", lines.len(), table.len());
    }
    if codes.len() < categories.len() {
        title += &format!(", {} of {} categories", codes.len(), categories.len());
    }
    let is_counted = table.iter().any(|line| line.rows.is_some());
    let given = parents.iter().map(|parent| format!("If {parent} is"));
    let header = given.chain(codes.iter().map(|&code| categories[code].clone()));
    let cells = |line: &&TableLine| {
        let given =
            (0..parents.len()).map(|at| line.given.get(at).map_or("(other)", |own| own).into());
        let shares = codes.iter().map(|&code| percent(line.probabilities[code]));
        let rows =
            is_counted.then(|| line.rows.map(|rows| format!("{rows:.0}")).unwrap_or_default());
        given.chain(shares).chain(rows).collect::<Vec<String>>()
    };
    let header = header.chain(is_counted.then(|| "Rows".into()));
    draft.page.titled_table(title, header, lines.iter().map(cells));
}
