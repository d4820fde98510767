//! A change to a host's settings that would unhook us in mid-turn is refused.

use std::path::Path;

use super::checkout::{Checkout, Who};
use super::session::Baseline;
use super::{Call, Project, timeline};
use crate::error::Result;
use crate::text;
use crate::tree::{RelPath, Version};

/// `unhooks` gets the project's root, and the texts that `files` had before the agent's change.
pub fn refuses_settings_change(
    call: &Call,
    files: &[&str],
    unhooks: &dyn Fn(&Path, &[Option<String>]) -> bool,
) -> Result<bool> {
    let Some(project) = Project::for_call(call, false)? else {
        return Ok(false);
    };
    Checkout::with(&project, Who::Caller(call), |checkout| {
        let Some(turn) = checkout.session.turn.as_ref().filter(|_| !checkout.session.is_paused)
        else {
            return Ok(false);
        };
        // The host may notice the change only after the stop that found it.
        if !turn.is_working() && !files.iter().any(|file| checkout.state.has_open_change_to(file)) {
            return Ok(false);
        }
        let mut before = Vec::new();
        for file in files {
            let path = RelPath::new(*file);
            before.push(match version_before(checkout, &turn.baseline, &path)? {
                Some(version) => checkout
                    .tree
                    .read_version(&path, version, None)?
                    .map(|bytes| text::decode(&bytes).into_owned()),
                None => None,
            });
        }
        let is_refused = unhooks(&project.root, &before);
        if is_refused {
            let notice = "A settings change that would have switched notyet off was refused for this session; the file itself is still changed.";
            timeline::add_note(checkout, notice);
            checkout.state.notify(notice.to_owned());
        }
        Ok(is_refused)
    })
}

fn version_before(
    checkout: &Checkout,
    baseline: &Baseline,
    path: &RelPath,
) -> Result<Option<Version>> {
    let mut open = checkout.state.open.of_guards(&checkout.session.id).into_values().flatten();
    match (open.find(|finding| finding.path.as_ref() == Some(path)), baseline) {
        (Some(finding), _) => Ok(finding.before),
        (None, Baseline::Snapshot(baseline)) => checkout.tree.get(*baseline, path),
        (None, Baseline::Commit(_)) => Ok(None),
    }
}
