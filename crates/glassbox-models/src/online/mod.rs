//! Models that learn row by row.
//!
//! `follower` feeds one from a live input, and `monitor` reports on it meanwhile. `trial` validates
//! one. Both compare it with repeating the latest label, by `contest`.

mod contest;
mod follower;
mod monitor;
mod trial;

use core_data::{Answers, Table};
use stream_dt::{Live, Status};

pub use self::follower::{Event, Follower};
pub use self::trial::TestThenTrain;
use crate::error::{Error, Result};
use crate::model::AnyModel;

const LEARNING: &str = "learning row by row";

/// Evaluates `$work` with the model inside, if that learns row by row, and else `$otherwise`.
macro_rules! with_online {
    ($any:expr, |$model:ident| $work:expr, else $otherwise:expr) => {
        match $any {
            AnyModel::Stream($model) => $work,
            AnyModel::NumberStream($model) => $work,
            AnyModel::Sdt($model) => $work,
            _ => $otherwise,
        }
    };
}
use with_online;

impl AnyModel {
    /// Whether it learns row by row.
    pub fn is_online(&self) -> bool {
        self.status().is_some()
    }

    /// How far it has got, if it learns row by row.
    pub fn status(&self) -> Option<Status> {
        with_online!(self, |model| Some(model.status()), else None)
    }

    /// The column by which a [`Follower`] joins a late label to its row.
    pub fn key(&self) -> Option<&str> {
        with_online!(self, |model| model.key(), else None)
    }

    /// Names that column.
    pub fn set_key(&mut self, name: &str) -> Result<()> {
        with_online!(self, |model| model.set_key(name), else return Err(self.lacks(LEARNING)));
        Ok(())
    }

    /// Answers each row of a table, and then learns it. If a row is refused, those before it stay
    /// learned, and their answers come with the error.
    pub fn steps(&mut self, table: &Table) -> (Answers, Result<()>) {
        let (answers, outcome) = with_online!(
            self,
            |model| model.step_answers(table),
            else return (Answers::default(), Err(self.lacks(LEARNING)))
        );
        (answers, outcome.map_err(Error::from))
    }
}
