//! `METHOD` on the command line. Each method's module words its learners' options, and makes a
//! [`Spec`] of them.

mod bn;
mod cbr;
mod granular;
mod spatial;
mod stream;

use anyhow::{Context, Result};
use core_data::{Reader, Table};
use glassbox_models::spatial_dt::Coordinates;
use glassbox_models::{AnyModel, Spec};

pub(crate) use self::stream::Options as StreamOptions;
use crate::files::Source;
use crate::input::Data;
use crate::terminal;

/// Each method's examples: what follows `glassbox fit METHOD`, without `-o`.
const EXAMPLES: [(&str, &[&str]); 5] = [
    ("cbr", cbr::EXAMPLES),
    ("stream", stream::EXAMPLES),
    ("granular", granular::EXAMPLES),
    ("spatial", spatial::EXAMPLES),
    ("bn", bn::EXAMPLES),
];

/// The arguments of a verb that takes a method.
pub(crate) trait VerbArguments: clap::Args {
    /// The verb, and how its examples end.
    const EXAMPLE: [&str; 2];
}

/// A method, with a verb's arguments and its own options.
#[derive(clap::Subcommand)]
#[command(subcommand_value_name = "METHOD", subcommand_help_heading = "Methods", after_help = examples::<A>(None))]
pub(crate) enum Choice<A: VerbArguments> {
    /// Which past cases are like this one, and what happened?
    #[command(after_help = examples::<A>(Some("cbr")))]
    Cbr(Chosen<A, cbr::Options>),
    /// A few readable rules that follow a drifting stream
    #[command(after_help = examples::<A>(Some("stream")))]
    Stream(Chosen<A, stream::Options>),
    /// In what range will the value fall?
    #[command(after_help = examples::<A>(Some("granular")))]
    Granular(Chosen<A, granular::Options>),
    /// What class or number is at this place, and why?
    #[command(after_help = examples::<A>(Some("spatial")))]
    Spatial(Chosen<A, spatial::Options>),
    /// A network over all columns: what is likely given what I see, and what changed?
    #[command(after_help = examples::<A>(Some("bn")))]
    Bn(Chosen<A, bn::Options>),
}

#[derive(clap::Args)]
pub(crate) struct Chosen<A: clap::Args, O: clap::Args> {
    #[command(flatten)]
    arguments: A,
    #[command(flatten, next_help_heading = "Method")]
    options: O,
}

/// A method's options.
pub(crate) enum Method {
    Cbr(cbr::Options),
    Stream(stream::Options),
    Granular(granular::Options),
    Spatial(spatial::Options),
    Bn(bn::Options),
}

impl<A: VerbArguments> Choice<A> {
    pub(crate) fn split(self) -> (A, Method) {
        match self {
            Self::Cbr(chosen) => (chosen.arguments, Method::Cbr(chosen.options)),
            Self::Stream(chosen) => (chosen.arguments, Method::Stream(chosen.options)),
            Self::Granular(chosen) => (chosen.arguments, Method::Granular(chosen.options)),
            Self::Spatial(chosen) => (chosen.arguments, Method::Spatial(chosen.options)),
            Self::Bn(chosen) => (chosen.arguments, Method::Bn(chosen.options)),
        }
    }
}

/// The name by which `glassbox-models` knows a variant.
fn name_of(variant: Option<impl clap::ValueEnum>) -> Option<String> {
    Some(variant?.to_possible_value()?.get_name().to_owned())
}

/// All the examples of one method, or the first of each.
fn examples<A: VerbArguments>(method: Option<&str>) -> String {
    let [verb, ending] = A::EXAMPLE;
    let lines = EXAMPLES.iter().flat_map(|&(name, all)| {
        let shown = method.map_or(&all[..1], |method| if method == name { all } else { &[] });
        shown.iter().map(move |example| format!("\n  glassbox {verb} {name} {example}{ending}"))
    });
    format!("Examples:{}", lines.collect::<String>())
}

impl Method {
    /// A reader that leaves out none of the columns that the options name.
    pub(crate) fn reader(&self, data: &Data) -> Reader {
        let classes = match self {
            Self::Cbr(options) => options.classes(),
            Self::Stream(options) => options.classes(),
            Self::Spatial(options) => options.classes(),
            Self::Granular(_) | Self::Bn(_) => None,
        };
        data.reader().classes(classes).include(match self {
            Self::Cbr(options) => options.named_columns(),
            Self::Stream(options) => vec![&*options.target],
            Self::Granular(options) => vec![&*options.target],
            Self::Spatial(options) => options.named_columns(),
            Self::Bn(_) => Vec::new(),
        })
    }

    /// The whole table, and the learner for it.
    pub(crate) fn read(&self, data: &Data, seed: u64) -> Result<(Table, Spec)> {
        let table = data.with_roles(&data.input.table_at(&self.reader(data), self.place())?)?;
        let spec = self.spec(&table, seed)?;
        Ok((table, spec))
    }

    /// The learner for a table, or for a stream that begins with it.
    pub(crate) fn spec(&self, table: &Table, seed: u64) -> Result<Spec> {
        match self {
            Self::Cbr(options) => options.spec(table, seed),
            Self::Stream(options) => options.spec(table),
            Self::Granular(options) => options.spec(seed),
            Self::Spatial(options) => options.spec(table, seed),
            Self::Bn(options) => options.spec(seed),
        }
    }

    /// The data, and the files that the options name.
    pub(crate) fn sources<'a>(&'a self, data: &'a Data) -> Vec<Source<'a>> {
        let named = match self {
            Self::Spatial(options) => options.files(),
            Self::Bn(options) => options.files(),
            _ => Vec::new(),
        };
        named.into_iter().map(Some).chain([data.input.file()]).collect()
    }

    /// The options of a method that learns row by row, if this is one. Options that would do
    /// nothing are refused.
    pub(crate) fn online(&self, is_fitting: bool) -> Result<Option<&StreamOptions>> {
        let Self::Stream(options) = self else { return Ok(None) };
        options.check(is_fitting)?;
        Ok(options.is_online().then_some(options))
    }

    /// For such a method: a model that has learned nothing, and the rows in chunks. A slow pipe is
    /// waited on for `min_rows`, by which the columns get their roles.
    pub(crate) fn start(
        &self,
        options: &StreamOptions,
        data: &Data,
        min_rows: usize,
    ) -> Result<(AnyModel, impl Iterator<Item = Result<Table>> + Send + use<>)> {
        let reader = options.stream_reader(self.reader(data), data);
        let mut chunks = data.input.chunks(&reader)?;
        let mut first = vec![chunks.next().context("there are no rows to learn from")??];
        while first.iter().map(Table::row_count).sum::<usize>() < min_rows
            && let Some(chunk) = chunks.next()
        {
            first.push(chunk?);
        }
        let rows = Table::concat(&first)?;
        terminal::notes(&options.task(&rows)?.1);
        Ok((options.blank_model(&rows, data)?, first.into_iter().map(Ok).chain(chunks)))
    }

    fn place(&self) -> Option<Coordinates> {
        if let Self::Spatial(options) = self { Some(options.coordinates()) } else { None }
    }
}
