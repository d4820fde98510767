//! Exclusive file locks, which the system releases if we are killed.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use super::files;
use crate::error::Result;

/// Held until dropped.
pub struct Lock {
    _file: File,
    /// Whether someone else had it first.
    pub waited: bool,
}

impl Lock {
    /// `None` if another process holds it for longer than `patience`.
    pub fn acquire(path: &Path, patience: Duration) -> Result<Option<Self>> {
        let file = files::open_private(path, File::options().write(true))?;
        let started = Instant::now();
        let mut waited = false;
        loop {
            match file.try_lock() {
                Ok(()) => {
                    return Ok(Some(Self { _file: file, waited }));
                }
                Err(TryLockError::Error(error)) => return Err(files::unwritable(path, &error)),
                Err(TryLockError::WouldBlock) if started.elapsed() >= patience => return Ok(None),
                Err(TryLockError::WouldBlock) => waited = true,
            }
            let pause = started.elapsed() / 8;
            std::thread::sleep(pause.clamp(Duration::from_micros(500), Duration::from_millis(20)));
        }
    }
}
