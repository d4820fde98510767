//! Each snapshot also settles who made the changes since the one before.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::edit_notes;
use super::project::Project;
use super::sessions::{Sessions, signs_of};
use super::shared::State;
use crate::authorship::tool_calls::{self, Interval};
use crate::error::Result;
use crate::model::{Actor, Author, Doubt, EditNote, Notice, Reach, Session, Work};
use crate::store;
use crate::tree::{Change, NewRules, RelPath, Snapshot, Tree};

/// `spent` holds the edit notes that earlier sweeps of this transaction have taken in, and gains more.
pub fn sweep(
    project: &Project,
    tree: &mut Tree,
    state: &mut State,
    new_rules: NewRules,
    spent: &mut Vec<PathBuf>,
) -> Result<Snapshot> {
    let mut waiting = edit_notes::waiting(project)?;
    waiting.retain(|path| !spent.contains(path));
    let now = tree.snapshot(&mut state.tree, new_rules)?;
    if let Some(notice) = state.tree.take_notice() {
        state.notify(Notice::Text(notice));
    }
    let notes = read_notes(&waiting, state)?;
    spent.extend(waiting);

    if let Some(seen) = state.activity.advance_to(now) {
        for id in notes.iter().map(EditNote::session).collect::<BTreeSet<_>>() {
            if let Ok(session) = state.sessions.get_mut(id) {
                session.note_tool_event(store::now());
                wake(tree, session, seen)?;
            }
        }
        if seen.files() != now.files() && may_be_anothers(state) {
            // A note is left before its edit is made, so every edit that the sweep saw has one by now.
            let mut late = edit_notes::waiting(project)?;
            late.retain(|path| !spent.contains(path));
            let late_notes = read_notes(&late, state)?;
            let interval = Interval {
                running: state.activity.running(),
                notes: &notes,
                late_notes: &late_notes,
            };
            let steps = real_steps(tree, interval.steps(&tree.diff(seen, now)?));
            state.sessions.iter_mut().for_each(|session| add_steps(session, &steps));
        }
    }
    follow_edit_calls(state, notes);
    end_dead_calls(state);
    Ok(now)
}

fn read_notes(paths: &[PathBuf], state: &mut State) -> Result<Vec<EditNote>> {
    let mut notes = Vec::new();
    for path in paths {
        match edit_notes::read(path)? {
            Some(note) => notes.push(note),
            None => {
                state.sessions.turns_mut().for_each(|turn| turn.traces_mut().stop_trusting_tools())
            }
        }
    }
    Ok(notes)
}

/// Where no turn tracks tools and nothing else is running, every change is the agent's.
fn may_be_anothers(state: &State) -> bool {
    let mut working =
        state.sessions.iter().filter_map(Session::turn).filter(|turn| turn.is_working());
    working.clone().next().is_some() && !state.activity.running().is_empty()
        || working.any(|turn| turn.traces().sees_tools())
}

/// An edit tool hashes a file's bytes, and a sweep may have taken git's id for the same file.
fn real_steps(
    tree: &Tree,
    mut steps: Vec<(Change, Option<Actor>)>,
) -> Vec<(Change, Option<Actor>)> {
    let is_first_of_several = |position: usize| {
        let path = &steps[position].0.path;
        let has_path =
            |other: Option<&(Change, _)>| other.is_some_and(|(other, _)| other.path == *path);
        has_path(steps.get(position + 1))
            && !has_path(position.checked_sub(1).and_then(|before| steps.get(before)))
    };
    let suspects: Vec<usize> =
        (0..steps.len()).filter(|position| is_first_of_several(*position)).collect();
    let real = tree.without_false_changes(
        suspects.iter().map(|position| steps[*position].0.clone()).collect(),
    );
    let real: BTreeSet<&RelPath> = real.iter().map(|change| &change.path).collect();
    for position in suspects.into_iter().rev() {
        if !real.contains(&steps[position].0.path) {
            steps[position + 1].0.before = steps[position].0.before;
            steps.remove(position);
        }
    }
    steps
}

fn add_steps(session: &mut Session, steps: &[(Change, Option<Actor>)]) {
    let id = session.id().to_owned();
    let Some(traces) =
        session.turn_mut().filter(|turn| turn.is_working()).map(|turn| turn.traces_mut())
    else {
        return;
    };
    for (change, actor) in steps {
        if let Some(author) = tool_calls::author_for(actor.as_ref(), &id, traces) {
            traces.add_step(change, author);
        }
    }
}

/// A turn that had stopped is at work again, and the files were `now` just before that.
pub fn wake(tree: &Tree, session: &mut Session, now: Snapshot) -> Result<()> {
    if let Some(turn) = session.turn_mut()
        && let Some(idle_since) = turn.idle_since()
    {
        for change in tree.diff(idle_since, now)? {
            turn.traces_mut().add_step(&change, Author::Unknown(Doubt::BetweenStops));
        }
        turn.resume();
    }
    Ok(())
}

fn follow_edit_calls(state: &mut State, notes: Vec<EditNote>) {
    for note in notes {
        state.activity.count_tool_call();
        match note {
            EditNote::Starting { session, id, path, .. } => {
                state.activity.start(Work {
                    id,
                    actor: Actor::Tool(session),
                    reach: Reach::File(path),
                });
            }
            EditNote::Finished { id, .. } => state.activity.end(&id),
            EditNote::Lost { .. } => {}
        }
    }
}

/// A call that was interrupted gets no closing event. Its own turn's end closes it, or this.
fn end_dead_calls(state: &mut State) {
    let State { activity, sessions, .. } = state;
    // Silence may only mean a long command, so it ends a call only for another turn's sake.
    let is_alone =
        sessions.iter().filter_map(Session::turn).filter(|turn| turn.is_working()).count() <= 1;
    let is_over = |session: &Session| {
        session.presence().has_ended
            || signs_of(session).host_is_gone
            || !is_alone && !Sessions::may_be_at_work(session)
    };
    activity.end_where(
        |work| matches!(&work.actor, Actor::Tool(id) if sessions.find(id).is_none_or(is_over)),
    );
}

pub fn checks_are_running(state: &State) -> bool {
    state.activity.running().iter().any(|work| matches!(work.actor, Actor::Checks(_)))
}

pub fn end_checks(state: &mut State) {
    state.activity.end_where(|work| matches!(work.actor, Actor::Checks(_)));
}
