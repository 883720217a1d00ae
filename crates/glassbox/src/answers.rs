//! What any model says of a run of rows.

use core_data::{Classification, Column, Labels, MISSING};

/// A model's answers, by column.
#[derive(Default)]
pub(crate) struct Answers {
    pub(crate) classes: Option<Classes>,
    pub(crate) numbers: Option<Vec<f64>>,
    pub(crate) intervals: Option<Intervals>,
    /// Whether each row lies outside the range that the model learned from.
    pub(crate) extrapolated: Option<Vec<bool>>,
    pub(crate) log_densities: Option<Vec<f64>>,
}

pub(crate) struct Classes {
    pub(crate) labels: Labels,
    /// [`MISSING`] where the model has no answer yet.
    pub(crate) answered: Vec<u32>,
    /// By class, then by row.
    pub(crate) probabilities: Vec<Vec<f64>>,
}

pub(crate) struct Intervals {
    pub(crate) lower: Vec<f64>,
    pub(crate) upper: Vec<f64>,
    /// The share of rows that they are meant to cover, if they promise one.
    pub(crate) coverage: Option<f64>,
}

impl Answers {
    /// A classifier's answers. A class that was new to the model at the time has probability 0.
    pub(crate) fn of_classes<'a>(
        labels: &Labels,
        answers: impl IntoIterator<Item = impl Into<Option<&'a Classification>>>,
    ) -> Self {
        let (mut answered, mut probabilities) = (Vec::new(), vec![Vec::new(); labels.len()]);
        for answer in answers {
            let answer = answer.into();
            answered.push(answer.map_or(MISSING, Classification::class));
            for (class, column) in probabilities.iter_mut().enumerate() {
                let given = |answer: &Classification| answer.probabilities().get(class).copied();
                column.push(answer.map_or(f64::NAN, |answer| given(answer).unwrap_or(0.0)));
            }
        }
        let classes = Classes { labels: labels.clone(), answered, probabilities };
        Self { classes: Some(classes), ..Self::default() }
    }

    pub(crate) fn of_numbers(numbers: impl IntoIterator<Item = f64>) -> Self {
        Self { numbers: Some(numbers.into_iter().collect()), ..Self::default() }
    }

    /// The columns that `predict` writes.
    pub(crate) fn into_columns(self) -> Result<Vec<Output>, core_data::Error> {
        let numbers = |name: &str, values| Output::Column(Column::numbers(name, values));
        let mut columns = Vec::new();
        if let Some(Classes { labels, answered, probabilities }) = self.classes {
            columns.push(Output::Column(Column::coded("prediction", labels.iter(), answered)?));
            let names = labels.iter().map(|label| format!("p_{label}"));
            columns.extend(names.zip(probabilities).map(|(name, values)| numbers(&name, values)));
        }
        columns.extend(self.numbers.map(|values| numbers("prediction", values)));
        if let Some(Intervals { lower, upper, .. }) = self.intervals {
            columns.extend([numbers("lower", lower), numbers("upper", upper)]);
        }
        columns.extend(self.extrapolated.map(|flags| Output::Flags("extrapolated", flags)));
        columns.extend(self.log_densities.map(|values| numbers("log_density", values)));
        Ok(columns)
    }
}

/// A column to write.
pub(crate) enum Output {
    Column(Column),
    Flags(&'static str, Vec<bool>),
    /// Each is JSON already if that is what is written, and otherwise text.
    Values(&'static str, Vec<String>),
}
