//! The one error type: a cause, and the fix where one is known.

use std::fmt::Display;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Something that the person has to put right.
    Other,
    /// Stored snapshots cannot be read; the gate recovers by starting them again.
    DamagedSnapshots,
    /// Another process is running this checkout's commands; the gate waits and starts again.
    Busy,
    /// The state directory cannot be written.
    Unwritable,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}{}", fix.as_ref().map(|fix| format!("\nFix: {fix}")).unwrap_or_default())]
pub struct Error {
    pub kind: ErrorKind,
    pub cause: String,
    pub fix: Option<String>,
}

impl Error {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Other, cause: cause.into(), fix: None }
    }

    #[must_use]
    pub fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }

    #[must_use]
    pub fn fix(mut self, fix: impl Into<String>) -> Self {
        self.fix = Some(fix.into());
        self
    }
}

/// Says what was being done when a library call failed.
pub trait Context<T> {
    /// Gives "cannot `verb` `path`: cause".
    fn on_path(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn on_path(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::new(format!("cannot {verb} {}: {cause}", path.display())))
    }
}
