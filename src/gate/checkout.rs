//! A checkout's state, opened under its lock.
//!
//! The state lock is held only briefly. The command lock is held while checks run, and by
//! whoever collects garbage, so that no running stop loses a snapshot that it refers to.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::session::{Baseline, Phase, Session, Turn};
use super::state::State;
use super::{Call, Project};
use crate::error::{Error, ErrorKind, Result};
use crate::store::{self, Lock};
use crate::tree::git::Head;
use crate::tree::{NewRules, RelPath, Snapshot, Tree};

/// Enough for another process's first snapshot of a very large tree.
const STATE_PATIENCE: Duration = Duration::from_secs(120);

pub struct Checkout {
    pub dir: PathBuf,
    pub tree: Tree,
    pub state: State,
    pub session: Session,
    pub others: Vec<Session>,
    /// The state file as it stands on disk.
    on_disk: Vec<u8>,
    state_lock: Option<Lock>,
    commands: CommandLock,
}

enum CommandLock {
    NotTried,
    Held(#[expect(dead_code, reason = "held until dropped")] Lock),
    /// Someone else has it; worth waiting for until then.
    Busy(Instant),
    WaitedInVain,
}

/// Whose state an operation works on.
#[derive(Clone, Copy)]
pub enum Who<'a> {
    /// A hook's session, which is made if it is new.
    Caller(&'a Call),
    /// This one, or else the most recent; a stand-in if there is none.
    Session(Option<&'a str>),
    Nobody,
}

impl Checkout {
    /// Runs `work` and saves. `work` is run afresh after damaged snapshots have been dropped,
    /// and after a wait for the command lock.
    pub fn with<T>(
        project: &Project,
        who: Who,
        mut work: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (mut commands, mut is_damaged) = (CommandLock::NotTried, false);
        loop {
            let mut checkout = Self::open(project, who, commands)?;
            if is_damaged {
                checkout.forget_snapshots()?;
            }
            let error = match work(&mut checkout) {
                Ok(value) => return checkout.save().map(|()| value),
                Err(error) => error,
            };
            commands = std::mem::replace(&mut checkout.commands, CommandLock::NotTried);
            drop(checkout);
            match (error.kind, &commands) {
                (ErrorKind::DamagedSnapshots, _) if !is_damaged => is_damaged = true,
                (ErrorKind::Busy, CommandLock::Busy(until)) => {
                    let patience = until.saturating_duration_since(Instant::now());
                    let lock = Lock::acquire(&project.dir.join("commands.lock"), patience)?;
                    commands = lock.map_or(CommandLock::WaitedInVain, CommandLock::Held);
                }
                _ => return Err(error),
            }
        }
    }

    fn open(project: &Project, who: Who, commands: CommandLock) -> Result<Self> {
        let dir = project.dir.clone();
        let state_lock = Some(lock_state(&dir)?);
        let path = project.state_file();
        let on_disk = store::read(&path)?;
        let decoded = on_disk.as_deref().map(|bytes| State::decode(bytes, &path)).transpose()?;
        let was_lost =
            matches!(decoded, Some(None)) || decoded.is_none() && dir.join("contents").exists();
        let (mut state, others) = decoded.flatten().unwrap_or_default();
        if was_lost && state.tree.is_new() {
            state.notify("The state was lost or damaged and has been started again: attempts, goals and open findings are forgotten.".into());
        }
        state.root = RelPath::verbatim(&project.root);
        let mut checkout = Self {
            tree: Tree::open(&project.root, &dir, &state.tree)?,
            dir,
            state,
            session: Session::default(),
            others,
            on_disk: on_disk.unwrap_or_default(),
            state_lock,
            commands,
        };
        match who {
            Who::Caller(call) => {
                if !checkout.select(&call.session)? {
                    checkout.session.id.clone_from(&call.session);
                }
                let serial = checkout.next_serial();
                checkout.session.heard_from(call, serial);
                checkout.state.last_fired = Some((store::now(), call.host.clone()));
            }
            Who::Session(Some(id)) if !checkout.select(id)? => {
                let known = checkout.others.iter().rev().map(|session| session.id.as_str());
                return Err(crate::policy::unknown_name("session", id, known));
            }
            Who::Session(None) => checkout.session = checkout.others.pop().unwrap_or_default(),
            Who::Session(Some(_)) | Who::Nobody => {}
        }
        Ok(checkout)
    }

    /// Makes that session the current one, if it is known.
    pub fn select(&mut self, id: &str) -> Result<bool> {
        let found = match self.others.iter().position(|session| session.id == id) {
            Some(position) => Some(self.others.remove(position)),
            None => store::read(&self.archive_path(id))?
                .and_then(|bytes| serde_json::from_slice(&bytes).ok()),
        };
        Ok(found.map(|session| self.session = session).is_some())
    }

    /// With no session selected yet, selects `own` if it is known here, or else the most recent.
    pub fn select_own_or_latest(&mut self, own: Option<&str>) -> Result<()> {
        if self.session.id.is_empty() && !own.map_or(Ok(false), |id| self.select(id))? {
            self.session = self.others.pop().unwrap_or_default();
        }
        Ok(())
    }

    /// Trades places with another session; a second call undoes it. Past the end, does nothing.
    pub fn swap_session(&mut self, position: usize) {
        if let Some(other) = self.others.get_mut(position) {
            std::mem::swap(&mut self.session, other);
        }
    }

    pub fn archive_path(&self, session: &str) -> PathBuf {
        self.dir.join("sessions").join(store::file_name(session.as_bytes()))
    }

    pub fn next_serial(&mut self) -> u64 {
        self.state.serial += 1;
        self.state.serial
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.others.iter().chain([&self.session])
    }

    pub fn turns_mut(&mut self) -> impl Iterator<Item = &mut Turn> {
        self.others
            .iter_mut()
            .chain([&mut self.session])
            .filter_map(|session| session.turn.as_mut())
    }

    pub fn snapshot(&mut self, new_rules: NewRules) -> Result<Snapshot> {
        let snapshot = self.tree.snapshot(&mut self.state.tree, new_rules)?;
        if let Some(notice) = self.state.tree.take_notice() {
            self.state.notify(notice);
        }
        Ok(snapshot)
    }

    pub fn head(&self) -> Result<Head> {
        self.tree.head()
    }

    pub fn save(&mut self) -> Result<()> {
        let pins = self.sessions().filter_map(|session| Some(&session.turn.as_ref()?.pinned));
        let used: Vec<String> =
            pins.chain(&self.state.pinned).flat_map(|pinned| pinned.keys()).cloned().collect();
        self.state.texts.retain(|key, _| used.contains(key));
        let bytes = self.state.encode(self.sessions())?;
        if bytes != self.on_disk {
            store::write_private(&self.dir.join(Project::STATE_FILE), &bytes)?;
            self.on_disk = bytes;
        }
        Ok(())
    }

    /// Takes the command lock if it is free.
    pub fn try_commands(&mut self) -> Result<bool> {
        if let CommandLock::NotTried = self.commands
            && let Some(lock) = Lock::acquire(&self.dir.join("commands.lock"), Duration::ZERO)?
        {
            self.commands = CommandLock::Held(lock);
        }
        Ok(matches!(self.commands, CommandLock::Held(_)))
    }

    /// False if another session ran its commands until `deadline`. If the lock is merely busy,
    /// the error makes [`Self::with`] wait for it and start again.
    pub fn hold_commands(&mut self, deadline: Instant) -> Result<bool> {
        if self.try_commands()? || matches!(self.commands, CommandLock::WaitedInVain) {
            return Ok(matches!(self.commands, CommandLock::Held(_)));
        }
        self.commands = CommandLock::Busy(deadline);
        Err(Error::new("another session is running the checks").of_kind(ErrorKind::Busy))
    }

    /// Lets other processes use the state during `work`, and then takes in what they wrote.
    pub fn unlocked<T>(&mut self, work: impl FnOnce() -> T) -> Result<T> {
        self.save()?;
        self.state_lock = None;
        let value = work();
        self.state_lock = Some(lock_state(&self.dir)?);
        let path = self.dir.join(Project::STATE_FILE);
        // If a command deleted or damaged the file, what we hold is the best there is.
        let bytes = store::read(&path)?.unwrap_or_default();
        if bytes != self.on_disk
            && let Some((state, sessions)) = State::decode(&bytes, &path)?
            && state.serial >= self.state.serial
        {
            let texts = std::mem::take(&mut self.state.texts);
            (self.state, self.others) = (state, sessions);
            self.state.texts.extend(texts);
            self.select(&self.session.id.clone())?;
            self.tree = Tree::open(&self.tree.root, &self.dir, &self.state.tree)?;
        }
        self.on_disk = bytes;
        Ok(value)
    }

    /// Counters, goals and findings survive; turns fall back on the commit that they began at.
    fn forget_snapshots(&mut self) -> Result<()> {
        self.state.tree.forget_snapshots();
        self.state.passes.clear();
        self.state.notify("The stored snapshots were lost or damaged, so changes are judged against the last commit and guards only tell you.".into());
        for session in self.others.iter_mut().chain([&mut self.session]) {
            session.turn.take_if(|turn| turn.is_released());
            if let Some(turn) = &mut session.turn {
                turn.baseline =
                    Baseline::Commit(turn.head.as_ref().and_then(|head| head.commit.clone()));
                turn.phase = Phase::Working;
                (turn.progress.is_unsure, turn.progress.checks_everything) = (true, true);
            }
        }
        self.tree = Tree::open(&self.tree.root, &self.dir, &self.state.tree)?;
        self.save()
    }
}

fn lock_state(dir: &Path) -> Result<Lock> {
    Lock::acquire(&dir.join("state.lock"), STATE_PATIENCE)?.ok_or_else(|| {
        Error::new("another notyet has held this checkout's state for two minutes")
            .fix("end that process.")
    })
}
