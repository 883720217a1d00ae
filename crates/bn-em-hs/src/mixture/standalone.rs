//! One Gaussian mixture over the number columns of a table.

use core_data::ndarray::Array2;
use core_data::numeric::random::seeded;
use core_data::numeric::{dot, ln};
use core_data::scaling::Scale;
use core_data::{DataError, Kind, Note, Schema, Stored, Table};
use serde::{Deserialize, Serialize};

use super::sizing::best_fit;
use super::{Em, Mixture, Sample, entries, normalise};
use crate::Error;
use crate::rows::{self, Prepared};

const MAX_COMPONENTS: usize = 1000;

/// A full-covariance Gaussian mixture, fitted by regularised EM from k-means++ seeds.
///
/// It learns from the number columns, in the rows where all of them are known.
///
/// ```
/// use bn_em_hs::{Column, Gmm, Table};
///
/// let lengths = (0..60).map(|row| f64::from(row % 2) * 10.0 + f64::from(row) / 60.0);
/// let table = Table::new([Column::numbers("length", lengths)])?;
/// let model = Gmm::new().components(2).fit(&table)?;
/// let memberships = model.memberships(&table)?;
/// assert!((memberships[[0, 0]] - memberships[[1, 0]]).abs() > 0.99);
/// # Ok::<(), bn_em_hs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Gmm {
    components: Option<usize>,
    iterations: usize,
    tolerance: f64,
    seed: u64,
}

impl Default for Gmm {
    fn default() -> Self {
        Self { components: None, iterations: 100, tolerance: 1e-3, seed: 0 }
    }
}

impl Gmm {
    /// A mixture whose size is chosen by the Bayesian information criterion.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fixes the number of components, up to 1,000. One that loses all its rows is dropped.
    pub fn components(self, components: usize) -> Self {
        Self { components: Some(components), ..self }
    }

    /// The most passes of EM (100).
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// Stops when the mean log-likelihood moves by less than this (0.001). Zero runs every pass.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The seed of the starting centres (0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Checks the parameters, then learns.
    pub fn fit(&self, table: &Table) -> Result<GmmModel, Error> {
        let Self { components, iterations, tolerance, seed } = *self;
        let asked = components.unwrap_or(1);
        let allowed = format_args!("from 1 to {MAX_COMPONENTS}");
        DataError::check_parameter(
            (1..=MAX_COMPONENTS).contains(&asked),
            "components",
            asked,
            allowed,
        )?;
        DataError::check_parameter(iterations > 0, "iterations", iterations, "at least 1")?;
        DataError::check_parameter(tolerance >= 0.0, "tolerance", tolerance, "at least 0")?;

        let Prepared { schema, scales, rows: data, mut notes, .. } =
            rows::prepare(table, Some(Kind::Number))?;
        let columns: Vec<usize> = (0..scales.len()).collect();
        let complete = data.complete(columns.iter().copied());
        DataError::check_rows("a mixture of this size, on complete rows,", complete.len(), asked)?;
        if complete.len() < data.count() {
            notes.push(Note::remark("rows with a missing cell are not learned from"));
        }
        let sample = Sample::new(&data, &columns, &complete);
        let mut em = Em::new(&sample);
        (em.max_passes, em.tolerance) = (iterations, tolerance);
        let fit = match components {
            Some(components) => em.fit(components, &mut seeded(seed)),
            None => best_fit(&em, seed),
        };
        let found = fit.mixture.components.len();
        if found < asked {
            notes.push(Note::remark(format!(
                "the rows fill only {found} of the {asked} components"
            )));
        }
        if !fit.converged && tolerance > 0.0 {
            notes.push(Note::remark(format!("EM had not converged after {iterations} passes")));
        }
        let state = State { schema, scales, mixture: fit.mixture, iterations: fit.passes, notes };
        Ok(GmmModel::from_state(state)?)
    }
}

/// A fitted [`Gmm`]. A row with missing cells is judged by the cells that it has.
#[derive(Clone, Debug, PartialEq)]
pub struct GmmModel {
    state: State,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct State {
    schema: Schema,
    scales: Vec<Scale>,
    mixture: Mixture,
    iterations: usize,
    notes: Vec<Note>,
}

/// One component of a [`GmmModel`], in the table's units.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cluster {
    /// Its share of the rows.
    pub weight: f64,
    /// Its centre, in the order of the model's schema.
    pub mean: Vec<f64>,
    /// Its covariance matrix.
    pub covariance: Array2<f64>,
}

core_data::serde_through_state!(GmmModel);

impl Stored for GmmModel {
    const KIND: &'static str = "bn/gmm";
}

impl GmmModel {
    fn from_state(state: State) -> Result<Self, DataError> {
        rows::check_scales(&state.schema, &state.scales)?;
        DataError::check_invariant(state.mixture.is_valid(state.scales.len()), "a proper mixture")?;
        Ok(Self { state })
    }

    /// The columns that it reads.
    pub fn schema(&self) -> &Schema {
        &self.state.schema
    }

    /// What fitting decided.
    pub fn notes(&self) -> &[Note] {
        &self.state.notes
    }

    /// The passes of EM that were run.
    pub fn iterations(&self) -> usize {
        self.state.iterations
    }

    /// The components.
    pub fn clusters(&self) -> Vec<Cluster> {
        let scales = &self.state.scales;
        let clusters = self.state.mixture.components.iter().map(|component| {
            let mut covariance = Array2::zeros((scales.len(), scales.len()));
            for ((row, column), cell) in entries(scales.len()).zip(&component.covariance) {
                covariance[[row, column]] = cell * scales[row].spread * scales[column].spread;
                covariance[[column, row]] = covariance[[row, column]];
            }
            let mean = scales.iter().zip(&component.mean).map(|(scale, &mean)| scale.invert(mean));
            Cluster { weight: component.weight, mean: mean.collect(), covariance }
        });
        clusters.collect()
    }

    /// The chance that each row (down) came from each component (across).
    pub fn memberships(&self, table: &Table) -> Result<Array2<f64>, Error> {
        let rows = self.judge(table, |shares, _| shares)?;
        let shape = (rows.len(), self.state.mixture.components.len());
        Ok(Array2::from_shape_fn(shape, |(row, component)| rows[row][component]))
    }

    /// The log-density of each row, in the table's units.
    pub fn log_densities(&self, table: &Table) -> Result<Vec<f64>, Error> {
        self.judge(table, |_, log_density| log_density)
    }

    fn judge<T: Send>(&self, table: &Table, keep: fn(Vec<f64>, f64) -> T) -> Result<Vec<T>, Error> {
        let State { schema, scales, mixture, .. } = &self.state;
        let whole = Whitened::all(mixture);
        Ok(schema.align(table)?.map_rows(Vec::new, |known: &mut Vec<f64>, cells| {
            known.clear();
            let mut log_unit = 0.0;
            for (scale, &cell) in scales.iter().zip(cells).filter(|(_, cell)| !cell.is_nan()) {
                known.push(rows::standardise(*scale, cell));
                log_unit += ln(scale.spread);
            }
            let marginal = (known.len() < cells.len()).then(|| {
                let gaps = (0..cells.len()).rev().filter(|&column| cells[column].is_nan());
                Whitened::all(&gaps.fold(mixture.clone(), |mixture, gap| mixture.without(gap)))
            });
            let components = marginal.as_ref().unwrap_or(&whole).iter();
            let mut shares: Vec<f64> = components.map(|one| one.log_density(known)).collect();
            let log_density = normalise(&mut shares) - log_unit;
            keep(shares, log_density)
        }))
    }
}

/// A weighted component, ready to score rows in full precision.
struct Whitened {
    log_peak: f64,
    forms: Vec<f64>,
}

impl Whitened {
    fn all(mixture: &Mixture) -> Vec<Self> {
        let components = mixture.components.iter().map(|component| {
            let (log_peak, forms) = component.shape();
            Self { log_peak, forms }
        });
        components.collect()
    }

    fn log_density(&self, point: &[f64]) -> f64 {
        let (mut log_density, mut forms) = (self.log_peak, &self.forms[..]);
        for row in 0..point.len() {
            let whitened = forms[0] + dot(&forms[1..row + 2], point);
            log_density -= 0.5 * whitened * whitened;
            forms = &forms[row + 2..];
        }
        log_density
    }
}
