//! `glassbox explain`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail};
use core_data::text::{count, quoted};
use core_data::{Cell, Column, Table};
use glassbox_models::{AnyModel, Form};

use crate::answering::AnswerOptions;
use crate::input::Input;
use crate::settings::Settings;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true).args(["row", "key"]), after_help = "\
Examples:
  glassbox explain my.model new.csv --row 3
  glassbox explain loans.model applications.csv --key L-1042")]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,
    /// The row, counted from 1 below the header
    #[arg(long, value_name = "N")]
    row: Option<NonZeroUsize>,
    /// The row's value in the key column
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    key: Option<String>,
    /// That column [default: the model's key; or else any column that the model does not read]
    #[arg(long, value_name = "COL", conflicts_with = "row")]
    key_column: Option<String>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    options: AnswerOptions,
}

/// A row that was asked for.
struct Found {
    /// Counted from 1.
    number: usize,
    /// The column that holds its key.
    column: Option<String>,
    row: Table,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let model = arguments.options.load(&arguments.model)?;
    let found = arguments.find(&model)?;
    let mut row = model.schema().row();
    row.fill(&found.row, 0)?;
    if settings.json {
        return Ok(writeln!(io::stdout(), "{}", model.explain(&row, Form::Json)?)?);
    }
    let key = found.column.zip(arguments.key.as_ref());
    let key = key.map(|(column, key)| format!(" ({column} {key})")).unwrap_or_default();
    let text = model.explain(&row, Form::Text)?;
    Ok(writeln!(io::stdout(), "Row {}{key}\n{}", found.number, text.trim_end())?)
}

impl Arguments {
    fn find(&self, model: &AnyModel) -> Result<Found> {
        let reader = model.reader(self.input.reader()).keep(&self.key_column);
        let reader = if self.key.is_some() { reader.keep_all() } else { reader };
        let (mut rows, mut found, mut searched) = (0, Vec::new(), Vec::new());
        for chunk in self.input.chunks_at(&reader, model.coordinates())? {
            let chunk = chunk?;
            let at = |index: usize, column: Option<&Column>| -> Result<Found> {
                let column = column.map(|column| column.name().to_owned());
                Ok(Found { number: rows + index + 1, column, row: chunk.slice(index..index + 1)? })
            };
            if let Some(row) = self.row.filter(|row| row.get() <= rows + chunk.row_count()) {
                return at(row.get() - rows - 1, None);
            }
            if let Some(key) = &self.key {
                let columns = self.key_columns(model, &chunk)?;
                searched = columns.iter().map(|column| quoted(column.name())).collect();
                for index in 0..chunk.row_count() {
                    let column = columns.iter().find(|column| is_key(column.cell(index), key));
                    if let Some(column) = column.filter(|_| found.len() < 2) {
                        found.push(at(index, Some(column))?);
                    }
                }
            }
            rows += chunk.row_count();
        }
        let (key, searched) =
            (quoted(self.key.as_deref().unwrap_or_default()), searched.join(" or "));
        match (self.row, &found[..]) {
            (Some(row), _) => bail!("there is no row {row}: the file has {}", count(rows, "row")),
            (_, [_]) => Ok(found.remove(0)),
            (_, [first, second, ..]) => bail!(
                "rows {} and {} both have {key} in {searched}; choose one with `--row`",
                first.number,
                second.number
            ),
            _ if searched.is_empty() => bail!("no column holds keys; name one with `--key-column`"),
            _ => bail!("no row has {key} in {searched}; `--key-column` names another column"),
        }
    }

    /// The columns to look for the key in.
    fn key_columns<'a>(&self, model: &AnyModel, table: &'a Table) -> Result<Vec<&'a Column>> {
        if let Some(name) = &self.key_column {
            return Ok(vec![table.column(name)?]);
        }
        let named = model.identifiers().into_iter().filter_map(|name| table.column(name).ok());
        let named: Vec<&Column> = named.collect();
        let is_unread = |column: &&Column| {
            let mut read = model.schema().fields().iter().chain(model.target());
            read.all(|field| !field.name().eq_ignore_ascii_case(column.name()))
        };
        Ok(if named.is_empty() {
            table.columns().iter().filter(is_unread).collect()
        } else {
            named
        })
    }
}

fn is_key(cell: Cell<'_>, key: &str) -> bool {
    match cell {
        Cell::Label(label) => label == key.trim(),
        Cell::Number(number) => key.trim().parse() == Ok(number),
        Cell::Missing => false,
    }
}
