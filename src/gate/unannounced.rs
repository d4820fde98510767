//! A turn whose start we did not see: only the Stop event is registered, state was lost, or the
//! person ran a `!` command.

use super::checkout::Checkout;
use super::in_force::Pinned;
use super::session::{Baseline, Phase, Start, Turn};
use super::{Call, Stop, Surroundings, goal, open};
use crate::error::Result;
use crate::policy::{ACCEPTED_FILE, Check, POLICY_FILE};
use crate::tree::{NewRules, RelPath, Snapshot};

/// Makes sure that the session has the turn to which this stop belongs, and takes the snapshot.
/// `None` if there is no policy.
pub fn enter_turn(
    checkout: &mut Checkout,
    call: &Call,
    stop: &Stop,
    around: &dyn Surroundings,
) -> Result<Option<Snapshot>> {
    let sees_prompts = checkout.session.sees_prompts;
    if let Some(turn) = &mut checkout.session.turn {
        let is_announced = call.turn.is_none() || turn.keys.is_empty() || turn.has_key(call);
        if !turn.is_released() || sees_prompts && (is_announced || stop.is_continuation) {
            turn.progress.is_unsure |= !is_announced && !stop.is_continuation;
            return checkout.snapshot(NewRules::HideNothing).map(Some);
        }
    }
    let offered = checkout.files_on_offer();
    if sees_prompts && checkout.session.turn.is_none() && checkout.state.pinned.is_none() {
        // The prompt found no policy, or one that could not be read.
        return offered.map(|_| None);
    }
    let offered = if checkout.state.pinned.is_some() { offered.ok().flatten() } else { offered? };
    let earlier = checkout.session.turn.take();
    let start = if sees_prompts && earlier.is_some() { Start::NoPrompt } else { Start::Unseen };
    let (baseline, head) = match earlier.as_ref().map(|turn| &turn.phase) {
        Some(Phase::Released(snapshot, head)) => (Baseline::Snapshot(*snapshot), head.clone()),
        _ => (Baseline::Commit(checkout.head()?.commit), checkout.head()?),
    };
    if earlier.is_none()
        && (stop.is_continuation || around.prompts_are_registered(&checkout.tree.root))
    {
        checkout.state.notify("There is no record of this turn's start (state was lost, or the hooks are new), so it is judged against HEAD and guards only tell you.".into());
    }
    for pinned in [&offered, &checkout.state.pinned.clone()].into_iter().flatten() {
        watch_for(checkout, pinned);
    }
    let is_alone = earlier.is_none() && !checkout.others.iter().any(|other| other.may_be_at_work());
    let now = checkout.snapshot(if is_alone { NewRules::Apply } else { NewRules::HideNothing })?;
    if start == Start::NoPrompt {
        open::close_what_the_person_touched(checkout, now)?;
    }
    let (at_start, unchanged_rules) = policy_at_start(checkout, &baseline, offered, now)?;
    let Some(pinned) = checkout.next_pinned(at_start) else {
        return Ok(None);
    };
    let rules = checkout.state.in_force(&pinned, &checkout.session).ok();
    for news in checkout.adopt(&pinned, rules.as_ref(), now)? {
        checkout.state.notify(news);
    }

    let mut turn = Turn::new(checkout.state.serial, start, pinned, baseline, Some(head));
    turn.add_key(call);
    turn.progress.checks_everything = earlier.is_none();
    turn.progress.inherited = checkout.state.open.of_guards(&checkout.session.id);
    turn.progress.own_commits = earlier.map(|turn| turn.progress.own_commits).unwrap_or_default();
    for path in unchanged_rules {
        turn.progress.not_the_agents.insert(path.clone(), checkout.tree.get(now, &path)?);
    }
    checkout.session.turn = Some(turn);
    if let Err(error) = goal::set_from_environment(checkout, call) {
        checkout.state.notify(format!("NOTYET_GOAL was not set: {error}"));
    }
    if start == Start::Unseen {
        goal::enter_turn(checkout);
    }
    Ok(Some(now))
}

/// Makes the files that a policy protects by name visible from the next snapshot on.
pub fn watch_for(checkout: &mut Checkout, pinned: &Pinned) {
    checkout.state.tree.watched.add_protected(&Check::own_files());
    if let Ok(rules) = checkout.state.in_force(pinned, &checkout.session) {
        rules.watch(&mut checkout.state.tree.watched);
    }
}

/// The best guess at the policy that the turn began with, and its files if they are known not to
/// have changed since.
fn policy_at_start(
    checkout: &mut Checkout,
    baseline: &Baseline,
    offered: Option<Pinned>,
    now: Snapshot,
) -> Result<(Option<Pinned>, Vec<RelPath>)> {
    let files = [POLICY_FILE, ACCEPTED_FILE].map(RelPath::new);
    let known = checkout.state.pinned.clone();
    if offered.is_some() && offered == known {
        return Ok((offered, files.into()));
    }
    let at_start = match (baseline, &checkout.tree.repo) {
        (Baseline::Snapshot(then), _) => {
            let mut is_same = true;
            for file in &files {
                is_same &= checkout.tree.get(*then, file)? == checkout.tree.get(now, file)?;
            }
            if is_same { offered } else { known.or(offered) }
        }
        (Baseline::Commit(Some(commit)), Some(repo)) => {
            let [policy, accepted] =
                [POLICY_FILE, ACCEPTED_FILE].map(|file| repo.text_in(commit, file).ok().flatten());
            policy.map(|policy| checkout.state.pin(policy, accepted)).or(offered)
        }
        (Baseline::Commit(_), _) => offered,
    };
    Ok((at_start, Vec::new()))
}
