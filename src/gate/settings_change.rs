//! A change to a host's settings that would unhook us in mid-turn is refused.

use std::path::Path;

use super::steps::locate::{self, Lookup};
use crate::error::Result;
use crate::model::{Baseline, Call, Notice, Turn};
use crate::state::{Checkout, timeline};
use crate::text;
use crate::tree::RelPath;

/// `unhooks` gets the project's root, and the texts that `files` had before the agent's change.
pub fn refuses_settings_change(
    call: &Call,
    files: &[&str],
    unhooks: &dyn Fn(&Path, &[Option<String>]) -> bool,
) -> Result<bool> {
    let Some(project) = locate::for_call(call, Lookup::Start)? else {
        return Ok(false);
    };
    Checkout::with(&project, |checkout| {
        checkout.hear(call)?;
        let session = checkout.state.sessions.get(&call.session)?;
        let Some(turn) = session.turn().filter(|_| !session.pause().everything) else {
            return Ok(false);
        };
        // The host may notice the change only after the stop that found it.
        if !turn.is_working()
            && !files.iter().any(|file| checkout.state.ledger.has_open_change_to(file))
        {
            return Ok(false);
        }
        let before = files
            .iter()
            .map(|file| text_before(checkout, &call.session, turn, &RelPath::new(*file)));
        let is_refused = unhooks(&project.root, &before.collect::<Result<Vec<_>>>()?);
        if is_refused {
            timeline::add_notice(&project, Some(&call.session), &Notice::SettingsChangeRefused);
            checkout.state.notify(Notice::SettingsChangeRefused);
        }
        Ok(is_refused)
    })
}

fn text_before(
    checkout: &Checkout,
    session: &str,
    turn: &Turn,
    path: &RelPath,
) -> Result<Option<String>> {
    let mut open = checkout.state.ledger.guard_findings(Some(session)).into_values().flatten();
    let version = match (
        open.find(|finding| finding.path.as_ref() == Some(path)),
        &turn.opening().baseline,
    ) {
        (Some(finding), _) => finding.before,
        (None, Baseline::Snapshot(baseline)) => checkout.tree.get(*baseline, path)?,
        (None, Baseline::Commit(_)) => None,
    };
    let bytes = version
        .map(|version| checkout.tree.read_version(path, version, None))
        .transpose()?
        .flatten();
    Ok(bytes.map(|bytes| text::decode(&bytes).into_owned()))
}
