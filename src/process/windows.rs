//! `.cmd` programs and Git's `sh`.

use std::ffi::{OsStr, OsString};
use std::os::windows::process::CommandExt;
use std::process::Command;

use signal_hook::consts::{SIGINT, SIGTERM};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED};

use super::{Job, strays};

pub const INTERRUPTS: &[i32] = &[SIGTERM, SIGINT];
/// `cmd.exe`, which runs `.cmd` programs, stops at 8,191.
pub const MAX_ARGUMENT_BYTES: usize = 6_000;

/// Git for Windows puts only `cmd\git.exe` on the PATH; its shell is `bin\sh.exe`.
pub fn shell() -> OsString {
    let beside_git = which::which("git").ok().and_then(|git| {
        git.ancestors().skip(1).map(|dir| dir.join(r"bin\sh.exe")).find(|shell| shell.is_file())
    });
    beside_git.map_or_else(|| "sh".into(), OsString::from)
}

/// `CreateProcess` finds only `.exe`, and `npm` is `npm.cmd`.
pub fn program(name: &OsStr, job: &Job) -> OsString {
    let path = job.env.variables().iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    which::which_in(name, path.map(|(_, value)| value), job.dir)
        .map_or_else(|_| name.into(), OsString::from)
}

/// The command waits until it has joined its job object, so that no child of it can escape.
pub fn isolate(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED);
}

/// A console program cannot be asked.
pub fn ask_group_to_end(leader: u32) {
    kill_group(leader);
}

pub fn kill_group(leader: u32) {
    strays::end_job(leader);
}

/// A job object keeps its members when their parent exits.
pub fn adopt_descendants() {}

/// Whether that process is known to have ended.
pub fn is_gone(pid: u32) -> bool {
    strays::has_exited(pid)
}
