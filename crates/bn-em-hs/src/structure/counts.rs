//! What a category gains from one more parent: the change in its marginal likelihood, under the
//! prior that its table is fitted with. Rows are counted 64 at a time, as bits.

use core_data::internal::numeric::vectorised;

use super::searched::Searched;
use crate::network::PRIOR_COUNT;

/// Past so many cells in a family's table, sorting the rows is quicker than masking them.
const MAX_MASKED_CELLS: usize = 4096;
const MAX_MASKED_CATEGORIES: usize = 64;

/// In nats, for each parent. Without it, many come in by chance.
const TOLL: f64 = 2.0;

/// One bit for each of 512 rows.
type Block = [u64; 8];

pub(super) struct Counter<'a> {
    searched: &'a Searched<'a>,
    /// The blocks in a mask.
    blocks: usize,
    /// For each column, the mask of each category's rows; none if there are too many.
    masks: Vec<Vec<Block>>,
    /// ln Γ(n / 2)
    log_gammas: Vec<f64>,
}

impl<'a> Counter<'a> {
    pub(super) fn new(searched: &'a Searched<'a>) -> Self {
        const { assert!(PRIOR_COUNT == 0.5) };
        let Searched { data, categories, .. } = searched;
        let blocks = data.count().div_ceil(512);
        let masks = data.columns.iter().zip(categories).map(|(column, &categories)| {
            if !(1..=MAX_MASKED_CATEGORIES).contains(&categories) {
                return Vec::new();
            }
            let mut masks = vec![[0; 8]; categories * blocks];
            for (row, &code) in column.iter().enumerate().filter(|(_, code)| !code.is_nan()) {
                masks[code as usize * blocks + row / 512][row / 64 % 8] |= 1 << (row % 64);
            }
            masks
        });
        let most = categories.iter().copied().fold(0, usize::max);
        let halves = if most == 0 { 0 } else { 2 * data.count() + most + 2 };
        let log_gammas = (0..halves).map(|halves| libm::lgamma(halves as f64 / 2.0)).collect();
        Self { searched, blocks, masks: masks.collect(), log_gammas }
    }

    /// Each is measured on the rows where the candidate is known too.
    pub(super) fn gains(&self, child: usize, parents: &[usize], candidates: &[usize]) -> Vec<f64> {
        let cases = self.cases(child, parents);
        let cells = cases.iter().flat_map(|cases| cases.chunks(self.blocks));
        let totals: Vec<usize> = vectorised!(count_each(cells));
        let gain = |&candidate: &usize| {
            let [with, without] = match &cases {
                Some(cases) if !self.masks[candidate].is_empty() => {
                    vectorised!(self.masked(cases, &totals, child, candidate))
                }
                _ => self.sorted(child, parents, candidate),
            };
            let price = self.searched.price(child, parents, candidate);
            with - without - price - TOLL
        };
        candidates.iter().map(gain).collect()
    }

    /// For each combination of the parents that has rows, the mask of each of the child's categories.
    fn cases(&self, child: usize, parents: &[usize]) -> Option<Vec<Block>> {
        let mut cases = Some(self.masks[child].clone()).filter(|masks| !masks.is_empty())?;
        let case_size = cases.len();
        for &parent in parents {
            let masks = Some(&self.masks[parent]).filter(|masks| !masks.is_empty())?;
            let cells = cases.len() / self.blocks * (masks.len() / self.blocks);
            let mut split: Vec<Block> =
                Vec::with_capacity((cells <= MAX_MASKED_CELLS).then_some(cells)? * self.blocks);
            vectorised!({
                for case in cases.chunks(case_size) {
                    for mask in masks.chunks(self.blocks) {
                        let start = split.len();
                        for cell in case.chunks(self.blocks) {
                            for (one, other) in cell.iter().zip(mask) {
                                split.push(std::array::from_fn(|word| one[word] & other[word]));
                            }
                        }
                        if split[start..].as_flattened().iter().fold(0, |any, word| any | word) == 0
                        {
                            split.truncate(start);
                        }
                    }
                }
            });
            cases = split;
        }
        Some(cases)
    }

    /// The scores with the candidate and without it. `totals` are the rows in each cell of the `cases`.
    #[inline(always)]
    fn masked(
        &self,
        cases: &[Block],
        totals: &[usize],
        child: usize,
        candidate: usize,
    ) -> [f64; 2] {
        let (categories, masks) = (self.searched.categories[child], &self.masks[candidate]);
        // Without gaps, the candidate's last category has the rows that the others leave.
        let counted =
            self.searched.categories[candidate] - usize::from(!self.searched.has_gaps(candidate));
        let (mut scores, mut left) = ([0.0; 2], [0; MAX_MASKED_CATEGORIES]);
        for (case, totals) in cases.chunks(categories * self.blocks).zip(totals.chunks(categories))
        {
            let left = &mut left[..categories];
            left.copy_from_slice(totals);
            for mask in masks.chunks(self.blocks).take(counted) {
                let mut total = 0;
                for (cell, left) in
                    case.chunks(self.blocks).zip(&mut *left).filter(|(_, left)| **left > 0)
                {
                    let rows = common_rows(cell, mask);
                    (total, *left) = (total + rows, *left - rows);
                    scores[0] += self.rise(1, rows);
                }
                scores[0] -= self.rise(categories, total);
            }
            if counted < self.searched.categories[candidate] {
                scores[0] += self.case_score(categories, left.iter().copied());
                left.fill(0);
            }
            scores[1] += self
                .case_score(categories, totals.iter().zip(&*left).map(|(all, gaps)| all - gaps));
        }
        scores
    }

    fn sorted(&self, child: usize, parents: &[usize], candidate: usize) -> [f64; 2] {
        let Searched { data, categories, .. } = self.searched;
        let rows = data.complete(parents.iter().copied().chain([child, candidate]));
        [Some(&candidate), None].map(|candidate| {
            let code = |column: usize, row: usize| data.columns[column][row] as u64;
            // A hash of the parents' categories, and then the child's.
            let key = |&row: &usize| {
                let mix = |hash: u64, &parent: &usize| {
                    (hash.rotate_left(29) ^ code(parent, row)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
                };
                parents.iter().chain(candidate).fold(1, mix) >> 20 << 20 | code(child, row)
            };
            let mut keys: Vec<u64> = rows.iter().map(key).collect();
            keys.sort_unstable();
            let cases = keys.chunk_by(|a, b| a >> 20 == b >> 20).map(|case| {
                self.case_score(categories[child], case.chunk_by(|a, b| a == b).map(<[u64]>::len))
            });
            cases.sum()
        })
    }

    #[inline(always)]
    fn case_score(&self, categories: usize, counts: impl Iterator<Item = usize>) -> f64 {
        let add = |(score, total), rows| (score + self.rise(1, rows), total + rows);
        let (score, total) = counts.fold((0.0, 0), add);
        score - self.rise(categories, total)
    }

    /// ln Γ(prior + rows) − ln Γ(prior), for the prior of so many cells.
    #[inline(always)]
    fn rise(&self, cells: usize, rows: usize) -> f64 {
        self.log_gammas[cells + 2 * rows] - self.log_gammas[cells]
    }
}

#[inline(always)]
fn common_rows(one: &[Block], other: &[Block]) -> usize {
    let words = one.as_flattened().iter().zip(other.as_flattened());
    words.map(|(a, b)| u64::from((a & b).count_ones())).sum::<u64>() as usize
}

#[inline(always)]
fn count_each<'a>(cells: impl Iterator<Item = &'a [Block]>) -> Vec<usize> {
    let mut counts = Vec::new();
    for cell in cells {
        counts.push(common_rows(cell, cell));
    }
    counts
}

#[cfg(test)]
mod tests {
    use core_data::internal::numeric::random::seeded;
    use core_data::{Field, Schema};
    use rand::RngExt;

    use super::*;
    use crate::rows::Rows;

    #[test]
    fn masks_and_sorting_give_the_same_scores() {
        let mut random = seeded(0);
        let mut column = |gaps: f64| {
            let cell = |_| {
                if random.random_bool(gaps) { f64::NAN } else { random.random_range(0..3).into() }
            };
            (0..700).map(cell).collect()
        };
        let data = Rows::of_columns(
            vec![column(0.1), column(0.0), column(0.0), column(0.2)],
            vec![0.0; 4],
        );
        let schema =
            Schema::new(["a", "b", "c", "d"].map(|name| Field::category(name, ["x", "y", "z"])))
                .unwrap();
        let searched = Searched::new(&schema, &data, 0);
        let counter = Counter::new(&searched);
        let cases = counter.cases(0, &[1]).unwrap();
        for candidate in [2, 3] {
            let masked =
                counter.masked(&cases, &count_each(cases.chunks(counter.blocks)), 0, candidate);
            let sorted = counter.sorted(0, &[1], candidate);
            assert!(
                masked.iter().zip(sorted).all(|(masked, sorted)| (masked - sorted).abs() < 1e-9)
            );
        }
    }
}
