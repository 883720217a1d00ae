//! A value for each combination of a node's discrete parents.

use foldhash::HashMap;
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
    // Each row's combination as a number below `bound`, renumbered whenever that grows large.
    let (mut numbers, mut bound) = (vec![0u64; rows.len()], 1);
    for column in discrete.iter().map(|&column| &columns[column]) {
        let base = 1 + rows.iter().fold(0, |most, &row| most.max(column[row] as u32)) as u64;
        numbers
            .iter_mut()
            .zip(rows)
            .for_each(|(number, &row)| *number = *number * base + u64::from(column[row] as u32));
        bound *= base;
        if bound > 4 * rows.len() as u64 {
            let mut renumbered = HashMap::default();
            for number in &mut numbers {
                let next = renumbered.len() as u64;
                *number = *renumbered.entry(*number).or_insert(next);
            }
            bound = renumbered.len() as u64;
        }
    }
    let mut groups = vec![Vec::new(); bound as usize];
    numbers.into_iter().zip(rows).for_each(|(number, &row)| groups[number as usize].push(row));
    let named = groups.into_iter().filter(|rows| !rows.is_empty()).map(|rows: Vec<usize>| {
        (discrete.iter().map(|&column| columns[column][rows[0]] as u32).collect(), rows)
    });
    let mut named: Vec<(Combination, Vec<usize>)> = named.collect();
    named.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    named
}
