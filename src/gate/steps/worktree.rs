//! A session that moves into another git worktree takes its turn, budget and goal along.

use std::path::{Path, PathBuf};

use super::{policy_files, unjudged_turns};
use crate::error::Result;
use crate::model::{Baseline, Call, Doubt, Opening, Phase, Turn, Unjudged};
use crate::state::{Checkout, Project};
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
    let id = &call.session;
    let mut left = Checkout::open(from)?;
    left.hear(call)?;
    let leaving = left.state.sessions.get(id)?.clone();
    let unfinished = leaving.turn().filter(|turn| turn.is_unfinished());
    left.state.sessions.get_mut(id)?.replace_goal(None);
    let mut notice = None;
    if unfinished.is_some() && from.root.is_dir() {
        let now = left.snapshot(NewRules::HideNothing)?;
        notice = unjudged_turns::note(
            &mut left,
            id,
            now,
            Unjudged::LeftWorktree(RelPath::verbatim(&from.root)),
        )?;
        left.state.sessions.turn_mut(id)?.suspend(now, left.tree.head()?);
    }
    left.state.activity.end_calls_of(id);
    left.commit()?;
    let policies = left.state.policies.clone();
    let accepted = left.state.ledger.accepted().clone();
    drop(left);

    Checkout::with(to, |checkout| {
        checkout.hear(call)?;
        let state = &mut checkout.state;
        state.policies.add_texts_of(&policies);
        state.ledger.accepted_mut().merge(&accepted);
        notice.into_iter().for_each(|notice| state.notify(notice));
        state
            .sessions
            .get_mut(id)?
            .take_over(&leaving, (to.root != home).then(|| RelPath::verbatim(home)));
        unfinished.map_or(Ok(()), |turn| continue_turn(checkout, id, turn))
    })
}

fn continue_turn(checkout: &mut Checkout, id: &str, from: &Turn) -> Result<()> {
    let mut turn = match checkout.state.sessions.get_mut(id)?.replace_turn(None) {
        Some(earlier) if earlier.opening().id == from.opening().id => earlier,
        earlier => first_visit(checkout, id, from, earlier.as_ref().map(Turn::phase))?,
    };
    turn.continue_from(from);
    checkout.state.sessions.get_mut(id)?.replace_turn(Some(turn));
    // What happened here while the session was away cannot be put down to anyone.
    *checkout.state.activity.seen_mut() = None;
    Ok(())
}

/// The turn as it begins in this worktree. `earlier` is how the session's last turn here ended.
fn first_visit(
    checkout: &mut Checkout,
    id: &str,
    from: &Turn,
    earlier: Option<&Phase>,
) -> Result<Turn> {
    let origin = checkout.tree.repo.as_ref().map(Repo::origin).transpose()?.flatten();
    let is_new = origin.as_ref().is_some_and(|(_, made)| *made >= from.opening().started_ms / 1000);
    let (baseline, head) = match (earlier, origin) {
        (Some(Phase::Released(files, head)), _) if !is_new => {
            (Baseline::Snapshot(*files), head.clone())
        }
        (_, Some((head, _))) => (Baseline::Commit(head.commit.clone()), head),
        (_, None) => {
            let head = checkout.tree.head()?;
            (Baseline::Commit(head.commit.clone()), head)
        }
    };
    let state = &mut checkout.state;
    let opening = Opening { serial: state.serial, baseline, head, ..from.opening().clone() };
    if state.policies.current().is_none() {
        state.policies.replace_current(Some(opening.pinned.clone()));
    }
    policy_files::watch_for(state, &opening.pinned, id);
    let mut turn = Turn::new(opening, state.ledger.guard_findings(Some(id)));
    if !is_new {
        turn.traces_mut().add_doubt(Doubt::OlderWorktree);
    }
    Ok(turn)
}
