//! The three fitted models of `stream`, and their pictures.

use anyhow::Result;
use core_data::text::count;
use core_data::{Classification, Labels, Model, Table};
use glassbox_report::{BarChart, Chart, Page};
use stream_dt::{C45Model, Evaluation, Online, Period, SdtModel, StreamModel, Term};

use crate::Settings;
use crate::answers::Answers;
use crate::methods::Fitted;
use crate::summary::Summary;
use crate::verbs::update;

/// The most rules that a page lists in a table.
const LISTED_RULES: usize = 50;

impl Fitted for StreamModel {
    fn answers(&self, table: &Table) -> Result<Answers> {
        Ok(Answers::of_classes(&classes(self), &self.predict(table)?))
    }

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
            let class = core_data::numeric::argmax(&weighted.weights);
            let weight = weighted
                .weights
                .get(class)
                .map(|weight| format!("{} {weight:+.2}", classes[class]));
            [name, format!("{} {}", weighted.term, weight.unwrap_or_default())]
        });
        page.heading("The current rules").table(["Most useful first", "Rule"], rows).figure(&chart);
        Ok(())
    }

    fn run_update(&mut self, arguments: &update::Arguments, settings: Settings) -> Result<()> {
        go_on_learning(self, arguments, settings)
    }
}

impl Fitted for SdtModel {
    fn answers(&self, table: &Table) -> Result<Answers> {
        Ok(Answers::of_classes(&classes(self), &self.predict(table)?))
    }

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

    fn run_update(&mut self, arguments: &update::Arguments, settings: Settings) -> Result<()> {
        go_on_learning(self, arguments, settings)
    }
}

impl Fitted for C45Model {
    fn answers(&self, table: &Table) -> Result<Answers> {
        let answers: Vec<Classification> = self.predict(table)?;
        Ok(Answers::of_classes(&classes(self), &answers))
    }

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

fn go_on_learning(
    model: &mut (impl Online + Fitted),
    arguments: &update::Arguments,
    settings: Settings,
) -> Result<()> {
    let following = &arguments.following;
    let reader =
        model.reader(arguments.input.reader()).fields(model.target()).keep(&following.keep);
    let path = Some(arguments.model.as_path()).filter(|_| !arguments.dry_run);
    let followed = following.run(model, arguments.input.chunks(&reader)?, path, settings)?;
    let dry_run =
        if arguments.dry_run { " This was a dry run: the model file is as it was." } else { "" };
    let (rows, rules) = (count(followed.rows, "row"), count(model.rule_count(), "rule"));
    let summary =
        Summary::default().text(format_args!("Learned {rows}; the model has {rules}.{dry_run}"));
    let summary = summary.detail("rows", followed.rows).detail("rules", model.rule_count());
    following.print(summary.detail("update_s", followed.seconds), settings)
}

pub(super) fn protocol(delay: usize) -> String {
    match delay {
        0 => "Each row is answered, and then learned.".into(),
        _ => format!("Each row is answered, and learned {} later.", count(delay, "row")),
    }
}

pub(super) fn quality(evaluation: &Evaluation) -> Summary {
    Summary::default()
        .figure("rows", "rows", evaluation.rows())
        .figure("accuracy", "accuracy", evaluation.accuracy())
        .figure(
            "no_change",
            "accuracy of repeating the latest label",
            evaluation.no_change_accuracy(),
        )
        .figure(
            "majority",
            "accuracy of the commonest label so far",
            evaluation.majority_accuracy(),
        )
        .figure("kappa", "kappa", evaluation.kappa())
        .figure("kappa_temporal", "kappa-temporal", evaluation.kappa_temporal())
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
    page.heading("Following the given rows")
        .paragraph(format!(
            "A fresh model with the same settings goes through the rows in order. {}",
            protocol(delay)
        ))
        .table(["Measure", "Value"], quality(&evaluation).figures().iter().cloned())
        .figure(&chart);
    Ok(())
}
