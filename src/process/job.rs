//! A command to run, and how it ended.

use std::ffi::OsString;
use std::path::Path;
use std::time::Instant;

use super::capture::Output;
use super::environment::Environment;

pub struct Job<'a> {
    /// The program, then its arguments.
    pub argv: &'a [OsString],
    pub dir: &'a Path,
    pub env: &'a Environment,
    pub deadline: Instant,
    /// Costs the exact interleaving of stdout and stderr.
    pub watch_stdout: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    /// By a signal that was not ours.
    Killed,
    TimedOut,
    /// We were told to stop.
    Interrupted,
    NotStarted(String),
}

pub struct Finished {
    pub ending: Ending,
    pub output: Output,
}
