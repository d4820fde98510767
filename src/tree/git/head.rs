//! Where HEAD is, with a mark from which later commits can be found.

use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::mark::{self, Mark};
use super::reflog::{Moves, Since};
use super::repo::{Repo, joined_lines, split_lines};
use crate::error::Result;
use crate::store;
use crate::tree::disk::Stat;

/// While one of these exists, a merge, cherry-pick or rebase has stopped.
const INCOMING: [&str; 3] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"];

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Head {
    /// `None` before the first commit.
    pub commit: Option<String>,
    /// `None` when detached.
    pub branch: Option<String>,
    /// What a merge, rebase or cherry-pick that has stopped is bringing in.
    pub incoming: Option<Incoming>,
    /// Version 1 of the state has none.
    #[serde(default)]
    pub(super) mark: Option<Mark>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Incoming {
    pub commit: String,
    /// With its history, and not that commit alone.
    pub is_merge: bool,
}

fn commit_id(text: &[u8]) -> Option<String> {
    let digits = text.trim();
    (digits.len() >= 40 && digits.iter().all(u8::is_ascii_hexdigit))
        .then(|| digits.to_str_lossy().into_owned())
}

impl Repo {
    /// Starting git would double a prompt's time, so its last answer is kept in the file `cache`
    /// and stands for as long as nothing moves.
    pub(in crate::tree) fn head(&self, cache: &Path) -> Result<Head> {
        let mut mark = Mark::stamped(self);
        // A damaged cache is only a reason to ask again.
        let known = store::read(cache)?.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let known: Head = known.unwrap_or_default();
        let known_mark = known.mark.clone().unwrap_or_default();
        let is_unmoved = mark.is_unmoved_since(&known_mark);
        let mut head = if is_unmoved { known } else { self.read_head()? };
        // Without git, the mark's time stands in for its places in the reflogs.
        let is_complete = mark.complete(self, &known_mark).is_ok();
        head.mark = Some(mark);
        if is_complete
            && !is_unmoved
            && let Ok(bytes) = serde_json::to_vec(&head)
        {
            store::write_private(cache, &bytes)?;
        }
        Ok(head)
    }

    fn read_head(&self) -> Result<Head> {
        if let Some(head) = self.head_from_files() {
            return Ok(head);
        }
        let names = joined_lines(["HEAD"].iter().chain(&INCOMING));
        let found = self.run_with_input(&["cat-file", "--batch-check=%(objectname)"], names)?;
        let mut commits = split_lines(&found).map(|line| commit_id(line.as_bytes()));
        let commit = commits.next().flatten();
        // Git can leave REBASE_HEAD behind when the rebase is over.
        let is_rebasing =
            ["rebase-merge", "rebase-apply"].iter().any(|dir| self.git_dir.join(dir).exists());
        let incoming = INCOMING.into_iter().zip(commits).find_map(|(name, commit)| {
            let commit = commit.filter(|_| name != "REBASE_HEAD" || is_rebasing)?;
            Some(Incoming { commit, is_merge: name == "MERGE_HEAD" })
        });
        let branch = self.ask(&["symbolic-ref", "-q", "HEAD"])?;
        Ok(Head { commit, branch, incoming, mark: None })
    }

    /// The plainest case, which keeps the gate working where git is missing or refuses to run.
    fn head_from_files(&self) -> Option<Head> {
        if INCOMING.iter().any(|name| self.git_dir.join(name).exists()) {
            return None;
        }
        let head = std::fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        let branch = head.strip_prefix("ref:")?.trim();
        let commit = match store::read(&self.common_dir.join(branch)).ok()? {
            Some(loose) => commit_id(&loose)?,
            None => {
                let packed = std::fs::read(self.common_dir.join("packed-refs")).ok()?;
                let end = packed.find(format!(" {branch}\n"))?;
                commit_id(packed[..end].rsplit_str("\n").next()?)?
            }
        };
        Some(Head { commit: Some(commit), branch: Some(branch.to_owned()), ..Head::default() })
    }

    pub(super) fn head_name(&self) -> String {
        mark::head_name(&self.git_dir, &self.common_dir)
    }

    /// How the HEAD called `name` has moved since `then`.
    pub(super) fn moves_since(&self, name: &str, then: &Head) -> Result<Moves> {
        let since = match &then.mark {
            Some(mark) => mark.worktrees.get(name).map_or(Since::Beginning, |worktree| {
                Since::Place(worktree.reflog_place.as_deref(), mark.taken_at)
            }),
            None => then.commit.as_deref().map_or(Since::Beginning, Since::Commit),
        };
        self.moves(name, since)
    }

    /// Where this worktree's HEAD stood when it was added, and when that was, in seconds.
    /// The main worktree has no origin.
    pub fn origin(&self) -> Result<Option<(Head, u64)>> {
        let Some(stat) = Stat::of(&self.git_dir.join("commondir")) else {
            return Ok(None);
        };
        let made_at = stat.modified.0.max(0).cast_unsigned();
        let commit = match self.moves(&self.head_name(), Since::Beginning)?.later.pop() {
            Some(first) => Some(first.commit),
            None => self.commit_at_checkout(made_at)?,
        };
        let mut mark = Mark { taken_at: made_at, ..Mark::stamped(self) };
        mark.worktrees.remove(&self.head_name());
        mark.worktrees.values_mut().for_each(|other| other.stamp.clear());
        Ok(Some((Head { commit, mark: Some(mark), ..self.read_head()? }, made_at)))
    }

    /// For want of a reflog. Adding a worktree sets its ORIG_HEAD, which a later reset or merge
    /// moves only along the worktree's own history.
    fn commit_at_checkout(&self, made_at: u64) -> Result<Option<String>> {
        let from = self.ask(&["rev-parse", "-q", "--verify", "ORIG_HEAD"])?;
        let from = from.as_deref().unwrap_or("HEAD");
        let old_enough = format!("--min-age={made_at}");
        let list =
            ["rev-list", "-1", "--first-parent", "--ignore-missing", &old_enough, from, "--"];
        Ok(commit_id(&self.run(list)?))
    }
}
