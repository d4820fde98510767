//! From a baseline and a snapshot to an `Attribution`.

use std::collections::{BTreeMap, BTreeSet};

use super::commits::Pulled;
use super::layers;
use crate::check;
use crate::error::{ErrorKind, Result};
use crate::model::{Attribution, Author, Baseline, Discards, Doubt, Edit, Step, Turn};
use crate::policy::{self, ACCEPTED_FILE, Check, POLICY_FILE};
use crate::tree::git::Head;
use crate::tree::{Change, Fate, RelPath, Snapshot, Tree};

const NO_REPOSITORY: &str = "it needs git, and this is not a git repository";

/// The turn's changes up to `now`. It learns of the commits that the session has made.
pub fn of_turn(tree: &Tree, turn: &mut Turn, now: Snapshot) -> Result<Attribution> {
    let (changes, no_history) = since_baseline(tree, turn, now)?;
    let mut own_commits = turn.traces().own_commits().clone();
    let pulled = Pulled::since(tree, &turn.opening().head, &mut own_commits, &changes);
    turn.traces_mut().add_own_commits(own_commits);
    if pulled.is_err() {
        turn.traces_mut().add_doubt(Doubt::GitFailed);
    }
    let pulled = pulled.unwrap_or_default();

    let default = turn.traces().doubt().map_or(Author::Agent, Author::Unknown);
    let edits = in_layers(tree, changes, turn.traces().steps(), default, now)?;
    let (edits, host_rewrites) = without_host_rewrites(tree, edits)?;
    let split = |edit: Edit| if edit.author == default { pulled.split(edit) } else { vec![edit] };
    let mut edits: Vec<Edit> = edits.into_iter().flat_map(split).collect();
    drop_false_changes(tree, &mut edits, |edit| {
        pulled.touches(&edit.change.path) || turn.traces().steps().contains_key(&edit.change.path)
    });
    let discards = match no_history {
        None => follow_uncommitted_work(tree, &turn.opening().head, &mut edits),
        Some(_) => Ok(Vec::new()),
    };
    Ok(Attribution::new(edits)
        .with_discards(
            discards.map_or_else(|error| Discards::Unknown(error.cause), Discards::Known),
        )
        .with_host_rewrites(host_rewrites)
        .with_pulled(pulled.into_changes())
        .without_history(no_history))
}

/// All that differs from a commit, as `notyet check` sees it outside a turn. What changed after
/// `before_commands` is the commands' doing.
pub fn against_commit(
    tree: &Tree,
    commit: Option<&str>,
    before_commands: Snapshot,
    now: Snapshot,
) -> Result<Attribution> {
    let step = |change: Change| {
        (
            change.path,
            vec![Step { author: Author::Check, before: change.before, after: change.after }],
        )
    };
    let steps = tree.diff(before_commands, now)?.into_iter().map(step).collect();
    let edits = in_layers(tree, tree.diff_from_commit(commit, now)?, &steps, Author::Agent, now)?;
    let (mut edits, host_rewrites) = without_host_rewrites(tree, edits)?;
    drop_false_changes(tree, &mut edits, |edit| steps.contains_key(&edit.change.path));
    let no_history = tree.repo.is_none().then(|| NO_REPOSITORY.to_owned());
    Ok(Attribution::new(edits).with_host_rewrites(host_rewrites).without_history(no_history))
}

/// The changes, and why guards cannot judge them if they cannot.
fn since_baseline(
    tree: &Tree,
    turn: &Turn,
    now: Snapshot,
) -> Result<(Vec<Change>, Option<String>)> {
    let mut no_history = tree.repo.is_none().then(|| NO_REPOSITORY.to_owned());
    let commit = match &turn.opening().baseline {
        Baseline::Commit(commit) => commit,
        Baseline::Snapshot(baseline) => {
            let mut changes = tree.diff(*baseline, now)?;
            let cloned = tree.in_cloned_repositories(*baseline, now, &changes)?;
            changes.retain(|change| !cloned.contains(&change.path));
            return Ok((changes, no_history));
        }
    };
    let mut changes = match tree.diff_from_commit(commit.as_deref(), now) {
        Err(error) if error.kind == ErrorKind::Other => {
            no_history = Some(format!("it needs git: {}", error.cause));
            tree.diff_from_commit(None, now)?
        }
        other => other?,
    };
    // A commit does not show how the gate was set up here when the turn began.
    changes.retain(|change| {
        let is_rules =
            [POLICY_FILE, ACCEPTED_FILE].iter().any(|file| file.as_bytes() == &change.path[..]);
        !policy::is_own_file(&change.path) || is_rules && change.before.is_some()
    });
    Ok((changes, no_history))
}

fn in_layers(
    tree: &Tree,
    mut changes: Vec<Change>,
    steps: &BTreeMap<RelPath, Vec<Step>>,
    default: Author,
    now: Snapshot,
) -> Result<Vec<Edit>> {
    // A file that is back as it began may still have had someone's edit taken away.
    let changed = changes.len();
    for path in steps.keys() {
        if changes[..changed].binary_search_by(|change| change.path.cmp(path)).is_err() {
            let version = tree.get(now, path)?;
            changes.push(Change { path: path.clone(), before: version, after: version });
        }
    }
    let split = |change: &Change| {
        layers::split(change, steps.get(&change.path).map_or(&[], Vec::as_slice), default)
    };
    Ok(changes.iter().flat_map(split).collect())
}

/// Hosts rewrite their own settings, and only the keys that concern us are anyone's change.
fn without_host_rewrites(tree: &Tree, edits: Vec<Edit>) -> Result<(Vec<Edit>, Vec<Change>)> {
    let mut kept = Vec::new();
    let mut rewrites = Vec::new();
    for edit in edits {
        let is_rewrite = policy::is_own_file(&edit.change.path)
            && check::guard(&Check::own_files(), tree, &[&edit.change])?.findings.is_empty();
        if !is_rewrite {
            kept.push(edit);
        } else if edit.author.is_guarded() {
            rewrites.push(edit.change);
        }
    }
    Ok((kept, rewrites))
}

/// A version from git and one from the disk can differ in nothing but git's filters.
fn drop_false_changes(tree: &Tree, edits: &mut Vec<Edit>, is_suspect: impl Fn(&Edit) -> bool) {
    let is_suspect =
        |edit: &Edit| edit.author.may_be_the_agent() && !edit.is_overwritten && is_suspect(edit);
    let suspects =
        edits.iter().filter(|edit| is_suspect(edit)).map(|edit| edit.change.clone()).collect();
    let real: BTreeSet<RelPath> =
        tree.without_false_changes(suspects).into_iter().map(|change| change.path).collect();
    edits.retain(|edit| !is_suspect(edit) || real.contains(&edit.change.path));
}

/// Uncommitted work that went into a stash or a commit is put aside, and not changed.
/// Gives the changes that discarded such work. If git cannot say, all stay the agent's.
fn follow_uncommitted_work(tree: &Tree, start: &Head, edits: &mut [Edit]) -> Result<Vec<Change>> {
    let own = edits.iter().filter(|edit| edit.author.may_be_the_agent());
    let own: Vec<Change> = own.map(|edit| edit.change.clone()).collect();
    let mut discarded = Vec::new();
    let mut stashed = BTreeSet::new();
    for (change, fate) in tree.taken_away(&own, start)? {
        match fate {
            Fate::Discarded => discarded.push(change),
            Fate::PutAside if policy::is_own_file(&change.path) => {}
            Fate::PutAside => drop(stashed.insert(change.path)),
        }
    }
    for edit in edits {
        if edit.author.may_be_the_agent() && stashed.contains(&edit.change.path) {
            edit.author = Author::Stash;
        }
    }
    discarded.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(discarded)
}
