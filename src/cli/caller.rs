//! Who runs a command, and in which project.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use super::{Exit, say};
use crate::check::parallel::Progress;
use crate::error::{Context, Error, Result};
use crate::gate::{self, PersonCommand, Reply, Shell, locate};
use crate::host::AgentShell;
use crate::state::Project;
use crate::{report, text};

#[derive(clap::Args)]
pub struct SessionArg {
    /// The session to act on [default: the caller's, else the checkout's most recent]
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
}

pub struct Caller {
    pub cwd: PathBuf,
    pub agent: Option<AgentShell>,
}

impl Caller {
    pub fn detect() -> Result<Self> {
        let cwd = std::env::current_dir()
            .and_then(dunce::canonicalize)
            .on_path("find", "the current directory".as_ref())?;
        Ok(Self { cwd, agent: AgentShell::detect() })
    }

    /// Refuses an agent's shell.
    pub fn person(command: &str) -> Result<Self> {
        let caller = Self::detect()?;
        match caller.agent {
            None => Ok(caller),
            Some(_) => Err(Error::new(format!("`notyet {command}` is for a person only, and this is an agent's shell"))
                .fix(format!("the person can type `/notyet {command}` in Claude Code, or run it in a terminal of their own."))),
        }
    }

    pub fn own_session(&self) -> Option<&str> {
        self.agent.as_ref()?.session.as_deref()
    }

    pub fn shell(&self) -> Shell<'_> {
        self.agent.as_ref().map_or(Shell::Person, |_| Shell::Agent(self.own_session()))
    }

    pub fn root(&self) -> Result<PathBuf> {
        locate::root_for_command(&self.cwd, self.own_session())
    }

    pub fn project(&self) -> Result<Project> {
        Project::at(&self.root()?)
    }

    /// The project in which a session is now, which may be another worktree than the caller's.
    /// A command `about_findings` stays here if any are open here.
    pub fn project_of(&self, session: Option<&str>, about_findings: bool) -> Result<Project> {
        let here = self.project()?;
        let project =
            locate::following(here.clone(), session.or(self.own_session()), about_findings)?;
        if project != here {
            let root = text::printable(&project.root.to_string_lossy());
            let _ = writeln!(std::io::stderr(), "The session has moved to the worktree {root}.");
        }
        Ok(project)
    }

    pub fn command(&self, session: Option<&str>, command: &PersonCommand) -> Result<Exit> {
        let project = self.project_of(session, matches!(command, PersonCommand::Accept { .. }))?;
        let reply = gate::person_command(&project, session, command, &live_progress())?;
        say(report::status::reply(&reply));
        Ok(Exit::passed_if(
            !matches!(reply, Reply::Accepted { refused, .. } if !refused.is_empty()),
        ))
    }
}

/// On a terminal, one line that says what is running. Elsewhere, nothing.
pub fn live_progress() -> impl Fn(Progress) + Sync {
    let is_live = std::io::stderr().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let state = Mutex::new((Vec::<String>::new(), String::new()));
    move |progress| {
        let Some(mut state) = state.lock().ok().filter(|_| is_live) else {
            return;
        };
        let (running, last) = &mut *state;
        match progress {
            Progress::Started(name) => running.push(name.to_owned()),
            Progress::Finished(name, took) => {
                running.retain(|other| other != name);
                *last = format!(" ({name} took {})", text::duration(took));
            }
        }
        let line = if running.is_empty() {
            String::new()
        } else {
            format!("running {}…{last}", running.join(", "))
        };
        let _ = write!(std::io::stderr(), "\r\x1b[K{}", text::clip(&line, 78));
    }
}
