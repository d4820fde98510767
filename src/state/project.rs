//! A project's root, and where its state is kept.

use std::path::{Path, PathBuf};

use super::format;
use super::shared::State;
use crate::check::command::log_path;
use crate::error::Result;
use crate::store;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub root: PathBuf,
    /// The folder of its state.
    pub dir: PathBuf,
}

impl Project {
    pub fn at(root: &Path) -> Result<Self> {
        Ok(Self::with_state_in(root, &store::state_dir()?))
    }

    pub fn with_state_in(root: &Path, state_dir: &Path) -> Self {
        let name = store::file_name(root.as_os_str().as_encoded_bytes());
        Self { root: root.to_owned(), dir: state_dir.join("checkouts").join(name) }
    }

    pub fn state_file(&self) -> PathBuf {
        self.dir.join("state.json")
    }

    pub fn archive_dir(&self) -> PathBuf {
        self.dir.join("sessions")
    }

    pub fn archive_path(&self, session: &str) -> PathBuf {
        self.archive_dir().join(store::file_name(session.as_bytes()))
    }

    pub fn log_dir(&self) -> PathBuf {
        self.dir.join("logs")
    }

    pub fn log_path(&self, check: &str) -> PathBuf {
        log_path(&self.log_dir(), check)
    }

    pub fn counts_dir(&self) -> PathBuf {
        self.dir.join("counts")
    }

    /// When a hook last ran here, in seconds since the epoch, and for which host.
    pub fn last_fired(&self) -> Result<Option<(u64, String)>> {
        Ok(self.peek()?.and_then(|state| state.last_fired))
    }

    /// The state as it was last saved, read with no lock. `None` if there is none to read.
    pub fn peek(&self) -> Result<Option<State>> {
        let path = self.state_file();
        match store::read(&path)? {
            Some(bytes) => format::decode_state(&bytes, &path),
            None => Ok(None),
        }
    }
}
