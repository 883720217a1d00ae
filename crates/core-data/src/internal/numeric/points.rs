//! Rows laid out for vector code: in blocks, and column by column within a block.

use std::ops::{Deref, DerefMut};

use super::Real;

/// The rows in a block.
pub const LANES: usize = 64;

/// One value for each row of a block.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub struct Lanes<T>(pub [T; LANES]);

impl<T: Real> Lanes<T> {
    /// The same value in every lane.
    #[inline(always)]
    pub fn splat(value: T) -> Self {
        Self([value; LANES])
    }

    /// The sum of the lanes, by halves: an order that suits every vector width.
    #[inline(always)]
    pub fn sum(&self) -> T {
        #[inline(always)]
        fn fold<T: Real, const HALF: usize>(lanes: &[T]) -> [T; HALF] {
            let mut sums = [T::default(); HALF];
            for (at, sum) in sums.iter_mut().enumerate() {
                *sum = lanes[at] + lanes[at + HALF];
            }
            sums
        }
        let eight = fold::<T, 8>(&fold::<T, 16>(&fold::<T, 32>(&self.0)));
        fold::<T, 1>(&fold::<T, 2>(&fold::<T, 4>(&eight)))[0]
    }
}

impl<T: Real> Default for Lanes<T> {
    #[inline(always)]
    fn default() -> Self {
        Self::splat(T::default())
    }
}

impl<T> Deref for Lanes<T> {
    type Target = [T; LANES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for Lanes<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// Rows of numbers in blocks of [`LANES`]. The last block is padded with zeros.
#[derive(Clone, Debug, PartialEq)]
pub struct Points<T> {
    lanes: Vec<Lanes<T>>,
    rows: usize,
    dimensions: usize,
}

impl<T: Real> Points<T> {
    /// Points whose coordinates are `value(row, dimension)`.
    #[inline]
    pub fn from_fn(rows: usize, dimensions: usize, value: impl Fn(usize, usize) -> T) -> Self {
        let mut lanes = vec![Lanes::default(); rows.div_ceil(LANES) * dimensions];
        for (at, column) in lanes.iter_mut().enumerate() {
            let (first, dimension) = (at / dimensions * LANES, at % dimensions);
            for (lane, row) in column.iter_mut().zip(first..rows) {
                *lane = value(row, dimension);
            }
        }
        Self { lanes, rows, dimensions }
    }

    /// With each coordinate changed by `change`, which must leave zero as it is.
    pub fn map<U>(&self, change: impl Fn(T) -> U) -> Points<U> {
        let lanes = self.lanes.iter().map(|lanes| Lanes(lanes.0.map(&change))).collect();
        Points { lanes, rows: self.rows, dimensions: self.dimensions }
    }

    /// How many rows there are.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// How many coordinates a row has.
    #[inline(always)]
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// How many blocks there are.
    #[inline(always)]
    pub fn block_count(&self) -> usize {
        self.rows.div_ceil(LANES)
    }

    /// A block's columns.
    #[inline(always)]
    pub fn block(&self, block: usize) -> &[Lanes<T>] {
        &self.lanes[block * self.dimensions..][..self.dimensions]
    }

    /// How many of a block's lanes are rows, not padding.
    #[inline(always)]
    pub fn rows_in(&self, block: usize) -> usize {
        (self.rows - block * LANES).min(LANES)
    }

    /// One row's coordinates.
    #[inline(always)]
    pub fn row(&self, row: usize) -> impl Iterator<Item = T> {
        self.block(row / LANES).iter().map(move |column| column[row % LANES])
    }
}

/// The squared Euclidean distance from each row of a block to a point.
#[inline(always)]
pub fn squared_distances<T: Real>(block: &[Lanes<T>], point: &[T]) -> Lanes<T> {
    let mut sums = Lanes::default();
    for (column, &coordinate) in block.iter().zip(point) {
        for (sum, &value) in sums.iter_mut().zip(column.iter()) {
            *sum += (value - coordinate) * (value - coordinate);
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn block_distances_equal_the_plain_ones() {
        let points = Points::from_fn(70, 3, |row, dimension| (row * (dimension + 1)) as f64);
        let distances = crate::vectorised!(squared_distances(points.block(1), &[1.0; 3]));
        for lane in 0..points.rows_in(1) {
            let plain: f64 = points.row(LANES + lane).map(|x| (x - 1.0) * (x - 1.0)).sum();
            assert_eq!(distances[lane], plain);
        }
        assert_eq!(points.block(0)[0].sum(), (0..64).sum::<i32>() as f64);
    }
}
