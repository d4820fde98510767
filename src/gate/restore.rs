//! Undoes the agent's change to files, and keeps what that overwrites.

use std::collections::BTreeMap;

use super::changes::TurnChanges;
use super::checkout::{Checkout, Who};
use super::session::Phase;
use super::{Project, timeline};
use crate::check::Subject;
use crate::error::{Error, Result};
use crate::tree::{Change, NewRules, RelPath, Undone, Version};
use crate::{store, text};

pub struct Restored {
    pub session: String,
    pub files: Vec<Undone>,
}

/// `paths` are files, or directories that stand for all the agent changed below them.
/// `agent` is set in an agent's shell, with its session if the host names it.
pub fn restore(
    project: &Project,
    chosen: Option<&str>,
    agent: Option<Option<&str>>,
    paths: &[RelPath],
) -> Result<Restored> {
    let who = if chosen.is_some() { Who::Session(chosen) } else { Who::Nobody };
    Checkout::with(project, who, |checkout| {
        checkout.select_own_or_latest(agent.flatten())?;
        let now = checkout.snapshot(NewRules::HideNothing)?;
        let (originals, unsure) = originals(checkout, now)?;
        let mut changes = Vec::new();
        for (path, before) in originals
            .into_iter()
            .filter(|(path, _)| paths.iter().any(|asked| path.is_within(asked)))
        {
            changes.push(Change { after: checkout.tree.get(now, &path)?, path, before });
        }
        let changes = checkout.tree.without_false_changes(changes);
        if let Some(untouched) =
            paths.iter().find(|asked| !changes.iter().any(|change| change.path.is_within(asked)))
        {
            let what = if untouched.is_empty() {
                "this project".to_owned()
            } else {
                untouched.to_string()
            };
            return Err(Error::new(format!("the agent has no change to {what} that could be undone"))
                .fix("`notyet status` shows what is open. Only the latest changes and open findings can be undone."));
        }
        if agent.is_some() && unsure {
            return Err(Error::new(
                "the changes in this turn may be someone else's, so an agent may not undo them",
            )
            .fix("ask the user to run this command."));
        }
        let keep_in = store::state_dir()?.join("restored").join(format!(
            "{}-{}",
            store::now(),
            std::process::id()
        ));
        let files = checkout.tree.restore(&changes, now, &keep_in)?;
        let restored = Restored { session: checkout.session.id.clone(), files };
        let undone = restored.files.iter().map(|file| file.change.path.clone()).collect();
        checkout.state.open.close_files(&undone, |subject| subject == Subject::Change);
        let names = text::list(restored.files.iter().map(|file| &file.change.path), 5);
        timeline::add_note(
            checkout,
            &format!("Restored {names}; what stood there is in {}.", keep_in.display()),
        );
        Ok(restored)
    })
}

/// Each file that the agent changed, as it was before; and whether others may have changed them.
fn originals(
    checkout: &mut Checkout,
    now: crate::tree::Snapshot,
) -> Result<(BTreeMap<RelPath, Option<Version>>, bool)> {
    let (mut originals, mut unsure) = (BTreeMap::new(), false);
    // "Undo that" is a turn of its own. A file that has been edited since is left alone.
    for change in &checkout.session.last_changes {
        if checkout.tree.get(now, &change.path)? == change.after {
            originals.insert(change.path.clone(), change.before);
        }
    }
    if let Some(turn) = &mut checkout.session.turn {
        // What changed after the release is the person's.
        let end = match turn.phase {
            Phase::Released(then, _) | Phase::Waiting(then) => then,
            Phase::Working | Phase::Abandoned => now,
        };
        let changes = TurnChanges::of(&checkout.tree, turn, end)?;
        originals.extend(changes.own.into_iter().map(|change| (change.path, change.before)));
        unsure = turn.progress.is_unsure;
    }
    let open = checkout.state.open.of_guards(&checkout.session.id).into_values().flatten();
    originals.extend(open.filter_map(|finding| Some((finding.path?, finding.before))));
    Ok((originals, unsure))
}
