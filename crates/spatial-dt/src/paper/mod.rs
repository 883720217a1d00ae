//! The paper's method: ID3, with a choice of entropy.

mod criterion;
mod model;

use std::collections::BTreeSet;

use core_data::internal::Provenance;
use core_data::internal::numeric::{entropy_bits, quantile, sorted_known};
use core_data::splits::Fold;
use core_data::{Column, Domain, Learner, Progress, Table, Target, UsableRows};
use serde::{Deserialize, Serialize};

pub use self::criterion::Criterion;
use self::criterion::Scales;
pub use self::model::Id3Model;
use self::model::{Node, State, level};
use crate::located::{Located, class_counts, sort_by_code};
use crate::map::{Bounds, offset};
use crate::{Coordinates, Error, blocked_folds};

/// The Euclidean criterion measures every pair of rows.
const MAX_EUCLIDEAN_ROWS: usize = 50_000;
/// Gains that differ by less are tied.
const TIE: f64 = 1e-12;

/// The trees of Jang, You, Lee, Cho and Bae (2006), "A Spatial Entropy based Decision Tree Method
/// Considering Distribution of Spatial Data", doi 10.3745/kipstb.2006.13b.7.643.
///
/// Places affect only which attribute is chosen: these trees never read one when predicting.
///
/// Reconstructed: the [`Criterion`]'s formulas; a branch for each value, until a node is pure or no
/// attribute varies, even on a negative gain; no pruning; numbers cut at their quartiles; a missing
/// cell as a value of its own; the node's majority for a value that it has not seen.
///
/// ```
/// use spatial_dt::generate::{Layout, landslides};
/// use spatial_dt::{Coordinates, Criterion, Id3};
///
/// let table = landslides(Layout::Round, 500, 0);
/// let tree = Id3::new("landslide", Coordinates::planar("x", "y"));
/// assert!(tree.entropy(&table)? < tree.criterion(Criterion::Shannon).entropy(&table)?);
/// # Ok::<(), spatial_dt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "Id3::defaults", deny_unknown_fields)]
#[must_use]
pub struct Id3 {
    target: String,
    coordinates: Coordinates,
    criterion: Criterion,
    gain_ratio: bool,
}

impl Id3 {
    /// What serde takes an option from, if it is not given.
    fn defaults() -> Self {
        Self::new("", Coordinates::planar("x", "y"))
    }

    /// A tree for the classes in column `target`.
    pub fn new(target: &str, coordinates: Coordinates) -> Self {
        Self {
            target: target.into(),
            coordinates,
            criterion: Criterion::default(),
            gain_ratio: false,
        }
    }

    /// The entropy to lower [default: the paper's proposal].
    pub fn criterion(self, criterion: Criterion) -> Self {
        Self { criterion, ..self }
    }

    /// Whether to divide each gain by the entropy of the branches' sizes [default: no].
    pub fn gain_ratio(self, gain_ratio: bool) -> Self {
        Self { gain_ratio, ..self }
    }

    /// The criterion's entropy of a whole table, in bits.
    pub fn entropy(&self, table: &Table) -> Result<f64, Error> {
        let located = self.locate(table)?;
        Ok(self.scales(&located).entropy(&located.rows_by_class()))
    }

    /// The work of growing the tree, the same on any machine. An operation is a row counted towards
    /// an entropy, a distance between two rows, a row added to its class's moments, or two classes'
    /// centres compared.
    pub fn operations(&self, table: &Table) -> Result<usize, Error> {
        Ok(self.grow(table, &|_| Ok(()))?.1)
    }

    /// The rows, moved into the unit square: no criterion depends on origin or unit.
    fn locate(&self, table: &Table) -> Result<Located, core_data::Error> {
        let mut located = Located::new(table, Target::classes(&self.target), &self.coordinates)?;
        if self.criterion == Criterion::Euclidean {
            let what = "rows for the Euclidean criterion";
            core_data::Error::check_limit(what, located.points.len(), MAX_EUCLIDEAN_ROWS)?;
        }
        let bounds = Bounds::around(located.points.iter().copied());
        for point in &mut located.points {
            *point = offset(bounds.low, *point).map(|length| length / bounds.unit());
        }
        Ok(located)
    }

    /// The tree, and the operations that it took.
    fn grow(&self, table: &Table, progress: Progress<'_>) -> Result<(Id3Model, usize), Error> {
        let located = self.locate(table)?;
        let training = &located.training;
        let inputs = training.inputs.without(self.coordinates.names())?;
        let attributes: Vec<Attribute> = inputs.columns().iter().map(Attribute::new).collect();
        let node = |level, rows: &[u32]| {
            let counts = class_counts(rows, training.target_codes(), located.class_count());
            Node { level, counts, column: 0, children: 0..0 }
        };
        let (mut rows, mut scales) = (located.rows_by_class(), self.scales(&located));
        let (mut nodes, mut settled) = (vec![node(0, &rows)], 0);
        let mut open = vec![(0, &mut rows[..])];
        while let Some((at, rows)) = open.pop() {
            let is_mixed = !nodes[at].counts.contains(&(rows.len() as u32));
            let Some(column) =
                is_mixed.then(|| self.choose(rows, &attributes, &mut scales)).flatten()
            else {
                settled += rows.len();
                continue;
            };
            let first = nodes.len();
            for branch in attributes[column].branches(rows) {
                nodes.push(node(attributes[column].level(branch[0]), branch));
                open.push((nodes.len() - 1, branch));
            }
            (nodes[at].column, nodes[at].children) = (column, first..nodes.len());
            progress(settled as f64 / located.points.len() as f64)?;
        }
        progress(1.0)?;
        let splits = nodes.iter().filter(|node| !node.children.is_empty());
        let tested: BTreeSet<usize> = splits.map(|node| node.column).collect();
        let model = Id3Model::from_state(State {
            domain: Some(Domain::of(&inputs).only(|column| tested.contains(&column))),
            schema: inputs.schema(),
            target: training.target.field().clone(),
            notes: training.notes.clone(),
            criterion: self.criterion,
            edges: attributes.into_iter().map(|attribute| attribute.edges).collect(),
            nodes,
            provenance: Some(Provenance::new(self, &inputs)),
        })?;
        Ok((model, scales.operations))
    }

    fn scales<'a>(&self, located: &'a Located) -> Scales<'a> {
        Scales::new(self.criterion, &located.points, located.training.target_codes())
    }

    /// The attribute of greatest gain, among those that vary.
    fn choose(
        &self,
        rows: &[u32],
        attributes: &[Attribute],
        scales: &mut Scales<'_>,
    ) -> Option<usize> {
        let (before, mut best) = (scales.entropy(rows), None);
        let (mut sorted, mut shares) = (rows.to_vec(), Vec::new());
        for (at, attribute) in attributes.iter().enumerate() {
            if rows.iter().all(|&row| attribute.level(row) == attribute.level(rows[0])) {
                continue;
            }
            sorted.copy_from_slice(rows);
            shares.clear();
            let mut gain = before;
            for branch in attribute.branches(&mut sorted) {
                let share = branch.len() as f64 / rows.len() as f64;
                gain -= share * scales.entropy(branch);
                shares.push(share);
            }
            let merit = if self.gain_ratio { gain / entropy_bits(&shares) } else { gain };
            if best.is_none_or(|(_, best)| merit > best + TIE) {
                best = Some((at, merit));
            }
        }
        best.map(|(at, _)| at)
    }
}

/// A column as levels.
struct Attribute {
    /// A number's distinct quartiles.
    edges: Vec<f64>,
    levels: Vec<u32>,
    level_count: usize,
}

impl Attribute {
    fn new(column: &Column) -> Self {
        let sorted = column.as_numbers().map(sorted_known);
        let mut edges = sorted.map_or(Vec::new(), |sorted| {
            [0.25, 0.5, 0.75].map(|share| quantile(&sorted, share)).into()
        });
        edges.dedup();
        let levels: Vec<u32> =
            (0..column.row_count()).map(|row| level(&edges, column.encoded(row))).collect();
        Self {
            edges,
            level_count: levels.iter().max().map_or(0, |&last| last as usize + 1),
            levels,
        }
    }

    fn level(&self, row: u32) -> u32 {
        self.levels[row as usize]
    }

    fn branches<'a>(&self, rows: &'a mut [u32]) -> impl Iterator<Item = &'a mut [u32]> {
        sort_by_code(rows, &self.levels, self.level_count);
        rows.chunk_by_mut(|&a, &b| self.level(a) == self.level(b))
    }
}

impl Learner for Id3 {
    type Model = Id3Model;

    fn target(&self) -> Option<Target<'_>> {
        Some(Target::classes(&self.target))
    }

    fn named_columns(&self) -> Vec<&str> {
        self.coordinates.names().into()
    }

    fn usable_rows(&self, table: &Table) -> Result<Option<UsableRows>, Error> {
        Ok(self.coordinates.usable_rows(table)?)
    }

    fn blocked_folds(&self, table: &Table, folds: usize) -> Result<Option<Vec<Fold>>, Error> {
        blocked_folds(table, &self.coordinates, folds).map(Some)
    }

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<Id3Model, Error> {
        Ok(self.grow(table, progress)?.0)
    }
}
