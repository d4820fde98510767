//! Git's reflogs, which say how a reference came to each commit.

use super::repo::{Repo, split_lines};
use crate::error::Result;
use crate::text;

/// A place in a reflog is known by this many entries, since one alone may recur.
const PLACE_ENTRIES: usize = 3;
/// Few turns move HEAD more often than the first; git reads a commit for each entry.
const DEPTHS: [usize; 2] = [40, 4000];

pub struct Move {
    pub commit: String,
    pub time: u64,
    /// The email address of whoever moved the reference.
    pub mover: String,
    /// Such as "commit (amend)" or "pull --rebase (pick)".
    action: String,
}

impl Move {
    fn parse(line: &str) -> Option<Self> {
        let [commit, selector, mover, message] = *line.splitn(4, '\0').collect::<Vec<_>>() else {
            return None;
        };
        Some(Self {
            commit: commit.to_owned(),
            time: selector.rsplit_once("@{")?.1.trim_end_matches('}').parse().ok()?,
            mover: mover.to_owned(),
            action: message.split(": ").next()?.to_owned(),
        })
    }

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

    pub fn is_push(&self) -> bool {
        self.action == "update by push"
    }

    /// Jujutsu logs that it moved a reference, and never why.
    pub fn is_unexplained(&self) -> bool {
        self.action.ends_with("from jj")
    }
}

/// Where the entries that are of interest end.
#[derive(Clone, Copy)]
pub enum Since<'a> {
    Beginning,
    /// A place from [`Repo::reflog_place`]; the time serves if there is none, or it has expired.
    Place(Option<&'a str>, u64),
    /// The last visit to a commit.
    Commit(&'a str),
}

/// Both are newest first.
pub struct Moves {
    pub later: Vec<Move>,
    pub earlier: Vec<Move>,
}

fn place_of(moves: &[Move]) -> String {
    let entries = moves.iter().take(PLACE_ENTRIES);
    text::digest(entries.map(|step| format!("{} {} {}", step.commit, step.time, step.action)))
}

impl Repo {
    /// Newest first. A reference that is missing, or has no reflog, has no entries.
    pub(super) fn reflog(&self, references: &[&str], most: usize) -> Result<Vec<Move>> {
        let most = format!("--max-count={most}");
        let log = ["log", "--walk-reflogs", "--no-show-signature", "--ignore-missing", &most];
        let format = ["--date=unix", "--format=%H%x00%gd%x00%ge%x00%gs"];
        let printed = self.run([&log[..], &format, references, &["--"]].concat())?;
        Ok(split_lines(&printed).filter_map(|line| Move::parse(&line)).collect())
    }

    /// Names the present end of a reflog, if it has entries.
    pub(super) fn reflog_place(&self, reference: &str) -> Result<Option<String>> {
        let moves = self.reflog(&[reference], PLACE_ENTRIES)?;
        Ok((!moves.is_empty()).then(|| place_of(&moves)))
    }

    pub(super) fn moves(&self, reference: &str, since: Since) -> Result<Moves> {
        let mut later = Vec::new();
        let mut end = None;
        for depth in DEPTHS {
            later = self.reflog(&[reference], depth)?;
            end = match since {
                Since::Beginning | Since::Place(None, _) => None,
                Since::Place(Some(place), _) => {
                    (0..later.len()).find(|at| place_of(&later[*at..]) == place)
                }
                Since::Commit(commit) => later.iter().position(|step| step.commit == commit),
            };
            if end.is_some() || later.len() < depth {
                break;
            }
        }
        if let (None, Since::Place(_, time)) = (end, since) {
            end = later.iter().position(|step| step.time < time);
        }
        let earlier = later.split_off(end.unwrap_or(later.len()));
        Ok(Moves { later, earlier })
    }
}
