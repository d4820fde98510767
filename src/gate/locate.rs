//! Which project an event or a command is about.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::state::State;
use super::{Call, worktree};
use crate::check::command::log_path;
use crate::error::{Error, Result};
use crate::policy::POLICY_FILE;
use crate::store::{self, Lock};
use crate::tree::RelPath;
use crate::tree::git::Repo;

/// A session's record is rewritten this often, so that one in use never expires.
const REFRESH_SECONDS: u64 = 24 * 3600;
/// The holder is a stop, which ends at its deadline; this only guards against one that is frozen.
const SESSION_PATIENCE: Duration = Duration::from_secs(3600);

/// A project's root, and where its state is kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub root: PathBuf,
    pub(super) dir: PathBuf,
}

/// Where a session belongs. It is remembered, so that a `cd` changes nothing.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct Whereabouts {
    start: RelPath,
    /// The project that it started in, and the one that it is in now. `None` with no policy.
    roots: Option<(RelPath, RelPath)>,
    written_at: u64,
}

fn canonical(dir: &Path) -> PathBuf {
    dunce::canonicalize(dir).unwrap_or_else(|_| dir.to_owned())
}

fn session_path(session: &str) -> Result<PathBuf> {
    Ok(store::state_dir()?.join("sessions").join(store::file_name(session.as_bytes())))
}

fn recall(session: &str) -> Option<Whereabouts> {
    serde_json::from_slice(&store::read(&session_path(session).ok()?).ok()??).ok()
}

/// Makes the calls of one session take turns.
pub fn lock_session(call: &Call) -> Result<Lock> {
    Lock::acquire(&session_path(&call.session)?.with_extension("lock"), SESSION_PATIENCE)?
        .ok_or_else(|| Error::new("an earlier stop of this session is still being judged"))
}

impl Project {
    pub(super) const STATE_FILE: &str = "state.json";

    pub fn at(root: &Path) -> Result<Self> {
        Ok(Self::with_state_in(root, &store::state_dir()?))
    }

    pub fn with_state_in(root: &Path, state_dir: &Path) -> Self {
        let name = store::file_name(root.as_os_str().as_encoded_bytes());
        Self { root: root.to_owned(), dir: state_dir.join("checkouts").join(name) }
    }

    pub(super) fn state_file(&self) -> PathBuf {
        self.dir.join(Self::STATE_FILE)
    }

    pub fn log_path(&self, check: &str) -> PathBuf {
        log_path(&self.dir.join("logs"), check)
    }

    /// The nearest directory at or above `dir` that has a policy, or had one that is still in force.
    pub fn root_above(dir: &Path) -> Option<PathBuf> {
        let has_pinned_policy = |root: &Path| {
            let path = Self::at(root).ok()?.state_file();
            State::decode(&store::read(&path).ok()??, &path).ok()??.0.pinned
        };
        let has_policy = |root: &&Path| {
            root.join(POLICY_FILE).symlink_metadata().is_ok() || has_pinned_policy(root).is_some()
        };
        canonical(dir).ancestors().find(has_policy).map(Path::to_owned)
    }

    /// The nearest directory at or above `dir` whose policy is in `commit`.
    pub fn root_in_commit(dir: &Path, commit: &str) -> Result<Option<PathBuf>> {
        let repos = canonical(dir).ancestors().map_while(Repo::containing).collect::<Vec<_>>();
        // An outer repository does not have the commit.
        for repo in repos.iter().filter(|repo| repo.top == repos[0].top) {
            if repo.text_in(commit, POLICY_FILE)?.is_some() {
                return Ok(Some(repo.prefix.under(&repo.top)));
            }
        }
        Ok(None)
    }

    /// For a command: the project of the caller's session, or else the one around `cwd`.
    pub fn root_for_command(cwd: &Path, session: Option<&str>) -> Result<PathBuf> {
        let here = Self::root_above(cwd);
        let of_session = session.and_then(recall).and_then(|known| known.roots).map(|(home, _)| {
            let home = home.to_path_buf();
            worktree::counterpart(&home, cwd).unwrap_or(home)
        });
        // An agent may well run a command in some other project than its own.
        let of_session =
            of_session.filter(|root| here.is_none() || canonical(cwd).starts_with(root));
        of_session.or(here).ok_or_else(|| {
            Error::new(format!("there is no {POLICY_FILE} in this directory or above it"))
                .fix("run `notyet init` in the project's root.")
        })
    }

    /// The worktree that the chosen or most recent session has moved into, or else this project.
    /// With `unless_open`, findings that are open here keep the command here.
    pub fn following(self, session: Option<&str>, unless_open: bool) -> Result<Self> {
        let path = self.state_file();
        let Some((state, sessions)) =
            store::read(&path)?.map(|bytes| State::decode(&bytes, &path)).transpose()?.flatten()
        else {
            return Ok(self);
        };
        let session = session.or(sessions.last().map(|session| session.id.as_str()));
        let roots = session.and_then(recall).and_then(|known| known.roots);
        let moved = roots
            .filter(|(home, _)| home.to_path_buf() == self.root)
            .map(|(_, now)| now.to_path_buf());
        let stays = unless_open && state.open.iter().next().is_some();
        moved.filter(|root| root.is_dir() && !stays).map_or(Ok(self), |root| Self::at(&root))
    }

    /// `None` if the session has no policy. If it has moved into another worktree, its turn follows.
    pub(super) fn for_call(call: &Call, is_stop: bool) -> Result<Option<Self>> {
        let known = recall(&call.session);
        let start = known
            .as_ref()
            .map_or_else(|| canonical(&call.start_dir), |known| known.start.to_path_buf());
        let roots = known.as_ref().and_then(|known| known.roots.as_ref());
        let roots = roots
            .map(|(home, current)| (home.to_path_buf(), current.to_path_buf()))
            .filter(|(home, _)| home.is_dir());
        let roots = match roots {
            Some(roots) => Some(roots),
            // A first policy is adopted at the next prompt.
            None if is_stop && known.as_ref().is_some_and(|known| known.roots.is_none()) => {
                return Ok(None);
            }
            None => {
                // With no prompt to show us the policy, the agent may have deleted it.
                let deleted =
                    || is_stop.then(|| Self::root_in_commit(&start, "HEAD").ok()?).flatten();
                Self::root_above(&start).or_else(deleted).map(|home| (home.clone(), home))
            }
        };
        let mut now =
            Whereabouts { start: RelPath::verbatim(&start), roots: None, written_at: store::now() };
        let Some((home, previous)) = roots else {
            if !is_stop && known.is_none() {
                // With no policy the hook is silent, even about unwritable state.
                let _ = remember(call, &now);
                super::tidy::expire_shared_state();
            }
            return Ok(None);
        };
        let stays = call.cwd.starts_with(&previous) && previous != home && previous.is_dir();
        let is_elsewhere = !canonical(&call.cwd).starts_with(&home)
            && previous.is_dir()
            && Repo::containing(&call.cwd).is_none();
        let root = match worktree::counterpart(&home, &call.cwd) {
            Some(root) => root,
            None if stays || is_elsewhere => previous.clone(),
            None => home.clone(),
        };
        let project = Self::at(&root)?;
        if root != previous {
            worktree::carry_session(call, &Self::at(&previous)?, &project, &home)?;
        }
        now.roots = Some((RelPath::verbatim(&home), RelPath::verbatim(&root)));
        if known.is_none_or(|known| {
            known.roots != now.roots || known.written_at.abs_diff(now.written_at) > REFRESH_SECONDS
        }) {
            remember(call, &now)?;
        }
        Ok(Some(project))
    }
}

fn remember(call: &Call, whereabouts: &Whereabouts) -> Result<()> {
    store::write_private(
        &session_path(&call.session)?,
        &serde_json::to_vec(whereabouts).unwrap_or_default(),
    )
}
