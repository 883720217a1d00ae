//! Findings as a summary for the terminal, a page for the docs, and a site with the plots.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glassbox_report::Page;

use super::findings::{Cell, Claim, Findings, Headline, ResultTable, Verdict};
use crate::paths;

const CLAIM_HEADER: [&str; 4] = ["Claim", "Verdict", "Evidence", "Rule"];
const NOTES: &str = "How it was run, and what was reconstructed";
const LEGEND: &str =
    "Brackets after a mean of ours hold its least and greatest value over the seeds.";

fn claim_row(claim: &Claim) -> Vec<String> {
    let verdict = claim.verdict.to_string();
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
             `target/reproduce/index.html` after a run. {LEGEND} {}",
            Verdict::SEEDS_RULE
        ),
    ];
    let claims = findings.claims.iter().map(claim_row);
    let claims = [CLAIM_HEADER.map(String::from).to_vec()].into_iter().chain(claims).collect();
    let tables = findings.tables.iter().map(|table| (table.title.as_str(), untimed_records(table)));
    for (title, records) in [("Claims", claims)].into_iter().chain(tables) {
        if records.len() > 1 {
            blocks.extend([format!("## {title}"), markdown_table(&records)]);
        }
    }
    blocks.extend(findings.notes.first().map(|_| format!("## {NOTES}")));
    blocks.extend(findings.notes.iter().cloned());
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
    add_overview(&mut page, results);
    for (name, findings) in results {
        add_paper(&mut page, findings);
        write_files(&folder.join(name), findings)?;
    }
    let index = folder.join("index.html");
    paths::write(&index, page.html())?;
    Ok(index)
}

fn add_overview(page: &mut Page, results: &[(&str, Findings)]) {
    let papers = || results.iter().map(|(_, findings)| findings);
    let rows = papers().flat_map(|findings| {
        findings.claims.iter().filter_map(|claim| {
            let Headline { words, paper, ours } = claim.headline.as_ref()?;
            Some(
                [&findings.title, words, paper, ours, &claim.verdict.to_string()]
                    .map(String::clone),
            )
        })
    });
    page.contents(["Paper", "Its headline claim", "Its figure", "Ours", "Verdict"], rows);
    page.paragraph(format!(
        "{} {LEGEND} Much had to be reconstructed, so a claim that fails here is not thereby refuted. \
         Each table and figure is also a CSV or SVG file in its paper's folder, beside this page.",
        Verdict::SEEDS_RULE
    ));
    for findings in papers() {
        for plot in findings.figures.iter().filter(|plot| plot.is_headline) {
            page.captioned_figure(&findings.title, plot.figure.as_ref());
        }
    }
}

fn add_paper(page: &mut Page, findings: &Findings) {
    let add_figures = |page: &mut Page, tables: usize| {
        for plot in findings.figures.iter().filter(|plot| plot.tables_before == tables) {
            page.figure(plot.figure.as_ref());
        }
    };
    page.heading(&findings.title).paragraph(&findings.citation);
    add_figures(page, 0);
    page.subheading("Claims").table(CLAIM_HEADER, findings.claims.iter().map(claim_row));
    for (table, number) in findings.tables.iter().zip(1..) {
        page.subheading(&table.title).table(&table.header, &records(table)[1..]);
        add_figures(page, number);
    }
    page.subheading(NOTES);
    for note in &findings.notes {
        page.paragraph(note);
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
    for figure in findings.figures.iter().map(|plot| &plot.figure) {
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
