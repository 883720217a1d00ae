//! Holding rows out so that they are really new.

use std::cmp::Reverse;

use super::copies;
use crate::internal::numeric::random;
use crate::splits::{self, Fold};
use crate::text::count;
use crate::{Column, Error, MISSING, Note, Table};

/// How a table's rows depend on each other: as copies, as members of a group, or through time.
/// Validation and every learner's own tuning hold rows out through it.
#[derive(Clone, Debug)]
pub struct Dependence {
    rows: usize,
    /// For each row, a number below `rows` that its copies share.
    copies: Option<Vec<u32>>,
    /// The same, for rows joined by copies or by the column of groups.
    groups: Option<Vec<u32>>,
    /// NaN where it is not known.
    times: Option<Vec<f64>>,
}

impl Dependence {
    /// Of a table's rows, where `target` is what will be predicted.
    pub fn of(table: &Table, target: Option<&Column>) -> Self {
        let (name, rows) = (target.map(Column::name), table.row_count());
        let table = table.screened_for(name);
        let is_input =
            |column: &&Column| column.left_out().is_none() && Some(column.name()) != name;
        let copies =
            copies::originals(&Vec::from_iter(table.columns().iter().filter(is_input)), target);
        let groups =
            table.group().and_then(Column::as_codes).map(|codes| joined(codes, copies.as_deref()));
        let times = table.time().and_then(Column::as_numbers).map(<[f64]>::to_vec);
        Self { rows, groups: groups.or_else(|| copies.clone()), copies, times }
    }

    /// A number that is the same for copies and for the rows of one group, and below the count of rows.
    #[inline]
    pub fn group(&self, row: usize) -> usize {
        self.groups.as_ref().map_or(row, |groups| groups[row] as usize)
    }

    /// Whether a row is a copy of an earlier one.
    #[inline]
    pub fn is_copy(&self, row: usize) -> bool {
        self.copies.as_ref().is_some_and(|copies| copies[row] as usize != row)
    }

    /// Whether any rows are copies or share a group.
    pub fn has_groups(&self) -> bool {
        self.groups.is_some()
    }

    /// Whether the rows have times.
    pub fn has_time(&self) -> bool {
        self.times.is_some()
    }

    /// How many rows are copies of others, if any are.
    pub fn note(&self) -> Option<Note> {
        let copies = self.copies.as_ref()?.iter().zip(0..).filter(|&(&first, row)| first != row);
        let rows = count(copies.count(), "row");
        Some(Note::remark(format!("found {rows} copied from others; copies are held out together")))
    }

    /// Of these rows alone, in this order.
    #[must_use]
    pub fn take(&self, rows: &[usize]) -> Self {
        let renumber = |numbers: &Vec<u32>| {
            let mut firsts = foldhash::HashMap::default();
            rows.iter()
                .zip(0..)
                .map(|(&row, at)| *firsts.entry(numbers[row]).or_insert(at))
                .collect()
        };
        Self {
            rows: rows.len(),
            copies: self.copies.as_ref().map(renumber),
            groups: self.groups.as_ref().map(renumber),
            times: self.times.as_ref().map(|times| rows.iter().map(|&row| times[row]).collect()),
        }
    }

    /// With copies alone kept together.
    pub(crate) fn without_groups(&self) -> Self {
        Self { groups: self.copies.clone(), ..self.clone() }
    }

    /// Where there are times and no groups: with the rows cut into so many periods as its groups,
    /// so that held-out rows have no neighbours in time to lean on, and still span all seasons.
    #[must_use]
    pub fn in_periods(&self, periods: usize) -> Self {
        let Some((times, sorted)) = self.times.as_ref().zip(self.sorted_times()) else {
            return self.clone();
        };
        if self.groups != self.copies {
            return self.clone();
        }
        let starts: Vec<f64> =
            (1..periods).map(|period| sorted[period * sorted.len() / periods]).collect();
        let period = |&time: &f64| starts.partition_point(|&start| start <= time) as u32;
        let codes: Vec<u32> = times.iter().map(period).collect();
        Self { groups: Some(joined(&codes, None)), ..self.clone() }
    }

    /// Random folds that keep each group whole: fewer, if there are fewer groups. One group alone
    /// is divided.
    pub fn folds(&self, folds: usize, seed: u64) -> Result<Vec<Fold>, Error> {
        self.stratified_folds(folds, seed, None)
    }

    /// The same, with each of the `classes`, given by row, spread evenly over the folds.
    pub fn stratified_folds(
        &self,
        folds: usize,
        seed: u64,
        classes: Option<&[u32]>,
    ) -> Result<Vec<Fold>, Error> {
        splits::check(self.rows, folds)?;
        let mut groups = self.shuffled_groups(seed);
        if groups.len() < 2 || groups.len() == self.rows && classes.is_none() {
            return splits::random_folds(self.rows, folds, seed);
        }
        let class = |group: &Group| classes.map_or(0, |classes| classes[group.first]);
        // The largest go first, to the fold that has least of their class, and then least in all.
        groups.sort_by_key(|group| (class(group), Reverse(group.rows.ilog2())));
        let (folds, mut homes) = (folds.min(groups.len()), vec![0; self.rows]);
        let mut totals = vec![0; folds];
        for run in groups.chunk_by(|a, b| class(a) == class(b)) {
            let mut own = vec![0; folds];
            for group in run {
                let home = (0..folds).min_by_key(|&fold| (own[fold], totals[fold])).unwrap_or(0);
                own[home] += group.rows;
                totals[home] += group.rows;
                homes[self.group(group.first)] = home;
            }
        }
        Ok((0..folds)
            .map(|fold| splits::split(self.rows, |row| homes[self.group(row)] == fold))
            .collect())
    }

    /// Holds out random whole groups, until they have `test_rows` or one group is left.
    pub fn holdout(&self, test_rows: usize, seed: u64) -> Fold {
        let groups = if self.has_groups() { self.shuffled_groups(seed) } else { Vec::new() };
        let Some((_, others)) = groups.split_last().filter(|_| groups.len() > 1) else {
            return splits::holdout(self.rows, test_rows, seed);
        };
        let (mut is_tested, mut tested) = (vec![false; self.rows], 0);
        for group in others {
            is_tested[self.group(group.first)] = tested < test_rows;
            tested += group.rows;
        }
        splits::split(self.rows, |row| is_tested[self.group(row)])
    }

    /// Folds that each learn from the past and test on what follows. Together they test the later
    /// half of the rows. `None` unless the rows have at least two times.
    pub fn forward_folds(&self, folds: usize) -> Option<Vec<Fold>> {
        let sorted = self.sorted_times()?;
        let start = |fold: usize| sorted[(folds + fold) * sorted.len() / (2 * folds)];
        let second = sorted.iter().copied().find(|&time| time > sorted[0])?;
        let mut starts: Vec<f64> = (0..folds).map(|fold| start(fold).max(second)).collect();
        starts.push(f64::INFINITY);
        starts.dedup();
        Some(starts.windows(2).map(|period| self.period(period[0], period[1])).collect())
    }

    /// Holds out about `test_rows` of the latest rows. `None` unless the rows have at least two times.
    pub fn latest(&self, test_rows: usize) -> Option<Fold> {
        let sorted = self.sorted_times()?;
        let second = sorted.iter().copied().find(|&time| time > sorted[0])?;
        let start = sorted[sorted.len() - test_rows.clamp(1, sorted.len())];
        Some(self.period(start.max(second), f64::INFINITY))
    }

    fn sorted_times(&self) -> Option<Vec<f64>> {
        let sorted = crate::internal::numeric::sorted_known(self.times.as_ref()?);
        (!sorted.is_empty()).then_some(sorted)
    }

    /// Tests from `start` to before `end`, and learns from earlier rows that are no copies of those.
    fn period(&self, start: f64, end: f64) -> Fold {
        let times = self.times.as_deref().unwrap_or_default();
        let test: Vec<usize> =
            (0..self.rows).filter(|&row| (start..end).contains(&times[row])).collect();
        let earlier: Vec<usize> = (0..self.rows).filter(|&row| times[row] < start).collect();
        let Some(copies) = &self.copies else { return Fold { train: earlier, test } };
        let mut is_tested = vec![false; self.rows];
        test.iter().for_each(|&row| is_tested[copies[row] as usize] = true);
        let unseen: Vec<usize> =
            earlier.iter().copied().filter(|&row| !is_tested[copies[row] as usize]).collect();
        // Rows that come back at every date, as in a price list, are the subject and no accident.
        Fold { train: if 2 * unseen.len() < earlier.len() { earlier } else { unseen }, test }
    }

    fn shuffled_groups(&self, seed: u64) -> Vec<Group> {
        let mut groups = vec![Group { first: 0, rows: 0 }; self.rows];
        for row in (0..self.rows).rev() {
            groups[self.group(row)] = Group { first: row, rows: groups[self.group(row)].rows + 1 };
        }
        groups.retain(|group| group.rows > 0);
        let order = random::permutation(groups.len(), &mut random::seeded(seed));
        order.into_iter().map(|at| groups[at]).collect()
    }
}

#[derive(Clone, Copy)]
struct Group {
    first: usize,
    rows: usize,
}

/// Each row's first fellow, through equal codes and through copies, by union and find.
fn joined(codes: &[u32], copies: Option<&[u32]>) -> Vec<u32> {
    let mut parents: Vec<u32> = (0..codes.len() as u32).collect();
    let root = |parents: &mut Vec<u32>, mut row: u32| {
        while parents[row as usize] != row {
            parents[row as usize] = parents[parents[row as usize] as usize];
            row = parents[row as usize];
        }
        row
    };
    let mut firsts = foldhash::HashMap::default();
    for (&code, row) in codes.iter().zip(0..) {
        let fellow = (code != MISSING).then(|| *firsts.entry(code).or_insert(row));
        for other in fellow.into_iter().chain(copies.map(|copies| copies[row as usize])) {
            let (own, other) = (root(&mut parents, row), root(&mut parents, other));
            parents[own.max(other) as usize] = own.min(other);
        }
    }
    (0..codes.len() as u32).map(|row| root(&mut parents, row)).collect()
}
