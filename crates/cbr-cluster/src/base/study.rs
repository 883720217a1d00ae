//! Making the recipe: fitting the curves before there is an index, and tuning once there is.

use core_data::internal::numeric::random::{self, sub_seed};
use core_data::{Error, Field, Kind, Progress, Training, Values};
use rayon::prelude::*;

use super::fit::stage;
use super::trials::Examiner;
use super::{CaseBase, State};
use crate::Votes;
use crate::cases::Cases;
use crate::curves::{Curves, FOLDS, Rehearsal, Sample};
use crate::groups::Groups;
use crate::reuse::{Recipe, Smoothing};
use crate::tuning::{COUNTS, Neighbourhood, Tuning, VOTES, tune_classes, tune_numbers};
use crate::wild::Tame;

/// The sample for curves, weights and trials has about so many cells for all outputs, within these bounds.
const SAMPLE_CELLS: usize = 2_500_000;
const MIN_SAMPLE: usize = 3000;
const MAX_SAMPLE: usize = 60_000;
/// With fewer cases or more classes, there are no curves.
const MIN_CASES_FOR_CURVES: usize = 40;
const MAX_CLASSES_FOR_CURVES: usize = 100;
/// The votes of the base rates, where nothing is tuned.
const USUAL_MASS: f64 = 0.1;

/// What the stages of a fit share.
pub(super) struct Study {
    pub(super) groups: Groups,
    pub(super) sample: Sample,
    pub(super) rehearsal: Option<Rehearsal>,
}

impl State {
    /// Starts a recipe: finds the wild solutions and the base rates, and fits the curves.
    pub(super) fn study(
        &mut self,
        training: Training,
        progress: Progress<'_>,
    ) -> Result<Study, Error> {
        let Self { schema, target, settings, measures, cases, .. } = &*self;
        let mut recipe = Recipe { shares_ties: !settings.is_plain(), ..Recipe::default() };
        match cases.values(None) {
            _ if settings.is_plain() => {}
            Values::Numbers(solutions) => {
                let tame = Tame::of_solutions(solutions);
                recipe.tame = tame.filter(|tame| !tame.excludes_a_kind(cases, measures.len()));
            }
            Values::Codes(_) => recipe.smoothing = Some(cases.base_rates(target)),
        }
        let columns = schema.fields().iter().map(|field| field.kind()).enumerate();
        let columns: Vec<(usize, Kind)> =
            columns.filter(|&(column, _)| measures[column].is_used()).collect();
        let classes = target.labels().len();
        let has_curves = settings.revise
            && !columns.is_empty()
            && cases.count() >= MIN_CASES_FOR_CURVES
            && classes <= MAX_CLASSES_FOR_CURVES
            && cases.slots().any(|slot| cases.solution(slot) != cases.solution(0));
        let outputs = if has_curves && classes > 2 { classes } else { 1 };
        let size = (SAMPLE_CELLS / (outputs * columns.len().max(1))).clamp(MIN_SAMPLE, MAX_SAMPLE);
        let (size, groups) =
            if settings.tunes() { (size, Groups::of_cases(&training)) } else { Default::default() };
        drop(training);

        let seed = sub_seed(settings.seed, 3);
        let mut slots = random::sample(cases.count(), size, &mut random::seeded(seed));
        slots.retain(|&slot| recipe.tame.is_none_or(|tame| !tame.excludes(cases.solution(slot))));
        let sample = Sample { folds: groups.folds(&slots, FOLDS, seed), slots };
        let fitted = has_curves.then(|| Curves::fit(cases, &columns, target, &sample, progress));
        let rehearsal;
        (recipe.curves, rehearsal) = fitted.transpose()?.unzip();
        (self.recipe, self.cases.estimates, self.unstudied) = (recipe, Vec::new(), 0);
        Ok(Study { groups, sample, rehearsal })
    }

    /// The curves' estimate for some cells, if they estimate a number. `buffer` is scratch.
    pub(super) fn estimate(
        &self,
        cell: impl Fn(usize) -> f64,
        buffer: &mut Vec<f64>,
    ) -> Option<f64> {
        self.recipe
            .curves
            .as_ref()
            .filter(|_| self.target.kind() == Kind::Number)?
            .estimate(cell, buffer);
        Some(buffer[0])
    }

    pub(super) fn estimate_cases(&mut self) {
        if self.estimate(|_| f64::NAN, &mut Vec::new()).is_some() {
            let estimate = |buffer: &mut _, slot| {
                self.estimate(|column| self.cases.cell(slot, column), buffer).unwrap_or(0.0)
            };
            let slots = (0..self.cases.count()).into_par_iter().with_min_len(4096);
            self.cases.estimates = slots.map_init(Vec::new, estimate).collect();
        }
    }

    /// The least and the greatest solution that are not wild.
    fn range(&self) -> [f64; 2] {
        let solutions = self.cases.slots().map(|slot| self.cases.solution(slot));
        let tame = solutions
            .filter(|&solution| self.recipe.tame.is_none_or(|tame| !tame.excludes(solution)));
        tame.fold([f64::MAX, f64::MIN], |[low, high], solution| {
            [low.min(solution), high.max(solution)]
        })
    }
}

impl CaseBase {
    /// Chooses the count and the votes where they are not given, and the rest of the recipe.
    pub(super) fn tune(
        &mut self,
        study: &Study,
        (count, votes): (Option<usize>, Option<Votes>),
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        let Study { groups, sample, rehearsal } = study;
        // One neighbour could not tell that its own solution is wild.
        let fewest = usize::from(self.state.recipe.tame.is_some());
        let counts = if count.is_some() { count.as_slice() } else { &COUNTS[fewest..] };
        let others = self.cases().count() - 1;
        let counts = &counts[..counts.partition_point(|&count| count <= others).max(1)];
        let votes = if votes.is_some() { votes.as_slice() } else { &VOTES };
        (self.state.neighbours, self.state.votes) = (counts[0], votes[0]);
        let has_smoothing = self.state.settings.tunes() && self.state.recipe.smoothing.is_some();
        if counts.len() * votes.len() == 1 && rehearsal.is_none() && !has_smoothing {
            return Ok(());
        }
        self.state.estimate_cases();
        let examiner = Examiner {
            base: self,
            groups,
            sample,
            rehearsal: rehearsal.as_ref(),
            count: counts[counts.len() - 1],
        };
        let trials = examiner.trials(sub_seed(self.state.settings.seed, 2), &stage(progress, 3))?;
        let (range, State { recipe, target, cases, .. }) = (self.state.range(), &mut self.state);
        if trials.is_empty() {
            (recipe.curves, cases.estimates) = (None, Vec::new());
            return Ok(());
        }
        let (tuning, progress) = (
            Tuning { trials, counts, votes, ruler: &self.ruler, tame: recipe.tame },
            &stage(progress, 4),
        );
        let chosen;
        if target.kind() == Kind::Number {
            (chosen, recipe.adjustment) = tune_numbers(tuning, range, progress)?;
        } else {
            // The paper's setting is tuned as if it were smoothed, and then votes plainly.
            let mut unused = cases.base_rates(target);
            (chosen, recipe.evidence) =
                tune_classes(tuning, recipe.smoothing.as_mut().unwrap_or(&mut unused), progress)?;
        }
        Neighbourhood { count: self.state.neighbours, votes: self.state.votes } = chosen;
        Ok(())
    }
}

impl Cases {
    fn base_rates(&self, target: &Field) -> Smoothing {
        let mut counts = vec![0; target.labels().len()];
        self.slots().for_each(|slot| counts[self.solution(slot) as usize] += 1);
        Smoothing {
            counts,
            cases: self.count() as u64,
            mass: USUAL_MASS,
            growth: 0.0,
            usual_distance: 0.0,
        }
    }
}
