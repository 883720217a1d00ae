//! The fitted model.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::marker::PhantomData;

use core_data::internal::Provenance;
use core_data::text::{count, number, percent, score};
use core_data::{
    Answers, Cell, Classes, Classification, Domain, Field, Model, Note, Novelties, Row, Schema,
    Stored, Table, Task, Update,
};
use serde::{Deserialize, Deserializer, Serialize};

use crate::base::{CaseBase, Scratch, State, Version1};
use crate::explanation::{Detail, write_table};
use crate::{
    Candidates, Case, Cbr, Distance, Error, Explanation, Query, Retained, Retrieval, Retrieved,
    Scaling, Solution, Votes, Weights,
};

thread_local! {
    /// Lets `predict_one` allocate nothing but its answer.
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// Solved cases, ready to be searched. `CbrModel` classifies, and `CbrModel<f64>` predicts numbers.
///
/// An edit shows in the next query. Scales, weights and clusters stay as fitted until
/// [`refit`](Self::refit). A saved model holds its cases' values.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent, bound = "")]
pub struct CbrModel<S = Classification> {
    base: CaseBase,
    #[serde(skip)]
    solution: PhantomData<S>,
}

impl<S: Solution> CbrModel<S> {
    pub(crate) fn new(base: CaseBase) -> Self {
        Self { base, solution: PhantomData }
    }

    fn checked(base: CaseBase) -> Result<Self, core_data::Error> {
        core_data::Error::check_invariant(
            base.has_target(S::TARGET),
            "a target of the model's kind",
        )?;
        Ok(Self::new(base))
    }

    /// Finds the cases most like a query, and their answer.
    pub fn retrieve(&self, query: &Query<'_>) -> Result<Retrieved<S>, Error> {
        let mut scratch = Scratch::default();
        let inquiry = self.base.inquire(query, false, &mut scratch)?;
        let (neighbours, tied) = self.base.neighbours(&inquiry.ruler, &scratch);
        let answer =
            (!neighbours.is_empty()).then(|| S::reuse(&self.base.held(&inquiry.ruler, &scratch)));
        let (cost, placement) = (inquiry.search.cost, inquiry.search.placement);
        Ok(Retrieved { neighbours, tied, answer, cost, placement })
    }

    /// Like [`retrieve`](Self::retrieve), with the cases' values and the parts of the answer.
    pub fn explain_query(&self, query: &Query<'_>) -> Result<Explanation<S>, Error> {
        Explanation::new(&self.base, query, Detail::Full, Novelties::of(self, query.row))
    }

    /// What a row's [`Explanation`] prints with `{:#}`, without the work for the rest of it.
    pub fn explain_briefly(&self, row: &Row) -> Result<String, Error> {
        let brief = Explanation::<S>::new(
            &self.base,
            &Query::new(row),
            Detail::Brief,
            Novelties::of(self, row),
        )?;
        Ok(format!("{brief:#}"))
    }

    /// Adds a solved case, and gives its id. It may bring new categories or a new class.
    pub fn retain<'a>(&mut self, row: &Row, solution: impl Into<Cell<'a>>) -> Result<u64, Error> {
        Ok(self.base.retain(row, solution.into())?)
    }

    /// Corrects a case's solution.
    pub fn revise<'a>(&mut self, id: u64, solution: impl Into<Cell<'a>>) -> Result<(), Error> {
        self.base.revise(id, solution.into())
    }

    /// Removes a case. It is not found again, and is not saved. Its part in what was learned stays
    /// until [`erase`](Self::erase) or [`refit`](Self::refit).
    pub fn forget(&mut self, id: u64) -> Result<(), Error> {
        self.base.forget(id)
    }

    /// Removes cases without a trace: drops the categories and classes that no other case has, and
    /// fits again. Rows made before must be made anew. After an error the model is as it was.
    pub fn erase(&mut self, ids: &[u64]) -> Result<(), Error> {
        self.base.erase(ids)
    }

    /// The name of the column whose values name the cases.
    pub fn key_column(&self) -> Option<&str> {
        self.base.cases().keys().map(|keys| keys.column.as_str())
    }

    /// The name of the column of groups, which [`update`](Update::update) reads if it is there.
    pub fn group_column(&self) -> Option<&str> {
        self.base.state().group.as_deref()
    }

    /// How a model like it is fitted, on its present cases.
    #[doc(hidden)]
    pub fn provenance(&self) -> Result<Provenance<Cbr<S>>, Error> {
        let state = self.base.state();
        let learner = Cbr::with_settings(state.target.name(), state.settings.clone());
        Ok(Provenance { learner: learner.revise(self.is_revised()), rows: state.learned_rows()? })
    }

    /// The rising ids of the cases with these keys, each of which must name one.
    pub fn ids_of(&self, keys: &[impl AsRef<str>]) -> Result<Vec<u64>, Error> {
        self.base.ids_of(keys)
    }

    /// Fits again on the present cases, with the learner's parameters. Ids stay the same.
    pub fn refit(&mut self) -> Result<(), Error> {
        Ok(self.base.refit()?)
    }

    /// Changes the retrieval and nothing else. Clusters are found once, when first needed.
    pub fn set_retrieval(&mut self, retrieval: Retrieval) -> Result<(), Error> {
        Ok(self.base.set_retrieval(retrieval)?)
    }

    /// A model with all that this one learned, whose cases are the solved rows of a table. They
    /// may bring new categories, but no new class. With a part of a table it is a shard.
    pub fn with_cases(&self, table: &Table) -> Result<Self, Error> {
        Ok(Self::new(self.base.with_cases(table)?))
    }

    /// Each row's nearest cases in this shard. Its `number` is its place among the shards, which
    /// breaks ties where the order of the cases would.
    pub fn candidates(&self, table: &Table, number: u32) -> Result<Candidates, Error> {
        Ok(self.base.candidates(&self.schema().align(table)?, number)?)
    }

    /// Answers from the merged candidates of this model's shards, as one model with all their
    /// cases would.
    pub fn answers_from(&self, table: &Table, candidates: &Candidates) -> Result<Answers, Error> {
        let rows = self.schema().align(table)?;
        Ok(self.base.answers_from(&rows, candidates)?.marked(self.domain(), &rows))
    }

    /// The case with this id.
    pub fn case(&self, id: u64) -> Result<Case<'_>, Error> {
        Ok(self.base.case(self.base.slot(id)?))
    }

    /// Every case, by rising id.
    pub fn cases(&self) -> impl Iterator<Item = Case<'_>> {
        self.base.cases().slots().map(|slot| self.base.case(slot))
    }

    /// How many cases it holds.
    pub fn case_count(&self) -> usize {
        self.base.cases().count()
    }

    /// Each column's name and weight, in the schema's order. A constant number has weight 0, as has a
    /// column that learning dropped from the distance.
    pub fn weights(&self) -> impl Iterator<Item = (&str, f64)> {
        let State { schema, measures, .. } = self.base.state();
        schema.fields().iter().zip(measures).map(|(field, measure)| (field.name(), measure.weight))
    }

    /// Each number column that had gaps, with the distance that a gap adds beside a number.
    pub fn gap_weights(&self) -> impl Iterator<Item = (&str, f64)> {
        let State { schema, measures, .. } = self.base.state();
        schema
            .fields()
            .iter()
            .zip(measures)
            .filter_map(|(field, measure)| Some((field.name(), measure.gap_weight?)))
    }

    /// Whether curves revise the cases' answers.
    pub fn is_revised(&self) -> bool {
        self.base.state().recipe.curves.is_some()
    }

    /// How many cases answer a query.
    pub fn neighbours(&self) -> usize {
        self.base.state().neighbours
    }

    /// How much each neighbour counts.
    pub fn votes(&self) -> Votes {
        self.base.state().votes
    }

    /// The distance.
    pub fn distance(&self) -> Distance {
        self.base.state().settings.distance
    }

    /// The unit of a number's differences.
    pub fn scaling(&self) -> Scaling {
        self.base.state().settings.scaling
    }

    /// Which cases a query is compared with.
    pub fn retrieval(&self) -> Retrieval {
        self.base.state().settings.retrieval
    }

    fn answer_rows<A: Solution>(&self, rows: &Table) -> Vec<A> {
        let nothing = rayon::iter::repeat_n((), rows.row_count());
        self.base
            .map_rows(rows, nothing, |scratch, cells, ()| A::reuse(&self.base.poll(cells, scratch)))
    }
}

impl<S: Solution> Model for CbrModel<S> {
    type Answer = S;
    type Explanation = Explanation<S>;
    type Error = Error;

    fn schema(&self) -> &Schema {
        &self.base.state().schema
    }

    fn target(&self) -> Option<&Field> {
        Some(self.base.target())
    }

    fn notes(&self) -> &[Note] {
        &self.base.state().notes
    }

    fn domain(&self) -> Option<&Domain> {
        self.base.domain()
    }

    fn predict(&self, table: &Table) -> Result<Vec<S>, Error> {
        Ok(self.answer_rows(&self.schema().align(table)?))
    }

    fn answers(&self, table: &Table) -> Result<Answers, Error> {
        let rows = self.schema().align(table)?;
        if S::TASK == Task::Regress {
            return Ok(Answers::of_numbers(self.answer_rows(&rows)).marked(self.domain(), &rows));
        }
        let classify = |scratch: &mut Scratch, cells: &[f64], shares: &mut [f64]| {
            self.base.poll(cells, scratch).classify(shares)
        };
        let classes = Classes::filled(self.base.target().labels(), rows.row_count(), |shares| {
            self.base.map_rows(&rows, shares, classify)
        });
        Ok(Answers::from(classes).marked(self.domain(), &rows))
    }

    fn predict_one(&self, row: &Row) -> Result<S, Error> {
        let cells = self.schema().cells(row)?;
        Ok(SCRATCH.with_borrow_mut(|scratch| S::reuse(&self.base.poll(&cells, scratch))))
    }

    fn explain_one(&self, row: &Row) -> Result<Explanation<S>, Error> {
        self.explain_query(&Query::new(row))
    }
}

/// Retains every row that has a solution. A row replaces the cases that have its key. Without keys, a
/// table that was retained before is not retained again.
impl<S: Solution> Update for CbrModel<S> {
    type Report = Retained;

    fn update(&mut self, table: &Table) -> Result<Retained, Error> {
        Ok(self.base.update(table)?)
    }
}

impl<S: Solution> Stored for CbrModel<S> {
    const KIND: &'static str = S::KIND;

    fn migrate<'de, D: Deserializer<'de>>(_: u32, body: D) -> Result<Self, D::Error> {
        let base = Version1::deserialize(body)?.try_into().and_then(Self::checked);
        base.map_err(serde::de::Error::custom)
    }
}

impl<'de, S: Solution> Deserialize<'de> for CbrModel<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::checked(CaseBase::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

impl<S: Solution> Display for CbrModel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let State { target, settings, centroids, recipe, measures, .. } = self.base.state();
        writeln!(f, "{} from {}", target.name(), count(self.case_count(), "case"))?;
        self.key_column().map_or(Ok(()), |column| writeln!(f, "Key: {column}"))?;
        write!(f, "Retrieval: {}", self.retrieval())?;
        if self.retrieval().needs_clusters() {
            write!(f, ", in {}", count(centroids.len(), "cluster"))?;
        }
        writeln!(f, "\nReuse: {}, {}", count(self.neighbours(), "neighbour"), self.votes())?;
        if let Some(adjustment) = &recipe.adjustment {
            let (strength, rest) = (percent(adjustment.strength), percent(1.0 - adjustment.trust));
            writeln!(
                f,
                "Revision: curves adjust each case by {strength} of the difference that they see, and give {rest} of the answer"
            )?;
        }
        if let Some(evidence) = &recipe.evidence {
            let (votes, curves) = (score(evidence.votes), score(evidence.curves));
            writeln!(
                f,
                "Revision: the votes weigh {votes} in the log odds, and the curves {curves}"
            )?;
        }
        writeln!(f, "Distance: {}, {}", self.distance(), self.scaling())?;
        f.write_str(if settings.weights == Weights::Learned {
            "Learned weights:"
        } else {
            "Weights:"
        })?;
        let gaps = self.gap_weights().map(|(name, weight)| (format!("a gap in {name}"), weight));
        let mut weights: Vec<(String, f64)> =
            self.weights().map(|(name, weight)| (name.to_owned(), weight)).chain(gaps).collect();
        weights.sort_by(|a, b| b.1.total_cmp(&a.1));
        let unweighted = weights.iter().filter(|(_, weight)| *weight == 0.0).count();
        let hidden = if measures.iter().any(|measure| measure.is_dropped) { unweighted } else { 0 };
        weights.truncate(weights.len() - hidden);
        let row = |(name, weight): (String, f64)| vec![name, number(weight)];
        write_table(f, &weights.into_iter().map(row).collect::<Vec<_>>())?;
        if hidden > 0 {
            write!(f, "\nThe other {hidden} have no weight in the distance")?;
        }
        Ok(())
    }
}
