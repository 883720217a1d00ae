//! Any learner.

use bn_em_hs::{BayesNet, EmHs, Gmm};
use cbr_cluster::Cbr;
use core_data::validation::Validation;
use core_data::{CrossValidation, Learner, Reply, Table, Target};
use granular_ifcm::{Fcm, Granular, Ifcm};
use serde::{Deserialize, Serialize};
use spatial_dt::{Id3, Spatial};
use stream_dt::{C45, NumberStream, Sdt, Stream};

use crate::error::Result;
use crate::{AnyModel, Summary, TestThenTrain};

/// Any learner, with its options. As serde data, `method` is the kind of the model that it makes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "method")]
#[non_exhaustive]
pub enum Spec {
    /// Nearest cases, for classes.
    #[serde(rename = "cbr")]
    Cbr(Cbr),
    /// Nearest cases, for a number.
    #[serde(rename = "cbr/regression")]
    CbrRegression(Cbr<f64>),
    /// Rules that follow a stream.
    #[serde(rename = "stream")]
    Stream(Stream),
    /// The same, for a number.
    #[serde(rename = "stream/regression")]
    NumberStream(NumberStream),
    /// The paper's streaming decision tree.
    #[serde(rename = "stream/sdt")]
    Sdt(Sdt),
    /// One C4.5 tree.
    #[serde(rename = "stream/c45")]
    C45(C45),
    /// Fuzzy rules with calibrated intervals.
    #[serde(rename = "granular")]
    Granular(Granular),
    /// The paper's granular models.
    #[serde(rename = "granular/ifcm")]
    Ifcm(Ifcm),
    /// Fuzzy c-means.
    #[serde(rename = "granular/fcm")]
    Fcm(Fcm),
    /// A tree with tests on place.
    #[serde(rename = "spatial")]
    Spatial(Spatial),
    /// The same for a number, with kriging.
    #[serde(rename = "spatial/regression")]
    NumberSpatial(Spatial<f64>),
    /// The paper's spatial trees.
    #[serde(rename = "spatial/id3")]
    Id3(Id3),
    /// A network of mixtures.
    #[serde(rename = "bn")]
    BayesNet(BayesNet),
    /// The paper's network.
    #[serde(rename = "bn/em-hs")]
    EmHs(EmHs),
    /// One Gaussian mixture.
    #[serde(rename = "bn/gmm")]
    Gmm(Gmm),
}

/// Evaluates `$work` with the learner inside, and `$wrap` as the constructor of its [`AnyModel`].
macro_rules! with_learner {
    ($spec:expr, |$learner:ident, $wrap:pat_param| $work:expr) => {
        with_learner!($spec, $learner, $wrap, $work, Cbr CbrRegression Stream NumberStream Sdt C45 Granular Ifcm Fcm Spatial NumberSpatial Id3 BayesNet EmHs Gmm)
    };
    ($spec:expr, $learner:ident, $wrap:pat_param, $work:expr, $($variant:ident)*) => {
        match $spec {
            $(Spec::$variant($learner) => {
                let $wrap = AnyModel::$variant;
                $work
            })*
        }
    };
}

impl Spec {
    /// The column that it predicts, if it has one.
    pub fn target(&self) -> Option<Target<'_>> {
        with_learner!(self, |learner, _| learner.target())
    }

    /// The inputs that its options name, which are learned from whatever they look like.
    pub fn named_columns(&self) -> Vec<&str> {
        with_learner!(self, |learner, _| learner.named_columns())
    }

    /// Checks the options, then learns.
    pub fn fit(&self, table: &Table) -> Result<AnyModel> {
        self.fit_with_progress(table, &|_| ())
    }

    /// Like [`fit`](Self::fit), and tells `callback` the share that is done. Its [`Reply`] can
    /// cancel the fit.
    pub fn fit_with_progress<R: Reply>(
        &self,
        table: &Table,
        callback: &(dyn Fn(f64) -> R + Sync),
    ) -> Result<AnyModel> {
        with_learner!(self, |learner, wrap| Ok(wrap(learner.fit_with_progress(table, callback)?)))
    }

    /// The learner's quality on rows that it did not learn from: by cross-validation or, for one
    /// that learns row by row, by answering each row before learning it.
    pub fn validate<R: Reply>(
        &self,
        table: &Table,
        folds: &CrossValidation,
        callback: &(dyn Fn(f64) -> R + Sync),
    ) -> Result<Summary> {
        if let Some(model) = self.start(table)? {
            let mut trial = TestThenTrain::new(model);
            trial.add(table)?;
            return trial.summary();
        }
        Summary::of_validation(&self.cross_validate(table, folds, callback)?)
    }

    /// The findings of cross-validation, as data.
    pub fn cross_validate<R: Reply>(
        &self,
        table: &Table,
        folds: &CrossValidation,
        callback: &(dyn Fn(f64) -> R + Sync),
    ) -> Result<Validation> {
        Ok(with_learner!(self, |learner, _| folds.run_with_progress(learner, table, callback)?))
    }

    /// For a learner that goes row by row: a model that has learned nothing yet, for the columns
    /// of a stream that begins with these rows.
    pub fn start(&self, first: &Table) -> Result<Option<AnyModel>> {
        Ok(match self {
            Self::Stream(learner) => Some(AnyModel::Stream(learner.start_from(first)?)),
            Self::NumberStream(learner) => Some(AnyModel::NumberStream(learner.start_from(first)?)),
            Self::Sdt(learner) => Some(AnyModel::Sdt(learner.start_from(first)?)),
            _ => None,
        })
    }
}
