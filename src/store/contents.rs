//! Saved file contents that git does not have, by content id.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::files;
use crate::error::Result;

/// Of a larger file only the hash is kept.
pub const MAX_SAVED_BYTES: u64 = 8 << 20;
/// What even an empty file costs on disk.
const BLOCK: u64 = 4096;

pub struct Contents {
    dir: PathBuf,
    written: AtomicU64,
}

impl Contents {
    /// `dir` is the checkout's folder in the state.
    pub fn of_checkout(dir: &Path) -> Self {
        Self { dir: dir.join("contents"), written: AtomicU64::new(0) }
    }

    /// Not atomic, for speed: a torn file has the wrong length, and readers check the hash.
    /// Nothing is truncated, so two processes may save the same content at once.
    pub fn save(&self, id: &str, bytes: &[u8]) -> Result<()> {
        let path = self.dir.join(id);
        let length = bytes.len() as u64;
        if path.metadata().is_ok_and(|saved| saved.len() == length) {
            return Ok(());
        }
        self.written.fetch_add(length.max(BLOCK), Ordering::Relaxed);
        let mut file = files::open_private(&path, fs::File::options().write(true))?;
        file.write_all(bytes).map_err(|error| files::unwritable(&path, &error))
    }

    /// `None` if it is lost, whatever the reason. Callers then turn to git, or say so.
    pub fn load(&self, id: &str) -> Option<Vec<u8>> {
        fs::read(self.dir.join(id)).ok()
    }

    /// The disk space taken since the last call.
    pub fn take_written(&self) -> u64 {
        self.written.swap(0, Ordering::Relaxed)
    }

    pub fn keep_only(&self, ids: &HashSet<String>) {
        for entry in fs::read_dir(&self.dir).into_iter().flatten().flatten() {
            if !entry.file_name().to_str().is_some_and(|name| ids.contains(name)) {
                // Whatever is left is tried again at the next clean-up.
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
