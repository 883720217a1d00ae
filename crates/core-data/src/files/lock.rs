//! Taking turns at changing a file.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{is_at, is_special, through_links};

/// How often, and after what pause, a file is tried again that Windows is about to delete.
const MAX_RETRIES: usize = 100;
const PAUSE: Duration = Duration::from_millis(20);

/// The sole right to replace a file, held from loading it to saving it, so that two processes at
/// once cannot lose one's work. Saving replaces the file itself, so the lock is on an empty one
/// beside it. The system frees it if its holder is killed.
#[derive(Debug)]
pub struct Lock {
    /// `None` for a device or a pipe, which needs no lock.
    held: Option<(PathBuf, File)>,
}

impl Lock {
    /// Takes the lock. If another process holds it, this calls `before_waiting`, and waits.
    pub fn acquire(path: impl AsRef<Path>, before_waiting: impl Fn()) -> io::Result<Self> {
        if is_special(path.as_ref()) {
            return Ok(Self { held: None });
        }
        let (mut path, mut retries) =
            (through_links(path.as_ref())?.with_added_extension("glassbox-lock"), 0);
        loop {
            let file = match open(&path) {
                Ok(file) => file,
                Err(error) if is_pending_delete(&error) && retries < MAX_RETRIES => {
                    retries += 1;
                    std::thread::sleep(PAUSE);
                    continue;
                }
                // A holder leaves its file readable, so this one is stale. Where it cannot be
                // removed, as in `/tmp`, neither could another user replace our file.
                Err(error)
                    if cfg!(unix)
                        && error.kind() == ErrorKind::PermissionDenied
                        && path.exists() =>
                {
                    if fs::remove_file(&path).is_err() {
                        path.add_extension("next");
                    }
                    continue;
                }
                Err(error) => return Err(error),
            };
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) => {
                    before_waiting();
                    file.lock()?;
                }
            }
            // The last holder removed its file; only the one now at the path counts.
            if is_at(&file, &path)? {
                return Ok(Self { held: Some((path, file)) });
            }
        }
    }
}

/// Opens the file, or creates it so that any user can.
fn open(path: &Path) -> io::Result<File> {
    loop {
        match File::create_new(path) {
            Ok(file) => {
                #[cfg(unix)]
                let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
                return Ok(file);
            }
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            Err(_) if path.is_symlink() || is_special(path) => {
                return Err(io::Error::other(format!(
                    "{} is not a lock file; remove it",
                    path.display()
                )));
            }
            // Locking needs the right to write only on a network.
            Err(_) => match File::options()
                .read(true)
                .write(true)
                .open(path)
                .or_else(|_| File::open(path))
            {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                opened => return opened,
            },
        }
    }
}

/// Windows refuses to open a file that is deleted but still open, with either of these errors.
fn is_pending_delete(error: &io::Error) -> bool {
    const ACCESS_DENIED: i32 = 5;
    const DELETE_PENDING: i32 = 303;
    cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | DELETE_PENDING))
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.held.as_ref().map(|(path, _)| fs::remove_file(path));
    }
}
