//! The two kinds of network.

mod pictures;
mod rows;
mod tables;

use bn_em_hs::{BayesNet, BayesNetModel, Changes, EmHs, EmHsModel, Harmony, Network};
use core_data::{Table, Update};

use super::{Described, Fitting, UpdateOptions};
use crate::draft::Draft;
use crate::error::Result;
use crate::spec::Spec;
use crate::summary::Summary;

const CAVEAT: &str = "An edge says that two columns go together, not that one causes the other.";

fn size(network: &Network) -> Summary {
    let (nodes, edges) = (network.schema().fields().len(), network.edges().len());
    Summary::default().figure("nodes", "nodes", nodes).figure("edges", "edges", edges)
}

fn structure(network: &Network) -> Summary {
    Summary::default()
        .detail("nodes", network.summary())
        .detail("edges", network.edges())
        .detail("strengths", network.strengths())
}

pub(crate) fn of_changes(changes: &Changes) -> Summary {
    Summary::default().text(changes).detail("changed", changes.changed()).details(changes)
}

impl Described for BayesNetModel {
    fn summary(&self) -> Summary {
        size(self).text(
            "To find changes, the model file holds scores of up to 2,000 training rows per node, \
             from which their values can partly be recovered.",
        )
    }

    fn structure(&self) -> Summary {
        structure(self)
    }

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        let changes = draft.table.map(|table| self.detect(table)).transpose()?;
        pictures::graph(&mut draft.page, self, changes.as_ref())?;
        changes.iter().for_each(|changes| rows::changes(draft, changes));
        rows::oddest(draft, self)?;
        tables::add(draft, self);
        pictures::distributions(&mut draft.page, self, draft.table)
    }

    fn caveat(&self) -> &'static str {
        CAVEAT
    }

    fn printing(&self, _: &Draft<'_>) -> String {
        self.outline()
    }

    fn fitting(&self) -> Result<Fitting> {
        Ok(Fitting::of(self.provenance(), BayesNet::new(), Spec::BayesNet))
    }

    fn graph(&self) -> Option<String> {
        Some(self.to_dot())
    }

    fn role_columns(&self) -> [Option<&str>; 2] {
        [None, self.group_column()]
    }

    fn learn_more(&mut self, table: &Table, _: &UpdateOptions) -> Result<Summary> {
        Ok(of_changes(&self.update(table)?))
    }
}

impl Described for EmHsModel {
    fn summary(&self) -> Summary {
        size(self)
    }

    fn structure(&self) -> Summary {
        structure(self)
    }

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        pictures::graph(&mut draft.page, self, None)?;
        rows::oddest(draft, self)?;
        pictures::distributions(&mut draft.page, self, draft.table)
    }

    fn caveat(&self) -> &'static str {
        CAVEAT
    }

    fn fitting(&self) -> Result<Fitting> {
        Ok(Fitting::of(self.provenance(), EmHs::new(), Spec::EmHs))
    }

    fn graph(&self) -> Option<String> {
        Some(self.to_dot())
    }

    fn learn_more(&mut self, table: &Table, options: &UpdateOptions) -> Result<Summary> {
        let search = Harmony::new().seed(options.seed);
        let search = options.iterations.into_iter().fold(search, Harmony::iterations);
        let adaptation = self.adapt(table, &options.changed, &search)?;
        Ok(Summary::default().text(&adaptation).details(&adaptation))
    }
}
