//! Each method's options as front ends take them: flat, with a `variant` by name.
//!
//! Each makes a [`Spec`](crate::Spec). An option that is left out has the learner's default, and
//! one that the variant would ignore is an [`Error::Usage`].

mod bn;
mod cbr;
mod clusters;
mod granular;
mod spatial;
mod stream;

use core_data::text::quoted;
use core_data::{DataError, Message, Remedy, Table};
use serde::Deserialize;

pub use self::bn::BnOptions;
pub use self::cbr::CbrOptions;
pub use self::clusters::ClusterOptions;
pub use self::granular::GranularOptions;
pub use self::spatial::SpatialOptions;
pub use self::stream::StreamOptions;
use crate::error::{Error, Result};

/// The roles that a user gives to columns. Screening decides those that are left out.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Roles {
    /// The column that names each row.
    pub key: Option<String>,
    /// The column that marks rows which belong together, or `none`.
    pub group: Option<String>,
    /// The column that orders the rows in time, or `none`.
    pub time: Option<String>,
}

impl Roles {
    /// The table with these roles.
    pub fn apply(&self, table: &Table) -> Result<Table> {
        let (Self { key, group, time }, is_column) = (self, |name: &&str| *name != "none");
        let table = key.iter().try_fold(table.clone(), |table, key| table.with_key(key))?;
        let table = group
            .iter()
            .try_fold(table, |table, name| table.with_group(Some(&**name).filter(is_column)))?;
        Ok(time
            .iter()
            .try_fold(table, |table, name| table.with_time(Some(&**name).filter(is_column)))?)
    }
}

/// The name of the variant that was chosen, or `None` for the default model.
#[derive(Clone, Copy)]
struct Variant<'a>(Option<&'a str>);

impl<'a> Variant<'a> {
    fn among(given: &'a Option<String>, names: &[&str]) -> Result<Self> {
        match given.as_deref() {
            Some(name) if !names.contains(&name) => {
                let allowed = format!("{}, or left out", either(names));
                Err(DataError::parameter("variant", quoted(name), allowed).into())
            }
            name => Ok(Self(name)),
        }
    }

    /// Refuses any of these options that is given, unless this is one of the `variants`.
    fn needed(self, variants: &[&str], options: &[(&str, bool)]) -> Result<()> {
        let is_met = self.0.is_some_and(|name| variants.contains(&name));
        let ending = Message::from(" needs ") + Remedy::option("variant") + " " + either(variants);
        if is_met { Ok(()) } else { refuse(options, ending) }
    }

    /// Refuses any of these options that is given, if this is one of the `variants`.
    fn excludes(self, variants: &[&str], options: &[(&str, bool)]) -> Result<()> {
        let Some(name) = self.0.filter(|name| variants.contains(name)) else { return Ok(()) };
        refuse(options, Message::from(" does not apply to ") + Remedy::choice("variant", name))
    }

    /// The error for a variant that was asked to predict a number.
    fn lacks_numbers(self, target: &str) -> Error {
        let opening = Message::from(format!("{} is taken as a number, and ", quoted(target)));
        let variant = Remedy::choice("variant", self.0.unwrap_or_default());
        let remedy = Remedy::choice("task", "classify");
        Error::Usage(opening + variant + " predicts only classes; leave it out, or use " + remedy)
    }
}

/// Refuses the first of these options that is given.
fn refuse(options: &[(&str, bool)], ending: impl Into<Message>) -> Result<()> {
    match options.iter().find(|(_, is_given)| *is_given) {
        Some((name, _)) => Err(Error::Usage(Message::from(Remedy::option(name)) + ending)),
        None => Ok(()),
    }
}

const ONLY_FOR_NUMBERS: &str = " is for a number, and the target is taken as classes";

fn either(names: &[&str]) -> String {
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}
