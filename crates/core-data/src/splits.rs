//! Dividing rows between training and testing.

use crate::Error;
use crate::internal::numeric::random;

/// The rows to train on and the rows to test on, each in rising order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// Rows to learn from.
    pub train: Vec<usize>,
    /// Rows to test on.
    pub test: Vec<usize>,
}

/// Deals the rows at random into folds of nearly equal size.
pub fn random_folds(rows: usize, folds: usize, seed: u64) -> Result<Vec<Fold>, Error> {
    check(rows, folds)?;
    let ranks = random::permutation(rows, &mut random::seeded(seed));
    Ok((0..folds).map(|fold| split(rows, |row| ranks[row] % folds == fold)).collect())
}

/// Deals the rows in turn: each fold tests the rows whose position leaves its remainder.
pub fn interleaved_folds(rows: usize, folds: usize) -> Result<Vec<Fold>, Error> {
    check(rows, folds)?;
    Ok((0..folds).map(|fold| split(rows, |row| row % folds == fold)).collect())
}

/// Holds out `test_rows` random rows, or all if there are fewer.
pub fn holdout(rows: usize, test_rows: usize, seed: u64) -> Fold {
    let ranks = random::permutation(rows, &mut random::seeded(seed));
    split(rows, |row| ranks[row] < test_rows)
}

/// Tests the rows for which `is_tested` holds, and trains on the rest.
pub fn split(rows: usize, is_tested: impl Fn(usize) -> bool) -> Fold {
    let (test, train) = (0..rows).partition(|&row| is_tested(row));
    Fold { train, test }
}

pub(crate) fn check(rows: usize, folds: usize) -> Result<(), Error> {
    Error::check_parameter((2..=1000).contains(&folds), "folds", folds, "from 2 to 1000")?;
    Error::check_rows(format_args!("{folds}-fold validation"), rows, folds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_tested_once_and_never_trained_on_then() {
        let folds = random_folds(23, 5, 1).unwrap();
        let mut tested: Vec<usize> = folds.iter().flat_map(|fold| fold.test.clone()).collect();
        tested.sort_unstable();
        assert_eq!(tested, (0..23).collect::<Vec<_>>());
        for Fold { train, test } in folds {
            assert!((4..=5).contains(&test.len()) && train.len() + test.len() == 23);
            assert!(train.iter().all(|row| !test.contains(row)));
        }
    }
}
