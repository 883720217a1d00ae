//! A page's first lines, for someone who will read no more.

use core_data::metrics::Metric;
use core_data::text::{count, listed, percent, quoted};
use core_data::{Field, Message, Note, Wording};

use super::assessment::{Assessment, Measured};
use crate::kinds::Described;
use crate::model::{AnyModel, with_model};
use crate::scoring::{is_no_better, lead, margin, notable, shown, with_error};

/// Figures from fewer rows than this get a warning.
const FEW_ROWS: usize = 100;
/// So does a class of which a smaller share is found.
const POOR_RECALL: f64 = 0.5;
const LISTED_REMARKS: usize = 4;

pub(super) fn findings(
    model: &AnyModel,
    assessment: &Assessment,
    own_warnings: Vec<Message>,
    wording: Wording<'_>,
) -> [(&'static str, Vec<String>); 4] {
    let how_well = match assessment {
        Assessment::Measured(measured) => vec![how_well(measured), measured.method.clone()],
        Assessment::Unmeasured(reason) => {
            vec![format!("Not measured: {}.", reason.worded(wording))]
        }
    };
    let measured = assessment.measured().map(warnings).unwrap_or_default();
    let warnings = measured.into_iter().chain(own_warnings).chain(remarks(model));
    let mut warnings: Vec<String> = warnings.map(|one| sentence(&one.worded(wording))).collect();
    warnings.push(with_model!(model, |model| model.caveat()).into());
    [
        ("Predicts", vec![subject(model)]),
        ("How well", how_well),
        ("From", vec![inputs(model)]),
        ("Beware", warnings),
    ]
}

fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

fn subject(model: &AnyModel) -> String {
    match model.target().map(|target| (quoted(target.name()), target.labels())) {
        None if model.is_clustering() => "How far a row belongs to each cluster.".into(),
        None => "Any column from the others, and how odd a row is.".into(),
        Some((name, labels)) if labels.is_empty() => format!("{name}, a number."),
        Some((name, labels)) => {
            format!("{name}, one of {}: {}.", count(labels.len(), "class"), listed(labels))
        }
    }
}

fn inputs(model: &AnyModel) -> String {
    const NAMED: usize = 5;
    let all: Vec<&str> = model.schema().fields().iter().map(Field::name).collect();
    let mut leading: Vec<String> = Vec::new();
    for name in with_model!(model, |model| model.leading_inputs()) {
        if leading.len() < NAMED && !leading.contains(&name) {
            leading.push(name);
        }
    }
    match count(all.len(), "column") {
        columns if leading.is_empty() => format!("{columns}: {}.", listed(&all)),
        columns => format!("{columns}, chiefly {}.", listed(&leading)),
    }
}

fn how_well(measured: &Measured) -> String {
    let figures = measured.scorecard.figures();
    let Some(first) = figures.first() else { return String::new() };
    let plain = match first.metric {
        Metric::Accuracy => "always answering the commonest class",
        _ => "always answering the mean",
    };
    let rivals = first.baseline.map(|value| (plain, value)).into_iter().chain(measured.rival);
    let rivals = rivals.map(|(name, value)| format!("{} for {name}", shown(first.metric, value)));
    let against = match rivals.collect::<Vec<_>>().join(" and ") {
        none if none.is_empty() => none,
        rivals => format!(", against {rivals}"),
    };
    let mut text = sentence(&format!("{} {}{against}", first.metric, with_error(first)));
    if let Some(coverage) = figures.iter().find(|figure| figure.metric == Metric::Coverage) {
        let asked = measured.scorecard.quality().coverage_asked();
        let asked = asked.map(|asked| format!(", where {} was asked", percent(asked)));
        let (covered, asked) = (percent(coverage.value), asked.unwrap_or_default());
        text += &format!(" Its intervals cover {covered} of the rows{asked}.");
    }
    text
}

fn warnings(measured: &Measured) -> Vec<Message> {
    let Measured { scorecard, cautions, notes, rival, blocked, .. } = measured;
    let (quality, figures, mut found) = (scorecard.quality(), scorecard.figures(), Vec::new());
    if is_no_better(&figures) {
        found.push("it is not clearly better than the baseline".to_owned());
    }
    if let Some((first, (name, value))) = figures.first().zip(*rival) {
        let is_near = lead(first, value) <= margin(first);
        found.extend(is_near.then(|| format!("it is not clearly better than {name}")));
    }
    let mut missed = quality.by_class();
    missed.retain(|class| class.recall < POOR_RECALL);
    missed.sort_by_key(|class| std::cmp::Reverse(class.rows));
    found.extend(missed.first().map(|class| {
        let others = match missed.len() - 1 {
            0 => String::new(),
            others => format!(", and under half of {}", count(others, "more class")),
        };
        let (right, rows) =
            ((class.recall * class.rows as f64).round(), count(class.rows as usize, "row"));
        format!("it finds {right} of the {rows} of class {}{others}", quoted(&class.class))
    }));
    let coverage = figures.iter().find(|figure| figure.metric == Metric::Coverage);
    if let Some((got, asked)) = coverage.zip(quality.coverage_asked())
        && got.value + margin(got) < asked
    {
        found.push("its intervals cover fewer rows than was asked".into());
    }
    found.extend(blocked.iter().map(|figure| {
        format!("in new parts of the map, its {} is {}", figure.metric, with_error(figure))
    }));
    if quality.rows() < FEW_ROWS {
        found.push(format!("the figures rest on only {}", count(quality.rows(), "row")));
    }
    if cautions.unanswered > 0 {
        found.push(format!("it could not answer {}", count(cautions.unanswered, "row")));
    }
    let mut answered = cautions.clone();
    // The cause would quote a row's cells.
    answered.first_cause = None;
    let remarks = notes.iter().filter(|note| matches!(note, Note::Remark(_))).cloned();
    let notes = remarks.chain(notable(&answered, quality.rows()));
    found.into_iter().map(Message::from).chain(notes.map(|note| note.message())).collect()
}

/// What fitting found amiss, such as a leak. A remark with a remedy only tells of a choice.
fn remarks(model: &AnyModel) -> impl Iterator<Item = Message> {
    let remarks = model.notes().iter().filter_map(|note| match note {
        Note::Remark(remark) if remark.remedies().next().is_none() => Some(remark.clone()),
        _ => None,
    });
    remarks.take(LISTED_REMARKS)
}
