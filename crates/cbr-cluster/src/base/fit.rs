//! Fitting: scales, curves, weights, clusters, the index, and then how to reuse.

use core_data::internal::numeric::random::sub_seed;
use core_data::{Error, Kind, Progress, Table, Target, Training};

use super::study::Study;
use super::update::Batch;
use super::{CaseBase, Index, MAX_CASES, State, Watch};
use crate::cases::Cases;
use crate::measure::{Measure, override_weights};
use crate::reuse::Recipe;
use crate::settings::Settings;
use crate::space::{Ruler, Space};
use crate::weights::{Examples, learn_weights};
use crate::{Retrieval, Votes, Weights, paper};

/// The shares of a fit's progress at which the curves, the weights, the index and the trials are done.
const STAGES: [f64; 6] = [0.0, 0.25, 0.5, 0.7, 0.9, 1.0];
/// The share of a number's estimate that is taken off it before the weights are learned, so that
/// they attend to what the curves miss. Taking all would let neighbours be far on the main columns.
const EXPLAINED_SHARE: f64 = 0.6;

pub(super) fn stage(
    progress: Progress<'_>,
    stage: usize,
) -> impl Fn(f64) -> Result<(), Error> + Sync {
    move |done| progress(STAGES[stage] + done * (STAGES[stage + 1] - STAGES[stage]))
}

impl CaseBase {
    pub(crate) fn fit(
        table: &Table,
        target: Target<'_>,
        settings: &Settings,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        settings.check()?;
        Error::check_limit("cases", table.row_count(), MAX_CASES)?;
        // A column that is given a weight is wanted, whatever it looks like.
        let table = &table.include(settings.weights.named_columns())?;
        let training = Training::of(table, target)?;
        let Training { inputs, target, notes } = &training;
        let rows = table.row_count();
        let solved =
            if target.row_count() < rows { Some(table.column_as(target.field())?) } else { None };
        let ids =
            (0..rows).filter(|&row| solved.as_ref().is_none_or(|all| !all.encoded(row).is_nan()));
        let state = State {
            schema: inputs.schema(),
            target: target.field().clone(),
            notes: notes.clone(),
            settings: settings.clone(),
            measures: Vec::new(),
            neighbours: 1,
            votes: Votes::Equal,
            recipe: Recipe::default(),
            centroids: Vec::new(),
            group: inputs.group().map(|group| group.name().into()),
            time: inputs.time().map(|time| time.field().clone()),
            domain: Watch::default(),
            batches: vec![Batch { first_id: 0, rows, solved: target.row_count() }],
            unstudied: 0,
            next_id: rows as u64,
            cases: Cases::new(&training, ids.map(|row| row as u64)),
        };
        Self::learn(state, training, progress)
    }

    pub(super) fn refitted(state: State) -> Result<Self, Error> {
        let training = state.training()?;
        Self::learn(state, training, &|_| Ok(()))
    }

    pub(crate) fn refit(&mut self) -> Result<(), Error> {
        *self = Self::refitted(self.state.clone())?;
        Ok(())
    }

    /// Learns everything in `state` afresh from its settings and its cases, which `training` holds.
    fn learn(mut state: State, training: Training, progress: Progress<'_>) -> Result<Self, Error> {
        state.cases.compact();
        state.centroids.clear();
        state.measures =
            Measure::of_columns(&state.schema, &state.cases, &state.settings, state.target.kind());
        state.take_given_weights()?;
        state.domain = Some(state.domain_of(&training.inputs)).into();
        let study = state.study(training, &stage(progress, 0))?;
        state.learn_weights(&study, &stage(progress, 1))?;
        let (space, ruler) = state.geometry();
        state.cluster(&space, &ruler, &stage(progress, 2))?;
        let index = Index::new(&state, &space, &ruler);
        let Settings { neighbours, votes, .. } = state.settings;
        let mut base = Self { state, space, ruler, index };
        base.tune(&study, (neighbours, votes), progress)?;
        progress(1.0)?;
        Ok(base)
    }

    /// Learns the curves and their part in an answer afresh, and indexes all cases. The distance,
    /// the number of neighbours and their votes stay as they are.
    pub(super) fn study_again(&mut self) -> Result<(), Error> {
        self.state.cases.compact();
        let study = self.state.study(self.state.training()?, &|_| Ok(()))?;
        self.reindex();
        self.tune(&study, (Some(self.state.neighbours), Some(self.state.votes)), &|_| Ok(()))
    }

    pub(crate) fn set_retrieval(&mut self, retrieval: Retrieval) -> Result<(), Error> {
        retrieval.check()?;
        self.state.settings.retrieval = retrieval;
        self.state.cluster(&self.space, &self.ruler, &|_| Ok(()))?;
        self.reindex();
        Ok(())
    }
}

impl State {
    fn take_given_weights(&mut self) -> Result<(), Error> {
        let Weights::Given(named) = &self.settings.weights else { return Ok(()) };
        let position = |(name, weight): &(String, f64)| Ok((self.schema.column(name)?, *weight));
        let given = named.iter().map(position).collect::<Result<Vec<_>, Error>>()?;
        let mut factors = vec![Measure::PLAIN; self.measures.len()];
        override_weights(&self.schema, &mut factors, &given)?;
        self.measures
            .iter_mut()
            .zip(factors)
            .for_each(|(measure, factor)| measure.multiply(factor.weight));
        Ok(())
    }

    fn learn_weights(&mut self, study: &Study, progress: Progress<'_>) -> Result<(), Error> {
        let Self { schema, settings, measures, cases, target, .. } = self;
        if settings.weights != Weights::Learned {
            return Ok(());
        }
        let Study { groups, sample, rehearsal } = study;
        let standard: Vec<Measure> =
            measures.iter().map(|measure| measure.standardised()).collect();
        let space = Space::new(schema, &standard);
        let surprises = rehearsal
            .as_ref()
            .map_or_else(|| vec![0.0; sample.slots.len()], |all| all.surprises.clone());
        let rehearsal = rehearsal.as_ref().filter(|_| target.kind() == Kind::Number);
        let solution = |(case, &slot): (usize, &usize)| {
            let estimate = rehearsal.map_or(0.0, |all| all.estimate(sample.folds[case], case, 0));
            cases.solution(slot) - EXPLAINED_SHARE * estimate
        };
        let examples = Examples {
            cloud: space.cloud(cases, sample.slots.iter().copied()),
            solutions: sample.slots.iter().enumerate().map(solution).collect(),
            groups: sample.slots.iter().map(|&slot| groups.of(slot)).collect(),
            surprises,
            target: target.kind(),
        };
        let ruler = space.ruler(settings.distance, &standard);
        let factors = learn_weights(&examples, &ruler, sub_seed(settings.seed, 0), progress)?;
        space.reweigh(measures, &factors, settings.distance);
        Ok(())
    }

    /// Runs k-means if the retrieval needs clusters and there are none.
    fn cluster(
        &mut self,
        space: &Space,
        ruler: &Ruler,
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        if self.settings.retrieval.needs_clusters() && self.centroids.is_empty() {
            let cloud = space.cloud(&self.cases, self.cases.slots());
            let count =
                self.settings.clusters.unwrap_or((cloud.len() as f64).sqrt().round() as usize);
            self.centroids =
                paper::kmeans(&cloud, ruler, count, sub_seed(self.settings.seed, 1), progress)?;
        }
        Ok(())
    }
}
