//! How well a number is predicted by its parents, under small mixtures.

use core_data::internal::numeric::ln;
use core_data::internal::numeric::random::{seeded, sub_seed};

use super::searched::Searched;
use crate::mixture::{Em, Sample};
use crate::network::group_rows;

/// With no large size, a weak or intricate dependence is found by some seeds and missed by others.
const SIZES: [usize; 3] = [1, 3, 12];
const PASSES: usize = 8;
/// The most numbers in a set that is scored for each of them.
const SMALL_SET: usize = 3;
/// Times the log of the row count, for each parameter. BIC charges a half, but a needless parent
/// costs a pool little, and a missed one much.
const PENALTY: f64 = 0.15;
/// The same, for each parent that is a number.
const TOLL: f64 = 0.25;

/// Columns to score together, in the rows where they and the `gaps` columns are known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Set {
    /// The member that the others are to predict.
    pub child: usize,
    pub members: Vec<usize>,
    /// Every column with gaps that limits the rows, whether a member or not.
    pub gaps: Vec<usize>,
}

pub(super) struct Scorer<'a> {
    pub searched: &'a Searched<'a>,
    /// Whether a mixture has one component.
    pub is_linear: bool,
    pub seed: u64,
}

impl Scorer<'_> {
    /// A family, in the rows where `also` is known too.
    pub(super) fn set(
        &self,
        child: usize,
        parents: impl Iterator<Item = usize>,
        also: Option<usize>,
    ) -> Set {
        let mut members: Vec<usize> = parents.chain([child]).collect();
        members.sort_unstable();
        let mut gaps: Vec<usize> =
            members.iter().copied().chain(also).filter(|&at| self.searched.has_gaps(at)).collect();
        gaps.sort_unstable();
        Set { child, members, gaps }
    }

    /// The penalised log-likelihood of the child given the others; minus infinity where there are too
    /// few rows. A small set is soon asked for with its other numbers as the child, so those come too.
    pub(super) fn score(&self, set: &Set) -> Vec<(Set, f64)> {
        let rows = self.searched.data.complete(set.gaps.iter().copied());
        let (numeric, discrete): (Vec<usize>, Vec<usize>) =
            set.members.iter().partition(|&&member| self.searched.is_number(member));
        let is_scored = |&at: &usize| numeric.len() <= SMALL_SET || numeric[at] == set.child;
        let children: Vec<usize> = (0..numeric.len()).filter(is_scored).collect();
        let scores = if rows.len() >= fewest_rows(numeric.len()) {
            self.score_numbers(&numeric, &children, &discrete, &rows)
        } else {
            vec![f64::NEG_INFINITY; children.len()]
        };
        children.iter().map(|&at| Set { child: numeric[at], ..set.clone() }).zip(scores).collect()
    }

    /// What a number pays to be a parent, beyond its parameters. Without it, many would come in to
    /// mend a small mixture's misfit.
    pub(super) fn toll(&self, parent: usize) -> f64 {
        let rows = self.searched.data.count() as f64;
        if self.searched.is_number(parent) { TOLL * ln(rows) } else { 0.0 }
    }

    /// `children` are positions in `numeric`.
    fn score_numbers(
        &self,
        numeric: &[usize],
        children: &[usize],
        discrete: &[usize],
        rows: &[usize],
    ) -> Vec<f64> {
        if discrete.is_empty() {
            return self.score_case(numeric, children, rows, rows);
        }
        let (mut totals, mut rare) = (vec![0.0; children.len()], Vec::new());
        let mut add = |scores: Vec<f64>| {
            totals.iter_mut().zip(scores).for_each(|(total, score)| *total += score)
        };
        for (_, case) in group_rows(&self.searched.data.columns, discrete, rows) {
            if case.len() >= fewest_rows(numeric.len()) {
                add(self.score_case(numeric, children, &case, &case));
            } else {
                rare.extend(case);
            }
        }
        if !rare.is_empty() {
            add(self.score_case(numeric, children, rows, &rare));
        }
        totals
    }

    /// Fits a few mixtures to `fitted`, and gives each child its best score on `scored`.
    fn score_case(
        &self,
        columns: &[usize],
        children: &[usize],
        fitted: &[usize],
        scored: &[usize],
    ) -> Vec<f64> {
        let sample = Sample::new(&self.searched.data, columns, fitted);
        let mut em = Em::new(&sample);
        (em.prior, em.max_passes) = (1.0, PASSES);
        let apart = (scored.len() < fitted.len())
            .then(|| Sample::new(&self.searched.data, columns, scored));
        let scored = apart.as_ref().unwrap_or(&sample);
        let marginals: Vec<Sample> = children.iter().map(|&child| scored.without(child)).collect();

        let mut random =
            seeded(columns.iter().fold(self.seed, |seed, &at| sub_seed(seed, at as u64)));
        let mut best = vec![f64::NEG_INFINITY; children.len()];
        let cost = PENALTY * ln(self.searched.data.count() as f64);
        let most = if self.is_linear { 1 } else { (fitted.len() / (5 * columns.len() + 5)).max(1) };
        let mut sizes = SIZES.map(|size| size.min(most)).to_vec();
        sizes.dedup();
        for size in sizes {
            let mixture = em.fit(size, &mut random).mixture;
            let parameters = mixture.components.len() * (columns.len() + 2) - 1;
            let joint = mixture.log_likelihood(scored) - cost * parameters as f64;
            for ((best, marginal), &child) in best.iter_mut().zip(&marginals).zip(children) {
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
