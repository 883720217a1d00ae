//! Finding a query's neighbours, and gathering their votes.

use core_data::{Error, Kind};

use super::{CaseBase, Index, Scratch, Search, State};
use crate::measure;
use crate::reuse::{self, Ballot, Means, Poll};
use crate::scan::{Filter, Hit, Probe};
use crate::space::Ruler;
use crate::{Neighbour, Query, settings};

/// What a query with choices of its own found.
pub(crate) struct Inquiry {
    pub(crate) search: Search,
    /// The distance that it asked for.
    pub(crate) ruler: Ruler,
    /// What each curve gives it, and its neighbours on average: none if the curves have no say.
    pub(crate) effects: Vec<Effect>,
}

/// One column's part of the curves' estimates, by output.
pub(crate) struct Effect {
    pub(crate) column: usize,
    pub(crate) query: Vec<f64>,
    pub(crate) cases: Vec<f64>,
}

impl CaseBase {
    /// Finds so many of the cases that pass a filter, for the query that `scratch` is aimed at, and
    /// makes ballots for them and for all that share the last one's vote.
    #[inline]
    pub(crate) fn find(
        &self,
        ruler: &Ruler,
        (count, filter): (usize, Filter<'_>),
        scratch: &mut Scratch,
    ) -> Search {
        let search = self.index.search(ruler, (count.min(self.cases().count()), filter), scratch);
        scratch.ballots.clear();
        scratch.ballots.extend(scratch.found.iter().map(|hit| self.ballot(hit.slot(), hit.sum())));
        if search.is_tied && self.state.recipe.shares_ties {
            return Search {
                cost: search.cost + self.add_equals(ruler, filter, scratch),
                ..search
            };
        }
        search
    }

    #[inline]
    pub(super) fn ballot(&self, slot: usize, sum: f32) -> Ballot {
        let (solution, estimate) = (self.cases().solution(slot), self.cases().estimates.get(slot));
        Ballot {
            slot: slot as u32,
            sum,
            cases: 1.0,
            solution,
            estimate: estimate.copied().unwrap_or(0.0),
            vote: 0.0,
        }
    }

    /// Adds the ballots of all cases as near as the last, and gives the cost of finding them.
    fn add_equals(&self, ruler: &Ruler, filter: Filter<'_>, scratch: &mut Scratch) -> usize {
        let Scratch { point, ballots, equals, trail, .. } = scratch;
        let Some(sum) = ballots.last().map(|ballot| ballot.sum) else { return 0 };
        let (mut piles, mut cost) = (Vec::new(), 0);
        if let Index::Boxes(tree) = &self.index
            && equals.contains(&Hit::NONE)
        {
            ballots.retain(|ballot| ballot.sum < sum);
            equals.clear();
            let matters = |axis: usize| ruler.weights[axis] > 0.0 || self.ruler.weights[axis] > 0.0;
            let matters = filter.is_none().then_some(&matters as &dyn Fn(usize) -> bool);
            cost = tree.find_equals(
                Probe { ruler, point },
                (sum, matters),
                trail,
                (equals, &mut piles),
            );
            equals.retain(|hit| filter.is_none_or(|passes| passes(hit.slot())));
        }
        equals.sort_unstable();
        ballots.extend(equals.iter().map(|hit| self.ballot(hit.slot(), sum)));
        for pile in piles {
            ballots.extend(
                pile.ballots(|slots| self.merged(slots))
                    .iter()
                    .map(|&ballot| Ballot { sum, ..ballot }),
            );
        }
        cost
    }

    /// A ballot for each class among identical cases; or one for their tame numbers and one for the wild.
    fn merged(&self, slots: Vec<u32>) -> Vec<Ballot> {
        let kind = |ballot: &Ballot| match self.target().kind() {
            Kind::Category => ballot.solution as u32,
            Kind::Number => {
                self.state.recipe.tame.is_some_and(|tame| tame.excludes(ballot.solution)).into()
            }
        };
        let ballots =
            slots.into_iter().map(|slot| Ballot { vote: 1.0, ..self.ballot(slot as usize, 0.0) });
        let mut ballots: Vec<Ballot> = ballots.collect();
        ballots.sort_unstable_by_key(|ballot| (kind(ballot), ballot.slot));
        let merge = |same: &[Ballot]| Ballot {
            cases: same.len() as f64,
            solution: Means::of(same).solution,
            ..same[0]
        };
        ballots.chunk_by(|a, b| kind(a) == kind(b)).map(merge).collect()
    }

    #[inline]
    fn cast(&self, ruler: &Ruler, count: usize, ballots: &mut Vec<Ballot>) {
        let voters = reuse::cast(ballots, count, self.state.votes, ruler, self.state.recipe.tame);
        ballots.truncate(voters);
    }

    /// The poll that `scratch` holds, which has a ballot.
    #[inline]
    pub(crate) fn held<'a>(&'a self, ruler: &Ruler, scratch: &'a Scratch) -> Poll<'a> {
        let Scratch { ballots, estimates, .. } = scratch;
        let nearest = ruler.reported_sum(ballots[0].sum);
        Poll { target: self.target(), recipe: &self.state.recipe, ballots, nearest, estimates }
    }

    /// The neighbours that `scratch` holds, and how many more cases share the last one's vote.
    pub(crate) fn neighbours(&self, ruler: &Ruler, scratch: &Scratch) -> (Vec<Neighbour>, usize) {
        let Scratch { found, ballots, .. } = scratch;
        let total = reuse::total(ballots);
        let is_wild =
            |solution: f64| self.state.recipe.tame.is_some_and(|tame| tame.excludes(solution));
        let neighbour = |hit: &Hit| {
            // Cases at one distance have one vote, unless they are set aside as wild.
            let equals = &ballots[ballots.partition_point(|ballot| ballot.sum < hit.sum())..];
            let own = is_wild(self.cases().solution(hit.slot()));
            let ballot = equals.iter().find(|ballot| is_wild(ballot.solution) == own);
            let vote = ballot.map_or(0.0, |ballot| ballot.vote / ballot.cases / total);
            Neighbour { id: self.cases().id(hit.slot()), distance: ruler.reported(hit.sum()), vote }
        };
        let voters = ballots.iter().map(|ballot| ballot.cases as usize).sum::<usize>();
        (found.iter().map(neighbour).collect(), voters.saturating_sub(found.len()))
    }

    /// The nearest case that passes a test, for the query that `scratch` is aimed at.
    pub(crate) fn nearest(
        &self,
        ruler: &Ruler,
        passes: &dyn Fn(usize) -> bool,
        scratch: &mut Scratch,
    ) -> Option<Hit> {
        scratch.found.clear();
        self.index.search(ruler, (1, Some(passes)), scratch);
        scratch.found.first().copied()
    }

    /// The poll of a row's cells.
    #[inline]
    pub(crate) fn poll<'a>(&'a self, cells: &[f64], scratch: &'a mut Scratch) -> Poll<'a> {
        scratch.aim(&self.space, |column| cells[column]);
        self.find(&self.ruler, (self.state.neighbours, None), scratch);
        self.count_ballots(cells, scratch)
    }

    /// The poll of a row whose ballots `scratch` holds.
    #[inline]
    pub(super) fn count_ballots<'a>(&'a self, cells: &[f64], scratch: &'a mut Scratch) -> Poll<'a> {
        self.cast(&self.ruler, self.state.neighbours, &mut scratch.ballots);
        if let Some(curves) = &self.state.recipe.curves {
            curves.estimate(|column| cells[column], &mut scratch.estimates);
        }
        self.held(&self.ruler, scratch)
    }

    /// Leaves a query's poll in `scratch`, unless its filter passes no case. The effects are
    /// gathered if they are asked for or needed.
    pub(crate) fn inquire(
        &self,
        query: &Query<'_>,
        wants_effects: bool,
        scratch: &mut Scratch,
    ) -> Result<Inquiry, Error> {
        let State { schema, settings, measures, neighbours, recipe, .. } = &self.state;
        let (cells, count) = (schema.cells(query.row)?, query.neighbours.unwrap_or(*neighbours));
        settings::check_neighbours(count)?;
        let mut measures = measures.clone();
        measure::override_weights(schema, &mut measures, &query.weights)?;
        let ruler = self.space.ruler(settings.distance, &measures);
        let passes = query.filter.as_ref().map(|filter| |slot: usize| filter(self.case(slot)));
        let passes = passes.as_ref().map(|passes| passes as &dyn Fn(usize) -> bool);
        scratch.aim(&self.space, |column| cells[column]);
        let search = self.find(&ruler, (count, passes), scratch);
        self.cast(&ruler, count, &mut scratch.ballots);

        // A filter may rule out classes, which the curves would bring back.
        let has_say =
            !scratch.ballots.is_empty() && (passes.is_none() || self.has_target(Kind::Number));
        let mut effects = Vec::new();
        if let Some(curves) = recipe.curves.as_ref().filter(|_| has_say) {
            let Scratch { ballots, estimates, .. } = scratch;
            curves.estimate(|column| cells[column], estimates);
            let total = reuse::total(ballots);
            for (curve, column) in curves.columns().enumerate() {
                let (is_left_out, mut cases) =
                    (!measures[column].is_used(), vec![0.0; estimates.len()]);
                let is_adjusted = wants_effects && self.has_target(Kind::Number);
                for ballot in ballots.iter().filter(|_| is_left_out || is_adjusted) {
                    let own =
                        curves.effects(curve, self.cases().cell(ballot.slot as usize, column));
                    cases
                        .iter_mut()
                        .zip(own)
                        .for_each(|(mean, own)| *mean += ballot.vote / total * own);
                }
                let mut query: Vec<f64> = curves.effects(curve, cells[column]).collect();
                if is_left_out {
                    // The query is taken to be like its neighbours there.
                    (0..query.len())
                        .for_each(|output| estimates[output] += cases[output] - query[output]);
                    query.clone_from(&cases);
                }
                effects.push(Effect { column, query, cases });
            }
        }
        Ok(Inquiry { search, ruler, effects })
    }
}
