//! Cases kept in several models, whose nearest neighbours merge.

use core_data::{Answers, Classes, Error, Kind, Table, Training};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::update::Batch;
use super::{CaseBase, Index, MAX_CASES, Scratch, State, check_labels};
use crate::blocks;
use crate::cases::Cases;
use crate::reuse::Ballot;

/// The words that hold a ballot.
const WORDS: usize = 4;

/// For each of some rows, the nearest cases in one or more shards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidates {
    neighbours: usize,
    shares_ties: bool,
    /// How many ballots each row has.
    #[serde(with = "blocks")]
    counts: Vec<u32>,
    /// The rows' ballots, nearest first. Each has its shard's number in place of a slot.
    #[serde(with = "blocks")]
    words: Vec<u64>,
}

/// The first word orders by distance, and then by shard.
fn packed(Ballot { slot, sum, cases, solution, estimate, .. }: Ballot) -> [u64; WORDS] {
    let rank = u64::from(sum.to_bits()) << 32 | u64::from(slot);
    [rank, cases.to_bits(), solution.to_bits(), estimate.to_bits()]
}

fn unpacked(&[rank, rest @ ..]: &[u64; WORDS]) -> Ballot {
    let [cases, solution, estimate] = rest.map(f64::from_bits);
    let sum = f32::from_bits((rank >> 32) as u32);
    Ballot { slot: rank as u32, sum, cases, solution, estimate, vote: 0.0 }
}

impl Candidates {
    fn rows(&self) -> Result<Vec<&[[u64; WORDS]]>, Error> {
        let mut rest = self.words.as_chunks().0;
        let rows = self
            .counts
            .iter()
            .map(|&count| rest.split_off(..count as usize).filter(|ballots| !ballots.is_empty()));
        rows.collect::<Option<_>>().ok_or(Error::Invariant("candidates for each row"))
    }

    /// The nearest of these and of another shard's, for the same rows. Merges may come in any order.
    pub fn merge(&self, other: &Self) -> Result<Self, Error> {
        let outline = |one: &Self| (one.neighbours, one.shares_ties, one.counts.len());
        Error::check_invariant(outline(self) == outline(other), "candidates for the same rows")?;
        let mut merged = Self { counts: Vec::new(), words: Vec::new(), ..*self };
        let mut all = Vec::new();
        for (own, more) in self.rows()?.into_iter().zip(other.rows()?) {
            all.clear();
            all.extend(own.iter().chain(more));
            all.sort_by_key(|words: &[u64; WORDS]| words[0]);
            let (mut cases, mut last) = (0.0, f32::NAN);
            let votes = |ballot: &Ballot| {
                let votes =
                    cases < self.neighbours as f64 || self.shares_ties && ballot.sum == last;
                (cases, last) = (cases + ballot.cases, ballot.sum);
                votes
            };
            let voters = all.iter().map(unpacked).take_while(votes).count();
            merged.counts.push(voters as u32);
            merged.words.extend(all[..voters].as_flattened());
        }
        Ok(merged)
    }
}

impl CaseBase {
    pub(crate) fn with_cases(&self, table: &Table) -> Result<Self, Error> {
        let solutions = table.column_as(self.target())?;
        let known = self.target().labels().len();
        let is_new = |&code: &u32| code != core_data::MISSING && code as usize >= known;
        if let Some(row) = solutions.as_codes().and_then(|codes| codes.iter().position(is_new)) {
            return Err(table.error_at(row, solutions.name(), "the model lacks this class"));
        }
        let is_solved = |&row: &usize| !solutions.encoded(row).is_nan();
        let solved: Vec<usize> = (0..table.row_count()).filter(is_solved).collect();
        Error::check_rows("a case base", solved.len(), 1)?;
        Error::check_limit("cases", solved.len(), MAX_CASES)?;
        let table = table.take_rows(&solved)?;
        let (inputs, target) = (self.state.schema.align(&table)?, table.column_as(self.target())?);
        let fields = inputs.columns().iter().map(|column| (column.field(), 0));
        check_labels(fields, (self.target(), 0))?;

        let training = Training { inputs, target, notes: Vec::new() };
        let rows = solutions.row_count();
        let mut state = State {
            schema: training.inputs.schema(),
            batches: vec![Batch { first_id: 0, rows, solved: solved.len() }],
            next_id: rows as u64,
            cases: Cases::new(&training, solved.into_iter().map(|row| row as u64)),
            ..self.state.clone()
        };
        state.estimate_cases();
        let (space, ruler) = state.geometry();
        let index = Index::new(&state, &space, &ruler);
        Ok(Self { state, space, ruler, index })
    }

    /// The rows are aligned with the schema.
    pub(crate) fn candidates(&self, rows: &Table, shard: u32) -> Result<Candidates, Error> {
        let State { settings, neighbours, recipe, .. } = &self.state;
        let is_exact = !settings.retrieval.needs_clusters();
        Error::check_parameter(is_exact, "retrieval", settings.retrieval, "exact, for shards")?;
        let nothing = rayon::iter::repeat_n((), rows.row_count());
        let found = self.map_rows(rows, nothing, |scratch, cells, ()| {
            scratch.aim(&self.space, |column| cells[column]);
            self.find(&self.ruler, (*neighbours, None), scratch);
            let ballots = scratch.ballots.iter();
            Vec::from_iter(ballots.map(|&ballot| packed(Ballot { slot: shard, ..ballot })))
        });
        Ok(Candidates {
            neighbours: *neighbours,
            shares_ties: recipe.shares_ties,
            counts: found.iter().map(|ballots| ballots.len() as u32).collect(),
            words: found.concat().into_flattened(),
        })
    }

    pub(crate) fn answers_from(&self, rows: &Table, all: &Candidates) -> Result<Answers, Error> {
        let (found, labels) = (all.rows()?, self.target().labels());
        let is_number = self.has_target(Kind::Number);
        let suits = |words| is_number || (unpacked(words).solution as usize) < labels.len();
        let suit = found.len() == rows.row_count() && found.iter().copied().flatten().all(suits);
        Error::check_invariant(suit, "candidates for these rows, from this model's shards")?;
        let hold = |ballots: &[[u64; WORDS]], scratch: &mut Scratch| {
            scratch.estimates.clear();
            scratch.ballots.clear();
            scratch.ballots.extend(ballots.iter().map(unpacked));
        };
        if is_number {
            let answer = |scratch: &mut Scratch, cells: &[f64], ballots| {
                hold(ballots, scratch);
                self.count_ballots(cells, scratch).number()
            };
            let numbers = rows.map_rows_with(found.into_par_iter(), Scratch::default, answer);
            return Ok(Answers::of_numbers(numbers));
        }
        let classes = Classes::filled(labels, rows.row_count(), |shares| {
            let extras = found.into_par_iter().zip(shares);
            rows.map_rows_with(extras, Scratch::default, |scratch, cells, (ballots, shares)| {
                hold(ballots, scratch);
                self.count_ballots(cells, scratch).classify(shares)
            })
        });
        Ok(classes.into())
    }
}
