//! When HEAD moved during a turn: which changes came with other people's commits.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use bstr::ByteSlice;

use super::reflog::Move;
use super::{Head, Repo, output_of};
use crate::error::Result;
use crate::tree::{RelPath, Version};

/// Past this, the move is judged like a change of branch.
const MAX_COMMITS: usize = 2000;
const RAW: [&str; 4] = ["--raw", "-z", "--no-abbrev", "--no-renames"];
const SUBMODULE: &[u8] = b"160000";

/// What other people's commits did to a path.
#[derive(Clone, Copy, Debug)]
pub enum Theirs {
    /// They took it from `from` to `to`; any further change is the agent's.
    Moved { from: Option<Version>, to: Option<Version> },
    /// Their change and the agent's cannot be told apart.
    Mixed,
    /// They moved this submodule, and so the files in it.
    Submodule,
}

struct Edit {
    path: RelPath,
    old: Option<Version>,
    new: Option<Version>,
    is_submodule: bool,
}

#[derive(Default)]
struct Commit {
    id: String,
    is_merge: bool,
    /// The date and author, which a rebase or cherry-pick keeps.
    authored: (u64, String),
    edits: Vec<Edit>,
}

/// The edits to one path, newest first.
#[derive(Default)]
struct Trail<'a> {
    own: Vec<&'a Edit>,
    foreign: Vec<&'a Edit>,
    by_hand: bool,
}

pub struct Turn<'a> {
    pub head: &'a Head,
    pub started: u64,
    /// All that the session is known to have committed.
    pub own_commits: &'a BTreeSet<String>,
}

impl Repo {
    /// Paths that are not listed changed, if at all, by the agent's hand.
    pub fn changes_of_others(&self, turn: &Turn, now: &Head) -> Result<BTreeMap<RelPath, Theirs>> {
        let mut theirs = BTreeMap::new();
        let Some(head) = &now.commit else {
            return Ok(theirs);
        };
        if now.commit != turn.head.commit {
            theirs = self.brought_in(turn, now, head)?;
        }
        // A conflict may have been there when the turn began, or be there now.
        for state in [turn.head, now] {
            let (Some(incoming), Some(onto)) = (&state.incoming, &state.commit) else { continue };
            let commit = &incoming.commit;
            let edits = match (turn.own_commits.contains(commit), incoming.is_merge) {
                // The agent's own commit hides nothing, except where it conflicts.
                (true, _) => self.diff(&["--cached", "--diff-filter=U"])?,
                (false, true) => self.diff(&[&format!("{onto}...{commit}")])?,
                (false, false) => self.diff(&[&format!("{commit}^"), commit])?,
            };
            theirs.extend(edits.into_iter().map(|edit| (edit.path, Theirs::Mixed)));
        }
        Ok(theirs)
    }

    /// The paths that differ between two commits.
    pub fn paths_between(&self, old: Option<&str>, new: &str) -> Result<Vec<RelPath>> {
        Ok(self.net_edits(old, new)?.into_iter().map(|edit| edit.path).collect())
    }

    fn brought_in(&self, turn: &Turn, now: &Head, head: &str) -> Result<BTreeMap<RelPath, Theirs>> {
        let start = turn.head.commit.as_deref();
        let range = start.map_or_else(|| head.to_owned(), |start| format!("{start}..{head}"));
        let most = format!("--max-count={MAX_COMMITS}");
        let commits =
            self.log(&[&RAW[..], &["-c", "--root", "--topo-order", &most, &range]].concat(), "")?;
        let moves = self.moves_since(turn.head);
        let known: String = turn.own_commits.iter().map(|id| format!("{id}\n")).collect();
        let originals = match known.as_str() {
            "" => Vec::new(),
            known => self
                .log(&[&RAW[..], &["--no-walk", "--ignore-missing", "--stdin"]].concat(), known)?,
        };
        let own = self.own_among(&commits, &originals, turn, &range, &moves)?;
        // A squash merge on the server gives the agent's work a new commit, but the same content.
        let content = |edit: &Edit| (edit.path.clone(), edit.new.map(|file| file.id));
        let own_contents: HashSet<_> =
            originals.iter().flat_map(|commit| &commit.edits).map(content).collect();

        let mut trails: BTreeMap<&RelPath, Trail> = BTreeMap::new();
        for commit in &commits {
            let is_own = own.contains(&commit.id);
            let logged = |test: fn(&Move) -> bool| {
                moves.iter().any(|step| step.commit == commit.id && test(step))
            };
            let by_hand = logged(|step| step.is_resolved_copy())
                || commit.is_merge && logged(|step| step.is_authored());
            for edit in &commit.edits {
                let trail = trails.entry(&edit.path).or_default();
                trail.by_hand |= by_hand;
                match (is_own || own_contents.contains(&content(edit)), commit.is_merge) {
                    (true, true) => {}
                    (true, false) => trail.own.push(edit),
                    (false, _) => trail.foreign.push(edit),
                }
            }
        }
        let switched =
            now.branch != turn.head.branch || now.branch.is_none() || commits.len() == MAX_COMMITS;
        let net = self.net_edits(start, head)?;
        let verdict = |edit: Edit| {
            let theirs = judge(&edit, trails.remove(&edit.path).unwrap_or_default(), switched)?;
            Some((edit.path, theirs))
        };
        Ok(net.into_iter().filter_map(verdict).collect())
    }

    fn own_among(
        &self,
        commits: &[Commit],
        originals: &[Commit],
        turn: &Turn,
        range: &str,
        moves: &[Move],
    ) -> Result<HashSet<String>> {
        let unfetched =
            ["rev-list", "--ignore-missing", range, "--not", "--remotes", "FETCH_HEAD", "--"];
        let unfetched = self.run(unfetched)?;
        let unfetched: HashSet<&[u8]> = unfetched.lines().collect();
        let others = self.commits_of_others(turn.head, turn.started);
        let is_own = |commit: &&Commit| {
            if moves.iter().any(|step| step.commit == commit.id && step.is_copy()) {
                return originals.iter().any(|original| original.authored == commit.authored);
            }
            // The second half catches what leaves no reflog entry, such as `git commit-tree`.
            turn.own_commits.contains(&commit.id)
                || commit.authored.0 >= turn.started
                    && unfetched.contains(commit.id.as_bytes())
                    && !others.contains(&commit.id)
        };
        Ok(commits.iter().filter(is_own).map(|commit| commit.id.clone()).collect())
    }

    fn log(&self, arguments: &[&str], input: &str) -> Result<Vec<Commit>> {
        let log = [
            "log",
            "-z",
            "--no-show-signature",
            "--no-relative",
            "--format=%x01%H %at %P%x02%ae %s",
        ];
        let command = self.command([&log, arguments, &["--"]].concat());
        Ok(self.parse(&output_of(&command.stdin_bytes(input))??))
    }

    fn net_edits(&self, old: Option<&str>, new: &str) -> Result<Vec<Edit>> {
        let empty_tree = match old {
            Some(_) => None,
            None => self.ask(&["hash-object", "-t", "tree", "--stdin"])?,
        };
        self.diff(&[old.or(empty_tree.as_deref()).unwrap_or(new), new])
    }

    fn diff(&self, arguments: &[&str]) -> Result<Vec<Edit>> {
        let printed =
            self.run([&["diff", "--no-relative"], &RAW[..], arguments, &["--"]].concat())?;
        Ok(self.parse(&printed).swap_remove(0).edits)
    }

    /// Edits that precede any commit's header go to a first, nameless commit.
    fn parse(&self, printed: &[u8]) -> Vec<Commit> {
        let mut commits = Vec::new();
        let mut current = Commit::default();
        let mut tokens = printed.split_str("\0");
        while let Some(token) = tokens.next() {
            let token = token.trim_start();
            if let Some(header) = token.strip_prefix(b"\x01") {
                let header = header.to_str_lossy();
                let (ids, author) = header.split_once('\x02').unwrap_or_default();
                let mut fields = ids.split_whitespace();
                let id = fields.next().unwrap_or_default().to_owned();
                let time = fields.next().and_then(|time| time.parse().ok()).unwrap_or(0);
                let authored = (time, author.to_owned());
                let next = Commit { id, is_merge: fields.count() > 1, authored, edits: Vec::new() };
                commits.push(std::mem::replace(&mut current, next));
            } else if token.starts_with(b":") {
                let path = tokens.next().and_then(|path| self.to_project(path));
                current.edits.extend(path.and_then(|path| parse_edit(token, path)));
            }
        }
        commits.push(current);
        commits
    }
}

/// ":100644 100644 OLD NEW M", with a further colon, mode and id for each further parent.
fn parse_edit(line: &[u8], path: RelPath) -> Option<Edit> {
    let parents = line.iter().take_while(|byte| **byte == b':').count();
    let fields: Vec<&[u8]> = line[parents..].split_str(" ").collect();
    let (modes, ids) = fields.split_at_checked(parents + 1)?;
    Some(Edit {
        path,
        old: Version::in_commit(modes[0], ids.first()?),
        new: Version::in_commit(modes[parents], ids.get(parents)?),
        is_submodule: modes.contains(&SUBMODULE),
    })
}

fn judge(net: &Edit, trail: Trail, switched: bool) -> Option<Theirs> {
    let moved = |to| Theirs::Moved { from: net.old, to };
    // What the agent's first commit to this path started from.
    let fork = trail.own.last().map(|oldest| oldest.old);
    match (&trail.foreign[..], fork) {
        ([], None) if !switched || trail.by_hand => None,
        ([], Some(fork)) => (switched && fork != net.old).then(|| moved(fork)),
        (_, None) if net.is_submodule => Some(Theirs::Submodule),
        _ if trail.by_hand => Some(Theirs::Mixed),
        (_, None) => Some(moved(net.new)),
        ([newest, ..], Some(fork)) => {
            let forked_together = trail.foreign.last().is_some_and(|oldest| oldest.old == fork);
            Some(if fork == newest.new || forked_together {
                moved(newest.new)
            } else {
                Theirs::Mixed
            })
        }
    }
}
