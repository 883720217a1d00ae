//! Quality and validation, as summaries. A person sees the few figures that matter most, and JSON
//! has them all.

use core_data::metrics::{ClassFigures, Figure, Metric, Quality, Scorecard};
use core_data::text::{count, number, percent, quoted};
use core_data::validation::{Scheme, Trial, Validation};
use core_data::{Answers, Cautions, Field, Note, Place, Table};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use stream_dt::Evaluation;

use crate::error::Result;
use crate::summary::{Summary, key};

const SHOWN: [Metric; 11] = {
    use Metric::*;
    [Accuracy, BalancedAccuracy, Auc, LogLoss, Rmse, Mae, R2, Bias, Coverage, MeanWidth, MeanLoglik]
};
/// Precision and recall are shown for up to so many classes.
const SHOWN_CLASSES: usize = 5;
/// Extrapolated rows up to this share are ordinary.
const ORDINARY_EXTRAPOLATION: f64 = 0.02;

/// A model's quality on the rows that it has answered so far. The scores of a table's parts merge.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Score {
    scorecard: Scorecard,
    cautions: Cautions,
}

impl Score {
    /// Compares answers with the `target` in a table.
    pub fn add(&mut self, table: &Table, target: Option<&Field>, answers: &Answers) -> Result<()> {
        self.cautions.merge(&answers.cautions);
        Ok(self.scorecard.add(table, target, answers)?)
    }

    /// Counts the rows of another.
    pub fn merge(&mut self, other: &Self) {
        self.scorecard.merge(&other.scorecard);
        self.cautions.merge(&other.cautions);
    }

    /// Each figure, with its standard error and its baseline.
    pub fn summary(&self) -> Result<Summary> {
        Summary::of_scorecard(&self.scorecard, &self.cautions)
    }
}

/// The notes on the answers to so many rows, without one on an ordinary share of extrapolation.
pub fn notable(cautions: &Cautions, rows: usize) -> impl Iterator<Item = Note> + use<> {
    let is_notable = cautions.extrapolated as f64 > ORDINARY_EXTRAPOLATION * rows as f64;
    let extrapolation = cautions.extrapolation_note().filter(|_| is_notable);
    extrapolation.into_iter().chain(cautions.unanswered_note())
}

/// The figures of one scorecard.
struct Scores {
    quality: Quality,
    figures: Vec<Figure>,
}

impl Scores {
    fn of(scorecard: &Scorecard) -> Self {
        Self { quality: scorecard.quality(), figures: scorecard.figures() }
    }

    /// An error if there was nothing to score.
    fn checked(scorecard: &Scorecard, cautions: &Cautions) -> Result<Self> {
        let scores = Self::of(scorecard);
        let problem = "no row has a target, so there is nothing to compare the answers with";
        let rows = scores.quality.rows();
        match &cautions.first_cause {
            Some(cause) if rows == 0 || rows == cautions.unanswered => {
                Err(Place::default().error(cause.clone()).into())
            }
            _ if rows == 0 => Err(Place::default().error(problem).into()),
            _ => Ok(scores),
        }
    }

    fn get(&self, metric: Metric) -> Option<&Figure> {
        self.figures.iter().find(|figure| figure.metric == metric)
    }

    fn details(&self) -> Summary {
        let each = |part: fn(&Figure) -> Option<f64>| -> Map<String, Value> {
            let entry = |figure: &Figure| Some((key(figure.metric), part(figure)?.into()));
            self.figures.iter().filter_map(entry).collect()
        };
        let mut summary = Summary::default()
            .detail("rows", self.quality.rows())
            .details(each(|figure| Some(figure.value)));
        if let Some(asked) = self.quality.coverage_asked() {
            summary = summary.detail("coverage_asked", asked);
        }
        if let Some(accuracy) = self.get(Metric::Accuracy) {
            let classes = self.quality.by_class();
            let by_class = |part: fn(&ClassFigures) -> f64| -> Map<String, Value> {
                classes.iter().map(|one| (one.class.to_string(), part(one).into())).collect()
            };
            summary = summary
                .detail("majority", accuracy.baseline)
                .detail("precision", by_class(|one| one.precision))
                .detail("recall", by_class(|one| one.recall));
        }
        summary
            .detail("baseline", each(|figure| figure.baseline))
            .detail("standard_error", each(|figure| figure.standard_error))
    }

    /// The main figures under `heading`, beside the baseline's and those of `others`.
    fn table(&self, heading: &str, others: &[(String, &Self)]) -> Summary {
        let baseline = match (self.get(Metric::Accuracy), self.get(Metric::Rmse)) {
            (Some(_), _) => Some("baseline (base rates)"),
            (_, mean) => mean.map(|_| "baseline (the mean)"),
        };
        let header = ["", heading].into_iter().chain(baseline).map(String::from);
        let header = header.chain(others.iter().map(|(name, _)| name.clone())).collect();
        let line = |figure: &Figure| {
            let label = match self.quality.coverage_asked() {
                Some(asked) if figure.metric == Metric::Coverage => {
                    format!("coverage ({asked} asked)")
                }
                _ => figure.metric.to_string(),
            };
            let base = baseline.map(|_| {
                figure.baseline.map(|value| shown(figure.metric, value)).unwrap_or_default()
            });
            let others = others
                .iter()
                .map(|(_, other)| other.get(figure.metric).map(with_error).unwrap_or_default());
            [label, with_error(figure)].into_iter().chain(base).chain(others).collect()
        };
        let lines = self.figures.iter().filter(|figure| SHOWN.contains(&figure.metric)).map(line);
        let table = Summary::default().table([header].into_iter().chain(lines));
        match is_no_better(&self.figures) {
            true => table.text(format_args!(
                "The model is not clearly better than the baseline ({heading})."
            )),
            false => table,
        }
    }

    fn classes(&self) -> Summary {
        let classes = self.quality.by_class();
        if !(2..=SHOWN_CLASSES).contains(&classes.len()) {
            return Summary::default();
        }
        let share = |share: f64| if share.is_nan() { "none".into() } else { percent(share) };
        let line = |one: &ClassFigures| {
            vec![
                one.class.to_string(),
                one.rows.to_string(),
                share(one.precision),
                share(one.recall),
            ]
        };
        let header = ["class", "rows", "precision", "recall"].map(String::from).into();
        Summary::default().text("").table([header].into_iter().chain(classes.iter().map(line)))
    }
}

/// How much better a figure is than a rival's value.
pub(crate) fn lead(figure: &Figure, rival: f64) -> f64 {
    if figure.metric == Metric::Rmse { rival - figure.value } else { figure.value - rival }
}

/// A difference within this may be chance.
pub(crate) fn margin(figure: &Figure) -> f64 {
    2.0 * figure.standard_error.unwrap_or(0.0)
}

/// Whether the model's lead over the baseline is within two standard errors.
pub(crate) fn is_no_better(figures: &[Figure]) -> bool {
    figures.iter().any(|figure| {
        matches!(figure.metric, Metric::Auc | Metric::R2)
            && figure.baseline.is_some_and(|baseline| lead(figure, baseline) <= margin(figure))
    })
}

pub(crate) fn shown(metric: Metric, value: f64) -> String {
    match metric {
        _ if !value.is_finite() => "undefined".into(),
        Metric::Accuracy | Metric::BalancedAccuracy | Metric::Coverage => percent(value),
        Metric::Auc | Metric::LogLoss | Metric::R2 => format!("{value:.3}"),
        _ => number(value),
    }
}

/// A quantity shows two digits of its error, and no finer digits of its own.
pub(crate) fn with_error(&Figure { metric, value, standard_error, .. }: &Figure) -> String {
    let Some(error) = standard_error else { return shown(metric, value) };
    let is_quantity = matches!(
        metric,
        Metric::Rmse | Metric::Mae | Metric::Bias | Metric::MeanWidth | Metric::MeanLoglik
    );
    if is_quantity && (1e-6..1e12).contains(&error) && value.abs() < 1e4 * error {
        let decimals = (1.0 - libm::log10(error).floor()).max(0.0) as usize;
        return format!("{value:.decimals$} ± {error:.decimals$}");
    }
    format!("{} ± {}", shown(metric, value), shown(metric, error))
}

impl Summary {
    /// A model's quality on given rows, each figure with its standard error and its baseline.
    pub fn of_scorecard(scorecard: &Scorecard, cautions: &Cautions) -> Result<Self> {
        let scores = Scores::checked(scorecard, cautions)?;
        let summary = Self::default().noting(scores.quality.notes()).noting(cautions.notes());
        let heading = format!("on {}", count(scores.quality.rows(), "row"));
        Ok(summary
            .and(scores.table(&heading, &[]))
            .and(scores.classes())
            .and(scores.details())
            .and(counts(cautions)))
    }

    /// The findings of cross-validation, the worst first. The plain keys repeat that one's.
    pub fn of_validation(validation: &Validation) -> Result<Self> {
        let (mut summary, mut all) = (Self::default(), Vec::new());
        let mut schemes = Self::default().detail("scheme", validation.trials[0].0);
        for (scheme, trial) in &validation.trials {
            let scores = Scores::checked(&trial.scorecard, &trial.cautions)?;
            let details = scores.details().and(counts(&trial.cautions)).and(costs(trial));
            let name = format!("{} folds", key(scheme));
            summary = summary.text(format_args!(
                "{} {name}: {}",
                trial.folds,
                meaning(*scheme, validation)
            ));
            summary = if all.is_empty() { summary.details(details.json()) } else { summary };
            schemes = schemes.detail(&key(scheme), details.json());
            all.push((name, scores));
        }
        let (worst, (heading, scores)) = (validation.worst(), &all[0]);
        let others: Vec<_> = all[1..].iter().map(|(name, scores)| (name.clone(), scores)).collect();
        Ok(summary
            .noting(validation.notes.iter().cloned().chain(scores.quality.notes()))
            .noting(notable(&worst.cautions, scores.quality.rows()))
            .text("")
            .and(scores.table(heading, &others))
            .and(scores.classes())
            .and(schemes))
    }

    /// A stream's quality. Its baselines for accuracy know only the labels revealed so far.
    pub(crate) fn of_evaluation(evaluation: &Evaluation) -> Self {
        let scores = Scores::of(evaluation.scorecard());
        let (no_change, majority) =
            (evaluation.no_change_accuracy(), evaluation.majority_accuracy());
        let baselines =
            [("repeating the latest label", no_change), ("the commonest label so far", majority)];
        let baselines = baselines.map(|(name, accuracy)| vec![name.into(), percent(accuracy)]);
        let header = ["baseline", "accuracy"].map(String::from).into();
        (scores.table(&format!("on {}", count(scores.quality.rows(), "row")), &[]))
            .text("")
            .table([header].into_iter().chain(baselines))
            .and(scores.classes())
            .and(scores.details())
            .detail("no_change", no_change)
            .detail("majority", majority)
            .detail("kappa_temporal", evaluation.kappa_temporal())
    }
}

fn counts(cautions: &Cautions) -> Summary {
    Summary::default()
        .detail("extrapolated", cautions.extrapolated)
        .detail("unanswered", cautions.unanswered)
}

fn costs(trial: &Trial) -> Summary {
    Summary::default()
        .detail("folds", trial.folds)
        .detail("fit_s", trial.fit_seconds)
        .detail("predict_s", trial.predict_seconds)
}

/// What a scheme's figures say to the user.
pub(crate) fn meaning(scheme: Scheme, Validation { group, time, .. }: &Validation) -> String {
    let name = |field: &Option<Field>| quoted(field.as_ref().map_or("", Field::name));
    match (scheme, group, time) {
        (Scheme::Grouped, ..) => format!("what to expect for a new {}.", name(group)),
        (Scheme::Forward, ..) => {
            format!("what to expect at a later {}, learning only from the past.", name(time))
        }
        (Scheme::Blocked, ..) => "what to expect in new parts of the map.".into(),
        (_, Some(_), _) => {
            format!("what to expect for another row of a {} already seen.", name(group))
        }
        (_, _, Some(_)) => "what to expect for other rows of the same period.".into(),
        _ => "what to expect for new rows like these.".into(),
    }
}

/// How a stream is tested.
pub(crate) fn protocol(delay: usize) -> String {
    match delay {
        0 => "Each row is answered, and then learned.".into(),
        _ => format!("Each row is answered, and learned {} later.", count(delay, "row")),
    }
}
