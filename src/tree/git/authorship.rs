//! When HEAD moved during a turn: which changes came with other people's commits.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::commit::{self, Commit, Edit, MAX_COMMITS};
use super::head::Head;
use super::line_delta::LineDelta;
use super::reflog::Move;
use super::repo::{Repo, joined_lines};
use crate::error::Result;
use crate::tree::path::RelPath;
use crate::tree::version::Version;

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

/// The edits to one path, newest first.
#[derive(Default)]
struct Trail<'a> {
    own: Vec<&'a Edit>,
    foreign: Vec<&'a Edit>,
    /// Someone resolved a conflict here, or joined the agent's edit with others in one commit.
    by_hand: bool,
}

/// How an edit in someone else's commit relates to the agent's edits.
#[derive(Clone, Copy)]
enum Likeness {
    Repeats,
    Includes,
}

impl Repo {
    /// Paths that are not listed changed, if at all, by the agent's hand. A commit is the agent's
    /// only if it is among `own_commits` or repeats their edits.
    pub fn changes_of_others(
        &self,
        start: &Head,
        now: &Head,
        own_commits: &BTreeSet<String>,
    ) -> Result<BTreeMap<RelPath, Theirs>> {
        let mut theirs = BTreeMap::new();
        let Some(head) = &now.commit else {
            return Ok(theirs);
        };
        if now.commit != start.commit {
            let has_switched = now.branch != start.branch || now.branch.is_none();
            theirs = self.brought_in(start, head, has_switched, own_commits)?;
        }
        // A conflict may have been there when the turn began, or be there now.
        for state in [start, now] {
            let (Some(incoming), Some(onto)) = (&state.incoming, &state.commit) else { continue };
            let commit = &incoming.commit;
            let edits = if own_commits.contains(commit) {
                // The agent's own commit hides nothing, except where it conflicts.
                self.diff(&["--cached", "--diff-filter=U"])?
            } else if incoming.is_merge {
                self.diff(&[&format!("{onto}...{commit}")])?
            } else {
                self.diff(&[&format!("{commit}^"), commit])?
            };
            theirs.extend(edits.into_iter().map(|edit| (edit.path, Theirs::Mixed)));
        }
        Ok(theirs)
    }

    fn brought_in(
        &self,
        start: &Head,
        head: &str,
        has_switched: bool,
        own_commits: &BTreeSet<String>,
    ) -> Result<BTreeMap<RelPath, Theirs>> {
        let from = start.commit.as_deref();
        let net = self.net_edits(from, head)?;
        let range = from.map_or_else(|| head.to_owned(), |from| format!("{from}..{head}"));
        let most = commit::at_most_max_commits();
        let commits = self.log(&["-c", "--topo-order", &most, &range], Vec::new())?;
        let moves = self.moves_since(&self.head_name(), start)?.later;

        // A commit that arrived under its own id has no copy to look for.
        let arrived: HashSet<&String> = commits.iter().map(|commit| &commit.id).collect();
        let elsewhere = joined_lines(own_commits.iter().filter(|id| !arrived.contains(id)));
        let mut originals = Vec::new();
        if !elsewhere.is_empty() {
            originals = self.log(&["--no-walk", "--stdin"], elsewhere)?;
        }
        let is_own = |commit: &Commit| {
            own_commits.contains(&commit.id)
                || is_logged(&moves, commit, Move::is_copy)
                    && originals.iter().any(|original| original.authored == commit.authored)
        };
        let foreign = commits.iter().filter(|commit| !commit.is_merge && !is_own(commit));
        let likenesses = self.likenesses(foreign, &originals)?;

        let mut trails: BTreeMap<&RelPath, Trail> = BTreeMap::new();
        for commit in commits.iter().filter(|commit| !commit.is_merge) {
            let is_own = is_own(commit);
            let was_resolved = is_logged(&moves, commit, Move::is_resolved_copy);
            for edit in &commit.edits {
                let trail = trails.entry(&edit.path).or_default();
                let likeness = likenesses.get(&(&commit.id, &edit.path));
                trail.by_hand |= was_resolved || matches!(likeness, Some(Likeness::Includes));
                if is_own || matches!(likeness, Some(Likeness::Repeats)) {
                    trail.own.push(edit);
                } else {
                    trail.foreign.push(edit);
                }
            }
        }
        for merge in commits.iter().filter(|commit| commit.is_merge) {
            add_merge(&mut trails, merge, is_own(merge), &moves);
        }
        // Past the limit, the move is treated like a change of branch.
        let has_switched = has_switched || commits.len() == MAX_COMMITS;
        let share = |edit: Edit| {
            let trail = trails.remove(&edit.path).unwrap_or_default();
            Some((edit.path.clone(), share_of_others(&edit, trail, has_switched)?))
        };
        Ok(net.into_iter().filter_map(share).collect())
    }

    /// Finds the agent's edits in commits that others made of them, as a server does when it
    /// squashes or rebases a branch. By commit and path.
    fn likenesses<'a>(
        &self,
        foreign: impl Iterator<Item = &'a Commit>,
        originals: &[Commit],
    ) -> Result<BTreeMap<(&'a String, &'a RelPath), Likeness>> {
        let mut own_edits: BTreeMap<&RelPath, Vec<&Edit>> = BTreeMap::new();
        for edit in originals.iter().flat_map(|commit| &commit.edits) {
            own_edits.entry(&edit.path).or_default().push(edit);
        }
        let mut found = BTreeMap::new();
        let mut open = Vec::new();
        for commit in foreign {
            for edit in &commit.edits {
                match own_edits.get(&edit.path) {
                    Some(own) if own.iter().any(|own| own.new == edit.new) => {
                        found.insert((&commit.id, &edit.path), Likeness::Repeats);
                    }
                    Some(_) => open.push((&commit.id, edit)),
                    None => {}
                }
            }
        }
        let paths: BTreeSet<&RelPath> = open.iter().map(|(_, edit)| &edit.path).collect();
        let mut edits: Vec<&Edit> = open.iter().map(|(_, edit)| *edit).collect();
        edits.extend(paths.iter().flat_map(|path| &own_edits[path]));
        let deltas = self.line_deltas(&edits)?;
        let mut own_deltas: BTreeMap<&RelPath, Vec<&LineDelta>> = BTreeMap::new();
        for (edit, delta) in edits.iter().zip(&deltas).skip(open.len()) {
            own_deltas.entry(&edit.path).or_default().push(delta);
        }
        for ((commit, edit), delta) in open.into_iter().zip(&deltas) {
            let own = &own_deltas[&edit.path];
            let mut all_own = LineDelta::default();
            own.iter().for_each(|own| all_own.add(own));
            if delta.is_part_of(&all_own) {
                found.insert((commit, &edit.path), Likeness::Repeats);
            } else if own.iter().any(|own| own.is_part_of(delta)) {
                found.insert((commit, &edit.path), Likeness::Includes);
            }
        }
        Ok(found)
    }
}

fn is_logged(moves: &[Move], commit: &Commit, test: fn(&Move) -> bool) -> bool {
    moves.iter().any(|step| step.commit == commit.id && test(step))
}

/// A merge lists the paths in which it differs from all its parents.
fn add_merge<'a>(
    trails: &mut BTreeMap<&'a RelPath, Trail<'a>>,
    merge: &'a Commit,
    is_own: bool,
    moves: &[Move],
) {
    let was_resolved = is_logged(moves, merge, Move::is_authored);
    let is_explained = is_logged(moves, merge, |step| !step.is_unexplained());
    for edit in &merge.edits {
        let trail = trails.entry(&edit.path).or_default();
        trail.by_hand |= was_resolved;
        // Whoever merges the agent's edit does not become its author.
        if trail.own.is_empty() && is_own {
            trail.by_hand |= !is_explained;
        } else if trail.own.is_empty() {
            trail.foreign.insert(0, edit);
        }
    }
}

/// `None` if the net change to this path is all the agent's.
fn share_of_others(net: &Edit, trail: Trail, has_switched: bool) -> Option<Theirs> {
    let moved = |to| Theirs::Moved { from: net.old, to };
    // What the agent's first commit to this path started from.
    let fork = trail.own.last().map(|oldest| oldest.old);
    match (&trail.foreign[..], fork) {
        ([], None) if !has_switched || trail.by_hand => None,
        ([], Some(fork)) => (has_switched && fork != net.old).then(|| moved(fork)),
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
