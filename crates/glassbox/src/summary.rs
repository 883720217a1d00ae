//! A verb's result, for a person or as JSON.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Result;
use core_data::text;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::Settings;

/// Named figures and sentences. A person sees the sentences and then the labelled figures; JSON has
/// every figure and detail under its key.
#[derive(Default)]
#[must_use]
pub(crate) struct Summary {
    sentences: Vec<String>,
    figures: Vec<[String; 2]>,
    json: Map<String, Value>,
}

impl Summary {
    /// Adds text for a person alone.
    pub(crate) fn text(mut self, text: impl Display) -> Self {
        self.sentences.push(text.to_string().trim_end().to_owned());
        self
    }

    /// Adds a number for both.
    pub(crate) fn figure(mut self, key: &str, label: impl Display, value: impl Serialize) -> Self {
        self = self.detail(key, value);
        let shown = match &self.json[key] {
            Value::Number(number) => number.as_f64().map_or_else(String::new, text::number),
            Value::String(text) => text.clone(),
            Value::Null => "undefined".into(),
            other => other.to_string(),
        };
        self.figures.push([label.to_string(), shown]);
        self
    }

    /// Adds a value for JSON alone.
    pub(crate) fn detail(mut self, key: &str, value: impl Serialize) -> Self {
        self.json.insert(key.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// Adds each field of a struct, for JSON alone.
    pub(crate) fn details(mut self, fields: impl Serialize) -> Self {
        if let Ok(Value::Object(fields)) = serde_json::to_value(fields) {
            self.json.extend(fields);
        }
        self
    }

    /// Adds all of another summary.
    pub(crate) fn and(mut self, other: Self) -> Self {
        self.sentences.extend(other.sentences);
        self.figures.extend(other.figures);
        self.json.extend(other.json);
        self
    }

    /// Each figure's label and value.
    pub(crate) fn figures(&self) -> &[[String; 2]] {
        &self.figures
    }

    pub(crate) fn json(&self) -> &Map<String, Value> {
        &self.json
    }

    pub(crate) fn print(&self, settings: Settings) -> Result<()> {
        self.write(io::stdout().lock(), settings)
    }

    pub(crate) fn write(&self, mut to: impl Write, settings: Settings) -> Result<()> {
        if settings.json {
            return Ok(writeln!(to, "{}", serde_json::to_string(&self.json)?)?);
        }
        let figures = (!self.figures.is_empty()).then(|| columns(self.figures.iter().cloned()));
        for text in self.sentences.iter().chain(&figures) {
            writeln!(to, "{text}")?;
        }
        Ok(())
    }
}

/// Rows of text, lined up.
pub(crate) fn columns(rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING);
    table.add_rows(rows.into_iter().map(|row| row.into_iter().collect::<Vec<_>>()));
    table.column_iter_mut().for_each(|column| {
        column.set_padding((0, 2));
    });
    table.trim_fmt()
}
