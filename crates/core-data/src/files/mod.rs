//! Writing files without losing or leaking any.
//!
//! A [`Replacement`] takes a file's place in one step, and is read by no more than its [`Readers`].
//! A [`FileKind`] tells what would be replaced, and a [`Lock`] makes writers take turns.

mod kind;
mod lock;
mod readers;
mod replacement;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub use kind::FileKind;
pub use lock::Lock;
pub use readers::Readers;
pub use replacement::{Replacement, clear_leftovers};
use same_file::Handle;

/// The file that a path leads to, which need not exist. Renaming over a link would replace the
/// link, and leave the old file behind it.
fn through_links(path: &Path) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else { return Ok(path) };
        path = folder_of(&path).join(target);
    }
    Err(io::Error::other("its links lead round in a circle"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether it is a device or a pipe, which is written to and never replaced.
fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// Whether an open file is still the one at a path. Another process may have removed it.
fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    let held = Handle::from_file(file.try_clone()?)?;
    Ok(Handle::from_path(path).is_ok_and(|current| current == held))
}
