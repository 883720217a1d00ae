//! What of its data a model file gives away.

use core_data::text::{count, quoted};

use crate::{AnyModel, Summary};

impl AnyModel {
    /// What its file holds of the data, beside any training rows that its
    /// [`summary`](Self::summary) tells of.
    pub fn disclosure(&self) -> Summary {
        const SHOWN_COLUMNS: usize = 5;
        let learned = match self {
            Self::Cbr(_) | Self::CbrRegression(_) => {
                "the columns' weights and curves, and a 16-bit hash of any group's name"
            }
            Self::Stream(_) | Self::NumberStream(_) | Self::Sdt(_) => {
                "its rules' thresholds and counts"
            }
            Self::C45(_) | Self::Id3(_) => "its tests' thresholds and its leaves' counts",
            Self::Spatial(_) => "the area of the rows, any layers, and its leaves' counts",
            Self::NumberSpatial(_) => {
                "the area of the rows, any layers, its leaves' counts, and the errors of training rows"
            }
            Self::Granular(_) | Self::Ifcm(_) => {
                "its rules' centres and the errors of training rows"
            }
            Self::Fcm(_) | Self::Gmm(_) => "the clusters' centres",
            Self::BayesNet(_) | Self::EmHs(_) => {
                "means and counts, which can single out a rare row"
            }
        };
        let fields = self.schema().fields().iter().chain(self.target());
        let named: Vec<_> = fields.filter(|field| !field.labels().is_empty()).collect();
        let shown = named
            .iter()
            .take(SHOWN_COLUMNS)
            .map(|field| format!("{} of {}", field.labels().len(), quoted(field.name())));
        let more = named.len().checked_sub(SHOWN_COLUMNS).filter(|&more| more > 0);
        let more = more.map(|more| format!("those of {}", count(more, "more column")));
        let categories = match shown.chain(more).collect::<Vec<_>>().join(", ") {
            list if list.is_empty() => "It has no categories".to_owned(),
            list => format!("It holds every category's name ({list})"),
        };
        let holds = format!(
            "Of the data, the file holds each column's name and range, and {learned}. {categories}."
        );
        Summary::default().text(&*holds).detail("holds", &holds)
    }
}
