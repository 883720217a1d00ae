//! Fitted fuzzy clusters.

use std::fmt::{self, Display};

use core_data::internal::numeric::{LANES, Lanes, exp, ln, vectorised};
use core_data::ndarray::{Array2, ArrayView2};
use core_data::scaling::Scale;
use core_data::text::{count, number_beside};
use core_data::{
    Answers, ClusterExplanation, Contrast, DataError, Domain, Field, Kind, Membership, Model, Note,
    Novelties, Row, Schema, Stored, Table,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::check_fuzzifier;
use super::kernel::affinities;
use crate::Error;
use crate::columns::are_moderate;

/// A fitted [`Fcm`](super::Fcm). A row with missing cells is judged by the cells that it has.
#[derive(Clone, Debug, PartialEq)]
pub struct FcmModel {
    state: State,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) schema: Schema,
    pub(super) scales: Vec<Scale>,
    /// The user's length for a scaled length of 1.
    pub(super) unit: f64,
    pub(super) centres: Vec<Vec<f64>>,
    pub(super) fuzzifier: f64,
    pub(super) iterations: usize,
    pub(super) notes: Vec<Note>,
    #[serde(default)]
    pub(super) domain: Option<Domain>,
}

/// How well fuzzy clusters fit some rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Validity {
    /// What FCM minimises: the sum of squared distances, each weighted by its membership to the
    /// power of the fuzzifier.
    pub objective: f64,
    /// The mean sum of a row's squared memberships: 1 if crisp, 1 / clusters if wholly vague.
    pub partition_coefficient: f64,
    /// The objective per row over the least squared distance between centres (Xie and Beni 1991).
    /// Lower is better. It is infinite if two centres coincide, and 0 if there is only one.
    pub xie_beni: f64,
}

core_data::internal::serde_through_state!(FcmModel);

impl Stored for FcmModel {
    const KIND: &'static str = "granular/fcm";
}

impl FcmModel {
    pub(super) fn from_state(state: State) -> Result<Self, DataError> {
        let State { schema, scales, unit, centres, fuzzifier, .. } = &state;
        check_fuzzifier(*fuzzifier)?;
        let holds = scales.len() == schema.fields().len()
            && schema.fields().iter().all(|field| field.kind() == Kind::Number)
            && scales.iter().chain([&Scale { offset: 0.0, spread: *unit }]).all(|s| s.is_valid());
        DataError::check_invariant(holds, "a scale for each column of numbers")?;
        let is_proper = |centre: &Vec<f64>| centre.len() == scales.len() && are_moderate(centre);
        let holds = !centres.is_empty() && centres.iter().all(is_proper);
        DataError::check_invariant(holds, "centres with a number for each column")?;
        Ok(Self { state })
    }

    /// The columns that it reads.
    pub fn schema(&self) -> &Schema {
        &self.state.schema
    }

    /// What fitting decided or noticed, such as the fuzzifier or centres that coincide.
    pub fn notes(&self) -> &[Note] {
        &self.state.notes
    }

    /// The rounds that were run on all the rows, after the start was chosen.
    pub fn iterations(&self) -> usize {
        self.state.iterations
    }

    /// The fuzzifier, as given or chosen.
    pub fn fuzzifier(&self) -> f64 {
        self.state.fuzzifier
    }

    /// The centres (down) in the table's units, with the schema's columns across.
    pub fn centres(&self) -> Array2<f64> {
        let State { scales, centres, .. } = &self.state;
        let shape = (centres.len(), scales.len());
        Array2::from_shape_fn(shape, |(centre, axis)| scales[axis].invert(centres[centre][axis]))
    }

    /// How far each row (down) belongs to each cluster (across). A row's memberships add up to 1.
    pub fn memberships(&self, table: &Table) -> Result<Array2<f64>, Error> {
        let table = self.state.schema.align(table)?;
        let (columns, clusters) = (numbers(&table), self.state.centres.len());
        let mut all = vec![0.0; table.row_count() * clusters];
        all.par_chunks_mut(LANES * clusters).enumerate().for_each(|(block, rows)| {
            let judged = vectorised!(self.judge(&columns, block));
            for (lane, row) in rows.chunks_exact_mut(clusters).enumerate() {
                for (membership, affinities) in row.iter_mut().zip(&judged.affinities) {
                    *membership = affinities[lane] / judged.totals[lane];
                }
            }
        });
        let shape = (table.row_count(), clusters);
        Ok(Array2::from_shape_vec(shape, all).expect("there is a membership for each cell"))
    }

    /// The [`memberships`](Self::memberships) of an array's rows, with the schema's columns across.
    pub fn memberships_of_array(&self, rows: ArrayView2<'_, f64>) -> Result<Array2<f64>, Error> {
        let (found, needed) = (rows.ncols(), self.state.scales.len());
        let (wide, allowed) = (format_args!("{found} wide"), format_args!("{needed} wide"));
        DataError::check_parameter(found == needed, "rows", wide, allowed)?;
        self.memberships(&table_of(rows, self.schema().fields().iter().map(Field::name))?)
    }

    /// The objective, the partition coefficient and the Xie-Beni index on some rows.
    pub fn validity(&self, table: &Table) -> Result<Validity, Error> {
        let State { schema, unit, centres, fuzzifier, .. } = &self.state;
        let (table, rows) = (schema.align(table)?, table.row_count());
        DataError::check_rows("judging clusters", rows, 1)?;
        let columns = numbers(&table);
        let block_sums = |block: usize| {
            let Judged { affinities, totals, least } = vectorised!(self.judge(&columns, block));
            (0..LANES.min(rows - block * LANES)).fold((0.0, 0.0), |sums, lane| {
                let squares: f64 = affinities.iter().map(|one| one[lane] * one[lane]).sum();
                let objective = least[lane] * exp((1.0 - fuzzifier) * ln(totals[lane]));
                (sums.0 + objective, sums.1 + squares / (totals[lane] * totals[lane]))
            })
        };
        let sums: Vec<(f64, f64)> =
            (0..rows.div_ceil(LANES)).into_par_iter().map(block_sums).collect();
        let objective: f64 = sums.iter().map(|sums| sums.0).sum();
        let separation = separations(centres).fold(f64::INFINITY, f64::min);
        Ok(Validity {
            objective: objective * unit * unit,
            partition_coefficient: sums.iter().map(|sums| sums.1).sum::<f64>() / rows as f64,
            xie_beni: if objective > 0.0 { objective / rows as f64 / separation } else { 0.0 },
        })
    }

    #[inline(always)]
    fn judge(&self, columns: &[&[f64]], block: usize) -> Judged {
        let State { scales, centres, fuzzifier, .. } = &self.state;
        let mut scaled = vec![Lanes::default(); columns.len()];
        for ((lanes, column), scale) in scaled.iter_mut().zip(columns).zip(scales) {
            for (lane, &value) in lanes.iter_mut().zip(&column[block * LANES..]) {
                *lane = scale.apply(value).clamp(-1e100, 1e100);
            }
        }
        let (mut all, mut totals) = (vec![Lanes::default(); centres.len()], Lanes::default());
        let mut least = Lanes::splat(f64::INFINITY);
        for (distances, centre) in all.iter_mut().zip(centres) {
            for (column, &coordinate) in scaled.iter().zip(centre) {
                for lane in 0..LANES {
                    let square = (column[lane] - coordinate) * (column[lane] - coordinate);
                    distances[lane] += if square.is_nan() { 0.0 } else { square };
                }
            }
            for lane in 0..LANES {
                least[lane] =
                    if distances[lane] < least[lane] { distances[lane] } else { least[lane] };
            }
        }
        for one in &mut all {
            *one = affinities(one, &least, *fuzzifier);
            for lane in 0..LANES {
                totals[lane] += one[lane];
            }
        }
        Judged { affinities: all, totals, least }
    }
}

impl Model for FcmModel {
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
        let aligned = self.state.schema.align(table)?;
        Ok(Answers::of_memberships(self.memberships(&aligned)?).marked(self.domain(), &aligned))
    }

    fn predict_one(&self, row: &Row) -> Result<Membership, Error> {
        let cells = self.state.schema.cells(row)?;
        let columns: Vec<&[f64]> = cells.chunks(1).collect();
        let Judged { affinities, totals, .. } = vectorised!(self.judge(&columns, 0));
        Ok(Membership::new(affinities.iter().map(|one| one[0] / totals[0])))
    }

    /// A cell's lead is its part of the difference between the two squared distances.
    fn explain_one(&self, row: &Row) -> Result<ClusterExplanation, Error> {
        let State { schema, scales, centres, .. } = &self.state;
        let (membership, cells) = (self.predict_one(row)?, schema.cells(row)?);
        let contrast = |(axis, &value): (usize, &f64)| {
            let [own, rival] =
                [membership.cluster(), membership.rival()].map(|at| centres[at][axis]);
            let scale = scales[axis];
            Contrast {
                column: schema.fields()[axis].name().into(),
                value,
                centre: scale.invert(own),
                rival_centre: scale.invert(rival),
                lead: (own - rival) * (2.0 * scale.apply(value).clamp(-1e100, 1e100) - own - rival),
            }
        };
        let contrasts =
            cells.iter().enumerate().filter(|(_, cell)| !cell.is_nan()).map(contrast).collect();
        let mut explanation = ClusterExplanation::new(membership, contrasts);
        explanation.novelties = Novelties::of(self, row);
        Ok(explanation)
    }
}

/// A block of rows against every centre.
struct Judged {
    affinities: Vec<Lanes<f64>>,
    totals: Lanes<f64>,
    least: Lanes<f64>,
}

impl Display for FcmModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let State { schema, scales, centres, fuzzifier, .. } = &self.state;
        write!(f, "{}, with fuzzifier {fuzzifier}", count(centres.len(), "fuzzy cluster"))?;
        for (centre, number) in centres.iter().zip(1..) {
            let parts =
                schema.fields().iter().zip(scales).zip(centre).map(|((field, scale), &x)| {
                    format!("{} {}", field.name(), number_beside(scale.invert(x), scale.spread))
                });
            write!(f, "\n{number:>3}. {}", parts.collect::<Vec<_>>().join(", "))?;
        }
        Ok(())
    }
}

/// Each centre's squared distance from the nearest of those before it.
pub(super) fn separations(centres: &[Vec<f64>]) -> impl Iterator<Item = f64> {
    (1..centres.len()).map(|at| {
        let distance =
            |other: &Vec<f64>| other.iter().zip(&centres[at]).map(|(a, b)| (a - b) * (a - b)).sum();
        centres[..at].iter().map(distance).fold(f64::INFINITY, f64::min)
    })
}

pub(super) fn table_of(
    rows: ArrayView2<'_, f64>,
    names: impl Iterator<Item: AsRef<str>>,
) -> Result<Table, DataError> {
    let names: Vec<_> = names.collect();
    // An array has no names to bring a column back by, so none is left out.
    Table::from_array(&names, rows)?.include(&names)
}

pub(super) fn numbers(table: &Table) -> Vec<&[f64]> {
    table.columns().iter().map(|column| column.as_numbers().unwrap_or_default()).collect()
}
