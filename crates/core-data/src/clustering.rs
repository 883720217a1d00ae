//! A clustering's answer, and its explanation.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::internal::numeric::argmax;
use crate::text::number;
use crate::{Label, Novelties, Probabilities};

const SHOWN_COLUMNS: usize = 5;

/// How far a row belongs to each cluster. It prints with the clusters counted from 1.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Membership {
    shares: Probabilities,
}

impl Membership {
    /// From shares that add up to 1.
    pub fn new(shares: impl IntoIterator<Item = f64>) -> Self {
        Self { shares: shares.into_iter().collect() }
    }

    /// The position of the cluster that it belongs to most, the first on a tie.
    pub fn cluster(&self) -> usize {
        argmax(&self.shares)
    }

    /// The position of the next cluster: the same one, if there is no other.
    pub fn rival(&self) -> usize {
        let mut others = self.shares.clone();
        others[self.cluster()] = -1.0;
        argmax(&others)
    }

    /// Its share in each cluster.
    pub fn shares(&self) -> &[f64] {
        &self.shares
    }
}

/// Why a row is in its cluster, and not in the next.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClusterExplanation {
    /// The answer.
    pub membership: Membership,
    /// The row's known cells, from the one that favours its cluster most.
    pub contrasts: Vec<Contrast>,
    /// The cells that are unlike those learned from.
    pub novelties: Novelties,
}

/// One cell of a row, between two clusters.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Contrast {
    /// The column.
    pub column: Label,
    /// The row's value.
    pub value: f64,
    /// The centre of its own cluster.
    pub centre: f64,
    /// The centre of the next.
    pub rival_centre: f64,
    /// How much nearer this cell alone puts the row to its own cluster, in the model's measure.
    pub lead: f64,
}

impl ClusterExplanation {
    /// From contrasts in any order.
    pub fn new(membership: Membership, mut contrasts: Vec<Contrast>) -> Self {
        contrasts.sort_by(|a, b| b.lead.total_cmp(&a.lead));
        Self { membership, contrasts, novelties: Novelties::default() }
    }
}

impl Display for Membership {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "cluster {} ({})",
            self.cluster() + 1,
            crate::text::percent(self.shares[self.cluster()])
        )
    }
}

impl Display for ClusterExplanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (own, rival) = (self.membership.cluster(), self.membership.rival());
        write!(f, "{}", self.membership)?;
        for one in self.contrasts.iter().take(SHOWN_COLUMNS) {
            let [value, centre, other] = [one.value, one.centre, one.rival_centre].map(number);
            write!(f, "\n  {} is {value}: its centre has {centre}", one.column)?;
            if rival != own {
                write!(f, ", and cluster {}'s has {other}", rival + 1)?;
            }
        }
        self.novelties.fmt(f)
    }
}
