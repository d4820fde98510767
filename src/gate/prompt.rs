//! The start of a session and of a turn.

use super::checkout::{Checkout, Who};
use super::session::{Baseline, Phase, Start, Turn};
use super::{Call, Outcome, Project, Prompt, goal, open, tidy, unjudged};

use crate::error::Result;
use crate::policy::{Check, Goal, POLICY_FILE};
use crate::tree::{NewRules, Snapshot, Watched};

/// The answer to a prompt.
#[derive(Default)]
pub struct Greeting {
    /// For the person.
    pub news: Vec<String>,
    /// A goal that the agent has not been told of.
    pub new_goal: Option<Goal>,
    /// Why the model must not be called.
    pub refusal: Option<String>,
}

/// `replaces_another`: the host ended a session to start this one, as `/clear` does.
pub fn session_start(call: &Call, replaces_another: bool) -> Result<()> {
    let Some(project) = Project::for_call(call, false)? else {
        return Ok(());
    };
    Checkout::with(&project, Who::Caller(call), |checkout| {
        let same_host = |session: &&mut super::session::Session| session.host_pid == call.host_pid;
        if replaces_another && let Some(replaced) = checkout.others.iter_mut().rfind(same_host) {
            replaced.has_ended = true;
        }
        tidy::archive_sessions(checkout)
    })
}

pub fn prompt(call: &Call, prompt: &Prompt) -> Result<Greeting> {
    let Some(project) = Project::for_call(call, false)? else {
        return Ok(Greeting::default());
    };
    Checkout::with(&project, Who::Caller(call), |checkout| {
        checkout.session.sees_prompts = true;
        let mut greeting = Greeting::default();
        if let Err(error) = goal::set_from_environment(checkout, call) {
            greeting.refusal = Some(format!("NOTYET_GOAL: {error}"));
            return Ok(greeting);
        }
        if continues_turn(checkout, call, prompt) {
            resume_turn(checkout, call)?;
        } else {
            let start =
                if matches!(prompt, Prompt::Command) { Start::Command } else { Start::Prompt };
            greeting.news = begin_turn(checkout, call, start)?;
        }
        match prompt {
            // The host drops this answer if the command is answered without the model.
            Prompt::Command => greeting.news.drain(..).for_each(|news| checkout.state.notify(news)),
            _ => greeting.new_goal = goal::take_briefing(checkout),
        }
        tidy::tidy(checkout)?;
        Ok(greeting)
    })
}

fn continues_turn(checkout: &Checkout, call: &Call, prompt: &Prompt) -> bool {
    let Some(turn) = &checkout.session.turn else {
        return false;
    };
    let last = checkout
        .session
        .last_stop
        .as_ref()
        .filter(|last| last.outcome == Outcome::Blocked && turn.is_working());
    let headline = last.and_then(|last| last.answer.reason.as_ref()?.lines().next());
    match prompt {
        Prompt::Notification => true,
        Prompt::Text(text) if headline.is_some_and(|headline| text.contains(headline)) => true,
        _ => turn.has_key(call) && turn.is_unfinished(),
    }
}

fn resume_turn(checkout: &mut Checkout, call: &Call) -> Result<()> {
    let turn = checkout.session.turn_mut()?;
    turn.add_key(call);
    let (Phase::Released(idle_since, _) | Phase::Waiting(idle_since)) =
        std::mem::take(&mut turn.phase)
    else {
        return Ok(());
    };
    // The person may have been at work since the last stop, and so may a background command.
    let was_judged = turn.progress.judged_files == Some(idle_since.files());
    let now = checkout.snapshot(NewRules::HideNothing)?;
    let meanwhile = checkout.tree.diff(idle_since, now)?;
    if meanwhile.is_empty() {
        return Ok(());
    }
    let paths = meanwhile.iter().map(|change| change.path.clone());
    checkout.session.turn_mut()?.progress.unsure_paths.extend(paths);
    if let Some(notice) =
        unjudged::note(checkout, now, "a background task or you may have done it")?
    {
        checkout.state.notify(notice);
    }
    let mut inherited = checkout.state.open.of_guards(&checkout.session.id);
    let progress = &mut checkout.session.turn_mut()?.progress;
    for change in meanwhile {
        progress.unsure_paths.remove(&change.path);
        progress.not_the_agents.insert(change.path, change.after);
    }
    // What the agent itself left unjudged must still block.
    for findings in inherited.values_mut().filter(|_| !was_judged) {
        findings.retain(|finding| {
            finding.path.as_ref().is_some_and(|path| progress.not_the_agents.contains_key(path))
        });
    }
    progress.inherited.extend(inherited);
    progress.judged_files = was_judged.then(|| now.files());
    Ok(())
}

/// Gives what the person should be told.
pub fn begin_turn(checkout: &mut Checkout, call: &Call, start: Start) -> Result<Vec<String>> {
    let mut news = Vec::new();
    let held = unjudged::note_all(checkout, &mut news)?;
    let offered = checkout.files_on_offer();
    let mut watched = Watched::default();
    watched.add_protected(&Check::own_files());
    // Which of the two policies will be in force depends on the snapshot, so it serves both.
    let mut parsed = Vec::new();
    for pinned in offered.iter().flatten().chain(&checkout.state.pinned) {
        if parsed.iter().all(|(known, _)| known != pinned) {
            parsed.push((pinned.clone(), checkout.state.in_force(pinned, &checkout.session)));
        }
    }
    parsed.iter().flat_map(|(_, rules)| rules).for_each(|rules| rules.watch(&mut watched));
    checkout.state.open.about_files().for_each(|(path, _)| watched.add_path(path.clone()));
    let now = settle(checkout, watched, held)?;

    open::close_what_the_person_touched(checkout, now)?;
    let offered = match offered {
        Err(_) if checkout.state.has_open_change_to(POLICY_FILE) => None,
        Err(error) => {
            checkout.session.turn = None;
            return Ok([news, vec![error.to_string()]].concat());
        }
        Ok(offered) => offered,
    };
    let earlier = checkout.session.turn.take();
    let Some(pinned) = checkout.next_pinned(offered) else {
        if checkout.state.pinned.take().is_some() {
            news.push(format!("{POLICY_FILE} is gone, so nothing is checked any more."));
        }
        return Ok(news);
    };
    let known = parsed.into_iter().find(|(known, _)| *known == pinned).map(|(_, rules)| rules);
    let rules = known.unwrap_or_else(|| checkout.state.in_force(&pinned, &checkout.session));
    news.extend(checkout.adopt(&pinned, rules.as_ref().ok(), now)?);
    match &rules {
        Ok(rules) => news.extend(goal::drop_if_undefined(checkout, rules)),
        Err(error) => news.push(format!("Nothing can be checked in this turn: {error}")),
    }

    let head = checkout.head()?;
    checkout.state.head.clone_from(&head.commit);
    let mut turn =
        Turn::new(checkout.state.serial, start, pinned, Baseline::Snapshot(now), Some(head));
    turn.add_key(call);
    turn.progress.inherited = checkout.state.open.of_guards(&checkout.session.id);
    if let Some(earlier) = earlier {
        turn.progress.awaits_subagent = earlier.progress.awaits_subagent;
        turn.progress.own_commits = earlier.progress.own_commits;
    }
    checkout.session.turn = Some(turn);
    if start != Start::Command {
        goal::enter_turn(checkout);
    }
    Ok(news)
}

/// The baseline. New ignore rules take effect here, unless another turn still needs the old ones.
fn settle(
    checkout: &mut Checkout,
    mut watched: Watched,
    held: Option<Snapshot>,
) -> Result<Snapshot> {
    let is_shared = checkout.others.iter().any(|other| other.may_be_at_work());
    if is_shared {
        watched.add_all(&checkout.state.tree.watched);
    }
    let is_current =
        watched == checkout.state.tree.watched && (is_shared || !checkout.state.tree.has_new_rules);
    checkout.state.tree.watched = watched;
    match held.filter(|_| is_current) {
        Some(held) => Ok(held),
        None => checkout.snapshot(if is_shared { NewRules::HideNothing } else { NewRules::Apply }),
    }
}
