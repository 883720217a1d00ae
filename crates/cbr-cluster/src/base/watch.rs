//! Keeping the record of what the cases cover, which marks extrapolated rows.

use std::sync::OnceLock;

use core_data::Domain;
use serde::{Deserialize, Serialize};

use super::CaseBase;

/// A forgotten case may have been the only one of its kind, so the record is then made afresh, when
/// it is next needed. A model from format version 1 has none until it is refitted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Option<Domain>", into = "Option<Domain>")]
pub(super) struct Watch(Option<OnceLock<Domain>>);

impl Watch {
    pub(super) fn known(&mut self) -> Option<&mut Domain> {
        self.0.as_mut()?.get_mut()
    }

    pub(super) fn outdate(&mut self) {
        self.0.as_mut().map(OnceLock::take);
    }
}

impl From<Option<Domain>> for Watch {
    fn from(domain: Option<Domain>) -> Self {
        Self(domain.map(OnceLock::from))
    }
}

impl From<Watch> for Option<Domain> {
    fn from(watch: Watch) -> Self {
        watch.0?.into_inner()
    }
}

impl CaseBase {
    pub(crate) fn domain(&self) -> Option<&Domain> {
        let afresh = || {
            let training = self.state.training().expect("the cases made a table before");
            self.state.domain_of(&training.inputs)
        };
        Some(self.state.domain.0.as_ref()?.get_or_init(afresh))
    }
}
