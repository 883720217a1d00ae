//! The fitted models of `stream`, and their pictures.

use core_data::{Labels, Model, Table};
use glassbox_report::{BarChart, Page};
use stream_dt::{
    C45, C45Model, Live, NumberStreamModel, Online, SdtModel, StreamModel, Term, WeightedTerm,
};

use crate::draft::Draft;
use crate::error::Result;
use crate::kinds::{Described, Fitting, UpdateOptions, large_leaves, target_name};
use crate::spec::Spec;
use crate::summary::Summary;

const FOLLOWS: &str =
    "It follows the latest rows, so it stays this good only while labels keep coming.";

/// The most rules that a page lists in a table.
const LISTED_RULES: usize = 50;

/// The most terms that a page draws.
const DRAWN_TERMS: usize = 20;

impl Described for StreamModel {
    fn summary(&self) -> Summary {
        match self.centre_count() {
            0 => online_summary(self).detail("centres", 0),
            centres => online_summary(self).figure("centres", "centres", centres),
        }
    }

    fn structure(&self) -> Summary {
        outline(self).and(terms_by_kind(self, self.terms()))
    }

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        let terms = self.terms();
        let lines = terms.iter().map(|term| without_centres(draft, self.line(term), &terms));
        let lines = lines.take(DRAWN_TERMS).collect();
        draw_terms(&mut draft.page, &terms, "log odds", lines);
        Ok(())
    }

    fn caveat(&self) -> &'static str {
        FOLLOWS
    }

    fn leading_inputs(&self) -> Vec<String> {
        columns_of(self.terms())
    }

    fn printing(&self, draft: &Draft<'_>) -> String {
        without_centres(draft, self.to_string(), &self.terms())
    }

    fn learn_more(&mut self, table: &Table, _: &UpdateOptions) -> Result<Summary> {
        super::update(self, table)
    }
}

impl Described for NumberStreamModel {
    fn summary(&self) -> Summary {
        online_summary(self)
    }

    fn structure(&self) -> Summary {
        terms_by_kind(self, self.terms())
    }

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        let terms = self.terms();
        let lines = terms.iter().take(DRAWN_TERMS).map(|term| self.line(term)).collect();
        draw_terms(&mut draft.page, &terms, target_name(self), lines);
        Ok(())
    }

    fn caveat(&self) -> &'static str {
        FOLLOWS
    }

    fn leading_inputs(&self) -> Vec<String> {
        columns_of(self.terms())
    }

    fn learn_more(&mut self, table: &Table, _: &UpdateOptions) -> Result<Summary> {
        super::update(self, table)
    }
}

impl Described for SdtModel {
    fn summary(&self) -> Summary {
        online_summary(self)
    }

    fn structure(&self) -> Summary {
        outline(self).detail("rows", self.rows_learned()).detail("rules", self.rules())
    }

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        let rules = self.rules().into_iter().take(LISTED_RULES);
        let rows = rules.map(|rule| {
            [rule.to_string(), rule.appearances.to_string(), rule.conflicts.to_string()]
        });
        draft
            .page
            .heading("The most confident rules")
            .table(["Rule", "Appearances", "Conflicts"], rows);
        Ok(())
    }

    fn caveat(&self) -> &'static str {
        "Its rules are never checked against fresh rows."
    }

    fn learn_more(&mut self, table: &Table, _: &UpdateOptions) -> Result<Summary> {
        super::update(self, table)
    }
}

impl Described for C45Model {
    fn summary(&self) -> Summary {
        Summary::default().figure("rules", "leaves", self.leaf_count())
    }

    fn structure(&self) -> Summary {
        outline(self).detail("rules", self.leaves())
    }

    fn illustrate(&self, _: &mut Draft<'_>) -> Result<()> {
        Ok(())
    }

    fn caveat(&self) -> &'static str {
        "A small leaf's probabilities are surer than its rows warrant."
    }

    fn leading_inputs(&self) -> Vec<String> {
        let mut tests: Vec<_> = self
            .leaves()
            .into_iter()
            .flat_map(|leaf| leaf.conditions.into_iter().enumerate())
            .collect();
        tests.sort_by_key(|(depth, _)| *depth);
        tests.into_iter().map(|(_, test)| test.column).collect()
    }

    fn printing(&self, draft: &Draft<'_>) -> String {
        large_leaves(draft, self.leaves().iter().map(|leaf| (leaf.rows, leaf.to_string())))
    }

    fn fitting(&self) -> Result<Fitting> {
        Ok(Fitting::of(self.provenance(), C45::new(target_name(self)), Spec::C45))
    }
}

fn classes(model: &impl Model) -> Labels {
    model.target().map(|target| target.labels().clone()).unwrap_or_default()
}

fn outline(model: &impl Model) -> Summary {
    Summary::default().detail("classes", classes(model))
}

fn online_summary(model: &impl Live) -> Summary {
    let status = model.status();
    let waiting = model.key().map_or("", |_| ", and those that wait for their labels");
    let summary = Summary::default()
        .text(format_args!("The model file holds the latest training rows, which its next rules will come from{waiting}."))
        .figure("rules", "rules", status.rules);
    match status.latest_change {
        Some(row) => summary.figure("latest_change", "latest change of concept, near row", row),
        None => summary,
    }
}

fn terms_by_kind(model: &impl Live, mut terms: Vec<WeightedTerm>) -> Summary {
    let rules: Vec<_> = terms.extract_if(.., |one| matches!(one.term, Term::Rule { .. })).collect();
    let centres: Vec<_> =
        terms.extract_if(.., |one| matches!(one.term, Term::Centre { .. })).collect();
    Summary::default()
        .detail("rows", model.status().rows)
        .detail("rules", rules)
        .detail("centres", centres)
        .detail("terms", terms)
}

/// `lines` words the first of the terms.
fn draw_terms(page: &mut Page, terms: &[WeightedTerm], unit: &str, lines: Vec<String>) {
    let influences = terms.iter().map(|one| one.influence).take_while(|&size| size > 0.0);
    // The terms are too long for an axis, so the chart refers to the table.
    let names = (1..=influences.clone().count().min(lines.len())).map(|at| format!("Term {at}"));
    if names.clone().next().is_none() {
        return;
    }
    let axis = format!("Typical move ({unit})");
    let chart = BarChart::new("How much each term moves answers", axis, names.clone());
    page.heading("The most telling terms").figure(&chart.series("", influences));
    page.table(["", "Term"], names.zip(lines).map(|(name, line)| [name, line]));
}

/// The columns that terms read, in the terms' order.
fn columns_of(terms: Vec<WeightedTerm>) -> Vec<String> {
    let columns = |one: WeightedTerm| match one.term {
        Term::Linear { column, .. } => vec![column],
        Term::Rule { conditions } => conditions.into_iter().map(|test| test.column).collect(),
        Term::Centre { position } => position.into_iter().map(|(column, _)| column).collect(),
        _ => Vec::new(),
    };
    terms.into_iter().filter(|one| one.influence > 0.0).flat_map(columns).collect()
}

/// A centre starts at a row, and may never have left it.
fn without_centres(draft: &Draft<'_>, text: String, terms: &[WeightedTerm]) -> String {
    let is_hidden =
        |one: &&WeightedTerm| !draft.shows_cases && matches!(one.term, Term::Centre { .. });
    let hide = |text: String, one: &WeightedTerm| {
        text.replace(&one.term.to_string(), "NEAR a centre THEN")
    };
    terms.iter().filter(is_hidden).fold(text, hide)
}
