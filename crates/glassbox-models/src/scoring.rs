//! Quality and validation, as summaries.

use core_data::Place;
use core_data::metrics::{Figure, Metric, Quality};
use core_data::text::count;
use core_data::validation::{Trial, Validation};
use stream_dt::Evaluation;

use crate::error::Result;
use crate::summary::{Summary, columns, key};

impl Summary {
    /// The metrics that apply to some answers.
    pub fn of_quality(quality: &Quality) -> Result<Self> {
        if quality.rows() == 0 {
            let problem = "no row has a target, so there is nothing to compare the answers with";
            return Err(Place::default().error(problem).into());
        }
        let summary =
            Self::default().noting(quality.notes()).figure("rows", "rows", quality.rows());
        let add = |summary: Self, Figure { metric, value, baseline, .. }| {
            let summary = summary.figure(&key(metric), metric, value);
            match (metric, quality.coverage_asked()) {
                (Metric::Accuracy, _) => {
                    summary.figure("majority", "share of the commonest class", baseline)
                }
                (Metric::Coverage, Some(asked)) => {
                    summary.figure("coverage_asked", "coverage asked", asked)
                }
                _ => summary,
            }
        };
        Ok(quality.figures().into_iter().fold(summary, add))
    }

    /// The findings of cross-validation. The plain keys hold those of the random folds.
    pub fn of_validation(validation: &Validation) -> Result<Self> {
        let summary = Self::default().noting(validation.notes.iter().cloned());
        let (random, folds) =
            (Self::of_trial(&validation.trials[0].1)?, validation.trials[0].1.folds);
        let Some((_, blocked)) = validation.trials.get(1) else {
            let heading =
                "random folds; each row is answered by a model that did not learn from it.";
            return Ok(summary.text(format_args!("{folds} {heading}")).and(random));
        };
        let blocked = Self::of_trial(blocked)?;
        let pairs = random.figures().iter().zip(blocked.figures());
        let lines = pairs
            .map(|([label, random], [_, blocked])| [label, random, blocked].map(String::clone));
        Ok(summary
            .text(format_args!(
                "{folds} folds of each kind. Random folds show the quality among the training rows;\n\
                 blocked folds hold out parts of the map, and show it in new places."
            ))
            .text(columns([["", "random", "blocked"].map(String::from)].into_iter().chain(lines)))
            .details(random.json())
            .detail("random", random.json())
            .detail("blocked", blocked.json()))
    }

    fn of_trial(trial: &Trial) -> Result<Self> {
        Ok(Self::of_quality(&trial.quality)?
            .detail("folds", trial.folds)
            .detail("fit_s", trial.fit_seconds)
            .detail("predict_s", trial.predict_seconds))
    }

    pub(crate) fn of_evaluation(evaluation: &Evaluation) -> Self {
        let (no_change, majority) =
            (evaluation.no_change_accuracy(), evaluation.majority_accuracy());
        Self::default()
            .figure("rows", "rows", evaluation.rows())
            .figure("accuracy", "accuracy", evaluation.accuracy())
            .figure("no_change", "accuracy of repeating the latest label", no_change)
            .figure("majority", "accuracy of the commonest label so far", majority)
            .figure("kappa", "kappa", evaluation.kappa())
            .figure("kappa_temporal", "kappa-temporal", evaluation.kappa_temporal())
    }
}

/// How a stream is tested.
pub(crate) fn protocol(delay: usize) -> String {
    match delay {
        0 => "Each row is answered, and then learned.".into(),
        _ => format!("Each row is answered, and learned {} later.", count(delay, "row")),
    }
}
