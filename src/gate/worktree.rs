//! A session that moves into another git worktree takes its turn, budget and goal along.

use std::path::{Path, PathBuf};

use super::checkout::{Checkout, Who};
use super::session::{Baseline, Phase, Session, Turn};
use super::{Call, Project, unannounced, unjudged};
use crate::error::Result;
use crate::tree::git::Repo;
use crate::tree::{NewRules, RelPath};

/// The project's place in the worktree that holds `cwd`, if that is not the project's own.
pub fn counterpart(home: &Path, cwd: &Path) -> Option<PathBuf> {
    let own = Repo::containing(home)?;
    let cwd = dunce::canonicalize(cwd).ok()?;
    let other =
        cwd.ancestors().filter_map(Repo::at).find(|repo| repo.common_dir == own.common_dir)?;
    other
        .is_other_worktree_of(&own)
        .then(|| own.prefix.under(&other.top))
        .filter(|root| root.is_dir())
}

pub fn carry_session(call: &Call, from: &Project, to: &Project, home: &Path) -> Result<()> {
    let mut notice = None;
    let (leaving, texts, accepted) = Checkout::with(from, Who::Caller(call), |checkout| {
        let leaving = checkout.session.clone();
        checkout.session.goal = None;
        if leaving.turn.as_ref().is_some_and(Turn::is_unfinished) && from.root.is_dir() {
            let now = checkout.snapshot(NewRules::HideNothing)?;
            notice =
                unjudged::note(checkout, now, &format!("the agent left {}", from.root.display()))?;
            checkout.session.turn_mut()?.phase = Phase::Released(now, checkout.head()?);
        }
        Ok((leaving, checkout.state.texts.clone(), checkout.state.accepted.clone()))
    })?;
    Checkout::with(to, Who::Caller(call), |checkout| {
        checkout.state.texts.extend(texts.clone());
        checkout.state.accepted.merge(&accepted);
        notice.iter().for_each(|notice| checkout.state.notify(notice.clone()));
        let earlier = std::mem::take(&mut checkout.session);
        checkout.session = Session {
            first_serial: earlier.first_serial,
            serial: earlier.serial,
            home: (to.root != home).then(|| RelPath::verbatim(home)),
            turn: earlier.turn,
            last_changes: earlier.last_changes,
            ..leaving.clone()
        };
        leaving
            .turn
            .iter()
            .filter(|turn| turn.is_unfinished())
            .try_for_each(|turn| continue_turn(checkout, turn))
    })
}

fn continue_turn(checkout: &mut Checkout, from: &Turn) -> Result<()> {
    let mut turn = match checkout.session.turn.take() {
        Some(earlier) if earlier.id == from.id => earlier,
        earlier => {
            let mut head = checkout.head()?;
            let origin = checkout.tree.repo.as_ref().map(Repo::origin).transpose()?.flatten();
            let is_new = origin.as_ref().is_some_and(|(_, made)| *made >= from.started_ms / 1000);
            let (baseline, is_sure) = match earlier.map(|earlier| earlier.phase) {
                Some(Phase::Released(snapshot, then)) if !is_new => {
                    head = then;
                    (Baseline::Snapshot(snapshot), false)
                }
                _ => {
                    if let Some((first, _)) = origin {
                        head = first;
                    }
                    // In a worktree that was already there, anyone may have made the changes.
                    (Baseline::Commit(head.commit.clone()), is_new)
                }
            };
            let mut turn = Turn::new(
                checkout.state.serial,
                from.start,
                from.pinned.clone(),
                baseline,
                Some(head),
            );
            turn.progress.is_unsure |= !is_sure;
            turn.progress.inherited = checkout.state.open.of_guards(&checkout.session.id);
            checkout.state.pinned.get_or_insert_with(|| from.pinned.clone());
            unannounced::watch_for(checkout, &from.pinned);
            Turn { id: from.id.clone(), started_ms: from.started_ms, ..turn }
        }
    };
    (turn.keys, turn.phase) = (from.keys.clone(), Phase::Working);
    turn.progress.spent = from.progress.spent;
    turn.progress.own_commits.extend(from.progress.own_commits.iter().cloned());
    checkout.session.turn = Some(turn);
    Ok(())
}
