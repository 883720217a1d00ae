//! What of its data a model file gives away.

use core_data::text::{count, listed};

use crate::{AnyModel, Summary};

impl AnyModel {
    /// What its file holds of the data, beside any training rows that its
    /// [`summary`](Self::summary) tells of.
    pub fn disclosure(&self) -> Summary {
        const TRACE: &str = "a faint hash of the rows";
        let learned: &[&str] = match self {
            Self::Cbr(_) | Self::CbrRegression(_) => &["the columns' curves"],
            Self::Stream(_) | Self::NumberStream(_) | Self::Sdt(_) => &["its rules' thresholds"],
            Self::C45(_) | Self::Id3(_) => &["its leaves' counts", TRACE],
            Self::Spatial(_) => &["its leaves' counts", TRACE],
            Self::NumberSpatial(_) => &["training errors", TRACE],
            Self::Granular(_) | Self::Ifcm(_) => &["its rules' centres", "training errors", TRACE],
            Self::Fcm(_) | Self::Gmm(_) => &["its clusters' centres"],
            Self::BayesNet(_) | Self::EmHs(_) => &["counts that can single out a rare row", TRACE],
        };
        let fields = self.schema().fields().iter().chain(self.target());
        let mut named: Vec<_> = fields.filter(|field| !field.labels().is_empty()).collect();
        named.sort_by_key(|field| std::cmp::Reverse(field.labels().len()));
        let total = named.iter().map(|field| field.labels().len()).sum();
        let names: Vec<&str> = named.iter().map(|field| field.name()).collect();
        let categories = (total > 0)
            .then(|| format!("{} (in {})", count(total, "category name"), listed(&names)));
        let parts = ["the columns' ranges"].into_iter().chain(categories.as_deref());
        let has_group = match self {
            Self::Cbr(model) => model.group_column().is_some(),
            Self::CbrRegression(model) => model.group_column().is_some(),
            _ => false,
        };
        let has_shapes =
            self.map().is_some_and(|map| !map.layers().is_empty() || map.barriers().is_some());
        let parts = parts.chain(has_group.then_some("a short hash of each group's name"));
        let parts = parts.chain(has_shapes.then_some("the shapes given"));
        let parts: Vec<&str> = parts.chain(learned.iter().copied()).collect();
        let (last, others) = (parts[parts.len() - 1], parts[..parts.len() - 1].join(", "));
        let holds = format!("The file reveals {others} and {last}.");
        Summary::default().text(&*holds).detail("holds", &holds)
    }
}
