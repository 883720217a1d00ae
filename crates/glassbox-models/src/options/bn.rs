//! `bn`: mixture networks.

use bn_em_hs::{BayesNet, EmHs, Structure};
use core_data::{Message, Remedy};
use serde::Deserialize;

use super::{Variant, refuse};
use crate::Spec;
use crate::error::Result;

const VARIANTS: [&str; 1] = ["em-hs"];

/// The options of [`BayesNet`], [`EmHs`] and their [`Structure`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "each is the learner's setter of that name")]
pub struct BnOptions {
    /// The paper's `em-hs`.
    pub variant: Option<String>,
    /// The whole graph, as pairs of a parent and its child.
    pub edges: Option<Vec<(String, String)>>,
    pub required: Vec<(String, String)>,
    pub forbidden: Vec<(String, String)>,
    pub max_parents: Option<usize>,
    pub pooling: Option<bool>,
    pub linear: bool,
    pub components: Option<usize>,
}

impl BnOptions {
    /// The learner.
    pub fn spec(&self, seed: u64) -> Result<Spec> {
        let (variant, structure) = (Variant::among(&self.variant, &VARIANTS)?, self.structure()?);
        variant.needed(&VARIANTS, &[("components", self.components.is_some())])?;
        let of_default = [("pooling", self.pooling == Some(false)), ("linear", self.linear)];
        variant.excludes(&VARIANTS, &of_default)?;
        Ok(if variant.0.is_some() {
            let learner = self.components.into_iter().fold(EmHs::new(), EmHs::components);
            Spec::EmHs(learner.structure(structure).seed(seed))
        } else {
            let learner = self.pooling.into_iter().fold(BayesNet::new(), BayesNet::pooling);
            Spec::BayesNet(learner.linear(self.linear).structure(structure).seed(seed))
        })
    }

    fn structure(&self) -> Result<Structure> {
        let Self { edges, required, forbidden, max_parents, .. } = self.clone();
        let Some(edges) = edges else {
            let structure = Structure::learned().required(required).forbidden(forbidden);
            return Ok(max_parents.into_iter().fold(structure, Structure::max_parents));
        };
        let of_search = [
            ("required", !required.is_empty()),
            ("forbidden", !forbidden.is_empty()),
            ("max_parents", max_parents.is_some()),
        ];
        refuse(&of_search, Message::from(" does not go with ") + Remedy::option("edges"))?;
        Ok(Structure::given(edges))
    }
}
