//! `run`: its options, its process, and reuse.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use crate::common::{NOTYET, Output, Project};

/// One turn that writes `a`, under one check.
fn stop_under(check: &str) -> (Project, Output) {
    let project = Project::new(&format!("[check.it]\n{check}"), &[("sub/marker", "")]);
    let session = project.turn();
    project.write("a", "");
    let stop = session.stop();
    (project, stop)
}

pub fn wait_for(what: &str, condition: impl Fn() -> bool) {
    assert!(
        (0..2000).any(|_| condition() || {
            sleep(Duration::from_millis(10));
            false
        }),
        "never happened: {what}"
    );
}

fn assert_all_ended(project: &Project) {
    for pid in project.read("../pids").lines() {
        let state = || {
            project.sh(&format!("sed 's/.*) //' /proc/{pid}/stat || ps -o stat= -p {pid} || true"))
        };
        wait_for(&format!("the end of {pid}"), || {
            matches!(state().trim().chars().next(), None | Some('Z'))
        });
    }
}

#[test]
fn options_shape_the_run() {
    for passing in [
        "run = 'test -e marker'\ndir = './sub/'",
        "run = ['test', '-e', 'sub/marker']",
        "run = 'exit 3'\nexit = [0, 3]",
        "run = 'echo note >&2'\nstdout_empty = true",
        "run = 'test $CI$NO_COLOR = true1 && ! read line && test ! -t 1'",
        "run = 'test $CI$PORT = no80'\nenv = { CI = 'no', PORT = 80 }",
        "run = 'test -z \"$NO_COLOR\"'\nenv = { FORCE_COLOR = '1' }",
        "run = 'test $CI = true && test -z \"$NO_COLOR$TERM\"'\ntool = 'mypy'",
        "run = 'true'\nrequires = ['true']",
    ] {
        stop_under(passing).1.passes();
    }
    for (failing, reason) in [
        ("run = 'true'\nexit = 1", "exited 0"),
        ("run = 'echo unformatted.go'\nstdout_empty = true", "unformatted.go"),
        ("run = ['no-such-program']", "cannot run no-such-program"),
        ("run = 'true'\ndir = 'gone'", "gone does not exist"),
        ("run = 'kill -9 $$'", "killed by a signal"),
        ("run = 'printf \"\\033[31mred\\033[0m\\n\"; false'", "\n  red\n"),
    ] {
        stop_under(failing).1.blocks(reason);
    }
}

#[test]
fn warnings_retries_and_slow_checks() {
    stop_under("run = 'false'\nlevel = 'warn'").1.tells("Warning: it: `false` exited 1");
    stop_under("run = 'echo >> ../runs; test $(wc -l < ../runs) = 3'\nretries = 2")
        .1
        .tells("passed only on retry 2");
    let (project, stop) = stop_under("run = 'false'\nat_stop = false");
    stop.is_silent();
    project.notyet(&["check"]).exits(1);
}

#[test]
fn secrets_and_gits_variables_do_not_reach_a_check_or_the_state() {
    let mut project = Project::new(
        "[check.it]\nrun = 'test -z \"$CLAUDE_CODE_MESSAGING_TOKEN$GIT_INDEX_FILE\"'",
        &[],
    );
    project.env = ["CLAUDE_CODE_MESSAGING_TOKEN", "GIT_INDEX_FILE", "API_KEY"]
        .map(|name| (name.into(), "hunter2".into()))
        .into();
    let session = project.turn();
    project.write("a", "");
    session.stop().passes();
    assert_eq!(project.sh("grep -rl hunter2 ../home || true"), "");
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix file names")]
fn files_are_passed_as_arguments_whatever_their_names() {
    for run in [
        "'printf \"<%s>\" {files} > ../../args'",
        "['sh', '-c', 'printf \"<%s>\" \"$@\" > ../../args', 'sh', '{files}']",
    ] {
        let project = Project::new(
            &format!("[check.lint]\nrun = {run}\npaths = '*.js'\ndir = 'src'"),
            &[("src/gone.js", ""), ("src/same.js", "")],
        );
        let session = project.turn();
        project.sh("rm src/gone.js");
        session.stop().is_silent();
        for name in ["src/-rf.js", "src/a b\n$(touch x)'.js", "top.js", "src/other.txt"] {
            project.write(name, "");
        }
        session.stop().passes();
        assert_eq!(project.read("../args"), "<./-rf.js><a b\n$(touch x)'.js><../top.js>");
    }
}

#[test]
fn very_many_files_are_passed_in_batches() {
    let project = Project::new(
        "[check.lint]\nrun = 'printf \"%s\\n\" {files} | tee -a ../runs | grep 0007 && exit 1; true'",
        &[],
    );
    let session = project.turn();
    for n in 0..1200 {
        project.write(format!("{n:0200}"), "");
    }
    session.stop().blocks("lint");
    assert_eq!(project.runs(), 1200);
}

#[test]
fn a_file_that_failed_is_checked_again_with_later_ones() {
    let project = Project::new("[check.lint]\nrun = '! grep -l bad {files}'", &[]);
    let session = project.turn();
    project.write("a", "bad");
    session.stop().blocks("lint");
    session.hand_over();
    session.prompt("Something else.");
    project.write("b", "good");
    session.stop().tells("unverified: a check fails as it did before");
    assert_eq!(project.notyet(&["log", "lint"]).stdout, "a\n");
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix signals")]
fn no_process_outlives_its_check() {
    let detached = if cfg!(target_os = "linux") { "setsid" } else { "" };
    let children = format!(
        "sleep 600 & echo $! >> ../pids; (trap \"\" TERM; exec sleep 600) & echo $! >> ../pids; {detached} sleep 600 & echo $! >> ../pids"
    );
    for (end, reason) in [("exit 1", "exited 1"), ("wait", "timed out after 1s")] {
        let (project, stop) = stop_under(&format!("run = '{children}; {end}'\ntimeout = 1"));
        stop.blocks(reason);
        assert_all_ended(&project);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix signals")]
fn a_signal_ends_the_checks_and_is_no_pass() {
    for signal in ["TERM", "INT"] {
        let project = Project::new(
            "[check.it]\nrun = 'sleep 600 & echo $! > ../next; mv ../next ../pids; wait'",
            &[],
        );
        let session = project.turn();
        project.write("a", "");
        let hook = session.start_hook(&session.stop_event(json!({})));
        wait_for("the check's start", || project.scratch.join("pids").exists());
        project.sh(&format!("kill -{signal} {}", hook.id()));
        Output::of_hook(hook).tells("interrupted");
        assert_all_ended(&project);
        session.prompt("Again.").tells("Unverified: it");
    }
}

#[test]
fn the_deadline_stays_below_the_hosts_timeout() {
    let settings = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "notyet hook", "timeout": 2}]}]}}"#;
    let project = Project::new(
        "[check.slow]\nrun = 'sleep 600'\n[check.next]\nrun = 'true'",
        &[(".claude/settings.json", settings)],
    );
    let session = project.turn();
    project.write("a", "");
    session.stop().blocks("slow: `sleep 600` timed out at the deadline").blocks("next: ");
}

#[test]
fn endless_output_is_bounded_and_keeps_both_ends() {
    let (project, stop) =
        stop_under("run = 'echo first; yes filler | head -c 30000000; echo; echo last; false'");
    stop.blocks("last");
    let log = project.notyet(&["log", "it"]).stdout;
    assert!(
        log.len() < 7 << 20
            && log.starts_with("first\n")
            && log.ends_with("last\n")
            && log.contains("left out")
    );
}

#[test]
fn parallel_neighbours_run_together_and_report_in_order() {
    let meet = |own: &str, other: &str| {
        format!(
            "[check.{own}]\nrun = 'touch ../{own}; until test -e ../{other}; do sleep 0.01; done; false'\nparallel = true\ntimeout = 30\n"
        )
    };
    let project = Project::new(
        &format!(
            "{}{}[check.after]\nrun = 'test -e ../z -a -e ../a'",
            meet("z", "a"),
            meet("a", "z")
        ),
        &[],
    );
    let check = project.notyet(&["check", "--format", "json"]).json();
    let results: Vec<String> = check["checks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|check| format!("{} {}", check["name"], check["status"]))
        .collect();
    assert_eq!(results, [r#""z" "failed""#, r#""a" "failed""#, r#""after" "passed""#]);
    assert!(!check.to_string().contains("timed out"));
}

#[test]
fn a_retry_reruns_only_what_failed_or_whose_inputs_changed() {
    let policy = "[check.web]\nrun = 'echo >> ../runs'\npaths = 'web/'\n[check.api]\nrun = 'grep -q good api'\npaths = 'api'";
    let project = Project::new(policy, &[]);
    let session = project.turn();
    project.write("web/a", "").write("api", "bad");
    session.stop().blocks("api");
    project.write("api", "still bad");
    session.stop().blocks("api");
    assert_eq!(project.runs(), 1);
    project.write("api", "good").write("web/a", "new");
    session.stop().tells("passed: web, api");
    assert_eq!(project.runs(), 2);
}

#[test]
fn the_agents_own_check_is_reused_only_in_the_same_environment_and_turn() {
    let other_path = format!("/nowhere:{}", std::env::var("PATH").unwrap());
    for (variables, runs) in [
        (("GIT_EDITOR", "true"), 1),
        (("NODE_OPTIONS", "--import=./x.js"), 2),
        (("PATH", &other_path), 2),
    ] {
        let project = Project::new("[check.tests]\nrun = 'echo >> ../runs'", &[]);
        let session = project.turn();
        project.write("a", "");
        Output::of(
            project.command(NOTYET).arg("check").envs(session.agent_env()).envs([variables]),
        )
        .exits(0);
        session.stop().passes();
        assert_eq!(project.runs(), runs, "{variables:?}");
        project.write("a", "the person's");
        session.prompt("Undo my edit.");
        project.write("a", "");
        session.stop().passes();
        assert_eq!(project.runs(), runs + 1);
    }
}

#[test]
fn always_is_in_play_at_every_stop_and_never_reused() {
    let project = Project::new("[check.ci]\nrun = 'echo >> ../runs'\nalways = true", &[]);
    let session = project.turn();
    session.notyet(&["check"]).exits(0);
    session.stop().passes();
    assert_eq!(project.runs(), 2);
}

#[test]
fn a_check_that_runs_notyet_check_is_told_so_and_does_not_hang() {
    stop_under("run = 'notyet check'").1.blocks("runs notyet's checks itself");
}

#[test]
fn a_cache_that_git_does_not_ignore_causes_no_second_run() {
    let policy = "[check.tests]\nrun = 'echo >> ../runs; cp ../runs .phpunit.result.cache'";
    let project = Project::new(policy, &[]);
    let session = project.turn();
    project.write("a.php", "");
    session.stop().passes();
    assert_eq!(project.runs(), 1);
}
