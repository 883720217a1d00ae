//! Tables to and from arrays, and from a program's own structs.

use std::fmt;

use ndarray::{Array2, ArrayView2};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{Column, Table};
use crate::{Error, Place, text};

impl Table {
    /// A table of numbers from an array of any stride, with a name per column. NaN is missing.
    pub fn from_array(
        names: impl IntoIterator<Item = impl AsRef<str>>,
        array: ArrayView2<'_, f64>,
    ) -> Result<Self, Error> {
        let names: Vec<_> = names.into_iter().collect();
        let (given, needed) =
            (text::count(names.len(), "name"), text::count(array.ncols(), "name"));
        Error::check_parameter(names.len() == array.ncols(), "names", given, needed)?;
        let columns = names.iter().zip(array.columns());
        Self::new(columns.map(|(name, values)| Column::numbers(name.as_ref(), values.to_vec())))
    }

    /// Its numbers, with rows down and columns across. NaN is missing. Every column must hold
    /// numbers.
    pub fn to_array(&self) -> Result<Array2<f64>, Error> {
        let numbers = self.columns.iter().map(|column| {
            let refusal = || self.place().column(column.name()).error("it does not hold numbers");
            column.as_numbers().ok_or_else(refusal)
        });
        let columns = numbers.collect::<Result<Vec<_>, _>>()?;
        Ok(Array2::from_shape_fn((self.rows, columns.len()), |(row, column)| columns[column][row]))
    }

    /// A table from structs or maps, a row each. Numbers become numbers; strings, booleans and
    /// unit variants become categories; `None` is missing.
    ///
    /// ```
    /// #[derive(serde::Serialize)]
    /// struct Visit {
    ///     age: Option<u8>,
    ///     city: &'static str,
    /// }
    /// let visits = [Visit { age: Some(31), city: "Lyon" }, Visit { age: None, city: "Nice" }];
    /// let table = core_data::Table::from_records(visits)?;
    /// assert_eq!(table.column("age")?.missing_count(), 1);
    /// # Ok::<(), core_data::Error>(())
    /// ```
    pub fn from_records(records: impl IntoIterator<Item = impl Serialize>) -> Result<Self, Error> {
        let mut columns: Vec<(String, Vec<Value>)> = Vec::new();
        let mut bytes = Vec::new();
        for (row, record) in records.into_iter().enumerate() {
            // MessagePack, which model files need anyway, flattens any struct into names and values.
            bytes.clear();
            let written = rmp_serde::encode::write_named(&mut bytes, &record).ok();
            let Some(Record(cells)) = written.and_then(|()| rmp_serde::from_slice(&bytes).ok())
            else {
                let problem = "a record must be a struct or map of numbers, text and options";
                return Err(Place { row: Some(row), ..Place::default() }.error(problem));
            };
            for (usual, (name, value)) in cells.into_iter().enumerate() {
                let is_named = |at: &usize| columns.get(*at).is_some_and(|(own, _)| own == name);
                let at = [usual].into_iter().chain(0..columns.len()).find(is_named);
                let at = at.unwrap_or_else(|| {
                    columns.push((name.to_owned(), Vec::new()));
                    columns.len() - 1
                });
                columns[at].1.resize(row, Value::Missing);
                columns[at].1.push(value);
            }
            columns.iter_mut().for_each(|(_, values)| values.resize(row + 1, Value::Missing));
        }
        let columns = columns.iter().map(|(name, values)| column(name, values));
        Self::new(columns.collect::<Result<Vec<_>, _>>()?)
    }
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
enum Value {
    Number(f64),
    Text(String),
    Flag(bool),
    Missing,
}

fn column(name: &str, values: &[Value]) -> Result<Column, Error> {
    let number = |value: &Value| match value {
        Value::Number(number) => Some(*number),
        Value::Missing => Some(f64::NAN),
        Value::Text(_) | Value::Flag(_) => None,
    };
    if let Some(numbers) = values.iter().map(number).collect::<Option<Vec<_>>>() {
        return Ok(Column::numbers(name, numbers));
    }
    let flag = |value: &Value| match value {
        Value::Flag(flag) => Some(Some(*flag)),
        Value::Missing => Some(None),
        Value::Text(_) | Value::Number(_) => None,
    };
    if let Some(flags) = values.iter().map(flag).collect::<Option<Vec<_>>>() {
        return Ok(Column::booleans(name, flags));
    }
    let labels = values.iter().enumerate().map(|(row, value)| match value {
        Value::Text(text) => Ok(text.as_str()),
        Value::Flag(flag) => Ok(if *flag { "true" } else { "false" }),
        Value::Missing => Ok(""),
        Value::Number(_) => Err(Place { row: Some(row), ..Place::default() }
            .column(name)
            .error("found a number among text; give the column one type")),
    });
    Ok(Column::categories(name, labels.collect::<Result<Vec<_>, _>>()?))
}

/// A record's fields, in their own order.
struct Record<'a>(Vec<(&'a str, Value)>);

impl<'de> Deserialize<'de> for Record<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Record(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Record<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a struct or map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
