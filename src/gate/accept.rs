//! Accepting excuses exactly the findings that are open. It does all of a request or none of it.

use std::collections::BTreeSet;

use super::check::{self, CheckRequest, Shell};
use super::steps::policy_files;
use crate::check::parallel::Progress;
use crate::check::{Subject, VANISHED};
use crate::error::{Context, Error, Result};
use crate::model::{AcceptedChange, Actor, Notice, Open, Reach, Work, belongs_to};
use crate::policy::{self, ACCEPTED_FILE, Accepted};
use crate::rules::records;
use crate::state::{Checkout, Project, State, timeline};
use crate::tree::{NewRules, RelPath};
use crate::{store, text};

pub struct Acceptance {
    pub done: Vec<Notice>,
    pub refused: Vec<Open>,
}

/// What is saved for the team must be what fails now. So the checks run first, unless what is open
/// can be accepted and comes from the present commands on the present files.
pub fn run_checks_if_stale(
    project: &Project,
    names: &[String],
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<()> {
    let stale = Checkout::with(project, |checkout| {
        let pinned = policy_files::for_command(checkout, None)?;
        let rules = checkout.state.in_force(&pinned, None)?;
        let ledger = checkout.state.ledger.clone();
        if ledger.accepted().is_empty() && ledger.open().iter().all(|open| open.findings.is_empty())
        {
            return Ok(Some(names.to_vec()));
        }
        let now = checkout.snapshot(NewRules::HideNothing)?;
        let mut stale = BTreeSet::new();
        for open in ledger
            .open()
            .iter()
            .filter(|open| open.subject == Subject::Command && is_chosen(names, &open.check))
        {
            let Some(check) = rules.owner_of(&open.check) else { continue };
            let record = ledger.records().get(&open.check).filter(|record| {
                check.name != open.check || record.definition == records::definition(check)
            });
            let is_current = record
                .and_then(|record| record.run.as_ref())
                .is_some_and(|run| run.snapshot.files() == now.files());
            if !is_current || open.inexcusable.is_some() || open.unverified.is_some() {
                stale.insert(check.name.clone());
            }
        }
        Ok((!stale.is_empty()).then(|| stale.into_iter().collect()))
    })?;
    if let Some(names) = stale {
        check::check(
            project,
            &CheckRequest {
                names: &names,
                base: None,
                goal: None,
                guards_warn: false,
                shell: Shell::Person,
                progress,
            },
        )?;
    }
    Ok(())
}

fn is_chosen(names: &[String], check: &str) -> bool {
    names.is_empty() || names.iter().any(|name| belongs_to(check, name))
}

pub fn accept(
    checkout: &mut Checkout,
    session: Option<&str>,
    names: &[String],
    save: bool,
) -> Result<Acceptance> {
    let open = checkout.state.ledger.open_for(session);
    let not_open: Vec<String> =
        names.iter().filter(|name| open.iter().all(|open| open.check != **name)).cloned().collect();
    if !not_open.is_empty() {
        let pinned = policy_files::for_command(checkout, session)?;
        checkout
            .state
            .in_force(&pinned, session.and_then(|id| checkout.state.sessions.find(id)))?
            .require_names(&not_open)?;
    }
    let chosen = open.into_iter().filter(|open| is_chosen(names, &open.check));
    let (accepted, refused): (Vec<Open>, Vec<Open>) = chosen.partition(Open::can_be_accepted);
    let mut done = Vec::new();
    for open in accepted {
        excuse(&mut checkout.state, &open)?;
        let findings = text::list(
            open.findings.iter().map(|finding| text::clip(finding.text.trim_end_matches('.'), 160)),
            3,
        );
        done.push(Notice::Accepted { check: open.check, count: open.findings.len(), findings });
    }
    let saved = if save { take_for_the_team(checkout, names)? } else { None };
    done.extend(saved.as_ref().map(|(count, _)| Notice::Saved { count: *count }));
    done.iter().for_each(|notice| checkout.state.notify(notice.clone()));
    match saved {
        Some((_, toml)) => write_and_commit(checkout, toml)?,
        None => checkout.commit()?,
    }
    done.iter().for_each(|notice| timeline::add_notice(&checkout.project, session, notice));
    Ok(Acceptance { done, refused })
}

fn excuse(state: &mut State, open: &Open) -> Result<()> {
    let serial = state.next_serial();
    let check = &open.check;
    for finding in &open.findings {
        if open.subject == Subject::Change {
            let id = finding.id.clone();
            state.ledger.accept_change(AcceptedChange {
                check: check.clone(),
                id,
                after: finding.after,
                serial,
                at: store::now(),
            });
        } else if let Some(session) = &open.goal_of {
            let goal = state.sessions.get_mut(session)?.goal_mut();
            goal.into_iter()
                .for_each(|goal| goal.accepted_mut().insert(check, &finding.id, finding.count));
        } else {
            state.ledger.accepted_mut().insert(check, &finding.id, finding.count);
        }
        state.ledger.record_mut(check).and_then(|record| record.failures.remove(&finding.id));
    }
    state.sessions.turns_mut().for_each(|turn| turn.forget_inherited(check));
    state.ledger.update(check, open.goal_of.as_deref(), open.subject, |open| open.findings.clear());
    Ok(())
}

/// Moves the checkout's own acceptances into the text of the committed file. Gives how many.
fn take_for_the_team(checkout: &mut Checkout, names: &[String]) -> Result<Option<(usize, String)>> {
    let ledger = &mut checkout.state.ledger;
    let local = ledger.accepted().clone();
    let entries: Vec<_> = local
        .entries()
        .filter(|(check, id, _)| is_chosen(names, check) && !id.starts_with(VANISHED))
        .collect();
    if entries.is_empty() {
        return Ok(None);
    }
    if ledger.has_open_change_to(ACCEPTED_FILE) {
        return Err(Error::new(format!(
            "a change to {ACCEPTED_FILE} is an open finding, so nothing was accepted"
        ))
        .fix(format!("run `notyet restore {ACCEPTED_FILE}`, or accept that too.")));
    }
    let mut saved = match policy::read_text(&checkout.project.root.join(ACCEPTED_FILE))? {
        Some(text) => Accepted::parse(&text)?,
        None => Accepted::default(),
    };
    for (check, id, count) in &entries {
        saved.insert(check, id, *count);
        ledger.accepted_mut().remove(check, id);
    }
    Ok(Some((entries.len(), saved.to_toml()?)))
}

/// If the state cannot be saved, the file goes back to what it was.
fn write_and_commit(checkout: &mut Checkout, toml: String) -> Result<()> {
    let path = checkout.project.root.join(ACCEPTED_FILE);
    let earlier = path.exists().then(|| std::fs::read(&path)).transpose().on_path("read", &path)?;
    checkout.snapshot(NewRules::HideNothing)?;
    store::write_user_file(&path, toml.as_bytes())?;
    let committed = put_in_force(checkout, toml);
    match (&committed, earlier) {
        (Ok(()), _) => {}
        (Err(_), Some(bytes)) => store::write_user_file(&path, &bytes)?,
        (Err(_), None) => std::fs::remove_file(&path).on_path("remove", &path)?,
    }
    committed
}

/// The person wrote the file, so it counts at once, and is no agent's change.
fn put_in_force(checkout: &mut Checkout, toml: String) -> Result<()> {
    let work = Work {
        id: ACCEPTED_FILE.into(),
        actor: Actor::Acceptance,
        reach: Reach::File(RelPath::new(ACCEPTED_FILE)),
    };
    checkout.state.activity.start(work);
    checkout.snapshot(NewRules::HideNothing)?;
    let state = &mut checkout.state;
    state.activity.end(ACCEPTED_FILE);
    let key = state.policies.pin_acceptances(toml);
    state.sessions.turns_mut().for_each(|turn| turn.pin_acceptances(&key));
    checkout.commit()
}
