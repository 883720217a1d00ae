//! Which cases belong together, so that tuning holds them out together.

use core_data::internal::numeric::random::sub_seed;
use core_data::internal::numeric::sorted_known;
use core_data::{Cell, Column, Table, Training};

/// The tag of a case that is in no known group.
pub(crate) const NO_GROUP: u16 = 0;

/// Rows with times are held out by so many periods, which suits later rows better than holding out
/// single rows, or far fewer periods.
const PERIODS: usize = 24;
/// The steps in which a time is kept.
pub(crate) const ERAS: u16 = 1000;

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

/// What a refit needs to know of each row: the tag of its group or, if there are no groups, the
/// rank of its time, from 1 to [`ERAS`].
pub(crate) fn tags(inputs: &Table) -> Vec<u16> {
    if let Some(group) = inputs.group() {
        return (0..group.row_count()).map(|row| tag(group, row)).collect();
    }
    let times = inputs.time().and_then(Column::as_numbers).unwrap_or_default();
    let sorted = sorted_known(times);
    let starts: Vec<f64> =
        sorted.iter().step_by(sorted.len() / usize::from(ERAS) + 1).copied().collect();
    times.iter().map(|&time| starts.partition_point(|&start| start <= time) as u16).collect()
}

/// The sets of cases that are held out whole: copies of a row, and the rows of one group or period.
#[derive(Default)]
pub(crate) struct Groups {
    /// By slot: none if every case is alone.
    numbers: Vec<u32>,
    /// By number.
    sizes: Vec<u32>,
}

impl Groups {
    pub(crate) fn of_cases(training: &Training) -> Self {
        let (dependence, cases) =
            (training.dependence().in_periods(PERIODS), training.inputs.row_count());
        // Holding out the only group would leave nothing to learn from.
        if !dependence.has_groups()
            || (1..cases).all(|slot| dependence.group(slot) == dependence.group(0))
        {
            return Self::default();
        }
        let numbers: Vec<u32> = (0..cases).map(|slot| dependence.group(slot) as u32).collect();
        let mut sizes = vec![0; cases];
        numbers.iter().for_each(|&number| sizes[number as usize] += 1);
        Self { numbers, sizes }
    }

    /// A number that the cases of one group share.
    #[inline]
    pub(crate) fn of(&self, slot: usize) -> u32 {
        self.numbers.get(slot).copied().unwrap_or(slot as u32)
    }

    /// How many cases a case's group has.
    pub(crate) fn size(&self, slot: usize) -> usize {
        self.numbers.get(slot).map_or(1, |&number| self.sizes[number as usize] as usize)
    }

    /// A fold for each of some slots: their groups, in random order, are dealt out in turn.
    pub(crate) fn folds(&self, slots: &[usize], folds: usize, seed: u64) -> Vec<usize> {
        let rank = |&slot: &usize| sub_seed(seed, sub_seed(self.of(slot).into(), 0) >> 16);
        let mut ranks: Vec<u64> = slots.iter().map(rank).collect();
        ranks.sort_unstable();
        ranks.dedup();
        slots
            .iter()
            .map(|slot| ranks.partition_point(|&other| other < rank(slot)) % folds)
            .collect()
    }
}
