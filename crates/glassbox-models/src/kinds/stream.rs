//! The fitted models of `stream`, and their pictures.

use core_data::{Field, Labels, Model, Table};
use glassbox_report::{BarChart, Chart, Page};
use stream_dt::{
    C45Model, Evaluation, Live, NumberStreamModel, Online, Period, SdtModel, StreamModel, Term,
    WeightedTerm,
};

use crate::error::Result;
use crate::kinds::{Described, UpdateOptions};
use crate::scoring::protocol;
use crate::summary::Summary;
use crate::{AnyModel, TestThenTrain};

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

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        accuracy_over_time(page, self, table, self.delay())?;
        draw_terms(page, self.terms(), "log odds", |term| self.line(term));
        Ok(())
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

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        errors_over_time(page, self, table)?;
        draw_terms(page, self.terms(), self.target().map_or("", Field::name), |term| {
            self.line(term)
        });
        Ok(())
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

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        accuracy_over_time(page, self, table, 0)?;
        let rules = self.rules().into_iter().take(LISTED_RULES);
        let rows = rules.map(|rule| {
            [rule.to_string(), rule.appearances.to_string(), rule.conflicts.to_string()]
        });
        page.heading("The most confident rules").table(["Rule", "Appearances", "Conflicts"], rows);
        Ok(())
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

    fn illustrate(&self, page: &mut Page, _: Option<&Table>) -> Result<()> {
        let mut leaves = self.leaves();
        leaves.sort_by(|a, b| b.rows.total_cmp(&a.rows));
        let rows = leaves.iter().take(LISTED_RULES).map(|leaf| [leaf.to_string()]);
        page.heading("The largest leaves").table(["Rule (training rows/errors)"], rows);
        Ok(())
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

fn draw_terms(
    page: &mut Page,
    mut terms: Vec<WeightedTerm>,
    unit: &str,
    line: impl Fn(&WeightedTerm) -> String,
) {
    terms.retain(|one| one.influence > 0.0);
    if terms.is_empty() {
        return;
    }
    // The terms are too long for an axis, so the chart refers to the table.
    let names = (1..).map(|number| format!("Term {number}"));
    let drawn = &terms[..terms.len().min(DRAWN_TERMS)];
    let chart = BarChart::new(
        "How much each term moves answers",
        format!("Typical move ({unit})"),
        names.clone().take(drawn.len()),
    )
    .series("Influence", drawn.iter().map(|one| one.influence));
    let rows = names.zip(&terms).take(LISTED_RULES).map(|(name, one)| [name, line(one)]);
    page.heading("The current terms").figure(&chart).table(["Most telling first", "Term"], rows);
}

fn labelled<'a>(model: &impl Model, table: Option<&'a Table>) -> Option<&'a Table> {
    table.filter(|table| model.target().is_some_and(|target| table.column(target.name()).is_ok()))
}

/// As [`accuracy_over_time`], for a number.
fn errors_over_time(
    page: &mut Page,
    model: &NumberStreamModel,
    table: Option<&Table>,
) -> Result<()> {
    const PERIODS: usize = 100;
    let Some(table) = labelled(model, table) else { return Ok(()) };
    let mut trial = TestThenTrain::new(AnyModel::NumberStream(model.restarted()));
    let (length, mut periods) = (table.row_count().div_ceil(PERIODS).max(50), Vec::new());
    for first in (0..table.row_count()).step_by(length) {
        let before = trial.tally();
        trial.add(&table.slice(first..table.row_count().min(first + length))?)?;
        periods.push((trial.rows() as f64, trial.tally().since(before)));
    }
    periods.retain(|(_, tally)| tally.rows > 0);
    if periods.is_empty() {
        return Ok(());
    }
    let chart = Chart::new("Error over time", "Rows", "RMSE")
        .line("Model", periods.iter().map(|&(end, tally)| (end, tally.model())))
        .line("Latest value", periods.iter().map(|&(end, tally)| (end, tally.baseline())));
    add_trial(page, model.status().delay, &trial.of_numbers()?, &chart);
    Ok(())
}

fn add_trial(page: &mut Page, delay: usize, findings: &Summary, chart: &Chart) {
    page.heading("Following the given rows").paragraph(format!(
        "A fresh model with the same settings goes through the rows in order. {}",
        protocol(delay)
    ));
    findings.add_to(page);
    page.figure(chart);
}

/// A fresh model is tested, since the saved one may have learned these very rows.
fn accuracy_over_time(
    page: &mut Page,
    model: &impl Online,
    table: Option<&Table>,
    delay: usize,
) -> Result<()> {
    let Some(table) = labelled(model, table) else { return Ok(()) };
    let mut evaluation = Evaluation::new().delay(delay);
    model.restarted().evaluate(table, &mut evaluation)?;
    if evaluation.rows() == 0 {
        return Ok(());
    }
    let periods = evaluation.periods();
    let line =
        |share: fn(&Period) -> f64| periods.iter().map(move |p| (p.end as f64, 100.0 * share(p)));
    let chart = Chart::new("Accuracy over time", "Rows", "Accuracy (%)")
        .line("Model", line(|period| period.accuracy))
        .line("Latest label", line(|period| period.no_change_accuracy))
        .line("Commonest label", line(|period| period.majority_accuracy));
    add_trial(page, delay, &Summary::of_evaluation(&evaluation), &chart);
    Ok(())
}
