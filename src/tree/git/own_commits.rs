//! Which commits were made in this repository between two moments.
//!
//! The reflogs answer for most. Dates and identities answer for the rest: commits made by
//! plumbing, by Jujutsu, in a worktree that is gone, or where reflogs are switched off.

use std::collections::{BTreeSet, HashSet};

use bstr::ByteSlice;

use super::commit::{self, Commit, MAX_COMMITS};
use super::head::Head;
use super::mark::{Mark, Worktree};
use super::reflog::{Move, Moves};
use super::repo::{Repo, joined_lines, split_lines};
use crate::error::Result;

/// Whose commits count.
#[derive(Clone, Copy, PartialEq)]
pub enum Worktrees {
    All,
    /// This one, and those that were added in the meantime.
    ThisAndNewer,
}

/// What the worktrees' reflogs say.
#[derive(Default)]
struct Testimony {
    made: BTreeSet<String>,
    /// Copies, commits from before the mark, and those of worktrees that do not count.
    dismissed: HashSet<String>,
    /// Where to look for other commits, as revisions for `git log`.
    revisions: Vec<String>,
    /// A worktree that counts may have made and pushed commits without logging them.
    has_gap: bool,
    /// Who moved a HEAD without saying why.
    unexplained_movers: HashSet<String>,
}

impl Testimony {
    fn hear_own(&mut self, name: &str, moves: Moves, then: Option<&Worktree>, now: &Worktree) {
        let keeps_no_log = moves.later.is_empty() && moves.earlier.is_empty();
        let has_only_fetched = then.is_some_and(|then| {
            then.last_commit == now.last_commit && then.last_fetch != now.last_fetch
        });
        self.has_gap |= keeps_no_log && !has_only_fetched;
        self.revisions.push(name.to_owned());
        self.dismissed.extend(moves.earlier.into_iter().map(|step| step.commit));
        for step in moves.later {
            self.revisions.push(step.commit.clone());
            if step.is_copy() {
                self.dismissed.insert(step.commit);
            } else if step.is_authored() {
                self.made.insert(step.commit);
            } else if step.is_unexplained() {
                self.unexplained_movers.insert(step.mover);
            }
        }
    }

    fn hear_other(&mut self, name: &str, moves: Moves) {
        if moves.later.is_empty() && moves.earlier.is_empty() {
            self.revisions.push(format!("^{name}"));
        }
        self.dismissed.extend(moves.later.into_iter().map(|step| step.commit));
    }
}

impl Repo {
    /// The commits written here between `then` and `now`, without copies of other commits.
    /// It starts no process if nothing moved.
    pub fn commits_since(&self, then: &Head, now: &Head, whose: Worktrees) -> Result<Vec<String>> {
        let (Some(earlier), Some(later)) = (&then.mark, &now.mark) else {
            let mut moves = self.moves_since(&self.head_name(), then)?.later;
            moves.retain(|step| step.is_authored() && !step.is_copy());
            return Ok(moves.into_iter().map(|step| step.commit).collect());
        };
        if later.is_unmoved_since(earlier) {
            return Ok(Vec::new());
        }
        let mut testimony = Testimony::default();
        for (name, worktree) in &later.worktrees {
            let before = earlier.worktrees.get(name).filter(|old| old.birth == worktree.birth);
            if earlier.unmoved(name, worktree).is_some() && worktree.reflog_place.is_some() {
                continue;
            }
            let moves = self.moves_since(name, then)?;
            if whose == Worktrees::All || before.is_none() || *name == self.head_name() {
                testimony.hear_own(name, moves, before, worktree);
            } else {
                testimony.hear_other(name, moves);
            }
        }
        let mut unlogged = self.unlogged_commits(then, earlier, &testimony)?;
        self.drop_fetched(&mut unlogged, later, &testimony)?;
        self.drop_copies(&mut unlogged, then)?;
        testimony.made.extend(unlogged.into_iter().map(|commit| commit.id));
        Ok(testimony.made.into_iter().collect())
    }

    /// Commits that are dated after the mark, and that no HEAD's reflog accounts for.
    fn unlogged_commits(&self, then: &Head, mark: &Mark, heard: &Testimony) -> Result<Vec<Commit>> {
        let known = mark.recent_tips.iter().chain(&then.commit).map(|id| format!("^{id}"));
        let revisions = joined_lines(heard.revisions.iter().cloned().chain(known));
        let recent = format!("--max-age={}", mark.taken_at);
        let most = commit::at_most_max_commits();
        let mut commits = self.log(&[&recent, &most, "--branches", "--stdin"], revisions)?;
        commits.retain(|commit| {
            !heard.made.contains(&commit.id) && !heard.dismissed.contains(&commit.id)
        });
        Ok(commits)
    }

    /// A commit that a remote has was fetched, unless something shows that it was pushed.
    fn drop_fetched(&self, commits: &mut Vec<Commit>, now: &Mark, heard: &Testimony) -> Result<()> {
        if commits.is_empty() {
            return Ok(());
        }
        let fetch_heads = now
            .worktrees
            .keys()
            .map(|head| format!("^{}FETCH_HEAD", head.trim_end_matches("HEAD")));
        let revisions = commits.iter().map(|commit| commit.id.clone()).chain(fetch_heads);
        let most = commit::at_most_max_commits();
        let list = ["rev-list", "--ignore-missing", &most, "--stdin", "--not", "--remotes", "--"];
        let listed = self.run_with_input(&list, joined_lines(revisions))?;
        let mut local: HashSet<String> = split_lines(&listed).collect();
        if commits.iter().all(|commit| local.contains(&commit.id)) {
            return Ok(());
        }
        let shows_origin = |step: &Move| step.is_push() || step.is_authored() && !step.is_copy();
        let of_branches = self.reflog(&["--branches", "--remotes"], MAX_COMMITS / 10)?;
        local.extend(of_branches.into_iter().filter(shows_origin).map(|step| step.commit));
        let mut own_addresses = heard.unexplained_movers.clone();
        if heard.has_gap && own_addresses.is_empty() {
            own_addresses.extend(self.committer_address());
        }
        commits.retain(|commit| {
            local.contains(&commit.id) || own_addresses.contains(&commit.committer)
        });
        Ok(())
    }

    /// `None` if git has no identity here, and so could not have committed.
    fn committer_address(&self) -> Option<String> {
        let identity = self.run(["var", "GIT_COMMITTER_IDENT"]).ok()?;
        let address = identity.split_once_str("<")?.1.split_once_str(">")?.0;
        Some(address.to_str_lossy().into_owned())
    }

    /// A copy has the date, author, subject and changed lines of some other commit.
    fn drop_copies(&self, commits: &mut Vec<Commit>, then: &Head) -> Result<()> {
        let dates =
            commits.iter().filter(|commit| !commit.is_merge).map(|commit| commit.authored.0);
        let Some(oldest) = dates.min() else {
            return Ok(());
        };
        let since = format!("--max-age={oldest}");
        let most = commit::at_most_max_commits();
        let arguments = [&since, &most, "--no-merges", "--branches", "--remotes", "--stdin"];
        let mut others = self.log(&arguments, joined_lines(&then.commit))?;
        others.retain(|other| commits.iter().all(|commit| commit.id != other.id));
        let mut copies = HashSet::new();
        for commit in commits.iter() {
            for other in others.iter().filter(|other| other.authored == commit.authored) {
                if self.have_same_edits(commit, other)? {
                    copies.insert(commit.id.clone());
                }
            }
        }
        commits.retain(|commit| !copies.contains(&commit.id));
        Ok(())
    }

    fn have_same_edits(&self, one: &Commit, other: &Commit) -> Result<bool> {
        let pairs = || one.edits.iter().zip(&other.edits);
        if one.edits.len() != other.edits.len() || pairs().any(|(a, b)| a.path != b.path) {
            return Ok(false);
        }
        let differing = pairs().filter(|(a, b)| a.new != b.new);
        let deltas = self.line_deltas(&differing.flat_map(|(a, b)| [a, b]).collect::<Vec<_>>())?;
        Ok(deltas.chunks(2).all(|pair| pair[0] == pair[1] && pair[0].is_part_of(&pair[1])))
    }
}
