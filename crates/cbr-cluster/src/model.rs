//! The fitted model.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::marker::PhantomData;

use core_data::text::{count, number};
use core_data::{
    Answers, Cell, Classes, Classification, Domain, Field, Model, Note, Novelties, Row, Schema,
    Stored, Table, Task, Update,
};
use serde::{Deserialize, Deserializer, Serialize};

use crate::base::{CaseBase, Scratch, Search, State};
use crate::explanation::write_table;
use crate::reuse::Ballot;
use crate::space::Ruler;
use crate::{
    Case, Distance, Error, Explanation, Match, Neighbour, Query, Retained, Retrieval, Retrieved,
    Scaling, Solution, Votes, Weights, reuse,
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

    /// Finds the cases most like a query, and their answer.
    pub fn retrieve(&self, query: &Query<'_>) -> Result<Retrieved<S>, Error> {
        let mut scratch = Scratch::default();
        let (search, ruler) = self.base.find_query(query, &mut scratch)?;
        Ok(self.retrieved(search, &ruler, &mut scratch))
    }

    /// Like [`retrieve`](Self::retrieve), with each case's values and their shares of its distance.
    pub fn explain_query(&self, query: &Query<'_>) -> Result<Explanation<S>, Error> {
        let mut scratch = Scratch::default();
        let (search, ruler) = self.base.find_query(query, &mut scratch)?;
        let Retrieved { neighbours, answer, .. } = self.retrieved(search, &ruler, &mut scratch);
        let matches = (scratch.found.iter().zip(neighbours))
            .map(|(hit, found)| Match::new(&self.base, &ruler, &scratch.point, hit.slot(), found));
        Ok(Explanation::new(
            self.base.target(),
            answer.ok_or(Error::NoMatch)?,
            query.row,
            matches.collect(),
            Novelties::of(self, query.row),
        ))
    }

    /// Adds a solved case, and gives its id. It may bring new categories or a new class.
    pub fn retain<'a>(&mut self, row: &Row, solution: impl Into<Cell<'a>>) -> Result<u64, Error> {
        Ok(self.base.retain(row, solution.into())?)
    }

    /// Corrects a case's solution.
    pub fn revise<'a>(&mut self, id: u64, solution: impl Into<Cell<'a>>) -> Result<(), Error> {
        self.base.revise(id, solution.into())
    }

    /// Removes a case. It is not found again, and is not saved.
    pub fn forget(&mut self, id: u64) -> Result<(), Error> {
        self.base.forget(id)
    }

    /// Fits again on the present cases, with the learner's parameters. Ids stay the same.
    pub fn refit(&mut self) -> Result<(), Error> {
        Ok(self.base.refit()?)
    }

    /// Changes the retrieval and nothing else. Clusters are found once, when first needed.
    pub fn set_retrieval(&mut self, retrieval: Retrieval) -> Result<(), Error> {
        Ok(self.base.set_retrieval(retrieval)?)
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

    /// Each column's name and weight, in the schema's order. A constant number has weight 0.
    pub fn weights(&self) -> impl Iterator<Item = (&str, f64)> {
        let State { schema, measures, .. } = self.base.state();
        schema.fields().iter().zip(measures).map(|(field, measure)| (field.name(), measure.weight))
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

    /// The say of each of a row's neighbours.
    #[inline]
    fn ballots<'a>(&self, cells: &[f64], scratch: &'a mut Scratch) -> &'a [Ballot] {
        self.base.find(|column| cells[column], self.neighbours(), scratch);
        self.base.ballots(self.base.ruler(), self.votes(), scratch)
    }

    #[inline]
    fn answer<A: Solution>(&self, cells: &[f64], scratch: &mut Scratch) -> A {
        A::reuse(self.base.target(), self.ballots(cells, scratch))
    }

    fn answer_rows<A: Solution>(&self, rows: &Table) -> Vec<A> {
        let nothing = rayon::iter::repeat_n((), rows.row_count());
        self.base.map_rows(rows, nothing, |scratch, cells, ()| self.answer(cells, scratch))
    }

    fn retrieved(&self, search: Search, ruler: &Ruler, scratch: &mut Scratch) -> Retrieved<S> {
        self.base.ballots(ruler, self.votes(), scratch);
        let Scratch { found, ballots, .. } = scratch;
        let total = reuse::total(ballots);
        let neighbours = found.iter().zip(&*ballots).map(|(hit, ballot)| Neighbour {
            id: self.base.cases().id(hit.slot()),
            distance: ruler.reported(hit.sum()),
            vote: ballot.vote / total,
        });
        let answer = (!found.is_empty()).then(|| S::reuse(self.base.target(), ballots));
        Retrieved {
            neighbours: neighbours.collect(),
            answer,
            cost: search.cost,
            placement: search.placement,
        }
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
            reuse::vote(self.ballots(cells, scratch), shares)
        };
        let classes = Classes::filled(self.base.target().labels(), rows.row_count(), |shares| {
            self.base.map_rows(&rows, shares, classify)
        });
        Ok(Answers::from(classes).marked(self.domain(), &rows))
    }

    fn predict_one(&self, row: &Row) -> Result<S, Error> {
        let cells = self.schema().cells(row)?;
        Ok(SCRATCH.with_borrow_mut(|scratch| self.answer(&cells, scratch)))
    }

    fn explain_one(&self, row: &Row) -> Result<Explanation<S>, Error> {
        self.explain_query(&Query::new(row))
    }
}

/// Retains every row that has a solution.
impl<S: Solution> Update for CbrModel<S> {
    type Report = Retained;

    fn update(&mut self, table: &Table) -> Result<Retained, Error> {
        Ok(self.base.update(table)?)
    }
}

impl<S: Solution> Stored for CbrModel<S> {
    const KIND: &'static str = S::KIND;
}

impl<'de, S: Solution> Deserialize<'de> for CbrModel<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let base = CaseBase::deserialize(deserializer)?;
        core_data::Error::check_invariant(
            base.has_target(S::TARGET),
            "a target of the model's kind",
        )
        .map_err(serde::de::Error::custom)?;
        Ok(Self::new(base))
    }
}

impl<S: Solution> Display for CbrModel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let State { target, settings, centroids, .. } = self.base.state();
        writeln!(f, "{} from {}", target.name(), count(self.case_count(), "case"))?;
        write!(f, "Retrieval: {}", self.retrieval())?;
        if self.retrieval().needs_clusters() {
            write!(f, ", in {}", count(centroids.len(), "cluster"))?;
        }
        writeln!(f, "\nReuse: {}, {}", count(self.neighbours(), "neighbour"), self.votes())?;
        writeln!(f, "Distance: {}, {}", self.distance(), self.scaling())?;
        f.write_str(if settings.weights == Weights::Learned {
            "Learned weights:"
        } else {
            "Weights:"
        })?;
        let mut weights: Vec<(&str, f64)> = self.weights().collect();
        weights.sort_by(|a, b| b.1.total_cmp(&a.1));
        let row = |(name, weight): (&str, f64)| vec![name.to_owned(), number(weight)];
        write_table(f, &weights.into_iter().map(row).collect::<Vec<_>>())
    }
}
