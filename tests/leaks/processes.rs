//! What a check leaves running.

#![cfg(target_os = "linux")]

use crate::common::Project;

/// Runs a stop whose check leaves a process with this command line, and says if that survived.
fn survives(starter: &str, title: &str) -> bool {
    let script = format!(
        r#"{starter} bash -c 'echo $$ > ../pid; exec -a "$0" sleep 600' '{title}' &
        until grep -qs "600" "/proc/$(cat ../pid)/cmdline" && [ "$(cat "/proc/$(cat ../pid)/comm")" = sleep ]
        do sleep 0.01; done"#
    );
    let project = Project::new("[check.a]\nrun = 'sh start.sh'\n", &[("start.sh", &script)]);
    let session = project.turn();
    project.write("app", "");
    // This returns only when nothing holds the hook's stdout.
    session.stop().passes();
    let is_alive = r#"grep -qs 600 "/proc/$(cat ../pid)/cmdline""#;
    project.sh(&format!("if {is_alive}; then kill $(cat ../pid); echo alive; fi")) == "alive\n"
}

#[test]
fn a_build_daemon_outlives_its_check_and_nothing_else_does() {
    for starter in ["", "setsid"] {
        assert!(survives(starter, "java org.gradle.launcher.daemon.bootstrap.GradleDaemon"));
        assert!(!survives(starter, "server"));
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn mypys_daemon_serves_the_next_stop() {
    let policy =
        "[check.types]\nrun = 'dmypy --status-file ../dmypy.json run --timeout 120 -- a.py'\n";
    let project = Project::new(policy, &[("a.py", ""), (".gitignore", ".mypy_cache\n")]);
    let session = project.turn();
    project.write("a.py", "a: int = ''\n");
    session.stop().blocks("a.py");
    let daemon = project.read("../dmypy.json");
    project.write("a.py", "a: int = 1\n");
    session.stop().passes();
    assert_eq!(project.read("../dmypy.json"), daemon);
    project.sh("dmypy --status-file ../dmypy.json stop");
}
