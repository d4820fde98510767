//! What changed in a turn, and by whose hand.

use std::collections::{BTreeMap, BTreeSet};

use super::session::{Baseline, Turn};
use crate::check;
use crate::error::{ErrorKind, Result};
use crate::policy::{self, Check};
use crate::text;
use crate::tree::git::{Theirs, Worktrees};
use crate::tree::{Change, RelPath, Snapshot, Tree, Version};

const MAX_OWN_COMMITS: usize = 2000;

#[derive(Default)]
pub struct TurnChanges {
    /// What puts checks in play: the agent's changes and other people's commits. Sorted.
    pub in_play: Vec<Change>,
    /// Those that may be the agent's, each from what the file would be without it. Sorted.
    pub own: Vec<Change>,
    /// Where a conflict was resolved, or two authors' edits cannot be parted.
    pub mixed: BTreeSet<RelPath>,
    /// Settings in which the host may have rewritten keys that are none of our business.
    pub host_rewrites: Vec<Change>,
    /// What other people's commits did, by path.
    theirs: BTreeMap<RelPath, Theirs>,
    /// Why guards cannot judge.
    pub no_history: Option<String>,
}

impl TurnChanges {
    pub fn of(tree: &Tree, turn: &mut Turn, now: Snapshot) -> Result<Self> {
        let mut changes = Self::default();
        if tree.repo.is_none() {
            changes.no_history = Some("it needs git, and this is not a git repository".to_owned());
        }
        let mut all = match &turn.baseline {
            Baseline::Snapshot(baseline) => tree.diff(*baseline, now)?,
            Baseline::Commit(commit) => match tree.diff_from_commit(commit.as_deref(), now) {
                Err(error) if error.kind == ErrorKind::Other && turn.head.is_some() => {
                    changes.no_history = Some(format!("it needs git: {}", error.cause));
                    tree.diff_from_commit(None, now)?
                }
                other => other?,
            },
        };
        if matches!(turn.baseline, Baseline::Commit(_)) && turn.head.is_some() {
            // A commit does not show how the gate was set up here when the turn began.
            let is_rule = |path: &[u8]| {
                [policy::POLICY_FILE, policy::ACCEPTED_FILE]
                    .iter()
                    .any(|file| file.as_bytes() == path)
            };
            all.retain(|change| {
                !policy::is_own_file(&change.path)
                    || change.before.is_some() && is_rule(&change.path)
            });
        }
        for (path, left) in &turn.progress.not_the_agents {
            if let Ok(position) = all.binary_search_by(|change| change.path.cmp(path)) {
                all[position].before = *left;
            }
        }
        all.retain(|change| change.before != change.after);
        (changes.host_rewrites, changes.in_play) = split_host_rewrites(tree, all)?;

        let theirs = commits_of_others(tree, turn, &changes.in_play);
        let submodules: Vec<&RelPath> = theirs
            .iter()
            .filter(|(_, theirs)| matches!(theirs, Theirs::Submodule))
            .map(|found| found.0)
            .collect();
        let mut rebased = Vec::new();
        for change in changes
            .in_play
            .iter()
            .filter(|change| !submodules.iter().any(|dir| change.path.is_within(dir)))
        {
            match theirs.get(&change.path) {
                Some(Theirs::Moved { from, to }) => {
                    // The person had edits here, and they were merged back on top.
                    if change.before != *from {
                        changes.mixed.insert(change.path.clone());
                    }
                    rebased.push(Change { before: *to, ..change.clone() });
                }
                other => {
                    changes.mixed.extend(other.map(|_| change.path.clone()));
                    changes.own.push(change.clone());
                }
            }
        }
        changes.own.extend(tree.without_false_changes(rebased));
        changes.own.sort_by(|a, b| a.path.cmp(&b.path));
        changes.theirs = theirs;
        Ok(changes)
    }

    /// An earlier version of a file, brought forward over other people's commits to it.
    pub fn with_others_commits(&self, path: &RelPath, earlier: Option<Version>) -> Option<Version> {
        match self.theirs.get(path) {
            Some(Theirs::Moved { from, to }) if *from == earlier => *to,
            _ => earlier,
        }
    }

    pub fn cover(&self, check: &Check) -> bool {
        self.in_play.iter().any(|change| check.covers(&change.path))
    }

    pub fn own_change_to(&self, path: &RelPath) -> Option<&Change> {
        self.own
            .binary_search_by(|change| change.path.cmp(path))
            .ok()
            .map(|position| &self.own[position])
    }

    /// Equal when the turn's files are, whatever our own commands wrote.
    pub fn digest(&self) -> String {
        text::digest(
            self.in_play.iter().flat_map(|change| [change.path.to_vec(), change.after_id().into()]),
        )
    }
}

fn split_host_rewrites(tree: &Tree, changes: Vec<Change>) -> Result<(Vec<Change>, Vec<Change>)> {
    let own: Vec<&Change> =
        changes.iter().filter(|change| policy::is_own_file(&change.path)).collect();
    if own.is_empty() {
        return Ok((Vec::new(), changes));
    }
    let findings = check::guard(&Check::own_files(), tree, &own)?.findings;
    Ok(changes.into_iter().partition(|change| {
        policy::is_own_file(&change.path)
            && findings.iter().all(|finding| finding.path.as_ref() != Some(&change.path))
    }))
}

fn commits_of_others(
    tree: &Tree,
    turn: &mut Turn,
    changes: &[Change],
) -> BTreeMap<RelPath, Theirs> {
    let (Some(repo), Some(start)) = (&tree.repo, &turn.head) else {
        return BTreeMap::new();
    };
    let own_commits = &mut turn.progress.own_commits;
    let theirs = tree.head().and_then(|now| {
        if own_commits.len() > MAX_OWN_COMMITS {
            own_commits.clear();
        }
        own_commits.extend(repo.commits_since(start, &now, Worktrees::ThisAndNewer)?);
        let mut theirs = repo.changes_of_others(start, &now, own_commits)?;
        if let Some(commit) = &start.commit {
            for (path, version) in tree.created_by_submodules(commit, changes)? {
                theirs.insert(path, Theirs::Moved { from: None, to: Some(version) });
            }
        }
        Ok(theirs)
    });
    theirs.unwrap_or_else(|_| {
        turn.progress.is_unsure = true;
        BTreeMap::new()
    })
}
