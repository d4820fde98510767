//! Which project an event or a command is about.

use std::path::{Path, PathBuf};

use super::worktree;
use crate::error::{Error, Result};
use crate::model::Call;
use crate::policy::POLICY_FILE;
use crate::state::whereabouts::{self, Roots, Whereabouts};
use crate::state::{Project, cleanup};
use crate::tree::git::Repo;

/// The kind of event that looks for its project.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lookup {
    /// A session's start, a prompt or the like, at which a new policy is adopted.
    Start,
    Stop,
    /// A tool call or a session's end, which matters only where a turn is already gated.
    Passing,
}

fn canonical(dir: &Path) -> PathBuf {
    dunce::canonicalize(dir).unwrap_or_else(|_| dir.to_owned())
}

/// The nearest directory at or above `dir` that has a policy, or had one that is still in force.
pub fn root_above(dir: &Path) -> Option<PathBuf> {
    // State that cannot be read may hold a policy, and opening it will name the problem.
    let remembers_one = |project: Project| {
        project
            .peek()
            .map_or(true, |state| state.is_some_and(|state| state.policies.current().is_some()))
    };
    let has_policy = |root: &&Path| {
        root.join(POLICY_FILE).symlink_metadata().is_ok()
            || Project::at(root)
                .is_ok_and(|project| project.state_file().exists() && remembers_one(project))
    };
    canonical(dir).ancestors().find(has_policy).map(Path::to_owned)
}

/// The nearest directory at or above `dir` whose policy is in `commit`.
pub fn root_in_commit(dir: &Path, commit: &str) -> Result<Option<PathBuf>> {
    let dir = canonical(dir);
    let Some(innermost) = Repo::containing(&dir) else {
        return Ok(None);
    };
    for root in dir.ancestors().take_while(|root| root.starts_with(&innermost.top)) {
        if let Some(repo) = Repo::containing(root)
            && repo.text_in(commit, POLICY_FILE)?.is_some()
        {
            return Ok(Some(root.to_owned()));
        }
    }
    Ok(None)
}

/// For a command: the project of the caller's session, or else the one around `cwd`.
pub fn root_for_command(cwd: &Path, session: Option<&str>) -> Result<PathBuf> {
    let here = root_above(cwd);
    let roots = session.and_then(whereabouts::recall).and_then(|known| known.roots);
    let of_session =
        roots.map(|Roots { home, .. }| worktree::counterpart(&home, cwd).unwrap_or(home));
    // An agent may well run a command in some other project than its own.
    let of_session = of_session.filter(|root| here.is_none() || canonical(cwd).starts_with(root));
    of_session.or(here).ok_or_else(|| {
        Error::new(format!("there is no {POLICY_FILE} in this directory or above it"))
            .fix("run `notyet init` in the project's root.")
    })
}

/// The worktree that the chosen or most recent session has moved into, or else this project.
/// With `unless_open`, findings that are open here keep the command here.
pub fn following(project: Project, session: Option<&str>, unless_open: bool) -> Result<Project> {
    let Some(state) = project.peek()? else {
        return Ok(project);
    };
    let session = session.or(state.sessions.latest().map(|session| session.id()));
    let roots = session.and_then(whereabouts::recall).and_then(|known| known.roots);
    let stays = unless_open && !state.ledger.open().is_empty();
    match roots.filter(|roots| roots.home == project.root && roots.current.is_dir() && !stays) {
        Some(roots) => Project::at(&roots.current),
        None => Ok(project),
    }
}

/// `None` if the session has no policy. If it has moved into another worktree, its turn follows.
pub fn for_call(call: &Call, lookup: Lookup) -> Result<Option<Project>> {
    let known = whereabouts::recall(&call.session);
    let start =
        known.as_ref().map_or_else(|| canonical(&call.start_dir), |known| known.start.clone());
    let remembered =
        known.as_ref().and_then(|known| known.roots.clone()).filter(|roots| roots.home.is_dir());
    let began_with_none = known.as_ref().is_some_and(|known| known.roots.is_none());
    let found = || {
        home_of(&start, lookup, began_with_none).map(|home| Roots { current: home.clone(), home })
    };
    let Some(previous) = remembered.or_else(found) else {
        if lookup == Lookup::Start && known.is_none() {
            // With no policy the hook is silent, even about unwritable state.
            let _ = whereabouts::remember(
                &call.session,
                &Whereabouts { start, roots: None, is_due: false },
            );
            cleanup::expire_shared_state();
        }
        return Ok(None);
    };
    let roots = Roots { current: current_root(&previous, &call.cwd), ..previous.clone() };
    let project = Project::at(&roots.current)?;
    if roots.current != previous.current {
        worktree::carry_session(call, &Project::at(&previous.current)?, &project, &roots.home)?;
    }
    let now = Whereabouts { start, roots: Some(roots), is_due: false };
    if known.as_ref() != Some(&now) {
        whereabouts::remember(&call.session, &now)?;
    }
    Ok(Some(project))
}

/// `began_with_none` says that the turn's prompt found no policy.
fn home_of(start: &Path, lookup: Lookup, began_with_none: bool) -> Option<PathBuf> {
    // With no commit, or no git, nothing shows that there ever was a policy.
    let committed = || root_in_commit(start, "HEAD").ok().flatten();
    match lookup {
        Lookup::Passing if began_with_none => None,
        // A first policy is adopted at the next prompt, but one that a branch has is in force at once.
        Lookup::Stop if began_with_none => root_above(start).and_then(|_| committed()),
        // With no prompt to show us the policy, the agent may have deleted it.
        Lookup::Stop => root_above(start).or_else(committed),
        Lookup::Start | Lookup::Passing => root_above(start),
    }
}

fn current_root(previous: &Roots, cwd: &Path) -> PathBuf {
    let Roots { home, current } = previous;
    if let Some(root) = worktree::counterpart(home, cwd) {
        return root;
    }
    // A `cd` to somewhere outside every worktree leaves the session where it was.
    let is_elsewhere = || !canonical(cwd).starts_with(home) && Repo::containing(cwd).is_none();
    let stays = current != home && current.is_dir() && (cwd.starts_with(current) || is_elsewhere());
    if stays { current.clone() } else { home.clone() }
}
