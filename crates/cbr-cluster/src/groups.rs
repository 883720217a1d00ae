//! Which cases belong together, so that tuning holds them out together.

use core_data::internal::numeric::random::sub_seed;
use core_data::{Cell, Column, Dependence};

/// The tag of a case that is in no known group.
pub(crate) const NO_GROUP: u16 = 0;

/// Sixteen bits of a hash of a group's name. A refit needs to know which cases share a group, but the
/// name may be a person's, and is not kept. Two groups that share a tag are held out together.
pub(crate) fn tag(column: &Column, row: usize) -> u16 {
    let mix = |hash: u64, byte: u8| sub_seed(hash, byte.into());
    let hash = match column.cell(row) {
        Cell::Missing => return NO_GROUP,
        Cell::Label(name) => name.bytes().fold(0, mix),
        Cell::Number(number) => column.field().show(number).bytes().fold(0, mix),
    };
    ((hash >> 48) as u16).max(NO_GROUP + 1)
}

/// The sets of cases that are held out whole: copies of a row, and the rows of one group.
pub(crate) struct Groups {
    dependence: Dependence,
    are_joined: bool,
}

impl Groups {
    pub(crate) fn new(dependence: Dependence, cases: usize) -> Self {
        // Holding out the only group would leave nothing to learn from.
        let are_joined = dependence.has_groups()
            && (1..cases).any(|slot| dependence.group(slot) != dependence.group(0));
        Self { dependence, are_joined }
    }

    /// Whether any group has several cases.
    pub(crate) fn are_joined(&self) -> bool {
        self.are_joined
    }

    /// A number that the cases of one group share.
    #[inline]
    pub(crate) fn of(&self, slot: usize) -> u32 {
        (if self.are_joined { self.dependence.group(slot) } else { slot }) as u32
    }
}
