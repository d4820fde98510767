//! The command line: one thin file a command, and one boundary for errors and panics.

mod accept;
mod caller;
mod check;
mod completions;
mod doctor;
mod goal;
mod hook;
mod init;
mod log;
mod pause;
mod policy;
mod restore;
mod slash;
mod status;

use std::io::Write;
use std::process::ExitCode;
use std::sync::Mutex;

use clap::{Parser, Subcommand};

use crate::error::{Error, Result};
use crate::text;

/// Holds a coding agent's turn until the project's checks pass.
#[derive(Parser)]
#[command(
    name = "notyet",
    version,
    after_help = "Exit codes: 0 passed, 1 findings or not verified, 2 usage, policy or environment error."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write notyet.toml for the project's stack, and register the hooks
    Init(init::Args),
    /// Answer one hook event on stdin (the host runs this)
    Hook(hook::Args),
    /// Run the checks; in an agent's shell, give the verdict that a stop would
    Check(check::Args),
    /// Show the latest outcome, the goal and what is open
    Status(status::Args),
    /// Show the timeline of attempts, or one check's last output
    Log(log::Args),
    /// Undo the agent's change to files, keeping your own uncommitted edits
    Restore(restore::Args),
    /// Accept the open findings (person only)
    Accept(accept::Args),
    /// Set, show or clear a goal (person only)
    Goal(goal::Args),
    /// Switch off some checks, or the whole gate, for one session (person only)
    Pause(pause::Args),
    /// Switch them on again (person only)
    Resume(pause::Args),
    /// Print the policy in force, with the defaults filled in
    Policy,
    /// Prove that the gate works here, or name the fix
    Doctor,
    /// Print a shell's completion script
    Completions(completions::Args),
}

/// How a command ended, short of an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Passed,
    Findings,
}

impl Exit {
    fn passed_if(is_green: bool) -> Self {
        if is_green { Self::Passed } else { Self::Findings }
    }
}

pub fn main() -> ExitCode {
    match catch_panics(run) {
        Ok(Exit::Passed) => ExitCode::SUCCESS,
        Ok(Exit::Findings) => ExitCode::from(1),
        Err(error) => {
            let _ = writeln!(
                std::io::stderr(),
                "notyet: {}",
                text::without_ci_commands(&error.to_string())
            );
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<Exit> {
    // Nearly every call is this one, which need not pay for building the parser.
    if std::env::args_os().skip(1).eq(["hook"]) {
        return Ok(hook::run(&hook::Args::default()));
    }
    let mut words =
        std::env::args_os().skip(1).filter(|word| !word.as_encoded_bytes().starts_with(b"-"));
    let is_hook = words.next().is_some_and(|word| word == "hook");
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        // Exit code 2 would block the agent, on some hosts for ever.
        Err(error) if is_hook && error.use_stderr() => return Ok(hook::refuse_usage(&error)),
        Err(error) => error.exit(),
    };
    match command {
        Command::Init(args) => init::run(&args),
        Command::Hook(args) => Ok(hook::run(&args)),
        Command::Check(args) => check::run(&args),
        Command::Status(args) => status::run(&args),
        Command::Log(args) => log::run(&args),
        Command::Restore(args) => restore::run(&args),
        Command::Accept(args) => accept::run(args),
        Command::Goal(args) => goal::run(args),
        Command::Pause(args) => pause::pause(args),
        Command::Resume(args) => pause::resume(args),
        Command::Policy => policy::run(),
        Command::Doctor => doctor::run(),
        Command::Completions(args) => Ok(completions::run(&args)),
    }
}

/// A bug of ours becomes an error, which is never a pass.
fn catch_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static LAST: Mutex<String> = Mutex::new(String::new());
    std::panic::set_hook(Box::new(|panic| {
        if let Ok(mut last) = LAST.lock() {
            *last = panic.to_string().replace('\n', " ");
        }
    }));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let what = LAST.lock().map(|last| last.clone()).unwrap_or_default();
        Err(Error::new(format!("a bug in notyet: {what}"))
            .fix("please report it, with this message."))
    })
}

/// Prints a line, which cannot be a command to a CI runner.
fn say(words: impl std::fmt::Display) {
    say_verbatim(text::without_ci_commands(&words.to_string()));
}

/// A reader that has gone, as `head` does, is no error.
fn say_verbatim(words: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{words}");
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_an_error_that_names_it() {
        let error = super::catch_panics::<()>(|| panic!("out of range")).unwrap_err();
        drop(std::panic::take_hook());
        assert!(
            error.cause.starts_with("a bug in notyet") && error.cause.ends_with("out of range"),
            "{error}"
        );
    }
}
