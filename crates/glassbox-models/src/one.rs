//! One row at a time, for a service or a live stream.

use core_data::{Cell, Classification, Model, Row};
use stream_dt::Online;

use crate::AnyModel;
use crate::error::Result;

/// A model's prediction for one row.
#[derive(Clone, Debug, PartialEq)]
pub enum OneAnswer {
    /// A class, with every class's probability.
    Class(Classification),
    /// A number.
    Number(f64),
    /// A stream has seen no label yet.
    Unknown,
}

impl AnyModel {
    /// Predicts the target of a row made by `self.schema().row()`, on the calling thread.
    #[inline]
    pub fn answer_one(&self, row: &Row) -> Result<OneAnswer> {
        use OneAnswer::{Class, Number, Unknown};
        Ok(match self {
            Self::Cbr(model) => Class(model.predict_one(row)?),
            Self::CbrRegression(model) => Number(model.predict_one(row)?),
            Self::Stream(model) => model.predict_one(row)?.map_or(Unknown, Class),
            Self::Sdt(model) => model.predict_one(row)?.map_or(Unknown, Class),
            Self::NumberStream(model) => {
                model.predict_one(row)?.map_or(Unknown, |own| Number(own.prediction))
            }
            Self::C45(model) => Class(model.predict_one(row)?),
            Self::Granular(model) => Number(model.predict_one(row)?.prediction),
            Self::Ifcm(model) => Number(model.predict_one(row)?.prediction),
            Self::Spatial(model) => Class(model.predict_one(row)?),
            Self::NumberSpatial(model) => Number(model.predict_one(row)?.prediction),
            Self::Id3(model) => Class(model.predict_one(row)?),
            _ => return Err(self.lacks("predicting a target")),
        })
    }

    /// Has a stream learn such a row, with its class or its number. Without one it is passed over.
    #[inline]
    pub fn learn_one(&mut self, row: &Row, label: Cell<'_>) -> Result<()> {
        match (self, label) {
            (Self::Stream(model), Cell::Label(class)) => model.learn_one(row, class)?,
            (Self::Sdt(model), Cell::Label(class)) => model.learn_one(row, class)?,
            (Self::NumberStream(model), Cell::Number(number)) => model.learn_one(row, number)?,
            (model, Cell::Missing) if model.is_online() => {}
            (model, _) => return Err(model.lacks("learning this row by itself")),
        }
        Ok(())
    }
}
