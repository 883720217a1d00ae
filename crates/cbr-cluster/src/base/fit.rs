//! Fitting: scales, weights, clusters, the index, and then how to reuse.

use core_data::internal::numeric::random::sub_seed;
use core_data::{Error, Kind, Progress, Table, Training};

use super::leave_one_out::choose_reuse;
use super::{CaseBase, Index, MAX_CASES, State};
use crate::cases::Cases;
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
        (target, kind): (&str, Kind),
        settings: &Settings,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        settings.check()?;
        Error::check_limit("cases", table.row_count(), MAX_CASES)?;
        // A column that is given a weight is wanted, whatever it looks like.
        let named = if let Weights::Given(named) = &settings.weights { &named[..] } else { &[] };
        let table = &table.include(named.iter().map(|(name, _)| name))?;
        let Training { inputs, target, notes } = match kind {
            Kind::Category => Training::classes(table, target)?,
            Kind::Number => Training::numbers(table, target)?,
        };
        let solved = table.column_as(target.field())?;
        let ids = (0..table.row_count()).filter(|&row| !solved.encoded(row).is_nan());
        let solutions = (0..target.row_count()).map(|row| target.encoded(row)).collect();
        let state = State {
            schema: inputs.schema(),
            target: target.field().clone(),
            notes,
            settings: settings.clone(),
            measures: Vec::new(),
            neighbours: 1,
            votes: Votes::Equal,
            centroids: Vec::new(),
            next_id: table.row_count() as u64,
            cases: Cases::new(inputs.columns(), ids.map(|row| row as u64), solutions),
        };
        Self::learn(state, progress)
    }

    pub(crate) fn refit(&mut self) -> Result<(), Error> {
        *self = Self::learn(self.state.clone(), &|_| Ok(()))?;
        Ok(())
    }

    /// Learns everything in `state` afresh from its cases and settings.
    fn learn(mut state: State, progress: Progress<'_>) -> Result<Self, Error> {
        state.cases.compact();
        state.centroids.clear();
        state.measures = Measure::of_columns(&state.schema, &state.cases, state.settings.scaling);
        let cloud = Space::new(&state.schema, &state.measures).cloud(&state.cases);
        state.weigh(&cloud, &|done| progress(done * WEIGHED))?;
        let (space, ruler) = state.geometry();
        state.cluster(&cloud, &ruler, &|done| progress(WEIGHED + done * (INDEXED - WEIGHED)))?;
        let index = Index::new(&state, &cloud, &ruler);
        drop(cloud);
        let Settings { neighbours, votes, seed, .. } = state.settings;
        let mut base = Self { state, space, ruler, index };
        let rest = |done| progress(INDEXED + done * (1.0 - INDEXED));
        (base.state.neighbours, base.state.votes) =
            choose_reuse(&base, (neighbours, votes), sub_seed(seed, 2), &rest)?;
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
    fn weigh(&mut self, cloud: &Cloud, progress: Progress<'_>) -> Result<(), Error> {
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
                let weights =
                    learn_weights(cloud, &ruler, solutions, sub_seed(settings.seed, 0), progress)?;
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
