//! The start and the end of a session.

use super::briefing::{self, Briefing};
use super::steps::locate::{self, Lookup};
use super::surroundings::Surroundings;
use crate::error::Result;
use crate::model::{Call, Session};
use crate::state::{Checkout, cleanup};
use crate::tree::NewRules;

/// `replaces_another`: the host ended a session to start this one, as `/clear` does.
pub fn session_start(
    call: &Call,
    replaces_another: bool,
    around: &dyn Surroundings,
) -> Result<Briefing> {
    let Some(project) = locate::for_call(call, Lookup::Start)? else {
        return Ok(Briefing::default());
    };
    Checkout::with(&project, |checkout| {
        checkout.hear(call)?;
        let is_replaced = |session: &&mut Session| {
            session.id() != call.session && session.presence().host_pid == call.host_pid
        };
        if replaces_another
            && let Some(replaced) = checkout.state.sessions.iter_mut().rfind(is_replaced)
        {
            replaced.end();
        }
        cleanup::archive_sessions(&project, &mut checkout.state)?;
        briefing::at_session_start(checkout, &call.session, around)
    })
}

pub fn session_end(call: &Call) -> Result<()> {
    let Some(project) = locate::for_call(call, Lookup::Passing)? else {
        return Ok(());
    };
    Checkout::with(&project, |checkout| {
        if let Ok(session) = checkout.state.sessions.get_mut(&call.session) {
            session.end();
        }
        // What changes after this is not the work of a call that never returned.
        if checkout.state.activity.has_calls_of(&call.session) {
            checkout.snapshot(NewRules::HideNothing)?;
        }
        Ok(())
    })
}
