//! Writing files without losing any.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;

use crate::settings::Usage;
use crate::terminal;

/// Refuses an output that is an input, under any name or link. `None` is standard input.
pub(crate) fn refuse_overwriting(output: &Path, input: Option<&Path>) -> Result<()> {
    // Opening a named pipe would wait, or take its reader's place.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let input = input.map_or_else(|| Handle::stdin().ok(), handle);
    if input.is_some() && input == handle(output) {
        let problem = "is an input of this command; write to another file";
        return Err(Usage(format!("{} {problem}", output.display())).into());
    }
    Ok(())
}

/// The sole right to replace a model file, held from loading it to saving it, so that two commands
/// at once cannot lose one's rows. Saving replaces the model's own file, so the lock is on another.
pub(crate) struct ModelLock {
    path: PathBuf,
    _held: Handle,
}

impl ModelLock {
    /// Waits for any other command that holds it. A device or a pipe needs none.
    pub(crate) fn acquire(model: &Path) -> Result<Option<Self>> {
        ensure!(!model.is_dir(), "{} is a folder, not a model file", model.display());
        if model.exists() && !model.is_file() {
            return Ok(None);
        }
        let path = model.canonicalize().unwrap_or_else(|_| model.to_owned());
        let path = path.with_added_extension("glassbox-lock");
        let failure = || format!("cannot write beside {}", model.display());
        loop {
            let file = File::options()
                .append(true)
                .read(true)
                .create(true)
                .open(&path)
                .with_context(failure)?;
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                terminal::note(format_args!(
                    "waiting for another command that is changing {}",
                    model.display()
                ));
                file.lock().with_context(failure)?;
            }
            // The last holder removed its file; only the one now at the path counts.
            let held = Handle::from_file(file).with_context(failure)?;
            if Handle::from_path(&path).is_ok_and(|current| current == held) {
                return Ok(Some(Self { path, _held: held }));
            }
        }
    }
}

impl Drop for ModelLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
