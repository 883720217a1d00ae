//! Gaps that say something of another column, as an income left blank may of the job.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::bins::{Bins, telling};
use crate::network::PRIOR_COUNT;
use crate::rows::Rows;
use core_data::Schema;

const MIN_GAPS: usize = 10;

/// How the chance of a gap in one column depends on the value of another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GapSign {
    /// The column with the gaps.
    pub column: usize,
    /// The one that they tell most of.
    pub node: usize,
    /// Between the bins of that node's values.
    pub edges: Vec<f64>,
    /// Of a gap, in each bin.
    pub chances: Vec<f64>,
}

impl GapSign {
    /// Columns that go missing together are one sign, not several.
    pub(crate) fn all(schema: &Schema, data: &Rows) -> Vec<Self> {
        let gaps = |column: usize| data.columns[column].iter().filter(|cell| cell.is_nan()).count();
        let gappy: Vec<usize> =
            (0..data.columns.len()).filter(|&at| gaps(at) >= MIN_GAPS).collect();
        if gappy.is_empty() {
            return Vec::new();
        }
        let columns = data.columns.par_iter().zip(schema.fields());
        let bins: Vec<Bins> =
            columns.map(|(cells, field)| Bins::new(cells, field.labels().len())).collect();
        let sign = |(earlier, &column): (usize, &usize)| {
            let others = (0..bins.len()).filter(|&node| node != column);
            let counts = others.map(|node| (node, bins[node].gaps_in(&data.columns[column])));
            let (node, counts) = counts.max_by(|a, b| telling(&a.1).total_cmp(&telling(&b.1)))?;
            let by_gaps = |&other: &usize| {
                let mut counts = [[0.0; 2]; 2];
                for (own, other) in data.columns[column].iter().zip(&data.columns[other]) {
                    counts[usize::from(other.is_nan())][usize::from(own.is_nan())] += 1.0;
                }
                telling(&counts)
            };
            let least = gappy[..earlier].iter().map(by_gaps).fold(0.0, f64::max);
            // Each bin is drawn towards the column's share of gaps, as if by one more gap.
            let share = (gaps(column) as f64 / data.count() as f64).min(0.5);
            let chance = |&[known, gaps]: &[f64; 2]| {
                (gaps + PRIOR_COUNT) / (known + gaps + PRIOR_COUNT / share)
            };
            let (edges, chances) = (bins[node].edges.clone(), counts.iter().map(chance).collect());
            (telling(&counts) > least + 1e-6).then_some(Self { column, node, edges, chances })
        };
        gappy.par_iter().enumerate().filter_map(sign).collect()
    }

    pub(crate) fn is_valid(&self, nodes: usize) -> bool {
        self.column.max(self.node) < nodes
            && self.chances.len() == self.edges.len() + 1
            && self.chances.iter().all(|&chance| chance > 0.0 && chance < 1.0)
    }
}
