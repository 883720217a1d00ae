//! The paper's granular and incremental granular models.

mod fitting;
mod model;
mod performance;
mod predictor;

use std::ops::RangeInclusive;

use core_data::internal::{Calibration, Provenance, Support};
use core_data::{DataError, Learner, Progress, Table, Target, Training};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::fitting::{Method, Prepared};
pub use self::model::{GranuleRule, IfcmModel};
pub use self::performance::{Performance, Trial};
use crate::calibration::Hardest;
use crate::columns::Columns;
use crate::fuzzy::Alternation;
use crate::trials::Plan;
use crate::{Error, Partition, Start};

const MAX_RULES: usize = 1000;

/// The interval-based incremental granular model (Yeom and Kwak 2020, Applied Sciences 10(17), 5929).
///
/// Least squares gives a global prediction. Its residuals are divided into granules, and fuzzy
/// c-means finds centres among each granule's rows. Each centre is a rule: near here, the residual
/// is in this granule. A row's interval is the global prediction plus the rules' granules, weighted
/// by its memberships. It promises no coverage unless [`coverage`](Self::coverage) is set.
///
/// Departures: the centres start from k-means++ seeds; a granule with too few distinct rows gets
/// fewer rules; categories become 0 or 1, and a missing number the median.
///
/// ```
/// use granular_ifcm::{Column, Ifcm, Learner, Partition, Table};
///
/// let table = Table::new([
///     Column::numbers("x", [0.0, 1.0, 2.0, 3.0]),
///     Column::numbers("y", [0.0, 3.0, 2.0, 3.0]),
/// ])?;
/// let model = Ifcm::new("y").partition(Partition::EqualWidths).granules(2).clusters(1).fit(&table)?;
/// assert_eq!(model.performance(&table)?.coverage, 0.5);
/// # Ok::<(), granular_ifcm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "Ifcm::defaults", deny_unknown_fields)]
#[must_use]
pub struct Ifcm {
    target: String,
    partition: Partition,
    granules: usize,
    incremental: bool,
    #[serde(flatten)]
    alternation: Alternation,
    coverage: Option<f64>,
    seed: u64,
}

impl Ifcm {
    /// What serde takes an option from, if it is not given.
    fn defaults() -> Self {
        Self::new("")
    }

    /// The incremental model that the paper found best: case 2, here with 3 granules of 6 clusters.
    pub fn new(target: &str) -> Self {
        Self {
            target: target.to_owned(),
            partition: Partition::EqualCounts,
            granules: 3,
            incremental: true,
            alternation: Alternation::default(),
            coverage: None,
            seed: 0,
        }
    }

    /// The paper's baseline, "GM": triangular contexts on the target itself, with no global part.
    pub fn baseline(target: &str) -> Self {
        Self::new(target).partition(Partition::Triangles).incremental(false)
    }

    /// How the granules are made ([`Partition::EqualCounts`]).
    pub fn partition(self, partition: Partition) -> Self {
        Self { partition, ..self }
    }

    /// The number of granules, the paper's I (3).
    pub fn granules(self, granules: usize) -> Self {
        Self { granules, ..self }
    }

    /// The clusters in each granule, the paper's C (6).
    pub fn clusters(self, clusters: usize) -> Self {
        Self { alternation: Alternation { clusters, ..self.alternation }, ..self }
    }

    /// Whether the rules model the residuals of least squares (yes), or the target itself.
    pub fn incremental(self, incremental: bool) -> Self {
        Self { incremental, ..self }
    }

    /// How soft the clusters are, from just above 1 to 10 (2).
    pub fn fuzzifier(self, fuzzifier: f64) -> Self {
        Self { alternation: Alternation { fuzzifier, ..self.alternation }, ..self }
    }

    /// Where the centres start ([`Start::Spread`]).
    pub fn start(self, start: Start) -> Self {
        Self { alternation: Alternation { start, ..self.alternation }, ..self }
    }

    /// Calibrates the intervals to cover this share of new rows, which the paper does not do.
    pub fn coverage(self, coverage: f64) -> Self {
        Self { coverage: Some(coverage), ..self }
    }

    /// The seed of the starting centres and of the calibration's split (0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The paper's search: the uncalibrated model's performance at every pair of sizes, ordered by
    /// granules and then by clusters. Choosing a pair by its test performance flatters it.
    pub fn search(
        &self,
        train: &Table,
        test: &Table,
        granules: RangeInclusive<usize>,
        clusters: RangeInclusive<usize>,
    ) -> Result<Vec<Trial>, Error> {
        let sized = |granules, clusters| self.clone().granules(granules).clusters(clusters);
        sized(*granules.start(), *clusters.start()).check()?;
        sized(*granules.end(), *clusters.end()).check()?;
        let training = Training::numbers(train, &self.target)?;
        let columns = Columns::of(&training)?;
        let prepared = Prepared::new(&training.inputs, training.target_numbers(), self.method())?;
        let labelled = |table| prepared.predictor().labelled(&columns, table);
        let (train, test) = (labelled(train)?, labelled(test)?);
        let trials = granules.into_par_iter().map(|granules| {
            let contexts = prepared.contexts(granules)?;
            let trial = |clusters: usize| {
                let predictor = prepared.fit(&contexts, clusters, self.seed);
                let [train, test] = [&train, &test].map(|rows| predictor.performance(rows, None));
                Trial { granules, clusters, rules: predictor.state.rules.len(), train, test }
            };
            Ok(clusters.clone().map(trial).collect())
        });
        Ok(trials.collect::<Result<Vec<Vec<Trial>>, Error>>()?.concat())
    }

    fn method(&self) -> Method {
        Method {
            partition: self.partition,
            incremental: self.incremental,
            alternation: self.alternation,
        }
    }

    fn check(&self) -> Result<(), DataError> {
        self.partition.check(self.granules)?;
        self.alternation.check()?;
        let rules = self.granules * self.alternation.clusters;
        DataError::check_limit("rules (granules times clusters)", rules, MAX_RULES)
    }
}

impl Learner for Ifcm {
    type Model = IfcmModel;

    fn target(&self) -> Option<Target<'_>> {
        Some(Target::number(&self.target))
    }

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<IfcmModel, Error> {
        self.check()?;
        let training = Training::numbers(table, &self.target)?;
        let (columns, targets) = (Columns::of(&training)?, training.target_numbers());
        let fit = |inputs: &Table, targets: &[f64], seed: u64| -> Result<_, Error> {
            let prepared = Prepared::new(inputs, targets, self.method())?;
            Ok(prepared.fit(&prepared.contexts(self.granules)?, self.alternation.clusters, seed))
        };
        let (predictor, calibration) = match self.coverage {
            Some(coverage) => {
                let needed = Calibration::rows_needed(coverage, targets.len())?;
                let fit_rows = |rows: &[usize], _: Option<&_>, seed| {
                    let known: Vec<f64> = rows.iter().map(|&row| targets[row]).collect();
                    fit(&training.inputs.take_rows(rows)?, &known, seed)
                };
                let plan = Plan { needed, max_rows: usize::MAX, seed: self.seed };
                let fits = plan.run(&training, &training.dependence(), fit_rows, progress)?;
                let hardest = Hardest::of(&fits.schemes, Support::default(), coverage, |own| own);
                (fits.model, Some(hardest.calibration))
            }
            None => (fit(&training.inputs, targets, self.seed)?, None),
        };
        progress(1.0)?;
        Ok(IfcmModel::new(
            columns,
            predictor,
            calibration,
            Provenance::new(self, &training.traced()),
        )?)
    }
}
