//! `METHOD` on the command line: a subcommand for each registered method.

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use core_data::Stored;
use core_data::model_file::ModelFile;

use super::{Fitted, METHODS, Method};

/// A method: its name, its options, and the kinds of model that it makes.
pub(super) struct Entry {
    name: &'static str,
    /// What follows `glassbox fit NAME` in examples, without `-o`.
    examples: &'static [&'static str],
    add_options: fn(Command) -> Command,
    parse: fn(&ArgMatches) -> Result<Box<dyn Method>, clap::Error>,
    pub(super) kinds: &'static [Kind],
}

impl Entry {
    pub(super) const fn new<Options: Method + Args + 'static>(
        name: &'static str,
        examples: &'static [&'static str],
        kinds: &'static [Kind],
    ) -> Self {
        Self {
            name,
            examples,
            add_options: Options::augment_args,
            parse: |matches| Ok(Box::new(Options::from_arg_matches(matches)?)),
            kinds,
        }
    }
}

/// A kind of model file.
pub(super) struct Kind {
    pub(super) name: &'static str,
    pub(super) load: fn(ModelFile) -> Result<Box<dyn Fitted>>,
}

impl Kind {
    pub(super) const fn of<M: Stored + Fitted + 'static>() -> Self {
        Self { name: M::KIND, load: |file| Ok(Box::new(file.model::<M>()?)) }
    }
}

/// The method that the user chose, with a verb's own arguments.
pub(crate) struct Choice<Arguments> {
    pub(crate) method: Box<dyn Method>,
    pub(crate) arguments: Arguments,
}

impl<Arguments: Args> Subcommand for Choice<Arguments> {
    fn augment_subcommands(verb: Command) -> Command {
        let name = verb.get_name().to_owned();
        let output = if name == "fit" { " -o my.model" } else { "" };
        let examples = |entry: &Entry, count: usize| -> String {
            let line = |example| format!("\n  glassbox {name} {} {example}{output}", entry.name);
            entry.examples.iter().take(count).map(line).collect()
        };
        let subcommand = |entry: &Entry| {
            let command =
                Arguments::augment_args(Command::new(entry.name)).next_help_heading("Method");
            (entry.add_options)(command)
                .after_help(format!("Examples:{}", examples(entry, usize::MAX)))
        };
        let first_examples: String = METHODS.iter().map(|entry| examples(entry, 1)).collect();
        verb.subcommands(METHODS.iter().map(subcommand))
            .subcommand_value_name("METHOD")
            .subcommand_help_heading("Methods")
            .after_help(format!("Examples:{first_examples}"))
    }

    fn augment_subcommands_for_update(verb: Command) -> Command {
        Self::augment_subcommands(verb)
    }

    fn has_subcommand(name: &str) -> bool {
        METHODS.iter().any(|entry| entry.name == name)
    }
}

impl<Arguments: Args> FromArgMatches for Choice<Arguments> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let chosen = |entry: &'static Entry| Some((entry, matches.subcommand_matches(entry.name)?));
        let (entry, matches) = METHODS
            .iter()
            .find_map(chosen)
            .ok_or(clap::Error::new(ErrorKind::MissingSubcommand))?;
        Ok(Self {
            method: (entry.parse)(matches)?,
            arguments: Arguments::from_arg_matches(matches)?,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|choice| *self = choice)
    }
}
