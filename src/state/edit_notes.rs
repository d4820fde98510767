//! The notes that edit tools leave for the next sweep. Each is a file of its own, so writing one
//! takes no lock, and a kill leaves all of it or none.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::format;
use super::project::Project;
use crate::error::{Context, Result};
use crate::model::EditNote;
use crate::store;

fn dir(project: &Project) -> PathBuf {
    project.dir.join("edits")
}

pub fn leave(project: &Project, note: &EditNote) -> Result<()> {
    let nanoseconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    let name = format!("{nanoseconds:024}-{}", std::process::id());
    store::write_private(&dir(project).join(name), &format::encode(note)?)
}

/// From the earliest to the latest.
pub fn waiting(project: &Project) -> Result<Vec<PathBuf>> {
    let dir = dir(project);
    let entries = match fs::read_dir(&dir) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.on_path("read state from", &dir)?,
    };
    let mut paths = Vec::new();
    for entry in entries {
        let entry = entry.on_path("read state from", &dir)?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// `None` if it is damaged, so that nobody can say whose it was.
pub fn read(path: &Path) -> Result<Option<EditNote>> {
    Ok(store::read(path)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}
