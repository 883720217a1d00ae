//! The figures that tallies come to.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::Label;

/// A measure of quality. Its serialised name is its key in the command's JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// The share of rows answered correctly.
    Accuracy,
    /// The mean over classes of the share of their rows answered correctly.
    BalancedAccuracy,
    /// The area under the ROC curve: the mean over classes, each against the rest.
    Auc,
    /// The mean of minus the natural logarithm of the true class's probability.
    LogLoss,
    /// The mean squared error of the probabilities: of one class if there are two, else their sum.
    Brier,
    /// Cohen's kappa.
    Kappa,
    /// The root mean squared error.
    Rmse,
    /// The mean absolute error.
    Mae,
    /// The share of the variance that the predictions explain.
    R2,
    /// The mean prediction less the mean value.
    Bias,
    /// The share of rows inside their interval.
    Coverage,
    /// The intervals' mean width.
    MeanWidth,
    /// The mean width, plus a penalty for each miss.
    IntervalScore,
    /// The mean log-density.
    MeanLoglik,
}

impl Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced accuracy",
            Self::Auc => "area under the ROC curve",
            Self::LogLoss => "log loss",
            Self::Brier => "Brier score",
            Self::Kappa => "kappa",
            Self::Rmse => "root mean squared error",
            Self::Mae => "mean absolute error",
            Self::R2 => "R²",
            Self::Bias => "bias",
            Self::Coverage => "coverage",
            Self::MeanWidth => "mean width",
            Self::IntervalScore => "interval score",
            Self::MeanLoglik => "mean log-likelihood",
        })
    }
}

/// One measure of a model's answers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figure {
    /// Which.
    pub metric: Metric,
    /// The model's.
    pub value: f64,
    /// That of answering every row with the scored rows' own base rates, or their mean.
    pub baseline: Option<f64>,
    /// From a [`Scorecard`](super::Scorecard): how far the value would vary on other rows like these.
    pub standard_error: Option<f64>,
}

/// How well one class was found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassFigures {
    /// The class.
    pub class: Label,
    /// The rows that belong to it.
    pub rows: u64,
    /// The share of the rows answered with it that belong to it: NaN if there were none.
    pub precision: f64,
    /// The share of its rows that were answered with it: NaN if it has none.
    pub recall: f64,
}
