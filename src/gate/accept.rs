//! Accepting excuses exactly the findings that are open; new ones still block.

use super::checkout::{Checkout, Who};
use super::inspect::{self, Request};
use super::person::announce;
use super::state::AcceptedChange;
use super::{Open, Progress, Project, Reply};
use crate::check::{Subject, VANISHED};
use crate::error::Result;
use crate::policy::{self, ACCEPTED_FILE, Accepted};
use crate::tree::{NewRules, RelPath};
use crate::{store, text};

/// From a person's own terminal. With nothing open yet, `save` runs the checks first: that is
/// how a red repository adopts the gate.
pub fn accept(
    project: &Project,
    session: Option<&str>,
    names: &[String],
    save: bool,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Reply> {
    let has_failures = Checkout::with(project, Who::Nobody, |checkout| {
        Ok(!checkout.state.accepted.is_empty()
            || checkout.state.open.iter().any(|open| !open.findings.is_empty()))
    })?;
    if save && !has_failures {
        inspect::check(
            project,
            &Request { names, base: None, goal: None, guards_warn: false, agent: None, progress },
        )?;
    }
    Checkout::with(project, Who::Session(session), |checkout| accept_open(checkout, names, save))
}

pub fn accept_open(checkout: &mut Checkout, names: &[String], save: bool) -> Result<Reply> {
    let open = checkout.state.open.seen_by(&checkout.session.id);
    let policy = super::goal::policy_for_goal(checkout).ok();
    let known = open.iter().map(|open| open.check.as_str());
    let known = known
        .chain(policy.iter().flat_map(|policy| &policy.checks).map(|check| check.name.as_str()));
    if let Some(unknown) = names.iter().find(|name| !known.clone().any(|known| known == *name)) {
        return Err(policy::unknown_name("check", unknown, known));
    }
    let is_chosen = |check: &str| names.is_empty() || names.iter().any(|name| name == check);
    let (mut done, mut refused) = (Vec::new(), Vec::new());
    for open in open.iter().filter(|open| is_chosen(&open.check)) {
        let why_not = match (&open.inexcusable, &open.unverified) {
            (_, Some(why)) if open.findings.is_empty() => {
                format!("it is unverified ({why}); run `notyet check`")
            }
            (Some(why), _) => why.clone(),
            (None, _) => {
                excuse(checkout, open);
                let shown = text::list(
                    open.findings
                        .iter()
                        .map(|finding| text::clip(finding.text.trim_end_matches('.'), 160)),
                    3,
                );
                done.push(format!(
                    "Accepted {} of {}: {shown}.",
                    text::counted(open.findings.len(), "finding"),
                    open.check
                ));
                continue;
            }
        };
        refused.push(format!("{} cannot be accepted: {why_not}.", open.check));
    }
    if save {
        done.extend(save_for_the_team(checkout, &is_chosen)?);
    }
    done.iter().for_each(|what| announce(checkout, what.clone()));
    Ok(match (done.is_empty(), refused.is_empty()) {
        (true, true) => Reply::Done("Nothing is open. `notyet check` finds what fails now.".into()),
        (_, true) => Reply::Done(done.join("\n")),
        (_, false) => Reply::Refused([done, refused].concat().join("\n")),
    })
}

fn excuse(checkout: &mut Checkout, accepted: &Open) {
    let serial = checkout.next_serial();
    for finding in &accepted.findings {
        let (check, id) = (accepted.check.clone(), finding.id.clone());
        match (accepted.subject, &accepted.goal_of) {
            (Subject::Change, _) => checkout.state.accepted_changes.push(AcceptedChange {
                check,
                id,
                after: finding.after,
                serial,
                at: store::now(),
            }),
            (_, Some(_)) => checkout
                .session
                .goal
                .iter_mut()
                .for_each(|goal| goal.accepted.insert(&check, &id, finding.count)),
            (_, None) => checkout.state.accepted.insert(&check, &id, finding.count),
        }
    }
    checkout.turns_mut().for_each(|turn| drop(turn.progress.inherited.remove(&accepted.check)));
    checkout.state.open.update(|open| {
        if open.check == accepted.check && open.goal_of == accepted.goal_of {
            open.findings.clear();
        }
    });
}

/// Moves the checkout's own acceptances into the committed file.
fn save_for_the_team(
    checkout: &mut Checkout,
    is_chosen: &dyn Fn(&str) -> bool,
) -> Result<Option<String>> {
    let local = checkout.state.accepted.clone();
    let entries: Vec<_> = local
        .entries()
        .filter(|(check, id, _)| is_chosen(check) && !id.starts_with(VANISHED))
        .collect();
    if entries.is_empty() {
        return Ok(None);
    }
    if checkout.state.has_open_change_to(ACCEPTED_FILE) {
        return Err(crate::error::Error::new(format!(
            "a change to {ACCEPTED_FILE} is an open finding"
        ))
        .fix(format!("run `notyet restore {ACCEPTED_FILE}`, or accept that too.")));
    }
    let path = checkout.tree.root.join(ACCEPTED_FILE);
    let mut saved = policy::read_text(&path)?
        .map(|text| Accepted::parse(&text))
        .transpose()?
        .unwrap_or_default();
    for (check, id, count) in &entries {
        saved.insert(check, id, *count);
        checkout.state.accepted.remove(check, id);
    }
    let toml = saved.to_toml()?;
    store::write_user_file(&path, toml.as_bytes())?;

    // The person wrote it, so it is in force at once and no agent's change.
    let (key, file) = (checkout.state.pin_text(toml), RelPath::new(ACCEPTED_FILE));
    let now = checkout.snapshot(NewRules::HideNothing)?;
    let version = checkout.tree.get(now, &file)?;
    checkout.state.pinned.iter_mut().for_each(|pinned| pinned.accepted = Some(key.clone()));
    for turn in checkout.turns_mut() {
        turn.pinned.accepted = Some(key.clone());
        turn.progress.not_the_agents.insert(file.clone(), version);
    }
    Ok(Some(format!(
        "Saved {} in {ACCEPTED_FILE}; commit it.",
        text::counted(entries.len(), "finding")
    )))
}
