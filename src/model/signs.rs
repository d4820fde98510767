//! Whether a session may be at work. No event tells a running turn from an interrupted one.

use super::session::Session;
use super::turn::Turn;

/// What the machine shows of a session's host.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signs {
    /// When its transcript was last written, in milliseconds since the epoch.
    pub transcript_written_ms: u64,
    pub host_is_gone: bool,
}

impl Signs {
    /// A turn that has shown no sign of life for this long is taken to be interrupted.
    pub const QUIET_SECONDS: u64 = 10 * 60;

    pub fn suggest_work_since(self, session: &Session, since_ms: u64) -> bool {
        if session.presence().has_ended || !session.turn().is_some_and(Turn::is_working) {
            return false;
        }
        let last_sign = self.transcript_written_ms.max(session.presence().last_seen * 1000);
        let quiet = if self.host_is_gone { 0 } else { Self::QUIET_SECONDS };
        last_sign + quiet * 1000 > since_ms
    }
}
