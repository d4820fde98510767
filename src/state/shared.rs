//! All that a checkout remembers. One file holds it, so one rename commits all of it.

use super::sessions::Sessions;
use crate::check::passes::PassCache;
use crate::error::Result;
use crate::model::{Activity, InForce, Ledger, Notice, Pinned, Policies, Session};
use crate::tree::{Memory, RelPath, Snapshot};

const MAX_NOTICES: usize = 20;

#[derive(Debug, Default)]
pub struct State {
    pub root: RelPath,
    /// Counts events. It orders them where the clock, which can jump, could not.
    pub serial: u64,
    pub tidied_at: u64,
    /// When a hook last ran, and for which host.
    pub last_fired: Option<(u64, String)>,
    pub tree: Memory,
    pub policies: Policies,
    pub ledger: Ledger,
    pub passes: PassCache,
    pub activity: Activity,
    /// For the person, at the next stop.
    pub notices: Vec<Notice>,
    pub sessions: Sessions,
}

impl State {
    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub fn notify(&mut self, notice: Notice) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
            self.notices.drain(..self.notices.len().saturating_sub(MAX_NOTICES));
        }
    }

    /// Unless the person has already heard it in the session's present turn.
    pub fn notify_once(&mut self, session: &str, notice: Notice) -> Result<()> {
        let digest = crate::text::digest([format!("{notice:?}")]);
        if self.sessions.get_mut(session)?.told_mut().remarks.insert(digest) {
            self.notify(notice);
        }
        Ok(())
    }

    /// The policy with this checkout's acceptances, and the session's goal if the policy has it.
    pub fn in_force(&self, pinned: &Pinned, session: Option<&Session>) -> Result<InForce> {
        let mut rules = self.policies.in_force(pinned)?;
        rules.accepted.merge(self.ledger.accepted());
        if let Some(goal) = session.and_then(Session::goal) {
            rules.accepted.merge(goal.accepted());
            rules.goal = goal.words().resolve(&rules.policy).ok();
        }
        Ok(rules)
    }

    /// What is in force in a session's present turn.
    pub fn rules_of(&self, session: &str) -> Result<InForce> {
        let session = self.sessions.get(session)?;
        self.in_force(&session.require_turn()?.opening().pinned, Some(session))
    }

    /// Every snapshot that must stay readable, besides the latest.
    pub fn snapshots_mut(&mut self) -> (&mut Memory, Vec<&mut Snapshot>) {
        let mut snapshots: Vec<&mut Snapshot> =
            self.sessions.turns_mut().flat_map(|turn| turn.snapshots_mut()).collect();
        snapshots.extend(self.passes.snapshots_mut());
        snapshots.extend(self.ledger.snapshots_mut());
        snapshots.extend(self.activity.seen_mut());
        (&mut self.tree, snapshots)
    }

    /// Counters, goals and findings survive. Turns fall back on the commit that they began at.
    pub fn forget_snapshots(&mut self) {
        self.tree.forget_snapshots();
        self.passes = PassCache::default();
        self.ledger.forget_snapshots();
        *self.activity.seen_mut() = None;
        for session in self.sessions.iter_mut() {
            let turn = session.replace_turn(None).filter(|turn| !turn.is_released());
            session.replace_turn(turn);
        }
        self.sessions.turns_mut().for_each(|turn| turn.forget_snapshots());
        self.notify(Notice::SnapshotsLost);
    }
}
