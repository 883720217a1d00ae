//! The cases with their distance and index: all of a model that does not depend on the type of its
//! answers.

mod batch;
mod edit;
mod fit;
mod index;
mod poll;
mod saved;
mod shards;
mod study;
mod training;
mod trials;
mod update;
mod watch;

use core_data::{Error, Field, Kind, Label, Note, Schema, limits};
use serde::{Deserialize, Serialize};

pub(crate) use index::{Scratch, Search};
pub(crate) use poll::Inquiry;
pub(crate) use saved::Version1;
pub use shards::Candidates;
pub use update::Retained;

use self::index::Index;
use self::update::Batch;
use self::watch::Watch;
use crate::Votes;
use crate::cases::{Case, Cases};
use crate::measure::Measure;
use crate::paper::Centroid;
use crate::reuse::Recipe;
use crate::settings::Settings;
use crate::space::{Ruler, Space};

/// The most cases in a model.
const MAX_CASES: usize = 1_000_000_000;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "saved::Saved")]
pub(crate) struct CaseBase {
    state: State,
    space: Space,
    ruler: Ruler,
    index: Index,
}

/// What was given and what was learned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) schema: Schema,
    pub(crate) target: Field,
    pub(crate) notes: Vec<Note>,
    pub(crate) settings: Settings,
    pub(crate) measures: Vec<Measure>,
    pub(crate) neighbours: usize,
    pub(crate) votes: Votes,
    pub(crate) recipe: Recipe,
    /// Empty until a retrieval needs clusters.
    pub(crate) centroids: Vec<Centroid>,
    /// The name of the column of groups.
    pub(crate) group: Option<Label>,
    /// The column of times.
    time: Option<Field>,
    domain: Watch,
    batches: Vec<Batch>,
    /// How many cases were retained since the recipe was made.
    unstudied: usize,
    next_id: u64,
    cases: Cases,
}

impl State {
    fn geometry(&self) -> (Space, Ruler) {
        let space = Space::new(&self.schema, &self.measures);
        let ruler = space.ruler(self.settings.distance, &self.measures);
        (space, ruler)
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

impl CaseBase {
    fn reindex(&mut self) {
        self.index = Index::new(&self.state, &self.space, &self.ruler);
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

    pub(crate) fn case(&self, slot: usize) -> Case<'_> {
        Case { cases: self.cases(), schema: &self.state.schema, target: self.target(), slot }
    }

    pub(crate) fn has_target(&self, kind: Kind) -> bool {
        self.target().kind() == kind
    }
}
