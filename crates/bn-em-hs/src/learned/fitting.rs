//! Fitting one node, afresh or from what it was.

use core_data::internal::numeric::random::{permutation, seeded, sub_seed};
use core_data::{Kind, Schema, splits};
use rayon::prelude::*;

use super::reference::{Features, Reference};
use crate::mixture::{Component, Pool, Sizing, broad_component, fit_pool};
use crate::network::{CaseId, Cases, Family, Mechanism, Node, group_rows};
use crate::rows::Rows;
use crate::structure::fewest_rows;

/// How many new rows each old one is worth; zero forgets. The first of equals wins.
const MEMORIES: [f64; 4] = [16.0, 4.0, 1.0, 0.0];
const MEMBERS: usize = 8;
/// In a pool that only scores held-out rows, or only serves rare combinations of parents.
const FEW_MEMBERS: usize = 2;
/// A value counts as at most this in a case's mean.
const FAR: f64 = 10.0;
const REFERENCE_FOLDS: usize = 5;
const UPDATE_FOLDS: usize = 3;
const MIN_REFERENCE_ROWS: usize = 500;
const MAX_REFERENCE_ROWS: usize = 2000;

pub(super) struct Fitter<'a> {
    schema: &'a Schema,
    data: &'a Rows,
    family: &'a Family,
    /// The mixtures in a pool.
    members: usize,
    /// Whether each case is one regression.
    is_linear: bool,
    seed: u64,
}

/// The rows to fit on, and those to score.
type Fold = (Vec<usize>, Vec<usize>);

impl<'a> Fitter<'a> {
    pub(super) fn new(
        schema: &'a Schema,
        data: &'a Rows,
        family: &'a Family,
        pooling: bool,
        is_linear: bool,
        seed: u64,
    ) -> Self {
        let members = if pooling { MEMBERS } else { 1 };
        Self { schema, data, family, members, is_linear, seed: sub_seed(seed, family.child as u64) }
    }

    /// Fits on `rows`, and scores some of them with fits that did not see them.
    pub(super) fn fit_with_reference(&self, rows: &[usize]) -> (Mechanism, Reference) {
        let wanted = (rows.len() / 10).clamp(MIN_REFERENCE_ROWS, MAX_REFERENCE_ROWS);
        let fold_size = wanted.min(rows.len().div_ceil(REFERENCE_FOLDS));
        let folds = self.folds(rows, fold_size, wanted.div_ceil(fold_size));
        let (mechanism, fits) = match &folds[..] {
            // On a large table, that one fit only needs to take in the rows that it missed.
            [(fitted, _)] => match self.fit(fitted, None) {
                (Mechanism::Mixtures(cases), _) => {
                    let polished = self.cases(
                        rows,
                        |rows| self.polish(&cases.general, rows),
                        |codes, rows| match cases.id(codes.iter().copied()) {
                            CaseId::Special(at) => Some(self.polish(&cases.special[at].1, rows)),
                            CaseId::General => Some(self.own_pool(codes, rows, None)?.0),
                        },
                    );
                    (
                        Mechanism::Mixtures(self.broadened(polished, rows)),
                        vec![Mechanism::Mixtures(cases)],
                    )
                }
                (fit, _) => (self.fit(rows, None).0, vec![fit]),
            },
            _ => {
                let (mechanism, sizes) = self.fit(rows, None);
                let quick = Self { members: self.members.min(FEW_MEMBERS), ..*self };
                let fits = folds.par_iter().map(|(fitted, _)| quick.fit(fitted, Some(&sizes)).0);
                (mechanism, fits.collect())
            }
        };
        let reference = self.reference(&mechanism, rows, &folds, &fits);
        (mechanism, reference)
    }

    /// Refits on new rows and `rehearsed` ones, with the memory of `old` that predicts the new rows best
    /// out of fold.
    pub(super) fn refit(
        &self,
        old: &Mechanism,
        rows: &[usize],
        rehearsed: &[usize],
    ) -> (Mechanism, Reference, f64) {
        let adapt = |rows: &[usize], memory| self.adapt(old, &[rows, rehearsed].concat(), memory);
        let fold_size = rows.len().div_ceil(UPDATE_FOLDS).min(MAX_REFERENCE_ROWS);
        let folds = self.folds(rows, fold_size, MAX_REFERENCE_ROWS.div_ceil(fold_size));
        let trial = |&memory: &f64| {
            let fits: Vec<Mechanism> =
                folds.iter().map(|(fitted, _)| adapt(fitted, memory)).collect();
            let score: f64 = fits
                .iter()
                .zip(&folds)
                .map(|(fit, (_, held))| self.log_likelihood(fit, held))
                .sum();
            (score, fits)
        };
        let (scores, fits): (Vec<f64>, Vec<Vec<Mechanism>>) =
            MEMORIES.par_iter().map(trial).unzip();
        let best = core_data::internal::numeric::argmax(&scores);
        let mechanism = adapt(rows, MEMORIES[best]);
        let reference = self.reference(&mechanism, rows, &folds, &fits[best]);
        (mechanism, reference, MEMORIES[best])
    }

    /// At most `count` random folds, which hold out about `size` rows each, by whole groups or
    /// periods where the rows have them.
    fn folds(&self, rows: &[usize], size: usize, count: usize) -> Vec<Fold> {
        let parts = rows.len().div_ceil(size).min(REFERENCE_FOLDS);
        let whole_groups = self.data.dependence.as_ref().and_then(|all| {
            let taken = (rows.len() < self.data.count()).then(|| all.take(rows));
            let own = taken.as_ref().unwrap_or(all);
            match count {
                1 => Some(vec![own.holdout(rows.len() / parts.max(2), self.seed)]),
                _ => own.folds(parts, self.seed).ok(),
            }
            .filter(|folds| folds.iter().all(|fold| !fold.train.is_empty()))
        });
        if let Some(folds) = whole_groups {
            // A few large groups would be a poor sample, so many are held out, and thinned.
            let fold = |fold: &splits::Fold| {
                let held = fold.test.iter().step_by((fold.test.len() / size).max(1));
                (
                    fold.train.iter().map(|&at| rows[at]).collect(),
                    held.map(|&at| rows[at]).collect(),
                )
            };
            return folds.iter().take(count).map(fold).collect();
        }
        let order = permutation(rows.len(), &mut seeded(self.seed));
        let fold = |fold: usize| {
            let is_held = |at: &usize| order[*at] / size == fold;
            let (held, fitted): Fold = (0..rows.len()).partition(is_held);
            let rows_at = |places: Vec<usize>| places.into_iter().map(|at| rows[at]).collect();
            (rows_at(fitted), rows_at(held))
        };
        let folds = (0..count.min(rows.len().div_ceil(size))).map(fold);
        folds.filter(|(fitted, _): &Fold| !fitted.is_empty()).collect()
    }

    fn reference(
        &self,
        mechanism: &Mechanism,
        rows: &[usize],
        folds: &[Fold],
        fits: &[Mechanism],
    ) -> Reference {
        let features = Features::choose(self.schema, self.data, self.family, rows);
        let held_out =
            folds.iter().zip(fits).map(|((_, held), fit)| (Node::new(self.family, fit), &held[..]));
        Reference::new(features, self.data, &Node::new(self.family, mechanism), rows, held_out)
    }

    fn log_likelihood(&self, mechanism: &Mechanism, rows: &[usize]) -> f64 {
        let (node, mut cells) =
            (Node::new(self.family, mechanism), vec![0.0; self.data.columns.len()]);
        let terms = rows.iter().map(|&row| {
            self.data.copy_row(row, &mut cells);
            self.data.weights[row] * node.log_density(&cells)
        });
        terms.sum()
    }

    /// Also gives each case's best size of one mixture, which `sizes` may bring from another fit.
    fn fit(&self, rows: &[usize], sizes: Option<&Cases<usize>>) -> (Mechanism, Cases<usize>) {
        if self.schema.fields()[self.family.child].kind() == Kind::Category {
            let counts =
                self.cases(rows, |rows| self.counts(rows), |_, rows| Some(self.counts(rows)));
            return (Mechanism::Counts(counts), Cases::only(1));
        }
        let pools = self.cases(
            rows,
            |rows| self.general_pool(rows, sizes.map(|sizes| sizes.general)),
            |codes, rows| {
                self.own_pool(codes, rows, sizes.map(|sizes| *sizes.get(codes.iter().copied())))
            },
        );
        (
            Mechanism::Mixtures(self.broadened(pools.map(|(pool, _)| pool.clone()), rows)),
            pools.map(|&(_, size)| size),
        )
    }

    /// Gives every case a broad member of one shape, about its own mean, so that far from their rows the
    /// odds between cases change slowly, and in one direction. One plain
    /// regression stays as it is.
    fn broadened(&self, mut cases: Cases<Pool>, rows: &[usize]) -> Cases<Pool> {
        if self.is_linear || cases.special.is_empty() && cases.general.components().count() == 1 {
            return cases;
        }
        let broad = broad_component(self.data, &self.family.coordinates(), rows);
        cases.general = cases.general.with_broad(&broad, rows.len());
        for (codes, rows) in group_rows(&self.data.columns, &self.family.discrete, rows) {
            if let CaseId::Special(at) = cases.id(codes.iter().copied()) {
                let centre = |&column: &usize| {
                    rows.iter()
                        .map(|&row| self.data.columns[column][row].clamp(-FAR, FAR))
                        .sum::<f64>()
                        / rows.len() as f64
                };
                let own = Component {
                    mean: self.family.coordinates().iter().map(centre).collect(),
                    ..broad.clone()
                };
                cases.special[at].1 = cases.special[at].1.clone().with_broad(&own, rows.len());
            }
        }
        cases
    }

    /// Combinations that the new rows lack keep what they had.
    pub(super) fn adapt(&self, old: &Mechanism, rows: &[usize], memory: f64) -> Mechanism {
        match old {
            Mechanism::Mixtures(old) => {
                let cases = self.adapt_cases(old, rows, |old, rows| {
                    let columns = self.family.coordinates();
                    if memory == 0.0 && rows.len() >= fewest_rows(columns.len()) {
                        return self.pool(rows, self.members, None, self.seed).0;
                    }
                    old.revised(self.data, &columns, rows, |em, member| {
                        em.adapt(member, memory.max(1.0))
                    })
                });
                Mechanism::Mixtures(if memory == 0.0 { self.broadened(cases, rows) } else { cases })
            }
            Mechanism::Counts(old) => {
                let categories = self.schema.fields()[self.family.child].labels().len();
                let widened =
                    old.map(|counts| [&counts[..], &vec![0.0; categories - counts.len()]].concat());
                Mechanism::Counts(self.adapt_cases(&widened, rows, |old, rows| {
                    let new = self.counts(rows);
                    let kept = memory * new.iter().sum::<f64>() / old.iter().sum::<f64>().max(1e-9);
                    new.iter().zip(old).map(|(new, old)| new + kept.min(1.0) * old).collect()
                }))
            }
            Mechanism::Regressions(_) | Mechanism::Probabilities(_) => self.fit(rows, None).0,
        }
    }

    fn adapt_cases<T: Clone + Send + Sync>(
        &self,
        old: &Cases<T>,
        rows: &[usize],
        adapt: impl Fn(&T, &[usize]) -> T + Sync,
    ) -> Cases<T> {
        let mut cases = self.cases(
            rows,
            |rows| adapt(&old.general, rows),
            |codes, rows| {
                let is_known = old.id(codes.iter().copied()) != CaseId::General;
                let has_enough = rows.len() >= fewest_rows(self.family.numeric.len() + 1);
                (is_known || has_enough).then(|| adapt(old.get(codes.iter().copied()), rows))
            },
        );
        let unmet = old
            .special
            .iter()
            .filter(|(codes, _)| cases.id(codes.iter().copied()) == CaseId::General);
        let unmet: Vec<_> = unmet.cloned().collect();
        cases.special.extend(unmet);
        cases.special.sort_by(|a, b| a.0.cmp(&b.0));
        cases
    }

    /// The general case from all rows, and a special case for each combination that gets one.
    fn cases<T: Send>(
        &self,
        rows: &[usize],
        general: impl Fn(&[usize]) -> T + Sync,
        special: impl Fn(&[u32], &[usize]) -> Option<T> + Sync,
    ) -> Cases<T> {
        let discrete = &self.family.discrete;
        if discrete.is_empty() {
            return Cases::only(general(rows));
        }
        let is_named = |(&code, &parent): (&u32, &usize)| {
            (code as usize) < self.schema.fields()[parent].labels().len()
        };
        let groups = group_rows(&self.data.columns, discrete, rows).into_par_iter();
        let named = groups.filter(|(codes, _)| codes.iter().zip(discrete).all(is_named));
        let special =
            named.filter_map(|(codes, rows)| special(&codes, &rows).map(|case| (codes, case)));
        let (general, special) = rayon::join(|| general(rows), || special.collect());
        Cases { general, special }
    }

    fn counts(&self, rows: &[usize]) -> Vec<f64> {
        let mut counts = vec![0.0; self.schema.fields()[self.family.child].labels().len()];
        for &row in rows {
            let count = counts.get_mut(self.data.columns[self.family.child][row] as usize);
            count.into_iter().for_each(|count| *count += self.data.weights[row]);
        }
        counts
    }

    fn pool(
        &self,
        rows: &[usize],
        members: usize,
        best: Option<usize>,
        seed: u64,
    ) -> (Pool, usize) {
        let sizing = Sizing { members, best: if self.is_linear { Some(1) } else { best } };
        fit_pool(self.data, &self.family.coordinates(), rows, sizing, seed)
    }

    /// Beside special cases it serves few rows, so its pool is small.
    fn general_pool(&self, rows: &[usize], best: Option<usize>) -> (Pool, usize) {
        let members = if self.family.discrete.is_empty() {
            self.members
        } else {
            self.members.min(FEW_MEMBERS)
        };
        self.pool(rows, members, best, self.seed)
    }

    fn own_pool(
        &self,
        codes: &[u32],
        rows: &[usize],
        best: Option<usize>,
    ) -> Option<(Pool, usize)> {
        let seed = codes.iter().fold(self.seed, |seed, &code| sub_seed(seed, code.into()));
        let has_enough = rows.len() >= fewest_rows(self.family.numeric.len() + 1);
        has_enough.then(|| self.pool(rows, self.members, best, seed))
    }

    fn polish(&self, pool: &Pool, rows: &[usize]) -> Pool {
        pool.revised(self.data, &self.family.coordinates(), rows, |em, member| em.polish(member))
    }
}
