//! The cases with their distance and index: all of a model that does not depend on the type of its
//! answers.

mod batch;
mod edit;
mod fit;
mod index;
mod leave_one_out;
mod watch;

use core_data::{Error, Field, Kind, Label, Note, Schema, limits};
use serde::{Deserialize, Serialize, Serializer};

pub use edit::Retained;
pub(crate) use index::{Scratch, Search};

use self::index::Index;
use self::watch::Watch;
use crate::cases::{Case, Cases};
use crate::paper::Centroid;
use crate::reuse::Ballot;
use crate::settings::Settings;
use crate::space::{Measure, Ruler, Space};
use crate::{Query, Votes, settings, space};

/// The most cases in a model.
const MAX_CASES: usize = 1_000_000_000;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "State")]
pub(crate) struct CaseBase {
    state: State,
    space: Space,
    ruler: Ruler,
    index: Index,
}

/// What is saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) schema: Schema,
    pub(crate) target: Field,
    pub(crate) notes: Vec<Note>,
    pub(crate) settings: Settings,
    pub(crate) measures: Vec<Measure>,
    pub(crate) neighbours: usize,
    pub(crate) votes: Votes,
    /// Empty until a retrieval needs clusters.
    pub(crate) centroids: Vec<Centroid>,
    /// The name of the column of groups.
    #[serde(default)]
    group: Option<Label>,
    #[serde(default)]
    domain: Watch,
    next_id: u64,
    cases: Cases,
}

impl Serialize for CaseBase {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // This brings the record up to date.
        self.domain();
        self.state.serialize(serializer)
    }
}

impl State {
    fn geometry(&self) -> (Space, Ruler) {
        let space = Space::new(&self.schema, &self.measures);
        let ruler = space.ruler(self.settings.distance, |column| self.measures[column].weight);
        (space, ruler)
    }

    fn check(&self) -> Result<(), Error> {
        let width = self.schema.fields().len();
        self.settings.check()?;
        settings::check_neighbours(self.neighbours)?;
        let are_valid = self.measures.len() == width && self.measures.iter().all(Measure::is_valid);
        Error::check_invariant(are_valid, "a scale and a weight for each column")?;
        let has_clusters = !self.centroids.is_empty() || !self.settings.retrieval.needs_clusters();
        Error::check_invariant(has_clusters, "clusters to search")?;
        self.centroids.iter().try_for_each(|centroid| centroid.check(width))?;
        Error::check_limit("cases", self.cases.count(), MAX_CASES)?;
        check_labels(self.schema.fields().iter().map(|field| (field, 0)), (&self.target, 0))?;
        self.cases.check(&self.schema, &self.target, self.next_id)
    }
}

/// Checks the limits on categories and classes, if each field gains so many.
fn check_labels<'a>(
    mut fields: impl Iterator<Item = (&'a Field, usize)>,
    target: (&Field, usize),
) -> Result<(), Error> {
    let check = |noun: &str, (field, added): (&Field, usize), limit: usize| {
        let what = format_args!("{noun} in column `{}`", field.name());
        Error::check_limit(what, field.labels().len() + added, limit)
    };
    fields.try_for_each(|field| check("categories", field, limits::CATEGORIES))?;
    check("classes", target, limits::CLASSES)
}

impl TryFrom<State> for CaseBase {
    type Error = Error;

    fn try_from(state: State) -> Result<Self, Error> {
        state.check()?;
        let (space, ruler) = state.geometry();
        let index = Index::new(&state, &space.cloud(&state.cases), &ruler);
        Ok(Self { state, space, ruler, index })
    }
}

impl CaseBase {
    fn reindex(&mut self) {
        self.index = Index::new(&self.state, &self.space.cloud(&self.state.cases), &self.ruler);
    }

    #[inline]
    pub(crate) fn state(&self) -> &State {
        &self.state
    }

    #[inline]
    pub(crate) fn cases(&self) -> &Cases {
        &self.state.cases
    }

    #[inline]
    pub(crate) fn target(&self) -> &Field {
        &self.state.target
    }

    pub(crate) fn space(&self) -> &Space {
        &self.space
    }

    #[inline]
    pub(crate) fn ruler(&self) -> &Ruler {
        &self.ruler
    }

    pub(crate) fn case(&self, slot: usize) -> Case<'_> {
        Case { cases: self.cases(), schema: &self.state.schema, target: self.target(), slot }
    }

    /// Finds the nearest cases to the cells `cell(column)`.
    #[inline]
    pub(crate) fn find(
        &self,
        cell: impl Fn(usize) -> f64,
        count: usize,
        scratch: &mut Scratch,
    ) -> Search {
        scratch.aim(&self.space, cell);
        self.index.search(&self.ruler, (count.min(self.cases().count()), None), scratch)
    }

    /// Finds the nearest cases to a query, and gives the distance that it asked for.
    pub(crate) fn find_query(
        &self,
        query: &Query<'_>,
        scratch: &mut Scratch,
    ) -> Result<(Search, Ruler), Error> {
        let State { schema, settings, measures, neighbours, .. } = &self.state;
        let (cells, count) = (schema.cells(query.row)?, query.neighbours.unwrap_or(*neighbours));
        settings::check_neighbours(count)?;
        let ruler = if query.weights.is_empty() {
            self.ruler.clone()
        } else {
            let mut weights: Vec<f64> = measures.iter().map(|measure| measure.weight).collect();
            space::override_weights(schema, &mut weights, &query.weights)?;
            self.space.ruler(settings.distance, |column| weights[column])
        };
        let passes = query.filter.as_ref().map(|filter| |slot: usize| filter(self.case(slot)));
        let passes = passes.as_ref().map(|passes| passes as &dyn Fn(usize) -> bool);
        scratch.aim(&self.space, |column| cells[column]);
        Ok((self.index.search(&ruler, (count.min(self.cases().count()), passes), scratch), ruler))
    }

    /// The say of each case found.
    #[inline]
    pub(crate) fn ballots<'a>(
        &self,
        ruler: &Ruler,
        votes: Votes,
        scratch: &'a mut Scratch,
    ) -> &'a [Ballot] {
        let Scratch { found, ballots, .. } = scratch;
        let solutions = self.cases().solutions();
        let nearest = found.first().map_or(0.0, |hit| ruler.length(hit.sum()));
        ballots.clear();
        ballots.extend(found.iter().map(|hit| Ballot {
            solution: solutions[hit.slot()],
            vote: votes.at(ruler.length(hit.sum()), nearest),
        }));
        ballots
    }

    pub(crate) fn has_target(&self, kind: Kind) -> bool {
        self.target().kind() == kind
    }
}
