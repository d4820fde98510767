//! The steps that begin a turn at a prompt, take it up again, and bring it to a stop.

use std::time::SystemTime;

use super::{persons_edits, policy_files, unjudged_turns};
use crate::authorship::tool_calls;
use crate::check::originals;
use crate::error::Result;
use crate::model::{Baseline, Call, Deferral, Doubt, Notice, Opening, Start, Stop, Turn, Unjudged};
use crate::policy::{Check, POLICY_FILE};
use crate::rules::{overlap, records};
use crate::state::{self, Checkout, Sessions, State};
use crate::tree::git::Worktrees;
use crate::tree::{NewRules, Snapshot, Watched};
use crate::{store, text};

/// A pasted log has more words than this, and the task comes first.
const MAX_PROMPT_WORDS: usize = 400;

/// What a new turn is told by its prompt.
pub struct Beginning<'a> {
    pub start: Start,
    pub prompt: &'a str,
    /// The host's settings show that it will report the turn's tool calls.
    pub registers_tools: bool,
}

/// Gives what the person should be told.
pub fn begin(checkout: &mut Checkout, call: &Call, beginning: &Beginning) -> Result<Vec<Notice>> {
    let id = &call.session;
    let mut news = Vec::new();
    note_commits_of_calls(checkout, id)?;
    let taken = unjudged_turns::note_all(checkout, id, &mut news)?;
    checkout.state.activity.end_calls_of(id);
    let on_disk = policy_files::on_disk(checkout, Some(id));

    // Which of the two policies will be in force depends on the snapshot, so it serves both.
    let state = &checkout.state;
    let mut parsed = Vec::new();
    for pinned in on_disk.iter().flatten().chain(state.policies.current()) {
        if parsed.iter().all(|(known, _)| known != pinned) {
            parsed.push((pinned.clone(), state.in_force(pinned, state.sessions.find(id))));
        }
    }
    let mut watched = Watched::default();
    watched.add_protected(&Check::own_files());
    parsed
        .iter()
        .flat_map(|(_, rules)| rules)
        .for_each(|rules| policy_files::watch(rules, &mut watched));
    state.ledger.file_findings().for_each(|(path, _)| watched.add_path(path.clone()));
    let now = baseline(checkout, id, watched, taken)?;

    persons_edits::close_findings(&checkout.tree, &mut checkout.state.ledger, now)?;
    if beginning.start == Start::Prompt {
        checkout.state.ledger.close_where(|open| open.is_under_review);
    }
    let earlier = checkout.state.sessions.get_mut(id)?.replace_turn(None);
    let on_disk = match on_disk {
        Ok(on_disk) => on_disk,
        Err(_) if checkout.state.ledger.has_open_change_to(POLICY_FILE) => None,
        Err(error) => return Ok([news, vec![Notice::Text(error.to_string())]].concat()),
    };
    let Some(pinned) = policy_files::next(&checkout.state, on_disk) else {
        news.extend(checkout.state.policies.replace_current(None).map(|_| Notice::PolicyGone));
        return Ok(news);
    };
    let known = parsed.into_iter().find(|(known, _)| *known == pinned).map(|(_, rules)| rules);
    let rules =
        known.unwrap_or_else(|| checkout.state.in_force(&pinned, checkout.state.sessions.find(id)));
    news.extend(policy_files::adopt(checkout, &pinned, rules.as_ref().ok(), now)?);
    match &rules {
        // A person may remove a goal from the policy while it is set.
        Ok(rules) if rules.goal.is_none() && clear_goal(&mut checkout.state, id)? => {
            news.push(Notice::GoalUndefined)
        }
        Ok(_) => {}
        Err(error) => news.push(Notice::PolicyUnreadable(error.to_string())),
    }

    let head = checkout.tree.head()?;
    let state = &mut checkout.state;
    state.ledger.set_head(head.commit.clone());
    let now_ms = store::epoch_ms(SystemTime::now());
    let mut opening =
        Opening::new(state.serial, beginning.start, now_ms, pinned, Baseline::Snapshot(now), head);
    if let Ok(rules) = &rules
        && rules.checks().any(originals::is_defined)
    {
        opening.failing = records::failing_before(&state.ledger, rules.checks(), None);
        opening.passing = records::passing_on(&state.ledger, now.files());
        opening.failing_files = state.ledger.failing_files().cloned().collect();
        let words = originals::prompt_words(beginning.prompt).take(MAX_PROMPT_WORDS);
        opening.prompt_words = words.map(|word| text::short_digest(word.as_bytes())).collect();
    }
    let turn = install(state, call, opening, earlier.as_ref())?;
    if beginning.registers_tools {
        turn.traces_mut().note_tools_are_seen();
    }
    if beginning.start != Start::Command {
        state.sessions.get_mut(id)?.begin_goal_in_this_turn();
    }
    Ok(news)
}

/// Makes a new turn the session's.
pub fn install<'a>(
    state: &'a mut State,
    call: &Call,
    opening: Opening,
    earlier: Option<&Turn>,
) -> Result<&'a mut Turn> {
    let mut turn = Turn::new(opening, state.ledger.guard_findings(Some(&call.session)));
    turn.add_key(call.turn.as_ref());
    if let Some(earlier) = earlier {
        turn.follow(earlier);
    }
    let session = state.sessions.get_mut(&call.session)?;
    if session.presence().sends_tool_events && turn.opening().start == Start::Prompt {
        turn.traces_mut().note_tools_are_seen();
    }
    session.told_mut().remarks.clear();
    session.replace_turn(Some(turn));
    session.require_turn_mut()
}

/// New ignore rules take effect here, unless another turn still needs the old ones.
/// `taken` is a snapshot that this event has already taken.
fn baseline(
    checkout: &mut Checkout,
    id: &str,
    mut watched: Watched,
    taken: Option<Snapshot>,
) -> Result<Snapshot> {
    let state = &mut checkout.state;
    let is_shared = state.sessions.besides(id).any(Sessions::may_be_at_work);
    if is_shared {
        watched.add_all(&state.tree.watched);
    }
    let is_current = watched == state.tree.watched && (is_shared || !state.tree.has_new_rules);
    state.tree.watched = watched;
    match taken.filter(|_| is_current) {
        Some(taken) => Ok(taken),
        None => checkout.snapshot(if is_shared { NewRules::HideNothing } else { NewRules::Apply }),
    }
}

/// Takes the turn up again, as a task notification does.
pub fn resume(checkout: &mut Checkout, call: &Call) -> Result<()> {
    let id = &call.session;
    let turn = checkout.state.sessions.turn_mut(id)?;
    turn.add_key(call.turn.as_ref());
    let Some(idle_since) = turn.idle_since() else {
        turn.resume();
        return Ok(());
    };
    // The person may have been at work since the last stop, and so may a background command.
    let was_judged = turn.was_judged_on(idle_since);
    let now = checkout.snapshot(NewRules::HideNothing)?;
    state::wake(&checkout.tree, checkout.state.sessions.get_mut(id)?, now)?;
    if now.files() == idle_since.files() {
        return Ok(());
    }
    if let Some(notice) = unjudged_turns::note(checkout, id, now, Unjudged::BetweenStops)? {
        checkout.state.notify(notice);
    }
    let mut inherited = checkout.state.ledger.guard_findings(Some(id));
    let turn = checkout.state.sessions.turn_mut(id)?;
    if was_judged {
        turn.set_judged_on(now);
    } else {
        // What the agent itself left unjudged must still block.
        inherited.values_mut().for_each(|findings| findings.retain(|finding| finding.is_foreign));
    }
    turn.inherit(inherited);
    Ok(())
}

/// The agent has stopped, so its tool calls are over. Call this after the stop's snapshot.
pub fn note_stop(checkout: &mut Checkout, id: &str, stop: &Stop) -> Result<()> {
    if stop.deferral != Some(Deferral::Subagent) {
        note_commits_of_calls(checkout, id)?;
        checkout.state.activity.end_calls_of(id);
    }
    let sessions = &mut checkout.state.sessions;
    let own = sessions.turn(id)?.clone();
    for other in sessions.iter_mut().filter(|other| other.id() != id) {
        if let Some(turn) =
            other.turn_mut().filter(|turn| turn.is_working() && overlap::are_both_blind(turn, &own))
        {
            turn.traces_mut().add_doubt(Doubt::SharedCheckout);
        }
    }
    note_overlap(sessions, id)
}

/// Where two turns overlap and neither reports its tool calls, the changes may be either's.
pub fn note_overlap(sessions: &mut Sessions, id: &str) -> Result<()> {
    let own = sessions.turn(id)?;
    if sessions.besides(id).any(|other| overlap::clouds(other, state::signs_of(other), own)) {
        sessions.turn_mut(id)?.traces_mut().add_doubt(Doubt::SharedCheckout);
    }
    Ok(())
}

/// For a session whose calls are about to be closed with no event of their own.
fn note_commits_of_calls(checkout: &mut Checkout, id: &str) -> Result<()> {
    if checkout.state.activity.has_calls_of(id) { note_commits(checkout) } else { Ok(()) }
}

/// A commit that was made in any worktree while a shell command ran is that session's.
pub fn note_commits(checkout: &mut Checkout) -> Result<()> {
    let Some(repo) = &checkout.tree.repo else {
        return Ok(());
    };
    let now = checkout.tree.head()?;
    let State { activity, sessions, .. } = &mut checkout.state;
    if let Some(then) = activity.advance_commits_to(now.clone())
        && let Some(id) = tool_calls::committer(activity.running())
        && let Ok(turn) = sessions.turn_mut(id)
    {
        match repo.commits_since(&then, &now, Worktrees::All) {
            Ok(commits) => turn.traces_mut().add_own_commits(commits),
            Err(_) => turn.traces_mut().add_doubt(Doubt::GitFailed),
        }
    }
    Ok(())
}

/// Gives whether there was one.
pub fn clear_goal(state: &mut State, id: &str) -> Result<bool> {
    let had_one = state.sessions.get_mut(id)?.replace_goal(None).is_some();
    if had_one {
        state.ledger.close_where(|open| open.goal_of.as_deref() == Some(id));
    }
    Ok(had_one)
}

/// With only stops registered, new ignore rules must take effect when a turn is let go.
pub fn apply_ignore_rules_if_no_prompt_will(checkout: &mut Checkout, id: &str) -> Result<()> {
    let State { sessions, ledger, tree, .. } = &mut checkout.state;
    if sessions.get(id)?.presence().sees_prompts
        || !tree.has_new_rules
        || !sessions.turn(id)?.is_released()
    {
        return Ok(());
    }
    ledger.file_findings().for_each(|(path, _)| tree.watched.add_path(path.clone()));
    let now = checkout.snapshot(NewRules::Apply)?;
    checkout.state.sessions.turn_mut(id)?.release(now, checkout.tree.head()?);
    Ok(())
}
