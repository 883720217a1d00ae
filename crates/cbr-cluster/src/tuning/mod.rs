//! What the default learns beyond storing the cases.

mod reuse;
mod weights;

pub(crate) use reuse::choose_reuse;
pub(crate) use weights::learn_weights;
