//! Saved file contents that git does not have, by content id.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::Result;

/// Of a larger file only the hash is kept.
pub const MAX_SAVED_BYTES: u64 = 8 << 20;
/// One event never copies more than this.
const MAX_BYTES_AN_EVENT: u64 = 512 << 20;
/// What even an empty file costs on disk.
const BLOCK: u64 = 4096;

pub struct Contents {
    dir: PathBuf,
    written: AtomicU64,
}

impl Contents {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, written: AtomicU64::new(0) }
    }

    /// Not atomic, for speed: a torn file has the wrong length, and readers check the hash.
    pub fn save(&self, id: &str, bytes: &[u8]) -> Result<()> {
        let path = self.dir.join(id);
        let length = bytes.len() as u64;
        if self.written.load(Ordering::Relaxed) + length > MAX_BYTES_AN_EVENT
            || path.metadata().is_ok_and(|saved| saved.len() == length)
        {
            return Ok(());
        }
        self.written.fetch_add(length.max(BLOCK), Ordering::Relaxed);
        super::open_private(&path, fs::File::options().write(true).truncate(true))?
            .write_all(bytes)
            .map_err(|error| super::unwritable(&path, &error))
    }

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
