//! Any model.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use bn_em_hs::{BayesNetModel, EmHsModel, GmmModel, Network};
use cbr_cluster::CbrModel;
use core_data::model_file::ModelFile;
use core_data::{
    Answers, Column, Field, LeftOut, Model, Note, Reader, Remedy, Row, Schema, Stored, Table,
};
use granular_ifcm::{FcmModel, GranularModel, IfcmModel};
use rayon::prelude::*;
use serde::Serialize;
use spatial_dt::{Coordinates, Id3Model, Map, NumberSpatialModel, SpatialModel};
use stream_dt::{C45Model, NumberStreamModel, SdtModel, StreamModel};

use crate::error::{Error, Result};
use crate::kinds::{self, Described, UpdateOptions};
use crate::summary::Summary;

/// A fitted model of any kind. It prints as the model inside does.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "models are few, and a box would burden each match")]
pub enum AnyModel {
    /// Nearest cases, for classes.
    Cbr(CbrModel),
    /// Nearest cases, for a number.
    CbrRegression(CbrModel<f64>),
    /// Rules that follow a stream.
    Stream(StreamModel),
    /// The same, for a number.
    NumberStream(NumberStreamModel),
    /// The paper's streaming decision tree.
    Sdt(SdtModel),
    /// One C4.5 tree.
    C45(C45Model),
    /// Fuzzy rules with calibrated intervals.
    Granular(GranularModel),
    /// One of the paper's granular models.
    Ifcm(IfcmModel),
    /// Fuzzy clusters.
    Fcm(FcmModel),
    /// A tree with tests on place.
    Spatial(SpatialModel),
    /// The same for a number, with kriging.
    NumberSpatial(NumberSpatialModel),
    /// One of the paper's spatial trees.
    Id3(Id3Model),
    /// A network of mixtures.
    BayesNet(BayesNetModel),
    /// The paper's network.
    EmHs(EmHsModel),
    /// One Gaussian mixture.
    Gmm(GmmModel),
}

/// Evaluates `$work` with the model inside.
macro_rules! with_model {
    ($any:expr, |$model:ident| $work:expr) => {
        with_model!($any, $model, $work, Cbr CbrRegression Stream NumberStream Sdt C45 Granular Ifcm Fcm Spatial NumberSpatial Id3 BayesNet EmHs Gmm)
    };
    ($any:expr, $model:ident, $work:expr, $($variant:ident)*) => {
        match $any {
            $(AnyModel::$variant($model) => $work,)*
        }
    };
}
pub(crate) use with_model;

/// The form of an explanation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Laid out for a person.
    Text,
    /// One line, for a cell of a table.
    Line,
    /// Its structure, as JSON.
    Json,
}

impl Form {
    pub(crate) fn of(self, explanation: &(impl Display + Serialize)) -> Result<String> {
        Ok(match self {
            Self::Text => explanation.to_string(),
            Self::Line => on_one_line(&explanation.to_string()),
            Self::Json => serde_json::to_string(explanation)?,
        })
    }

    pub(crate) fn column(self, texts: impl IntoIterator<Item = String>) -> Column {
        let column = if self == Self::Json { Column::json } else { Column::categories };
        column("explanation", texts)
    }
}

impl AnyModel {
    /// Opens a model file, or a network in a file named `.bif` or `.bif.gz`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        if name.to_lowercase().trim_end_matches(".gz").ends_with(".bif") {
            let text = core_data::internal::read_text(path.as_ref())?;
            return Ok(Self::BayesNet(BayesNetModel::from_bif(&name, &text)?));
        }
        Self::from_file(ModelFile::open(path)?)
    }

    /// Opens the bytes of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_file(ModelFile::from_bytes(bytes)?)
    }

    fn from_file(file: ModelFile<'_>) -> Result<Self> {
        Ok(match file.kind() {
            <CbrModel>::KIND => Self::Cbr(file.model()?),
            CbrModel::<f64>::KIND => Self::CbrRegression(file.model()?),
            StreamModel::KIND => Self::Stream(file.model()?),
            NumberStreamModel::KIND => Self::NumberStream(file.model()?),
            SdtModel::KIND => Self::Sdt(file.model()?),
            C45Model::KIND => Self::C45(file.model()?),
            GranularModel::KIND => Self::Granular(file.model()?),
            IfcmModel::KIND => Self::Ifcm(file.model()?),
            FcmModel::KIND => Self::Fcm(file.model()?),
            SpatialModel::KIND => Self::Spatial(file.model()?),
            NumberSpatialModel::KIND => Self::NumberSpatial(file.model()?),
            Id3Model::KIND => Self::Id3(file.model()?),
            BayesNetModel::KIND => Self::BayesNet(file.model()?),
            EmHsModel::KIND => Self::EmHs(file.model()?),
            GmmModel::KIND => Self::Gmm(file.model()?),
            _ => return Err(file.unknown_kind().into()),
        })
    }

    /// Writes the model. The file is replaced in one step.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(with_model!(self, |model| model.save(path))?)
    }

    /// The bytes that [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(with_model!(self, |model| model.to_bytes())?)
    }

    /// Writes those bytes, without holding them all.
    pub fn write_to(&self, to: &mut dyn io::Write) -> io::Result<()> {
        with_model!(self, |model| model.write_to(to))
    }

    /// The name of its kind, such as `stream/c45`.
    pub fn kind(&self) -> &'static str {
        fn kind_of<M: Stored>(_: &M) -> &'static str {
            M::KIND
        }
        with_model!(self, |model| kind_of(model))
    }

    /// The columns that it reads.
    pub fn schema(&self) -> &Schema {
        with_model!(self, |model| Model::schema(model))
    }

    /// The column that it predicts, with the classes if it has any.
    pub fn target(&self) -> Option<&Field> {
        with_model!(self, |model| model.target())
    }

    /// What fitting decided.
    pub fn notes(&self) -> &[Note] {
        with_model!(self, |model| Model::notes(model))
    }

    /// Narrows a reader to the columns that answering needs, in chunks of a size that suits.
    pub fn reader(&self, reader: Reader) -> Reader {
        let rows = with_model!(self, |model| model.chunk_rows());
        reader.fields(self.schema().fields()).chunk_rows(rows)
    }

    /// The same for [`answers_for`](Self::answers_for): the data need not have the `target`.
    pub fn reader_for(&self, reader: Reader, target: &str) -> Result<Reader> {
        let schema = self.network().ok_or_else(|| self.lacks(Remedy::option("target")))?.schema();
        let mut others = schema.fields().to_vec();
        others.remove(schema.column(target)?);
        Ok(reader.fields(&others))
    }

    /// The same for [`update`](Self::update), which also reads the target, and any keys and groups.
    pub fn update_reader(&self, reader: Reader) -> Reader {
        if let Some(key) = self.key() {
            // A file of a stream's late labels need not have the inputs.
            return reader
                .optional_fields(self.schema().fields())
                .fields(self.target())
                .keep([key]);
        }
        let roles = with_model!(self, |model| model.role_columns());
        let unread = roles.into_iter().flatten().filter(|name| self.schema().column(name).is_err());
        let roles: Vec<Field> = unread.map(|name| Field::category(name, [""; 0])).collect();
        self.reader(reader).fields(self.target()).optional_fields(&roles)
    }

    /// The columns that named the rows that it learned from: its key, or else those left out as
    /// identifiers.
    pub fn identifiers(&self) -> Vec<&str> {
        let identifiers = self.notes().iter().filter_map(|note| match note {
            Note::ColumnLeftOut {
                column,
                reason: LeftOut::Key | LeftOut::Identifier | LeftOut::RowNumber,
            } => Some(column.as_str()),
            _ => None,
        });
        let [key, _] = with_model!(self, |model| model.role_columns());
        key.map_or_else(|| identifiers.collect(), |key| vec![key])
    }

    /// Answers every row.
    pub fn answers(&self, table: &Table) -> Result<Answers> {
        Ok(with_model!(self, |model| model.answers(table)?))
    }

    /// About how many numbers the answer to one row takes.
    pub(crate) fn answer_cells(&self) -> usize {
        self.target().map_or(1, |target| target.labels().len())
    }

    /// Why a row made by `self.schema().row()` gets its answer.
    pub fn explain(&self, row: &Row, form: Form) -> Result<String> {
        with_model!(self, |model| match form {
            Form::Line => form.of(&model.brief_explanation(row)?),
            Form::Text | Form::Json => form.of(&model.explain_one(row)?),
        })
    }

    /// Every row's explanation, as the column `explanation`. A row that cannot be answered has the cause.
    pub fn explanations(&self, table: &Table, form: Form) -> Result<Column> {
        let table = self.schema().align(table)?;
        let explain = |row: &mut Row, index: usize| {
            row.fill(&table, index)?;
            // The row's answers are empty too, and their cautions count it.
            self.explain(row, form).or_else(|error| form.of(&format!("no answer: {error}")))
        };
        let rows = (0..table.row_count()).into_par_iter();
        let texts: Vec<String> =
            rows.map_init(|| self.schema().row(), explain).collect::<Result<_>>()?;
        Ok(form.column(texts))
    }

    /// Its quality on labelled rows or, for a clustering, how well it fits the rows.
    pub fn score(&self, table: &Table) -> Result<Summary> {
        with_model!(self, |model| model.score(table))
    }

    /// Whether its answers are memberships of clusters.
    pub fn is_clustering(&self) -> bool {
        matches!(self, Self::Fcm(_) | Self::Gmm(_))
    }

    /// Learns from more rows, and says what that did. After an error the model is as it was.
    pub fn update(&mut self, table: &Table, options: &UpdateOptions) -> Result<Summary> {
        self.check_update(options)?;
        with_model!(self, |model| model.learn_more(table, options))
    }

    /// Which of a network's nodes have changed in a batch. The model stays as it is.
    pub fn detect(&self, batch: &Table) -> Result<Summary> {
        let Self::BayesNet(model) = self else { return Err(self.lacks("`detect`")) };
        Ok(kinds::of_changes(&model.detect(batch)?))
    }

    /// Removes the cases with these keys or ids from a case base, without a trace, and fits it again.
    /// After an error the model is as it was.
    pub fn forget(&mut self, keys: &[impl AsRef<str>], ids: &[u64]) -> Result<Summary> {
        match self {
            Self::Cbr(model) => kinds::forget(model, keys, ids),
            Self::CbrRegression(model) => kinds::forget(model, keys, ids),
            _ => Err(self.lacks("`forget`")),
        }
    }

    /// An error unless it can be updated with these options.
    pub fn check_update(&self, options: &UpdateOptions) -> Result<()> {
        if !options.are_plain() && !matches!(self, Self::EmHs(_)) {
            let [changed, iterations] = ["changed", "iterations"].map(Remedy::option);
            return Err(self.lacks(core_data::Message::from(changed) + " or " + iterations));
        }
        match self {
            Self::Cbr(_) | Self::CbrRegression(_) | Self::BayesNet(_) | Self::EmHs(_) => Ok(()),
            _ if self.is_online() => Ok(()),
            _ => Err(self.lacks("`update`")),
        }
    }

    /// Changes the share of rows that its intervals should cover.
    pub fn set_coverage(&mut self, coverage: f64) -> Result<()> {
        match self {
            Self::Granular(model) => Ok(model.set_coverage(coverage)?),
            Self::Ifcm(model) => Ok(model.set_coverage(coverage)?),
            Self::NumberSpatial(model) => Ok(model.set_coverage(coverage)?),
            _ => Err(self.lacks(Remedy::option("coverage"))),
        }
    }

    /// A few lines on what was learned. They say if the model holds training rows.
    pub fn summary(&self) -> Summary {
        with_model!(self, |model| Described::summary(model))
    }

    /// What the model prints, as data.
    pub fn structure(&self) -> Summary {
        let target = self.target().map(Field::name);
        let outline = Summary::default().detail("kind", self.kind()).detail("target", target);
        outline.and(with_model!(self, |model| model.structure()))
    }

    /// A tree or a network in Graphviz's DOT language.
    pub fn to_dot(&self) -> Result<String> {
        with_model!(self, |model| model.graph()).ok_or_else(|| self.lacks(Remedy::option("dot")))
    }

    /// A network of categories in the Bayesian Interchange Format.
    pub fn to_bif(&self) -> Result<String> {
        Ok(self.network().ok_or_else(|| self.lacks(Remedy::option("bif")))?.to_bif()?)
    }

    /// A network's answers for one of its columns, from the rest of each row. A number's intervals have
    /// this `coverage`, or else 0.9.
    pub fn answers_for(
        &self,
        table: &Table,
        target: &str,
        coverage: Option<f64>,
    ) -> Result<Answers> {
        let network = self.network().ok_or_else(|| self.lacks(Remedy::option("target")))?;
        Ok(network.predict_column(table, target, coverage.unwrap_or(crate::query::COVERAGE))?)
    }

    /// The columns that locate a row, if it reads any.
    pub fn coordinates(&self) -> Option<Coordinates> {
        self.map().map(Map::coordinates)
    }

    /// What it knows of the map, if it reads places.
    pub fn map(&self) -> Option<Map<'_>> {
        match self {
            Self::Spatial(model) => Some(model.map()),
            Self::NumberSpatial(model) => Some(model.map()),
            _ => None,
        }
    }

    /// The network inside, for queries, samples and imputation.
    pub fn network(&self) -> Option<&Network> {
        match self {
            Self::BayesNet(model) => Some(model),
            Self::EmHs(model) => Some(model),
            _ => None,
        }
    }

    /// The error for a verb or option that this kind of model does not have.
    pub fn lacks(&self, what: impl Into<core_data::Message>) -> Error {
        Error::unsupported(what, self.kind())
    }
}

impl Display for AnyModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        with_model!(self, |model| model.fmt(f))
    }
}

fn on_one_line(text: &str) -> String {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" | ")
}
