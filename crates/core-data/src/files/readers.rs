//! Who may read a file.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

/// Who may read some data, by its Unix mode. On other systems a new file takes its folder's rights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    /// Its owner alone.
    Owner,
    /// Also the members of this group.
    Group(u32),
    /// Every user.
    Anyone,
}

impl Readers {
    /// Those who may read a file, or all the files in a folder. A pipe is its owner's.
    pub fn of(path: &Path) -> Self {
        let own = path.metadata().map_or(Self::Anyone, |metadata| Self::of_metadata(&metadata));
        let entries = path.read_dir().into_iter().flatten().flatten();
        let parts = entries.filter(|entry| !entry.path().is_symlink() || entry.path().is_file());
        parts.map(|part| Self::of(&part.path())).fold(own, Self::and)
    }

    /// Those who may read a file with this metadata.
    pub fn of_metadata(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        match metadata.mode() & 0o044 {
            _ if !metadata.is_file() && !metadata.is_dir() => Self::Owner,
            0o044 => Self::Anyone,
            0o040 => Self::Group(metadata.gid()),
            _ => Self::Owner,
        }
        #[cfg(not(unix))]
        {
            let _ = metadata;
            Self::Anyone
        }
    }

    /// Those who may read both.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Anyone, only) | (only, Self::Anyone) => only,
            _ if self == other => self,
            _ => Self::Owner,
        }
    }
}

/// Creates a file with the rights of the `old` one that it is to replace, or else for `readers`.
#[cfg(unix)]
pub(super) fn create(path: &Path, old: Option<&Metadata>, readers: Readers) -> io::Result<File> {
    let (mode, group) = match (old, readers) {
        (Some(old), _) => (0o600, Some(old.gid())),
        (None, Readers::Owner) => (0o600, None),
        (None, Readers::Group(group)) => (0o660, Some(group)),
        (None, Readers::Anyone) => (0o666, None),
    };
    let file = OpenOptions::new().read(true).write(true).create_new(true).mode(mode).open(path)?;
    let Some(group) = group else { return Ok(file) };
    let (created, owner) = (file.metadata()?, old.map(Metadata::uid));
    // Only root may give a file away, and others only to a group of their own.
    let has_group = fchown(&file, owner, Some(group)).is_ok()
        || created.gid() == group
        || fchown(&file, None, Some(group)).is_ok();
    let mode = old.unwrap_or(&created).mode() & 0o777;
    let without_group = mode & 0o707 | (mode & 0o007) << 3;
    // Some file systems have no modes to set.
    let _ = file.set_permissions(PermissionsExt::from_mode(if has_group {
        mode
    } else {
        without_group
    }));
    Ok(file)
}

#[cfg(not(unix))]
pub(super) fn create(path: &Path, _: Option<&Metadata>, _: Readers) -> io::Result<File> {
    OpenOptions::new().read(true).write(true).create_new(true).open(path)
}
