//! Process groups and signals.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Pid, Signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::job::Job;

pub const INTERRUPTS: &[i32] = &[SIGTERM, SIGINT, SIGHUP];
/// Well below every system's limit, which the environment shares.
pub const MAX_ARGUMENT_BYTES: usize = 100_000;

pub fn shell() -> OsString {
    "/bin/sh".into()
}

pub fn program(name: &OsStr, job: &Job) -> OsString {
    if name.as_encoded_bytes().contains(&b'/') { job.dir.join(name).into() } else { name.into() }
}

pub fn isolate(command: &mut Command) {
    command.process_group(0);
}

fn signal_group(leader: u32, signal: Signal) {
    if let Some(leader) = Pid::from_raw(leader.cast_signed()) {
        // It fails when the group is already gone.
        let _ = rustix::process::kill_process_group(leader, signal);
    }
}

pub fn ask_group_to_end(leader: u32) {
    signal_group(leader, Signal::TERM);
}

pub fn kill_group(leader: u32) {
    signal_group(leader, Signal::KILL);
}

/// On Linux, orphans that left their process group become our children.
pub fn adopt_descendants() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// Whether that process is known to have ended.
pub fn is_gone(pid: u32) -> bool {
    Pid::from_raw(pid.cast_signed().max(0))
        .is_some_and(|pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}
