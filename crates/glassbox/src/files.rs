//! The files that the command writes.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use core_data::files::{self, FileKind, Lock, Readers, Replacement};
use glassbox_models::AnyModel;
use same_file::Handle;

use crate::settings::Usage;
use crate::{signals, terminal};

/// A file that the command reads, or `None` for standard input.
pub(crate) type Source<'a> = Option<&'a Path>;

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Overwriting {
    /// Replace the output even if it is read-only, or another kind of file
    #[arg(long)]
    force: bool,
}

/// A file that may be written.
pub(crate) struct Output {
    pub(crate) path: PathBuf,
    /// Who may read what it is made from.
    readers: Readers,
}

impl Overwriting {
    /// The right to write a file of some kind, from these sources. It must not be one of them.
    pub(crate) fn output(
        self,
        path: &Path,
        kind: FileKind,
        sources: &[Source<'_>],
    ) -> Result<Output> {
        let name = path.display();
        ensure!(!path.is_dir(), "{name} is a folder, not a file");
        for &source in sources {
            let problem = format!("{name} is an input of this command; write to another file");
            ensure!(!is_part_of(path, source), Usage(problem));
        }
        if path.is_file() && !self.force {
            let refused = |problem: &str| Usage(format!("{name} {problem}; `--force` replaces it"));
            let is_denied = |error: io::Error| error.kind() == ErrorKind::PermissionDenied;
            if path.metadata()?.permissions().readonly()
                || File::options().append(true).open(path).is_err_and(is_denied)
            {
                bail!(refused("is read-only"));
            }
            let found = FileKind::of_file(path).with_context(|| format!("cannot read {name}"))?;
            if let Some(found) = found.filter(|&found| found != kind) {
                bail!(refused(&format!("holds {found}, and not {kind}")));
            }
        }
        let readers =
            sources.iter().map(|&source| readers_of(source)).fold(Readers::Anyone, Readers::and);
        let is_file_data = sources.iter().all(|source| source.is_some_and(Path::is_file));
        if is_file_data && path.is_file() && readers.and(Readers::of(path)) != Readers::of(path) {
            terminal::note(format_args!(
                "{name} keeps its mode, by which more users can read it than can read its data"
            ));
        }
        Ok(Output { path: path.to_owned(), readers })
    }

    /// Opens a model to change it. Unless this is a dry run, it comes with the right to replace its
    /// file, and the lock on that.
    pub(crate) fn change(
        self,
        path: &Path,
        sources: &[Source<'_>],
        is_dry_run: bool,
    ) -> Result<(AnyModel, Option<Output>, Option<Lock>)> {
        if path.is_file()
            && !FileKind::of_file(path).is_ok_and(|kind| kind == Some(FileKind::Model))
        {
            // Loading says best what is wrong with it.
            load(path)?;
            bail!(
                "{} is a BIF file, and only a model that was fitted can be changed",
                path.display()
            );
        }
        let output =
            (!is_dry_run).then(|| self.output(path, FileKind::Model, sources)).transpose()?;
        let lock = output.as_ref().map(Output::lock).transpose()?;
        Ok((load(path)?, output, lock))
    }
}

/// Whether an output is a source under any name or link, or lies in a folder that is one.
fn is_part_of(output: &Path, source: Source<'_>) -> bool {
    if let Some(folder) =
        source.filter(|source| source.is_dir()).and_then(|folder| folder.canonicalize().ok())
    {
        let parent = std::path::absolute(output)
            .ok()
            .and_then(|output| output.parent()?.canonicalize().ok());
        return output
            .canonicalize()
            .ok()
            .or(parent)
            .is_some_and(|output| output.starts_with(folder));
    }
    // Opening a named pipe would wait, or take its reader's place.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let source = source.map_or_else(|| Handle::stdin().ok(), handle);
    source.is_some() && source == handle(output)
}

fn readers_of(source: Source<'_>) -> Readers {
    let of_standard_input = || {
        let metadata = Handle::stdin().and_then(|handle| handle.as_file().metadata());
        metadata.map_or(Readers::Owner, |metadata| Readers::of_metadata(&metadata))
    };
    source.map_or_else(of_standard_input, Readers::of)
}

/// Whether a source can be read a second time, as a pipe cannot.
pub(crate) fn is_stored(source: Source<'_>) -> bool {
    let metadata = source.map_or_else(|| Handle::stdin()?.as_file().metadata(), Path::metadata);
    metadata.is_ok_and(|metadata| metadata.is_file() || metadata.is_dir())
}

impl Output {
    fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }

    pub(crate) fn open(&self) -> Result<Replacement> {
        let file = Replacement::new(&self.path, self.readers).with_context(|| self.failure())?;
        signals::set_draft(file.draft());
        Ok(file)
    }

    pub(crate) fn commit(&self, file: Replacement) -> Result<()> {
        let outcome = file.commit().with_context(|| self.failure());
        signals::set_draft(None);
        outcome
    }

    pub(crate) fn write(&self, bytes: &[u8]) -> Result<()> {
        let mut file = self.open()?;
        file.write_all(bytes).with_context(|| self.failure())?;
        self.commit(file)
    }

    pub(crate) fn save(&self, model: &AnyModel) -> Result<()> {
        let mut file = self.open()?;
        model.write_to(&mut file).with_context(|| self.failure())?;
        self.commit(file)
    }

    /// Waits for any other command that is changing it.
    pub(crate) fn lock(&self) -> Result<Lock> {
        let name = self.path.display();
        let waiting =
            || terminal::note(format_args!("waiting for another command that is changing {name}"));
        Lock::acquire(&self.path, waiting)
            .with_context(|| format!("cannot lock {name}, or write beside it"))
    }

    /// A model file beside this one, for the same readers, unless something else has its name.
    pub(crate) fn beside(&self, extension: &str) -> Option<Self> {
        let path = self.path.with_added_extension(extension);
        let is_free = !path.exists()
            || FileKind::of_file(&path).is_ok_and(|kind| kind == Some(FileKind::Model));
        is_free.then(|| Self { path, readers: self.readers.and(Readers::of(&self.path)) })
    }
}

/// Opens a model file, and removes any draft of it that a killed command left.
pub(crate) fn load(path: &Path) -> Result<AnyModel> {
    files::clear_leftovers(path);
    Ok(AnyModel::load(path)?)
}
