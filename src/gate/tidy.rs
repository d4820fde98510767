//! Keeps the state bounded: old sessions leave the state file and then expire, and snapshots and
//! contents that nothing refers to are collected.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Project;
use super::checkout::Checkout;
use super::session::{Session, Turn};
use super::state::State;
use crate::error::Result;
use crate::store;

const DAY: u64 = 24 * 3600;
const LIFETIME: u64 = 30 * DAY;
/// Idle sessions that keep their last turn, for `restore` and for late notifications.
const KEPT_SESSIONS: usize = 3;
/// Even sessions that never stopped make way after this many.
const MAX_SESSIONS: usize = 40;

pub fn tidy(checkout: &mut Checkout) -> Result<()> {
    archive_sessions(checkout)?;
    let now = store::now();
    if checkout.state.tidied_at.abs_diff(now) > DAY {
        checkout.state.tidied_at = now;
        checkout
            .state
            .accepted_changes
            .retain(|accepted| now.saturating_sub(accepted.at) < LIFETIME);
        expired_in(&checkout.dir.join("sessions")).for_each(|path| drop(fs::remove_file(path)));
        expire_shared_state();
    }
    if checkout.tree.has_much_garbage(&checkout.state.tree) && checkout.try_commands()? {
        collect_garbage(checkout)?;
    }
    Ok(())
}

/// Every event reads and writes the state file, so it holds only the sessions in use.
pub fn archive_sessions(checkout: &mut Checkout) -> Result<()> {
    let now = store::now();
    let mut newer = checkout.others.len();
    let is_old = |session: &mut Session| {
        newer -= 1;
        let is_unfinished = session.turn.as_ref().is_some_and(Turn::is_unfinished);

        now.saturating_sub(session.last_seen) > LIFETIME
            || newer >= if is_unfinished { MAX_SESSIONS } else { KEPT_SESSIONS }
    };
    for session in checkout.others.extract_if(.., is_old).collect::<Vec<_>>() {
        if now.saturating_sub(session.last_seen) <= LIFETIME {
            let bytes = serde_json::to_vec(&Session {
                turn: None,
                last_changes: Vec::new(),
                ..session.clone()
            })
            .unwrap_or_default();
            store::write_private(&checkout.archive_path(&session.id), &bytes)?;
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
    // Whatever cannot be removed is tried again tomorrow.
    for path in expired_in(&state_dir.join("sessions")) {
        let is_lock_in_use = path.extension().is_some() && path.with_extension("").exists();
        if !is_lock_in_use {
            let _ = fs::remove_file(path);
        }
    }
    for dir in expired_in(&state_dir.join("checkouts")) {
        let path = dir.join(Project::STATE_FILE);
        let state = store::read(&path)
            .ok()
            .flatten()
            .and_then(|bytes| State::decode(&bytes, &path).ok()?);
        if state.is_some_and(|(state, _)| !state.root.to_path_buf().exists()) {
            let _ = fs::remove_dir_all(dir);
        }
    }
}

fn collect_garbage(checkout: &mut Checkout) -> Result<()> {
    let Checkout { tree, state, session, others, .. } = checkout;
    let last_changes = others.iter().chain([&*session]).flat_map(|session| &session.last_changes);
    let mut versions: Vec<_> = last_changes.map(|change| change.before).collect();
    let turns = others.iter_mut().chain([session]).filter_map(|session| session.turn.as_mut());
    let mut snapshots: Vec<_> = state.passes.values_mut().map(|pass| &mut pass.snapshot).collect();
    for turn in turns {
        versions.extend(turn.progress.not_the_agents.values().copied());
        versions.extend(turn.progress.inherited.values().flatten().map(|finding| finding.before));
        snapshots.extend(turn.snapshots());
    }
    versions
        .extend(state.open.iter().flat_map(|open| &open.findings).map(|finding| finding.before));
    let mut in_use = tree.compact(&mut state.tree, snapshots.into_iter())?;
    in_use.extend(versions.into_iter().flatten().map(|version| version.id.to_string()));
    checkout.save()?;
    checkout.tree.remove_garbage(&in_use);
    // These name snapshots in the old pack.
    let _ = fs::remove_dir_all(checkout.dir.join("counts"));
    // What a killed writer left behind.
    let leftovers = fs::read_dir(&checkout.dir).into_iter().flatten().flatten();
    for entry in leftovers.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b".tmp"))
    {
        let _ = fs::remove_file(entry.path());
    }
    Ok(())
}
