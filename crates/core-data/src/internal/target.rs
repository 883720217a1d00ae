//! What a regression first finds out about its target.

use std::ops::RangeInclusive;

use super::numeric::sorted_known;
use super::{Support, wild};
use crate::scaling::Summary;
use crate::text::{count, number, quoted};
use crate::{Message, Note, Remedy, Training};

/// A target of numbers, screened.
#[derive(Clone, Debug)]
pub struct NumberTarget {
    /// The values to learn from. The others are wild.
    pub tame: RangeInclusive<f64>,
    /// What answers keep to.
    pub bounds: Support,
    /// Of the tame values.
    pub summary: Summary,
    /// What was decided.
    pub notes: Vec<Note>,
}

impl NumberTarget {
    /// Screens a regression's target. Bounds that are `given` stand in for those that it shows.
    pub fn of(training: &Training, given: Option<Support>) -> Self {
        let (name, targets) = (quoted(training.target.name()), training.target_numbers());
        let mut sorted = sorted_known(targets);
        let tame = wild::tame_range(&training.inputs, targets, &sorted);
        let wild: Vec<f64> = sorted.extract_if(.., |target| !tame.contains(target)).collect();
        let on_wild = wild.last().map(|&example| {
            let (rows, example) = (count(wild.len(), "row"), number(example));
            Note::remark(format!(
                "not learned from: {rows} whose {name} lies far from all others, such as {example}"
            ))
        });
        let bounds = given.unwrap_or_else(|| Support::of_sorted(&sorted));
        let on_bounds = if given.is_some() {
            note_on_cut(&name, bounds, &sorted)
        } else {
            note_on_pile(&name, bounds)
        };
        let notes = on_wild.into_iter().chain(on_bounds).collect();
        Self { tame, bounds, summary: Summary::of(&sorted), notes }
    }
}

/// Says what the bounds that were given cut off.
fn note_on_cut(name: &str, bounds: Support, targets: &[f64]) -> Option<Note> {
    let outside = targets.iter().filter(|&&value| bounds.clamp(value) != value).count();
    let rows = count(outside, "row");
    (outside > 0)
        .then(|| Note::remark(format!("{name} is held {bounds}, which moves it in {rows}")))
}

/// Says what was found beyond the sign.
fn note_on_pile(name: &str, bounds: Support) -> Option<Note> {
    let is_piled = [bounds.floor, bounds.ceiling].into_iter().flatten().any(|end| end != 0.0);
    let found =
        Message::from(format!("rows pile up at an end of {name}, so answers are {bounds}; "));
    is_piled.then(|| Note::remark(found + Remedy::option("bounds") + " changes that"))
}
