//! Keeps the state bounded: old sessions leave the state file and then expire, and snapshots and
//! contents that nothing refers to are collected.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::checkout::Checkout;
use super::project::Project;
use super::shared::State;
use super::{edit_notes, format};
use crate::error::Result;
use crate::model::{Session, Turn};
use crate::store;
use crate::tree::Version;

const DAY: u64 = 24 * 3600;
const LIFETIME: u64 = 30 * DAY;
/// Idle sessions that keep their last turn, for `restore` and for late notifications.
const KEPT_SESSIONS: usize = 4;
/// Even sessions that never stopped make way after this many.
const MAX_SESSIONS: usize = 40;

pub fn tidy(checkout: &mut Checkout) -> Result<()> {
    archive_sessions(&checkout.project, &mut checkout.state)?;
    let now = store::now();
    if checkout.state.tidied_at.abs_diff(now) > DAY {
        checkout.state.tidied_at = now;
        checkout.state.ledger.expire(now.saturating_sub(LIFETIME));
        expired_in(&checkout.project.archive_dir()).for_each(|path| drop(fs::remove_file(path)));
        expire_shared_state();
    }
    if checkout.tree.has_much_garbage(&checkout.state.tree) && checkout.try_commands()? {
        collect_garbage(checkout)?;
    }
    Ok(())
}

/// Every event reads and writes the state file, so it holds only the sessions in use.
pub fn archive_sessions(project: &Project, state: &mut State) -> Result<()> {
    let has_expired =
        |session: &Session| store::now().saturating_sub(session.presence().last_seen) > LIFETIME;
    let is_old = |(newer, session): &(usize, &Session)| {
        let kept = if session.turn().is_some_and(Turn::is_unfinished) {
            MAX_SESSIONS
        } else {
            KEPT_SESSIONS
        };
        has_expired(session) || *newer >= kept
    };
    let old = state.sessions.iter().rev().enumerate().filter(is_old);
    let old: Vec<String> = old.map(|(_, session)| session.id().to_owned()).collect();
    for id in old {
        if let Some(mut session) =
            state.sessions.remove(&id).filter(|session| !has_expired(session))
        {
            session.replace_turn(None);
            store::write_private(&project.archive_path(&id), &format::encode_session(&session)?)?;
        }
    }
    Ok(())
}

fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

fn expired_in(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| age(path).is_some_and(|age| age.as_secs() > LIFETIME))
}

/// Once a day: sessions' whereabouts, and the state of checkouts that are gone.
/// Whatever cannot be removed is tried again the next day.
pub fn expire_shared_state() {
    let Ok(state_dir) = store::state_dir() else {
        return;
    };
    let marker = state_dir.join("tidied");
    if age(&marker).is_some_and(|age| age.as_secs() < DAY)
        || store::write_private(&marker, b"").is_err()
    {
        return;
    }
    for path in expired_in(&state_dir.join("sessions")) {
        let is_lock_in_use = path.extension().is_some() && path.with_extension("").exists();
        if !is_lock_in_use {
            let _ = fs::remove_file(path);
        }
    }
    for dir in expired_in(&state_dir.join("checkouts")) {
        let project = Project { root: PathBuf::new(), dir };
        if project
            .peek()
            .is_ok_and(|state| state.is_some_and(|state| !state.root.to_path_buf().exists()))
        {
            let _ = fs::remove_dir_all(project.dir);
        }
    }
}

fn collect_garbage(checkout: &mut Checkout) -> Result<()> {
    let mut versions = versions_in_use(&checkout.state);
    let (memory, snapshots) = checkout.state.snapshots_mut();
    let mut in_use = checkout.tree.compact(memory, snapshots.into_iter())?;
    checkout.commit()?;
    for path in edit_notes::waiting(&checkout.project)? {
        versions.extend(edit_notes::read(&path)?.and_then(|note| note.version()));
    }
    in_use.extend(versions.iter().map(|version| version.id.to_string()));
    checkout.tree.remove_garbage(&in_use);
    // These name snapshots in the old pack.
    let _ = fs::remove_dir_all(checkout.project.counts_dir());
    // What a killed writer left behind.
    let entries = fs::read_dir(&checkout.project.dir).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b".tmp")) {
        let _ = fs::remove_file(entry.path());
    }
    Ok(())
}

/// The contents that no snapshot may hold any more, and that guards or `restore` may need.
fn versions_in_use(state: &State) -> Vec<Version> {
    let mut versions: Vec<Version> = state.ledger.versions().collect();
    for turn in state.sessions.iter().filter_map(Session::turn) {
        versions.extend(
            turn.traces()
                .steps()
                .values()
                .flatten()
                .flat_map(|step| [step.before, step.after])
                .flatten(),
        );
        versions.extend(turn.inherited().values().flatten().filter_map(|finding| finding.before));
    }
    versions
}
