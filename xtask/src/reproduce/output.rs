//! Findings as a summary for the terminal, a page for the docs, and a site with the plots.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glassbox_report::Page;

use super::findings::{Cell, Claim, Findings, ResultTable};
use crate::paths;

const CLAIM_HEADER: [&str; 4] = ["The paper's claim", "Verdict", "Evidence", "Rule"];
const LEGEND: &str =
    "Brackets after a mean of ours hold its least and greatest value over the seeds.";

fn claim_row(claim: &Claim) -> Vec<String> {
    let timed = if claim.timed { " (timed)" } else { "" };
    let verdict = format!("{}{timed}", claim.verdict);
    vec![claim.statement.clone(), verdict, claim.evidence.clone(), claim.rule.clone()]
}

/// The header, then the rows.
fn records(table: &ResultTable) -> Vec<Vec<String>> {
    let rows = table.rows.iter().map(|(label, cells)| {
        [label.clone()].into_iter().chain(cells.iter().map(Cell::to_string)).collect()
    });
    [table.header.clone()].into_iter().chain(rows).collect()
}

/// The records less their timings, and less the rows and columns that hold nothing else.
fn untimed_records(table: &ResultTable) -> Vec<Vec<String>> {
    let kept: Vec<_> = (0..table.header.len().saturating_sub(1))
        .filter(|&column| !table.rows.iter().all(|(_, cells)| cells[column].is_timing()))
        .collect();
    let header =
        table.header.first().into_iter().chain(kept.iter().map(|at| &table.header[at + 1]));
    let mut records = vec![header.cloned().collect()];
    for (label, cells) in table.rows.iter().filter(|(_, cells)| !cells.iter().all(Cell::is_timing))
    {
        let shown =
            |&at: &usize| if cells[at].is_timing() { String::new() } else { cells[at].to_string() };
        records.push([label.clone()].into_iter().chain(kept.iter().map(shown)).collect());
    }
    records
}

/// A line for each claim.
pub(super) fn summary(name: &str, findings: &Findings) -> String {
    let claims = findings.claims.iter();
    let lines = claims
        .map(|claim| format!("\n  {:<14}  {}: {}", claim.verdict, claim.statement, claim.evidence));
    format!("{name}: {}{}", findings.title, lines.collect::<String>())
}

/// The paper's page in `docs/results/`. It leaves out timings, so that it is the same on every run.
pub(super) fn markdown(name: &str, findings: &Findings) -> String {
    let mut blocks = vec![
        format!("# {}", findings.title),
        findings.citation.clone(),
        format!(
            "`cargo xtask reproduce {name} --bless` writes this page. The plots and timings are in \
             `target/reproduce/index.html` after a run. {LEGEND}"
        ),
    ];
    blocks.extend(findings.notes.iter().cloned());
    let claims = findings.claims.iter().filter(|claim| !claim.timed).map(claim_row);
    let claims = [CLAIM_HEADER.map(String::from).to_vec()].into_iter().chain(claims).collect();
    let tables = findings.tables.iter().map(|table| (table.title.as_str(), untimed_records(table)));
    for (title, records) in [("Claims", claims)].into_iter().chain(tables) {
        if records.len() > 1 {
            blocks.extend([format!("## {title}"), markdown_table(&records)]);
        }
    }
    blocks.join("\n\n") + "\n"
}

fn markdown_table(records: &[Vec<String>]) -> String {
    let line = |record: &Vec<String>| {
        let cells: Vec<_> = record.iter().map(|cell| cell.replace('|', "\\|")).collect();
        format!("| {} |", cells.join(" | "))
    };
    let mut lines: Vec<_> = records.iter().map(line).collect();
    lines.insert(1, "|---".repeat(records[0].len()) + "|");
    lines.join("\n")
}

/// Writes `index.html`, and a folder of CSV and SVG files for each paper; returns the page's path.
pub(super) fn write_site(folder: &Path, results: &[(&str, Findings)]) -> Result<PathBuf> {
    let mut page = Page::new("The papers, reproduced");
    page.paragraph(format!(
        "{LEGEND} Each table and figure is also a CSV or SVG file in its paper's folder, beside this page."
    ));
    for (name, findings) in results {
        add_paper(&mut page, findings);
        write_files(&folder.join(name), findings)?;
    }
    let index = folder.join("index.html");
    paths::write(&index, page.html())?;
    Ok(index)
}

fn add_paper(page: &mut Page, findings: &Findings) {
    page.heading(&findings.title).paragraph(&findings.citation);
    for note in &findings.notes {
        page.paragraph(note);
    }
    page.subheading("Claims").table(CLAIM_HEADER, findings.claims.iter().map(claim_row));
    for table in &findings.tables {
        page.subheading(&table.title).table(&table.header, &records(table)[1..]);
    }
    page.subheading("Figures");
    for figure in &findings.figures {
        page.figure(figure.as_ref());
    }
}

fn write_files(folder: &Path, findings: &Findings) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| format!("cannot clear {}", folder.display()))?;
    }
    let mut taken = HashSet::new();
    let mut file_for = |title: &str| {
        let words: Vec<_> = title
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .take(12)
            .collect();
        let mut stem = words.join("-").to_lowercase();
        while stem.is_empty() || !taken.insert(stem.clone()) {
            stem.push('_');
        }
        folder.join(stem)
    };
    for figure in &findings.figures {
        let file = file_for(figure.title());
        paths::write(&file.with_extension("svg"), figure.svg())?;
        write_csv(&file, &figure.records())?;
    }
    for table in &findings.tables {
        write_csv(&file_for(&table.title), &records(table))?;
    }
    Ok(())
}

fn write_csv(file: &Path, records: &[Vec<String>]) -> Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    records.iter().try_for_each(|record| writer.write_record(record))?;
    paths::write(&file.with_extension("csv"), writer.into_inner()?)
}
