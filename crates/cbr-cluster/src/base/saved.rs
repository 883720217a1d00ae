//! A case base in a file.

use core_data::{Error, Field, Note, Schema};
use serde::{Deserialize, Serialize, Serializer};

use super::update::Batch;
use super::{CaseBase, Index, MAX_CASES, State, Watch, check_labels};
use crate::boxes::{BoxTree, Outline};
use crate::cases::Listed;
use crate::measure::Measure;
use crate::paper::Centroid;
use crate::reuse::Recipe;
use crate::settings::{self, Settings};
use crate::{Retrieval, Votes};

/// The tree of boxes is saved, since growing it takes far longer than reading it.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved<S = State, T = Outline> {
    state: S,
    tree: Option<T>,
}

impl Serialize for CaseBase {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // This brings the record up to date.
        self.domain();
        if self.cases().forgotten() > 0 {
            let mut state = self.state.clone();
            state.cases.compact();
            return Self::indexed(state, None)
                .map_err(serde::ser::Error::custom)?
                .serialize(serializer);
        }
        let tree = if let Index::Boxes(tree) = &self.index { Some(tree) } else { None };
        Saved { state: &self.state, tree }.serialize(serializer)
    }
}

impl TryFrom<Saved> for CaseBase {
    type Error = Error;

    fn try_from(Saved { state, tree }: Saved) -> Result<Self, Error> {
        let (checked, tree) = rayon::join(
            || state.check(),
            || tree.map(|tree| BoxTree::restore(tree, state.cases.count())),
        );
        checked?;
        Self::indexed(state, tree.transpose()?)
    }
}

impl CaseBase {
    fn indexed(state: State, tree: Option<BoxTree>) -> Result<Self, Error> {
        let (space, ruler) = state.geometry();
        let width = ruler.weights.len();
        state.centroids.iter().try_for_each(|centroid| centroid.check(width))?;
        let suits =
            |tree: &BoxTree| tree.width() == width && state.settings.retrieval == Retrieval::Exact;
        Error::check_invariant(tree.as_ref().is_none_or(suits), "an index that suits the cases")?;
        let index = tree.map_or_else(|| Index::new(&state, &space, &ruler), Index::Boxes);
        Ok(Self { state, space, ruler, index })
    }
}

impl State {
    fn check(&self) -> Result<(), Error> {
        let width = self.schema.fields().len();
        self.settings.check()?;
        settings::check_neighbours(self.neighbours)?;
        let are_valid = self.measures.len() == width && self.measures.iter().all(Measure::is_valid);
        Error::check_invariant(are_valid, "a scale and a weight for each column")?;
        let has_clusters = !self.centroids.is_empty() || !self.settings.retrieval.needs_clusters();
        Error::check_invariant(has_clusters, "clusters to search")?;
        Error::check_limit("cases", self.cases.count(), MAX_CASES)?;
        check_labels(self.schema.fields().iter().map(|field| (field, 0)), (&self.target, 0))?;
        self.recipe.check(width, &self.target)?;
        let estimates = if self.recipe.adjustment.is_some() { self.cases.count() } else { 0 };
        Error::check_invariant(
            self.cases.estimates.len() == estimates,
            "an estimate for each case",
        )?;
        self.cases.check(&self.schema, &self.target, self.next_id)
    }
}

/// A model of format version 1. It goes on voting plainly until it is refitted.
#[derive(Deserialize)]
pub(crate) struct Version1 {
    schema: Schema,
    target: Field,
    notes: Vec<Note>,
    settings: Settings,
    measures: Vec<Measure>,
    neighbours: usize,
    votes: Votes,
    centroids: Vec<Centroid>,
    next_id: u64,
    cases: Listed,
}

impl TryFrom<Version1> for CaseBase {
    type Error = Error;

    fn try_from(old: Version1) -> Result<Self, Error> {
        let Version1 {
            schema,
            target,
            notes,
            settings,
            measures,
            neighbours,
            votes,
            centroids,
            next_id,
            cases,
        } = old;
        let cases = cases.into_cases(&schema, &target)?;
        let state = State {
            schema,
            target,
            notes,
            settings: settings.of_version_1(),
            measures,
            neighbours,
            votes,
            recipe: Recipe::default(),
            centroids,
            group: None,
            time: None,
            domain: Watch::default(),
            batches: vec![Batch { first_id: 0, rows: next_id as usize, solved: cases.count() }],
            unstudied: 0,
            next_id,
            cases,
        };
        Saved { state, tree: None }.try_into()
    }
}
