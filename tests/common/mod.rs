//! A scratch project, driven through the real binary with real git and a cleared environment.

#![allow(dead_code, reason = "each test binary uses its own part of this")]

mod output;
mod session;

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub use output::Output;
pub use session::Session;

pub const NOTYET: &str = env!("CARGO_BIN_EXE_notyet");

/// With a throwaway HOME, rustup must be told where the toolchain is.
pub fn toolchain() -> impl Iterator<Item = (String, String)> {
    ["RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "CARGO_HOME"]
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)))
}

/// Where `.ci/runners` has installed the real test runners.
pub fn runners() -> PathBuf {
    std::env::var_os("NOTYET_RUNNERS").expect("run `. .ci/runners` first").into()
}

pub struct Project {
    /// Holds the project, HOME, and `bin`, which is first on the PATH.
    pub scratch: PathBuf,
    pub root: PathBuf,
    /// Added to the environment of every process.
    pub env: Vec<(String, String)>,
    sessions: Cell<u32>,
    _guard: TempDir,
}

impl Project {
    /// A directory that is no repository.
    pub fn without_git() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let scratch = dunce::canonicalize(guard.path()).unwrap();
        for dir in ["my project", "home", "bin"] {
            fs::create_dir(scratch.join(dir)).unwrap();
        }
        #[cfg(unix)]
        std::os::unix::fs::symlink(NOTYET, scratch.join("bin/notyet")).unwrap();
        #[cfg(windows)]
        fs::hard_link(NOTYET, scratch.join("bin/notyet.exe"))
            .or_else(|_| fs::copy(NOTYET, scratch.join("bin/notyet.exe")).map(drop))
            .unwrap();
        let settings = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n\
                        [protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n";
        fs::write(scratch.join("home/.gitconfig"), settings).unwrap();
        Self {
            root: scratch.join("my project"),
            scratch,
            env: Vec::new(),
            sessions: Cell::new(0),
            _guard: guard,
        }
    }

    /// A repository with these files committed.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let project = Self::without_git();
        for (path, content) in files {
            project.write(path, content);
        }
        project.sh("git init -q && git add -A && git commit -q --allow-empty -m start");
        project
    }

    /// A repository with this `notyet.toml` and these files committed.
    pub fn new(policy: &str, files: &[(&str, &str)]) -> Self {
        Self::with_files(&[files, &[("notyet.toml", policy)]].concat())
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Python would take an edit of the same size, within the same second, for no edit.
        if path.extension().is_some_and(|extension| extension == "py") {
            let _ = fs::remove_dir_all(path.with_file_name("__pycache__"));
        }
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Replaces text that must be there.
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old:?}");
        self.write(path, text.replace(old, new))
    }

    /// Puts a shell script on the PATH.
    pub fn install(&self, name: &str, script: &str) -> &Self {
        // A file that this process has open for writing cannot be run by another test's child.
        fs::write(self.scratch.join("script"), format!("#!/bin/sh\n{script}\n")).unwrap();
        self.sh(&format!("cp ../script ../bin/{name} && chmod +x ../bin/{name}"));
        self
    }

    /// Makes `name` in the project's root a link to an installed folder.
    pub fn link(&self, name: &str, folder: &Path) -> &Self {
        Output::of(self.command("ln").arg("-s").arg(folder).arg(name)).exits(0);
        self
    }

    /// How many lines checks have added with `echo >> ../runs`.
    pub fn runs(&self) -> usize {
        fs::read_to_string(self.scratch.join("runs")).map_or(0, |runs| runs.lines().count())
    }

    pub fn state_dir(&self) -> PathBuf {
        self.scratch.join("home/.local/state/notyet")
    }

    /// A program in the project's root, with nothing of our environment but the PATH.
    pub fn command(&self, program: &str) -> Command {
        let ours = std::env::var_os("PATH").unwrap();
        let path = [self.scratch.join("bin")].into_iter().chain(std::env::split_paths(&ours));
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("HOME", self.scratch.join("home"))
            .env("PATH", std::env::join_paths(path).unwrap())
            .envs(self.windows_env())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(self.env.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// What programs need on Windows, where HOME alone does not move the user's folders.
    fn windows_env(&self) -> Vec<(&str, PathBuf)> {
        let Some(system) = std::env::var_os("SystemRoot").filter(|_| cfg!(windows)) else {
            return Vec::new();
        };
        vec![
            ("SystemRoot", system.into()),
            ("PATHEXT", ".COM;.EXE;.BAT;.CMD".into()),
            ("TEMP", std::env::temp_dir()),
            ("USERPROFILE", self.scratch.join("home")),
            ("LOCALAPPDATA", self.scratch.join("home").join(".local").join("state")),
        ]
    }

    /// Runs a script that must succeed, and gives its stdout.
    pub fn sh(&self, script: &str) -> String {
        Output::of(self.command("sh").args(["-ec", script])).exits(0).stdout.clone()
    }

    pub fn commit(&self) -> &Self {
        self.sh("git add -A && git commit -q -m change");
        self
    }

    /// Commits the hooks that `init` registers with Claude Code.
    pub fn register_hooks(&self) {
        self.write(".claude/settings.json", include_str!("../../hooks/claude.json")).commit();
    }

    /// notyet, in a person's terminal.
    pub fn notyet(&self, arguments: &[&str]) -> Output {
        Output::of(self.command(NOTYET).args(arguments))
    }

    /// `notyet status --format json`.
    pub fn status(&self) -> Value {
        self.notyet(&["status", "--format", "json"]).json()
    }

    /// Starts a command with `input` on its stdin.
    pub fn feed(command: &mut Command, input: &[u8]) -> Child {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        // The hook may answer before it has read everything.
        let _ = child.stdin.take().unwrap().write_all(input);
        child
    }

    /// `notyet hook`, which must exit 0 and keep stderr empty whatever it is fed.
    pub fn hook(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
        Output::of_hook(Self::feed(
            self.command(NOTYET).arg("hook").args(arguments),
            input.as_ref(),
        ))
    }

    /// A Claude Code session that has sent no event yet.
    pub fn session(&self) -> Session<'_> {
        self.sessions.set(self.sessions.get() + 1);
        Session::new(self, format!("session-{}", self.sessions.get()))
    }

    /// A new session, with its first turn begun.
    pub fn turn(&self) -> Session<'_> {
        let session = self.session();
        session.prompt("Do the task.");
        session
    }
}
