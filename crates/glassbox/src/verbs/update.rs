//! `glassbox update`.

use std::path::PathBuf;

use anyhow::Result;
use core_data::text::count;
use glassbox_models::{Summary, UpdateOptions};

use crate::files::Overwriting;
use crate::follow::Following;
use crate::input::Input;
use crate::saving::Saving;
use crate::settings::Settings;
use crate::signals;
use crate::terminal::timed;

pub(super) const DRY_RUN: &str = "This was a dry run: the model file is as it was.";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  glassbox update my.model more.csv
  glassbox update network.model this-week.csv --dry-run")]
pub(crate) struct Arguments {
    /// The model file, which is replaced
    model: PathBuf,
    /// Say what would change, and leave the model file as it is
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    overwriting: Overwriting,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    following: Following,
    /// The column by which a late label finds its row [default: as fitted]
    #[arg(long, value_name = "COL", help_heading = "Streams")]
    key: Option<String>,
    /// For bn/em-hs: the nodes that changed [default: the one that gains most from EM]
    #[arg(long, value_name = "COL", num_args = 1.., help_heading = "Options")]
    changed: Vec<String>,
    /// For bn/em-hs: iterations of Harmony Search [default: 10000]
    #[arg(long, value_name = "N", help_heading = "Options")]
    iterations: Option<usize>,
}

pub(super) fn run(arguments: &Arguments, settings: Settings) -> Result<()> {
    let Arguments { model: path, dry_run, overwriting, input, following, key, changed, iterations } =
        arguments;
    let (mut model, output, _lock) = overwriting.change(path, &[input.file()], *dry_run)?;
    let options =
        UpdateOptions { changed: changed.clone(), iterations: *iterations, seed: settings.seed };
    model.check_update(&options)?;
    key.iter().try_for_each(|key| model.set_key(key))?;
    let reader =
        model.update_reader(input.reader()).keep(&following.keep).every_row(following.predict);

    let (summary, seconds) = if model.is_online() {
        let (chunks, saving) = (input.chunks(&reader)?, output.as_ref().map(Saving::of_update));
        let follower = following.run(model, chunks, &mut |_, _| Ok(()), saving, settings)?;
        let (rows, rules) =
            (follower.rows_learned(), follower.model().status().map_or(0, |status| status.rules));
        let text =
            format!("Learned {}; the model has {}.", count(rows, "row"), count(rules, "rule"));
        let summary = Summary::default()
            .text(text)
            .detail("rows", rows)
            .details(follower.model().summary().json());
        (summary.detail("skipped", follower.feed().skipped()), follower.seconds())
    } else {
        following.refuse()?;
        let (table, mut seconds) = (input.table(&reader)?, 0.0);
        let report = timed(&mut seconds, || model.update(&table, &options))?;
        signals::check()?;
        output.iter().try_for_each(|output| output.save(&model))?;
        (Summary::default().detail("rows", table.row_count()).and(report), seconds)
    };
    let summary = if *dry_run { summary.text(DRY_RUN) } else { summary };
    following.print(&summary.detail("update_s", seconds), settings)
}
