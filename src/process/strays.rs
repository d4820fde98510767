//! Processes that a command leaves behind on Unix. They are ended, but for build daemons, which
//! make the next run fast and end by themselves when idle.

use rustix::process::{Pid, Signal, WaitOptions};

use super::leftovers::{self, MOMENT, MOMENTS};

struct Process {
    pid: Pid,
    parent: i32,
    /// Empty once it has exited.
    command: String,
}

impl Process {
    fn is_build_daemon(&self) -> bool {
        leftovers::is_build_daemon(&self.command)
    }

    fn end(&self) -> bool {
        leftovers::note_ended(self.command.split(' ').next().unwrap_or_default());
        rustix::process::kill_process(self.pid, Signal::KILL).is_ok()
    }
}

/// Ends what is left of a process group whose leader has exited.
pub fn end_rest_of_group(leader: u32) {
    let Some(group) = Pid::from_raw(leader.cast_signed()) else {
        return;
    };
    for _ in 0..MOMENTS {
        // A member that we have adopted stays in the group until it is waited for.
        while let Ok(Some(_)) = rustix::process::waitpgid(group, WaitOptions::NOHANG) {}
        if rustix::process::test_kill_process_group(group).is_err() {
            return;
        }
        std::thread::sleep(MOMENT);
    }
    let members = processes(|_, its_group| its_group == leader.cast_signed());
    let is_spared = |member: &Process| {
        let parent_of =
            |child: &&Process| members.iter().find(|it| it.pid.as_raw_pid() == child.parent);
        let lineage = std::iter::successors(Some(member), parent_of);
        lineage.take(members.len()).any(Process::is_build_daemon)
    };
    let (spared, others): (Vec<_>, Vec<_>) = members.iter().partition(|member| is_spared(member));
    for member in others {
        member.end();
    }
    if spared.is_empty() {
        // This also reaches any that started while we were looking.
        let _ = rustix::process::kill_process_group(group, Signal::KILL);
    }
}

/// Ends the orphans that left their group, which on Linux have become our children.
pub fn end_adopted() {
    let us = std::process::id().cast_signed();
    // Killing a stray hands us its own children, so go on until there is none.
    for _generation in 0..32 {
        // It fails when we have no child at all, which saves listing every process.
        if rustix::process::wait(WaitOptions::NOHANG).is_err() || cfg!(not(target_os = "linux")) {
            break;
        }
        let mut children = processes(|parent, _| parent == us);
        children.retain(|child| !child.is_build_daemon());
        if children.is_empty() {
            break;
        }
        for child in children.iter().filter(|child| child.end()) {
            let _ = rustix::process::waitpid(Some(child.pid), WaitOptions::empty());
        }
    }
}

/// Those whose parent and group are `wanted`.
#[cfg(target_os = "linux")]
fn processes(wanted: impl Fn(i32, i32) -> bool) -> Vec<Process> {
    let process = |entry: std::fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let read =
            |name| Some(crate::text::decode(&std::fs::read(entry.path().join(name)).ok()?).into());
        let stat: String = read("stat")?;
        // The name in brackets and the state come first.
        let mut fields = stat.rsplit(')').next()?.split_whitespace().skip(1);
        let parent = fields.next()?.parse().ok()?;
        let group = fields.next()?.parse().ok()?;
        if !wanted(parent, group) {
            return None;
        }
        let command = read("cmdline")?.replace('\0', " ").trim_end().to_owned();
        Some(Process { pid, parent, command })
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(process).collect()
}

#[cfg(not(target_os = "linux"))]
fn processes(wanted: impl Fn(i32, i32) -> bool) -> Vec<Process> {
    let process = |line: &str| {
        let mut fields = line.split_whitespace();
        let pid = Pid::from_raw(fields.next()?.parse().ok()?)?;
        let parent = fields.next()?.parse().ok()?;
        let group = fields.next()?.parse().ok()?;
        let command = fields.collect::<Vec<_>>().join(" ");
        wanted(parent, group).then_some(Process { pid, parent, command })
    };
    let ps = duct::cmd!("/bin/ps", "-axww", "-o", "pid=,ppid=,pgid=,command=");
    // With no list, the whole group is ended.
    ps.stdin_null().stderr_null().read().unwrap_or_default().lines().filter_map(process).collect()
}
