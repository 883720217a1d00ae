//! How far a tree is grown, and how it is finished.

/// The settings of one tree.
pub(in crate::place_tree) struct Plan {
    /// Growth stops at this many leaves.
    pub(super) grown_leaves: usize,
    /// The most leaves after pruning, if it is pruned.
    pub(super) kept_leaves: Option<usize>,
    /// On each side of a test.
    pub(super) min_rows: usize,
    /// A leaf is split only if its impurity is above this.
    pub(super) min_impurity: f64,
    pub(super) has_soft_edges: bool,
    /// If there is one, a node tries a random subset of its candidate tests.
    pub(super) seed: Option<u64>,
}

impl Plan {
    /// A tree that stands alone: grown too large, and then pruned to at most `leaves`.
    pub(in crate::place_tree) fn single(leaves: usize, has_soft_edges: bool) -> Self {
        Self {
            grown_leaves: 4 * leaves.max(16),
            kept_leaves: Some(leaves),
            min_rows: 3,
            min_impurity: 2.0,
            has_soft_edges,
            seed: None,
        }
    }

    /// The same for a number. Where there is kriging, it does the work of small leaves.
    pub(in crate::place_tree) fn linear(leaves: usize, rows: usize, is_kriged: bool) -> Self {
        let (most, min_rows) =
            if is_kriged { ((rows / 100).min(rows.isqrt() / 3), 12) } else { (rows / 30, 8) };
        Self {
            grown_leaves: leaves.max(16).min(most + 3),
            min_rows,
            min_impurity: 1e-6,
            ..Self::single(leaves, is_kriged)
        }
    }

    /// One of a forest: large, random and unpruned.
    pub(in crate::place_tree) fn member(seed: u64) -> Self {
        Self {
            grown_leaves: 1024,
            kept_leaves: None,
            min_rows: 2,
            min_impurity: 1.0,
            has_soft_edges: false,
            seed: Some(seed),
        }
    }
}
