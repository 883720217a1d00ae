//! Fuzzy c-means on its own, over the number columns of a table.

use core_data::internal::numeric::random::seeded;
use core_data::ndarray::ArrayView2;
use core_data::scaling::{Scale, Summary};
use core_data::text::quoted;
use core_data::{DataError, Domain, Kind, Learner, Message, Note, Progress, Remedy, Table};
use serde::{Deserialize, Serialize};

use super::model::{FcmModel, State, numbers, table_of};
use super::{Alternation, Members, Start, fuzzifier};
use crate::Error;
use crate::columns::summarise;

/// A column with this share of all the variance decides the clusters nearly alone.
const DOMINANT_SHARE: f64 = 0.95;

/// Fuzzy c-means (Bezdek 1981), with Euclidean distances in the columns' own units.
///
/// It departs from the textbook in two defaults, which keep the centres from collapsing onto the
/// mean in many dimensions: they start from the best of six k-means++ seedings, and the fuzzifier is chosen from the
/// data. It learns from the number columns, in the rows that have them all.
///
/// ```
/// use granular_ifcm::Fcm;
/// use granular_ifcm::ndarray::array;
///
/// let rows = array![[0.0, 0.1], [0.2, 0.0], [5.0, 5.1], [5.2, 4.9]];
/// let model = Fcm::new(2).fit_array(rows.view())?;
/// let memberships = model.memberships_of_array(array![[0.1, 0.1], [5.0, 5.0]].view())?;
/// assert!((memberships[[0, 0]] - memberships[[1, 0]]).abs() > 0.99);
/// # Ok::<(), granular_ifcm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "Fcm::defaults", deny_unknown_fields)]
#[must_use]
pub struct Fcm {
    clusters: usize,
    iterations: usize,
    tolerance: f64,
    start: Start,
    fuzzifier: Option<f64>,
    standardised: bool,
    seed: u64,
}

impl Fcm {
    /// What serde takes an option from, if it is not given.
    fn defaults() -> Self {
        Self::new(Alternation::default().clusters)
    }

    /// Fuzzy c-means with this many clusters, up to 1,000.
    pub fn new(clusters: usize) -> Self {
        let Alternation { iterations, tolerance, start, .. } = Alternation::new(clusters);
        Self {
            clusters,
            iterations,
            tolerance,
            start,
            fuzzifier: None,
            standardised: false,
            seed: 0,
        }
    }

    /// How soft the clusters are, from just above 1 (crisp) to 10. By default it is 2, or less
    /// where the data would let the centres collapse.
    pub fn fuzzifier(self, fuzzifier: f64) -> Self {
        Self { fuzzifier: Some(fuzzifier), ..self }
    }

    /// The most rounds (100).
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// Stops when the objective moves by no more than this share (0.00001). Zero runs every round.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Where the centres start ([`Start::Spread`]).
    pub fn start(self, start: Start) -> Self {
        Self { start, ..self }
    }

    /// Whether to measure each column in its standard deviations (no).
    pub fn standardised(self, standardised: bool) -> Self {
        Self { standardised, ..self }
    }

    /// The seed of the starting centres (0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Checks the parameters, then learns.
    pub fn fit(&self, table: &Table) -> Result<FcmModel, Error> {
        Learner::fit(self, table)
    }

    /// Learns from the rows of an array of any stride. Its columns are named `0`, `1` and so on.
    pub fn fit_array(&self, rows: ArrayView2<'_, f64>) -> Result<FcmModel, Error> {
        self.fit(&table_of(rows, (0..rows.ncols()).map(|column| column.to_string()))?)
    }

    /// Conditional fuzzy c-means (Pedrycz 1996): each row's memberships add up to its degree, from
    /// 0 to 1. With the degrees of a [`Context`](crate::Context) this is context FCM, or interval
    /// FCM if the granule is an interval.
    pub fn fit_in_context(&self, table: &Table, degrees: &[f64]) -> Result<FcmModel, Error> {
        self.fit_members(table, degrees, &|_| Ok(()))
    }

    fn fit_members(
        &self,
        table: &Table,
        degrees: &[f64],
        progress: Progress<'_>,
    ) -> Result<FcmModel, Error> {
        let Self { clusters, iterations, tolerance, start, .. } = *self;
        let fuzzifier = self.fuzzifier.unwrap_or(2.0);
        let mut alternation = Alternation { clusters, fuzzifier, iterations, tolerance, start };
        alternation.check()?;
        let rows = table.row_count();
        check_degrees(degrees, rows)?;
        DataError::check_rows("clustering", rows, 1)?;
        let (table, mut notes) = number_columns(table)?;
        let domain = Some(Domain::of(&table));
        let complete = complete_rows(&table);
        let degrees: Vec<f64> = complete.iter().map(|&row| degrees[row]).collect();
        if complete.len() < rows {
            DataError::check_rows("clustering, on complete rows,", complete.len(), clusters)?;
            notes.push(Note::remark("rows with a missing cell are not learned from"));
        }
        let table = if complete.len() < rows { table.take_rows(&complete)? } else { table };
        let (rows, columns) = (complete.len(), numbers(&table));
        let summaries = table.columns().iter().map(|column| summarise(&table, column));
        let summaries: Vec<Summary> = summaries.collect::<Result<_, _>>()?;
        let (scales, unit) = self.scales(&table, &summaries, &mut notes);
        let value = |row: usize, axis: usize| scales[axis].apply(columns[axis][row]);

        if self.fuzzifier.is_none() {
            alternation.fuzzifier =
                fuzzifier::choose(rows, columns.len(), value, &mut seeded(self.seed));
            notes.push(Note::remark(format!(
                "the centres start {}, and the fuzzifier chosen for these rows is {}",
                if alternation.start == Start::Spread { "by k-means++" } else { "at random" },
                alternation.fuzzifier
            )));
        }
        let members = Members::new(&degrees, columns.len(), alternation.fuzzifier, value);
        progress(0.1)?;
        let outcome = match alternation.start {
            Start::Spread => alternation.run_from_best_start(&members, &mut seeded(self.seed)),
            Start::Random => alternation.run(&members, &mut seeded(self.seed)),
        };
        progress(1.0)?;
        if outcome.centres.len() < clusters {
            return Err(Error::TooManyClusters { clusters, distinct: outcome.centres.len() });
        }
        if !outcome.converged && alternation.tolerance > 0.0 {
            let rounds = core_data::text::count(outcome.iterations, "round");
            notes.push(Note::remark(format!("the centres were still moving after {rounds}")));
        }
        notes.extend(coinciding(&outcome.centres, outcome.objective, &members));
        Ok(FcmModel::from_state(State {
            schema: table.schema(),
            scales,
            unit,
            centres: outcome.centres,
            fuzzifier: alternation.fuzzifier,
            iterations: outcome.iterations,
            notes,
            domain,
        })?)
    }

    /// The scales that bring the columns near 1, and the length of their unit for the user.
    fn scales(&self, table: &Table, all: &[Summary], notes: &mut Vec<Note>) -> (Vec<Scale>, f64) {
        if self.standardised {
            return (all.iter().map(Summary::standard_scale).collect(), 1.0);
        }
        let deviations: Vec<f64> = all.iter().map(|summary| summary.deviation).collect();
        let widest = core_data::internal::numeric::argmax(&deviations);
        let unit = all[widest].standard_scale().spread;
        let variance: f64 = deviations.iter().map(|one| (one / unit) * (one / unit)).sum();
        if all.len() > 1 && variance > 0.0 && 1.0 / variance > DOMINANT_SHARE {
            let name = quoted(table.columns()[widest].name());
            let found =
                format!("column {name} has nearly all the variance, so it decides the clusters; ");
            let remedy = Remedy::option("standardised");
            notes.push(Note::remark(Message::from(found) + remedy + " weighs the columns equally"));
        }
        (all.iter().map(|summary| Scale::new(summary.mean, unit)).collect(), unit)
    }
}

impl Learner for Fcm {
    type Model = FcmModel;

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<FcmModel, Error> {
        self.fit_members(table, &vec![1.0; table.row_count()], progress)
    }
}

fn check_degrees(degrees: &[f64], rows: usize) -> Result<(), DataError> {
    let (found, allowed) = (format_args!("{} long", degrees.len()), "one for each row");
    DataError::check_parameter(degrees.len() == rows, "degrees", found, allowed)?;
    match degrees.iter().find(|degree| !(0.0..=1.0).contains(*degree)) {
        Some(degree) => Err(DataError::parameter("degrees", degree, "from 0 to 1")),
        None => Ok(()),
    }
}

fn complete_rows(table: &Table) -> Vec<usize> {
    let mut columns = numbers(table);
    columns.retain(|numbers| numbers.iter().any(|number| number.is_nan()));
    (0..table.row_count())
        .filter(|&row| columns.iter().all(|numbers| !numbers[row].is_nan()))
        .collect()
}

fn number_columns(table: &Table) -> Result<(Table, Vec<Note>), DataError> {
    let (table, mut notes) = table.learnable()?;
    let text = table.columns().iter().filter(|column| column.field().kind() != Kind::Number);
    let text: Vec<&str> = text.map(|column| column.name()).collect();
    notes.extend(text.iter().map(|name| {
        Note::remark(format!("column {} is left out: it does not hold numbers", quoted(name)))
    }));
    let numbers = table.without(text)?;
    if numbers.columns().is_empty() {
        return Err(table.place().error("there is no column of numbers to cluster"));
    }
    Ok((numbers, notes))
}

/// A note on the centres that lie far closer to an earlier one than rows lie to them.
fn coinciding(centres: &[Vec<f64>], objective: f64, members: &Members) -> Option<Note> {
    let close = 1e-3 * objective / members.points.rows() as f64;
    let repeats = super::model::separations(centres).filter(|&gap| gap < close).count();
    (repeats > 0).then(|| {
        Note::remark(format!(
            "only {} of the {} centres are distinct; lower the fuzzifier, or ask for fewer clusters",
            centres.len() - repeats,
            centres.len()
        ))
    })
}
