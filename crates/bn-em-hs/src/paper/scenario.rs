//! A five-node network before and after its environment changes, as a source of test data.
//!
//! The graph is A → C ← B, C → D and C → E. The paper does not give its parameters, so these are
//! reconstructed.

use super::{EmHsModel, RegressionNode};
use crate::network::Regression;

/// A component's weight, intercept, slopes and standard deviation.
type Terms = (f64, f64, &'static [f64], f64);

/// The network before the change.
pub fn before() -> EmHsModel {
    network([
        &[(0.5, -2.0, &[], 1.0), (0.5, 2.0, &[], 1.0)],
        &[(0.3, -3.0, &[], 0.8), (0.4, 0.0, &[], 0.8), (0.3, 3.0, &[], 0.8)],
        &[(0.5, -2.0, &[0.5, 0.5], 1.0), (0.5, 2.0, &[0.5, 0.5], 1.0)],
        &[(0.5, -2.0, &[0.8], 1.0), (0.5, 2.0, &[0.8], 1.0)],
        &[(0.6, 0.0, &[-0.5], 1.0), (0.4, 4.0, &[-0.5], 1.0)],
    ])
}

/// The network after the change, in which every node differs.
pub fn after() -> EmHsModel {
    network([
        &[(0.3, -1.0, &[], 0.7), (0.7, 3.0, &[], 1.0)],
        &[(0.2, -3.0, &[], 0.6), (0.5, 1.0, &[], 0.7), (0.3, 4.5, &[], 1.0)],
        &[(0.6, -3.0, &[0.8, 0.3], 0.8), (0.4, 3.0, &[0.2, 0.7], 1.0)],
        &[(0.4, -3.0, &[0.5], 0.8), (0.6, 2.0, &[1.0], 1.0)],
        &[(0.5, -1.0, &[-0.8], 0.7), (0.5, 4.0, &[-0.3], 1.2)],
    ])
}

fn network(components: [&[Terms]; 5]) -> EmHsModel {
    let graph: [(&str, &[&str]); 5] =
        [("A", &[]), ("B", &[]), ("C", &["A", "B"]), ("D", &["C"]), ("E", &["C"])];
    let regression = |&(weight, intercept, slopes, sd): &Terms| Regression {
        weight,
        intercept,
        slopes: slopes.into(),
        sd,
    };
    let nodes =
        graph.into_iter().zip(components).map(|((name, parents), components)| RegressionNode {
            name: name.into(),
            parents: parents.iter().map(|&parent| parent.into()).collect(),
            components: components.iter().map(regression).collect(),
        });
    EmHsModel::from_nodes(nodes).expect("the scenario's constants form a proper network")
}
