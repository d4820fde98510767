//! The start and the end of a tool call. These only take notes, and never hold a call up for long.

use std::path::Path;
use std::time::Duration;

use super::steps::locate::{self, Lookup};
use super::steps::turn;
use crate::authorship::tool_calls;
use crate::error::Result;
use crate::model::{Actor, Call, EditNote, ToolEvent, ToolStage, Work};
use crate::state::{self, Checkout, Project, edit_notes, whereabouts};
use crate::store;
use crate::tree::{NewRules, RelPath, Tree};

/// The state lock is never held while checks run, but another sweep may have it.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn tool_call(call: &Call, event: &ToolEvent) -> Result<()> {
    let Some(project) = locate::for_call(call, Lookup::Passing)? else {
        return Ok(());
    };
    let noted = match &event.file {
        Some(file) => note_edit(&project, call, event, file),
        None => note_command(&project, call, event),
    };
    noted
        .or_else(|_| edit_notes::leave(&project, &EditNote::Lost { session: call.session.clone() }))
}

/// For an event that could not be read, and so may have been any call.
pub fn lost_tool_call(session: &str) -> Result<()> {
    match whereabouts::recall(session).and_then(|known| known.roots) {
        Some(roots) => edit_notes::leave(
            &Project::at(&roots.current)?,
            &EditNote::Lost { session: session.to_owned() },
        ),
        None => Ok(()),
    }
}

/// Reads one file, and neither the state nor the rest of the project.
fn note_edit(project: &Project, call: &Call, event: &ToolEvent, file: &Path) -> Result<()> {
    let Some(path) = in_project(&project.root, &call.cwd.join(file)) else {
        return Ok(());
    };
    let version = Tree::version_on_disk(&project.root, &project.dir, &path)?;
    let session = call.session.clone();
    let id = event.id.clone();
    let note = match event.stage {
        ToolStage::Starting => EditNote::Starting { session, id, path, version },
        ToolStage::Finished | ToolStage::Backgrounded => {
            EditNote::Finished { session, id, path, version }
        }
    };
    edit_notes::leave(project, &note)
}

/// An edit goes through symlinks, and may be about to create the file and its folders.
fn in_project(root: &Path, file: &Path) -> Option<RelPath> {
    let resolve = |existing: &Path| {
        Some(dunce::canonicalize(existing).ok()?.join(file.strip_prefix(existing).ok()?))
    };
    Some(RelPath::from_path(file.ancestors().find_map(resolve)?.strip_prefix(root).ok()?))
}

/// One sweep, which ends the time before the call or the call itself.
fn note_command(project: &Project, call: &Call, event: &ToolEvent) -> Result<()> {
    let id = &call.session;
    let mut checkout = Checkout::open_within(project, PATIENCE)?;
    if checkout.state.sessions.turn(id).is_err() {
        return Ok(());
    }
    checkout.state.sessions.get_mut(id)?.note_tool_event(store::now());
    let work = Work {
        id: event.id.clone(),
        actor: Actor::Tool(id.clone()),
        reach: tool_calls::reach_of(&event.command),
    };
    let has_lost_its_start =
        event.stage != ToolStage::Starting && !checkout.state.activity.is_running(&event.id);
    if has_lost_its_start {
        checkout.state.activity.start(work.clone());
        if let Some(seen) = checkout.state.activity.seen() {
            state::wake(&checkout.tree, checkout.state.sessions.get_mut(id)?, seen)?;
        }
    }
    turn::note_commits(&mut checkout)?;
    let now = checkout.snapshot(NewRules::HideNothing)?;
    state::wake(&checkout.tree, checkout.state.sessions.get_mut(id)?, now)?;

    let state = &mut checkout.state;
    if event.stage == ToolStage::Starting {
        state.activity.start(work);
        // Running the checks again is no repair, so a test that then passes is flaky.
        if event.command.trim() != "notyet check" {
            state.activity.count_tool_call();
        }
    } else {
        state.activity.end(&event.id);
    }
    if event.stage == ToolStage::Backgrounded {
        state.sessions.turn_mut(id)?.traces_mut().note_background_job();
    }
    checkout.commit()
}
