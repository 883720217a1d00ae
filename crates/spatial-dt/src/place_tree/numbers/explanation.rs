//! Why a row got its number: the rule, then the columns, then the neighbours.

use std::fmt::{self, Display};

use core_data::text::{count, number, number_beside, signed};
use core_data::{Interval, Novelties};
use serde::Serialize;

use super::NumberSpatialModel;
use super::leaves::rise;
use crate::place_tree::terrain::Query;
use crate::place_tree::test::Site;
use crate::view::{OFF_THE_MAP, length, total, write_rule};

/// The parts of a prediction. `value`, the terms, `blending`, the neighbours and `bounding` add up
/// to it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NumberExplanation {
    /// The answer.
    pub answer: Interval,
    /// What holds of the row by hard tests, from the root down.
    pub conditions: Vec<String>,
    /// The training rows of which all that holds.
    pub rows: usize,
    /// What that rule starts from.
    pub value: f64,
    /// What each column adds under that rule, the greatest first.
    pub terms: Vec<Contribution>,
    /// What the rules across nearby edges change.
    pub blending: f64,
    /// What the nearest places add, unless the model is rules alone.
    pub nearby: Option<Kriged>,
    /// What keeping to the target's bounds changes.
    pub bounding: f64,
    /// The cells that are unlike those learned from.
    pub novelties: Novelties,
    #[serde(skip)]
    is_off_the_map: bool,
}

/// What one input adds: its curve, and its slope in the rule.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Contribution {
    /// A column's name, or none for the tilt across the map.
    pub column: Option<String>,
    /// The row's cell, in words.
    pub cell: Option<String>,
    /// In the target's unit.
    pub adds: f64,
}

/// The kriged residual, and where it comes from.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Kriged {
    /// In the target's unit.
    pub adds: f64,
    /// The training rows at the places that count.
    pub rows: usize,
    /// The distance of the nearest of them: in metres, or in the unit of planar coordinates.
    pub nearest: f64,
    /// That of the farthest.
    pub radius: f64,
    /// Further rows that do not count, being behind a barrier.
    pub behind_barriers: usize,
    #[serde(skip)]
    unit: &'static str,
}

impl NumberSpatialModel {
    pub(super) fn explanation(&self, query: &Query<'_>, novelties: Novelties) -> NumberExplanation {
        let (map, predictor) = (self.map(), &self.state.predictor);
        let (frame, scale) = (&map.terrain.frame, predictor.scale);
        let (leaf, conditions) = map.path(&predictor.tree, query);
        let mut blending = 0.0;
        let own = &predictor.leaves[leaf];
        predictor.tree.reach(query, frame, |other, share| {
            blending += share * (predictor.leaves[other].at(query) - own.at(query))
        });
        let (guess, answer) = self.answer(query);
        let kriged = guess.value - predictor.trend(query, frame);
        NumberExplanation {
            answer,
            conditions,
            rows: total(&predictor.tree.nodes[leaf].counts),
            value: scale.invert(own.value),
            terms: self.terms(query, leaf),
            blending: scale.spread * blending,
            nearby: self.nearby(query, scale.spread * kriged),
            bounding: answer.prediction - scale.invert(guess.value),
            novelties,
            is_off_the_map: !map.terrain.covers(query.point()),
        }
    }

    fn terms(&self, query: &Query<'_>, leaf: usize) -> Vec<Contribution> {
        let (map, predictor) = (self.map(), &self.state.predictor);
        let curves = predictor
            .curves
            .iter()
            .map(|curve| (curve.column(), curve.at(query, &map.terrain.frame)));
        let slopes = predictor.leaves[leaf]
            .slopes
            .iter()
            .map(|slope| (Some(slope.column), rise(slope, query)));
        let mut parts: Vec<_> = curves.chain(slopes).collect();
        parts.sort_by_key(|part| part.0);
        let term = |parts: &[(Option<usize>, f64)]| Contribution {
            column: parts[0].0.map(|column| map.fields[column].name().into()),
            cell: parts[0].0.map(|column| match query.cell(column) {
                cell if cell.is_nan() => "missing".into(),
                cell if map.layer(column).is_some() => {
                    length(cell, map.terrain.frame.unit(), number)
                }
                cell => map.fields[column].show(cell),
            }),
            adds: predictor.scale.spread * parts.iter().map(|part| part.1).sum::<f64>(),
        };
        let mut terms: Vec<_> = parts.chunk_by(|a, b| a.0 == b.0).map(term).collect();
        terms.sort_by(|a, b| b.adds.abs().total_cmp(&a.adds.abs()));
        terms
    }

    fn nearby(&self, query: &Query<'_>, adds: f64) -> Option<Kriged> {
        let (map, kriging) = (self.map(), self.state.predictor.kriging.as_ref()?);
        let unit = map.terrain.frame.unit();
        let mut nearby =
            Kriged { adds, rows: 0, nearest: 0.0, radius: 0.0, behind_barriers: 0, unit };
        for (reading, is_hidden) in kriging.near(query.point(), map.indexes.barriers.as_ref()) {
            if is_hidden {
                nearby.behind_barriers += reading.rows as usize;
                continue;
            }
            nearby.radius = map.terrain.frame.distance(query.point(), reading.point);
            if nearby.rows == 0 {
                nearby.nearest = nearby.radius;
            }
            nearby.rows += reading.rows as usize;
        }
        Some(nearby)
    }
}

impl Display for Kriged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rows, nearest, radius, behind_barriers, unit, .. } = *self;
        f.write_str(&count(rows, "neighbour"))?;
        if rows > 0 {
            let [nearest, radius] = [nearest, radius].map(|far| length(far, unit, number));
            write!(f, ", {nearest} to {radius} away")?;
        }
        if behind_barriers > 0 {
            write!(f, ", and {behind_barriers} more behind a barrier")?;
        }
        Ok(())
    }
}

impl Display for NumberExplanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.answer.width();
        write_rule(f, &self.conditions, number_beside(self.value, width), self.rows)?;
        let terms =
            self.terms.iter().map(|term| match term.column.as_ref().zip(term.cell.as_ref()) {
                Some((column, cell)) => (term.adds, format!("{column} is {cell}")),
                None => (term.adds, "the tilt across the map".into()),
            });
        let step = |adds: f64, cause: &str| (adds != 0.0).then(|| (adds, cause.to_owned()));
        let steps = terms
            .chain(step(self.blending, "the rules across nearby edges"))
            .chain(self.nearby.as_ref().map(|nearby| (nearby.adds, nearby.to_string())))
            .chain(step(self.bounding, "keeping to what the target can be"));
        for (adds, cause) in steps {
            write!(f, "\n{:>12}  {cause}", signed(super::describe::amount(adds, width)))?;
        }
        if self.is_off_the_map {
            write!(f, "\n{OFF_THE_MAP}")?;
        }
        write!(f, "\nanswer: {}{}", self.answer, self.novelties)
    }
}
