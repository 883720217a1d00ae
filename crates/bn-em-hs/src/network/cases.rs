//! A value for each combination of a node's discrete parents.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The category codes of a node's discrete parents.
pub(crate) type Combination = Vec<u32>;

/// Tells the cases of one node apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CaseId {
    General,
    Special(usize),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cases<T> {
    /// Serves the combinations that training saw too rarely, or never.
    pub general: T,
    /// Sorted by combination.
    pub special: Vec<(Combination, T)>,
}

impl<T> Cases<T> {
    pub(crate) fn only(general: T) -> Self {
        Self { general, special: Vec::new() }
    }

    /// The case that serves a combination.
    pub(crate) fn id(&self, codes: impl Iterator<Item = u32> + Clone) -> CaseId {
        let found =
            self.special.binary_search_by(|(known, _)| known.iter().copied().cmp(codes.clone()));
        found.map_or(CaseId::General, CaseId::Special)
    }

    pub(crate) fn by_id(&self, id: CaseId) -> &T {
        match id {
            CaseId::General => &self.general,
            CaseId::Special(index) => &self.special[index].1,
        }
    }

    pub(crate) fn get(&self, codes: impl Iterator<Item = u32> + Clone) -> &T {
        self.by_id(self.id(codes))
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &T> {
        std::iter::once(&self.general).chain(self.special.iter().map(|(_, value)| value))
    }

    pub(crate) fn map<U>(&self, convert: impl Fn(&T) -> U) -> Cases<U> {
        let special = self.special.iter().map(|(codes, value)| (codes.clone(), convert(value)));
        Cases { general: convert(&self.general), special: special.collect() }
    }
}

/// Sorts `rows` into the combinations of the `discrete` columns, keeping their order.
pub(crate) fn group_rows(
    columns: &[Vec<f64>],
    discrete: &[usize],
    rows: &[usize],
) -> Vec<(Combination, Vec<usize>)> {
    let mut groups = BTreeMap::<Combination, Vec<usize>>::new();
    let mut codes = Vec::new();
    for &row in rows {
        codes.clear();
        codes.extend(discrete.iter().map(|&column| columns[column][row] as u32));
        match groups.get_mut(&codes) {
            Some(group) => group.push(row),
            None => drop(groups.insert(codes.clone(), vec![row])),
        }
    }
    groups.into_iter().collect()
}
