//! A model altered behind a valid checksum is refused on loading, or works without a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use core_data::internal::numeric::random;
use core_data::{Learner, Model};
use rand::RngExt;

use crate::checks::bytes;
use crate::tables::{Task, table};

/// Small counts, the greatest small count, -1, an empty list, nil, and the top bytes of floats.
const TELLING_BYTES: [u8; 10] = [0, 1, 2, 9, 0x7f, 0xff, 0x90, 0xc0, 0xbf, 0x7e];

/// `CONTRACT_MUTATIONS` asks for a longer search.
pub(crate) fn altered_models_are_refused_or_work<L: Learner>(learner: &L, task: Task) {
    let mutations = std::env::var("CONTRACT_MUTATIONS").map_or(400, |count| count.parse().unwrap());
    let (stored, rows) = (bytes(&learner.fit(&table(task, 130, 7)).unwrap()), table(task, 4, 8));
    let (mut random, mut refused) = (random::seeded(0), 0);
    // Most bytes are the low digits of floats, which no check can or need notice.
    let is_in_float = |at: usize| (3..=8).any(|back| at >= back && stored[at - back] == 0xcb);
    let places: Vec<usize> = (0..stored.len()).filter(|&at| !is_in_float(at)).collect();
    for _ in 0..mutations {
        let (mut altered, at) = (stored.clone(), places[random.random_range(0..places.len())]);
        altered[at] = TELLING_BYTES[random.random_range(0..TELLING_BYTES.len())];
        let exercise = || {
            let model: L::Model = rmp_serde::from_slice(&altered).ok()?;
            let _ = (model.predict(&rows), model.explain(&rows, 0).map(|why| why.to_string()));
            Some(model.to_string())
        };
        let before = String::from_utf8_lossy(&stored[at.saturating_sub(40)..at]);
        let outcome = catch_unwind(AssertUnwindSafe(exercise));
        refused += usize::from(
            outcome
                .unwrap_or_else(|_| panic!("byte {at} as {}, after {before:?}", altered[at]))
                .is_none(),
        );
    }
    assert!(refused > 0);
}
