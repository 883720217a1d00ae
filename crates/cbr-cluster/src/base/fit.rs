//! Fitting: scales, weights, clusters, the index, and then how to reuse.

use core_data::internal::numeric::random::sub_seed;
use core_data::{Column, Domain, Error, Progress, Table, Target, Training};

use super::leave_one_out::choose_reuse;
use super::{CaseBase, Index, MAX_CASES, State, Watch};
use crate::cases::Cases;
use crate::groups::{self, Groups, NO_GROUP};
use crate::settings::Settings;
use crate::space::{Cloud, Measure, Ruler, Space, override_weights};
use crate::weights::learn_weights;
use crate::{Retrieval, Votes, Weights, paper};

/// The shares of a fit's progress at which the weights and the index are done.
const WEIGHED: f64 = 0.4;
const INDEXED: f64 = 0.7;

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
        let solved = table.column_as(target.field())?;
        let ids = (0..table.row_count()).filter(|&row| !solved.encoded(row).is_nan());
        let solutions = (0..target.row_count()).map(|row| target.encoded(row)).collect();
        let mut state = State {
            schema: inputs.schema(),
            target: target.field().clone(),
            notes: notes.clone(),
            settings: settings.clone(),
            measures: Vec::new(),
            neighbours: 1,
            votes: Votes::Equal,
            centroids: Vec::new(),
            group: inputs.group().map(|group| group.name().into()),
            domain: Watch::default(),
            next_id: table.row_count() as u64,
            cases: Cases::new(inputs.columns(), ids.map(|row| row as u64), solutions),
        };
        if let Some(group) = inputs.group() {
            (0..group.row_count())
                .for_each(|row| state.cases.set_tag(row, groups::tag(group, row)));
        }
        Self::learn(state, &training, progress)
    }

    pub(crate) fn refit(&mut self) -> Result<(), Error> {
        *self = Self::learn(self.state.clone(), &self.state.training()?, &|_| Ok(()))?;
        Ok(())
    }

    /// Learns everything in `state` afresh from its settings and its cases, which `training` holds.
    fn learn(mut state: State, training: &Training, progress: Progress<'_>) -> Result<Self, Error> {
        let groups = Groups::new(training.dependence(), state.cases.count());
        state.cases.compact();
        state.centroids.clear();
        state.measures = Measure::of_columns(&state.schema, &state.cases, state.settings.scaling);
        let cloud = Space::new(&state.schema, &state.measures).cloud(&state.cases);
        state.weigh(&cloud, &groups, &|done| progress(done * WEIGHED))?;
        state.domain = Some(state.domain_of(&training.inputs)).into();
        let (space, ruler) = state.geometry();
        state.cluster(&cloud, &ruler, &|done| progress(WEIGHED + done * (INDEXED - WEIGHED)))?;
        let index = Index::new(&state, &cloud, &ruler);
        drop(cloud);
        let Settings { neighbours, votes, seed, .. } = state.settings;
        let mut base = Self { state, space, ruler, index };
        let rest = |done| progress(INDEXED + done * (1.0 - INDEXED));
        (base.state.neighbours, base.state.votes) =
            choose_reuse(&base, &groups, (neighbours, votes), sub_seed(seed, 2), &rest)?;
        progress(1.0)?;
        Ok(base)
    }

    pub(crate) fn set_retrieval(&mut self, retrieval: Retrieval) -> Result<(), Error> {
        retrieval.check()?;
        self.state.settings.retrieval = retrieval;
        let cloud = self.space.cloud(&self.state.cases);
        self.state.cluster(&cloud, &self.ruler, &|_| Ok(()))?;
        self.index = Index::new(&self.state, &cloud, &self.ruler);
        Ok(())
    }
}

impl State {
    /// The present cases as a table, with their groups.
    pub(super) fn training(&self) -> Result<Training, Error> {
        let Self { schema, cases, .. } = self;
        let columns = schema.fields().iter().enumerate();
        let columns = columns.map(|(at, field)| cases.column(field, Some(at)));
        let names = schema.fields().iter().map(|field| field.name());
        let mut inputs =
            Table::new(columns.collect::<Result<Vec<_>, _>>()?)?.include(names.clone())?;
        let group = self.group.as_deref();
        if let Some(group) = group.filter(|&group| names.clone().all(|name| name != group)) {
            let tags = cases.slots().map(|slot| cases.tag(slot));
            let tags = tags.map(|tag| if tag == NO_GROUP { f64::NAN } else { tag.into() });
            inputs = inputs.with(Column::numbers(group, tags))?;
        }
        let inputs = inputs.with_group(group)?.with_time(None)?.select(names)?;
        Ok(Training { inputs, target: cases.column(&self.target, None)?, notes: Vec::new() })
    }

    pub(super) fn domain_of(&self, inputs: &Table) -> Domain {
        Domain::of(inputs).only(|column| self.measures[column].weight > 0.0)
    }

    fn weigh(
        &mut self,
        cloud: &Cloud,
        groups: &Groups,
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        let Self { schema, settings, measures, .. } = self;
        match &settings.weights {
            Weights::Equal => {}
            Weights::Given(named) => {
                let position = |(name, weight): &(String, f64)| Ok((schema.column(name)?, *weight));
                let given = named.iter().map(position).collect::<Result<Vec<_>, Error>>()?;
                let mut weights = vec![1.0; measures.len()];
                override_weights(schema, &mut weights, &given)?;
                measures
                    .iter_mut()
                    .zip(weights)
                    .for_each(|(measure, weight)| measure.weight *= weight);
            }
            Weights::Learned => {
                let standard: Vec<Measure> =
                    measures.iter().map(|measure| measure.standardised()).collect();
                let space = Space::new(schema, &standard);
                let ruler = space.ruler(settings.distance, |column| standard[column].weight);
                let solutions = (self.cases.solutions(), self.target.kind());
                let weights = learn_weights(
                    cloud,
                    &ruler,
                    solutions,
                    groups,
                    sub_seed(settings.seed, 0),
                    progress,
                )?;
                for (column, weight) in space.columns().zip(weights) {
                    measures[column].reweigh(weight, settings.distance);
                }
            }
        }
        Ok(())
    }

    /// Runs k-means if the retrieval needs clusters and there are none.
    fn cluster(
        &mut self,
        cloud: &Cloud,
        ruler: &Ruler,
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        if self.settings.retrieval.needs_clusters() && self.centroids.is_empty() {
            let count =
                self.settings.clusters.unwrap_or((cloud.len() as f64).sqrt().round() as usize);
            self.centroids =
                paper::kmeans(cloud, ruler, count, sub_seed(self.settings.seed, 1), progress)?;
        }
        Ok(())
    }
}
