//! Replacing a file in one step.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::{Readers, folder_of, is_at, is_special, readers, through_links};

const DRAFT_EXTENSION: &str = "glassbox-draft";
/// The most drafts of one file at a time.
const MAX_DRAFTS: usize = 100;

/// A file's new content. It is written to a draft beside the file, which takes the file's place on
/// [`commit`](Self::commit) and is removed otherwise, so a failure leaves the old file whole.
///
/// A link is written through. A device or a pipe is written to at once.
#[derive(Debug)]
pub struct Replacement {
    /// The draft is locked, which tells it from one that a killed process left.
    file: File,
    draft: Option<PathBuf>,
    path: PathBuf,
}

impl Replacement {
    /// A file that exists keeps its mode and group. A new one is for no more than these `readers`.
    pub fn new(path: impl AsRef<Path>, readers: Readers) -> io::Result<Self> {
        let path = path.as_ref();
        if is_special(path) {
            return Ok(Self { file: File::create(path)?, draft: None, path: path.to_owned() });
        }
        let path = through_links(path)?;
        clear_folder(folder_of(&path));
        let old = path.metadata().ok();
        for number in 0..MAX_DRAFTS {
            let draft = draft_path(&path, number);
            let file = match readers::create(&draft, old.as_ref(), readers) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                created => created?,
            };
            // Until it is locked, another process may take it for a leftover.
            if !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && is_at(&file, &draft)? {
                return Ok(Self { file, draft: Some(draft), path });
            }
        }
        Err(io::Error::other("too many others are writing it"))
    }

    /// Where the content is until it is committed.
    pub fn draft(&self) -> Option<&Path> {
        self.draft.as_deref()
    }

    /// Puts the new content in the file's place, durably.
    pub fn commit(mut self) -> io::Result<()> {
        let Some(draft) = &self.draft else { return Ok(()) };
        self.file.sync_all()?;
        fs::rename(draft, &self.path)?;
        self.draft = None;
        // Not every system can sync a folder.
        let _ = File::open(folder_of(&self.path)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        let _ = self.draft.as_ref().map(fs::remove_file);
    }
}

fn draft_path(path: &Path, number: usize) -> PathBuf {
    // A name has at most 255 bytes.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!(
        ".{}.{number}.{DRAFT_EXTENSION}",
        &name[..name.floor_char_boundary(200)]
    ))
}

/// Removes the drafts that killed processes left beside a file. Every [`Replacement`] does this too.
pub fn clear_leftovers(path: impl AsRef<Path>) {
    if let Ok(path) = through_links(path.as_ref()) {
        clear_folder(folder_of(&path));
    }
}

fn clear_folder(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let is_draft = entry.file_name().as_encoded_bytes().ends_with(DRAFT_EXTENSION.as_bytes());
        if is_draft
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
            && is_at(&file, &entry.path()).unwrap_or(false)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
