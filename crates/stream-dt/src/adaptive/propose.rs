//! Grows a shallow tree on the model's errors over a block, and proposes a rule for each split.
//!
//! The tree is that of second-order gradient boosting (Friedman, Hastie and Tibshirani, 2000). A
//! row's *gradient* is its curvature and then its error for each class, and a node sums its rows':
//!
//! ```text
//! step(node, class) = error(class) / (curvature + RIDGE)
//! score(node)       = Σ error(class)² / (curvature + RIDGE)
//! gain(cut)         = score(left) + score(right) − score(node)
//! ```
//!
//! A split's rule is the path to its side of less curvature. The rule starts with a share of the
//! step by which that side differs from the node.

use super::bins::{BLOCK_ROWS, Binned, CUTS};
use crate::condition::{Comparison, Test};

pub(super) const MAX_DEPTH: usize = 4;
/// A node with fewer rows is not split.
const MIN_ROWS: usize = 8;
/// The least gain of a cut, times the classes: each class's error shrinks as they grow in number.
const MIN_GAIN: f32 = 10.0;
/// Added to a node's curvature, so that small nodes count for less.
const RIDGE: f32 = 5.0;
/// The share of a full Newton step that a new rule starts with.
const FIRST_STEP: f32 = 0.5;

/// Where a gradient holds its curvature, and where its errors begin.
const CURVATURE: usize = 0;
const ERRORS: usize = 1;
/// Gradients are padded with zeros to a `width` that is a multiple of this.
const LANES: usize = 4;

pub(super) struct Proposal {
    pub tests: Vec<Test>,
    /// The starting weight for each class.
    pub weights: Vec<f32>,
    /// The share of the block that the rule covers.
    pub coverage: f64,
}

/// `gradients` holds each row's gradient in turn.
#[inline(always)]
pub(super) fn propose(columns: &[Binned], gradients: &[f32], classes: usize) -> Vec<Proposal> {
    // A width that the compiler knows makes adding a row's gradient one instruction. That is why
    // each function below is inlined, and takes the width as an argument.
    match (ERRORS + classes).next_multiple_of(LANES) {
        4 => Grower::new(columns, gradients, classes, 4).grow(4),
        8 => Grower::new(columns, gradients, classes, 8).grow(8),
        width => Grower::new(columns, gradients, classes, width).grow(width),
    }
}

struct Node {
    rows: Vec<u8>,
    /// The sum of the rows' gradients.
    gradient: Vec<f32>,
    /// The tests that lead here.
    path: Vec<Test>,
    depth: usize,
}

impl Node {
    /// The Newton step of a class's weight.
    #[inline(always)]
    fn step(&self, class: usize) -> f32 {
        self.gradient[ERRORS + class] / (self.gradient[CURVATURE] + RIDGE)
    }
}

/// Parts a column after a bin of numbers, or at a bin of one category, or at that of the gaps.
struct Cut {
    gain: f32,
    column: usize,
    bin: usize,
}

struct Grower<'a> {
    columns: &'a [Binned],
    classes: usize,
    block_rows: usize,
    /// Each row's gradient, padded to the width.
    gradients: Vec<f32>,
    /// For each bin of one column, the gradient on the left of the cut there.
    histogram: Vec<f32>,
    /// [`CUTS`] bins of the histogram, transposed so that each vector lane is a cut.
    left: Vec<[f32; CUTS]>,
    /// The gradient of the rows whose cell in that column is known.
    total: Vec<f32>,
}

impl<'a> Grower<'a> {
    #[inline(always)]
    fn new(columns: &'a [Binned], unpadded: &[f32], classes: usize, width: usize) -> Self {
        let block_rows = unpadded.len() / (ERRORS + classes);
        let mut gradients = vec![0.0; BLOCK_ROWS * width];
        for (padded, row) in
            gradients.chunks_exact_mut(width).zip(unpadded.chunks(ERRORS + classes))
        {
            for (part, slot) in padded.iter_mut().enumerate() {
                *slot = row.get(part).copied().unwrap_or(0.0);
            }
        }
        // The last bin takes the missing cells.
        let bins = columns.iter().map(Binned::bins).max().unwrap_or(0) + 1;
        let (histogram, left) = (vec![0.0; bins * width], vec![[0.0; CUTS]; width]);
        Self { columns, classes, block_rows, gradients, histogram, left, total: vec![0.0; width] }
    }

    /// Splits depth first, the left side before the right.
    #[inline(always)]
    fn grow(mut self, width: usize) -> Vec<Proposal> {
        let mut proposals = Vec::new();
        let all_rows = (0..=u8::MAX).take(self.block_rows).collect();
        let mut open = vec![self.node(all_rows, Vec::new(), 0, width)];
        while let Some(node) = open.pop() {
            let Some(cut) = self.best_cut(&node.rows, width) else { continue };
            let [left_rows, right_rows] = self.columns[cut.column].divide(cut.bin, &node.rows);
            let [left_path, right_path] = self.tests(&cut).map(|test| extend(&node.path, test));
            let left = self.node(left_rows, left_path, node.depth + 1, width);
            let right = self.node(right_rows, right_path, node.depth + 1, width);
            let is_right_lighter = right.gradient[CURVATURE] < left.gradient[CURVATURE];
            proposals.push(self.proposal(if is_right_lighter { &right } else { &left }, &node));
            let can_split = |side: &Node| side.depth < MAX_DEPTH && side.rows.len() >= MIN_ROWS;
            open.extend([right, left].into_iter().filter(can_split));
        }
        proposals
    }

    #[inline(always)]
    fn node(&self, rows: Vec<u8>, path: Vec<Test>, depth: usize, width: usize) -> Node {
        let mut gradient = vec![0.0; width];
        for &row in &rows {
            add(&mut gradient[..width], &self.gradients[usize::from(row) * width..][..width]);
        }
        Node { rows, gradient, path, depth }
    }

    #[inline(always)]
    fn proposal(&self, side: &Node, parent: &Node) -> Proposal {
        let weight = |class| FIRST_STEP * (side.step(class) - parent.step(class));
        Proposal {
            tests: side.path.clone(),
            weights: (0..self.classes).map(weight).collect(),
            coverage: side.rows.len() as f64 / self.block_rows as f64,
        }
    }

    /// The tests of a cut's left and right side.
    fn tests(&self, cut: &Cut) -> [Test; 2] {
        let column = &self.columns[cut.column];
        if cut.bin == column.bins() {
            let sides = [Comparison::IsMissing, Comparison::IsKnown];
            return sides.map(|comparison| Test { column: cut.column, comparison, value: 0.0 });
        }
        let sides = match column.ordered {
            true => [Comparison::AtMost, Comparison::Above],
            false => [Comparison::Is, Comparison::IsNot],
        };
        sides.map(|comparison| Test {
            column: cut.column,
            comparison,
            value: column.values[cut.bin],
        })
    }

    /// The first cut of greatest gain, if that is above [`MIN_GAIN`].
    #[inline(always)]
    fn best_cut(&mut self, rows: &[u8], width: usize) -> Option<Cut> {
        let least = MIN_GAIN / self.classes.max(2) as f32;
        let mut best = Cut { gain: least, column: 0, bin: 0 };
        for (index, column) in self.columns.iter().enumerate() {
            self.fill_histogram(column, rows, width);
            for first_bin in (0..column.values.len()).step_by(CUTS) {
                let gains = self.gains(first_bin, width);
                // Few columns beat the best, and this test of all their cuts needs no branch.
                if gains.iter().fold(false, |any, &gain| any | (gain > best.gain)) {
                    for (bin, &gain) in (first_bin..).zip(&gains) {
                        if gain > best.gain && column.can_cut(bin) {
                            best = Cut { gain, column: index, bin };
                        }
                    }
                }
            }
            let gain = self.gain_of_gaps(column, width);
            if gain > best.gain {
                best = Cut { gain, column: index, bin: column.bins() };
            }
        }
        (best.gain > least).then_some(best)
    }

    /// The gain of parting the rows whose cell is missing from the rest.
    #[inline(always)]
    fn gain_of_gaps(&self, column: &Binned, width: usize) -> f32 {
        let (missing, known) =
            (&self.histogram[column.bins() * width..][..width], &self.total[..width]);
        if missing[CURVATURE] == 0.0 {
            return 0.0;
        }
        let score = |part: &dyn Fn(usize) -> f32| {
            (ERRORS..width).map(|at| part(at) * part(at)).sum::<f32>() / (part(CURVATURE) + RIDGE)
        };
        score(&|at| missing[at]) + score(&|at| known[at]) - score(&|at| missing[at] + known[at])
    }

    /// Fills `histogram` and `total`.
    #[inline(always)]
    fn fill_histogram(&mut self, column: &Binned, rows: &[u8], width: usize) {
        let histogram = &mut self.histogram[..(column.bins() + 1) * width];
        histogram.fill(0.0);
        // A length that the compiler knows spares a check for each row.
        let gradients = &self.gradients[..BLOCK_ROWS * width];
        for &row in rows {
            let bin = usize::from(column.rows[usize::from(row)]);
            let gradient = &gradients[usize::from(row) * width..][..width];
            add(&mut histogram[bin * width..][..width], gradient);
        }
        let total = &mut self.total[..width];
        total.fill(0.0);
        for bin in histogram[..column.bins() * width].chunks_exact_mut(width) {
            add(total, bin);
            // The left side of a number's cut holds the earlier bins too.
            if column.ordered {
                bin.copy_from_slice(total);
            }
        }
    }

    /// The gains of the [`CUTS`] cuts from `first_bin` on.
    #[inline(always)]
    fn gains(&mut self, first_bin: usize, width: usize) -> [f32; CUTS] {
        let (left, total) = (&mut self.left[..width], &self.total[..width]);
        let bins = &self.histogram[first_bin * width..][..CUTS * width];
        for (part, left) in left.iter_mut().enumerate() {
            for (cut, left) in left.iter_mut().enumerate() {
                *left = bins[cut * width + part];
            }
        }
        let (mut left_squares, mut right_squares, mut squares) = ([0.0; CUTS], [0.0; CUTS], 0.0);
        for (left, total) in left.iter().zip(total).skip(ERRORS) {
            squares += total * total;
            for cut in 0..CUTS {
                left_squares[cut] += left[cut] * left[cut];
                right_squares[cut] += (total - left[cut]) * (total - left[cut]);
            }
        }
        let (left_curvatures, curvature) = (&left[CURVATURE], total[CURVATURE]);
        let mut gains = [0.0; CUTS];
        for cut in 0..CUTS {
            gains[cut] = left_squares[cut] / (left_curvatures[cut] + RIDGE)
                + right_squares[cut] / (curvature - left_curvatures[cut] + RIDGE)
                - squares / (curvature + RIDGE);
        }
        gains
    }
}

#[inline(always)]
fn add(sum: &mut [f32], gradient: &[f32]) {
    for (sum, gradient) in
        sum.as_chunks_mut::<LANES>().0.iter_mut().zip(gradient.as_chunks::<LANES>().0)
    {
        *sum = [0, 1, 2, 3].map(|lane| sum[lane] + gradient[lane]);
    }
}

/// The path with one more test, less those that it implies, in an order that equal rules share.
pub(super) fn extend(path: &[Test], test: Test) -> Vec<Test> {
    let mut tests = Vec::with_capacity(path.len() + 1);
    tests.extend(path.iter().filter(|earlier| !test.implies(earlier)));
    tests.insert(tests.partition_point(|other| *other < test), test);
    tests
}
