//! A result, for a person or as JSON.

use std::fmt::{self, Display};

use core_data::{Message, Note, Remedy, Wording, text};
use glassbox_report::Page;
use serde::Serialize;
use serde_json::{Map, Value};

/// Named figures and sentences. A person sees the sentences and then the labelled figures; JSON has
/// every figure and detail under its key. Its notes are for the front end to show apart.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Summary {
    parts: Vec<Part>,
    figures: Vec<[String; 2]>,
    json: Map<String, Value>,
    notes: Vec<Note>,
}

#[derive(Clone, Debug)]
enum Part {
    Sentence(Message),
    /// The header, then the rows.
    Table(Vec<Vec<String>>),
}

impl Summary {
    /// Adds text for a person alone.
    pub fn text(self, text: impl Display) -> Self {
        self.message(text.to_string().trim_end().into())
    }

    /// The same, with remedies in it.
    pub fn message(mut self, message: Message) -> Self {
        self.parts.push(Part::Sentence(message));
        self
    }

    /// Adds a table for a person alone: its header, then its rows.
    pub fn table(mut self, lines: impl IntoIterator<Item = Vec<String>>) -> Self {
        self.parts.push(Part::Table(lines.into_iter().collect()));
        self
    }

    /// Adds notes.
    pub fn noting(mut self, notes: impl IntoIterator<Item = Note>) -> Self {
        self.notes.extend(notes);
        self
    }

    /// Adds a number for both.
    pub fn figure(mut self, key: &str, label: impl Display, value: impl Serialize) -> Self {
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
    pub fn detail(mut self, key: &str, value: impl Serialize) -> Self {
        self.json.insert(key.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// Adds each field of a struct, for JSON alone.
    pub fn details(mut self, fields: impl Serialize) -> Self {
        if let Ok(Value::Object(fields)) = serde_json::to_value(fields) {
            self.json.extend(fields);
        }
        self
    }

    /// Adds all of another summary.
    pub fn and(mut self, other: Self) -> Self {
        self.parts.extend(other.parts);
        self.figures.extend(other.figures);
        self.json.extend(other.json);
        self.notes.extend(other.notes);
        self
    }

    /// Every figure and detail, by key.
    pub fn json(&self) -> &Map<String, Value> {
        &self.json
    }

    /// What was decided or noticed along the way.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// What a person sees, with each remedy in a front end's words.
    pub fn worded(&self, wording: Wording<'_>) -> String {
        let sentences = self.parts.iter().map(|part| match part {
            Part::Sentence(sentence) => sentence.worded(wording),
            Part::Table(lines) => columns(lines.iter().cloned()),
        });
        let figures = (!self.figures.is_empty()).then(|| columns(self.figures.iter().cloned()));
        sentences.chain(figures).collect::<Vec<_>>().join("\n")
    }

    /// Adds the tables and figures to a page.
    pub(crate) fn add_to(&self, page: &mut Page) {
        for part in &self.parts {
            if let Part::Table(lines) = part
                && let Some((header, rows)) = lines.split_first()
            {
                page.table(header.clone(), rows.iter().cloned());
            }
        }
        if !self.figures.is_empty() {
            page.table(["Measure", "Value"], self.figures.iter().cloned());
        }
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(&Remedy::to_string))
    }
}

/// The JSON key of a unit variant: its serialised name.
pub(crate) fn key(variant: impl Serialize) -> String {
    serde_json::to_value(variant).unwrap_or_default().as_str().unwrap_or_default().into()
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
