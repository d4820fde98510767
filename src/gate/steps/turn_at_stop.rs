//! Finds the turn to which a stop belongs. It begins one if we saw no start: only the Stop event is
//! registered, state was lost, or the person ran a `!` command.

use std::time::SystemTime;

use super::{persons_edits, policy_files, turn};
use crate::error::Result;
use crate::gate::goal;
use crate::gate::surroundings::Surroundings;
use crate::model::{
    Author, Baseline, Call, Doubt, Notice, Opening, Phase, Pinned, Start, Stop, Turn,
};
use crate::policy::{ACCEPTED_FILE, POLICY_FILE};
use crate::rules::turn_start::{self, StopBelongs};
use crate::state::{Checkout, Sessions};
use crate::store;
use crate::tree::{Change, NewRules, RelPath, Snapshot};

/// Makes sure that the session has the turn to which this stop belongs, and takes the snapshot.
/// `None` if there is no policy.
pub fn enter(
    checkout: &mut Checkout,
    call: &Call,
    stop: &Stop,
    around: &dyn Surroundings,
) -> Result<Option<Snapshot>> {
    let id = &call.session;
    let belongs =
        turn_start::stop_belongs(checkout.state.sessions.get(id)?, call.turn.as_ref(), stop);
    if belongs == StopBelongs::ToTurnAfterUnseenPrompt {
        checkout.state.sessions.turn_mut(id)?.traces_mut().add_doubt(Doubt::PromptNotSeen);
    }
    if belongs != StopBelongs::ToNewTurn {
        let now = checkout.snapshot(NewRules::HideNothing)?;
        // If the snapshots have just turned out to be damaged, a finished turn has gone with them.
        if checkout.state.sessions.get(id)?.turn().is_some() {
            return Ok(Some(now));
        }
    }
    let is_first = checkout.state.sessions.get(id)?.turn().is_none();
    let now = begin(checkout, call)?;
    if now.is_some()
        && is_first
        && (stop.is_continuation || around.registers_prompts(&checkout.project.root))
    {
        checkout.state.notify(Notice::StartNotSeen);
    }
    Ok(now)
}

fn begin(checkout: &mut Checkout, call: &Call) -> Result<Option<Snapshot>> {
    let id = &call.session;
    let on_disk = policy_files::on_disk(checkout, Some(id));
    let current = checkout.state.policies.current().cloned();
    // With a policy on record, a file that cannot be read is a change for the built-in guard to find.
    let on_disk = if current.is_some() { on_disk.unwrap_or_default() } else { on_disk? };
    let session = checkout.state.sessions.get_mut(id)?;
    let sees_prompts = session.presence().sees_prompts;
    let earlier = session.replace_turn(None);
    let (baseline, head) = match earlier.as_ref().map(Turn::phase) {
        Some(Phase::Released(files, head)) => (Baseline::Snapshot(*files), head.clone()),
        _ => checkout.tree.head().map(|head| (Baseline::Commit(head.commit.clone()), head))?,
    };
    // The prompt found no policy. A first one waits for the next, unless it came with a branch.
    if sees_prompts
        && earlier.is_none()
        && current.is_none()
        && (on_disk.is_none() || committed(checkout, &baseline).is_none())
    {
        return Ok(None);
    }
    let start = if sees_prompts && earlier.is_some() { Start::NoPrompt } else { Start::Unseen };
    for pinned in on_disk.iter().chain(&current) {
        policy_files::watch_for(&mut checkout.state, pinned, id);
    }
    let is_alone =
        earlier.is_none() && !checkout.state.sessions.besides(id).any(Sessions::may_be_at_work);
    let now = checkout.snapshot(if is_alone { NewRules::Apply } else { NewRules::HideNothing })?;
    if start == Start::NoPrompt {
        persons_edits::close_findings(&checkout.tree, &mut checkout.state.ledger, now)?;
    }
    let is_as_adopted = on_disk.is_some() && on_disk == current;
    let at_start =
        if is_as_adopted { on_disk } else { policy_at_start(checkout, &baseline, on_disk, now)? };
    let Some(pinned) = policy_files::next(&checkout.state, at_start) else {
        return Ok(None);
    };
    let rules = checkout.state.in_force(&pinned, checkout.state.sessions.find(id)).ok();
    for news in policy_files::adopt(checkout, &pinned, rules.as_ref(), now)? {
        checkout.state.notify(news);
    }

    let opening = Opening::new(
        checkout.state.serial,
        start,
        store::epoch_ms(SystemTime::now()),
        pinned,
        baseline,
        head,
    );
    let traces = turn::install(&mut checkout.state, call, opening, earlier.as_ref())?.traces_mut();
    if earlier.is_none() {
        traces.add_doubt(Doubt::FirstStop);
    }
    for path in policy_paths().into_iter().filter(|_| is_as_adopted) {
        let after = checkout.tree.get(now, &path)?;
        traces.add_step(&Change { path, before: None, after }, Author::Approved);
    }
    if let Err(error) = goal::set_from_environment(checkout, call) {
        checkout.state.notify(Notice::GoalNotSet(error.to_string()));
    }
    Ok(Some(now))
}

fn policy_paths() -> [RelPath; 2] {
    [POLICY_FILE, ACCEPTED_FILE].map(RelPath::new)
}

/// The best guess at the policy that the turn began with.
fn policy_at_start(
    checkout: &mut Checkout,
    baseline: &Baseline,
    on_disk: Option<Pinned>,
    now: Snapshot,
) -> Result<Option<Pinned>> {
    let Baseline::Snapshot(then) = baseline else {
        return Ok(committed(checkout, baseline).or(on_disk));
    };
    for path in &policy_paths() {
        if checkout.tree.get(*then, path)? != checkout.tree.get(now, path)? {
            return Ok(checkout.state.policies.current().cloned().or(on_disk));
        }
    }
    Ok(on_disk)
}

/// Where git fails here, the comparison with that commit fails too, and says so.
fn committed(checkout: &mut Checkout, baseline: &Baseline) -> Option<Pinned> {
    let (Baseline::Commit(Some(commit)), Some(repo)) = (baseline, &checkout.tree.repo) else {
        return None;
    };
    policy_files::in_commit(&mut checkout.state.policies, repo, commit).ok()?
}
