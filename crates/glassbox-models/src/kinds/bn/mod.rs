//! The two kinds of network.

mod pictures;

use bn_em_hs::{BayesNetModel, Changes, EmHsModel, Harmony, Network};
use core_data::{Table, Update};
use glassbox_report::Page;

use super::{Described, UpdateOptions};
use crate::error::Result;
use crate::summary::Summary;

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

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        let changes = table.map(|table| self.detect(table)).transpose()?;
        pictures::add(page, self, table, changes.as_ref())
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

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        pictures::add(page, self, table, None)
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
