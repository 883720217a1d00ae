//! The numbers of the cases.

use serde::{Deserialize, Serialize};

/// Each slot's id, as runs that count up by one. Most models have a single run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Ids {
    runs: Vec<Start>,
    slots: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Start {
    slot: usize,
    id: u64,
}

impl Start {
    fn id_of(self, slot: usize) -> u64 {
        self.id.saturating_add((slot - self.slot) as u64)
    }
}

impl Ids {
    pub(super) fn push(&mut self, id: u64) {
        if self.runs.last().is_none_or(|run| run.id_of(self.slots) != id) {
            self.runs.push(Start { slot: self.slots, id });
        }
        self.slots += 1;
    }

    pub(super) fn id(&self, slot: usize) -> u64 {
        self.runs[self.runs.partition_point(|run| run.slot <= slot) - 1].id_of(slot)
    }

    pub(super) fn slot(&self, id: u64) -> Option<usize> {
        let next = self.runs.partition_point(|run| run.id <= id);
        let (run, end) = (
            self.runs[next.checked_sub(1)?],
            self.runs.get(next).map_or(self.slots, |run| run.slot),
        );
        (id - run.id < (end - run.slot) as u64).then(|| run.slot + (id - run.id) as usize)
    }

    /// Whether there are so many, and they rise and stay below `next_id`.
    pub(super) fn are_valid(&self, slots: usize, next_id: u64) -> bool {
        let starts = self.runs.iter().copied().chain([Start { slot: slots, id: next_id }]);
        self.slots == slots
            && self.runs.first().is_some_and(|run| run.slot == 0)
            && starts
                .is_sorted_by(|run, next| run.slot < next.slot && run.id_of(next.slot) <= next.id)
            && next_id < 1 << 63
    }
}

impl FromIterator<u64> for Ids {
    fn from_iter<I: IntoIterator<Item = u64>>(given: I) -> Self {
        let mut ids = Self::default();
        given.into_iter().for_each(|id| ids.push(id));
        ids
    }
}
