//! How well each of a set of columns is predicted by the others.

use core_data::internal::numeric::ln;
use core_data::internal::numeric::random::{sample, seeded, sub_seed};
use core_data::{Kind, Schema};

use crate::mixture::{Em, Sample};
use crate::network::{PRIOR_COUNT, group_rows};
use crate::rows::Rows;

/// The search looks at a random choice of this many rows, or more if there are many categories.
const USUAL_ROWS: usize = 8000;
const ROWS_PER_CATEGORY: usize = 40;
const MAX_ROWS: usize = 64_000;
/// With no large size, a weak or intricate dependence is found by some seeds and missed by others.
const SIZES: [usize; 3] = [1, 3, 12];
const PASSES: usize = 8;
/// Times the log of the row count, for each parameter. BIC charges a half, but a needless parent
/// costs a pool little, and a missed one much.
const PENALTY: f64 = 0.15;

/// Columns to score together, in the rows where they and the `gaps` columns are known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Set {
    pub members: Vec<usize>,
    /// Every column with gaps that limits the rows, whether a member or not.
    pub gaps: Vec<usize>,
}

/// Penalised log-likelihoods of a [`Set`].
pub(super) struct Scores {
    /// Of each member given the others; minus infinity where that family is not allowed.
    pub members: Vec<f64>,
    pub rows: usize,
}

pub(super) struct Scorer {
    data: Rows,
    /// Zero for a number.
    categories: Vec<usize>,
    has_gaps: Vec<bool>,
    varies: Vec<bool>,
    seed: u64,
}

impl Scorer {
    pub(super) fn new(schema: &Schema, data: &Rows, seed: u64) -> Self {
        let most_categories =
            schema.fields().iter().map(|field| field.labels().len()).fold(0, usize::max);
        let rows = (ROWS_PER_CATEGORY * most_categories).clamp(USUAL_ROWS, MAX_ROWS);
        let data = data.take(&sample(data.count(), rows, &mut seeded(seed)));
        let categories = |field: &core_data::Field| {
            if field.kind() == Kind::Number { 0 } else { field.labels().len() }
        };
        let varies = |column: &Vec<f64>| {
            let mut known = column.iter().filter(|cell| !cell.is_nan());
            known.next().is_some_and(|first| known.any(|cell| cell != first))
        };
        Self {
            categories: schema.fields().iter().map(categories).collect(),
            has_gaps: data
                .columns
                .iter()
                .map(|column| column.iter().any(|cell| cell.is_nan()))
                .collect(),
            varies: data.columns.iter().map(varies).collect(),
            data,
            seed,
        }
    }

    pub(super) fn allows(&self, parent: usize, child: usize) -> bool {
        let number_to_category = self.categories[parent] == 0 && self.categories[child] > 0;
        parent != child && self.varies[parent] && self.varies[child] && !number_to_category
    }

    /// `members`, in the rows where `also` is known too.
    pub(super) fn set(&self, members: impl Iterator<Item = usize>, also: Option<usize>) -> Set {
        let mut members: Vec<usize> = members.collect();
        members.sort_unstable();
        let mut gaps: Vec<usize> =
            members.iter().copied().chain(also).filter(|&at| self.has_gaps[at]).collect();
        gaps.sort_unstable();
        Set { members, gaps }
    }

    pub(super) fn score(&self, set: &Set) -> Scores {
        let rows = self.data.complete(set.gaps.iter().copied());
        let (numeric, discrete): (Vec<usize>, Vec<usize>) =
            set.members.iter().partition(|&&member| self.categories[member] == 0);
        let mut members = vec![f64::NEG_INFINITY; set.members.len()];
        if numeric.is_empty() {
            members = discrete
                .iter()
                .map(|&child| self.score_category(child, &discrete, &rows))
                .collect();
        } else if rows.len() >= fewest_rows(numeric.len()) {
            let slots =
                members.iter_mut().zip(&set.members).filter(|(_, member)| numeric.contains(member));
            slots
                .zip(self.score_numbers(&numeric, &discrete, &rows))
                .for_each(|((slot, _), score)| *slot = score);
        }
        Scores { members, rows: rows.len() }
    }

    /// The marginal likelihood under the prior that the fitted table uses.
    fn score_category(&self, child: usize, members: &[usize], rows: &[usize]) -> f64 {
        let parents: Vec<usize> =
            members.iter().copied().filter(|&member| member != child).collect();
        let rise = |prior: f64, rows: &[usize]| {
            let count: f64 = rows.iter().map(|&row| self.data.weights[row]).sum();
            libm::lgamma(prior + count) - libm::lgamma(prior)
        };
        let cases = group_rows(&self.data.columns, &parents, rows).into_iter().map(|(_, rows)| {
            let seen = group_rows(&self.data.columns, &[child], &rows);
            let seen: f64 = seen.iter().map(|(_, rows)| rise(PRIOR_COUNT, rows)).sum();
            seen - rise(PRIOR_COUNT * self.categories[child] as f64, &rows)
        });
        cases.sum()
    }

    fn score_numbers(&self, numeric: &[usize], discrete: &[usize], rows: &[usize]) -> Vec<f64> {
        if discrete.is_empty() {
            return self.score_case(numeric, rows, rows);
        }
        let (mut totals, mut rare) = (vec![0.0; numeric.len()], Vec::new());
        let mut add = |scores: Vec<f64>| {
            totals.iter_mut().zip(scores).for_each(|(total, score)| *total += score)
        };
        for (_, case) in group_rows(&self.data.columns, discrete, rows) {
            if case.len() >= fewest_rows(numeric.len()) {
                add(self.score_case(numeric, &case, &case));
            } else {
                rare.extend(case);
            }
        }
        if !rare.is_empty() {
            add(self.score_case(numeric, rows, &rare));
        }
        totals
    }

    /// Fits a few mixtures to `fitted`, and gives each column its best score on `scored`.
    fn score_case(&self, columns: &[usize], fitted: &[usize], scored: &[usize]) -> Vec<f64> {
        let sample = Sample::new(&self.data, columns, fitted);
        let mut em = Em::new(&sample);
        (em.prior, em.max_passes) = (1.0, PASSES);
        let apart = (scored.len() < fitted.len()).then(|| Sample::new(&self.data, columns, scored));
        let scored = apart.as_ref().unwrap_or(&sample);
        let marginals: Vec<Sample> =
            (0..columns.len()).map(|child| scored.without(child)).collect();

        let mut random =
            seeded(columns.iter().fold(self.seed, |seed, &at| sub_seed(seed, at as u64)));
        let mut best = vec![f64::NEG_INFINITY; columns.len()];
        let cost = PENALTY * ln(self.data.count() as f64);
        let most = (fitted.len() / (5 * columns.len() + 5)).max(1);
        let mut sizes = SIZES.map(|size| size.min(most)).to_vec();
        sizes.dedup();
        for size in sizes {
            let mixture = em.fit(size, &mut random).mixture;
            let parameters = mixture.components.len() * (columns.len() + 2) - 1;
            let joint = mixture.log_likelihood(scored) - cost * parameters as f64;
            for (child, (best, marginal)) in best.iter_mut().zip(&marginals).enumerate() {
                *best = best.max(joint - mixture.without(child).log_likelihood(marginal));
            }
        }
        best
    }
}

/// The fewest rows that get a mixture of their own over this many columns.
pub(crate) fn fewest_rows(columns: usize) -> usize {
    4 * (columns + 1)
}
