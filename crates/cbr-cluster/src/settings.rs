//! The choices that a user can make.

use std::fmt::{self, Display};

use core_data::Error;
use serde::{Deserialize, Serialize};

/// How the attributes' differences make a distance. A category differs by 0 or 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Distance {
    /// The weighted sum of the differences.
    #[default]
    Manhattan,
    /// The root of the weighted sum of their squares.
    Euclidean,
}

/// The unit in which a number column's differences are measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scaling {
    /// Its standard deviation among the cases, wild cells apart.
    #[default]
    Standard,
    /// Its range among the cases.
    Range,
    /// The column's own unit.
    None,
}

/// How much each attribute counts in the distance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Weights {
    /// Learned, so that near cases have like solutions. The scaling then changes only the unit in
    /// which the weights are stated.
    #[default]
    Learned,
    /// All 1.
    Equal,
    /// These, by column name, and 1 for the other columns.
    Given(Vec<(String, f64)>),
}

impl Weights {
    /// The columns that are given a weight.
    pub(crate) fn named_columns(&self) -> Vec<&str> {
        let given = if let Self::Given(given) = self { &given[..] } else { &[] };
        given.iter().map(|(name, _)| name.as_str()).collect()
    }
}

/// How much each neighbour counts in the vote or the mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Votes {
    /// All the same.
    Equal,
    /// One over its distance.
    Inverse,
    /// One over the square of its distance.
    InverseSquare,
    /// Like `Exponential`, falling half as fast.
    Gentle,
    /// Falling by a factor of e with each unit of distance, or of its square if that is Euclidean.
    Exponential,
    /// Like `Exponential`, falling twice as fast.
    Steep,
}

/// Which cases a query is compared with.
///
/// `Scan`, `Clustered` and `Merged` are the methods of Park (2014). Where their pool holds too few
/// cases, further clusters are added in order of their centroids' distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Retrieval {
    /// A tree of bounding boxes, which finds exactly what `Scan` finds.
    #[default]
    Exact,
    /// The paper's CBR: every case.
    Scan,
    /// The paper's C-CBR: the k-means cluster whose centroid is nearest.
    Clustered,
    /// The paper's DMC-CBR: the nearest cluster and, for a query in its boundary, the boundary
    /// cases of the second nearest.
    Merged {
        /// The share of a cluster's radius that is its centre, from 0 to 1: the paper's alpha.
        centre: f64,
        /// Whether to take all cases of the second cluster, which the paper's costs suggest.
        whole: bool,
    },
    /// Not in the paper: clusters in order of their centroids' distance, while that exceeds the
    /// nearest centroid's by at most `reach` times the distance of the last neighbour so far.
    Adaptive {
        /// From 0, which is `Clustered`, to 2, which is exact.
        reach: f64,
    },
}

impl Retrieval {
    /// DMC-CBR as the paper sets it.
    pub const MERGED: Self = Self::Merged { centre: 0.6, whole: false };
    /// Adaptive retrieval that misses few neighbours.
    pub const ADAPTIVE: Self = Self::Adaptive { reach: 0.5 };

    pub(crate) fn needs_clusters(self) -> bool {
        !matches!(self, Self::Exact | Self::Scan)
    }

    pub(crate) fn check(self) -> Result<(), Error> {
        match self {
            Self::Merged { centre, .. } => Error::check_parameter(
                (0.0..=1.0).contains(&centre),
                "centre",
                centre,
                "from 0 to 1",
            ),
            Self::Adaptive { reach } => {
                Error::check_parameter((0.0..=2.0).contains(&reach), "reach", reach, "from 0 to 2")
            }
            _ => Ok(()),
        }
    }
}

/// A learner's parameters. The model keeps them for a refit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    pub(crate) neighbours: Option<usize>,
    pub(crate) votes: Option<Votes>,
    pub(crate) distance: Distance,
    pub(crate) scaling: Scaling,
    pub(crate) weights: Weights,
    pub(crate) retrieval: Retrieval,
    pub(crate) clusters: Option<usize>,
    pub(crate) seed: u64,
    pub(crate) revise: bool,
    /// Whether they started from the paper's setting.
    pub(crate) paper: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let (neighbours, votes, distance, scaling, weights, retrieval, clusters, seed) =
            Default::default();
        Self {
            neighbours,
            votes,
            distance,
            scaling,
            weights,
            retrieval,
            clusters,
            seed,
            revise: true,
            paper: false,
        }
    }
}

impl Settings {
    /// Whether scales and votes are as plain as the paper's, with no care for wild cells, gaps or ties.
    pub(crate) fn is_plain(&self) -> bool {
        self.paper && !self.revise
    }

    /// Whether anything is learned from held-out cases.
    pub(crate) fn tunes(&self) -> bool {
        self.revise
            || self.weights == Weights::Learned
            || self.neighbours.is_none()
            || self.votes.is_none()
    }

    /// Format version 1 did not record whether it had the paper's setting, which its values show.
    pub(crate) fn of_version_1(self) -> Self {
        let paper = self.neighbours.is_some()
            && self.votes.is_some()
            && self.weights != Weights::Learned
            && self.scaling == Scaling::Range;
        Self { paper, revise: !paper, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        self.neighbours.map_or(Ok(()), check_neighbours)?;
        Error::check_parameter(self.clusters != Some(0), "clusters", 0, "at least 1")?;
        self.retrieval.check()
    }
}

pub(crate) fn check_neighbours(count: usize) -> Result<(), Error> {
    Error::check_parameter(count > 0, "neighbours", count, "at least 1")
}

impl Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Manhattan => "Manhattan",
            Self::Euclidean => "Euclidean",
        })
    }
}

impl Display for Scaling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Standard => "numbers in standard deviations",
            Self::Range => "numbers in shares of their range",
            Self::None => "numbers in their own units",
        })
    }
}

impl Display for Votes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Equal => "equal votes",
            Self::Inverse => "votes by 1 / distance",
            Self::InverseSquare => "votes by 1 / distance²",
            Self::Gentle => "votes by exp(-distance / 2)",
            Self::Exponential => "votes by exp(-distance)",
            Self::Steep => "votes by exp(-2 distance)",
        })
    }
}

impl Display for Retrieval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact => f.write_str("exact"),
            Self::Scan => f.write_str("CBR (full scan)"),
            Self::Clustered => f.write_str("C-CBR"),
            Self::Merged { centre, whole: false } => write!(f, "DMC-CBR (centre {centre})"),
            Self::Merged { centre, .. } => write!(f, "DMC-CBR (centre {centre}, whole clusters)"),
            Self::Adaptive { reach } => write!(f, "adaptive (reach {reach})"),
        }
    }
}
