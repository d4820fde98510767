//! Job objects, `.cmd` programs and Git's `sh`.

use std::ffi::{OsStr, OsString};
use std::os::windows::process::CommandExt;
use std::process::Command;

use signal_hook::consts::{SIGINT, SIGTERM};

use super::Job;

pub const INTERRUPTS: &[i32] = &[SIGTERM, SIGINT];
/// `cmd.exe`, which runs `.cmd` programs, stops at 8,191.
pub const MAX_ARGUMENT_BYTES: usize = 6_000;

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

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

pub fn isolate(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// A console program cannot be asked, so its tree is ended while the leader still anchors it.
pub fn ask_group_to_end(leader: u32) {
    let taskkill = duct::cmd!("taskkill", "/T", "/F", "/PID", leader.to_string());
    let _ = taskkill.stdin_null().stdout_null().stderr_null().unchecked().run();
}

/// The leader's id may be another process's by now. The job object ends what is left.
pub fn kill_group(_leader: u32) {}

/// Joins a job object that ends every descendant when we exit, however that happens.
pub fn adopt_descendants() {
    let mut limits = win32job::ExtendedLimitInfo::new();
    limits.limit_kill_on_job_close();
    if let Ok(job) = win32job::Job::create_with_limit_info(&limits)
        && job.assign_current_process().is_ok()
    {
        // Closing the handle would end us too.
        job.into_handle();
    }
}

/// The job object does this when we exit.
pub fn end_strays() {}

/// Whether that process is known to have ended. Here it never is.
pub fn is_gone(_pid: u32) -> bool {
    false
}
