//! Measures of quality. Each is a tally that takes rows one by one, in bounded memory, and that
//! merges and serialises, so that parts of a table can be scored apart. With no rows its figures
//! are NaN. [`Quality`] keeps all the tallies that apply to a model's answers, and
//! [`Scorecard`] adds standard errors.

mod classes;
mod figure;
mod histogram;
mod numbers;
mod probabilities;
mod quality;
mod ranking;
mod scorecard;

pub use classes::{Confusion, skill};
pub use figure::{ClassFigures, Figure, Metric};
pub use numbers::{Intervals, Residuals};
pub use quality::Quality;
pub use ranking::{Ranking, Tie};
pub use scorecard::Scorecard;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kappa_matches_a_hand_calculation() {
        let mut confusion = Confusion::default();
        for (actual, answered, rows) in [(0, 0, 20), (0, 1, 5), (1, 0, 10), (1, 1, 15)] {
            (0..rows).for_each(|_| confusion.add(actual, answered));
        }
        assert_eq!(confusion.accuracy(), 0.7);
        assert!((confusion.kappa() - 0.4).abs() < 1e-12);
    }

    #[test]
    fn auc_counts_a_tie_as_half() {
        let mut ranking = Ranking::default();
        ranking.add(false, 0.1);
        assert_eq!(ranking.auc(), None);
        for (is_positive, probability) in [(false, 0.8), (true, 0.8), (true, 0.999)] {
            ranking.add(is_positive, probability);
        }
        assert_eq!(ranking.auc(), Some(3.5 / 4.0));
    }

    #[test]
    fn errors_and_intervals_match_hand_calculations() {
        let (mut residuals, mut intervals) = (Residuals::default(), Intervals::default());
        for (actual, predicted) in [(1.0, 2.0), (9.0, 2.0)] {
            residuals.add(actual, predicted);
            intervals.add(actual, predicted - 1.0, predicted + 1.0);
        }
        assert!((residuals.rmse() - 5.0).abs() < 1e-12);
        assert_eq!((intervals.coverage(), intervals.interval_score(0.5)), (0.5, 14.0));
    }
}
