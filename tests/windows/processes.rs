//! A command's whole tree of processes ends with it. This test program plays the processes.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::common::Project;

const PATIENCE: Duration = Duration::from_secs(60);

fn wait_until(condition: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !condition() && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(20));
    }
    condition()
}

/// The words that run this program in a part. A filter that matches no test carries the part.
fn playing(part: &str) -> Vec<String> {
    let program = std::env::current_exe().unwrap().display().to_string();
    let words = ["--ignored", "--exact", "processes::actor", &format!("part={part}")];
    [program].into_iter().chain(words.map(str::to_owned)).collect()
}

#[test]
#[ignore = "the other tests run this as a check's command"]
#[expect(clippy::zombie_processes, reason = "leaving a process behind is its purpose")]
fn actor() {
    let part = std::env::args().find_map(|word| Some(word.strip_prefix("part=")?.to_owned()));
    let start = |part: &str| {
        let words = playing(part);
        Command::new(&words[0])
            .args(&words[1..])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let has_started = || fs::exists("../alive").unwrap();
    match part.as_deref().map(|part| part.split_once(':').unwrap_or((part, ""))) {
        Some(("hangs", _)) => {
            start("leaves:server").wait().unwrap();
            wait_until(|| false);
        }
        Some(("leaves", child)) => {
            start(child);
            wait_until(has_started);
        }
        Some(_) => {
            let _held = File::options().write(true).create_new(true).share_mode(0).open("../alive");
            // It outlasts any wait for its end, so only being ended can pass a test.
            for _ in 0..3 {
                wait_until(|| fs::exists("../done").unwrap_or(true) || !has_started());
            }
        }
        None => {}
    }
}

fn project(part: &str, timeout: &str) -> Project {
    let run = serde_json::to_string(&playing(part)).unwrap();
    Project::new(&format!("[check.tests]\nrun = {run}\ntimeout = '{timeout}'"), &[])
}

/// The process that was left behind keeps a file to itself for as long as it lives.
fn is_alive(project: &Project) -> bool {
    let marker = project.scratch.join("alive");
    assert!(marker.exists(), "the process never started");
    File::open(marker).is_err()
}

#[test]
fn a_timeout_ends_a_grandchild_whose_parent_has_gone() {
    let project = project("hangs", "15s");
    let session = project.turn();
    project.write("a", "");
    session.stop().prints("timed out");
    assert!(wait_until(|| !is_alive(&project)));
}

#[test]
fn killing_notyet_ends_the_commands() {
    let project = project("hangs", "5m");
    let mut check = project.command(crate::common::NOTYET).arg("check").spawn().unwrap();
    assert!(wait_until(|| project.scratch.join("alive").exists()));
    check.kill().unwrap();
    check.wait().unwrap();
    assert!(wait_until(|| !is_alive(&project)));
}

#[test]
fn a_server_that_is_left_behind_is_ended() {
    let project = project("leaves:server", "5m");
    project.notyet(&["check"]).exits(0);
    assert!(wait_until(|| !is_alive(&project)));
}

#[test]
fn a_build_daemon_stays() {
    let project = project("leaves:org.gradle.launcher.daemon.Main", "5m");
    // It inherits no pipe of ours, which would keep us waiting.
    let mut check = project.command(crate::common::NOTYET);
    let status = check.arg("check").stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    std::thread::sleep(Duration::from_millis(500));
    let has_survived = is_alive(&project);
    project.write("../done", "");
    assert!(status.success() && has_survived);
    assert!(wait_until(|| !is_alive(&project)));
}
