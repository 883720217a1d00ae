//! One Gaussian mixture over the number columns of a table.

use std::fmt::{self, Display};

use core_data::internal::numeric::random::seeded;
use core_data::internal::numeric::{dot, ln};
use core_data::ndarray::Array2;
use core_data::scaling::Scale;
use core_data::text::{count, number, percent};
use core_data::{
    Answers, ClusterExplanation, Contrast, DataError, Domain, Field, Kind, Learner, Membership,
    Model, Note, Novelties, Progress, Row, Schema, Stored, Table,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::sizing::best_fit;
use super::{Em, Mixture, Sample, entries, normalise};
use crate::Error;
use crate::rows::{self, Prepared};

const MAX_COMPONENTS: usize = 1000;

/// A full-covariance Gaussian mixture, fitted by regularised EM from the best of four runs of k-means.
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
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
        Learner::fit(self, table)
    }
}

impl Learner for Gmm {
    type Model = GmmModel;

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<GmmModel, Error> {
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

        let Prepared { table, scales, rows: data, mut notes, domain, .. } =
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
        progress(0.1)?;
        let fit = match components {
            Some(components) => em.fit_carefully(components, &mut seeded(seed)),
            None => best_fit(&em, seed, Em::fit_carefully),
        };
        progress(1.0)?;
        let found = fit.mixture.components.len();
        if found < asked {
            notes.push(Note::remark(format!(
                "the rows fill only {found} of the {asked} components"
            )));
        }
        if !fit.converged && tolerance > 0.0 {
            notes.push(Note::remark(format!("EM had not converged after {iterations} passes")));
        }
        let state = State {
            schema: table.schema(),
            scales,
            mixture: fit.mixture,
            iterations: fit.passes,
            notes,
            domain,
        };
        Ok(GmmModel::from_state(state)?)
    }
}

/// A fitted [`Gmm`]. A row with missing cells is judged by the cells that it has.
#[derive(Clone, Debug, PartialEq)]
pub struct GmmModel {
    state: State,
    /// The components, ready for rows that have no gap.
    whitened: Vec<Whitened>,
    log_spreads: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct State {
    schema: Schema,
    scales: Vec<Scale>,
    mixture: Mixture,
    iterations: usize,
    notes: Vec<Note>,
    #[serde(default)]
    domain: Option<Domain>,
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

core_data::internal::serde_through_state!(GmmModel);

impl Stored for GmmModel {
    const KIND: &'static str = "bn/gmm";
}

impl GmmModel {
    fn from_state(state: State) -> Result<Self, DataError> {
        rows::check_scales(&state.schema, &state.scales)?;
        DataError::check_invariant(state.mixture.is_valid(state.scales.len()), "a proper mixture")?;
        let log_spreads = state.scales.iter().map(|scale| ln(scale.spread)).collect();
        Ok(Self { whitened: Whitened::all(&state.mixture), log_spreads, state })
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
        let (table, components) = (self.state.schema.align(table)?, self.whitened.len());
        let mut all = vec![0.0; table.row_count() * components];
        table.map_rows_with(all.par_chunks_mut(components), Vec::new, |known, cells, shares| {
            self.judge(cells, known, shares);
        });
        let shape = (table.row_count(), components);
        Ok(Array2::from_shape_vec(shape, all).expect("there is a membership for each cell"))
    }

    /// The log-density of each row, in the table's units.
    pub fn log_densities(&self, table: &Table) -> Result<Vec<f64>, Error> {
        let table = self.state.schema.align(table)?;
        let buffers = || (Vec::new(), vec![0.0; self.whitened.len()]);
        Ok(table.map_rows(buffers, |(known, shares), cells| self.judge(cells, known, shares)))
    }

    /// Fills a row's memberships, and gives its log-density. `known` is scratch space.
    fn judge(&self, cells: &[f64], known: &mut Vec<f64>, shares: &mut [f64]) -> f64 {
        let State { scales, mixture, .. } = &self.state;
        known.clear();
        let mut log_unit = 0.0;
        for column in (0..cells.len()).filter(|&column| !cells[column].is_nan()) {
            known.push(rows::standardise(scales[column], cells[column]));
            log_unit += self.log_spreads[column];
        }
        let marginal = (known.len() < cells.len()).then(|| {
            let gaps = (0..cells.len()).rev().filter(|&column| cells[column].is_nan());
            Whitened::all(&gaps.fold(mixture.clone(), |mixture, gap| mixture.without(gap)))
        });
        for (share, component) in shares.iter_mut().zip(marginal.as_ref().unwrap_or(&self.whitened))
        {
            *share = component.log_density(known);
        }
        normalise(shares) - log_unit
    }
}

impl Model for GmmModel {
    type Answer = Membership;
    type Explanation = ClusterExplanation;
    type Error = Error;

    fn schema(&self) -> &Schema {
        &self.state.schema
    }

    fn target(&self) -> Option<&Field> {
        None
    }

    fn notes(&self) -> &[Note] {
        &self.state.notes
    }

    fn domain(&self) -> Option<&Domain> {
        self.state.domain.as_ref()
    }

    fn predict(&self, table: &Table) -> Result<Vec<Membership>, Error> {
        let all = self.memberships(table)?;
        Ok(all.rows().into_iter().map(|row| Membership::new(row.iter().copied())).collect())
    }

    fn answers(&self, table: &Table) -> Result<Answers, Error> {
        let table = self.state.schema.align(table)?;
        Ok(Answers::of_memberships(self.memberships(&table)?).marked(self.domain(), &table))
    }

    fn predict_one(&self, row: &Row) -> Result<Membership, Error> {
        let (cells, mut shares) = (self.state.schema.cells(row)?, vec![0.0; self.whitened.len()]);
        self.judge(&cells, &mut Vec::with_capacity(cells.len()), &mut shares);
        Ok(Membership::new(shares))
    }

    /// A cell's lead is the log of the ratio of its own densities under the two components.
    fn explain_one(&self, row: &Row) -> Result<ClusterExplanation, Error> {
        let State { schema, scales, mixture, .. } = &self.state;
        let (membership, cells) = (self.predict_one(row)?, schema.cells(row)?);
        let pair = [membership.cluster(), membership.rival()].map(|at| &mixture.components[at]);
        let diagonal = entries(scales.len()).enumerate().filter(|(_, (row, column))| row == column);
        let contrast = |(entry, (axis, _)): (usize, (usize, usize))| {
            let (value, scale) = (Some(cells[axis]).filter(|cell| !cell.is_nan())?, scales[axis]);
            let [own, rival] = pair.map(|component| {
                let gap = rows::standardise(scale, value) - component.mean[axis];
                -0.5 * (gap * gap / component.covariance[entry] + ln(component.covariance[entry]))
            });
            let [centre, rival_centre] = pair.map(|component| scale.invert(component.mean[axis]));
            let column = schema.fields()[axis].name().into();
            Some(Contrast { column, value, centre, rival_centre, lead: own - rival })
        };
        let mut explanation =
            ClusterExplanation::new(membership, diagonal.filter_map(contrast).collect());
        explanation.novelties = Novelties::of(self, row);
        Ok(explanation)
    }
}

impl Display for GmmModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clusters = self.clusters();
        write!(f, "A Gaussian mixture of {}", count(clusters.len(), "component"))?;
        for (Cluster { weight, mean, .. }, position) in clusters.iter().zip(1..) {
            let parts = self.state.schema.fields().iter().zip(mean);
            let parts: Vec<_> =
                parts.map(|(field, &x)| format!("{} {}", field.name(), number(x))).collect();
            write!(f, "\n{position:>3}. {} of rows, about {}", percent(*weight), parts.join(", "))?;
        }
        Ok(())
    }
}

/// A weighted component, ready to score rows in full precision.
#[derive(Clone, Debug, PartialEq)]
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
