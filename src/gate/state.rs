//! What a checkout remembers. One file holds it and the recent sessions, so one rename commits all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::in_force::Pinned;
use super::open::OpenFindings;
use super::session::Session;
use crate::error::{Error, Result};
use crate::policy::Accepted;
use crate::tree::{Memory, RelPath, Snapshot, Version};

const FORMAT: u64 = 1;
const MAX_NOTICES: usize = 20;

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct State {
    pub root: RelPath,
    /// Counts events. It orders them where the clock, which can jump, could not.
    pub serial: u64,
    pub tidied_at: u64,
    /// When a hook last ran, and for which host.
    pub last_fired: Option<(u64, String)>,
    pub tree: Memory,
    /// HEAD when findings were last recorded.
    pub head: Option<String>,
    /// The policy for the next turn, unless the person has changed it.
    pub pinned: Option<Pinned>,
    /// The texts that `Pinned` values name.
    pub texts: BTreeMap<String, String>,
    /// Counts whose `paths` match no file. No change could put them in play, so every change does.
    pub unmatched: BTreeSet<String>,
    pub open: OpenFindings,
    /// Failures accepted for this checkout alone.
    pub accepted: Accepted,
    pub accepted_changes: Vec<AcceptedChange>,
    pub passes: BTreeMap<String, Pass>,
    /// For the person, at the next stop.
    pub notices: Vec<String>,
}

/// A guard's finding that a person accepted. It holds for the sessions that had begun by then.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct AcceptedChange {
    pub check: String,
    pub id: String,
    /// The file as it was accepted. In a later turn, any other content is judged afresh.
    pub after: Option<Version>,
    pub serial: u64,
    pub at: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Pass {
    /// A digest of the check, its files and its environment.
    pub key: String,
    pub snapshot: Snapshot,
    pub turn: u64,
    pub excused: u64,
    /// It ran in the agent's shell, whose environment only a stop can vouch for.
    pub is_the_agents: bool,
}

#[derive(Deserialize, Serialize)]
struct Stored<C, S> {
    version: u64,
    checkout: C,
    sessions: Vec<S>,
}

impl State {
    pub fn notify(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
            self.notices.drain(..self.notices.len().saturating_sub(MAX_NOTICES));
        }
    }

    /// `None` if the bytes are damaged.
    pub fn decode(bytes: &[u8], path: &Path) -> Result<Option<(Self, Vec<Session>)>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        match serde_json::from_slice::<Stored<Self, Session>>(bytes) {
            Ok(stored) if stored.version == FORMAT => Ok(Some((stored.checkout, stored.sessions))),
            _ if serde_json::from_slice(bytes)
                .is_ok_and(|file: Versioned| file.version > FORMAT) =>
            {
                Err(Error::new(format!("{} was written by a newer notyet", path.display()))
                    .fix("upgrade notyet."))
            }
            _ => Ok(None),
        }
    }

    pub fn encode<'a>(&self, sessions: impl Iterator<Item = &'a Session>) -> Result<Vec<u8>> {
        let mut sessions: Vec<&Session> =
            sessions.filter(|session| !session.id.is_empty()).collect();
        sessions.sort_by_key(|session| session.serial);
        serde_json::to_vec(&Stored { version: FORMAT, checkout: self, sessions })
            .map_err(|error| Error::new(format!("cannot encode the state: {error}")))
    }
}
