//! Eight cases in a plane, worked by hand.

use cbr_cluster::*;

use crate::{ids, row};

const MERGED_WHOLE: Retrieval = Retrieval::Merged { centre: 0.6, whole: true };

fn learner(retrieval: Retrieval) -> Cbr {
    Cbr::classifier("class").paper(retrieval).scaling(Scaling::None).clusters(2)
}

fn cases() -> Table {
    let x = Column::numbers("x", [0., -6., 3., 3., 6., 11., 13., 18.]);
    let y = Column::numbers("y", [0., 0., 4., -4., 0., 0., 0., 0.]);
    Table::new([x, y, Column::categories("class", "A A A A B B B B".split(' '))]).unwrap()
}

/// A model whose k-means ended in cases 0 to 4, with centroid (1.2, 0), and cases 5 to 7.
fn model(retrieval: Retrieval) -> CbrModel {
    let fit = |seed| learner(Retrieval::Clustered).seed(seed).fit(&cases()).unwrap();
    let has_those_clusters = |model: &CbrModel| {
        ids(model, Query::new(&row(model, [0., 0.])).neighbours(5)) == [0, 2, 3, 1, 4]
            && model.retrieve(&Query::new(&row(model, [0., 0.]))).unwrap().cost == 7
    };
    let mut model = (0..100).map(fit).find(has_those_clusters).unwrap();
    model.set_retrieval(retrieval).unwrap();
    model
}

fn assert_finds(retrieval: Retrieval, x: f64, expected: [(u64, f64); 3], class: &str, cost: usize) {
    let model = model(retrieval);
    let found = model.retrieve(&Query::new(&row(&model, [x, 0.]))).unwrap();
    let neighbours: Vec<_> = found.neighbours.iter().map(|case| (case.id, case.distance)).collect();
    assert_eq!(neighbours, expected.map(|(id, square)| (id, square.sqrt())), "{retrieval}");
    assert_eq!((found.answer.unwrap().label(), found.cost), (class, cost), "{retrieval}");
}

#[test]
fn merging_recovers_the_neighbour_that_one_cluster_misses() {
    let (all, one_cluster) = ([(4, 1.), (5, 16.), (2, 32.)], [(4, 1.), (2, 32.), (3, 32.)]);
    assert_finds(Retrieval::Scan, 7., all, "B", 8);
    assert_finds(Retrieval::Exact, 7., all, "B", 8);
    assert_finds(Retrieval::Clustered, 7., one_cluster, "A", 7);
    assert_finds(Retrieval::MERGED, 7., all, "B", 9);
    assert_finds(MERGED_WHOLE, 7., all, "B", 10);
    assert_finds(Retrieval::Merged { centre: 1.0, whole: true }, 7., one_cluster, "A", 7);
    assert_finds(Retrieval::Adaptive { reach: 0.2 }, 7., one_cluster, "A", 7);
    assert_finds(Retrieval::Adaptive { reach: 0.25 }, 7., all, "B", 10);
}

#[test]
fn a_centre_query_searches_one_cluster() {
    for retrieval in [Retrieval::Clustered, Retrieval::MERGED, MERGED_WHOLE] {
        assert_finds(retrieval, 1., [(0, 1.), (2, 20.), (3, 20.)], "A", 7);
    }
}

#[test]
fn offsets_are_shares_of_the_radius() {
    let model = model(Retrieval::MERGED);
    for (x, offset) in [(7., 5.8 / 7.2), (11., 3. / 4.)] {
        let found = model.retrieve(&Query::new(&row(&model, [x, 0.]))).unwrap();
        assert!((found.placement.unwrap().offset - offset).abs() < 1e-6);
    }
}

#[test]
fn a_small_pool_is_topped_up() {
    let model = model(Retrieval::Clustered);
    let query = row(&model, [18., 0.]);
    assert_eq!(ids(&model, Query::new(&query).neighbours(4)), [7, 6, 5, 4]);
    assert_eq!(ids(&model, Query::new(&query).neighbours(usize::MAX)).len(), 8);
}

#[test]
fn one_cluster_costs_what_a_scan_does() {
    let model = learner(Retrieval::MERGED).clusters(1).fit(&cases()).unwrap();
    assert_eq!(model.retrieve(&Query::new(&row(&model, [18., 0.]))).unwrap().cost, 8);
}

#[test]
fn votes_fall_with_distance_and_a_tie_goes_to_the_nearest() {
    let answer = |learner: Cbr, x| {
        let model = learner.fit(&cases()).unwrap();
        model.predict_one(&row(&model, [x, 0.])).unwrap().to_string()
    };
    assert_eq!(answer(learner(Retrieval::Exact).votes(Votes::Inverse), 7.), "B (87.6%)");
    assert_eq!(answer(learner(Retrieval::Exact).neighbours(2), 4.), "B (50.0%)");
}

#[test]
fn an_explanation_shows_values_and_shares() {
    let model = model(Retrieval::Exact);
    let shown = "\
class = B (66.7%), from 3 cases

The nearest 3 cases (in brackets: the share of the distance)
            query  case 4      case 5       case 2
  class            B           B            A
  distance         1           4            5.657
  vote             33.3%       33.3%        33.3%
  x         7      6 (100.0%)  11 (100.0%)  3 (50.0%)
  y         0      0           0            4 (50.0%)

The votes
  B  66.7%  from 2 cases
  A  33.3%  from 1 case

What would have to change
  The nearest case with another outcome is case 2, with class = A, at distance 5.657.
     query  case 2  share of the distance
  x  7      3       50.0%
  y  0      4       50.0%";
    let explanation = model.explain_one(&row(&model, [7., 0.])).unwrap();
    assert_eq!(explanation.to_string(), shown);
    let line = "3 cases vote 66.7% for B; nearest: case 4 (B), case 5 (B), case 2 (A)";
    assert_eq!(format!("{explanation:#}"), line);
}
