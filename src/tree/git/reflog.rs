//! What HEAD's reflogs say about where commits were made.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use bstr::ByteSlice;

use super::{Head, Repo};

/// Enough of a reflog's end to hold all that one second added.
const LOOK_BACK: u64 = 16 << 10;

pub struct Move {
    pub commit: String,
    pub time: u64,
    /// Such as "commit (amend)" or "pull --rebase (pick)".
    action: String,
}

impl Move {
    /// The commit has content that was written here.
    pub fn is_authored(&self) -> bool {
        matches!(self.action.split(' ').next(), Some("commit" | "revert" | "am"))
            || self.action.ends_with("(fixup)")
            || self.action.ends_with("(squash)")
    }

    /// The commit repeats another one.
    pub fn is_copy(&self) -> bool {
        let steps = ["cherry-pick", "(pick)", "(reword)", "(edit)"];
        self.is_resolved_copy() || steps.iter().any(|step| self.action.ends_with(step))
    }

    pub fn is_resolved_copy(&self) -> bool {
        self.action.ends_with("(continue)") || self.action.ends_with("(cherry-pick)")
    }
}

fn moves(git_dir: &Path, from: u64) -> Vec<Move> {
    let mut bytes = Vec::new();
    if let Ok(mut log) = File::open(git_dir.join("logs/HEAD")) {
        // With no reflog, commits are told apart by their dates.
        let _ = log.seek(SeekFrom::Start(from)).and_then(|_| log.read_to_end(&mut bytes));
    }
    let parse = |line: &[u8]| {
        let line = line.to_str_lossy();
        let (fields, message) = line.split_once('\t').unwrap_or((&line, ""));
        Some(Move {
            commit: fields.split(' ').nth(1).filter(|id| id.len() >= 40)?.to_owned(),
            time: fields.rsplit(' ').nth(1)?.parse().ok()?,
            action: message.split(": ").next()?.to_owned(),
        })
    };
    bytes.lines().filter_map(parse).collect()
}

impl Repo {
    pub(super) fn moves_since(&self, start: &Head) -> Vec<Move> {
        moves(&self.git_dir, start.reflog_bytes)
    }

    /// The commits written in this worktree since `start`.
    pub fn commits_made_since(&self, start: &Head) -> impl Iterator<Item = String> {
        let made = self.moves_since(start).into_iter();
        made.filter(|step| step.is_authored() && !step.is_copy()).map(|step| step.commit)
    }

    /// The commit that this worktree was made at, and when.
    pub fn origin(&self) -> Option<(String, u64)> {
        moves(&self.git_dir, 0).into_iter().next().map(|first| (first.commit, first.time))
    }

    /// Commits known here just before the turn, or in a worktree that is older than it.
    pub(super) fn commits_of_others(&self, start: &Head, started: u64) -> HashSet<String> {
        let mut recent = moves(&self.git_dir, start.reflog_bytes.saturating_sub(LOOK_BACK));
        recent.truncate(recent.len().saturating_sub(self.moves_since(start).len()));
        let linked =
            fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let older = (linked.map(|entry| entry.path()).chain([self.common_dir.clone()]))
            .filter(|git_dir| *git_dir != self.git_dir)
            .map(|git_dir| moves(&git_dir, 0))
            .filter(|log| log.first().is_some_and(|first| first.time < started));
        older.flatten().chain(recent).map(|step| step.commit).collect()
    }
}
