//! Undoes the agent's change to files and nothing else, and keeps what that overwrites.

use std::collections::{BTreeMap, HashSet};

use super::check::Shell;
use super::steps::persons_edits;
use crate::authorship;
use crate::check::Subject;
use crate::error::{Error, Result};
use crate::model::{Attribution, Notice, Phase};
use crate::rules::undo::{Candidate, Sources};
use crate::state::{Checkout, Project, timeline};
use crate::tree::{Change, NewRules, RelPath, Snapshot, Tree, Undone};
use crate::{store, text};

pub struct Restored {
    pub session: Option<String>,
    pub files: Vec<Undone>,
}

/// `paths` are files, or directories that stand for all that the agent changed below them.
pub fn restore(
    project: &Project,
    chosen: Option<&str>,
    shell: Shell,
    paths: &[RelPath],
) -> Result<Restored> {
    Checkout::with(project, |checkout| {
        let session = checkout.choose_session(chosen, shell.session())?;
        let now = checkout.snapshot(NewRules::HideNothing)?;
        let candidates = candidates(checkout, session.as_deref(), now, paths)?;
        if shell != Shell::Person && candidates.iter().any(|candidate| candidate.is_doubtful) {
            return Err(Error::new(
                "the changes in this turn may be someone else's, so an agent may not undo them",
            )
            .fix("ask the user to run this command."));
        }
        let changes = untouched_since(&checkout.tree, candidates, now)?;

        let keep_in = store::state_dir()?.join("restored").join(format!(
            "{}-{}",
            store::now(),
            std::process::id()
        ));
        let files = checkout.tree.restore(&changes, now, &keep_in)?;
        let undone: HashSet<RelPath> = files.iter().map(|file| file.change.path.clone()).collect();
        checkout.state.ledger.close_files(&undone, &[Subject::Change]);
        checkout.state.ledger.forget_undo_of(&undone);
        let names = text::list(files.iter().map(|file| &file.change.path), 5);
        timeline::add_notice(
            project,
            session.as_deref(),
            &Notice::Restored { files: names, kept_in: RelPath::verbatim(&keep_in) },
        );
        Ok(Restored { session, files })
    })
}

/// The agent's changes at or below `paths`, less those that are already undone.
fn candidates(
    checkout: &mut Checkout,
    session: Option<&str>,
    now: Snapshot,
    paths: &[RelPath],
) -> Result<Vec<Candidate>> {
    let Checkout { tree, state, .. } = checkout;
    let mut changes = Attribution::default();
    let mut is_running = false;
    let mut turn_head = state.ledger.head().map(str::to_owned);
    if let Some(turn) = session.and_then(|id| state.sessions.turn_mut(id).ok()) {
        // What changed after the turn's end is someone else's.
        changes = authorship::of_turn(tree, turn, turn.idle_since().unwrap_or(now))?;
        is_running = turn.idle_since().is_none();
        if let Phase::Released(_, head) = turn.phase() {
            turn_head.clone_from(&head.commit);
        }
    }
    let sources = Sources {
        session,
        turn: &changes,
        turn_head: turn_head.filter(|_| !is_running),
        ledger: &state.ledger,
    };
    let mut all = BTreeMap::new();
    for asked in paths {
        let mut found = sources.candidates(asked);
        let mut undoings = Vec::new();
        for (path, candidate) in &found {
            undoings.push(Change { after: tree.get(now, path)?, ..candidate.change.clone() });
        }
        let needed: HashSet<RelPath> =
            tree.without_false_changes(undoings).into_iter().map(|change| change.path).collect();
        found.retain(|path, _| needed.contains(path));
        if found.is_empty() {
            let what = if asked.is_empty() { "this project".to_owned() } else { asked.to_string() };
            return Err(Error::new(format!("the agent has no change to {what} that could be undone"))
                .fix("`notyet status` shows what is open. Only the latest changes and open findings can be undone."));
        }
        all.extend(found);
    }
    Ok(all.into_values().collect())
}

/// The changes to undo, up to the present files. It refuses if anyone has touched one of them since.
fn untouched_since(tree: &Tree, candidates: Vec<Candidate>, now: Snapshot) -> Result<Vec<Change>> {
    let mut committed: BTreeMap<&str, HashSet<RelPath>> = BTreeMap::new();
    let mut since = Vec::new();
    for Candidate { change, head, .. } in &candidates {
        since.push(Change {
            path: change.path.clone(),
            before: change.after,
            after: tree.get(now, &change.path)?,
        });
        if let Some(head) = head.as_deref().filter(|head| !committed.contains_key(head)) {
            committed.insert(
                head,
                persons_edits::committed_since(tree, Some(head))?.into_iter().collect(),
            );
        }
    }
    let edited: HashSet<RelPath> =
        tree.without_false_changes(since.clone()).into_iter().map(|change| change.path).collect();
    let objection =
        |Candidate { change: Change { path, .. }, head, is_overwritten, .. }: &Candidate| {
            if *is_overwritten || edited.contains(path) {
                Some(format!("someone has edited {path}"))
            } else {
                head.as_deref()
                    .filter(|head| committed[head].contains(path))
                    .map(|_| format!("someone has committed {path}"))
            }
        };
    let objections = text::list(candidates.iter().filter_map(objection), 5);
    if !objections.is_empty() {
        return Err(Error::new(format!(
            "nothing was restored, since after the agent's change {objections}"
        ))
        .fix("name only the other files, and undo the rest by hand or with git."));
    }
    Ok(candidates
        .into_iter()
        .zip(since)
        .map(|(candidate, since)| Change { after: since.after, ..candidate.change })
        .collect())
}
