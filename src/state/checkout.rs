//! A transaction on a checkout's state. It is saved by `commit`, and dropping it saves nothing.
//!
//! The state lock is held only briefly. The command lock is held while checks run, and by
//! whoever collects garbage, so that no running stop loses a snapshot that it refers to.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::project::Project;
use super::shared::State;
use super::{format, sweep};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Call, Notice, Session};
use crate::store::{self, Lock};
use crate::tree::{NewRules, RelPath, Snapshot, Tree};

/// Enough for another process's first snapshot of a very large tree.
const STATE_PATIENCE: Duration = Duration::from_secs(120);

pub struct Checkout {
    pub project: Project,
    pub tree: Tree,
    pub state: State,
    /// The state file as it stands on disk.
    on_disk: Vec<u8>,
    /// The edit notes that the state has taken in, to be deleted once it is saved.
    spent_notes: Vec<PathBuf>,
    state_lock: Option<Lock>,
    command_lock: Option<Lock>,
}

impl Checkout {
    /// Opens the state, runs `work`, and saves unless that fails.
    pub fn with<T>(project: &Project, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut checkout = Self::open(project)?;
        let value = checkout.attempt(work)?;
        checkout.commit()?;
        Ok(value)
    }

    pub fn open(project: &Project) -> Result<Self> {
        Self::open_within(project, STATE_PATIENCE)
    }

    pub fn open_within(project: &Project, patience: Duration) -> Result<Self> {
        let state_lock = lock_state(project, patience)?;
        let (on_disk, state) = load(project)?;
        let was_lost =
            state.is_none() && (!on_disk.is_empty() || project.dir.join("sweep.lock").exists());
        let mut state = state.unwrap_or_default();
        state.root = RelPath::verbatim(&project.root);
        if was_lost {
            state.notify(Notice::StateLost);
        }
        let mut checkout = Self {
            project: project.clone(),
            tree: Tree::open(&project.root, &project.dir, &state.tree)?,
            state,
            on_disk,
            spent_notes: Vec::new(),
            state_lock: Some(state_lock),
            command_lock: None,
        };
        let (_, snapshots) = checkout.state.snapshots_mut();
        if snapshots
            .iter()
            .any(|snapshot| checkout.tree.get(**snapshot, &RelPath::default()).is_err())
        {
            checkout.forget_snapshots()?;
        }
        Ok(checkout)
    }

    /// Runs `work`. If it meets damage that opening did not, the next event starts afresh.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let done = work(self);
        if done.as_ref().is_err_and(|error| error.kind == ErrorKind::DamagedSnapshots) {
            self.state = load(&self.project)?.1.unwrap_or_default();
            self.forget_snapshots()?;
        }
        done
    }

    pub fn commit(&mut self) -> Result<()> {
        self.on_disk = self.prepare_save()?()?;
        Ok(())
    }

    /// The function writes the state as it is now, and gives the file's bytes.
    fn prepare_save(&mut self) -> Result<impl FnOnce() -> Result<Vec<u8>> + use<>> {
        let pinned = self
            .state
            .sessions
            .iter()
            .filter_map(|session| Some(&session.turn()?.opening().pinned));
        self.state.policies.keep_only(pinned);
        let bytes = format::encode_state(&self.state)?;
        let outdated = (bytes != self.on_disk).then(|| self.project.state_file());
        let spent_notes = std::mem::take(&mut self.spent_notes);
        Ok(move || {
            if let Some(file) = outdated {
                store::write_private(&file, &bytes)?;
            }
            // A note that is left behind is read again, and then explains no change.
            spent_notes.into_iter().for_each(|path| drop(std::fs::remove_file(path)));
            Ok(bytes)
        })
    }

    /// Notes that a hook has fired, and makes its session known if it is new.
    pub fn hear(&mut self, call: &Call) -> Result<()> {
        self.recall(&call.session)?;
        let mut session = self
            .state
            .sessions
            .remove(&call.session)
            .unwrap_or_else(|| Session::new(&call.session));
        session.hear(call, self.state.next_serial(), store::now());
        self.state.sessions.insert(session);
        self.state.last_fired = Some((store::now(), call.host.clone()));
        Ok(())
    }

    /// The session that a command acts on: the chosen one, the caller's own, or else the latest.
    pub fn choose_session(
        &mut self,
        chosen: Option<&str>,
        own: Option<&str>,
    ) -> Result<Option<String>> {
        if let Some(id) = chosen {
            self.recall(id)?;
            return Ok(Some(self.state.sessions.get(id)?.id().to_owned()));
        }
        if let Some(id) = own
            && self.recall(id)?
        {
            return Ok(Some(id.to_owned()));
        }
        Ok(self.state.sessions.latest().map(|session| session.id().to_owned()))
    }

    /// Brings a session back from the archive if it is there. Gives whether it is known.
    pub fn recall(&mut self, id: &str) -> Result<bool> {
        let path = self.project.archive_path(id);
        if self.state.sessions.find(id).is_none()
            && let Some(bytes) = store::read(&path)?
        {
            match format::decode_session(&bytes, &path)? {
                Some(session) => self.state.sessions.insert(session),
                None => self.state.notify(Notice::StateLost),
            }
        }
        Ok(self.state.sessions.find(id).is_some())
    }

    /// Sweeps the project, and notes in each running turn who made the changes since the last sweep.
    pub fn snapshot(&mut self, new_rules: NewRules) -> Result<Snapshot> {
        // A process that was killed while it ran the checks could not say that they had ended.
        if sweep::checks_are_running(&self.state)
            && self.command_lock.is_none()
            && self.lock_commands(Duration::ZERO)?.is_some()
        {
            sweep::end_checks(&mut self.state);
        }
        match self.sweep(new_rules) {
            Err(error) if error.kind == ErrorKind::DamagedSnapshots => {
                self.forget_snapshots()?;
                self.sweep(new_rules)
            }
            swept => swept,
        }
    }

    fn sweep(&mut self, new_rules: NewRules) -> Result<Snapshot> {
        sweep::sweep(
            &self.project,
            &mut self.tree,
            &mut self.state,
            new_rules,
            &mut self.spent_notes,
        )
    }

    /// Takes the command lock if it is free. Gives whether we hold it.
    pub fn try_commands(&mut self) -> Result<bool> {
        if self.command_lock.is_none() {
            self.command_lock = self.lock_commands(Duration::ZERO)?;
            if self.command_lock.is_some() {
                sweep::end_checks(&mut self.state);
            }
        }
        Ok(self.holds_commands())
    }

    /// Lets others use the state during the wait, so all that was read from it may have changed.
    pub fn wait_for_commands(&mut self, deadline: Instant) -> Result<()> {
        let path = self.command_lock_path();
        let patience = deadline.saturating_duration_since(Instant::now());
        self.command_lock = self.unlocked(|_| Lock::acquire(&path, patience))??;
        if self.holds_commands() {
            sweep::end_checks(&mut self.state);
        }
        Ok(())
    }

    pub fn holds_commands(&self) -> bool {
        self.command_lock.is_some()
    }

    fn command_lock_path(&self) -> PathBuf {
        self.project.dir.join("commands.lock")
    }

    fn lock_commands(&self, patience: Duration) -> Result<Option<Lock>> {
        Lock::acquire(&self.command_lock_path(), patience)
    }

    /// Lets other processes use the state during `work`, and then takes in what they wrote.
    pub fn unlocked<T>(&mut self, work: impl FnOnce(&Tree) -> T) -> Result<T> {
        let save = self.prepare_save()?;
        let lock = self.state_lock.take();
        // The work need not wait for the disk. Others do, since the lock is held until then.
        let (value, saved) = std::thread::scope(|threads| {
            let saving = threads.spawn(move || {
                let _lock = lock;
                save()
            });
            (work(&self.tree), saving.join())
        });
        self.on_disk = saved.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        self.state_lock = Some(lock_state(&self.project, STATE_PATIENCE)?);
        let path = self.project.state_file();
        let bytes = store::read(&path)?.unwrap_or_default();
        // If a command deleted or damaged the file, what we hold is the best there is.
        if bytes != self.on_disk
            && let Some(mut state) = format::decode_state(&bytes, &path)?
            && state.serial >= self.state.serial
        {
            state.policies.add_texts_of(&self.state.policies);
            self.state = state;
            self.tree = Tree::open(&self.project.root, &self.project.dir, &self.state.tree)?;
        }
        self.on_disk = bytes;
        Ok(value)
    }

    fn forget_snapshots(&mut self) -> Result<()> {
        self.state.forget_snapshots();
        self.tree = Tree::open(&self.project.root, &self.project.dir, &self.state.tree)?;
        self.commit()
    }
}

/// The file's bytes, and the state unless it is missing or damaged.
fn load(project: &Project) -> Result<(Vec<u8>, Option<State>)> {
    let path = project.state_file();
    let bytes = store::read(&path)?.unwrap_or_default();
    let state = format::decode_state(&bytes, &path)?;
    Ok((bytes, state))
}

fn lock_state(project: &Project, patience: Duration) -> Result<Lock> {
    Lock::acquire(&project.dir.join("state.lock"), patience)?.ok_or_else(|| {
        Error::new("another notyet has held this checkout's state for two minutes")
            .fix("end that process.")
    })
}
