//! Saving a stream's model as it learns, without losing the model that it is to replace.

use std::fs;

use anyhow::Result;
use core_data::text::count;
use glassbox_models::Follower;

use crate::files::Output;
use crate::terminal;

/// What is in the model's file, and must still be there if the run fails.
enum Old {
    /// Nothing, or the model that is being updated.
    Nothing,
    /// A model that stays in place until a file has been read to its end.
    InPlace,
    /// These bytes. A pipe may never end, so its new model takes their place meanwhile.
    Held(Vec<u8>),
}

pub(crate) struct Saving<'a> {
    output: &'a Output,
    old: Old,
    /// For the new model, where it cannot take the old one's place.
    partial: Option<Output>,
    rows_saved: usize,
}

impl<'a> Saving<'a> {
    pub(crate) fn of_update(output: &'a Output) -> Self {
        Self { output, old: Old::Nothing, partial: None, rows_saved: 0 }
    }

    pub(crate) fn of_fit(output: &'a Output, is_from_pipe: bool) -> Result<Self> {
        let old = match output.path.metadata() {
            Ok(old) if old.is_file() && old.len() > 0 && is_from_pipe => {
                Old::Held(fs::read(&output.path)?)
            }
            Ok(old) if old.is_file() && old.len() > 0 => Old::InPlace,
            _ => Old::Nothing,
        };
        Ok(Self { output, old, partial: output.beside("partial"), rows_saved: 0 })
    }

    fn meanwhile(&self) -> Option<&Output> {
        if matches!(self.old, Old::InPlace) { self.partial.as_ref() } else { Some(self.output) }
    }

    /// Saves the model, if it has changed.
    pub(crate) fn checkpoint(&mut self, follower: &Follower) -> Result<()> {
        let rows = follower.rows_kept();
        if let Some(output) = self.meanwhile().filter(|_| rows > self.rows_saved) {
            output.save(follower.model())?;
            self.rows_saved = rows;
        }
        Ok(())
    }

    /// At the end of the input.
    pub(crate) fn complete(self, follower: &Follower) -> Result<()> {
        let is_aside = matches!(self.old, Old::InPlace);
        if follower.rows_kept() > if is_aside { 0 } else { self.rows_saved } {
            self.output.save(follower.model())?;
        }
        if let Some(partial) = self.partial.filter(|_| is_aside && self.rows_saved > 0) {
            fs::remove_file(partial.path)?;
        }
        Ok(())
    }

    /// Short of the end. Tells whether the model's file now holds the new model.
    pub(crate) fn stop(mut self, follower: &Follower, has_failed: bool) -> Result<bool> {
        let is_worth_saving = match &self.old {
            Old::Held(old) if has_failed => {
                if std::mem::take(&mut self.rows_saved) > 0 {
                    self.output.write(old)?;
                }
                self.old = Old::InPlace;
                true
            }
            // The rows can be read again, in less time than lies between two checkpoints.
            Old::InPlace => self.rows_saved > 0,
            Old::Nothing | Old::Held(_) => true,
        };
        let is_replaced = !matches!(self.old, Old::InPlace);
        if !is_replaced {
            terminal::note(format_args!("{} is left as it was", self.output.path.display()));
        }
        if is_worth_saving && follower.rows_kept() > 0 {
            self.checkpoint(follower)?;
            if let Some(Output { path, .. }) = self.meanwhile() {
                terminal::note(format_args!(
                    "{} is saved with the {} learned so far",
                    path.display(),
                    count(follower.rows_learned(), "row")
                ));
            }
        }
        Ok(is_replaced)
    }
}
