//! The three fitted models of `stream`, and their pictures.

use core_data::text;
use core_data::{Labels, Model, Table};
use glassbox_report::{BarChart, Chart, Page};
use stream_dt::{C45Model, Evaluation, Online, Period, SdtModel, StreamModel, Term};

use crate::error::Result;
use crate::kinds::{Described, UpdateOptions};
use crate::scoring::protocol;
use crate::summary::Summary;

/// The most rules that a page lists in a table.
const LISTED_RULES: usize = 50;

impl Described for StreamModel {
    fn summary(&self) -> Summary {
        online_summary(self)
    }

    fn structure(&self) -> Summary {
        let (rules, others): (Vec<_>, Vec<_>) = self
            .terms()
            .into_iter()
            .partition(|weighted| matches!(weighted.term, Term::Rule { .. }));
        outline(self)
            .detail("rows", self.rows_learned())
            .detail("rules", rules)
            .detail("terms", others)
    }

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        accuracy_over_time(page, self, table, self.delay())?;
        let (mut terms, classes) = (self.terms(), classes(self));
        terms.retain(|weighted| matches!(weighted.term, Term::Rule { .. }));
        if terms.is_empty() {
            return Ok(());
        }
        // The names are too long for an axis, so the chart refers to a table.
        let names = (1..=terms.len()).map(|number| format!("Rule {number}"));
        let is_binary = classes.len() == 2;
        let axis = if is_binary {
            format!("Weight for {}, against {}", classes[1], classes[0])
        } else {
            "Weight".into()
        };
        let mut chart =
            BarChart::new("What each rule adds to a class's score", axis, names.clone());
        for (class, label) in classes.iter().enumerate().skip(is_binary.into()).take(8) {
            chart = chart.series(
                label.as_str(),
                terms.iter().map(|t| t.weights.get(class).copied().unwrap_or(0.0)),
            );
        }
        let rows = names.zip(&terms).map(|(name, weighted)| {
            let class = core_data::internal::numeric::argmax(&weighted.weights);
            let weight = weighted
                .weights
                .get(class)
                .map(|weight| format!("{} {}", classes[class], text::signed(text::score(*weight))));
            [name, format!("{} {}", weighted.term, weight.unwrap_or_default())]
        });
        page.heading("The current rules").table(["Most useful first", "Rule"], rows).figure(&chart);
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

fn online_summary(model: &impl Online) -> Summary {
    Summary::default()
        .text("The model file holds the latest training rows, which its next rules will come from.")
        .figure("rules", "rules", model.rule_count())
}

/// A fresh model is tested, since the saved one may have learned these very rows.
fn accuracy_over_time(
    page: &mut Page,
    model: &impl Online,
    table: Option<&Table>,
    delay: usize,
) -> Result<()> {
    let has_target =
        |table: &&Table| model.target().is_some_and(|target| table.column(target.name()).is_ok());
    let Some(table) = table.filter(has_target) else { return Ok(()) };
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
    page.heading("Following the given rows").paragraph(format!(
        "A fresh model with the same settings goes through the rows in order. {}",
        protocol(delay)
    ));
    Summary::of_evaluation(&evaluation).add_to(page);
    page.figure(&chart);
    Ok(())
}
