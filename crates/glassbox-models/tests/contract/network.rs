//! A network has no target, so it keeps the contract by inferring that column from the others.

use std::fmt::{self, Display};
use std::ops::Deref;

use bn_em_hs::{Error, Network, Surprises};
use core_data::{
    Answers, Cell, Column, Domain, Field, Kind, Learner, Model, Note, Progress, Row, Schema,
    Stored, Table,
};
use serde::{Deserialize, Serialize};

use crate::Reading;

pub(crate) trait NetworkModel:
    Model<Answer = f64, Explanation = Surprises, Error = Error> + Deref<Target = Network>
{
}

impl NetworkModel for bn_em_hs::BayesNetModel {}
impl NetworkModel for bn_em_hs::EmHsModel {}

pub(crate) struct Inferring<L>(pub(crate) L);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Inferrer<M> {
    model: M,
    inputs: Schema,
    target: Field,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Inference {
    label: Option<String>,
    mean: Option<f64>,
    log_density: f64,
}

impl Reading for Inference {
    fn prediction(&self) -> Cell<'_> {
        self.label.as_deref().map_or(self.mean.into(), Cell::Label)
    }
}

impl<L: Learner<Model: NetworkModel>> Learner for Inferring<L> {
    type Model = Inferrer<L::Model>;

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<Self::Model, Error> {
        let model = self.0.learn(table, progress)?;
        let others = Model::schema(&model).fields().iter().filter(|field| field.name() != "target");
        let inputs = Schema::new(others.cloned())?;
        Ok(Inferrer { model, inputs, target: table.column("target")?.field().clone() })
    }
}

impl<M: NetworkModel> Inferrer<M> {
    fn without_target(&self, table: &Table) -> Result<Table, Error> {
        let gaps = vec![f64::NAN; table.row_count()];
        Ok(self.inputs.align(table)?.with(Column::numbers("target", gaps))?)
    }

    fn infer(&self, table: &Table, log_densities: Vec<f64>) -> Result<Vec<Inference>, Error> {
        let filled = self.model.impute(table)?.table.column_as(&self.target)?;
        let inference = |(row, log_density)| match filled.cell(row) {
            Cell::Label(label) => Inference { label: Some(label.into()), mean: None, log_density },
            Cell::Number(mean) => Inference { label: None, mean: Some(mean), log_density },
            Cell::Missing => Inference { label: None, mean: None, log_density },
        };
        Ok(log_densities.into_iter().enumerate().map(inference).collect())
    }

    fn one_row(&self, row: &Row) -> Result<(Table, Row), Error> {
        self.inputs.cells(row)?;
        let column = |(at, field): (usize, &Field)| match (row.cell(at), field.kind()) {
            (Cell::Label(label), _) => Column::categories(field.name(), [label]),
            (Cell::Number(number), _) => Column::numbers(field.name(), [number]),
            (_, Kind::Category) => Column::categories(field.name(), [""]),
            (_, Kind::Number) => Column::numbers(field.name(), [f64::NAN]),
        };
        let columns = self.inputs.fields().iter().enumerate().map(column);
        let table = Table::new(columns.chain([Column::numbers("target", [f64::NAN])]))?;
        let mut whole = Model::schema(&self.model).row();
        whole.fill(&table, 0)?;
        Ok((table, whole))
    }
}

impl<M: NetworkModel> Model for Inferrer<M> {
    type Answer = Inference;
    type Explanation = Surprises;
    type Error = Error;

    fn schema(&self) -> &Schema {
        &self.inputs
    }

    fn target(&self) -> Option<&Field> {
        Some(&self.target)
    }

    fn notes(&self) -> &[Note] {
        self.model.notes()
    }

    fn domain(&self) -> Option<&Domain> {
        self.model.domain()
    }

    fn predict(&self, table: &Table) -> Result<Vec<Inference>, Error> {
        let table = self.without_target(table)?;
        self.infer(&table, self.model.predict(&table)?)
    }

    fn answers(&self, table: &Table) -> Result<Answers, Error> {
        let table = self.without_target(table)?;
        let (whole, logs) = (Model::schema(&self.model), self.model.predict(&table)?);
        let target = whole.column("target")?;
        let domain = self.domain().map(|domain| domain.clone().only(|column| column != target));
        Ok(Answers::of_log_densities(logs).marked(domain.as_ref(), &whole.align(&table)?))
    }

    fn predict_one(&self, row: &Row) -> Result<Inference, Error> {
        let (table, row) = self.one_row(row)?;
        Ok(self.infer(&table, vec![self.model.predict_one(&row)?])?.remove(0))
    }

    fn explain_one(&self, row: &Row) -> Result<Surprises, Error> {
        self.model.explain_one(&self.one_row(row)?.1)
    }
}

impl<M: NetworkModel> Stored for Inferrer<M> {
    const KIND: &'static str = M::KIND;
}

impl<M: Display> Display for Inferrer<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.model.fmt(f)
    }
}
