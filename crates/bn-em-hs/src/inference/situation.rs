//! A network with evidence, and the questions that can be put to it.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::ops::{Bound, RangeBounds};

use core_data::internal::numeric::random::{Random, seeded, sub_seed};
use core_data::internal::numeric::{argmax, exp};
use core_data::text::{percent, quoted};
use core_data::{DataError, Kind, Novelties, Place, Row, Table, UNSEEN};
use serde::Serialize;

use super::elimination::{Elimination, Ending};
use super::factor::Variable;
use super::ranges::{self, Range};
use super::{Effort, Group, Posterior, Problem, Solution, Tilt, Unsound};
use crate::Error;
use crate::network::Network;

/// The most combinations in a joint answer.
const MAX_COMBINATIONS: usize = 100_000;
/// One run of a sampler gives at least so many rows of a sample, and else half its effective size.
const MIN_ROWS_PER_RUN: usize = 500;

/// A network, and what is known of one case. [`Network::given`] makes it.
///
/// Answers are exact where that is cheap. Otherwise they are sampled, the same way every time, and
/// evidence that leaves an effective sample under 30 is an [`Error::UnlikelyEvidence`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Situation<'a> {
    network: &'a Network,
    evidence: Row,
    cells: Vec<f64>,
    /// Encoded. A number in a range has some value of it.
    row: Vec<f64>,
    forced: Vec<usize>,
    ranges: Vec<Range>,
    /// The ranges of flags and codes.
    tilts: Vec<Tilt>,
}

/// Combinations of some categories, with their chances.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Joint {
    /// The columns.
    pub columns: Vec<String>,
    /// The likeliest first.
    pub combinations: Vec<Combination>,
    /// How many independent draws the answer is worth: `None` if it is exact.
    pub effective_size: Option<f64>,
}

/// One category of each column of a [`Joint`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Combination {
    /// In the order of the columns.
    pub categories: Vec<String>,
    /// The chance of all of them together.
    pub probability: f64,
}

impl Display for Combination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.categories.join(", "), percent(self.probability))
    }
}

impl Network {
    /// The situation in which the cells that are set in `evidence` have been observed. It is a row
    /// made by `self.schema().row()`. A category that training never saw is an error.
    pub fn given(&self, evidence: &Row) -> Result<Situation<'_>, Error> {
        let cells = self.schema().cells(evidence)?.into_owned();
        let row: Vec<f64> = self.encoded(&cells).collect();
        let is_unseen =
            |&node: &usize| self.nodes()[node].is_discrete() && row[node] == f64::from(UNSEEN);
        if let Some(node) = (0..row.len()).find(is_unseen) {
            let known = self.field(node).labels().iter().take(10).map(|label| quoted(label));
            let (value, known) =
                (quoted(&self.shown(evidence, node)), Vec::from_iter(known).join(", "));
            return Err(
                self.fault(node, format!("the model has never seen {value}; it knows {known}"))
            );
        }
        Ok(Situation {
            network: self,
            evidence: evidence.clone(),
            cells,
            row,
            forced: vec![],
            ranges: vec![],
            tilts: vec![],
        })
    }

    /// The distribution of the column `target`: short for `self.given(evidence)?.query(target)`.
    pub fn query(&self, target: &str, evidence: &Row) -> Result<Posterior, Error> {
        self.given(evidence)?.query(target)
    }

    fn fault(&self, node: usize, problem: impl Into<core_data::Message>) -> Error {
        Place::default().column(self.field(node).name()).error(problem).into()
    }
}

impl Situation<'_> {
    /// Takes a given cell as set from outside, not observed: it moves the column's descendants alone.
    /// That is the effect of an intervention only if the edges are causes.
    pub fn forced(mut self, column: &str) -> Result<Self, Error> {
        let node = self.network.schema().column(column)?;
        if self.cells[node].is_nan() {
            return Err(self.network.fault(node, "it needs a value to be forced to"));
        }
        self.forced.push(node);
        Ok(self)
    }

    /// Adds that a number lies in a range, such as `80.0..`. Ranges of one column narrow each other.
    pub fn within(mut self, column: &str, range: impl RangeBounds<f64>) -> Result<Self, Error> {
        let (network, node) = (self.network, self.network.schema().column(column)?);
        if network.schema().fields()[node].kind() != Kind::Number {
            return Err(network.fault(node, "it holds categories, which have no order"));
        }
        if !self.cells[node].is_nan() {
            return Err(network.fault(node, "it has a value already, so it cannot have a range"));
        }
        let coding = network.coding(node);
        let is_possible = if network.nodes()[node].is_discrete() {
            let weights = coding.levels().iter().map(|level| f64::from(range.contains(level)));
            self.tilts.push(Tilt::of_categories(node, weights.collect()));
            let own = || self.tilts.iter().filter(|tilt| tilt.node == node);
            (0..coding.levels().len()).any(|code| own().all(|tilt| tilt.at(code as f64) > 0.0))
        } else {
            let (start, end) = (range.start_bound(), range.end_bound());
            let mut low = coding.threshold(|cell| (start, Bound::Unbounded).contains(&cell));
            let mut high = coding.threshold(|cell| !(Bound::Unbounded, end).contains(&cell));
            for earlier in self.ranges.extract_if(.., |earlier| earlier.node == node) {
                (low, high) = (low.max(earlier.low), high.min(earlier.high));
            }
            self.ranges.push(Range { node, low, high });
            self.row[node] = low;
            low < high
        };
        if !is_possible {
            return Err(network.fault(node, "none of the values that it can take is in that range"));
        }
        Ok(self)
    }

    /// The columns that have no value, and so can be inferred.
    pub fn unknown(&self) -> impl Iterator<Item = &str> {
        self.unknown_nodes().map(|node| self.network.field(node).name())
    }

    /// Those of them that are categories, flags or codes.
    pub fn unknown_categories(&self) -> impl Iterator<Item = &str> {
        let nodes = self.unknown_nodes().filter(|&node| self.network.nodes()[node].is_discrete());
        nodes.map(|node| self.network.field(node).name())
    }

    fn unknown_nodes(&self) -> impl Iterator<Item = usize> {
        (0..self.cells.len()).filter(|&node| self.cells[node].is_nan())
    }

    /// The given values that are unlike those learned from, so that answers are extrapolated.
    pub fn novelties(&self) -> Novelties {
        let domain = self.network.state().domain.as_ref();
        let all = domain.map(|domain| domain.novelties(self.network.schema(), &self.evidence));
        Novelties(all.into_iter().flat_map(|all| all.0).filter(|one| one.value.is_some()).collect())
    }

    /// The distribution of one column.
    pub fn query(&self, target: &str) -> Result<Posterior, Error> {
        let target = self.target(target)?;
        let solution =
            self.solve(&self.group(&[target])?, &[target], Effort::QUERY, &mut seeded(0))?;
        Ok(Posterior::new(self.network, target, &solution))
    }

    /// The chance of each combination of some categories. Those that are impossible, or that no
    /// particle reached, are left out.
    pub fn joint(&self, targets: &[impl AsRef<str>]) -> Result<Joint, Error> {
        let targets = self.categories(targets)?;
        let sizes = targets.iter().map(|&node| self.network.nodes()[node].choices());
        let count = sizes.fold(1, usize::saturating_mul);
        DataError::check_limit("combinations in a joint answer", count, MAX_COMBINATIONS)?;
        let solution =
            self.solve(&self.group(&targets)?, &targets, Effort::QUERY, &mut seeded(0))?;
        Ok(self.ranked(&targets, self.combinations(&targets, &solution), solution.effective_size()))
    }

    /// The likeliest combination of some categories, with all other missing cells summed out. It need
    /// not be made of each column's own likeliest category.
    pub fn likeliest(&self, targets: &[impl AsRef<str>]) -> Result<Joint, Error> {
        let targets = self.categories(targets)?;
        let group = self.group(&targets)?;
        let eliminate = |last, ending| {
            let cells = if self.ranges.is_empty() { Effort::QUERY.max_cells } else { 0 };
            Elimination::new(self.problem(&group), last, ending, cells)
        };
        let exact = eliminate(&targets, Ending::Maximise).zip(eliminate(&[], Ending::Sum));
        if let Some((best, all)) = exact.filter(|(best, _)| best.log_evidence.is_finite()) {
            let mut row = self.row.clone();
            best.set_likeliest(targets.len(), &mut row);
            let codes = targets.iter().map(|&node| row[node] as usize).collect();
            return Ok(self.ranked(
                &targets,
                vec![(codes, exp(best.log_evidence - all.log_evidence))],
                None,
            ));
        }
        let solution = self.solve(&group, &targets, Effort::QUERY, &mut seeded(0))?;
        let mut all = self.combinations(&targets, &solution);
        let best = all.swap_remove(argmax(&Vec::from_iter(all.iter().map(|(_, chance)| *chance))));
        // A combination that only a few particles reached is no likelier than others that none did.
        if solution.effective_size().is_some_and(|size| size * best.1 < 5.0) {
            let problem =
                "these columns have too many combinations to find the likeliest; name fewer";
            return Err(Place::default().error(problem).into());
        }
        Ok(self.ranked(&targets, vec![best], solution.effective_size()))
    }

    /// Draws rows that agree with the evidence, at most 200 million cells.
    pub fn sample(&self, rows: usize, seed: u64) -> Result<Table, Error> {
        let width = self.row.len();
        DataError::check_limit("rows to sample", rows, core_data::limits::CELLS / width)?;
        let group = self.group_of(&[], 0..width)?;
        let (mut cells, mut random) = (self.row.repeat(rows), seeded(sub_seed(seed, u64::MAX)));
        let mut left =
            if group.nodes.is_empty() && self.ranges.is_empty() { &mut [][..] } else { &mut cells };
        while !left.is_empty() {
            let solution = self.solve(&group, &[], Effort::DRAWS, &mut random)?;
            let share = |size: f64| MIN_ROWS_PER_RUN.max(size as usize / 2);
            let count = solution.effective_size().map_or(rows, share);
            let (now, later) = left.split_at_mut(left.len().min(count * width));
            solution.draw(now, width, &mut random);
            left = later;
        }
        self.network.draw_missing(&mut cells, seed);
        self.network.table_of(&cells, &self.cells)
    }

    fn target(&self, name: &str) -> Result<usize, Error> {
        let node = self.network.schema().column(name)?;
        if !self.cells[node].is_nan() {
            return Err(self.network.fault(node, "it is given, so there is nothing to infer"));
        }
        Ok(node)
    }

    fn categories(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>, Error> {
        DataError::check_parameter(!names.is_empty(), "targets", "empty", "at least one column")?;
        let mut targets = Vec::new();
        for name in names {
            let node = self.target(name.as_ref())?;
            if !self.network.nodes()[node].is_discrete() {
                let problem = "it holds numbers, and only categories have combinations; \
                               to see numbers together, draw a sample with this evidence";
                return Err(self.network.fault(node, problem));
            }
            targets.extend((!targets.contains(&node)).then_some(node));
        }
        Ok(targets)
    }

    fn problem<'a>(&'a self, group: &'a Group) -> Problem<'a> {
        Problem { network: self.network, group, row: &self.row, tilts: &self.tilts }
    }

    fn group(&self, targets: &[usize]) -> Result<Group, Error> {
        self.group_of(targets, targets.iter().copied())
    }

    /// All that bears on the `anchors` or on the ranges. The rest need only be possible.
    fn group_of(
        &self,
        wanted: &[usize],
        anchors: impl Iterator<Item = usize>,
    ) -> Result<Group, Error> {
        let Self { network, row, forced, .. } = self;
        let wanted = wanted.iter().copied().chain(self.tilts.iter().map(|tilt| tilt.node));
        let anchors = anchors.chain(self.touched_by_ranges());
        let [group, rest] = Group::around(network, row, forced, wanted, anchors);
        if network.has_zeros() {
            let is_impossible = |node: usize| {
                self.is_complete(node) && network.nodes()[node].log_density(row).is_infinite()
            };
            let others =
                Elimination::new(self.problem(&rest), &[], Ending::Sum, Effort::QUERY.max_cells);
            if (0..row.len()).any(is_impossible)
                || others.is_some_and(|all| all.log_evidence.is_infinite())
            {
                return Err(self.refusal(Unsound::Impossible(vec![])));
            }
        }
        Ok(group)
    }

    /// The nodes whose family has a number in a range.
    fn touched_by_ranges(&self) -> impl Iterator<Item = usize> {
        let children = |node: usize| self.network.child_lists()[node].iter().copied();
        self.ranges.iter().flat_map(move |range| children(range.node).chain([range.node]))
    }

    fn is_complete(&self, node: usize) -> bool {
        let mut members = self.network.nodes()[node].family.members();
        !self.forced.contains(&node) && members.all(|member| !self.row[member].is_nan())
    }

    fn solve(
        &self,
        group: &Group,
        targets: &[usize],
        effort: Effort,
        random: &mut Random,
    ) -> Result<Solution, Error> {
        let problem = self.problem(group);
        let solution = if self.ranges.is_empty() {
            problem.solve(targets, effort, random)
        } else {
            let mut complete: Vec<usize> =
                self.touched_by_ranges().filter(|&at| self.is_complete(at)).collect();
            complete.sort_unstable();
            complete.dedup();
            let belief = ranges::solve(problem, &self.ranges, &complete, random);
            belief.map(Solution::Weighted).ok_or(Unsound::Unlikely(vec![]))
        };
        solution.map_err(|unsound| self.refusal(unsound))
    }

    /// The error names all the evidence, unless a sampler has said which it could not explain.
    fn refusal(&self, unsound: Unsound) -> Error {
        let all = (0..self.row.len()).filter(|&node| !self.row[node].is_nan()).collect();
        let unsound = match unsound {
            Unsound::Impossible(_) => Unsound::Impossible(all),
            Unsound::Unlikely(nodes) => {
                Unsound::Unlikely(if nodes.is_empty() { all } else { nodes })
            }
        };
        unsound.at(self.network, Place::default())
    }

    fn combinations(&self, targets: &[usize], solution: &Solution) -> Vec<(Vec<usize>, f64)> {
        match solution {
            Solution::Eliminated(elimination) => {
                let variable =
                    |&node: &usize| Variable { node, size: self.network.nodes()[node].choices() };
                let joint = elimination.joint(targets.iter().map(variable).collect());
                let codes = |mut cell: usize| {
                    let mut codes = vec![0; targets.len()];
                    for (code, variable) in codes.iter_mut().zip(&joint.variables).rev() {
                        (*code, cell) = (cell % variable.size, cell / variable.size);
                    }
                    codes
                };
                joint
                    .cells
                    .iter()
                    .enumerate()
                    .map(|(cell, &chance)| (codes(cell), chance))
                    .collect()
            }
            Solution::Weighted(belief) => {
                let mut chances = BTreeMap::new();
                for (row, weight) in belief.rows.chunks(self.row.len()).zip(&belief.weights) {
                    let codes = targets.iter().map(|&node| row[node] as usize).collect();
                    *chances.entry(codes).or_insert(0.0) += weight;
                }
                chances.into_iter().collect()
            }
        }
    }

    fn ranked(
        &self,
        targets: &[usize],
        mut all: Vec<(Vec<usize>, f64)>,
        effective_size: Option<f64>,
    ) -> Joint {
        all.retain(|(_, chance)| *chance > 0.0);
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        let combination = |(codes, probability): (Vec<usize>, f64)| {
            let labels = targets
                .iter()
                .zip(codes)
                .map(|(&node, code)| self.network.field(node).show(code as f64));
            Combination { categories: labels.collect(), probability }
        };
        Joint {
            columns: targets.iter().map(|&node| self.network.name(node)).collect(),
            combinations: all.into_iter().map(combination).collect(),
            effective_size,
        }
    }
}
