//! Which project a session belongs to. It is remembered, so that a `cd` changes nothing.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::format;
use crate::error::{Error, Result};
use crate::store::{self, Lock};
use crate::tree::RelPath;

/// A session's record is rewritten this often, so that one in use never expires.
const REFRESH_SECONDS: u64 = 24 * 3600;
/// The holder is a stop, which ends at its deadline. This only guards against one that is frozen.
const SESSION_PATIENCE: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, PartialEq)]
pub struct Whereabouts {
    /// The folder in which the session started.
    pub start: PathBuf,
    /// `None` with no policy.
    pub roots: Option<Roots>,
    /// It was written so long ago that it should be written again.
    pub is_due: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Roots {
    /// The project that the session started in.
    pub home: PathBuf,
    /// The same project in the worktree that the session is in now.
    pub current: PathBuf,
}

#[derive(Deserialize, Serialize)]
struct StoredWhereabouts {
    start: RelPath,
    roots: Option<(RelPath, RelPath)>,
    written_at: u64,
}

fn path(session: &str) -> Result<PathBuf> {
    Ok(store::state_dir()?.join("sessions").join(store::file_name(session.as_bytes())))
}

/// `None` if it is missing or damaged. Each event also says where its session is.
pub fn recall(session: &str) -> Option<Whereabouts> {
    let bytes = store::read(&path(session).ok()?).ok()??;
    let stored: StoredWhereabouts = serde_json::from_slice(&bytes).ok()?;
    Some(Whereabouts {
        start: stored.start.to_path_buf(),
        roots: stored.roots.map(|(home, current)| Roots {
            home: home.to_path_buf(),
            current: current.to_path_buf(),
        }),
        is_due: stored.written_at.abs_diff(store::now()) > REFRESH_SECONDS,
    })
}

pub fn remember(session: &str, whereabouts: &Whereabouts) -> Result<()> {
    let roots = whereabouts.roots.as_ref();
    let stored = StoredWhereabouts {
        start: RelPath::verbatim(&whereabouts.start),
        roots: roots
            .map(|roots| (RelPath::verbatim(&roots.home), RelPath::verbatim(&roots.current))),
        written_at: store::now(),
    };
    store::write_private(&path(session)?, &format::encode(&stored)?)
}

/// Makes the stops and commands of one session take turns.
pub fn lock(session: &str) -> Result<Lock> {
    Lock::acquire(&path(session)?.with_extension("lock"), SESSION_PATIENCE)?
        .ok_or_else(|| Error::new("an earlier stop of this session is still being judged"))
}
