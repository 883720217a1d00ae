//! A table of numbers over some categories.

use core_data::internal::numeric::{exp, ln};
use smallvec::SmallVec;

use crate::network::{Case, Node};

/// A missing category.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Variable {
    pub node: usize,
    pub size: usize,
}

pub(super) type Variables = SmallVec<[Variable; 6]>;

#[derive(Clone, Debug)]
pub(super) struct Factor {
    /// The last runs fastest.
    pub variables: Variables,
    pub cells: Vec<f64>,
}

impl Factor {
    pub(super) fn filled(variables: Variables, value: f64) -> Self {
        Self { cells: vec![value; variables.iter().map(|one| one.size).product()], variables }
    }

    /// A node's chance or density over the `variables` of its family, which end with the node if it is
    /// one of them. Also gives the log of the factor's unit. `row` is left with those cells set.
    pub(super) fn of_node(node: &Node, variables: Variables, row: &mut [f64]) -> (Self, f64) {
        let (mut factor, child) = (Self::filled(variables, 0.0), node.family.child);
        let own = factor.variables.last().filter(|last| last.node == child).map(|last| last.size);
        let parents = &factor.variables[..factor.variables.len() - usize::from(own.is_some())];
        parents.iter().for_each(|parent| row[parent.node] = 0.0);
        for cells in factor.cells.chunks_mut(own.unwrap_or(1)) {
            match (node.case(row), own) {
                (Case::Discrete(shares), Some(_)) => cells.copy_from_slice(&shares.known),
                (Case::Discrete(shares), None) => cells[0] = shares.of(row[child]),
                (Case::Numeric(_), _) => cells[0] = node.log_density(row),
            }
            for parent in parents.iter().rev() {
                row[parent.node] += 1.0;
                if row[parent.node] < parent.size as f64 {
                    break;
                }
                row[parent.node] = 0.0;
            }
        }
        if node.is_discrete() {
            return (factor, 0.0);
        }
        let peak = factor.cells.iter().copied().fold(f64::MIN, f64::max);
        factor.cells.iter_mut().for_each(|cell| *cell = exp(*cell - peak));
        (factor, peak)
    }

    /// Multiplies by a factor over some of its variables.
    pub(super) fn multiply(&mut self, other: &Self) {
        let cells = &mut self.cells;
        for_each_run(&self.variables, &other.variables, |own, start, stride| {
            let cells = cells[own].iter_mut().enumerate();
            cells.for_each(|(at, cell)| *cell *= other.cells[start + at * stride]);
        });
    }

    /// Sums out all variables but these.
    pub(super) fn marginal(&self, variables: &[Variable]) -> Self {
        let mut sums = Self::filled(variables.into(), 0.0);
        for_each_run(&self.variables, variables, |own, start, stride| {
            let cells = self.cells[own].iter().enumerate();
            cells.for_each(|(at, cell)| sums.cells[start + at * stride] += cell);
        });
        sums
    }

    /// Makes the greatest cell 1, and returns the log of what it was.
    pub(super) fn rescale(&mut self) -> f64 {
        let peak = self.cells.iter().fold(0.0, |peak, &cell| if cell > peak { cell } else { peak });
        let scale = 1.0 / peak.max(f64::MIN_POSITIVE);
        self.cells.iter_mut().for_each(|cell| *cell *= scale);
        ln(peak)
    }

    /// The cells of the last variable, with the others as in `row`.
    pub(super) fn line(&self, row: &[f64]) -> &[f64] {
        let (others, last) = self.variables.split_at(self.variables.len() - 1);
        let line = others.iter().fold(0, |line, one| line * one.size + row[one.node] as usize);
        &self.cells[line * last[0].size..][..last[0].size]
    }
}

/// Walks a table over `all`, in runs of cells whose matches in a table over `some` of those variables
/// are evenly spaced. `visit` gets the run, its first match, and their spacing.
fn for_each_run(
    all: &[Variable],
    some: &[Variable],
    mut visit: impl FnMut(std::ops::Range<usize>, usize, usize),
) {
    struct Axis {
        size: usize,
        stride: usize,
        at: usize,
    }
    // From the fastest. Neighbours that run on in both tables are one axis.
    let mut axes = SmallVec::<[Axis; 8]>::new();
    for variable in all.iter().rev() {
        let later = some.iter().position(|one| one == variable).map(|at| &some[at + 1..]);
        let stride = later.map_or(0, |later| later.iter().map(|one| one.size).product());
        match axes.last_mut() {
            Some(last) if last.stride * last.size == stride => last.size *= variable.size,
            _ => axes.push(Axis { size: variable.size, stride, at: 0 }),
        }
    }
    let Some((run, outer)) = axes.split_first_mut() else { return visit(0..1, 0, 0) };
    let (mut own, mut start) = (0, 0);
    'runs: loop {
        visit(own..own + run.size, start, run.stride);
        own += run.size;
        for axis in outer.iter_mut() {
            (axis.at, start) = (axis.at + 1, start + axis.stride);
            if axis.at < axis.size {
                continue 'runs;
            }
            (axis.at, start) = (0, start - axis.size * axis.stride);
        }
        return;
    }
}
