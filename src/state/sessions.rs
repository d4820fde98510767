//! The sessions in a checkout's state file.

use std::time::SystemTime;

use crate::error::Result;
use crate::model::{Session, Signs, Turn};
use crate::{policy, process, store};

/// From the one heard from longest ago to the latest.
#[derive(Debug, Default)]
pub struct Sessions(Vec<Session>);

impl Sessions {
    pub fn new(sessions: Vec<Session>) -> Self {
        Self(sessions)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Session> {
        self.0.iter()
    }

    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, Session> {
        self.0.iter_mut()
    }

    pub fn find(&self, id: &str) -> Option<&Session> {
        self.iter().find(|session| session.id() == id)
    }

    pub fn get(&self, id: &str) -> Result<&Session> {
        Ok(&self.0[self.position(id)?])
    }

    pub fn get_mut(&mut self, id: &str) -> Result<&mut Session> {
        let position = self.position(id)?;
        Ok(&mut self.0[position])
    }

    pub fn turn(&self, id: &str) -> Result<&Turn> {
        self.get(id)?.require_turn()
    }

    pub fn turn_mut(&mut self, id: &str) -> Result<&mut Turn> {
        self.get_mut(id)?.require_turn_mut()
    }

    fn position(&self, id: &str) -> Result<usize> {
        let unknown = || policy::unknown_name("session", id, self.iter().rev().map(Session::id));
        self.iter().position(|session| session.id() == id).ok_or_else(unknown)
    }

    pub fn latest(&self) -> Option<&Session> {
        self.0.last()
    }

    pub fn besides<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Session> {
        self.iter().filter(move |session| session.id() != id)
    }

    pub fn turns_mut(&mut self) -> impl Iterator<Item = &mut Turn> {
        self.iter_mut().filter_map(Session::turn_mut)
    }

    /// Replaces any session with the same id.
    pub fn insert(&mut self, session: Session) {
        self.remove(session.id());
        let serial = session.presence().serial;
        self.0.insert(self.0.partition_point(|other| other.presence().serial <= serial), session);
    }

    pub fn remove(&mut self, id: &str) -> Option<Session> {
        self.0.extract_if(.., |session| session.id() == id).next()
    }

    /// Its turn has no verdict, and nothing shows that its host has gone.
    pub fn may_be_at_work(session: &Session) -> bool {
        signs_of(session).suggest_work_since(session, store::epoch_ms(SystemTime::now()))
    }
}

pub fn signs_of(session: &Session) -> Signs {
    let presence = session.presence();
    let written = presence
        .transcript
        .as_ref()
        .and_then(|path| path.to_path_buf().metadata().ok()?.modified().ok());
    Signs {
        transcript_written_ms: written.map_or(0, store::epoch_ms),
        host_is_gone: presence.host_pid.is_some_and(process::is_gone),
    }
}
